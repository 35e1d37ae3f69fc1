// Tries work on a session in a forked process, so that a failure leaves no trace in the session.
#pragma once

#include "tools/system/child_process.h"

#include <mutex>

namespace jade::driver {

/// All that comes back from a trial.
struct TrialResult {
    bool isSound = false;
    std::string text;
    /// The signal that has ended the child process, if it has crashed.
    int crashSignal = 0;
};

/// The REPL tries each input here before its own session sees it. An error, a used-up budget, Ctrl-C or a crash then
/// ends only the child process.
class Trial {
public:
    /// After `abort`, the result has no text.
    TrialResult run(llvm::function_ref<TrialResult()> work);
    /// Ends the running trial, and each one that begins before the next `allow`. Any thread may call it.
    void abort();
    void allow();

private:
    /// Guards the fields below.
    std::mutex lock_;
    const ChildProcess* running_ = nullptr;
    bool isAborted_ = false;
};

} // namespace jade::driver
