#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace jade::rt {

/// That a descriptor may have become ready. It is said once for each change.
struct Readiness {
    uint64_t key;
    bool isReadable;
    bool isWritable;
    bool hasHungUp;
};

struct EventBatch {
    static constexpr size_t Capacity = 128;

    std::array<Readiness, Capacity> events;
    size_t count = 0;
};

/// All that the runtime needs of epoll, or of what another system has in its place.
class Poller {
public:
    Poller() = default;
    Poller(const Poller&) = delete;
    Poller& operator=(const Poller&) = delete;
    ~Poller();

    /// Before any other call. A program that never waits does without it.
    bool open();
    /// False for what cannot be polled, such as a file. The key is not 0.
    bool add(int descriptor, uint64_t key) const;
    void remove(int descriptor) const;
    /// A negative timeout is none. Only a wait that can block takes an interrupt.
    void wait(int milliseconds, EventBatch& batch) const;
    /// Ends the present or else the next wait.
    void interrupt() const;

private:
    int epoll_ = -1;
    int alarm_ = -1;
};

} // namespace jade::rt
