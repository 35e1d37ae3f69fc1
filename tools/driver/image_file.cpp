#include "tools/driver/image_file.h"

#include "tools/driver/image_heap.h"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jade::driver {
namespace {

/// Runs are made of chunks of this size, which is a multiple of each page size that Linux has. The header is one chunk.
constexpr size_t ChunkBytes = size_t{64} << 10;
/// A shorter stretch of zeros is not worth a mapping of its own.
constexpr size_t SmallestGap = 4 * ChunkBytes;

ArrayRef<uint64_t> heapWords(size_t offset, size_t bytes) {
    return {std::bit_cast<const uint64_t*>(image_heap::Start + offset), bytes / sizeof(uint64_t)};
}

} // namespace

void ImageFile::write(const std::string& path, StringRef key, const void* root, size_t used) {
    Header header{.root = reinterpret_cast<uint64_t>(root), .fileBytes = ChunkBytes};
    llvm::copy(key.take_front(header.key.size() - 1), header.key.begin());
    Run* last = nullptr;
    for (size_t offset = 0; offset < used; offset += ChunkBytes) {
        if (llvm::all_of(heapWords(offset, ChunkBytes), [](uint64_t word) { return word == 0; })) continue;
        if (!last || (offset >= last->offset + last->bytes + SmallestGap && last != &header.runs.back())) {
            last = last ? last + 1 : header.runs.data();
            last->offset = offset;
        }
        last->bytes = offset + ChunkBytes - last->offset;
    }
    for (Run run : header.runs) header.fileBytes += run.bytes;

    // The caller holds a lock, so a fixed name is safe, and a writer that is killed leaves at most one such file.
    std::string unfinished = path + ".new";
    Descriptor file(::open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644));
    if (file.number() < 0) return;
    llvm::raw_fd_ostream out(file.number(), false);
    out.write(reinterpret_cast<const char*>(&header), sizeof header).write_zeros(ChunkBytes - sizeof header);
    for (Run run : header.runs) out.write(std::bit_cast<const char*>(image_heap::Start + run.offset), run.bytes);
    out.flush();
    // The contents have no checksum, which would mean reading them all. So they reach the disk before the name does.
    bool isWritten = !out.has_error() && fdatasync(file.number()) == 0 && !llvm::sys::fs::rename(unfinished, path);
    out.clear_error();
    if (!isWritten) unlink(unfinished.c_str());
}

std::optional<ImageFile> ImageFile::open(const std::string& path, StringRef key) {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    Header header{};
    struct stat status{};
    if (read(file.number(), &header, sizeof header) != sizeof header || fstat(file.number(), &status) != 0)
        return std::nullopt;
    header.key.back() = '\0';
    if (StringRef(header.key.data()) != key || std::cmp_not_equal(status.st_size, header.fileBytes))
        return std::nullopt;
    return ImageFile(std::move(file), header);
}

void* ImageFile::map() const {
    if (!hasRoot() || !image_heap::reserve()) return nullptr;
    size_t position = ChunkBytes;
    for (Run run : header_.runs) {
        if (run.bytes == 0) break;
        if (size_t{run.offset} + run.bytes > image_heap::Bytes ||
            mmap(std::bit_cast<void*>(image_heap::Start + run.offset), run.bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED, file_.number(), static_cast<off_t>(position)) == MAP_FAILED) {
            image_heap::unmap();
            return nullptr;
        }
        position += run.bytes;
    }
    return std::bit_cast<void*>(header_.root);
}

} // namespace jade::driver
