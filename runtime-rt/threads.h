#pragma once

#include <pthread.h>

// The C++ library's own would have to be linked.

namespace jade::rt {

class Mutex {
public:
    void lock() { pthread_mutex_lock(&mutex_); }
    void unlock() { pthread_mutex_unlock(&mutex_); }

private:
    friend class Condition;
    pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

class Condition {
public:
    void wait(Mutex& held) { pthread_cond_wait(&condition_, &held.mutex_); }
    void waitAtMost(Mutex& held, long nanoseconds) {
        constexpr long Second = 1'000'000'000;
        timespec until{};
        clock_gettime(CLOCK_MONOTONIC, &until);
        until = {until.tv_sec + (until.tv_nsec + nanoseconds) / Second, (until.tv_nsec + nanoseconds) % Second};
        pthread_cond_clockwait(&condition_, &held.mutex_, CLOCK_MONOTONIC, &until);
    }
    void wakeOne() { pthread_cond_signal(&condition_); }
    void wakeAll() { pthread_cond_broadcast(&condition_); }

private:
    pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

template <typename Lock> class Guard {
public:
    explicit Guard(Lock& lock) : lock_(lock) { lock_.lock(); }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { lock_.unlock(); }

private:
    Lock& lock_;
};

/// Runs a member function on a new thread. False if the system has none to give.
template <auto Run, typename Owner> bool startThread(pthread_t& thread, Owner* owner) {
    auto enter = [](void* self) -> void* { return (static_cast<Owner*>(self)->*Run)(), nullptr; };
    return pthread_create(&thread, nullptr, enter, owner) == 0;
}

} // namespace jade::rt
