// Policies: the five refinements that the compiler itself understands, `Own`, `Memory`, `Create`, `Share` and `Drop`.
//
//     type File : struct { ... } :> Create(Factory) :> Drop(close)
//
// They are read from the syntax. Every other refinement is meta code, and makes a meta record (frontend/meta).
#pragma once

#include "frontend/db/decl.h"

namespace jade {

/// The argument of `Share`.
enum class Sharing : uint8_t { Inferred, Local, Send, Sync };

/// The policies of one type or service.
struct Policies {
    /// `Own(Shared)`
    bool isShared = false;
    /// `Memory(Heap)`
    bool isHeap = false;
    /// `Create(Factory)`
    bool isFactory = false;
    Sharing sharing = Sharing::Inferred;
    /// The name in `Drop(name)`.
    NodeId dropMethod;

    /// The declaration has other refinements too, and so a meta record.
    bool hasRecord = false;
};

class PolicyTable {
public:
    explicit PolicyTable(CompilerDB& db) : db_(db) {}

    /// The first call for a declaration reports the mistakes in its policies.
    const Policies& of(DeclId decl);
    /// A type without a declaration has the default policies.
    const Policies& of(TypeId type);
    /// Notes that a declaration which the compiler has made has a meta record, although it has no refinements.
    void noteRecord(DeclId decl) { policies_[decl].hasRecord = true; }
    /// Adds one refinement of `decl` to `policies`, or reports it. Without a `decl`, it refines a type expression.
    void apply(DeclId decl, NodeId refinement, Policies& policies);

    bool isPolicy(NodeId refinement) const;
    /// The names of the policies that may follow a declaration or, without one, a type expression.
    SmallVector<StringRef> namesFitting(DeclId decl) const;
    /// The words that may stand in the parentheses of a policy.
    SmallVector<StringRef> choicesOf(NodeId refinement) const;

private:
    CompilerDB& db_;
    std::unordered_map<DeclId, Policies> policies_;
};

} // namespace jade
