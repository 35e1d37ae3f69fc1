#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::lsp {

/// What the language server needs from the driver.
struct Toolchain {
    StringRef version;
    std::string standardLibrary;
    /// The folder of the packages that have been fetched.
    std::string packageStore;
    /// Finds the modules of the program with this entry file, as a build does.
    std::function<std::unique_ptr<ModuleLoader>(StringRef entry)> loaderFor;
    /// Those of that program and of the standard library that it could import.
    std::function<std::vector<std::string>(StringRef entry)> modulesFor;
    /// Does all that `jadec check` does with the files on the disk, and shows what has come of it.
    std::function<void(StringRef entry, llvm::function_ref<void(const CompilerDB&)> inspect)> check;
};

/// Speaks the Language Server Protocol on standard input and output, and gives the exit status.
int serve(Toolchain toolchain);

} // namespace jade::lsp
