// The patterns of checked code (`body.h`). Like an expression, a pattern has a payload struct for each kind.
#pragma once

#include "frontend/check/expr.h"

namespace jade {

/// `_`. It also stands for a field that a pattern leaves out, and for a pattern whose error has been reported.
struct AnyPattern {};

/// A name, which matches every value.
struct BindPattern {
    VariableId variable;
};

/// A scalar literal, or a range between two.
struct RangePattern {
    /// Both are `NumberExpr`s, or errors. For a literal they are the same expression.
    ExprId low;
    ExprId high;
    bool excludesHigh = false;
};

/// A pattern that code has to test: a string, a constant, or a range of such values.
struct ConditionPattern {
    /// Holds the matched value while the condition runs.
    VariableId subject;
    ExprId condition;
    /// The part of the condition that the subject is compared with. For a range, this is the upper end.
    ExprId comparand;
};

/// Takes a tuple, a struct or a newtype apart.
struct FieldsPattern {
    /// One for each field, in the order of their declaration.
    SmallVector<PatternId, 2> fields;
};

struct VariantPattern {
    /// The position of the variant in its enum.
    uint32_t variant = 0;
    /// One for each field of the variant, in the order of their declaration.
    SmallVector<PatternId, 2> fields;
};

/// `a | b`. All alternatives bind the same variables.
struct AlternativesPattern {
    SmallVector<PatternId, 2> alternatives;
};

/// Names the payloads for a `switch`, in the order of `PatternPayload`.
enum class PatternKind : uint8_t { Any, Bind, Range, Condition, Fields, Variant, Alternatives };

using PatternPayload = std::variant<AnyPattern, BindPattern, RangePattern, ConditionPattern, FieldsPattern,
                                    VariantPattern, AlternativesPattern>;

struct Pattern : Tagged<PatternKind, PatternPayload> {
    /// The type of the value that is matched.
    TypeId type;
    SourceRange range;

    /// The patterns directly inside this one: its fields or its alternatives.
    ArrayRef<PatternId> parts() const;
    /// The variant whose fields `parts()` are. A struct or a tuple counts as the variant 0.
    uint32_t variant() const { return is<VariantPattern>() ? as<VariantPattern>().variant : 0; }
};

} // namespace jade
