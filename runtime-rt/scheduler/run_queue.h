#pragma once

#include "runtime-rt/buffer.h"

namespace jade::rt {

struct Task;

/// A double-ended queue of tasks.
class RunQueue {
public:
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Task*& operator[](size_t position) { return ring_[(start_ + position) & (ring_.size() - 1)]; }

    void push(Task* task) {
        if (size_ == ring_.size()) {
            ring_.resize(std::max<size_t>(64, 2 * size_));
            // What had wrapped around follows the rest again.
            std::copy_n(ring_.begin(), start_, ring_.begin() + size_);
        }
        (*this)[size_++] = task;
    }
    Task* takeNewest() { return empty() ? nullptr : (*this)[--size_]; }
    Task* takeOldest() {
        if (empty()) return nullptr;
        --size_;
        return ring_[std::exchange(start_, (start_ + 1) & (ring_.size() - 1))];
    }
    /// Gives up the room that a burst has needed.
    void shrink() {
        if (empty()) *this = {};
    }

private:
    /// Its size is a power of two.
    Buffer<Task*> ring_;
    size_t start_ = 0;
    size_t size_ = 0;
};

} // namespace jade::rt
