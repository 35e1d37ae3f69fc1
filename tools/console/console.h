// What the tools print about problems, and the statuses that they exit with.
#pragma once

#include "frontend/diagnostics/diagnostics.h"

namespace jade::driver {

/// The exit statuses of jadec itself.
enum ExitStatus : uint8_t { Success = 0, ProgramError = 1, WrongCall = 2, CompilerFault = 70 };

enum class Color : uint8_t { Auto, Always, Never };

struct OutputStyle {
    /// Diagnostics go to standard output as JSON, and not to standard error as text.
    bool isJson = false;
    Color color = Color::Auto;
    bool showsTimings = false;
};

/// Whether diagnostics are printed in colour.
bool usesColor(const OutputStyle& style);
void show(const OutputStyle& style, const Diagnostic& diagnostic, const Sources& sources);
/// Prints one line about a problem that has no place in the source, and gives `status`. With `Success`, it is a
/// warning.
ExitStatus complain(const OutputStyle& style, ExitStatus status, StringRef message);
/// Prints one line about what jadec is doing.
void announce(StringRef line);
/// Says that the compiler itself has failed, and how to report that.
ExitStatus reportFault(StringRef detail);

} // namespace jade::driver
