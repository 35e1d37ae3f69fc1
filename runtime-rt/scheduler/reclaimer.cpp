#include "runtime-rt/scheduler/reclaimer.h"

#include "runtime-rt/scheduler/runtime.h"

#include <malloc.h>

/// There only in a process whose `malloc` is jemalloc's, as when the compiler runs a program itself.
extern "C" [[gnu::weak]] int mallctl(const char* name, void* old, size_t* oldSize, void* value, size_t size);

namespace jade::rt {
namespace {

constexpr long ReclaimRoundNanoseconds = 50'000'000;
/// A page goes to the system at the second sweep that finds it empty, so within 0.6 s.
constexpr int RoundsPerSweep = 6;
/// Enough for one sweep to have the workers empty their pages, and two to release those.
constexpr int RoundsAfterRequest = 4 * RoundsPerSweep;
/// `malloc_trim` holds the locks of `malloc`, so it may take only one part in so many of the time.
constexpr int64_t TrimShare = 50;

} // namespace

void Reclaimer::request() {
    if (roundsLeft_.exchange(RoundsAfterRequest) > 0) return;
    Guard guard(lock_);
    // If the system has no thread to give, the memory merely stays.
    if (!hasThread_ && !isStopped_) hasThread_ = startThread<&Reclaimer::serve>(thread_, this);
    requested_.wakeOne();
}

void Reclaimer::stop() {
    lock_.lock();
    isStopped_ = true;
    requested_.wakeOne();
    lock_.unlock();
    if (std::exchange(hasThread_, false)) pthread_join(thread_, nullptr);
}

void Reclaimer::serve() {
    Guard guard(lock_);
    for (int round = 1; !isStopped_; round = (round + 1) % RoundsPerSweep) {
        while (roundsLeft_ == 0 && !isStopped_) requested_.wait(lock_);
        if (isStopped_) return;
        lock_.unlock();
        bool isLast = --roundsLeft_ == 0;
        if (isLast) nextTrim_ = 0;
        if (round == 0 || isLast) sweep();
        askWorkers(round == 0);
        lock_.lock();
        if (!isStopped_) requested_.waitAtMost(lock_, ReclaimRoundNanoseconds);
    }
}

void Reclaimer::askWorkers(bool isSweep) {
    // The order of tasks must follow from the seed alone, so nothing else may wake the worker.
    if (runtime_.isDeterministic()) return;
    bool hasAsked = false;
    for (Worker* worker : runtime_.workers()) {
        if (!isSweep && !worker->isOwedCells()) continue;
        worker->ask(isSweep ? Worker::ReleaseReserves : Worker::CollectCells);
        hasAsked = true;
    }
    if (hasAsked) runtime_.idlers.wakeAll();
}

void Reclaimer::sweep() {
    for (Worker* worker : runtime_.workers()) worker->releaseUnusedPages();
    runtime_.releaseUnusedStacks();
    int64_t start = systemTime(CLOCK_MONOTONIC);
    if (start < nextTrim_) return;
    // The arena 4096 stands for all.
    mallctl ? mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0) : malloc_trim(0);
    nextTrim_ = start + TrimShare * (systemTime(CLOCK_MONOTONIC) - start);
}

void Reclaimer::trimOwnArena() {
    // `free` shortens the arena when it frees a block of this size and more than the threshold is left at the end.
    constexpr size_t TrimmingBlock = size_t{96} << 10;
    // Setting one threshold stops `malloc` from adapting both. These are the values at which its adapting ends.
    constexpr int LargestMmapThreshold = 32 << 20;
    Guard guard(arenaLock_);
    mallopt(M_MMAP_THRESHOLD, LargestMmapThreshold);
    mallopt(M_TRIM_THRESHOLD, 0);
    void* volatile block = std::malloc(TrimmingBlock);
    std::free(block);
    mallopt(M_TRIM_THRESHOLD, 2 * LargestMmapThreshold);
}

} // namespace jade::rt
