#include "tools/system/warm_up.h"

#include "frontend/base/format.h"

#include <bit>
#include <link.h>
#include <memory>
#include <span>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

/// jemalloc's settings. A sanitizer build has another allocator, and so lacks this.
extern "C" [[gnu::weak]] int mallctl(const char* name, void* old, size_t* oldSize, void* wanted, size_t wantedSize);

namespace jade::driver {
namespace {

/// About what the compiler allocates for a small server after an edit.
constexpr size_t HeapBytes = size_t{96} << 20;
/// jemalloc takes much larger blocks from an arena of their own.
constexpr size_t BlockBytes = size_t{2} << 20;

/// An old kernel refuses, and the page faults then come later.
void populate(uintptr_t start, size_t size, int advice) {
    uintptr_t offset = start % static_cast<uintptr_t>(getpagesize());
    madvise(std::bit_cast<void*>(start - offset), size + offset, advice);
}

void mapExecutable() {
    dl_iterate_phdr(
        [](dl_phdr_info* executable, size_t /*size*/, void* /*data*/) {
            for (const ElfW(Phdr) & segment : std::span(executable->dlpi_phdr, executable->dlpi_phnum))
                if (segment.p_type == PT_LOAD)
                    populate(executable->dlpi_addr + segment.p_vaddr, segment.p_filesz, MADV_POPULATE_READ);
            return 1;
        },
        nullptr);
}

} // namespace

WarmMemory::WarmMemory(llvm::function_ref<bool()> isIdle) {
    mapExecutable();
    size_t size = sizeof arena_;
    if (!mallctl || mallctl("thread.arena", &arena_, &size, nullptr, 0) != 0) return;
    usualDecay_ = setDecay(-1);

    std::vector<std::unique_ptr<char[]>> blocks; // NOLINT(modernize-avoid-c-arrays): its bytes are not initialised
    while (blocks.size() < HeapBytes / BlockBytes && isIdle()) {
        blocks.emplace_back(new (std::nothrow) char[BlockBytes]);
        if (!blocks.back()) break;
        populate(reinterpret_cast<uintptr_t>(blocks.back().get()), BlockBytes, MADV_POPULATE_WRITE);
    }
}

WarmMemory::~WarmMemory() {
    if (usualDecay_ != 0) setDecay(usualDecay_);
}

ssize_t WarmMemory::setDecay(ssize_t milliseconds) const {
    ssize_t before = 0;
    size_t size = sizeof before;
    mallctl(fmt::format("arena.{}.dirty_decay_ms", arena_).c_str(), &before, &size, &milliseconds, sizeof milliseconds);
    return before;
}

} // namespace jade::driver
