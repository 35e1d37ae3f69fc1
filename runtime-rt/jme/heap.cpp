#include "runtime-rt/jme/heap.h"

#include "runtime-rt/sanitizers.h"

#include <malloc.h>
#include <sys/mman.h>

namespace jade::rt {

/// A size of which a program needs only a few cells at a time should not cost it a whole page of touched memory.
constexpr size_t FirstUseBytes = 4096;

Heap::~Heap() {
    for (void* chunk : chunks_) munmap(chunk, (PagesPerChunk + 1) * PageSize);
}

void Heap::countObjects(size_t typeCount) {
    liveObjects_.resize(typeCount + 1);
    std::ranges::fill(liveObjects_, 0);
}

Object* Heap::allocateSlowly(size_t size, uint32_t type) {
    if (UsesOnlyMalloc || size > LargestCell || !liveObjects_.empty()) {
        void* memory = size <= budget ? std::malloc(size) : nullptr;
        if (!memory) return nullptr;
        bytesInUse_ += malloc_usable_size(memory);
        if (!liveObjects_.empty()) ++liveObjects_[type];
        return initialise(memory, type, Object::IsLarge);
    }
    // This pairs with the release in `giveBack`: what the other thread did with a cell is over.
    for (Cell* cell = givenBack_.exchange(nullptr, std::memory_order_acquire); cell;)
        freeOwn(std::exchange(cell, cell->next));
    size_t granules = granulesOf(size);
    Cell* cells = nullptr;
    if (Page* page = pagesWithRoom_[granules]) {
        unlink(page);
        page->freedCount = 0;
        cells = std::exchange(page->freed, nullptr);
    } else {
        cells = cellsOfNewPage(granules);
    }
    if (!cells) return nullptr;
    (*this)[granules] = cells->next;
    return initialise(cells, type, 0);
}

void Heap::giveBack(Cell* cell) {
    cell->next = givenBack_.load(std::memory_order_relaxed);
    while (!givenBack_.compare_exchange_weak(cell->next, cell, std::memory_order_release, std::memory_order_relaxed)) {
    }
}

void Heap::freeLarge(Object* object) {
    if (!liveObjects_.empty()) --liveObjects_[object->type()];
    bytesInUse_ -= malloc_usable_size(object);
    std::free(object);
}

Object* Heap::resizeLarge(Object* object, size_t size) {
    size_t others = bytesInUse_ - malloc_usable_size(object);
    void* memory = size <= budget ? std::realloc(object, size) : nullptr;
    if (memory) bytesInUse_ = others + malloc_usable_size(memory);
    return static_cast<Object*>(memory);
}

Cell* Heap::cellsOfNewPage(size_t granules) {

    auto* page = static_cast<Page*>(takePage());
    if (!page) return nullptr;
    size_t size = granules * CellGranule;
    size_t bytes = std::exchange(isSizeInUse_[granules], true) ? PageSize : FirstUseBytes;
    *page = {nullptr, 0, static_cast<uint32_t>((bytes - sizeof(Page)) / size), this, granules, nullptr, nullptr};

    char* first = reinterpret_cast<char*>(page + 1);
    char* last = first + (page->cellCount - 1) * size;
    for (char* cell = first; cell < last; cell += size)
        reinterpret_cast<Cell*>(cell)->next = reinterpret_cast<Cell*>(cell + size);
    reinterpret_cast<Cell*>(last)->next = nullptr;
    return reinterpret_cast<Cell*>(first);
}

void* Heap::takePage() {
    if (emptyPages_.empty() && coldPages_.empty() && !addChunk()) return nullptr;
    bytesInUse_ += PageSize;
    return emptyPages_.empty() ? coldPages_.pop() : emptyPages_.pop();
}

bool Heap::addChunk() {
    // One page more than is used, so that the others can be aligned.
    void* chunk =
        mmap(nullptr, (PagesPerChunk + 1) * PageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) return false;
    chunks_.push(chunk);
    for (size_t page = PagesPerChunk; page > 0; --page)
        coldPages_.push(pageOf(reinterpret_cast<Cell*>(static_cast<char*>(chunk) + page * PageSize)));
    return true;
}

void Heap::reconsider(Page* page) {
    if (page->freedCount < page->cellCount) {
        page->previous = nullptr;
        page->next = std::exchange(pagesWithRoom_[page->granules], page);
        if (page->next) page->next->previous = page;
        return;
    }
    // A size keeps its small first page.
    if (page->cellCount * page->granules * CellGranule < FirstUseBytes) return;
    unlink(page);
    returnPage(page);
}

void Heap::returnPage(void* memory) {
    auto* page = static_cast<Page*>(memory);
    bytesInUse_ -= PageSize;
    if (emptyPages_.size() < KeptEmptyPages) return emptyPages_.push(page);
    madvise(page, PageSize, MADV_DONTNEED);
    coldPages_.push(page);
}

void Heap::unlink(Page* page) {
    (page->previous ? page->previous->next : pagesWithRoom_[page->granules]) = page->next;
    if (page->next) page->next->previous = page->previous;
}

} // namespace jade::rt
