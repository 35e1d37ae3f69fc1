// The allocator of the jadec executable: jemalloc, and beside it the heap of the library image.
//
// The linker's `--wrap` sends the executable's calls of `malloc` and its kin here, and `__real_malloc` to jemalloc.
// Shared libraries call jemalloc directly, but they too get `new` and `delete` from here.

#include "tools/driver/image_heap.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace heap = jade::driver::image_heap;

const bool heap::IsSupported = true;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

// Read by jemalloc. A build touches much fresh memory, and with huge pages the kernel has far less to do for that.
extern const char* const malloc_conf = "thp:always";

void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
void* __real_realloc(void* block, size_t size);
void __real_free(void* block);
size_t __real_malloc_usable_size(void* block);
/// jemalloc's `free` for a block of known size.
void sdallocx(void* block, size_t size, int flags);

void* __wrap_malloc(size_t size) { return heap::isFilling ? heap::allocate(size) : __real_malloc(size); }

void* __wrap_calloc(size_t count, size_t size) {
    if (!heap::isFilling) return __real_calloc(count, size);
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? nullptr : heap::allocate(bytes);
}

void* __wrap_aligned_alloc(size_t alignment, size_t size) {
    return heap::isFilling ? heap::allocate(size, alignment) : __real_aligned_alloc(alignment, size);
}

void __wrap_free(void* block) {
    if (heap::isFilling)
        heap::recycle(block);
    else if (!heap::contains(block))
        __real_free(block);
}

size_t __wrap_malloc_usable_size(void* block) {
    return heap::contains(block) ? heap::sizeOf(block) : __real_malloc_usable_size(block);
}

void* __wrap_realloc(void* block, size_t size) {
    if (!heap::contains(block) && !heap::isFilling) return __real_realloc(block, size);
    void* moved = __wrap_malloc(size);
    if (!moved || !block) return moved;
    std::memcpy(moved, block, std::min(size, __wrap_malloc_usable_size(block)));
    __wrap_free(block);
    return moved;
}

} // extern "C"

namespace {

/// The compiler has no exceptions. Its handler for a lack of memory ends the process.
void* orExit(void* block) {
    if (block) [[likely]]
        return block;
    if (std::new_handler handler = std::get_new_handler()) handler();
    std::abort();
}

} // namespace

// A use of any form that is missing here would make the linker take jemalloc's own operators, and fail.
void* operator new(size_t size) { return orExit(__wrap_malloc(size)); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return __wrap_malloc(size); }
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
    auto wanted = static_cast<size_t>(alignment);
    if (wanted <= alignof(std::max_align_t)) return __wrap_malloc(std::max(size, wanted));
    return __wrap_aligned_alloc(wanted, size);
}
void* operator new(size_t size, std::align_val_t alignment) {
    return orExit(operator new(size, alignment, std::nothrow));
}

void operator delete(void* block) noexcept { __wrap_free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { __wrap_free(block); }
void operator delete(void* block, size_t /*size*/, std::align_val_t /*alignment*/) noexcept { __wrap_free(block); }
void operator delete(void* block, size_t size) noexcept {
    if (block && !heap::isFilling && !heap::contains(block)) [[likely]]
        sdallocx(block, size, 0);
    else
        __wrap_free(block);
}

void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, const std::nothrow_t& tag) noexcept { return operator new(size, tag); }
void* operator new[](size_t size, std::align_val_t alignment) { return operator new(size, alignment); }
void operator delete[](void* block) noexcept { __wrap_free(block); }
void operator delete[](void* block, size_t /*size*/) noexcept { __wrap_free(block); }
void operator delete[](void* block, std::align_val_t /*alignment*/) noexcept { __wrap_free(block); }
void operator delete[](void* block, size_t /*size*/, std::align_val_t /*alignment*/) noexcept { __wrap_free(block); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
