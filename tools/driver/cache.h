// The build cache on disk, and the keys of its entries.
#pragma once

#include "frontend/base/id.h"
#include "tools/system/descriptors.h"

#include <chrono>
#include <expected>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/MemoryBuffer.h>
#include <optional>
#include <string>

namespace jade::driver {

/// A hash of everything that a result depends on. The identity of the compiler's executable is always part of it.
class CacheKey {
public:
    CacheKey();
    void add(StringRef part);
    std::string text();

private:
    llvm::BLAKE3 hash_;
};

/// Results of earlier builds, one file each.
///
/// A file appears whole or not at all, so builds need no lock and may be killed. Each file ends with a checksum,
/// so a damaged entry counts as missing. Past the limits, the entries that were used longest ago are removed.
class Cache {
public:
    struct Limits {
        uint64_t bytes = uint64_t{1} << 30;
        uint64_t files = 20'000;
        /// Looking at all entries takes a while, so it is done at most this often.
        std::chrono::seconds interval{60};
    };

    Cache(std::string folder, Limits limits) : folder_(std::move(folder)), limits_(limits) {}
    /// The user's cache, in `cacheFolder()`.
    static Cache standard();

    const std::string& folder() const { return folder_; }
    std::optional<std::string> find(StringRef key) const;
    /// An entry as it lies on disk, without reading it. Null if there is none. The caller must check the parts that it
    /// uses, and ignore the checksum at the end.
    std::unique_ptr<llvm::MemoryBuffer> map(StringRef key) const;
    /// The file of an entry that is whole. Its checksum follows the bytes that were stored.
    std::optional<Descriptor> open(StringRef key) const;
    void store(StringRef key, StringRef bytes);
    /// After a build's last `store`: keeps to the limits, and says why something could not be stored.
    std::expected<void, std::string> finish();
    /// Removes the entries, and nothing else that is in the folder.
    std::expected<void, std::string> clear() const;

private:
    std::string pathOf(StringRef key) const;

    std::string folder_;
    Limits limits_;
    std::expected<void, std::string> stored_;
};

} // namespace jade::driver
