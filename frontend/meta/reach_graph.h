// What the code of a program refers to, as a graph. Constitutions are judged by searching it.
//
// A node is a *piece* of source outside the standard library: a declaration, a method, a field, or one imported name.
// Its references come from the names that the checker has resolved in its text, and from its checked code. The graph
// does not say how far a search goes; query_reach.cpp does. Pieces and references are worked out when they are first
// asked for.

#pragma once

#include "frontend/db/compiler_db.h"

#include <deque>

namespace jade {

class ReachGraph {
public:
    struct Piece;

    struct Reference {
        enum class Kind : uint8_t {
            /// The text names the target or calls it as a method, or the target is a provide that its code needs.
            Names,
            /// The target is code that this piece takes over: a default method that a provide leaves as it is, or a
            /// function that is the default of a field or parameter.
            Adopts,
            /// The target may run without being named: a field, a `Drop` method or a provide of this type.
            MayRun,
        };

        Kind kind = Kind::Names;
        /// A module, if the reference is to that as a whole.
        DeclId target;
        /// Null for a module, and for what is in the standard library.
        Piece* piece = nullptr;
    };

    struct Piece {
        DeclId module;
        /// Absent for an imported name.
        DeclId decl;
        /// For an imported name: its Import, and what the module that it comes from calls it. That is empty if the name
        /// stands for the module itself.
        NodeId import;
        StringRef originalName;
        StringRef name;
        /// All of its text, and where errors about it point.
        SourceRange extent, place;
        /// The pieces within its text, in their order there.
        SmallVector<Piece*, 0> parts;

        // `explore` fills these in.
        bool isExplored = false;
        SmallVector<Reference, 0> references;
        /// The services that its types have in a row, or that its code needs, whoever serves them.
        SmallVector<DeclId, 0> services;
    };

    /// The program must have been checked, without errors.
    explicit ReachGraph(CompilerDB& db);

    /// All of a module's, with the imported names first.
    ArrayRef<Piece*> piecesOf(DeclId module) { return contentsOf(module).all; }
    const Piece& explore(Piece& piece);

private:
    class Explorer;
    struct ModuleContents {
        std::vector<Piece*> all;
        SmallVector<Piece*, 0> topLevel;
        llvm::StringMap<Piece*> imports;
    };

    ModuleContents& contentsOf(DeclId module);
    void addImport(ModuleContents& contents, DeclId module, NodeId import);
    Piece* addDeclaration(ModuleContents& contents, DeclId decl);
    /// The innermost piece that holds the declaration. Null in the standard library.
    Piece* pieceOf(DeclId decl);
    /// The methods of this name in all modules that are loaded.
    ArrayRef<DeclId> methodsNamed(StringRef name);
    /// The provides outside the standard library by which a type meets a bound, with those that they rest on.
    ArrayRef<DeclId> providesMeeting(TypeId type, TypeId bound);

    CompilerDB& db_;
    /// `Mentions::named`, sorted by place.
    std::vector<std::pair<SourceRange, DeclId>> named_;
    std::deque<Piece> pieces_;
    std::map<DeclId, ModuleContents> modules_;
    llvm::StringMap<SmallVector<DeclId, 1>> methods_;
    std::map<std::pair<TypeId, TypeId>, SmallVector<DeclId, 0>> provides_;
};

} // namespace jade
