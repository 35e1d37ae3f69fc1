// Which package a declaration belongs to.
//
// There are three kinds: the standard library, the program, and each dependency. The first name in a module's path
// tells them apart. A manifest cannot give a dependency one of the reserved names, and the loader makes the paths.

#pragma once

#include "frontend/db/compiler_db.h"

namespace jade {

/// The package of `jade::`, `jdl::`, the intrinsics and the built-in types.
constexpr StringRef StandardPackage = "jdl";
/// The package whose folder or file was given to `jadec`.
constexpr StringRef RootPackage = "app";

/// One of the two above, or the `Dependency::package` of a dependency.
inline StringRef packageOfModule(StringRef path) {
    return isStandardModule(path) ? StandardPackage : path.split("::").first;
}

inline StringRef packageOf(const CompilerDB& db, DeclId decl) {
    return db[decl].module ? packageOfModule(db[db[decl].module].name) : StandardPackage;
}

inline bool isInSamePackage(const CompilerDB& db, DeclId a, DeclId b) { return packageOf(db, a) == packageOf(db, b); }

inline bool isInDependency(const CompilerDB& db, DeclId decl) {
    StringRef package = packageOf(db, decl);
    return package != StandardPackage && package != RootPackage;
}

/// Each package that the given one depends on, directly or not. The direct ones come first.
std::vector<Dependency> packagesBelow(const ModuleLoader& loader, StringRef package);

} // namespace jade
