// The *subject* of a `match`, a test or a `for` is the value that its patterns look at.
//
// A subject that is written `&place` is *lent* to the pattern. The pattern's variables are then `inout`: each is a name
// for a part of the place, and a change to the variable changes that part. `lent_places.cpp` checks that nothing else
// touches the place meanwhile.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

struct Subject {
    ExprId value;
    bool isInout = false;
};

/// Checks `value` or `&place`.
Subject checkSubject(BodyChecker& checker, NodeId node);

/// Lends a place that has been checked. Reports an error if it may not be changed.
Subject lendPlace(BodyChecker& checker, ExprId place);

/// Ties the variables of a pattern to its subject. If that is lent, those that may be changed become `inout`.
void bindToSubject(BodyChecker& checker, PatternId pattern, Subject subject);

/// Gives `code`. If the subject is lent and lies in a blueprint, a step before `code` records that field as set.
ExprId withSubjectMarked(BodyChecker& checker, Subject subject, ExprId code);

} // namespace jade
