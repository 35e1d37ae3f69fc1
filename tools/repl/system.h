#pragma once

#include <utility>

namespace jade::driver::repl {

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
    /// Both ends are -1 if there is none to be had.
    static Pipe open();

    /// One byte, by which one thread wakes another.
    void send() const;
    void receive() const;

    Descriptor readingEnd, writingEnd;
};

/// Ctrl-C.
class Interrupts {
public:
    enum class Event : unsigned char { Ready, Interrupted, TimedOut };
    static constexpr int Forever = -1;

    Interrupts();

    /// Waits until the descriptor can be read.
    Event await(int descriptor, int milliseconds = Forever) const;

private:
    Descriptor signals_;
};

} // namespace jade::driver::repl
