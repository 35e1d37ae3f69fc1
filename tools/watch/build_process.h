// One build of `--watch`: a child process that compiles the program, and then becomes that program.
//
// The child is forked before there is anything to build, and warms up while the user edits. The watcher then takes it
// through three stages: it may *begin*, the save is *confirmed* to be over, and it may *run*. The child tells the
// watcher of each file that it reads, and of being ready to run.
#pragma once

#include "tools/system/child_process.h"
#include "tools/watch/watched_files.h"

namespace jade::driver {

class BuildProcess {
public:
    /// The child calls `execute`. `files` are those of the previous build, and `toKeeper` is the program's end of the
    /// connection to the KeptListeners. Absent if the system refuses, and `errno` then says why.
    static std::optional<BuildProcess> fork(const WatchOptions& options, const WatchedFiles& files,
                                            const Descriptor& toKeeper, llvm::function_ref<int(const Hooks&)> execute);

    void begin();
    /// Until this, the child reports no error, since it may have read half of a save.
    void confirm() const;
    /// Lets a child that is ready run the program.
    ChildProcess run() &&;

    bool hasBegun() const { return hasBegun_; }
    bool isReady() const { return isReady_; }
    std::optional<int> tryWait() { return child_.tryWait(); }

    /// It can be read when there is reason to call `readMessages`.
    int descriptor() const { return child_.socket(); }
    /// Adds the files that the child has read.
    void readMessages(WatchedFiles& files);

private:
    explicit BuildProcess(ChildProcess child) : child_(std::move(child)) {}

    ChildProcess child_;
    /// The start of a message whose end has not arrived yet.
    std::string received_;
    bool hasBegun_ = false;
    bool isReady_ = false;
};

} // namespace jade::driver
