#pragma once

// Gives memory back to the system after a burst.
//
// A heap keeps what it has freed, since it is likely to need that again. When a heap has freed much more than it has
// taken, it tells the reclaimer. That then watches all heaps for a while, from a thread of its own: it has the workers
// collect the cells that others have freed for them, even workers that sleep, and releases the pages and stacks that
// stay unused. A program that frees little never starts the thread.

#include "runtime-rt/threads.h"

#include <atomic>
#include <cstdint>

namespace jade::rt {

struct Runtime;

class Reclaimer {
public:
    explicit Reclaimer(Runtime& runtime) : runtime_(runtime) {}

    /// From any worker: there may be memory to release.
    void request();
    /// By a worker. `malloc` keeps the end of each thread's arena, and only that thread can make it let go.
    void trimOwnArena();
    /// At the end of the program.
    void stop();

private:
    void serve();
    void askWorkers(bool isSweep);
    void sweep();

    Runtime& runtime_;
    /// The thread sleeps when this is 0.
    std::atomic<int> roundsLeft_ = 0;
    /// The thread's own: `malloc` is not trimmed again before this time.
    int64_t nextTrim_ = 0;
    /// Guards the settings of `malloc`.
    Mutex arenaLock_;

    /// Guards all below.
    Mutex lock_;
    Condition requested_;
    bool isStopped_ = false;
    bool hasThread_ = false;
    pthread_t thread_{};
};

} // namespace jade::rt
