#pragma once

#include "frontend/check/body.h"

// Places in checked code: a root, such as a variable, and the steps from it to a field, an element or a map's entry.

namespace jade {

using Steps = SmallVector<ExprId>;

/// The steps to a place, first step first. They start after `from`, or else after the place's root.
inline Steps stepsOf(const Body& body, ExprId place, ExprId from = {}) {
    Steps steps;
    for (; place != from && body[place].isStep(); place = body[place].base()) steps.push_back(place);
    std::ranges::reverse(steps);
    return steps;
}

/// Whether two expressions are the same place, if nothing runs between them: they are written alike, from a variable,
/// and with only literals and such places as indices.
bool areSamePlace(const Body& body, ExprId a, ExprId b);

/// Whether two lists of steps from the same value may end in places that overlap.
inline bool mayOverlap(const Body& body, ArrayRef<ExprId> first, ArrayRef<ExprId> second) {
    for (auto [one, other] : llvm::zip(first, second)) {
        // Finding one entry of a map may move all the others.
        if (body[one].is<SubscriptExpr>()) return true;
        const auto* field = body[one].tryAs<FieldExpr>();
        const auto* otherField = body[other].tryAs<FieldExpr>();
        if (field && otherField && field->field != otherField->field) return false;
    }
    return true;
}

} // namespace jade
