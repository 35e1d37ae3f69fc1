// The types of declarations: of functions, fields and constants, the bounds of generics, and the headers of provides.
//
// Each is computed when it is first asked for, and kept. A type that needs itself is reported as a cycle.
#pragma once

#include "frontend/db/decl.h"

namespace jade {

class Signatures {
public:
    explicit Signatures(CompilerDB& db) : db_(db) {}

    /// The type of a function, constant, field or parameter. For a declared type, that type with its own parameters as
    /// arguments; for an alias, what it stands for; for a provide, its subject.
    TypeId typeOf(DeclId decl);
    /// Sets the type of a declaration whose syntax does not give it, such as one that the compiler has made.
    void setType(DeclId decl, TypeId type) { types_[decl] = type; }
    /// Whether the type of a declaration is known, or is being computed.
    bool wasAskedFor(DeclId decl) const { return types_.contains(decl); }
    /// The generics in the scope of a declaration, as types: `K` and `V` for `Map[K, V]`.
    TypeList ownArguments(DeclId decl);

    /// The types of the fields of a struct, tuple or record, or of one variant of an enum.
    TypeList fieldTypes(TypeId type, unsigned variant = 0);
    /// Empty for a field that has only a position.
    StringRef fieldName(TypeId type, size_t field, unsigned variant = 0) const;
    /// Whether every value of a struct or newtype would have to hold another, whatever its type arguments are.
    bool holdsItself(DeclId type);

    /// The protocol or service of a provide. Absent for a provide that only adds members.
    TypeId interfaceOf(DeclId provide);
    /// What an argument for this generic must provide, the implicit `Copyable` included.
    ArrayRef<TypeId> boundsOf(DeclId generic);
    /// A protocol, followed by all the protocols that it requires of `self`.
    TypeList withRequirements(TypeId protocol, TypeId self);
    /// The protocols that a type parameter or a `dyn` type is known to provide. Empty for other types.
    TypeList assumedProtocols(TypeId type);

    /// How many declarations are having their types computed, each for the one before it.
    size_t depth() const { return inProgress_.size(); }
    /// Runs `compute` as a step in computing the type of `decl`. If that is under way already, reports the cycle
    /// instead, and gives an absent type.
    TypeId guardAgainstCycle(DeclId decl, llvm::function_ref<TypeId()> compute);

private:
    TypeId computeType(DeclId id);
    TypeId computeSignature(DeclId id);
    TypeId computeParameterType(DeclId id);
    TypeList computeBounds(DeclId id);
    TypeId withInferredRows(TypeId interface, DeclId provide, size_t written);
    void reportCycle(DeclId id);
    TypeList uncheckedFieldTypes(TypeId type, unsigned variant = 0);
    bool reportIfEndless(TypeId type);

    CompilerDB& db_;
    /// An absent type marks a declaration in `inProgress_`.
    DenseMap<DeclId, TypeId> types_;
    /// The declarations whose types are being computed, outermost first.
    std::vector<DeclId> inProgress_;
    DenseMap<DeclId, TypeId> interfaces_;
    std::unordered_map<DeclId, TypeList> bounds_;
    /// The types that `reportIfEndless` has found to have an end.
    DenseSet<TypeId> finiteTypes_;
};

} // namespace jade
