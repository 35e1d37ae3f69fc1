#include "runtime-rt/jme/heap.h"

#include "runtime-rt/sanitizers.h"
#include "runtime-rt/threads.h"

#include "support/check.h"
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
        noteTaken(size);
        if (!liveObjects_.empty()) ++liveObjects_[type];
        return initialise(memory, type, Object::IsLarge);
    }
    collectGivenBack();
    size_t granules = granulesOf(size);
    Cell* cells = nullptr;
    if (Page* page = pagesWithRoom_[granules]) {
        JADE_CHECK(page->owner == this && page->granules == granules && page->freedCount <= page->cellCount,
                   "a page with room is of its heap and size, and no cell of it is freed twice");
        unlink(page);
        if (page->trimmedBlocks != 0) page->listTrimmedCells();
        page->freedCount = 0;
        page->seenCount = 0;
        page->nextStop = page->sparseCount();
        cells = std::exchange(page->freed, nullptr);
    } else {
        cells = cellsOfNewPage(granules);
    }
    if (!cells) return nullptr;
    (*this)[granules] = cells->next;
    return initialise(cells, type, 0);
}

void Heap::giveBack(Cell* cell) {
    // Once the cell is back, its page may be gone.
    size_t size = pageOf(cell)->cellSize();
    std::atomic<Cell*>& first = pageOf(cell)->owner->givenBack_;
    cell->next = first.load(std::memory_order_relaxed);
    while (!first.compare_exchange_weak(cell->next, cell, std::memory_order_release, std::memory_order_relaxed)) {
    }
    noteFreed(size);
}

bool Heap::collectGivenBack() {
    constexpr size_t ManyBytes = size_t{4} << 20;
    size_t before = bytesInUse_;
    // This pairs with the release in `giveBack`: what the other thread did with a cell is over.
    for (Cell* cell = givenBack_.exchange(nullptr, std::memory_order_acquire); cell;)
        freeOwn(std::exchange(cell, cell->next));
    return before - bytesInUse_ >= ManyBytes;
}

void Heap::releaseFreeCells() {
    for (Cell*& first : static_cast<FreeCells&>(*this))
        while (first) freeOwn(std::exchange(first, first->next));
}

void Heap::noteFreed(size_t bytes) {
    surplus_ += bytes;
    if (surplus_ <= surplusLimit) return;
    surplus_ = 0;
    onSurplus(*this);
}

void Heap::freeLarge(Object* object) {
    if (!liveObjects_.empty()) --liveObjects_[object->type()];
    size_t size = malloc_usable_size(object);
    bytesInUse_ -= size;
    std::free(object);
    noteFreed(size);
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
    *page = {.owner = this,
             .cellCount = static_cast<uint16_t>((bytes - sizeof(Page)) / size),
             .granules = static_cast<uint16_t>(granules)};
    page->nextStop = page->sparseCount();

    char* first = reinterpret_cast<char*>(page + 1);
    char* last = first + (page->cellCount - 1) * size;
    for (char* cell = first; cell < last; cell += size)
        reinterpret_cast<Cell*>(cell)->next = reinterpret_cast<Cell*>(cell + size);
    reinterpret_cast<Cell*>(last)->next = nullptr;
    return reinterpret_cast<Cell*>(first);
}

void* Heap::takePage() {
    Guard guard(pagesLock_);
    if (emptyPages_.empty() && coldPages_.empty() && !addChunk()) return nullptr;
    bytesInUse_ += PageSize;
    noteTaken(PageSize);
    if (emptyPages_.empty()) return coldPages_.pop();
    unusedPages_ = std::min(unusedPages_, emptyPages_.size() - 1);
    return emptyPages_.pop();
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
    if (!page->freed->next) {
        page->previous = nullptr;
        page->next = std::exchange(pagesWithRoom_[page->granules], page);
        if (page->next) page->next->previous = page;
    }
    // A size keeps its small first page.
    if (page->freedCount < page->nextStop || page->cellCount * page->cellSize() < FirstUseBytes) return;
    if (!page->isSparse()) {
        page->nextStop = page->cellCount;
        return noteFreed(PageSize);
    }
    unlink(page);
    returnPage(page);
}

void Heap::returnPage(void* memory) {
    JADE_CHECK(reinterpret_cast<uintptr_t>(memory) % PageSize == 0, "a page that is returned is aligned");
    auto* page = static_cast<Page*>(memory);
    bytesInUse_ -= PageSize;
    pagesLock_.lock();
    bool isKept = emptyPages_.size() < KeptEmptyPages;
    if (isKept) emptyPages_.push(page);
    pagesLock_.unlock();
    if (!isKept) releasePage(page);
    noteFreed(PageSize);
}

void Heap::releasePage(Page* page) {
    madvise(page, PageSize, MADV_DONTNEED);
    Guard guard(pagesLock_);
    coldPages_.push(page);
}

void Heap::releaseEmptyPages() { releaseOldestPages(false); }

void Heap::releaseUnusedPages() { releaseOldestPages(true); }

void Heap::releaseOldestPages(bool onlyUnused) {
    Buffer<Page*> pages;
    {
        Guard guard(pagesLock_);
        JADE_CHECK(unusedPages_ <= emptyPages_.size(), "the unused pages are among the empty ones");
        pages.append({emptyPages_.begin(), onlyUnused ? unusedPages_ : emptyPages_.size()});
        unusedPages_ = emptyPages_.size() - pages.size();
        std::shift_left(emptyPages_.begin(), emptyPages_.end(), std::ssize(pages));
        emptyPages_.resize(unusedPages_);
    }
    for (Page* page : pages) releasePage(page);
}

void Heap::unlink(Page* page) {
    if (page->isSparse()) noteTaken(PageSize);
    if (nextToTrim_ == page) nextToTrim_ = page->next;
    (page->previous ? page->previous->next : pagesWithRoom_[page->granules]) = page->next;
    if (page->next) page->next->previous = page->previous;
}

} // namespace jade::rt
