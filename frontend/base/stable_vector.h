#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace jade {

/// Its items never move. Unlike a deque, it finds one without dividing, and allocates nothing while it is empty.
template <typename Value, size_t ChunkItems = 256> class StableVector {
    template <typename Item>
    struct Iterator : llvm::indexed_accessor_iterator<Iterator<Item>, const StableVector*, Item> {
        Iterator(const StableVector* items = nullptr, size_t position = 0)
            : Iterator::indexed_accessor_iterator(items, static_cast<ptrdiff_t>(position)) {}
        Item& operator*() const { return *this->base->address(this->index); }
    };

public:
    StableVector() = default;
    StableVector(const StableVector&) = delete;
    StableVector& operator=(const StableVector&) = delete;
    ~StableVector() {
        truncate(0);
        for (Value* chunk : chunks_) std::allocator<Value>().deallocate(chunk, ChunkItems);
    }

    size_t size() const { return size_; }
    Value& operator[](size_t position) { return *address(position); }
    const Value& operator[](size_t position) const { return *address(position); }
    Iterator<Value> begin() { return {this, 0}; }
    Iterator<Value> end() { return {this, size_}; }
    Iterator<const Value> begin() const { return {this, 0}; }
    Iterator<const Value> end() const { return {this, size_}; }

    void push_back(Value value) { // NOLINT(readability-identifier-naming): it stands in for a vector
        if (size_ == chunks_.size() * ChunkItems) chunks_.push_back(std::allocator<Value>().allocate(ChunkItems));
        std::construct_at(address(size_++), std::move(value));
    }
    void truncate(size_t size) {
        while (size_ > size) std::destroy_at(address(--size_));
    }

private:
    Value* address(size_t position) const { return chunks_[position / ChunkItems] + position % ChunkItems; }

    llvm::SmallVector<Value*, 2> chunks_;
    size_t size_ = 0;
};

} // namespace jade
