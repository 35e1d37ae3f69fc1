// Who serves each entry of a row. A call needs the services and throws in its callee's row. For each of these, the
// checker searches outwards through the enclosing `with`s and `try`s, as far as the row of the current function.
//
// A `try` or a row with `Throw[dyn Error]` also serves the throws that this covers (`any_error.h`). Its code is then
// wrapped in a `try` that converts them, so later passes see only exact matches:
//
//     def load() ->{Throw[dyn Error]} i64 = lookUp()
//     def load() ->{Throw[dyn Error]} i64 = try { lookUp() } catch e: Missing { throw e as dyn Error }
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

class RowSupplies {
public:
    explicit RowSupplies(BodyChecker& checker) : checker_(checker) {}

    /// Records a new supply of this entry in the body.
    SupplyId addSupply(TypeId entry);
    /// Runs `check` with the supplies of a `with` or a `try` in scope.
    ExprId within(ArrayRef<Need> supplies, llvm::function_ref<ExprId()> check);
    /// Runs `check`, which checks the code of `function`, with the entries of that function's row in scope. Stores
    /// them in the function, together with those that an open row has gained meanwhile.
    void withinFunction(LambdaId function, llvm::function_ref<void()> check);

    /// Finds the supply for one entry that the code at `range` needs. Reports an error if there is none.
    Need require(TypeId entry, SourceRange range);
    /// Does so for each entry of a callee's declared row, after substituting the type arguments `args`.
    SmallVector<Need, 0> requireRow(TypeId declared, ArrayRef<TypeId> args, SourceRange range);
    /// For `throw Name`: the innermost catchable error type that has a variant of this name. Absent if there is none.
    TypeId errorWithVariant(StringRef name, SourceRange range);

    /// Removes the `Throw` entries from the row of the current function, and returns them.
    SmallVector<Need> takeThrows();
    /// The code that has needed an entry which an open row has gained.
    SourceRange originOf(TypeId entry) const { return origins_.lookup(entry); }

private:
    /// A thrown type that a `Throw[dyn Error]` has covered.
    struct CoveredThrow {
        /// Serves the throws of the precise type.
        Need precise;
        /// The `Throw[dyn Error]` that the converted error goes to.
        Need wide;
        /// The first code that has thrown it.
        SourceRange range;
    };

    /// A function, `with` or `try` around the current code.
    struct Supplier {
        SmallVector<Need> supplies;
        /// Set for a function. The search for an entry does not go past one.
        LambdaId lambda;
        /// Each entry whose unknowns were settled by a need: the entry as it was before, and the need.
        SmallVector<std::pair<TypeId, TypeId>, 0> inferred;
        /// The supplies that were a `Throw[dyn Error]` from the start. One that a row gains or infers later covers
        /// nothing, since the row would then depend on the order of the throws.
        Needs wideSupplies;
        SmallVector<CoveredThrow, 0> covered;
    };

    Supplier& currentFunction();
    Need addTo(Supplier& function, TypeId entry);
    std::optional<Need> findSupply(TypeId entry, SourceRange range);
    std::optional<Need> findRealSupply(TypeId entry, SourceRange range);
    ExprId checkWithin(Supplier supplier, llvm::function_ref<ExprId()> check);
    std::optional<Need> cover(Supplier& supplier, TypeId entry, SourceRange range);
    ExprId convertCovered(ExprId code, ArrayRef<CoveredThrow> covered);
    void explainUncovered(Diagnostic& error, TypeId thrown);
    std::optional<Need> requireInOpenRow(TypeId entry, SourceRange range);
    void reportMissingEntry(TypeId entry, SourceRange range);
    void suggestRowFix(Diagnostic& error, TypeId entry, bool isMain);

    BodyChecker& checker_;
    /// The innermost comes last.
    std::vector<Supplier> suppliers_;
    DenseMap<TypeId, SourceRange> origins_;
};

} // namespace jade
