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

/// `[a, b]`, or `[first, ..rest, last]`.
struct ListPattern {
    /// One for each item, and one for the `..`. That one is an `AnyPattern` or a `BindPattern` for a list.
    SmallVector<PatternId, 2> parts;
    /// The position of the `..` in `parts`.
    std::optional<uint32_t> rest;
    /// If the `..` has a name: the variable that holds the matched list while `slice` computes that name's value.
    VariableId subject;
    ExprId slice;

    /// The least number of items in a list that matches.
    size_t itemCount() const { return parts.size() - (rest ? 1 : 0); }
    /// Where the item for a part lies: 0 is the first item of the list, and -1 the last.
    int64_t offsetOf(size_t part) const { return int64_t(part) - int64_t(rest && part > *rest ? parts.size() : 0); }
};

/// `a | b`. All alternatives bind the same variables.
struct AlternativesPattern {
    SmallVector<PatternId, 2> alternatives;
};

/// Names the payloads for a `switch`, in the order of `PatternPayload`.
enum class PatternKind : uint8_t { Any, Bind, Range, Condition, Fields, Variant, List, Alternatives };

using PatternPayload = std::variant<AnyPattern, BindPattern, RangePattern, ConditionPattern, FieldsPattern,
                                    VariantPattern, ListPattern, AlternativesPattern>;

struct Pattern : Tagged<PatternKind, PatternPayload> {
    /// The type of the value that is matched.
    TypeId type;
    SourceRange range;

    /// The patterns directly inside this one: its fields, its items or its alternatives.
    ArrayRef<PatternId> parts() const;
    /// The variant whose fields `parts()` are. A struct or a tuple counts as the variant 0.
    uint32_t variant() const { return is<VariantPattern>() ? as<VariantPattern>().variant : 0; }
};

} // namespace jade
