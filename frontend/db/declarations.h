// The table of all declarations, and the facts about them that need no type.
//
// A declaration is entered when its module is parsed, together with its members and generics. The compiler adds a few
// of its own later: thunks, the fields of composed blueprints, and the enums that meta code makes.
#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/module_loader.h"

namespace jade {

class Declarations {
public:
    /// Stands in for a name whose import or declaration has been reported as wrong. Uses of it give no further error.
    static constexpr DeclId Broken{size_t(TypeKind::Error)};

    /// The names and types of a variant's fields.
    using Payload = SmallVector<std::pair<StringRef, TypeId>>;

    /// Declares the built-in types, each with the number of its TypeKind as its id.
    explicit Declarations(CompilerDB& db);

    /// The reference stays valid while declarations are added.
    const Decl& operator[](DeclId id) const { return decls_[id]; }
    /// The declarations so far. More come with each library module and each piece of meta code.
    auto ids() const { return decls_.ids(); }
    size_t size() const { return decls_.size(); }

    DeclId addModule(StringRef path);
    /// Enters what a node declares, with its generics and members. Absent for a node such as an import.
    DeclId declare(NodeId node, DeclId parent);
    /// Appends a member that the compiler has made. Its parent, index and generics are filled in.
    DeclId addMember(DeclId owner, Decl member);
    /// Adds a declaration that has no name in any scope.
    DeclId addUnnamed(Decl decl) { return decls_.add(std::move(decl)); }
    /// Declares an enum that no source file has.
    DeclId addEnum(StringRef name, DeclId module, ArrayRef<std::pair<StringRef, Payload>> variants);
    /// Makes a newtype into a blueprint without fields, which `Blueprints` then fills.
    void turnIntoBlueprint(DeclId newtype);
    /// After an error in a declaration: uses of it are not checked.
    void markBroken(DeclId decl) { decls_[decl].modifiers.isBroken = true; }
    void reportDuplicate(StringRef name, SourceRange second, SourceRange first);

    /// Absent if `owner` declares no member of this name. It does not look into provides.
    DeclId memberNamed(DeclId owner, StringRef name) const { return membersByName_.lookup({owner, name}); }
    SmallVector<StringRef> memberNames(DeclId owner) const;
    /// Whether the standard library has declared it.
    bool isLibrary(DeclId decl) const { return isStandardModule(decls_[decls_[decl].module].name); }
    /// All inputs of the REPL count as one module.
    bool isInSameModule(DeclId a, DeclId b) const {
        return decls_[decls_[a].module].name == decls_[decls_[b].module].name;
    }
    /// Whether `private` lets the code in `scope` use a member.
    bool isVisible(DeclId member, DeclId scope) const {
        return !decls_[member].modifiers.isPrivate || isInSameModule(member, scope);
    }
    /// Whether it is a function whose first parameter is `self`.
    bool hasSelf(DeclId function) const;
    /// Whether any of the generics in its scope is a type, and not a row.
    bool hasTypeParameters(DeclId decl) const;
    /// The body of a function, the value of a constant or override, the default of a field, parameter or generic, the
    /// right side of an alias, or the expression of a thunk. Absent if there is none.
    NodeId definitionOf(DeclId decl) const;
    /// The expressions after `:>`.
    ArrayRef<NodeId> refinementsOf(DeclId decl) const;
    /// The word for its kind in a message: "function", "field" and so on.
    StringRef describe(DeclId decl) const;

private:
    void declareGenerics(DeclId owner, ArrayRef<NodeId> generics);

    CompilerDB& db_;
    IdVector<DeclId, Decl, StableVector<Decl>> decls_;
    DenseMap<std::pair<DeclId, StringRef>, DeclId> membersByName_;
};

} // namespace jade
