// The one way in which the tools get a CompilerDB: builds, `--watch`, the language server, the REPL and `jadec doc`.
#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::driver {

/// The modules from which a session follows the imports.
struct Roots {
    std::string entryModule;
    SourceFile entry;
    /// If present, these modules are loaded too, and the program is one that runs all tests. It needs no `main` then.
    std::optional<std::vector<std::string>> tests;
};

/// The standard library, with one program loaded on top of it and an evaluator for meta code.
class Session {
public:
    /// The loader must outlive the session. `mentions` says what the checker is to record for an editor.
    Session(ModuleLoader& loader, Roots roots, const Mentions& mentions = {});

    CompilerDB& db() const { return *db_; }
    /// False if the entry file or the library is unusable. The diagnostics say why, and nothing can be checked.
    bool isLoaded() const { return isLoaded_; }

private:
    std::unique_ptr<CompilerDB> db_;
    bool isLoaded_ = false;
};

} // namespace jade::driver
