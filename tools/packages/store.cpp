#include "tools/packages/store.h"

#include "tools/packages/git.h"
#include "tools/system/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SHA256.h>

namespace jade::driver::packages {
namespace {

namespace fs = llvm::sys::fs;

constexpr StringRef ScratchPrefix = "fetching";

std::string sha256(StringRef bytes) {
    return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(bytes)), true);
}

/// That of what `sha256sum` prints for them.
std::string hashOf(const Files& files) {
    return sha256(
        joined(files, "", [](const auto& file) { return fmt::format("{}  {}\n", sha256(file.second), file.first); }));
}

Result<void> writeFiles(const std::string& folder, const Files& files) {
    if (auto created = createFolder(folder); !created) return created;
    for (const auto& [name, text] : files) {
        std::string path = within(folder, name);
        if (auto created = createFolder(llvm::sys::path::parent_path(path)); !created) return created;
        if (auto written = writeFile(path, text); !written) return written;
        std::ignore = fs::setPermissions(path, fs::all_read);
    }
    return {};
}

/// A fetch that is interrupted leaves its folder behind.
void removeOldScratch() {
    auto longAgo = std::chrono::system_clock::now() - std::chrono::hours(24);
    std::error_code error;
    for (fs::directory_iterator entry(storeFolder(), error, false), end; entry != end && !error;
         entry.increment(error)) {
        if (!llvm::sys::path::filename(entry->path()).starts_with(ScratchPrefix)) continue;
        if (auto status = entry->status(); status && status->getLastModificationTime() < longAgo)
            std::ignore = fs::remove_directories(entry->path());
    }
}

} // namespace

std::string storeFolder() {
    llvm::SmallString<128> folder(cacheFolder());
    std::ignore = fs::make_absolute(folder);
    return within(realPath(folder).value_or(folder.str().str()), "packages");
}

std::string folderOf(const Pin& pin) { return within(storeFolder(), pin.hash); }

bool isStored(const Pin& pin) {
    std::string folder = folderOf(pin);
    Files files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error, false), end; entry != end && !error;
         entry.increment(error)) {
        StringRef name = StringRef(entry->path()).drop_front(folder.size() + 1);
        if (!isPartOfPackage(name) || fs::is_directory(entry->path())) continue;
        auto file = readSource(entry->path(), name, false);
        if (!file) return false;
        files[name.str()] = std::move(file->text);
    }
    return !error && hashOf(files) == pin.hash;
}

Result<Pin> fetch(const Source& source) {
    if (auto created = createFolder(storeFolder()); !created) return std::unexpected(created.error());
    removeOldScratch();
    llvm::SmallString<128> scratch;
    if (std::error_code error = fs::createUniqueDirectory(within(storeFolder(), ScratchPrefix), scratch))
        return failure("cannot write to {}: {}", storeFolder(), error.message());
    llvm::scope_exit cleanUp([&] { std::ignore = fs::remove_directories(scratch); });

    auto snapshot = fetchSnapshot(source, scratch.str().str());
    if (!snapshot) return std::unexpected(snapshot.error());
    if (snapshot->files.empty()) return failure("it has no .jdl files");
    Pin pin{.commit = snapshot->commit, .hash = hashOf(snapshot->files)};
    std::string fresh = within(scratch, "files");
    if (auto written = writeFiles(fresh, snapshot->files); !written) return std::unexpected(written.error());
    // If the place is taken, another build has been quicker, or what is there is damaged.
    if (!fs::rename(fresh, folderOf(pin)) || isStored(pin)) return pin;
    std::ignore = fs::rename(folderOf(pin), within(scratch, "damaged"));
    std::error_code error = fs::rename(fresh, folderOf(pin));
    if (!isStored(pin)) return failure("cannot store it as {}{}", folderOf(pin), error ? ": " + error.message() : "");
    return pin;
}

} // namespace jade::driver::packages
