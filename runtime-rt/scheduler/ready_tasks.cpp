#include "runtime-rt/scheduler/ready_tasks.h"

#include "support/check.h"

namespace jade::rt {

void ReadyTasks::endChain() {
    if (next_) queues_[Chained].push(std::exchange(next_, nullptr));
    chainLength_ = 0;
}

Task* ReadyTasks::beginChain(uint32_t tick) {
    endChain();
    chainStart_ = tick;
    if (tick - turnStart_ >= TicksPerSlice) turnLength_ = 0;
    for (size_t step = 0; turnLength_ == 0 || queues_[Rota[place_]].empty(); ++step) {
        if (step == Rota.size()) return nullptr;
        place_ = (place_ + 1) % Rota.size();
        turnStart_ = tick;
        turnLength_ = queues_[Rota[place_]].size();
    }
    --turnLength_;
    return queues_[Rota[place_]].takeOldest();
}

Task* ReadyTasks::takeAny(uint64_t random) {
    endChain();
    RunQueue& all = queues_[Woken];
    for (Queue other : {Chained, Busy})
        while (Task* task = queues_[other].takeOldest()) all.push(task);
    if (all.empty()) return nullptr;
    std::swap(all[random % all.size()], all[0]);
    return all.takeOldest();
}

size_t ReadyTasks::steal(std::span<Stolen> loot, bool takesNext) {
    JADE_CHECK(chainLength_ <= queues_[Chained].size(), "the tasks of the present chain are all in its queue");
    size_t count = 0;
    auto takeFrom = [&](Queue queue, size_t share, Turn turn) {
        for (; share > 0 && count < loot.size() && !queues_[queue].empty(); --share)
            loot[count++] = {queues_[queue].takeOldest(), turn};
    };
    takeFrom(Woken, (queues_[Woken].size() + 1) / 2, Turn::Last);
    // One of the oldest new tasks is likely to be a large share of the work by itself.
    if (count == 0) takeFrom(Chained, queues_[Chained].size() / 64 + 1, Turn::Soon);
    takeFrom(Busy, (queues_[Busy].size() + (count == 0 ? 1 : 0)) / 2, Turn::AfterSlice);
    if (count == 0 && takesNext && next_) loot[count++] = {std::exchange(next_, nullptr), Turn::Soon};
    chainLength_ = std::min(chainLength_, queues_[Chained].size());
    return count;
}

void ReadyTasks::shrink() {
    for (RunQueue& queue : queues_) queue.shrink();
}

} // namespace jade::rt
