// Statements whose value nobody uses. See discarded_values.h.

#include "frontend/check/forms/discarded_values.h"

#include "frontend/check/forms/operators.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The expression inside any parentheses and `meta`.
NodeId withoutWrappers(const SyntaxTree& tree, NodeId node) {
    if (auto paren = tree.tryAs<ast::Paren>(node)) return withoutWrappers(tree, paren->inner);
    if (auto meta = tree.tryAs<ast::Meta>(node)) return withoutWrappers(tree, meta->inner);
    return node;
}

bool hasStatementsInside(NodeKind kind) {
    return kind == NodeKind::Block || kind == NodeKind::If || kind == NodeKind::Match || kind == NodeKind::Try ||
           kind == NodeKind::With || kind == NodeKind::For;
}

/// The `-`, `(` or `[` that starts the statement `second`, if only a line break has kept it from continuing `first`.
std::optional<char> continuationBetween(const CompilerDB& db, NodeId first, NodeId second) {
    if (!first || !second) return std::nullopt;
    StringRef text = db.sources.text(db[second].range);
    if (text.empty() || !StringRef("-([").contains(text.front())) return std::nullopt;
    bool hasSemicolon = db.sources.text({db[first].range.end, db[second].range.begin}).ltrim().starts_with(";");
    return hasSemicolon ? std::nullopt : std::optional(text.front());
}

void explainLineBreak(Diagnostic& error, StringRef line, char continuation) {
    error.note("a line break ends a statement, so the `{}` that starts {} begins a new one", continuation, line);
    if (continuation == '-')
        error.fix("to subtract, move the `-` to the end of the line before it");
    else
        error.fix("to {}, move the `{}` to the end of the line before it", continuation == '(' ? "call" : "index",
                  continuation);
}

/// Whether an expression of this form is written only to compute its value, and not for an effect.
bool isOnlyValue(const Body& body, const Node& syntax, const Expr& value) {
    switch (syntax.kind) {
    case NodeKind::Name:
    case NodeKind::Path:
    case NodeKind::Literal:
    case NodeKind::Interpolation:
    case NodeKind::Tuple:
    case NodeKind::List:
    case NodeKind::Repeated:
    case NodeKind::Record:
    case NodeKind::StructLiteral:
    case NodeKind::MetaRecord:
    case NodeKind::Lambda:
    case NodeKind::Member:
    case NodeKind::MetaMember:
    case NodeKind::Bracket:
    case NodeKind::Unary:
    case NodeKind::Cast: return true;
    // `isValid || return` is written for the sake of its jump.
    case NodeKind::Binary: {
        auto operands = value.operands();
        return operands.empty() || !body[operands.back()].is<AbsurdExpr>();
    }
    // A variant or a newtype is built like a call.
    case NodeKind::Call: return value.is<AggregateExpr>();
    default: return false;
    }
}

/// The list literal that an expression such as `[a].first()` starts with. Absent if it starts with none.
NodeId leadingList(const SyntaxTree& tree, NodeId node) {
    while (node && tree[node].kind != NodeKind::List) {
        auto parts = tree.childrenOf(node);
        node = parts.empty() ? NodeId() : *parts.begin();
    }
    return node;
}

/// Whether the statement `next` would also make sense as the rest of `node`, which has a value of this type.
bool couldBeContinuedBy(BodyChecker& checker, NodeId next, NodeId node, TypeId type) {
    CompilerDB& db = checker.db;
    std::optional<char> continuation = continuationBetween(db, node, next);
    if (continuation == '(') return db[type].kind == TypeKind::Function;
    // What an imported package adds must not turn working code into an error.
    auto hasMember = [&](StringRef name) {
        auto found = checker.solver.findMembers(type, name, checker.decl);
        return !found.empty() && !found[0].isImported;
    };
    if (continuation == '[') {
        // An index is one expression, so `[]` and `[a, b]` can only be lists.
        NodeId list = leadingList(db.tree, next);
        bool isIndexable = db.library.hasItems(type) || hasMember("subscript");
        return isIndexable && list && db.tree.as<ast::List>(list).items.size() == 1;
    }
    return continuation == '-' &&
           (isNumberType(checker, type) || hasMember(db[db[protocolOfOperator(checker, Tok::Minus)].members[0]].name));
}

/// Whether `node` is the last statement of the declared function, or its whole body.
bool isLastOfFunction(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    NodeId code = db[checker.decl].kind == DeclKind::Function ? db.decls.definitionOf(checker.decl) : NodeId();
    if (!code) return false;
    auto statements = db.tree.tryAs<ast::Block>(code);
    return code == node || (statements && !statements->statements.empty() && statements->statements.back() == node);
}

void reportUnusedValue(BodyChecker& checker, NodeId node, TypeId type, Neighbours around) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    std::optional<char> fromPrevious = continuationBetween(db, around.previous, node);
    // One error is enough for a statement, and for the two halves of a broken line.
    if (db.diagnostics.hasErrorIn(checker.rangeOf(fromPrevious ? around.previous : node).to(checker.rangeOf(node))))
        return;

    const Node& syntax = db[withoutWrappers(db.tree, node)];
    Diagnostic& error = db.report(Diag::UnusedValue, checker.rangeOf(node), checker.quoted(checker.rangeOf(node)));
    bool endsFunction = isLastOfFunction(checker, node);
    bool isNamed = syntax.kind == NodeKind::Name || syntax.kind == NodeKind::Path || syntax.kind == NodeKind::Member;

    if (std::optional<char> toNext = continuationBetween(db, node, around.next)) {
        explainLineBreak(error, "the next line", *toNext);
    } else if (fromPrevious) {
        explainLineBreak(error, "this line", *fromPrevious);
    } else if (isNamed && db[type].kind == TypeKind::Function) {
        error.fix("call it: `{}({})`", db.sources.text(syntax.range), db[type].parameters().empty() ? "" : "...");
    } else if (syntax.kind == NodeKind::Binary && (syntax.op == Tok::AmpAmp || syntax.op == Tok::PipePipe)) {
        error.fix("to run the right side only in some cases, write an `if`");
    } else if (syntax.kind == NodeKind::Binary && syntax.op == Tok::EqualEqual) {
        error.fix("assign with `=`");
    } else if (!endsFunction && checker.scopes.function() == Body::Outermost &&
               solver.areAlike(type, checker.currentResult())) {
        error.fix("to leave the function with it, write `return` before it");
    } else if (!around.next && checker.scopes.function() != Body::Outermost &&
               solver.shallow(checker.currentResult()) == Types::Unit) {
        error.note("this lambda has to be a `{}`, which gives no value",
                   solver.show(checker.body[checker.scopes.function()].type));
    }
    bool isMain = db.modules.isMain(checker.decl);
    if (endsFunction && !fromPrevious && !ast::declaredType(db.tree, db[checker.decl].node) &&
        (!isMain || isNumberType(checker, type, db.items.integer)))
        error.fix("give `{}` a result: `-> {}`", db[checker.decl].name, isMain ? "i32" : solver.show(type));
    error.fix("if it is not needed, remove it; to evaluate it all the same, write `val _ =` before it");
}

} // namespace

ExprId checkDiscarded(BodyChecker& checker, NodeId node, Neighbours around) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    const Node& syntax = db[withoutWrappers(db.tree, node)];
    ExprId value = checker.check(node, hasStatementsInside(syntax.kind) ? Types::Unit : TypeId());
    TypeId type = checker.typeOf(value);
    if (type == Types::Unit || type == Types::Never || db[solver.resolve(type)].hasError) return value;

    if (db.is(type, db.items.result)) {
        db.report(Diag::DiscardedResult, checker.rangeOf(node), solver.show(type))
            .fix("handle it with `match`, pass it on with `?`, or write `val _ = ...` to ignore it");
    } else if (isOnlyValue(checker.body, syntax, checker.body[value]) ||
               couldBeContinuedBy(checker, around.next, node, type)) {
        reportUnusedValue(checker, node, type, around);
        solver.unify(type, Types::Error);
    } else if (solver.isLazyIterator(type)) {
        db.report(Diag::UnusedIterator, checker.rangeOf(node))
            .note("an iterator is lazy, so none of its functions would run")
            .fix("walk it with `for`, or end it with `.forEach(...)` or `.toList()`");
    }
    return value;
}

void refuseStrandedMinus(BodyChecker& checker, NodeId previous, NodeId node) {
    CompilerDB& db = checker.db;
    if (continuationBetween(db, previous, node) != '-' || db.diagnostics.hasErrorIn(checker.rangeOf(previous))) return;
    SourceRange range = checker.rangeOf(node);
    bool isSpaced = !db.sources.text(range).drop_front().take_while(llvm::isSpace).empty();
    bool isIndented =
        db.sources.position(range.begin).column > db.sources.position(checker.rangeOf(previous).begin).column;
    bool followsJump = db[previous].kind == NodeKind::Return || db[previous].kind == NodeKind::Throw;
    if (!isSpaced && !isIndented && !followsJump) return;
    Diagnostic& error = db.report(Diag::StrandedMinus, range);
    explainLineBreak(error, "this line", '-');
    if (!followsJump) error.fix("for a negative value, put no space after the `-`, and indent it like the line before");
}

} // namespace jade
