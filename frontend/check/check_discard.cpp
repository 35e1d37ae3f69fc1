// Statements whose value nobody uses. A call may be made for its effects alone, but a name, a literal or the result
// of an operator is a slip. Most often, a line that was meant to continue the one before is a statement of its own:
//
//     price
//         - discount

#include "frontend/check/body_checker.h"

namespace jade {
namespace {

/// The expression inside any parentheses and `meta`.
NodeId withoutWrappers(const SyntaxTree& tree, NodeId node) {
    while (tree[node].kind == NodeKind::Paren || tree[node].kind == NodeKind::Meta) node = tree[node].children[0];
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

/// Whether computing its value is all that an expression is written for.
bool isOnlyValue(const Body& body, const Node& syntax, const Expr& value) {
    switch (syntax.kind) {
    case NodeKind::Name:
    case NodeKind::Path:
    case NodeKind::Literal:
    case NodeKind::Interpolation:
    case NodeKind::Tuple:
    case NodeKind::List:
    case NodeKind::Record:
    case NodeKind::StructLiteral:
    case NodeKind::MetaRecord:
    case NodeKind::Lambda:
    case NodeKind::Member:
    case NodeKind::MetaMember:
    case NodeKind::Bracket:
    case NodeKind::Unary:
    case NodeKind::Cast: return true;
    // `isValid || return` is written for its jump.
    case NodeKind::Binary: return value.operands.empty() || body[value.operands.back()].kind != ExprKind::Absurd;
    // A variant or a newtype is built like a call.
    case NodeKind::Call: return value.kind == ExprKind::Aggregate;
    default: return false;
    }
}

} // namespace

ExprId BodyChecker::checkDiscarded(NodeId node, Neighbours around) {
    const Node& syntax = db_[withoutWrappers(db_.tree, node)];
    ExprId value = check(node, hasStatementsInside(syntax.kind) ? Types::Unit : TypeId());
    TypeId type = typeOf(value);
    if (type == Types::Unit || type == Types::Never || db_[solver_.resolve(type)].hasError) return value;

    if (db_.is(type, db_.items.result)) {
        db_.report(Diag::DiscardedResult, rangeOf(node), solver_.show(type))
            .fix("handle it with `match`, pass it on with `?`, or write `val _ = ...` to ignore it");
    } else if (isOnlyValue(body_, syntax, body_[value]) || couldBeContinuedBy(around.next, node, type)) {
        reportUnusedValue(node, type, around);
        solver_.unify(type, Types::Error);
    }
    return value;
}

/// Whether the statement `next` would also make sense as the rest of `node`, which has a value of this type.
bool BodyChecker::couldBeContinuedBy(NodeId next, NodeId node, TypeId type) {
    std::optional<char> continuation = continuationBetween(db_, node, next);
    if (continuation == '(') return db_[type].kind == TypeKind::Function;
    // What an imported package adds must not turn working code into an error.
    auto hasMember = [&](StringRef name) {
        auto found = solver_.findMembers(type, name, decl_);
        return !found.empty() && !found[0].isImported;
    };
    if (continuation == '[') {
        // An index is one expression, so `[]` and `[a, b]` can only be lists.
        NodeId list = next;
        while (db_[list].kind != NodeKind::List && !db_[list].children.empty()) list = db_[list].children[0];
        bool isIndexable = db_.is(type, db_.items.list) || hasMember("subscript");
        return isIndexable && db_[list].children.size() == 1;
    }
    return continuation == '-' && (isNumber(type) || hasMember(db_[db_[protocolFor(Tok::Minus)].members[0]].name));
}

void BodyChecker::reportUnusedValue(NodeId node, TypeId type, Neighbours around) {
    std::optional<char> fromPrevious = continuationBetween(db_, around.previous, node);
    // One error is enough for a statement, and for the two halves of a broken line.
    if (db_.diagnostics.hasErrorIn(rangeOf(fromPrevious ? around.previous : node).to(rangeOf(node)))) return;

    const Node& syntax = db_[withoutWrappers(db_.tree, node)];
    Diagnostic& error = db_.report(Diag::UnusedValue, rangeOf(node), quoted(rangeOf(node)));
    const Node& owner = db_[db_[decl_].node];
    NodeId code = db_[decl_].kind == DeclKind::Function ? db_.decls.definitionOf(decl_) : NodeId();
    bool endsFunction =
        code && (code == node || (db_[code].kind == NodeKind::Block && db_[code].children.back() == node));
    bool isNamed = syntax.kind == NodeKind::Name || syntax.kind == NodeKind::Path || syntax.kind == NodeKind::Member;

    if (std::optional<char> toNext = continuationBetween(db_, node, around.next)) {
        explainLineBreak(error, "the next line", *toNext);
    } else if (fromPrevious) {
        explainLineBreak(error, "this line", *fromPrevious);
    } else if (isNamed && db_[type].kind == TypeKind::Function) {
        error.fix("call it: `{}({})`", db_.sources.text(syntax.range), db_[type].parameters().empty() ? "" : "...");
    } else if (syntax.kind == NodeKind::Binary && (syntax.op == Tok::AmpAmp || syntax.op == Tok::PipePipe)) {
        error.fix("to run the right side only in some cases, write an `if`");
    } else if (syntax.kind == NodeKind::Binary && syntax.op == Tok::EqualEqual) {
        error.fix("assign with `=`");
    } else if (!endsFunction && lambda_ == Body::Outermost && solver_.show(type) == solver_.show(currentResult())) {
        error.fix("to leave the function with it, write `return` before it");
    } else if (!around.next && lambda_ != Body::Outermost && solver_.shallow(currentResult()) == Types::Unit) {
        error.note("this lambda has to be a `{}`, which gives no value", solver_.show(body_[lambda_].type));
    }
    bool isMain = db_.modules.isMain(decl_);
    if (endsFunction && !fromPrevious && !owner.children[4] && (!isMain || isNumber(type, db_.items.integer)))
        error.fix("give `{}` a result: `-> {}`", db_[decl_].name, isMain ? "i32" : solver_.show(type));
    error.fix("if it is not needed, remove it; to evaluate it all the same, write `val _ =` before it");
}

/// A `-` that starts the last line of a block gives that block its value, so nothing is unused in
///
///     total = price
///         - discount
///
/// What tells this from a negative result is its layout, or that the line before has left the block.
void BodyChecker::refuseStrandedMinus(NodeId previous, NodeId node) {
    if (continuationBetween(db_, previous, node) != '-' || db_.diagnostics.hasErrorIn(rangeOf(previous))) return;
    SourceRange range = rangeOf(node);
    bool isSpaced = !db_.sources.text(range).drop_front().take_while(llvm::isSpace).empty();
    bool isIndented = db_.sources.position(range.begin).column > db_.sources.position(rangeOf(previous).begin).column;
    bool followsJump = db_[previous].kind == NodeKind::Return || db_[previous].kind == NodeKind::Throw;
    if (!isSpaced && !isIndented && !followsJump) return;
    Diagnostic& error = db_.report(Diag::StrandedMinus, range);
    explainLineBreak(error, "this line", '-');
    if (!followsJump) error.fix("for a negative value, put no space after the `-`, and indent it like the line before");
}

} // namespace jade
