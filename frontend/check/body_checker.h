// The context in which the body of one declaration is checked.
//
// Checking turns syntax into the typed tree of `body.h`. Each form of the language is checked by a free function that
// takes the `BodyChecker` first, such as `checkIf(checker, node, expected)`. `BodyChecker::check` picks that function.
//
//     inference/    what every form uses: scopes, unknown types, row supplies and conversions
//     forms/        one file for each family of forms
//     meta_code/    `meta`, reflection and refinements
//     blueprints/   literals, profiles, slots and running instances
//
// An *expected* type flows inward. It may be absent, and where it is present the expression will have to fit it.
// `check` takes it as a hint, and `checkAs` also enforces it. Unknown types are settled at the end of each statement.
#pragma once

#include "frontend/check/body.h"
#include "frontend/db/solver.h"

#include <memory>

namespace jade {

class Scopes;
class Unknowns;
class RowSupplies;
struct MetaCodeState;
struct RefinementState;
struct BlueprintState;
class Prechecks;
class PromptState;
class ArenaBlocks;

using ExprList = SmallVector<ExprId, 4>;

class BodyChecker {
    /// Holds the state of all concerns, so that this header needs none of their definitions.
    struct Concerns;
    std::unique_ptr<Concerns> concerns_;

public:
    /// A `specialisation` holds the real type arguments of a template. inference/templates.h says who sees them.
    BodyChecker(CompilerDB& db, DeclId decl, Body& body, TypeList specialisation = {});
    BodyChecker(const BodyChecker&) = delete;
    BodyChecker& operator=(const BodyChecker&) = delete;
    ~BodyChecker();

    CompilerDB& db;
    Types& types;
    /// The declaration whose code is checked. Names are looked up from here.
    const DeclId decl;
    /// The tree that is being built.
    Body& body;
    Solver solver;

    Scopes& scopes;              // inference/scopes.h
    Unknowns& unknowns;          // inference/unknowns.h
    RowSupplies& supplies;       // inference/row_supplies.h
    MetaCodeState& metaCode;     // meta_code/meta_control.h
    RefinementState& refinement; // meta_code/refinements.h
    BlueprintState& blueprints;  // blueprints/blueprint_state.h
    Prechecks& prechecks;        // blueprints/prechecks.h
    PromptState& prompt;         // forms/prompt.h
    ArenaBlocks& arenas;         // forms/arena_blocks.h

    // Checking.

    /// Checks an expression or a statement of any form.
    ExprId check(NodeId node, TypeId expected = {});
    ExprId checkAs(NodeId node, TypeId expected) { return coerce(check(node, expected), expected); }
    /// Makes a value fit a type, with an implicit conversion if need be. Reports an error if it cannot.
    ExprId coerce(ExprId value, TypeId expected);
    /// Runs the check of one statement, and settles the unknown types that the check has made.
    ExprId statement(llvm::function_ref<ExprId()> check);

    // Types.

    TypeId typeOf(ExprId expr) const { return solver.shallow(body[expr].type); }
    /// The outermost constructor of a type. In a template, that of the real type.
    const Type& shape(TypeId type) { return db[solver.exposed(type)]; }
    /// A new unknown type. If it is never settled, the error points to `origin`.
    TypeId fresh(SourceRange origin) { return solver.fresh(Solver::Unknown::Any, origin); }
    TypeId resolveType(NodeId node) { return db.typeResolver.resolveType(node, decl); }
    /// The result type of the innermost function or lambda.
    TypeId currentResult() const;
    /// The type arguments that meta code sees.
    TypeList typeArguments() {
        return solver.realArguments.empty() ? db.signatures.ownArguments(decl) : solver.realArguments;
    }
    /// Whether the code has type parameters whose arguments are not known in this check.
    bool isGeneric() const { return solver.realArguments.empty() && db.decls.hasTypeParameters(decl); }

    // The nodes that most forms build.

    /// Stands for code whose error has been reported. Its type fits everywhere, so that no second error follows.
    ExprId error(SourceRange range) { return body.add(Types::Error, range, ErrorExpr{}); }
    ExprId unit(SourceRange range) { return body.add(Types::Unit, range, AggregateExpr{}); }
    /// An integer, `bool` or `char`.
    ExprId number(TypeId type, uint64_t value, SourceRange range) { return body.add(type, range, NumberExpr{value}); }
    ExprId text(StringRef value, SourceRange range) { return body.add(db.library.strType(), range, TextExpr{value}); }
    /// With `hasValue`, the last item gives the block its value.
    ExprId block(ArrayRef<ExprId> items, bool hasValue, SourceRange range);
    /// The last step gives the value. Unlike a block, a sequence leaves its temporaries to the enclosing statement.
    ExprId sequence(ArrayRef<ExprId> steps, SourceRange range);

    // Source text.

    SourceRange rangeOf(NodeId node) const { return db[node].range; }
    /// For a message: the source text in backquotes, or "this" if it is too long.
    std::string quoted(SourceRange range) const;
};

} // namespace jade
