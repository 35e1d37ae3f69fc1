// Checked code: a tree in which every name is resolved and every expression has its type. Operators on library
// types, `?`, interpolation and most `for` loops have become calls and matches. Types may mention the generics of
// the declaration that the body belongs to.
//
// A `Body` owns the nodes of one declaration. `expr.h` and `pattern.h` list the kinds of nodes.
#pragma once

#include "frontend/check/expr.h"
#include "frontend/check/pattern.h"

namespace jade {

/// A variable that lives on between the inputs of the REPL.
using KeptId = Id<struct KeptTag>;

enum class VariableKind : uint8_t {
    Val,
    Var,
    Parameter,
    OwnParameter,
    /// Also a variable that a pattern binds to a part of `&place`.
    InoutParameter,
};

struct Variable {
    /// Empty for a variable that the checker has made.
    StringRef name;
    TypeId type;
    SourceRange range;
    VariableKind kind = VariableKind::Val;
    /// The function or lambda that declares it.
    LambdaId owner;
    /// A `var` that a lambda captures. It lives in a counted cell.
    bool isCell = false;
    bool isUsed = false;
    /// The sorted source offsets at which it is assigned, passed `inout` or moved.
    SmallVector<uint32_t, 0> changes;
    /// Where its name is declared. That is elsewhere if it stands for a field, or for a variable of other code.
    SourceRange origin = range;
    /// Present for a variable at the top level of an input of the REPL.
    KeptId kept;
    /// An earlier input of the REPL has given this kept variable its value.
    bool isInherited = false;
    /// Where a kept variable may have been moved: at first by earlier inputs, and after `checkMoves` by this one too.
    SourceRange movedAt;
    /// For a variable of a pattern in a `match`, a test or a `for`: the place that it is a part of, if any.
    ExprId subject;
    /// If that subject is written `&place` and the variable is read-only all the same: the reason, for a message.
    StringRef readOnlyBecause;
    /// Present if the variable is the name of a local function: that function.
    LambdaId function;

    bool isInoutBinding() const { return kind == VariableKind::InoutParameter && subject; }
    bool isChangedIn(SourceRange region) const {
        const auto* next = llvm::lower_bound(changes, region.begin);
        return next != changes.end() && *next < region.end;
    }
};

/// How the code of a local function names itself, or another function of its group. See `forms/local_functions.h`.
struct Neighbour {
    VariableId variable;
    /// The code does more with it than to call it, and so needs a closure that can outlive the call.
    bool isValue = false;
};

/// A function's own code, or that of a lambda in it.
struct Lambda {
    TypeId type;
    SourceRange range;
    LambdaId parent;
    SmallVector<VariableId> parameters;
    SmallVector<VariableId> captures;
    /// The entries of its own row, each with the supply that stands for it in the code.
    SmallVector<Need> supplies;
    /// If its callers list the entries of its row in another order than its type does: that order.
    TypeList rowOrder;
    ExprId code;
    /// For a local function: its syntax, and the functions of its group that its code uses.
    NodeId declaration;
    SmallVector<Neighbour, 0> neighbours;
    /// It is the code of a `DeferExpr`, and never becomes a closure.
    bool isDeferred = false;
    /// It captures a move-only variable, and may do so since it ends with the call that it is an argument of.
    bool isBorrowing = false;
    /// If it captures a move-only variable but may outlive that call: the function that it is passed to.
    DeclId keptBy;
};

/// Two entries of a row that code passes on the other way round, where no lambda can swap them back.
struct Swap {
    TypeId first, second;
    SourceRange range;
};

struct Body {
    /// The function itself, as opposed to the lambdas in it.
    static constexpr LambdaId Outermost{0};

    IdVector<ExprId, Expr, StableVector<Expr, 8>> exprs;
    IdVector<PatternId, Pattern, StableVector<Pattern, 4>> patterns;
    IdVector<VariableId, Variable, StableVector<Variable, 4>> variables;
    IdVector<LambdaId, Lambda, StableVector<Lambda, 2>> lambdas;
    /// The row entry that each supply serves.
    IdVector<SupplyId, TypeId> supplies;
    /// A specialisation must leave the two entries of each swap distinct.
    SmallVector<Swap, 0> swaps;

    const Expr& operator[](ExprId id) const { return exprs[id]; }
    const Pattern& operator[](PatternId id) const { return patterns[id]; }
    const Variable& operator[](VariableId id) const { return variables[id]; }
    const Lambda& operator[](LambdaId id) const { return lambdas[id]; }
    Expr& operator[](ExprId id) { return exprs[id]; }
    Pattern& operator[](PatternId id) { return patterns[id]; }
    Variable& operator[](VariableId id) { return variables[id]; }
    Lambda& operator[](LambdaId id) { return lambdas[id]; }

    /// The payload of an expression or a pattern, which must be a `T`.
    template <class T> const T& as(ExprId id) const { return exprs[id].as<T>(); }
    template <class T> T& as(ExprId id) { return exprs[id].as<T>(); }
    template <class T> const T& as(PatternId id) const { return patterns[id].as<T>(); }
    template <class T> T& as(PatternId id) { return patterns[id].as<T>(); }

    /// Adds a node. References to the other nodes stay valid.
    ExprId add(TypeId type, SourceRange range, ExprPayload payload);
    PatternId add(TypeId type, SourceRange range, PatternPayload payload);

    /// The type of the value that the code computes.
    TypeId resultType;
    bool isChecked = false;
    /// It has no error, and can be lowered.
    bool isSound = false;
    /// Part of it depends on what the type arguments are, and was left out.
    bool isTemplate = false;
    bool hasThunks = false;
    /// Some `match`, test or `for` has the subject `&place`.
    bool lendsPlaces = false;
    /// In a default of a protocol: the first place that is valid only if `Self` is Copyable.
    std::optional<SourceRange> copyOfSelf;

    /// The expression that a path of fields, elements and subscripts starts from.
    ExprId rootOf(ExprId place) const;
    /// The variable that an expression is, or none if it is of another kind.
    VariableId variableOf(ExprId id) const {
        const auto* use = exprs[id].tryAs<VariableExpr>();
        return use ? use->variable : VariableId();
    }

    /// Visits each variable that a pattern binds, once.
    void forEachBinding(PatternId id, llvm::function_ref<void(VariableId)> visit) const;
    /// Whether a pattern binds a variable that passes the test.
    bool anyBinding(PatternId id, llvm::function_ref<bool(const Variable&)> test) const;
    bool hasBindings(PatternId id) const {
        return anyBinding(id, [](const Variable&) { return true; });
    }
};

} // namespace jade
