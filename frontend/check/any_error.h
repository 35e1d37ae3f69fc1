// Which thrown types a `Throw[dyn Error]` covers. An *any-error* type is `dyn Error`, for the library's `Error`, with
// or without `:> Share(Send)`.
//
// A covered error is thrown as what it is. It is put into a `dyn Error` only where it reaches the `try` or leaves the
// function that covers it, so code with a precise row pays nothing.
#pragma once

#include "frontend/db/solver.h"

namespace jade {

bool isAnyError(CompilerDB& db, TypeId type);

/// Whether an entry of a row is a `Throw` of an any-error type.
bool throwsAnyError(CompilerDB& db, TypeId entry);

/// Whether the any-error type `target` can hold an `error`. A type parameter counts with its bounds only.
bool fitsAnyError(CompilerDB& db, Solver& solver, TypeId error, TypeId target);

/// Whether `wide` throws an any-error type that can hold what the entry `narrow` throws.
bool coversEntry(CompilerDB& db, Solver& solver, TypeId wide, TypeId narrow);

/// Adds to a diagnostic why `error` does not fit the any-error type `target`, and how to make it fit.
void explainUnfitError(CompilerDB& db, Solver& solver, Diagnostic& diagnostic, TypeId error, TypeId target);

/// The entry of a row that covers the most errors. Absent if no entry throws an any-error type.
TypeId widestThrowIn(CompilerDB& db, ArrayRef<TypeId> row);

/// For a method in the provide of a protocol or service: the entries that the protocol or service declares for it, in
/// their declared order and in terms of the provide's type parameters.
TypeList declaredEntriesOf(CompilerDB& db, DeclId method);

/// A provide's method throws an `error`, which the callers of its protocol or service receive as a `target`.
struct ErrorConversion {
    TypeId error;
    TypeId target;
};

/// Empty unless `method` is in a provide, and has a narrower `Throw` where an any-error type is declared.
SmallVector<ErrorConversion> errorConversionsOf(CompilerDB& db, DeclId method);

} // namespace jade
