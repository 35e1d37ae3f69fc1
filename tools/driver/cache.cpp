#include "tools/driver/cache.h"

#include "tools/system/files.h"

#include <fcntl.h>
#include <link.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <sys/time.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

/// `llvm::pruneCache` touches only files whose names start like this, and its own timestamp.
constexpr StringRef OwnPrefix = "llvmcache";

/// The notes of the executable. Among them is the linker's hash of all the rest.
StringRef buildIdentity() {
    StringRef notes;
    dl_iterate_phdr(
        [](dl_phdr_info* executable, size_t /*size*/, void* found) {
            for (const ElfW(Phdr) & segment : ArrayRef(executable->dlpi_phdr, executable->dlpi_phnum))
                if (segment.p_type == PT_NOTE && segment.p_align == 4)
                    *static_cast<StringRef*>(found) = {
                        std::bit_cast<const char*>(executable->dlpi_addr + segment.p_vaddr), segment.p_memsz};
            return 1;
        },
        &notes);
    return notes;
}

/// It covers the key too, so that one entry cannot pass for another.
std::string checksumOf(StringRef key, StringRef bytes) {
    return fmt::format("{:016x}", llvm::xxh3_64bits(bytes) ^ llvm::xxh3_64bits(key));
}

/// The bytes of an entry before its checksum. Absent if the entry is damaged.
std::optional<StringRef> contentOf(StringRef key, StringRef entry) {
    StringRef checksum = entry.take_back(checksumOf("", "").size());
    StringRef bytes = entry.drop_back(checksum.size());
    return checksum == checksumOf(key, bytes) ? std::optional(bytes) : std::nullopt;
}

} // namespace

CacheKey::CacheKey() { add(buildIdentity()); }

void CacheKey::add(StringRef part) {
    hash_.update(fmt::format("{}:", part.size()));
    hash_.update(part);
}

std::string CacheKey::text() { return llvm::toHex(hash_.final<20>(), true); }

Cache Cache::standard() { return {cacheFolder(), {}}; }

std::string Cache::pathOf(StringRef key) const { return fmt::format("{}/{}-{}", folder_, OwnPrefix, key); }

std::optional<std::string> Cache::find(StringRef key) const {
    auto entry = llvm::MemoryBuffer::getFile(pathOf(key), false, false, true);
    auto bytes = entry ? contentOf(key, (*entry)->getBuffer()) : std::nullopt;
    if (!bytes) return std::nullopt;
    // Many file systems do not note the time of a read.
    utimes(pathOf(key).c_str(), nullptr);
    return bytes->str();
}

std::optional<Descriptor> Cache::open(StringRef key) const {
    Descriptor file(::open(pathOf(key).c_str(), O_RDONLY | O_CLOEXEC));
    auto entry = llvm::MemoryBuffer::getOpenFile(file.number(), "", -1, false);
    if (!entry || !contentOf(key, (*entry)->getBuffer())) return std::nullopt;
    futimes(file.number(), nullptr);
    return file;
}

std::unique_ptr<llvm::MemoryBuffer> Cache::map(StringRef key) const {
    auto entry = llvm::MemoryBuffer::getFile(pathOf(key), false, false);
    if (!entry) return nullptr;
    utimes(pathOf(key).c_str(), nullptr);
    return std::move(*entry);
}

void Cache::store(StringRef key, StringRef bytes) {
    if (!stored_) return;
    if (std::error_code error = fs::create_directories(folder_))
        stored_ = std::unexpected(fmt::format("cannot create {}: {}", folder_, error.message()));
    else
        stored_ = writeFile(pathOf(key), bytes.str() + checksumOf(key, bytes));
}

std::expected<void, std::string> Cache::finish() {
    llvm::CachePruningPolicy policy;
    policy.Interval = limits_.interval;
    policy.Expiration = std::chrono::seconds(0);
    policy.MaxSizePercentageOfAvailableSpace = 0;
    policy.MaxSizeBytes = limits_.bytes;
    policy.MaxSizeFiles = limits_.files;
    llvm::pruneCache(folder_, policy);
    return stored_;
}

std::expected<void, std::string> Cache::clear() const {
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error), end; !error && entry != end; entry.increment(error)) {
        if (llvm::sys::path::filename(entry->path()).starts_with(OwnPrefix)) error = fs::remove(entry->path());
        if (error) break;
    }
    if (error && error != std::errc::no_such_file_or_directory)
        return std::unexpected(fmt::format("cannot empty {}: {}", folder_, error.message()));
    return {};
}

} // namespace jade::driver
