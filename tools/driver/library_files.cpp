// Each run of the compiler does this, so it keeps to one system call for each step.

#include "tools/driver/library_files.h"

#include "tools/system/descriptors.h"
#include "tools/system/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/xxhash.h>
#include <map>
#include <sys/stat.h>
#include <unistd.h>

namespace jade::driver {
namespace {

class Scanner {
public:
    /// For each module, a hash of its text.
    std::map<std::string, uint64_t> hashes;

    /// `prefix` is what the paths of the modules in the folder start with.
    void scanFolder(int parent, const char* name, const std::string& prefix) {
        int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        DIR* listing = folder < 0 ? nullptr : fdopendir(folder);
        if (!listing) return;
        llvm::scope_exit closing([&] { closedir(listing); });
        while (const dirent* entry = readdir(listing)) { // NOLINT(concurrency-mt-unsafe): the listing is our own
            StringRef found = entry->d_name;
            // Editors keep their locks and drafts under such names.
            if (found.starts_with(".")) continue;
            if (found.consume_back(".jdl"))
                hashes[prefix + found.str()] = hashOfFile(folder, entry->d_name);
            else
                scanFolder(folder, entry->d_name, prefix + found.str() + "::");
        }
    }

private:
    uint64_t hashOfFile(int folder, const char* name) {
        Descriptor file(openat(folder, name, O_RDONLY | O_CLOEXEC));
        uint64_t hash = 0;
        for (ssize_t size = std::ssize(buffer_); size == std::ssize(buffer_);) {
            size = read(file.number(), buffer_.data(), buffer_.size());
            if (size > 0) hash = std::rotl(hash, 1) ^ llvm::xxh3_64bits(StringRef(buffer_.data(), size));
        }
        return hash;
    }

    std::array<char, size_t{64} << 10> buffer_;
};

} // namespace

std::string standardLibraryFolder() { return within(libraryFolder(), "stdlib"); }

LibraryFiles LibraryFiles::scan() {
    Scanner scanner;
    scanner.scanFolder(AT_FDCWD, standardLibraryFolder().c_str(), "");

    LibraryFiles files;
    std::string listing;
    for (const auto& [module, hash] : scanner.hashes) {
        files.modules.push_back(module);
        listing.append(module).append(" ").append(reinterpret_cast<const char*>(&hash), sizeof hash);
    }
    auto [low, high] = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(listing));
    files.fingerprint = fmt::format("{:016x}{:016x}", high, low);
    return files;
}

} // namespace jade::driver
