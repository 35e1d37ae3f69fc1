// Each page holds blocks of one size class, or is part of one large block. Blocks have no headers, and all memory that
// is not in use is zero, so that the file of the heap stays small.

#include "tools/driver/image_heap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <llvm/Support/MathExtras.h>
#include <sys/mman.h>
#include <utility>

namespace jade::driver::image_heap {
namespace {

constexpr size_t PageBytes = 4096;
constexpr size_t SmallestBlock = alignof(std::max_align_t);
/// The size classes are the multiples of `SmallestBlock` up to here, and then four for each doubling.
constexpr size_t LargestExactClass = 256;
constexpr size_t ClassCount = 128;
/// Small blocks are cut from runs of this size, so that blocks which are made together lie together.
constexpr size_t RunBytes = 4 * PageBytes;

struct FreeBlock {
    FreeBlock* next;
};

/// Lies at the start of the heap. All zeros is the state of an empty heap.
struct State {
    /// The bytes after this header that have been given to pages.
    size_t used;
    size_t foreignBlocksFreed;
    std::array<FreeBlock*, ClassCount> freeBlocks;
    /// For each page, the size of the blocks that start in it.
    std::array<uint32_t, Bytes / PageBytes> blockSizes;
};

State& state() { return *std::bit_cast<State*>(Start); }

struct SizeClass {
    size_t index;
    size_t bytes;
};

SizeClass classOf(size_t size) {
    size = llvm::alignTo(std::max<size_t>(size, 1), SmallestBlock);
    if (size <= LargestExactClass) return {size / SmallestBlock, size};
    size_t step = std::bit_ceil(size) / 8;
    size = llvm::alignTo(size, step);
    return {4 * size_t(std::countr_zero(step)) + size / step, size};
}

/// Takes fresh pages for blocks of one size. Null if there are not enough left.
char* takePages(size_t bytes, size_t blockSize, size_t alignment) {
    size_t first = llvm::alignTo(sizeof(State) + state().used, std::max(alignment, PageBytes));
    if (first + bytes > Bytes) return nullptr;
    state().used = first + bytes - sizeof(State);
    size_t pages = blockSize < bytes ? bytes / PageBytes : 1;
    std::fill_n(&state().blockSizes[first / PageBytes], pages, blockSize);
    return std::bit_cast<char*>(Start + first);
}

void push(FreeBlock*& list, void* block) {
    auto* freed = static_cast<FreeBlock*>(block);
    freed->next = std::exchange(list, freed);
}

FreeBlock* pop(FreeBlock*& list) {
    FreeBlock* block = list;
    list = std::exchange(block->next, nullptr);
    return block;
}

} // namespace

bool reserve() {
    void* wanted = std::bit_cast<void*>(Start);
    void* mapped = mmap(wanted, Bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    // A kernel that does not know the last flag takes the address as a hint.
    if (mapped != wanted && mapped != MAP_FAILED) munmap(mapped, Bytes);
    return mapped == wanted;
}

void unmap() { munmap(std::bit_cast<void*>(Start), Bytes); }

void* allocate(size_t size, size_t alignment) {
    if (size > Bytes) return nullptr;
    // A block whose size is a power of two is aligned to that size, up to a page.
    auto [index, bytes] = classOf(alignment > SmallestBlock ? std::bit_ceil(std::max(size, alignment)) : size);
    FreeBlock*& list = state().freeBlocks[index];
    if (alignment > PageBytes || (!list && bytes > PageBytes)) return takePages(bytes, bytes, alignment);

    if (!list) {
        char* run = takePages(RunBytes, bytes, PageBytes);
        if (!run) return nullptr;
        for (size_t count = RunBytes / bytes; count > 0; --count) push(list, run + (count - 1) * bytes);
    }
    return pop(list);
}

void recycle(void* block) {
    if (!contains(block)) {
        state().foreignBlocksFreed += block ? 1 : 0;
        return;
    }
    size_t size = sizeOf(block);
    std::memset(block, 0, size);
    push(state().freeBlocks[classOf(size).index], block);
}

size_t foreignBlocksFreed() { return state().foreignBlocksFreed; }

size_t sizeOf(const void* block) {
    return state().blockSizes[(reinterpret_cast<uintptr_t>(block) - Start) / PageBytes];
}

size_t seal() {
    isFilling = false;
    for (FreeBlock*& list : state().freeBlocks)
        while (list) pop(list);
    return sizeof(State) + state().used;
}

} // namespace jade::driver::image_heap
