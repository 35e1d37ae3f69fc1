// What the source fuzzer does with a text, in both of its builds.

#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::fuzz {

/// Reads the standard library. A program here has only its entry file.
class LibraryLoader : public ModuleLoader {
public:
    std::expected<SourceFile, std::string> load(StringRef modulePath) override;
    bool exists(StringRef /*modulePath*/) const override { return false; }
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef /*package*/) const override { return {}; }
};

class Compiler {
public:
    Compiler();

    /// Does the work on the library that most programs need: parsing, checking, and compiling its meta code.
    void warmUp();
    /// Any text must get diagnostics that can be shown, as from `jadec check`. One without errors must lower to valid
    /// MIR. Anything else is a finding.
    void compile(const std::string& text);
    /// False if the last text has left something behind that would change the meaning of another.
    bool prepareForAnotherText();

private:
    /// Whether it has no error.
    bool check(StringRef modulePath, const std::string& text);
    std::string renderDiagnostics() const;

    LibraryLoader loader_;
    CompilerDB db_{loader_};
    /// The first declaration that came with the last text.
    DeclId firstNew_;
};

} // namespace jade::fuzz
