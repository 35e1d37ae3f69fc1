// The CompilerDB: everything that is known about one program.
//
// It only holds its parts together. Each part has one concern, its own header and its own state, and reaches the others
// through the CompilerDB. A part answers a question when it is first asked, and never takes the answer back.
//
// The library image is a copy of a CompilerDB's memory (docs/architecture.md). So a part may own only memory from
// `malloc` or `new`, and may point to no function-local `static`.
#pragma once

#include "frontend/db/blueprints.h"
#include "frontend/db/bodies.h"
#include "frontend/db/declarations.h"
#include "frontend/db/library.h"
#include "frontend/db/markers.h"
#include "frontend/db/mentions.h"
#include "frontend/db/modules.h"
#include "frontend/db/names.h"
#include "frontend/db/policies.h"
#include "frontend/db/provides.h"
#include "frontend/db/signatures.h"
#include "frontend/db/stable_names.h"
#include "frontend/db/type_printer.h"
#include "frontend/db/type_resolver.h"
#include "frontend/db/values.h"
#include "frontend/diagnostics/diagnostics.h"
#include "frontend/frozen/library_reads.h"
#include "frontend/meta/meta.h"

#include <memory>

namespace jade {

class Boundaries;
class Inputs;

class CompilerDB {
public:
    explicit CompilerDB(ModuleLoader& loader);
    ~CompilerDB();

    // The tables that ids point into.
    Sources sources;
    SyntaxTree tree;
    Types types;
    Values values{*this};
    Declarations decls{*this};

    // Modules and names.
    Modules modules;
    NameLookup names{*this};
    Library library{*this};
    LanguageItems items;

    // What declarations mean.
    TypeResolver typeResolver{*this};
    Signatures signatures{*this};
    PolicyTable policies{*this};
    Markers markers{*this};
    ProvideIndex provides{*this};
    Blueprints blueprints{*this};
    CheckedBodies bodies{*this};
    Meta meta{*this};

    // What is recorded for users, editors and caches.
    Diagnostics diagnostics;
    TypePrinter printer{*this};
    StableNames stableNames{*this};
    Mentions mentions;
    LibraryReads libraryReads;

    /// The inputs of the REPL. Null for any other program.
    Inputs* inputs = nullptr;

    /// Which provides and members the code of each package may see.
    Boundaries& boundaries() { return *boundaries_; }
    /// Forgets what `boundaries` has worked out, for when the entry or the files of the program change.
    void resetBoundaries();

    const Decl& operator[](DeclId id) const { return decls[id]; }
    const Type& operator[](TypeId id) const { return types[id]; }
    const Node& operator[](NodeId id) const { return tree[id]; }
    const Value& operator[](ValueId id) const { return values[id]; }

    /// Whether a type is this declaration, one of this kind, or this item of the library, with any arguments.
    bool is(TypeId type, DeclId decl) const {
        return types[type].kind == TypeKind::Nominal && types[type].decl == decl;
    }
    bool is(TypeId type, DeclKind kind) const {
        return types[type].kind == TypeKind::Nominal && decls[types[type].decl].kind == kind;
    }
    bool is(TypeId type, LibraryItem item) const { return library.is(type, item); }

    /// Reports a diagnostic. If it arises in the library on behalf of the program, it stands at the program's code.
    template <typename... Args> Diagnostic& report(Diag kind, SourceRange range, const Args&... args) {
        return meta.withCauses(diagnostics.report(kind, meta.blamedFor(range), args...), range);
    }

private:
    std::unique_ptr<Boundaries> boundaries_;
};

} // namespace jade
