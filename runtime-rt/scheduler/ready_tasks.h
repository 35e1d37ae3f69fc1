#pragma once

// The tasks of one worker that can run, and the order in which they do.
//
// A task that is taken from a queue begins a *chain*: the tasks that it wakes or starts run next, newest first, and
// then those that they wake or start. This keeps a conversation on one core, and walks a tree of tasks depth first.
// A whole chain has one time slice. What is left of it then waits its turn like all others.
//
// Three queues take turns, each for the tasks that it holds when its turn begins, and for at most a time slice. So
// however many tasks are busy, one that a timer or I/O has woken waits only for a slice and for others of its kind.

#include "runtime-rt/scheduler/run_queue.h"
#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

class ReadyTasks {
public:
    /// The monitor ticks at no particular moment, so only after the second tick has a whole time slice passed.
    static constexpr uint32_t TicksPerSlice = 2;

    struct Stolen {
        Task* task;
        Turn turn;
    };

    void add(Task* task, Turn turn) {
        if (turn == Turn::Next) std::swap(task, next_);
        if (!task) return;
        if (turn > Turn::Soon) return queues_[turn == Turn::Last ? Woken : Busy].push(task);
        queues_[Chained].push(task);
        ++chainLength_;
    }

    /// Null if there is none. `tick` is the number of times that the monitor has ticked.
    Task* take(uint32_t tick) {
        if (tick - chainStart_ < TicksPerSlice) {
            if (next_) return std::exchange(next_, nullptr);
            if (chainLength_ > 0) return --chainLength_, queues_[Chained].takeNewest();
        }
        return beginChain(tick);
    }

    /// For the deterministic mode. `random` decides which.
    Task* takeAny(uint64_t random);
    /// Takes some of those that have waited longest, and gives their number.
    size_t steal(std::span<Stolen> loot, bool takesNext);
    void shrink();

private:
    enum Queue : uint8_t { Woken, Chained, Busy };
    static constexpr std::array Rota{Woken, Chained, Woken, Busy};

    Task* beginChain(uint32_t tick);
    void endChain();

    Task* next_ = nullptr;
    std::array<RunQueue, 3> queues_;
    /// So many of the newest in `Chained` belong to the present chain. The others are left from earlier ones.
    size_t chainLength_ = 0;
    uint32_t chainStart_ = 0;
    /// The place in `Rota` of the queue whose turn it is, since when, and for how many more tasks.
    size_t place_ = 0;
    uint32_t turnStart_ = 0;
    size_t turnLength_ = 0;
};

} // namespace jade::rt
