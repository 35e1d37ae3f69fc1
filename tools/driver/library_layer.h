// The lower layer of a session: a CompilerDB that has loaded every module of the standard library, and no program yet.
#pragma once

#include "codegen/bytecode/meta_machine.h"
#include "tools/driver/library_files.h"

namespace jade::driver {

/// A layer may outlive the process that made it: see `library_image.h`.
class LibraryLayer {
public:
    /// `mentions` says what the checker is to record for an editor.
    LibraryLayer(ModuleLoader& loader, const LibraryFiles& files, const Mentions& mentions = {});

    CompilerDB db;
    /// Owned by `db`.
    bytecode::MetaInterpreter* interpreter;
    /// False if the library is unusable. The diagnostics say why.
    bool isLoaded;

    /// Gives up all that belongs to this process: the loader, the interpreter's runtime and the library's location.
    void detach();
    /// `folder` is where the library is now.
    void attach(ModuleLoader& loader, StringRef folder);

private:
    void moveSourcesTo(StringRef folder);
};

} // namespace jade::driver
