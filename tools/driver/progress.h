// How the driver tells its caller what a build is doing. The driver itself prints nothing.
#pragma once

#include "frontend/diagnostics/diagnostics.h"

namespace jade::driver {

/// Receives the events of one build. This base class ignores them all.
class Progress {
public:
    virtual ~Progress() = default;

    /// A step begins, and the step before it has ended.
    virtual void begin(StringRef /*step*/) {}
    /// Says how far the current step has come.
    virtual void remark(const std::string& /*text*/) {}
    /// Called after each step that can report diagnostics, with all diagnostics so far.
    virtual void diagnosed(const Diagnostics& /*diagnostics*/, const Sources& /*sources*/) {}
    /// A problem that has no place in the source and does not stop the build.
    virtual void warn(StringRef /*message*/) {}
    /// The build is over, and its result is about to be printed or run.
    virtual void finish() {}
};

/// Why a step of a build has no result.
struct Failure {
    enum Kind : uint8_t {
        /// The program has errors, which `Progress::diagnosed` has received. There is no message.
        Diagnosed,
        /// Something else is wrong with the program, its files or the system.
        Problem,
        /// The settings ask for something that this toolchain cannot do.
        WrongSettings,
        /// The compiler has a bug.
        Fault,
    };

    Kind kind = Diagnosed;
    std::string message;
};

} // namespace jade::driver
