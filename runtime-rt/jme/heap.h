#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"
#include "runtime-rt/spin_lock.h"

#include <atomic>

namespace jade::rt {

/// Memory for objects. Small ones are cells in pages of one size each; large ones come from `malloc`.
///
/// A freed cell goes back to its own page, so that cells handed out together stay close together, and a page
/// that has become empty can serve another size or return to the system.
///
/// Each worker has one, and only that worker uses it. A cell of another's is handed back to that one.
/// Memory that has become free is kept for reuse at first. scheduler/reclaimer.h tells when it goes to the system.
class Heap : public FreeCells {
public:
    static constexpr size_t PageSize = size_t{64} << 10;

    /// Generated code takes cells from the FreeCells by itself.
    Heap() : FreeCells{} {}
    Heap(const Heap&) = delete;
    Heap& operator=(const Heap&) = delete;
    ~Heap();

    /// A single object that is larger is refused. For their sum, the owner asks `isOverBudget`.
    size_t budget = SIZE_MAX;

    /// Called each time that the memory which this heap has freed and not needed again passes `surplusLimit`.
    void (*onSurplus)(Heap& heap) = nullptr;
    size_t surplusLimit = SIZE_MAX;

    /// Sets up the header. Null if there is no memory.
    Object* allocate(size_t size, uint32_t type) {
        Object* object = takeCell(size, type);
        return object ? object : allocateSlowly(size, type);
    }

    /// As `allocate`, but null if no cell of that size is at hand.
    Object* takeCell(size_t size, uint32_t type) {
        Cell* cell = size <= LargestCell ? (*this)[granulesOf(size)] : nullptr;
        if (!cell) return nullptr;
        (*this)[granulesOf(size)] = cell->next;
        return initialise(cell, type, 0);
    }

    void free(Object* object) {
        if (object->info & Object::IsLarge) [[unlikely]]
            return freeLarge(object);
        auto* cell = reinterpret_cast<Cell*>(object);
        pageOf(cell)->owner == this ? freeOwn(cell) : giveBack(cell);
    }

    /// Changes the size of a large object. Null if there is no memory, and the object is as it was.
    Object* resizeLarge(Object* object, size_t size);
    /// An aligned page for the caller to use as it likes; null if there is no memory. Any heap can take it back.
    void* takePage();
    void returnPage(void* memory);
    /// A large object is subtracted by the heap that frees it, so only differences of this have a meaning.
    size_t bytesInUse() const { return bytesInUse_; }
    bool isOverBudget() const { return bytesInUse_ > budget; }

    /// From any thread: whether other heaps have freed cells of this one, which it has still to collect.
    bool isOwedCells() const { return givenBack_.load(std::memory_order_relaxed) != nullptr; }
    /// Puts those into their pages, and says whether they were many.
    bool collectGivenBack();
    /// Puts the cells that it has at hand back into their pages, which may then be empty.
    void releaseFreeCells();
    /// One step of a pass over the pages that only a few objects keep; false once the pass has ended. If such a page
    /// has not changed since the pass before, the system gets those of its blocks on which nothing lives.
    bool trimSparsePages();
    /// From any thread, these give empty pages to the system: all, or those that were not needed since the last call.
    void releaseEmptyPages();
    void releaseUnusedPages();

    /// From now on, every object is large and is counted by its type. There is one further type, for the runtime's own.
    void countObjects(size_t typeCount);
    std::span<const int64_t> liveObjects() const { return {liveObjects_.begin(), liveObjects_.size()}; }

private:
    static constexpr size_t PagesPerChunk = 32;
    static constexpr size_t KeptEmptyPages = 1024;
    /// The system takes memory back in blocks of this size.
    static constexpr size_t BlockSize = 4096;

    struct Page {
        /// Cells that came back since the page last gave its cells to `freeCells`.
        Cell* freed;
        uint32_t freedCount;
        /// The `freedCount` at which it is reconsidered: first when it has become sparse, and then when it is empty.
        uint32_t nextStop;
        Heap* owner;
        uint16_t cellCount;
        uint16_t granules;
        /// A bit for each block that the system has. The cells that begin there count as freed, but are not listed.
        uint16_t trimmedBlocks;
        /// Its `freedCount` at the last pass of `trimSparsePages`, and whether it has been trimmed with that count.
        uint16_t seenCount : 15;
        uint16_t isTrimmed : 1;
        /// Among the pages of its size that have freed cells.
        Page* previous;
        Page* next;

        size_t cellSize() const { return granules * CellGranule; }
        /// From the start of the page.
        size_t offsetOf(size_t index) const { return sizeof(Page) + index * cellSize(); }
        uint32_t sparseCount() const { return cellCount - cellCount / 8 - 1; }
        bool isSparse() const { return nextStop == cellCount; }

        // sparse_pages.cpp
        /// Adds a cell to `freed`, and does not count it.
        void list(size_t index);
        void trim();
        void listTrimmedCells();
    };

    static size_t granulesOf(size_t size) { return (size + CellGranule - 1) / CellGranule; }
    static Page* pageOf(Cell* cell) {
        return reinterpret_cast<Page*>(reinterpret_cast<char*>(cell) - reinterpret_cast<uintptr_t>(cell) % PageSize);
    }
    static Object* initialise(void* memory, uint32_t type, uint32_t flags) {
        auto* object = static_cast<Object*>(memory);
        *object = {1, type << Object::TypeShift | flags};
        return object;
    }

    void freeOwn(Cell* cell) {
        Page* page = pageOf(cell);
        cell->next = std::exchange(page->freed, cell);
        if (++page->freedCount == page->nextStop || !cell->next) [[unlikely]]
            reconsider(page);
    }
    /// Hands a cell to the heap that owns its page.
    void giveBack(Cell* cell);
    void noteFreed(size_t bytes);
    void noteTaken(size_t bytes) { surplus_ -= std::min(surplus_, bytes); }
    void releaseOldestPages(bool onlyUnused);
    void releasePage(Page* page);
    Object* allocateSlowly(size_t size, uint32_t type);
    void freeLarge(Object* object);
    Cell* cellsOfNewPage(size_t granules);
    bool addChunk();
    /// Called when a page has got its first cell back, or has reached its `nextStop`.
    void reconsider(Page* page);
    void unlink(Page* page);

    std::array<Page*, std::tuple_size_v<FreeCells>> pagesWithRoom_{};
    std::array<bool, std::tuple_size_v<FreeCells>> isSizeInUse_{};
    /// Where `trimSparsePages` goes on: at this page, or else with the next size.
    Page* nextToTrim_ = nullptr;
    size_t trimmedGranules_ = 0;
    /// Guards the three below, which the reclaimer's thread uses too.
    SpinLock pagesLock_;
    /// The last is used first. So many of the first have not been needed since `releaseUnusedPages`.
    Buffer<Page*> emptyPages_;
    size_t unusedPages_ = 0;
    /// Empty pages whose memory is the system's until they are touched.
    Buffer<Page*> coldPages_;
    Buffer<void*> chunks_;
    Buffer<int64_t> liveObjects_;
    size_t bytesInUse_ = 0;
    size_t surplus_ = 0;
    /// On a cache line of its own, since other threads write it.
    alignas(64) std::atomic<Cell*> givenBack_ = nullptr;
};

} // namespace jade::rt
