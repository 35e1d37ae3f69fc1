#include "tools/console/console.h"

#include "frontend/diagnostics/render.h"

#include <llvm/Support/raw_ostream.h>

namespace jade::driver {

bool usesColor(const OutputStyle& style) {
    const char* noColor = std::getenv("NO_COLOR");
    if (style.color != Color::Auto) return style.color == Color::Always;
    return !(noColor && *noColor != '\0') && llvm::errs().has_colors();
}

void show(const OutputStyle& style, const Diagnostic& diagnostic, const Sources& sources) {
    if (style.isJson)
        (llvm::outs() << renderJson(diagnostic, sources)).flush();
    else
        llvm::errs() << renderText(diagnostic, sources, usesColor(style));
}

ExitStatus complain(const OutputStyle& style, ExitStatus status, StringRef message) {
    if (style.isJson && status == ProgramError)
        show(style, {Diag::FileError, message.str(), {{}}}, {});
    else
        llvm::errs() << "jadec: " << (status == Success ? "warning: " : "error: ") << message << "\n";
    return status;
}

void announce(StringRef line) { llvm::errs() << line.str() + "\n"; }

ExitStatus reportFault(StringRef detail) {
    llvm::errs()
        << "jadec: internal error: " << detail << "\n"
        << "This is a fault of the compiler, not of your program. Please report it to the Jade project, with the\n"
           "program, the command and the output of `jadec --version`.\n";
    return CompilerFault;
}

} // namespace jade::driver
