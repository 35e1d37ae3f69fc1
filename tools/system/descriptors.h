// File descriptors that close themselves.
#pragma once

#include <utility>

namespace jade::driver {

/// An open file descriptor, or -1.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int number() const { return number_; }

private:
    int number_;
};

struct Pipe {
    /// Both ends are -1 if the system refuses another pipe.
    static Pipe open();

    /// Writes or reads one byte, by which one thread wakes another.
    void send() const;
    void receive() const;

    Descriptor readingEnd, writingEnd;
};

} // namespace jade::driver
