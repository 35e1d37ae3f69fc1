// Markers: protocols such as `Copyable`, `Send` and `Plain`, which no code provides. The compiler decides whether a
// type has one, from the type's parts and its policies.
//
// An *obstacle* is the part of a type that keeps it from having a marker. Errors name it.
#pragma once

#include "frontend/db/decl.h"

#include <string>

namespace jade {

class Markers {
public:
    explicit Markers(CompilerDB& db) : db_(db) {}

    bool isMarker(DeclId protocol) const;
    /// Whether a bound is a typefn that gives a `bool`. No code provides such a bound either.
    bool isPredicate(TypeId bound) const;
    bool has(TypeId type, DeclId marker);
    bool isCopyable(TypeId type);
    /// The part of a type that C has no counterpart of. Without one, the type is laid out as in C.
    TypeId obstacleToC(TypeId type);

    // `Plain` (plain.cpp)

    /// The part of a type or row, if any, that keeps it from being copied into or out of an arena.
    TypeId obstacleToPlain(TypeId type, bool mayHoldObjects);
    /// Says why a result of `obstacleToPlain` is an obstacle, as in "`File` has a `Drop` method".
    std::string explainObstacle(TypeId part);
    /// Whether a type holds a shared object, a resource or the like, which no compile-time value can.
    bool holdsIdentity(TypeId type);
    /// Whether a type has a parameter with the bound `SharedObject`, as `Weak` has. Such a type is taken to refer to an
    /// object, even if its fields are only numbers.
    bool refersToObject(TypeId type);

private:
    bool partsHaveMarker(TypeId type, DeclId marker, DenseSet<DeclId>& visited, bool insideDeclaration);

    CompilerDB& db_;
    /// By the type and the marker.
    DenseMap<std::pair<TypeId, DeclId>, bool> answers_;
    DenseMap<TypeId, TypeId> obstaclesToC_;
};

} // namespace jade
