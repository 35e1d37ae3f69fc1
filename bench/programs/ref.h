// The pointer of the twins whose nodes are shared. The count is in the node and is not atomic, which makes it smaller
// and faster than std::shared_ptr. The nodes come from a free list.

#pragma once

#include "free_list.h"

#include <cstdint>
#include <utility>

struct Counted {
    std::uint32_t holders = 1;
};

/// Holds an immutable `T`, which derives from `Counted`, or nothing.
template <typename T> class Ref {
public:
    Ref() = default;
    Ref(const Ref& other) : node_(other.node_) {
        if (node_) ++node_->holders;
    }
    Ref(Ref&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(node_, other.node_);
        return *this;
    }
    ~Ref() {
        if (node_ && --node_->holders == 0) destroy(node_);
    }

    template <typename... Fields> static Ref make(Fields&&... fields) {
        return Ref(new (FreeList<T>::take()) T{{}, std::forward<Fields>(fields)...});
    }

    explicit operator bool() const { return node_ != nullptr; }
    const T* operator->() const { return node_; }

private:
    explicit Ref(T* node) : node_(node) {}

    static void destroy(T* node) {
        node->~T();
        FreeList<T>::giveBack(node);
    }

    T* node_ = nullptr;
};
