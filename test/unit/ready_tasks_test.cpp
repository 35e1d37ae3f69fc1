// The order in which a worker runs its tasks. Time is the monitor's tick, which the tests advance by hand.

#include "runtime-rt/scheduler/ready_tasks.h"

#include <gtest/gtest.h>
#include <set>
#include <vector>

namespace jade::rt {
namespace {

TEST(ReadyTasks, AChainRunsNewestFirstWithinItsSlice) {
    std::array<Task, 4> tasks{};
    ReadyTasks ready;
    ready.add(&tasks[3], Turn::Last);
    ready.add(&tasks[2], Turn::Soon);
    ready.add(&tasks[1], Turn::Soon);
    ready.add(tasks.data(), Turn::Next);
    for (Task& task : tasks) EXPECT_EQ(ready.take(0), &task);
    EXPECT_EQ(ready.take(0), nullptr);
}

TEST(ReadyTasks, AllWaitingTasksRunOnceAChainHasHadItsSlice) {
    for (Turn ofHog : {Turn::Next, Turn::Soon}) {
        for (Turn ofOthers : {Turn::Soon, Turn::Last, Turn::AfterSlice}) {
            Task hog{};
            std::vector<Task> others(100);
            ReadyTasks ready;
            for (Task& task : others) ready.add(&task, ofOthers);
            ready.add(&hog, ofHog);

            // Each turn of the hog takes a tick and wakes the hog again. The others take no time.
            uint32_t tick = 0;
            for (size_t left = others.size(); left > 0 && tick < 100;) {
                bool isHog = ready.take(tick) == &hog;
                if (isHog) ready.add(&hog, ofHog);
                isHog ? ++tick : --left;
            }
            EXPECT_LE(tick, 2 * ReadyTasks::TicksPerSlice);
        }
    }
}

TEST(ReadyTasks, AWokenTaskDoesNotWaitForAllThatAreBusy) {
    std::vector<Task> busy(1000);
    Task woken{};
    ReadyTasks ready;
    for (Task& task : busy) ready.add(&task, Turn::AfterSlice);
    std::set<Task*> served;
    uint32_t tick = 0;
    for (size_t round = 0; round < busy.size(); ++round, tick += ReadyTasks::TicksPerSlice) {
        Task* task = ready.take(tick);
        served.insert(task);
        ready.add(task, Turn::AfterSlice);
        ready.add(&woken, Turn::Last);
        ASSERT_EQ(ready.take(tick + ReadyTasks::TicksPerSlice), &woken);
    }
    EXPECT_EQ(served.size(), busy.size());
}

TEST(ReadyTasks, AThiefTakesEachTaskOnceAndTheNextOneLast) {
    std::vector<Task> tasks(300);
    ReadyTasks ready;
    for (size_t index = 0; index < tasks.size(); ++index) ready.add(&tasks[index], static_cast<Turn>(index % 4));
    std::array<ReadyTasks::Stolen, 32> loot{};
    std::set<Task*> stolen;
    while (size_t count = ready.steal(loot, false))
        for (auto [task, turn] : std::span(loot).first(count)) EXPECT_TRUE(stolen.insert(task).second);
    EXPECT_EQ(stolen.size(), tasks.size() - 1);
    EXPECT_EQ(ready.steal(loot, true), 1U);
    EXPECT_EQ(ready.take(0), nullptr);
}

} // namespace
} // namespace jade::rt
