// Loops, with their `break` and `continue`. See loops.h.

#include "frontend/check/forms/loops.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/loops_in_place.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/subjects.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The node that builds the subject, if that is written as `from..to` or `from..=to` over integers. Otherwise null.
const AggregateExpr* asIntegerRange(BodyChecker& checker, ExprId subject, TypeId type) {
    CompilerDB& db = checker.db;
    const auto* range = checker.body[subject].tryAs<AggregateExpr>();
    if (!range || (!db.is(type, db.items.range) && !db.is(type, db.items.closedRange))) return nullptr;
    bool isInOrder = range->fields.size() == 2 && range->fields[0].slot == 0;
    return isInOrder && isNumberType(checker, db[type].args[0], db.items.integer) ? range : nullptr;
}

/// The iterator over the subject of a `for`: the subject itself, or the result of its `iterator()`.
ExprId iteratorOf(BodyChecker& checker, ExprId subject, SourceRange range) {
    CompilerDB& db = checker.db;
    if (checker.solver.mayProvide(checker.typeOf(subject), db.items.iterator)) return subject;
    if (checker.solver.mayProvide(checker.typeOf(subject), db.items.iterable))
        return callProtocol(checker, db.items.iterable, "iterator", subject, {}, range);

    Diagnostic& wrong = db.report(Diag::NotIterable, range, checker.solver.show(checker.typeOf(subject)));
    if (checker.typeOf(subject) == db.library.strType())
        wrong.fix("walk its `chars()`, `bytes()` or `lines()`");
    else if (isNumberType(checker, checker.typeOf(subject)))
        wrong.fix("write a range: `0..{}`", db.sources.text(range));
    else
        wrong.note("`for` takes a list, a range, or a value that provides `Iterator`");
    return checker.error(range);
}

/// The loop becomes `{ var cursor = subject.iterator(); while val Some(pattern) = cursor.next() { ... } }`.
ExprId checkIteration(BodyChecker& checker, const ast::For& syntax, ExprId subject) {
    SourceRange range = checker.rangeOf(syntax.subject);
    ExprId next;
    ExprId start = checker.statement([&] {
        ExprId iterator = iteratorOf(checker, subject, range);
        VariableId cursor = checker.scopes.declareHidden(checker.typeOf(iterator), range, VariableKind::Var);
        next = callProtocol(checker, checker.db.items.iterator, "next", checker.scopes.use(cursor, range), {}, range);
        return bindVariable(checker, cursor, iterator);
    });
    return checkRoundsOfIterator(checker, syntax, {start}, next);
}

/// `word` is the `break` or `continue` before the label.
void reportUnknownLabel(BodyChecker& checker, NodeId label, StringRef word) {
    CompilerDB& db = checker.db;
    StringRef name = db[label].text;
    SmallVector<StringRef> labels;
    for (const Loop* loop = checker.scopes.loop(); loop; loop = loop->outer)
        if (loop->label) labels.push_back(db[loop->label].text);
    Diagnostic& error = db.report(Diag::UnknownLoop, db[label].range, word, name).suggest(name, labels);
    if (checker.scopes.lookup(name))
        error.note("a loop has no value").fix("assign the value to a `var` before the `{}`", word);
    else if (checker.scopes.function() != Body::Outermost && !checker.scopes.loop())
        error.note("a jump cannot leave a lambda or a local function");
    else
        error.fix("write the label before the loop: `{}: for ...`", name);
}

} // namespace

ExprId checkLoopBody(BodyChecker& checker, NodeId node, Loop& loop) {
    if (SourceRange label = loop.label ? checker.rangeOf(loop.label) : SourceRange())
        checker.db.mentions.add({.range = label, .origin = label});
    return checker.scopes.withinLoop(loop, [&] { return checkBranch(checker, node, Types::Unit); });
}

ExprId checkRoundsOfIterator(BodyChecker& checker, const ast::For& syntax, ExprList steps, ExprId next) {
    Body& body = checker.body;
    TypeId option = checker.typeOf(next);
    PatternId item = checkPattern(checker, syntax.pattern, option == Types::Error ? option : checker.db[option].args[0],
                                  VariableKind::Val);
    PatternId some = body.add(option, checker.rangeOf(syntax.pattern), VariantPattern{SomeVariant, {item}});
    ExprId test = body.add(Types::Bool, checker.rangeOf(syntax.pattern),
                           TestExpr{.pattern = some, .subject = next, .isForLoop = true});

    Loop loop{.label = syntax.label};
    ExprId code = checkLoopBody(checker, syntax.body, loop);
    steps.push_back(body.add(Types::Unit, syntax.range, WhileExpr{test, code}));
    ExprId whole = checker.block(steps, false, syntax.range);
    body.as<BlockExpr>(whole).isForLoop = true;
    return whole;
}

ExprId checkWhile(BodyChecker& checker, NodeId node) {
    auto syntax = checker.db.tree.as<ast::While>(node);
    Scopes::Block scope(checker.scopes);
    Loop loop{.label = syntax.label};
    ExprId condition = checkCondition(checker, syntax.condition);
    ExprId code = checkLoopBody(checker, syntax.body, loop);
    bool isEndless = checker.db[syntax.condition].op == Tok::True && !loop.hasBreak;
    return checker.body.add(isEndless ? Types::Never : Types::Unit, syntax.range, WhileExpr{condition, code});
}

ExprId checkFor(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::For>(node);
    Scopes::Block scope(checker.scopes);
    if (db[syntax.subject].kind == NodeKind::Inout) return checkForInPlace(checker, syntax);
    ExprId subject = checker.statement([&] { return checker.check(syntax.subject); });
    TypeId type = revealForLoop(checker, subject, checker.rangeOf(syntax.subject));
    const AggregateExpr* range = asIntegerRange(checker, subject, type);
    if (!range && !db.library.hasItems(type)) return checkIteration(checker, syntax, subject);

    Loop loop{.label = syntax.label};
    PatternId item = checkPattern(checker, syntax.pattern, db[type].args[0], VariableKind::Val);
    bindToSubject(checker, item, {subject});
    ExprId code = checkLoopBody(checker, syntax.body, loop);
    if (!range) return checker.body.add(Types::Unit, syntax.range, ForListExpr{item, subject, code});
    return checker.body.add(Types::Unit, syntax.range,
                            ForRangeExpr{.pattern = item,
                                         .from = range->fields[0].value,
                                         .to = range->fields[1].value,
                                         .includesEnd = db.is(type, db.items.closedRange),
                                         .body = code});
}

ExprId checkLoopJump(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Jump>(node);
    bool isBreak = syntax.kind == NodeKind::Break;
    StringRef word = isBreak ? "break" : "continue";
    auto isTarget = [&](const Loop& loop) {
        return !loop.isDefer && (!syntax.label || (loop.label && db[loop.label].text == db[syntax.label].text));
    };

    uint32_t depth = 0;
    bool leavesDefer = false;
    Loop* loop = checker.scopes.loop();
    for (; loop && !isTarget(*loop); loop = loop->outer) {
        leavesDefer |= loop->isDefer;
        ++depth;
    }

    if (loop && syntax.label)
        db.mentions.add({.range = checker.rangeOf(syntax.label), .origin = checker.rangeOf(loop->label)});
    if (loop && leavesDefer)
        db.report(Diag::LeavesDefer, syntax.range, fmt::format("`{}`", word))
            .fix("to skip the rest of the block, put that rest in an `if`");
    else if (loop)
        loop->hasBreak |= isBreak;
    else if (syntax.label)
        reportUnknownLabel(checker, syntax.label, word);
    else
        db.report(Diag::JumpOutside, syntax.range, word, "a loop");
    return isBreak ? checker.body.add(Types::Never, syntax.range, BreakExpr{depth})
                   : checker.body.add(Types::Never, syntax.range, ContinueExpr{depth});
}

} // namespace jade
