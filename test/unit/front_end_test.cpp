#include "frontend/db/solver.h"
#include "test/unit/support.h"

#include <random>

namespace jade::test {
namespace {

TEST(LanguageItems, TheLibraryHasEach) {
    Lowered checked("def main() {}");
    auto nameOf = [&](LibraryItem item) { return checked.db[checked.db.library.item(item)].name; };
#define JADE_LIBRARY_ITEM(item, module, name) EXPECT_EQ(nameOf(LibraryItem::item), name);
#include "frontend/db/language_items.def"
}

TEST(Solver, AFailedUnificationChangesNothing) {
    Lowered checked("def main() {}");
    Types& types = checked.db.types;
    Solver solver(checked.db);
    TypeId unknown = solver.fresh(Solver::Unknown::Any, {});
    EXPECT_FALSE(solver.unify(types.make(TypeKind::Tuple, {unknown, Types::Bool}),
                              types.make(TypeKind::Tuple, {Types::I64, Types::Char})));
    EXPECT_FALSE(solver.unify(unknown, checked.db.library.listOf(unknown)));
    EXPECT_NE(solver.unknown(unknown), nullptr);
}

TEST(Solver, AnIntegerLiteralCanBecomeAFloatButNotTheReverse) {
    Lowered checked("def main() {}");
    Solver solver(checked.db);
    EXPECT_TRUE(solver.unify(solver.fresh(Solver::Unknown::Integer, {}), Types::F32));
    EXPECT_FALSE(solver.unify(solver.fresh(Solver::Unknown::Float, {}), Types::I32));
    EXPECT_FALSE(solver.unify(solver.fresh(Solver::Unknown::Integer, {}), Types::Bool));
}

TEST(Types, RowsIgnoreOrderButKeepRepeats) {
    Types types;
    types.compareHeads = [](TypeId, TypeId) { return std::strong_ordering::equal; };
    TypeId first = types.make(TypeKind::Throw, Types::I64);
    TypeId second = types.make(TypeKind::Throw, Types::Bool);
    EXPECT_EQ(types.row({first, second}), types.row({second, types.row(first)}));
    EXPECT_NE(types.row({first, first}), types.row(first));
}

TEST(FrontEnd, HalfTypedCodeEitherCompilesOrHasAnErrorToShow) {
    const std::string whole = R"(
        type Shape : enum = | Circle(radius: f64) | Rect(f64, f64)
        type Bad : struct { var why: str = "" } :> Own(Shared)
        service Audit { def record(line: str) ->{Throw[Bad]} () }
        protocol Sized[T = Self]: Equatable { get size(self) -> T }
        provide Audit for Bad { def record(self, line: str) ->{Console} () = print("${line}!") }
        def each[T, row R](xs: [T], f: (T) ->{R} ()) ->{R} () { for x in xs { f(x) } }
        def area(shape: Shape) ->{Audit, Throw[Bad]} Option[f64] {
            var (a, b) = (1, { x: [2.0] })
            each(b.x, (x) => { Audit.record(x.show()); a += 1 })
            match shape { Circle(r) if r < 0.0 => throw Bad {}, Circle(r) | Rect(r, _) => Some(Some(r)? * a as f64) }
        }
        def main() { with Audit = (Bad {}) { try { print(area(Circle(1))) } catch e: Bad { e.why = "x" } } }
    )";
    ASSERT_TRUE(Lowered(whole).program);
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test must be repeatable
    for (int round = 0; round < 400; ++round) {
        std::string source = whole;
        std::string moved = source.substr(random() % source.size(), random() % 8);
        source.replace(random() % source.size(), random() % 12, round % 2 == 0 ? "" : moved);
        Lowered attempt(source);
        auto shown = attempt.db.diagnostics.sorted();
        EXPECT_NE(bool(attempt.program), !shown.empty() && shown[0]->isError()) << source;
    }
}

} // namespace
} // namespace jade::test
