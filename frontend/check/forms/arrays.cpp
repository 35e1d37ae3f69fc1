// Making arrays. See arrays.h.

#include "frontend/check/forms/arrays.h"

#include "frontend/check/forms/calls.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The first name in an expression that is a variable of the code around it.
NodeId variableIn(BodyChecker& checker, NodeId node) {
    const Node& syntax = checker.db[node];
    if (syntax.kind == NodeKind::Name) return checker.scopes.lookup(syntax.text) ? node : NodeId();
    if (auto member = checker.db.tree.tryAs<ast::Member>(node)) return variableIn(checker, member->base);
    if (auto call = checker.db.tree.tryAs<ast::Call>(node)) return variableIn(checker, call->callee);
    if (auto paren = checker.db.tree.tryAs<ast::Paren>(node)) return variableIn(checker, paren->inner);
    // A long chain leans to the left, and is walked without recursion.
    if (syntax.kind != NodeKind::Binary) return {};
    for (; checker.db[node].kind == NodeKind::Binary; node = checker.db.tree.as<ast::Binary>(node).left)
        if (NodeId found = variableIn(checker, checker.db.tree.as<ast::Binary>(node).right)) return found;
    return variableIn(checker, node);
}

} // namespace

ExprId checkRepeated(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Repeated>(node);
    bool isGuided = expected && db.library.hasItems(checker.solver.exposed(expected));
    TypeId item = isGuided ? db[checker.solver.exposed(expected)].args[0] : checker.fresh(syntax.range);
    Argument value{.checked = checker.checkAs(syntax.item, item)};

    if (NodeId variable = variableIn(checker, syntax.count)) {
        checker.check(variable);
        StringRef count = db.sources.text(checker.rangeOf(syntax.count));
        db.report(Diag::InvalidArrayLength, checker.rangeOf(syntax.count), count)
            .note("the length is part of the type, and `{}` is a variable", db[variable].text)
            .fix("use a constant, or make a list: `List.filled({}, {})`", count,
                 db.sources.text(checker.rangeOf(syntax.item)));
        return checker.error(syntax.range);
    }
    TypeId length = db.typeResolver.resolveLength(syntax.count, checker.decl);
    if (length == Types::Error) return checker.error(syntax.range);
    return buildCall(checker, {db.library.item(LibraryItem::RepeatedArray), {item, length}}, {value}, syntax.range);
}

ExprId buildArray(BodyChecker& checker, ListExpr items, TypeId expected, SourceRange range) {
    CompilerDB& db = checker.db;
    size_t count = items.items.size();
    if (!fitsArray(checker, expected, count, false, range)) return checker.error(range);
    TypeId type = db.library.arrayOf(db[expected].args[0], db.library.lengthType(count));
    return checker.body.add(type, range, std::move(items));
}

bool fitsArray(BodyChecker& checker, TypeId array, size_t count, bool hasRest, SourceRange range) {
    CompilerDB& db = checker.db;
    std::optional<uint64_t> length = db.library.countOf(checker.solver.shallow(db[array].args[1]));
    if (!length || count == *length || (hasRest && count < *length)) return true;
    db.report(Diag::ArrayItemCount, range, checker.solver.show(array), counted(*length, "item"), count)
        .fix("{}", count < *length ? "add the missing items; in a pattern, `..` stands for them"
                                   : "remove some items, or make the array longer");
    return false;
}

} // namespace jade
