// Turns a type as it is written into a TypeId. It does the same for rows, bounds and type arguments.
//
// In each function, `scope` is the declaration in which the syntax stands. A mistake is reported, and gives
// `Types::Error`.
#pragma once

#include "frontend/db/decl.h"

namespace jade {

class TypeResolver {
public:
    explicit TypeResolver(CompilerDB& db) : db_(db) {}

    /// A type that values can have: not a protocol, a service, a tag or a row.
    TypeId resolveType(NodeId node, DeclId scope);
    /// The same, but those four are allowed too.
    TypeId resolveAnyType(NodeId node, DeclId scope);
    /// An absent node gives the empty row.
    TypeId resolveRow(NodeId node, DeclId scope);
    /// A protocol, service or tag with its arguments. `self` is what `Self` means in the defaults of those arguments.
    TypeId resolveInterface(NodeId node, DeclId scope, TypeId self);
    /// The argument for a generic: a type, a row or the case of a tag, whichever the generic takes.
    TypeId resolveArgument(NodeId node, DeclId scope, DeclId generic);
    /// The `N` of `[T; N]`: a constant expression, or a type parameter that stands for a length.
    TypeId resolveLength(NodeId node, DeclId scope);
    /// A protocol, a tag or a typefn after the `:` of a type parameter.
    TypeId resolveBound(NodeId node, DeclId generic);
    /// A typefn with the arguments in its brackets, without running it. The first `skipped` parameters are left out.
    TypeId resolveTypefn(NodeId node, DeclId scope, size_t skipped);

    /// Checks that the arguments of the generic types resolved so far meet their bounds, and that the protocols after
    /// `dyn` can be dispatched. Checking while resolving could be circular.
    void checkWrittenBounds();

private:
    struct WrittenInstance {
        Instance instance;
        SourceRange range;
    };

    TypeId resolveNamed(NodeId node, DeclId scope, TypeId self);
    TypeId resolveDefault(DeclId owner, DeclId generic, ArrayRef<TypeId> earlier);
    TypeId resolveComputed(DeclId code, ArrayRef<TypeId> args, DeclId scope, SourceRange range);
    TypeId resolveFunctionType(NodeId node, DeclId scope);
    TypeId resolveRefined(NodeId node, DeclId scope);
    TypeId resolveDyn(NodeId node, DeclId scope);
    TypeId resolveRowEntry(NodeId node, DeclId scope);
    bool looksLikeType(NodeId node, DeclId scope);

    CompilerDB& db_;
    /// The generic types that wait for `checkWrittenBounds`.
    std::vector<WrittenInstance> writtenInstances_;
    /// The protocols of the `dyn` types that wait for it.
    std::vector<std::pair<DeclId, SourceRange>> writtenDyns_;
};

} // namespace jade
