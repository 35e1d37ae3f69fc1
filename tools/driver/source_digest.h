// Hashes of a program's source, from which a debug build tells what an edit can have changed.
//
// The code of a function depends on the text of its own module, on the *interfaces* of the modules that it can name,
// and on the functions that run while it is compiled. A module's interface is its text without the bodies of functions.
#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::driver {

/// The keys of the maps are the first words of stable names.
struct SourceDigest {
    struct Module {
        uint64_t text = 0;
        /// Covers the interfaces of all that it imports too, directly or not.
        uint64_t interface = 0;
        /// Its `StableName::modules`.
        uint64_t bit = 0;
    };

    static SourceDigest of(CompilerDB& db);
    /// A hash of all that decides what a function does while compiling, and that the interfaces seen by its callers
    /// leave out. The functions that it calls have their own.
    uint64_t meaningOf(CompilerDB& db, DeclId function) const;
    /// Visits the functions at the top of a module, and those in its provides and protocols.
    static void forEachFunction(const CompilerDB& db, DeclId module, llvm::function_ref<void(DeclId)> visit);

    /// What any code can depend on: the entry, the provides for types from elsewhere, and the imports of dependencies.
    uint64_t common = 0;
    /// For each protocol, a hash of the interfaces of the modules that provide it. A BuildRecord does not keep this.
    std::map<uint64_t, uint64_t> providers;
    uint64_t providersOf(uint64_t protocol) const { return providers.contains(protocol) ? providers.at(protocol) : 0; }
    std::map<uint64_t, Module> modules;
};

} // namespace jade::driver
