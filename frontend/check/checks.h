// The checks that are not part of inferring a body's types: the passes over a finished body, which `finish_body.cpp`
// runs, and the checks of declarations and of the whole program.
#pragma once

#include "frontend/check/body.h"

namespace jade {

/// Reports matches that miss a case, bindings that can fail, and arms that are never reached.
void checkCoverage(CompilerDB& db, const Body& body);

/// Reports uses after a move, moves out of what is only borrowed, and captures that a closure cannot hold.
/// Notes each move among the changes of its variable.
void checkMoves(CompilerDB& db, Body& body);

/// Sets `isBorrowing` or `keptBy` of the lambdas that capture a variable which passes the test.
void findBorrowingLambdas(CompilerDB& db, Body& body, llvm::function_ref<bool(TypeId)> isMoveOnly);

/// Runs `checkMoves` with these type arguments, and reports nothing. If it finds an error, it leaves the body as it
/// was and gives the place.
std::optional<SourceRange> tryMoves(CompilerDB& db, Body& body, ArrayRef<TypeId> args);

/// Whether this is code in a protocol, which is checked before it is known whether its `Self` is Copyable.
bool isProtocolDefault(const CompilerDB& db, DeclId decl);
/// Returns false, and reports an error, if such code needs a Copyable `Self` and the `Self` of the instance is not.
bool checkDefaultFor(CompilerDB& db, const Body& body, const Instance& instance);

/// Reports changes in place to a value with a `Drop` method that a `for`, a `match` or a call has borrowed.
void checkBorrowedValues(CompilerDB& db, const Body& body);

/// Reports each use of a place while `&place` lends it to a pattern. The changes of each variable must be sorted.
void checkLentPlaces(CompilerDB& db, const Body& body);

/// The kind of variable that a parameter of a function type is.
inline VariableKind kindOfParameter(const Types& types, TypeId parameter) {
    if (types.isInout(parameter)) return VariableKind::InoutParameter;
    return types.isOwn(parameter) ? VariableKind::OwnParameter : VariableKind::Parameter;
}

/// Sets `runsCode` of each expression.
void markCodeThatRuns(const CompilerDB& db, Body& body);

/// A type as the source spells it. Only the source has the names of a function type's parameters.
struct WrittenType {
    NodeId node;
    /// The declaration in which its names are looked up.
    DeclId scope;
};

/// The `Map[K, V]` of an expression such as `Map[K, V].new()`, or nothing for another form.
NodeId typeNamedByConstructor(const SyntaxTree& tree, NodeId value);

/// Reports a function value that has the parameter names of its written type in another order.
/// `variables` has the types of the variables that are declared with one.
void checkParameterNames(CompilerDB& db, const Body& body, DeclId owner,
                         const DenseMap<VariableId, WrittenType>& variables);
/// The same for the code that is given to a blueprint's slot.
void checkParameterNamesOfSlot(CompilerDB& db, const Body& body, LambdaId code, DeclId slot);

/// The entries of a function type's row for these arguments, in the order in which the declared type has them.
TypeList entriesInOrder(Types& types, TypeId function, ArrayRef<TypeId> args);
/// The pairs of entries in `order` that a specialisation could make equal, and that a row has the other way round.
SmallVector<std::pair<TypeId, TypeId>> swappedPairs(const Types& types, ArrayRef<TypeId> order);
/// Puts the needs of each call whose row comes from a union in a provide into the order in which that provide takes
/// them.
void orderNeedsOfUnions(CompilerDB& db, Body& body, DeclId owner);
/// Fills in the `swaps` of a declaration's body.
void findSwaps(CompilerDB& db, Body& body, DeclId owner);

/// The code of one `with Storage.arena`.
struct ArenaBlock {
    ExprId arena;
    /// The first nodes that were made inside the block. All earlier ones are outside it.
    ExprId firstExpr;
    VariableId firstVariable;
};

/// Reports what may not cross the edge of an arena, and notes what has to be copied.
void checkArena(CompilerDB& db, Body& body, ArenaBlock block);

/// Whether code that uses a type or a provide can be lowered. Meta code cannot wait for `checkProgram` to find out.
bool isWellFormed(CompilerDB& db, DeclId decl);

/// Checks one provide against its protocol or service, and against the other provides.
void checkProvide(CompilerDB& db, DeclId provide);
/// Checks only the members of a provide, which needs no meta code.
void checkMembersOfProvide(CompilerDB& db, DeclId provide);

/// Checks one declaration, without its members.
void checkDeclaration(CompilerDB& db, DeclId decl);
/// Checks the declarations of one module of the standard library.
void checkLibraryModule(CompilerDB& db, DeclId module);

/// Checks every declaration of the program's own modules; with `withLibrary`, the standard library's too.
/// A program that has grown names the `first` of its new declarations.
void checkProgram(CompilerDB& db, bool withLibrary, DeclId first = DeclId(0));

} // namespace jade
