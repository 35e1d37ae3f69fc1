#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <utility>

namespace jade::rt {

/// Ends the process with a message. There is no way to go on when even the runtime's own tables cannot grow.
[[noreturn]] void exitOutOfMemory();

/// `new` and `delete`, without the C++ library.
template <typename Value, typename... Arguments> Value* create(Arguments&&... arguments) {
    void* memory = alignof(Value) > alignof(max_align_t) ? std::aligned_alloc(alignof(Value), sizeof(Value))
                                                         : std::malloc(sizeof(Value));
    if (!memory) exitOutOfMemory();
    // Keeps the compiler from merging `malloc` and the zeroing of fields into `calloc`, which has no per-thread cache.
    asm("" : "+r"(memory));
    return new (memory) Value(std::forward<Arguments>(arguments)...);
}

template <typename Value> void dispose(Value* value) {
    if (value) value->~Value();
    std::free(value);
}

/// A growable array of plain values. The runtime links no C++ library, so it has no `std::vector`.
template <typename Item> class Buffer {
public:
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    Buffer(Buffer&& other) noexcept { *this = std::move(other); }
    Buffer& operator=(Buffer&& other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
        return *this;
    }
    ~Buffer() { std::free(static_cast<void*>(items_)); }

    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Item* begin() const { return items_; }
    Item* end() const { return items_ + size_; }
    Item& operator[](size_t index) const { return items_[index]; }

    /// New items have no defined value.
    void resize(size_t size) {
        if (size > capacity_) {
            capacity_ = std::max(size, 2 * capacity_);
            void* grown = std::realloc(static_cast<void*>(items_),
                                       capacity_ * sizeof(Item)); // NOLINT(bugprone-sizeof-expression)
            if (!grown) exitOutOfMemory();
            items_ = static_cast<Item*>(grown);
        }
        size_ = size;
    }
    void append(std::span<const Item> items) {
        resize(size_ + items.size());
        std::ranges::copy(items, end() - items.size());
    }
    void push(Item item) {
        if (size_ == capacity_) [[unlikely]]
            return append({&item, 1});
        items_[size_++] = item;
    }
    Item pop() { return items_[--size_]; }

private:
    Item* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

} // namespace jade::rt
