// The modules of a program: loading and parsing them, following their imports, and finding the program's entry.
//
// A module is a declaration too, so a DeclId stands for it. Loading one declares its items and binds their names, but
// resolves no type.
#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/module_loader.h"

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <map>
#include <optional>

namespace jade {

class Modules {
public:
    Modules(CompilerDB& db, ModuleLoader& loader) : db_(db), loader_(&loader) {}

    /// Reads the entry file, the prelude and what they import. False if the standard library is unusable.
    /// Where the library imports single names, their module is read only when one of the names is used.
    /// With `tests`, those modules are read too, and the program is one that runs all tests.
    bool load(StringRef entryPath, SourceFile entry, std::optional<ArrayRef<std::string>> tests = std::nullopt);
    /// The module of this path, which is loaded with its imports if need be. If it is missing, that is reported, and
    /// the result is `Declarations::Broken`.
    DeclId require(StringRef path);
    /// The same, but the module's imports wait for `followNewImports`, and an error stands at `importedAt`.
    DeclId loadWithoutImports(StringRef path, SourceRange importedAt);
    /// Parses a file and declares its items. Its imports wait for `followNewImports`. Gives `Declarations::Broken` if
    /// the file is not UTF-8.
    DeclId add(StringRef path, SourceFile file);
    /// Loads what the modules added since the last call import, and then composes their blueprints.
    void followNewImports();
    /// For the REPL: if a file of the program has changed, later imports read all of its files again.
    void forgetChangedFiles();

    /// The loader, for a caller that lists or reads files itself. The library image cannot keep what follows from that.
    ModuleLoader& loader() const;
    /// For a CompilerDB that outlives its first loader, as the one in the library image does.
    void replaceLoader(ModuleLoader* loader) { loader_ = loader; }
    /// Whether the loader can read a module of this path. Nothing is added to the program.
    bool isReadable(StringRef path) const { return loader_->load(path).has_value(); }

    /// The module of this path. Absent unless it has been loaded.
    DeclId named(StringRef path) const { return byPath_.lookup(path); }
    FileId fileOf(DeclId module) const { return modules_.at(module).file; }
    const ParsedFile& syntaxOf(DeclId module) const { return modules_.at(module).syntax; }
    /// The loaded modules of the program and of its dependencies, in the order of loading.
    SmallVector<DeclId> programModules() const;
    /// The modules that one of the program's modules imports.
    SmallVector<DeclId> importsOf(DeclId module) const;
    /// The module path that the Path of an import means: in the package `csv`, `app::parse` is `csv::parse`.
    std::string pathAt(NodeId path) const;

    /// The module whose public names every module sees.
    DeclId prelude() const { return prelude_; }
    /// The module `intrinsic`, which is made from runtime-rt/intrinsics.def.
    DeclId intrinsics() const { return intrinsics_; }

    // The entry of the program (entry.cpp)

    DeclId entryModule() const { return entry_; }
    FileId entryFile() const { return fileOf(entry_); }
    /// Whether the program runs its tests in place of `main`.
    bool isForTests() const { return isForTests_; }
    /// The entry file's `main`, if it has one.
    DeclId mainFunction() const;
    /// Whether `decl` is that `main`, or the `main` of a file that is imported here and is an entry file elsewhere.
    bool isMain(DeclId decl) const;
    /// The entry file's blueprint `Main`, if it has one.
    DeclId mainBlueprint() const;
    /// The function that the program calls in the default root context. Absent if the program has no entry.
    Instance entryPoint();

private:
    struct Module {
        FileId file;
        ParsedFile syntax;
    };

    void declareItems(DeclId module);
    void followImport(DeclId module, NodeId node);
    void loadConstitutions();

    CompilerDB& db_;
    ModuleLoader* loader_;
    std::map<DeclId, Module> modules_;
    llvm::StringMap<DeclId> byPath_;
    DeclId entry_, prelude_, intrinsics_;
    /// The modules whose imports have not been followed yet.
    std::deque<DeclId> unfollowed_;
    bool isForTests_ = false;
};

} // namespace jade
