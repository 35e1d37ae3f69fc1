#pragma once

#include "frontend/base/id.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <mutex>
#include <string>

namespace jade::driver::repl {

struct Verdict {
    bool isSound = false;
    std::string text;
};

/// Has the compiler work in a copy of this process, of which only the verdict comes back.
///
/// The CompilerDB remembers every answer, wrong ones too, and cannot take any back. So an input is first tried in a
/// copy. Whatever goes wrong there, be it an error, a used-up budget, Ctrl-C or a crash, the session has seen none of.
class Trial {
public:
    /// After `abort`, the verdict has no text.
    Verdict run(llvm::function_ref<Verdict()> work);
    /// From any thread. It also ends the trials that begin before the next `allow`.
    void abort();
    void allow();

private:
    std::mutex lock_;
    pid_t process_ = 0;
    bool isAborted_ = false;
};

} // namespace jade::driver::repl
