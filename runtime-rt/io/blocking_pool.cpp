#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr size_t MostThreads = 64;

} // namespace

bool BlockingPool::isAlone(const Task* task) {
    return !task->runtime().hasSpawned || task->runtime().isDeterministic();
}

void BlockingPool::await(Task* task, Job* job) {
    EventLoop& events = task->runtime().events;
    job->task = task;
    job->worker = &task->worker();
    ++events.outsideWaits;
    // The call uses the task's buffers, so the task cannot go before it is over.
    task->beginWait(WaitReason::Outside, false);
    {
        Guard guard(lock_);
        jobs_.push(job);
        pthread_t thread{};
        if (++unfinished_ > threads_.size() && threads_.size() < MostThreads &&
            startThread<&BlockingPool::serve>(thread, this))
            threads_.push(thread);
        if (threads_.empty()) exitOutOfMemory();
        jobArrived_.wakeOne();
    }
    task->park();
    --events.outsideWaits;
}

void BlockingPool::serve() {
    Guard guard(lock_);
    while (!isStopped_) {
        Job* job = jobs_.pop();
        if (!job) {
            jobArrived_.wait(lock_);
            continue;
        }
        lock_.unlock();
        job->result = job->execute(job);
        job->task->claim(0);
        job->worker->schedule(job->task, Turn::Last);
        lock_.lock();
        --unfinished_;
    }
}

void BlockingPool::stop() {
    lock_.lock();
    isStopped_ = true;
    jobArrived_.wakeAll();
    lock_.unlock();
    while (!threads_.empty()) pthread_join(threads_.pop(), nullptr);
}

} // namespace jade::rt
