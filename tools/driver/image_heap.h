// A heap at a fixed address, which one process fills and writes to a file, and other processes map copy-on-write.
//
// jadec is not position-independent, so its code and its virtual tables have the same addresses in each process. C++
// objects in this heap can therefore be used in another process as they are, if they point to nothing else.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jade::driver::image_heap {

/// Far above the executable and its `brk` heap, and far below where the kernel puts other mappings.
constexpr uintptr_t Start = uintptr_t{32} << 30;
constexpr size_t Bytes = size_t{1} << 30;

/// `free` must leave a block of this heap alone, and `realloc` must copy it.
inline bool contains(const void* block) { return reinterpret_cast<uintptr_t>(block) - Start < Bytes; }

/// While this is set, `malloc` and `new` take their blocks from this heap. Only a forked process with a single thread
/// sets it. It is a global because the allocator has no other context.
constinit inline bool isFilling = false;

/// Defined by an executable whose allocator keeps the two rules above: see tools/jadec/allocator.cpp.
[[gnu::weak]] extern const bool IsSupported;

/// Maps the heap's addresses, filled with zeros. False if they are taken, or the process may not have so many.
bool reserve();
void unmap();

/// Null if the heap is full. `alignment` is a power of two.
void* allocate(size_t size, size_t alignment = alignof(std::max_align_t));
/// `free` while the heap is being filled. A block of this heap is zeroed and used again; any other is only counted.
void recycle(void* block);
size_t foreignBlocksFreed();
size_t sizeOf(const void* block);

/// Ends the filling. Gives the number of bytes, from `Start` on, that are in use.
size_t seal();

} // namespace jade::driver::image_heap
