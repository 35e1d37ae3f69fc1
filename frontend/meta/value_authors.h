// Finds out which dependencies have a say in the default value of each field of a blueprint.
//
// The library needs this to tell whose request it is when an engine turns a field into a request for authority. In
//
//     type Main : blueprint { store: Store { cache: DbPoolSpec { connection: "sqlite:cache.db" } } }
//
// with a dependency's `Store`, that dependency is an author of `store.db.connection`, which has its default, but not of
// `store.cache.connection`. The answer errs only by naming too many.
#pragma once

#include "frontend/db/compiler_db.h"

#include <map>
#include <set>

namespace jade {

/// The authors of one value. Neither the program nor the standard library counts as one.
struct ValueAuthors {
    /// For a blueprint, these are the packages that have put it where it is.
    std::set<StringRef> packages;
    /// For a blueprint, each field that is not a slot.
    std::map<StringRef, ValueAuthors> fields;
};

/// The authors of the value that `Blueprint {}` has when the program constructs it.
ValueAuthors authorsOfDefault(CompilerDB& db, TypeId blueprint);

/// The types of the values that the program's code gets from the functions, constants and fields of dependencies, each
/// with the dependency. This goes by their declared types, so a value that generic code only hands back does not count.
/// A blueprint of a dependency is among them if the program has any expression of that type.
std::vector<std::pair<DeclId, StringRef>> typesFromDependencies(CompilerDB& db);

} // namespace jade
