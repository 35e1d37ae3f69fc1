// The one way in which the tools get a CompilerDB: builds, `--watch`, the language server, the REPL and `jadec doc`.
#pragma once

#include "tools/driver/library_image.h"

namespace jade::driver {

/// The modules from which a session follows the imports.
struct Roots {
    std::string entryModule;
    SourceFile entry;
    /// If present, these modules are loaded too, and the program is one that runs all tests. It needs no `main` then.
    std::optional<std::vector<std::string>> tests;
};

struct SessionOptions {
    /// What the checker is to record for an editor.
    Mentions mentions;
    /// The folder that the paths of the library's files are to start with.
    std::string libraryFolder = standardLibraryFolder();
    /// False if the loader's library differs from that on the disk, or if the names in the library have to be recorded.
    bool mayUseImage = true;
};

/// A CompilerDB in two layers: the standard library, which comes from the library image where that is possible, and one
/// program on top. To throw the program away, destroy the session; the next one maps the library anew.
class Session {
public:
    /// The loader must outlive the session.
    Session(ModuleLoader& loader, Roots roots, SessionOptions options = {});

    CompilerDB& db() const { return library_->db; }
    /// False if the entry file or the library is unusable. The diagnostics say why, and nothing can be checked.
    bool isLoaded() const { return isLoaded_; }
    /// Whether the library has come from the image.
    bool usesImage() const;
    /// The declarations before this one belong to the library.
    DeclId firstOfProgram() const { return firstOfProgram_; }
    /// A hash of the library's text on the disk.
    const std::string& libraryFingerprint() const { return files_.fingerprint; }

    /// Checks the program. With `withLibrary`, it also reports the faults that making the image has found.
    /// This may replace the CompilerDB, so no reference to it may be taken before.
    void check(bool withLibrary = false);

private:
    void load(bool mayUseImage);

    ModuleLoader& loader_;
    Roots roots_;
    SessionOptions options_;
    LibraryFiles files_ = LibraryFiles::scan();
    OwnedLayer library_;
    DeclId firstOfProgram_;
    bool isLoaded_ = false;
    bool hasFaultyLibrary_ = false;
};

} // namespace jade::driver
