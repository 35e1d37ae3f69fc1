#include "runtime-rt/jme/region.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/cycles.h"
#include "support/check.h"
#include <cstring>

namespace jade::rt {
namespace {

constexpr size_t ShortestRun = 512;
constexpr size_t LongestRun = 4096;
/// A bump region cuts objects up to this size from its pages.
constexpr size_t LargestCut = 8192;

size_t inGranules(size_t size) { return (size + CellGranule - 1) / CellGranule * CellGranule; }

} // namespace

Region::Region(Task& task, Config config, Page* first)
    : FreeCells{}, config(config), parent(task.region), meter_(meterOf(task)), pages_(first),
      unused_(reinterpret_cast<char*>(this + 1)), outerPending_(std::exchange(task.pending, nullptr)),
      outerDepth_(std::exchange(task.depth, 0)) {
    *first = {this, nullptr};
    if (meter_) meter_->charge(task, 0, false);
}

Region::Page* Region::newPage(Task& task) {
    void* page = task.worker().takePage();
    if (!page) task.runtime().exitOutOfMemory();
    return static_cast<Page*>(page);
}

Region* Region::open(Task& task, Config config) {
    Page* first = newPage(task);
    auto* region = new (first + 1) Region(task, config, first);
    if (config.isReserved && region->meter_ && !region->charge(task, config.budget, true)) return region;
    region->usedBytes = 0;
    for (size_t bytes = Heap::PageSize - sizeof(Region); config.isReserved && bytes < config.budget;
         bytes += Heap::PageSize) {
        // Writing to it makes the system commit it.
        auto* page = static_cast<Page*>(std::memset(newPage(task), 0, Heap::PageSize));
        page->next = std::exchange(region->sparePages_, page);
    }
    return region;
}

void Region::close(Task& task) {
    dispose(std::exchange(task.pending, outerPending_));
    task.depth = outerDepth_;
    if (meter_) meter_->credit(peakBytes);
    while (Block* block = blocks_.first()) freeBlock(task, block);
    // This lies in the first page, which is the last of the list.
    bool isWiped = config.isWiped;
    for (Page* next : {sparePages_, pages_}) {
        while (Page* page = next) {
            next = page->next;
            if (isWiped) explicit_bzero(page, Heap::PageSize);
            task.worker().returnPage(page);
        }
    }
}

Region* Region::of(Object* object) {
    if (object->info & Object::IsLarge) return blockOf(object)->owner;
    return reinterpret_cast<Page*>(reinterpret_cast<char*>(object) -
                                   reinterpret_cast<uintptr_t>(object) % Heap::PageSize)
        ->owner;
}

void Region::makeRoom(Task& task, size_t bytes) {
    if (cycles && bytes > headroom() && !isOverBudget && task.region == this) cycles->reclaim(task);
}

bool Region::charge(Task& task, size_t bytes, bool mayRefuse) {
    if (bytes > headroom() || oversizeBytes > 0) {
        isOverBudget = true;
        task.alert();
        if (mayRefuse && !task.isShielded) return false;
    }
    if (meter_ && usedBytes + bytes > peakBytes) {
        if (!meter_->charge(task, usedBytes + bytes - peakBytes, mayRefuse)) return false;
        // The first charge holds it for all.
        Context::release(meter_);
    }
    usedBytes += bytes;
    peakBytes = std::max(peakBytes, usedBytes);
    return true;
}

char* Region::cut(Task& task, size_t bytes) {
    if (unused_ + bytes > reinterpret_cast<char*>(pages_) + Heap::PageSize) {
        Page* page = sparePages_ ? std::exchange(sparePages_, sparePages_->next) : newPage(task);
        *page = {this, std::exchange(pages_, page)};
        unused_ = reinterpret_cast<char*>(page + 1);
    }
    return std::exchange(unused_, unused_ + bytes);
}

Object* Region::allocate(Task& task, size_t size, uint32_t type, bool mayRefuse) {
    size = inGranules(size);
    bool isPool = config.allocation == Allocation::Pool;
    if (isPool && size > config.cellBytes) oversizeBytes = size;
    if (isPool) size = std::max(size, inGranules(config.cellBytes));
    if (size > LargestCell || !(*this)[size / CellGranule]) makeRoom(task, size);
    void* memory = nullptr;
    uint32_t flags = Object::InRegion;
    if (UsesOnlyMalloc || size > (config.allocation == Allocation::General ? LargestCell : LargestCut)) {
        memory = allocateBlock(task, size, mayRefuse);
        flags |= Object::IsLarge;
    } else if (isPool || size > LargestCell) {
        if (!charge(task, size, mayRefuse)) return nullptr;
        memory = poolCells_ && oversizeBytes == 0 ? static_cast<void*>(std::exchange(poolCells_, poolCells_->next))
                                                  : cut(task, size);
    } else {
        Cell*& cells = (*this)[size / CellGranule];
        if (!cells) {
            // A run counts as used, so it stays small beside what is left of the budget.
            size_t count =
                std::max<size_t>(std::min(std::clamp(usedBytes, ShortestRun, LongestRun), headroom() / 16) / size, 1);
            if (!charge(task, count * size, mayRefuse)) return nullptr;
            char* run = cut(task, count * size);
            for (char* cell = run + count * size; cell > run;) {
                cell -= size;
                cells = new (cell) Cell{cells};
            }
        }
        memory = std::exchange(cells, cells->next);
    }
    return memory ? new (memory) Object{1, type << Object::TypeShift | flags} : nullptr;
}

Object* Region::allocateBlock(Task& task, size_t size, bool mayRefuse) {
    if (!charge(task, size, mayRefuse)) return nullptr;
    auto* block =
        reinterpret_cast<Block*>(task.worker().allocate(sizeof(Block) + size, task.runtime().program.typeCount));
    if (!block) {
        usedBytes -= size;
        return nullptr;
    }
    block->owner = this;
    block->size = size;
    blocks_.push(block);
    return reinterpret_cast<Object*>(block + 1);
}

Object* Region::resize(Task& task, Object* object, size_t size) {
    Block* block = blockOf(object);
    if (config.allocation == Allocation::Pool && size > config.cellBytes) oversizeBytes = size;
    if (size <= block->size) return object;
    makeRoom(task, size - block->size);
    if (!charge(task, size - block->size, true)) return nullptr;
    blocks_.remove(block);
    auto* grown = reinterpret_cast<Block*>(task.worker().resizeLarge(&block->header, sizeof(Block) + size));
    blocks_.push(grown ? grown : block);
    if (!grown) {
        usedBytes -= size - block->size;
        return nullptr;
    }
    grown->size = size;
    return reinterpret_cast<Object*>(grown + 1);
}

void Region::freeBlock(Task& task, Block* block) {
    blocks_.remove(block);
    usedBytes -= block->size;
    if (config.isWiped) explicit_bzero(block + 1, block->size);
    task.worker().free(&block->header);
}

void Region::free(Task& task, Object* object, size_t size) {
    // What would have been cut from a page stays for as long as that.
    if (UsesOnlyMalloc && config.allocation == Allocation::Bump && size <= LargestCut) return;
    if (object->info & Object::IsLarge) return freeBlock(task, blockOf(object));
    if (config.allocation == Allocation::Bump) return;
    bool isPool = config.allocation == Allocation::Pool;
    Cell*& cells = isPool ? poolCells_ : (*this)[inGranules(size) / CellGranule];
    cells = new (object) Cell{cells};
    if (isPool) usedBytes -= inGranules(config.cellBytes);
}

Region* jade_openRegion(Task* task, int64_t allocation, int64_t budget, int64_t cellBytes, uint64_t isReserved,
                        uint64_t isWiped) {
    return task->region = Region::open(*task, {static_cast<Region::Allocation>(allocation), static_cast<size_t>(budget),
                                               static_cast<size_t>(cellBytes), isReserved != 0, isWiped != 0});
}

void jade_closeRegion(Task* task, Region* region) {
    JADE_CHECK(task->region == region, "the innermost arena is closed first");
    if (region->cycles) CycleCollector::endRegion(*task);
    jade_switchRegion(task, region->parent);
    region->close(*task);
}

Region* jade_enclosingRegion(Task* task, int64_t levels) {
    Region* region = task->region;
    for (; region && levels > 0; --levels) region = region->parent;
    return region;
}

void jade_switchRegion(Task* task, Region* region) {
    task->region = region;
    if (region && region->isOverBudget) task->alert();
}

void jade_regionUsage(Task* /*task*/, const Region* region, int64_t* out) {
    std::ranges::copy(std::array{region->usedBytes, region->peakBytes, region->config.budget}, out);
}

} // namespace jade::rt
