#include "tools/watch/watched_files.h"

#include "tools/driver/file_loader.h"
#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

constexpr int QuietMilliseconds = 10;
/// A program may write to its own folder without end.
constexpr int MostWaits = 5;

StringRef nearestFolder(StringRef path) {
    while (!path.empty() && !fs::is_directory(path)) path = paths::parent_path(path);
    return path;
}

} // namespace

WatchedFiles::WatchedFiles(const WatchOptions& options)
    : options_(options), events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void WatchedFiles::reset() {
    versions_.clear();
    tests_ = findTests();
}

bool WatchedFiles::haveChanged() {
    discardEvents();
    // Folders come and go, so they are watched anew. That comes first, so that no change falls between the two steps.
    for (const std::string& path : llvm::make_first_range(versions_)) {
        watchFolder(paths::parent_path(path));
        if (llvm::SmallString<128> target; !fs::real_path(path, target)) watchFolder(paths::parent_path(target));
    }
    return findTests() != tests_ ||
           llvm::any_of(versions_, [](const auto& file) { return versionOf(file.first) != file.second; });
}

void WatchedFiles::awaitQuiet() const {
    pollfd request{descriptor(), POLLIN, 0};
    for (int waits = 0; waits < MostWaits && poll(&request, 1, QuietMilliseconds) > 0; ++waits) discardEvents();
}

void WatchedFiles::discardEvents() const {
    std::array<char, 4096> events{};
    while (read(descriptor(), events.data(), events.size()) > 0) {
    }
}

/// For one that is missing, it watches the nearest above.
void WatchedFiles::watchFolder(StringRef folder) {
    constexpr uint32_t Kinds = IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB | IN_MOVE_SELF;
    StringRef nearest = nearestFolder(folder);
    std::string path = nearest.empty() ? "." : nearest.str();
    if (inotify_add_watch(descriptor(), path.c_str(), Kinds) >= 0 || errno == ENOENT) {
        // One further down that was made just before the watch began gives no event.
        if (nearest != folder && nearestFolder(folder) != nearest) watchFolder(folder);
        return;
    }
    std::string cause = errno == ENOSPC ? "raise fs.inotify.max_user_watches" : llvm::errnoAsErrorCode().message();
    if (!std::exchange(hasWarned_, true)) complain(options_, Success, fmt::format("cannot watch {}: {}", path, cause));
}

/// Nothing imports a new file of tests.
std::vector<std::string> WatchedFiles::findTests() {
    if (!options_.runsTests) return {};
    return FileLoader(options_.path).testModules([&](StringRef folder) { watchFolder(folder); });
}

} // namespace jade::driver
