// The expressions of checked code (`body.h`). An `Expr` has a type, a source range and a *payload*, which is a struct
// of its own for each kind of expression. An expression refers to its operands by their ids in the same `Body`.
//
// To add a kind: write its payload, add it to `expr_kinds.def`, and follow the compiler's errors about
// switches that miss it.
#pragma once

#include "frontend/check/tagged.h"
#include "frontend/db/compiler_db.h"

namespace jade {

using ExprId = Id<struct ExprTag>;
using PatternId = Id<struct PatternTag>;
using VariableId = Id<struct VariableTag>;
using LambdaId = Id<struct LambdaTag>;
/// A *supply* is what serves an entry of a row: an entry of the function's own row, a `with` or a `catch`.
using SupplyId = Id<struct SupplyTag>;

/// An entry of a row, and the supply that serves it.
struct Need {
    TypeId entry;
    SupplyId supply;
};
using Needs = SmallVector<Need, 0>;

/// An argument that has been matched to a parameter or a field.
struct BoundArgument {
    ExprId value;
    /// The position of that parameter or field in its declaration.
    uint32_t slot = 0;
};
/// In the order of evaluation, which is the order in the source. Defaults come last.
using BoundArguments = SmallVector<BoundArgument, 2>;

/// Binds each value to the slot at its own position.
BoundArguments inSlotOrder(ArrayRef<ExprId> values);
/// The value that is bound to a slot, or none. After an error, arguments may be missing.
ExprId valueInSlot(ArrayRef<BoundArgument> arguments, uint32_t slot);

// Values.

/// Stands for code whose error has been reported.
struct ErrorExpr {};

/// A literal of a scalar type.
struct NumberExpr {
    /// The value of an integer, in two's complement, or of a `bool` or `char`.
    uint64_t integer = 0;
    /// The value of a float. Generic code needs both roundings, since rounding the f64 again could miss the nearest
    /// f32.
    double asF64 = 0;
    float asF32 = 0;
    /// The digits as they are written, if any. The checker reads the value from them once it knows the type.
    StringRef digits;
    bool isNegated = false;
};

/// A string literal.
struct TextExpr {
    StringRef text;
};

/// A value that the checker has already computed.
struct KnownExpr {
    ValueId value;
};

struct VariableExpr {
    VariableId variable;
    /// The value leaves the variable here, since it is not Copyable. `checkMoves` sets this.
    bool isMoved = false;
};

/// The value of a constant, a thunk or an override, or the default of a field or parameter.
struct EvaluateExpr {
    Instance definition;
    /// The other fields of a blueprint that the definition names.
    BoundArguments siblings;
};

/// Makes a tuple, a record, a struct or a variant.
struct AggregateExpr {
    BoundArguments fields;
    /// For an enum, the position of the variant.
    uint32_t variant = 0;
    /// The struct, newtype or variant, if the source names one.
    Instance constructor;
};

struct ListExpr {
    SmallVector<ExprId, 2> items;
};

// Calls.

/// Calls a function or an operation of a service by its name.
struct CallExpr {
    Instance callee;
    BoundArguments arguments;
    /// In the order of the callee's row as it is declared.
    Needs needs;
    /// How many of the arenas around the call it runs outside of, as the method of an outer resource.
    uint32_t arenasLeft = 0;
    /// Present if the call is written as `base[keys]`: the label in those brackets, which is mostly empty.
    std::optional<StringRef> indexLabel;
};

/// The whole code of an `extern def`: calls the C function.
struct CallCExpr {
    DeclId declaration;
    SmallVector<ExprId, 2> arguments;
};

/// Calls a value of a function type.
struct CallValueExpr {
    ExprId function;
    BoundArguments arguments;
    Needs needs;
};

// Steps from a value to a part of it. A *place* is a root, such as a variable, and any number of these steps.

struct FieldExpr {
    ExprId base;
    /// The position of the field in its struct, tuple, record or variant.
    uint32_t field = 0;
    /// If the base is an enum, the variant that it must be.
    uint32_t variant = 0;
};

/// An item of a list.
struct ElementExpr {
    ExprId list;
    ExprId position;
};

/// A part of another collection of the library, such as the value for a key of a map.
struct SubscriptExpr {
    /// Gives a pointer to the part. Its first argument is the collection, and the others are the keys.
    CallExpr accessor;
};

// Operators and conversions.

/// An operator on a scalar. The operators of other types are calls.
struct UnaryExpr {
    Tok op = Tok::End;
    ExprId operand;
};

/// An operator on two scalars, `&&` and `||` among them.
struct BinaryExpr {
    Tok op = Tok::End;
    ExprId left;
    ExprId right;

    /// Whether the left operand decides if the right one is evaluated.
    bool isShortCircuit() const { return op == Tok::AmpAmp || op == Tok::PipePipe; }
};

/// `value as T`, between scalars.
struct CastExpr {
    ExprId value;
};

/// Puts a value into a `dyn`.
struct ToDynExpr {
    ExprId value;
};

/// Converts a function to a type with a wider row.
struct WidenExpr {
    /// A `BindExpr` that puts the function into a variable.
    ExprId binding;
    /// A `LambdaExpr` of the wider type, which calls that variable.
    ExprId adapter;
};

/// Converts a value of the type `Never` to any other type.
struct AbsurdExpr {
    ExprId value;
};

/// Makes a closure.
struct LambdaExpr {
    LambdaId lambda;
};

// Statements and control flow.

/// Steps that the checker has put before a value. Unlike a block, it leaves its temporaries to the statement around it.
struct SequenceExpr {
    /// Each binds one variable, or is run for its effect.
    SmallVector<ExprId, 2> steps;
    ExprId value;
};

struct BlockExpr {
    SmallVector<ExprId, 2> statements;
    /// Absent if the block has no value.
    ExprId value;
    /// The block is a `for` over an iterator. The temporaries of its first statement then last through the loop.
    bool isForLoop = false;
};

/// `val pattern = value else otherwise`, or the same with `var`.
struct BindExpr {
    PatternId pattern;
    ExprId value;
    /// Absent without `else`.
    ExprId otherwise;
};

/// `val pattern = subject`, as the condition of an `if` or `while`.
struct TestExpr {
    PatternId pattern;
    ExprId subject;
    /// The test takes the next item of a `for` over an iterator. Its pattern is `Some(p)`, and `p` may not fail.
    bool isForLoop = false;
    /// The subject is written `&place`. See `forms/subjects.h`.
    bool isInout = false;
};

/// `val Some(x) = a && x > 0`, as the condition of an `if` or `while`. Each part sees the variables of those before it.
struct ConditionsExpr {
    /// Each is a `TestExpr` or a `bool`.
    SmallVector<ExprId, 2> parts;
};

struct AssignExpr {
    /// `=`, or an operator on scalars, such as the `+` of a `+=`.
    Tok op = Tok::Equal;
    ExprId place;
    ExprId value;
};

struct IfExpr {
    struct Branch {
        ExprId condition;
        ExprId body;
    };
    /// The `if`, and each `else if`.
    SmallVector<Branch, 1> branches;
    /// Absent without a last `else`.
    ExprId otherwise;
};

struct WhileExpr {
    ExprId condition;
    ExprId body;
};

/// `for pattern in from..to`, over integers.
struct ForRangeExpr {
    PatternId pattern;
    ExprId from;
    ExprId to;
    bool includesEnd = false;
    ExprId body;
};

struct ForListExpr {
    PatternId pattern;
    ExprId list;
    ExprId body;
    /// The list is written `&place`. See `forms/subjects.h`.
    bool isInout = false;
};

struct MatchExpr {
    ExprId subject;
    /// Each is an `ArmExpr`.
    SmallVector<ExprId, 2> arms;
    /// The subject is written `&place`. See `forms/subjects.h`.
    bool isInout = false;
    /// The checker has made the match for a pattern that may not fail, such as a lambda's parameter. It has one arm.
    bool isIrrefutable = false;
};

struct ArmExpr {
    PatternId pattern;
    /// Absent without `if`.
    ExprId guard;
    ExprId body;
};

struct TryExpr {
    ExprId body;
    /// Each is a `CatchExpr`.
    SmallVector<ExprId, 2> catches;
};

struct CatchExpr {
    /// A `BindPattern` for the error.
    PatternId pattern;
    /// Serves the throws that this clause takes.
    SupplyId supply;
    ExprId body;
};

/// `with Service = handler { body }`
struct HandleExpr {
    ExprId handler;
    /// Serves the service within the body.
    SupplyId supply;
    /// The entries that the handler's own methods use.
    Needs needs;
    ExprId body;
};

/// `with variable = value { body }`, for a `Scopeable` value.
struct ScopeExpr {
    VariableId variable;
    ExprId value;
    /// The method that is called on every way out of the body.
    Instance exit;
    ExprId body;
};

/// `defer { body }`. The body is checked as a part of the function around it, but runs as a function of its own.
struct DeferExpr {
    ExprId body;
    /// That function. Its `captures` and `supplies` are the variables and supplies from outside that the body uses.
    LambdaId function;
};

/// `with Storage.arena { body }`
struct ArenaExpr {
    ExprId region;
    ExprId body;
    /// The function or lambda that the block is in.
    LambdaId function;
    /// The variables and supplies from outside that the body uses. `checkArena` fills in both.
    SmallVector<VariableId, 0> outerVariables;
    Needs outerNeeds;
};

/// Lends a function's arguments to its refinements, as one tuple. Those that are `inout` are given back at the end.
struct LendExpr {
    SmallVector<ExprId, 2> arguments;
    VariableId tuple;
    ExprId body;
};

struct ReturnExpr {
    ExprId value;
    /// The function or lambda that it leaves.
    LambdaId function;
};

struct ThrowExpr {
    ExprId error;
    /// The `Throw[E]`, and the `catch` or the entry of a row that takes it.
    Need need;
};

struct BreakExpr {
    /// How many loops lie between the jump and the loop that it is for.
    uint32_t depth = 0;
};

struct ContinueExpr {
    /// As in `BreakExpr`.
    uint32_t depth = 0;
};

/// Names the payloads, for a `switch`.
enum class ExprKind : uint8_t {
    Error,
#define EXPR(Name) Name,
#include "frontend/check/expr_kinds.def"
};

using ExprPayload = std::variant<ErrorExpr
#define EXPR(Name) , Name##Expr
#include "frontend/check/expr_kinds.def"
                                 >;

/// Read the payload with `is<CallExpr>()`, `as<CallExpr>()` and `tryAs<CallExpr>()`, or switch over `kind()`.
struct Expr : Tagged<ExprKind, ExprPayload> {
    TypeId type;
    SourceRange range;
    /// Evaluating it may call a function or assign, and so change shared objects and captured variables.
    bool runsCode = false;
    /// Marks both a lambda that puts the entries of a function's row into another order, and that function.
    bool isReordered = false;

    /// All direct operands, in the order of evaluation. The code of a lambda and the expressions in a pattern are none.
    SmallVector<ExprId, 6> operands() const;

    /// The operands whose value can become that of this expression unchanged, such as the branches of an `if`.
    SmallVector<ExprId, 6> resultOperands() const;

    /// The operands that are bound to parameters or fields. Empty for the kinds that have no `BoundArguments`.
    ArrayRef<BoundArgument> arguments() const;

    /// The declaration that the expression calls, evaluates or constructs, with its type arguments. Null if there is
    /// none, and for a `CallCExpr`, which names only the declaration that it is in.
    const Instance* instance() const;
    Instance* instance() { return const_cast<Instance*>(std::as_const(*this).instance()); }
    /// The type arguments of `instance()`, if there is one.
    ArrayRef<TypeId> typeArguments() const { return instance() ? instance()->args : ArrayRef<TypeId>(); }

    /// The row entries that the expression itself needs, without those of its operands.
    ArrayRef<Need> needs() const;
    llvm::MutableArrayRef<Need> needs();

    /// The pattern that the expression itself matches or binds, if it has one.
    PatternId pattern() const;

    /// The payload of a call by name, or the accessor of a subscript. Null for other kinds.
    const CallExpr* namedCall() const;
    CallExpr* namedCall() { return const_cast<CallExpr*>(std::as_const(*this).namedCall()); }

    /// Whether it is a step of a place: a field, an element or a subscript.
    bool isStep() const { return is<FieldExpr>() || is<ElementExpr>() || is<SubscriptExpr>(); }
    /// The value that a step starts from.
    ExprId base() const;
    void setBase(ExprId base);

    bool isLoop() const { return is<WhileExpr>() || is<ForRangeExpr>() || is<ForListExpr>(); }
};

} // namespace jade
