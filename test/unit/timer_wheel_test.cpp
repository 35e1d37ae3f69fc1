#include "runtime-rt/scheduler/timer_wheel.h"

#include <deque>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace jade::rt {
namespace {

TEST(TimerWheel, FiresAsASortedListWould) {
    std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must be repeatable
    TimerWheel wheel;
    std::deque<Timer> timers;
    std::set<std::pair<uint64_t, Timer*>> expected;
    uint64_t now = 0;
    auto distance = [&] { return random() % (uint64_t{1} << random() % 30); };
    for (int round = 0; round < 20'000; ++round) {
        wheel.add(&timers.emplace_back(Timer{.tick = now + distance()}));
        expected.emplace(timers.back().tick, &timers.back());
        if (Timer& victim = timers[random() % timers.size()]; victim.next) {
            wheel.remove(&victim);
            expected.erase({victim.tick, &victim});
        }
        now += round % 4 == 0 ? distance() / 64 : 0;
        while (Timer* due = wheel.takeDue(now)) {
            ASSERT_LE(due->tick, now);
            ASSERT_EQ(due->tick, expected.begin()->first);
            ASSERT_EQ(expected.erase({due->tick, due}), 1U);
        }
        ASSERT_TRUE(expected.empty() || (expected.begin()->first > now && wheel.nextTick() <= expected.begin()->first));
    }
}

} // namespace
} // namespace jade::rt
