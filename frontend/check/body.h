#pragma once

#include "frontend/db/compiler_db.h"

// Checked code: a tree in which every name is resolved and every expression has its type. Operators on library
// types, `?`, interpolation and most `for` loops have become calls and matches. Types may mention the generics of
// the declaration that the body belongs to.

namespace jade {

using ExprId = Id<struct ExprTag>;
using PatternId = Id<struct PatternTag>;
using VariableId = Id<struct VariableTag>;
using LambdaId = Id<struct LambdaTag>;
/// Where a row's entry is served from: an entry of the function's own row, a `with` or a `catch`.
using SupplyId = Id<struct SupplyTag>;
/// A variable that lives on between the inputs at a prompt.
using KeptId = Id<struct KeptTag>;

enum class ExprKind : uint8_t {
    Error,
    Number,    // bits: an integer, bool or char, or the bits of a double; index: the bits of the nearest f32
    Text,      // text
    Known,     // bits: the id of a value that the checker has computed
    Variable,  // variable
    Evaluate,  // sibling..., slots; instance: a constant, a thunk, an override, or the default of a field or parameter
    Aggregate, // operands, slots: a tuple, record, struct or, with `index`, a variant
    List,      // item...
    Field,     // base; index, and for an enum bits: the variant that it must be
    Element,   // list, position
    Subscript, // base, key...; instance: a call whose result points to the value
    Call,      // argument..., slots; instance, needs, and bits: the arenas that it runs outside of
    CallC,     // argument...; instance: the `extern def` whose code this is
    CallValue, // function, argument...; needs
    Unary,     // operand; op. For scalars only, as is Binary
    Binary,    // left, right; op
    Cast,      // value
    ToDyn,     // value
    Widen,     // Bind, Lambda: the bound function, called through a lambda with a wider row
    Absurd,    // a value of type Never
    Lambda,    // lambda
    Sequence,  // Bind or step..., value: unlike a Block, it leaves its temporaries to the statement around it
    Block,     // statement..., and a last value if `hasValue`; op is `For` if they were written as one
    Bind,      // value, otherwise?; pattern
    Test,      // value; pattern: the condition of an `if val` or `while val`
    Assign,    // place, value; op
    If,        // (condition, then)..., otherwise?
    While,     // condition, body
    ForRange,  // from, to, body; pattern, op
    ForList,   // list, body; pattern
    Match,     // subject, Arm...
    Arm,       // body, guard?; pattern
    Try,       // body, Catch...
    Catch,     // body; pattern, supply
    Handle,    // handler, body; supply, and needs: what the handler's methods use
    Scope,     // value, body; variable, instance: its `exit`
    Arena,     // region, body; lambda, slots: the outer variables that it mentions, needs: the outer supplies
    Lend,      // parameter..., body; variable: a tuple of them, which gives back those that are `inout`
    Return,    // value; lambda
    Throw,     // value; needs
    Break,
    Continue,
};

struct Need {
    TypeId entry;
    SupplyId supply;
};

struct Expr {
    ExprKind kind = ExprKind::Error;
    TypeId type;
    SourceRange range;
    /// In the order of evaluation.
    SmallVector<ExprId, 2> operands;
    /// For each operand, the parameter or field that it fills.
    SmallVector<uint32_t, 0> slots;
    Tok op = Tok::End;
    bool hasValue = false;
    /// Evaluating it may call a function or assign, and so change shared objects and captured variables.
    bool runsCode = false;
    /// A variable whose value leaves it here, since that is not Copyable.
    bool isMoved = false;
    /// A function that goes through a lambda which puts the entries of its row into another order, or that lambda.
    bool isReordered = false;
    uint32_t index = 0;
    uint64_t bits = 0;
    StringRef text;
    VariableId variable;
    LambdaId lambda;
    PatternId pattern;
    SupplyId supply;
    Instance instance;
    /// In the order of the callee's row as it is declared.
    SmallVector<Need, 0> needs;
};

enum class PatternKind : uint8_t {
    Any,
    Bind,         // variable
    Range,        // low, high: Numbers, which are the same for a literal
    Condition,    // variable, low: matches if that expression holds for the value in the variable
    Fields,       // parts: one for each field
    Variant,      // index, parts
    Alternatives, // parts
};

struct Pattern {
    PatternKind kind = PatternKind::Any;
    TypeId type;
    SourceRange range;
    SmallVector<PatternId, 2> parts;
    uint32_t index = 0;
    VariableId variable;
    ExprId low, high;
    bool excludesHigh = false;
};

enum class VariableKind : uint8_t {
    Val,
    Var,
    Parameter,
    OwnParameter,
    InoutParameter,
};

struct Variable {
    /// Empty for one that the checker made.
    StringRef name;
    TypeId type;
    SourceRange range;
    VariableKind kind = VariableKind::Val;
    LambdaId owner;
    /// A `var` that a lambda captures. It lives in a counted cell.
    bool isCell = false;
    bool isUsed = false;
    /// The sorted source offsets at which it is assigned, passed `inout` or moved.
    SmallVector<uint32_t, 0> changes;
    /// Where its name is declared. That is elsewhere if it stands for a field, or for a variable of other code.
    SourceRange origin = range;
    KeptId kept;
    /// An earlier input has given it its value.
    bool isInherited = false;
    /// For one that is kept: where it may have been moved before this code, and once that is checked, by its end.
    SourceRange movedAt;

    bool isChangedIn(SourceRange region) const {
        const auto* next = llvm::lower_bound(changes, region.begin);
        return next != changes.end() && *next < region.end;
    }
};

/// A function's own code, or that of a lambda in it.
struct Lambda {
    TypeId type;
    SourceRange range;
    LambdaId parent;
    SmallVector<VariableId> parameters;
    SmallVector<VariableId> captures;
    SmallVector<Need> supplies;
    /// If its callers list the entries of its row in another order than its type does: that order.
    TypeList rowOrder;
    ExprId code;
};

/// Two entries of a row that code passes on the other way round, where no lambda can swap them back.
struct Swap {
    TypeId first, second;
    SourceRange range;
};

struct Body {
    static constexpr LambdaId Outermost{0};

    IdVector<ExprId, Expr, StableVector<Expr, 8>> exprs;
    IdVector<PatternId, Pattern, StableVector<Pattern, 4>> patterns;
    IdVector<VariableId, Variable, StableVector<Variable, 4>> variables;
    IdVector<LambdaId, Lambda, StableVector<Lambda, 2>> lambdas;
    /// The entry that each serves.
    IdVector<SupplyId, TypeId> supplies;
    /// A specialisation must leave the entries of each distinct.
    SmallVector<Swap, 0> swaps;

    const Expr& operator[](ExprId id) const { return exprs[id]; }
    const Pattern& operator[](PatternId id) const { return patterns[id]; }
    const Variable& operator[](VariableId id) const { return variables[id]; }
    const Lambda& operator[](LambdaId id) const { return lambdas[id]; }
    Expr& operator[](ExprId id) { return exprs[id]; }
    Pattern& operator[](PatternId id) { return patterns[id]; }
    Variable& operator[](VariableId id) { return variables[id]; }
    Lambda& operator[](LambdaId id) { return lambdas[id]; }

    /// The type of the value that it computes.
    TypeId resultType;
    bool isChecked = false;
    /// It has no error, and can be lowered.
    bool isSound = false;
    /// Part of it depends on what the type arguments are, and was left out.
    bool isTemplate = false;
    bool hasThunks = false;
    /// In a default of a protocol: the first place that is valid only if `Self` is Copyable.
    std::optional<SourceRange> copyOfSelf;

    /// The expression that a path of fields, elements and subscripts starts from.
    ExprId rootOf(ExprId place) const {
        while (isStep(exprs[place].kind)) place = exprs[place].operands[0];
        return place;
    }
    static bool isStep(ExprKind kind) { return kind >= ExprKind::Field && kind <= ExprKind::Subscript; }

    void forEachBinding(PatternId id, llvm::function_ref<void(VariableId)> visit) const {
        const Pattern& pattern = patterns[id];
        if (pattern.kind == PatternKind::Bind) visit(pattern.variable);
        // All alternatives bind the same variables.
        size_t count = pattern.kind == PatternKind::Alternatives ? 1 : pattern.parts.size();
        for (PatternId part : ArrayRef(pattern.parts).take_front(count)) forEachBinding(part, visit);
    }
};

} // namespace jade
