// The allocator of the twins that make and free many small nodes. JDL's runtime keeps such lists for all objects.

#pragma once

#include <cstddef>
#include <new>
#include <utility>

/// Hands out memory for one `T` at a time, on one thread. It reuses what is given back, and frees nothing.
template <typename T> class FreeList {
public:
    static void* take() {
        if (!first_) refill();
        return std::exchange(first_, first_->next);
    }
    static void giveBack(void* memory) { first_ = new (memory) Cell{first_}; }

private:
    struct Cell {
        Cell* next;
    };

    [[gnu::noinline]] static void refill() {
        constexpr std::size_t CellsPerChunk = std::size_t{64} * 1024 / sizeof(T);
        auto* chunk = static_cast<std::byte*>(::operator new(CellsPerChunk * sizeof(T)));
        for (std::size_t left = CellsPerChunk; left > 0; --left) giveBack(chunk + (left - 1) * sizeof(T));
    }

    static inline Cell* first_ = nullptr;
};
