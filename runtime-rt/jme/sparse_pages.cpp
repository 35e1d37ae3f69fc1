// Objects never move, so after a burst a few of them can keep many pages. This gives the system the blocks of those
// pages on which nothing lives. A page stays with its size, and gets the blocks again when it hands out cells.

#include "runtime-rt/jme/heap.h"

#include <bit>
#include <bitset>
#include <sys/mman.h>
#include <unistd.h>

namespace jade::rt {

bool Heap::trimSparsePages() {
    // A step takes well under a time slice: it trims 16 pages, or only looks at 1,024.
    constexpr int StepCost = 1024;
    constexpr int TrimCost = 64;
    // With larger blocks, the system would round up, and take live objects too.
    if (std::cmp_not_equal(getpagesize(), BlockSize)) return false;
    for (int cost = 0; cost < StepCost; ++cost) {
        while (!nextToTrim_) {
            trimmedGranules_ = (trimmedGranules_ + 1) % pagesWithRoom_.size();
            if (trimmedGranules_ == 0) return false;
            nextToTrim_ = pagesWithRoom_[trimmedGranules_];
        }
        Page* page = std::exchange(nextToTrim_, nextToTrim_->next);
        if (page->seenCount != page->freedCount) {
            page->seenCount = page->freedCount;
            page->isTrimmed = 0;
        } else if (page->isSparse() && page->isTrimmed == 0) {
            page->trim();
            cost += TrimCost;
        }
    }
    return true;
}

void Heap::Page::list(size_t index) {
    auto* cell = reinterpret_cast<Cell*>(reinterpret_cast<char*>(this) + offsetOf(index));
    cell->next = std::exchange(freed, cell);
}

void Heap::Page::trim() {
    auto* start = reinterpret_cast<char*>(this);
    auto blockAt = [](size_t offset) { return 1U << offset / BlockSize; };
    std::bitset<PageSize / CellGranule> isFree;
    for (Cell* cell = freed; cell; cell = cell->next)
        isFree[(reinterpret_cast<char*>(cell) - start - sizeof(Page)) / cellSize()] = true;

    unsigned kept = blockAt(0);
    for (size_t index = 0; index < cellCount; ++index)
        if (!isFree[index] && (trimmedBlocks & blockAt(offsetOf(index))) == 0)
            kept |= blockAt(offsetOf(index)) | blockAt(offsetOf(index + 1) - 1);

    Cell* first = std::exchange(freed, nullptr);
    auto listCellsIn = [&](unsigned blocks) {
        for (size_t index = cellCount; index-- > 0;)
            if (isFree[index] && (blocks & blockAt(offsetOf(index))) != 0) list(index);
    };
    listCellsIn(kept);
    // A page with an empty list would count as one that has no room.
    if (!freed) {
        kept |= blockAt(reinterpret_cast<char*>(first) - start);
        listCellsIn(kept);
    }

    for (unsigned left = static_cast<uint16_t>(~kept & ~trimmedBlocks); left != 0;) {
        int block = std::countr_zero(left);
        int count = std::countr_one(left >> block);
        madvise(start + block * BlockSize, count * BlockSize, MADV_DONTNEED);
        left &= ~0U << (block + count);
    }
    trimmedBlocks = static_cast<uint16_t>(~kept);
    isTrimmed = 1;
}

void Heap::Page::listTrimmedCells() {
    for (size_t index = cellCount; index-- > 0;)
        if ((trimmedBlocks >> offsetOf(index) / BlockSize & 1) != 0) list(index);
    trimmedBlocks = 0;
}

} // namespace jade::rt
