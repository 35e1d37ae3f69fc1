// How the language server finds programs on the disk: as the other commands do, but without fetching or writing.
#pragma once

#include "tools/driver/file_loader.h"

namespace jade::lsp {

/// Finds the modules of the program with this entry file.
driver::FileLoader loaderFor(StringRef entry);

/// The modules, of that program and of the standard library, that a file of the program could import.
std::vector<std::string> importableModules(StringRef entry);

/// Does all that `jadec check` does with the files on the disk, and calls `inspect` if the program could be loaded.
void checkSavedProgram(StringRef entry, llvm::function_ref<void(const CompilerDB&)> inspect);

} // namespace jade::lsp
