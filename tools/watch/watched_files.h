// The files that `--watch` watches, and when one of them counts as changed.
#pragma once

#include "tools/system/descriptors.h"
#include "tools/watch/hooks.h"

#include <map>

namespace jade::driver {

/// The files that a build has read, or has looked for in vain.
///
/// Editors save in many ways, so an event only says when to look: what counts is whether a file is another than the
/// one that was read. It is their folders that are watched, since a file may be replaced by a rename.
class WatchedFiles {
public:
    explicit WatchedFiles(const WatchOptions& options);

    /// It can be read when there is reason to call `haveChanged`.
    int descriptor() const { return events_.number(); }

    /// Forgets all files, for a new build.
    void reset();
    /// `version` is what `versionOf` gave before the file was read.
    void add(StringRef path, StringRef version) { versions_.try_emplace(path.str(), version); }
    /// Empty if the file was missing, or has not been read.
    std::string versionRead(const std::string& path) const {
        return versions_.contains(path) ? versions_.at(path) : "";
    }
    bool haveChanged();
    /// Waits until a save of several steps or files is likely to be over.
    void awaitQuiet() const;

private:
    void discardEvents() const;
    void watchFolder(StringRef folder);
    std::vector<std::string> findTests();

    const WatchOptions& options_;
    Descriptor events_;
    std::map<std::string, std::string> versions_;
    std::vector<std::string> tests_;
    bool hasWarned_ = false;
};

} // namespace jade::driver
