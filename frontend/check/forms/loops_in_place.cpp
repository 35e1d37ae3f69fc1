// `for pattern in &place`. See loops_in_place.h.

#include "frontend/check/forms/loops_in_place.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/loops.h"
#include "frontend/check/forms/mutation.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/subjects.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/places.h"

namespace jade {
namespace {

/// Gives up on a loop whose error has been reported, but looks for further mistakes in its body.
ExprId abandonLoop(BodyChecker& checker, const ast::For& syntax, Subject subject) {
    bindToSubject(checker, checkPattern(checker, syntax.pattern, Types::Error, VariableKind::Var), subject);
    Loop loop{.label = syntax.label};
    checkLoopBody(checker, syntax.body, loop);
    return checker.error(syntax.range);
}

ExprId checkLoopOverItems(BodyChecker& checker, const ast::For& syntax, Subject list, TypeId item) {
    PatternId pattern = checkPattern(checker, syntax.pattern, item, VariableKind::Val);
    bindToSubject(checker, pattern, list);
    Loop loop{.label = syntax.label};
    ExprId code = checkLoopBody(checker, syntax.body, loop);
    return checker.body.add(Types::Unit, syntax.range,
                            ForListExpr{.pattern = pattern, .list = list.value, .body = code, .isInout = true});
}

/// `match &place { pattern => code }`
ExprId lendTo(Body& body, ExprId place, PatternId pattern, ExprId code, SourceRange range) {
    ExprId arm = body.add(Types::Unit, range, ArmExpr{.pattern = pattern, .body = code});
    return body.add(Types::Unit, range,
                    MatchExpr{.subject = place, .arms = {arm}, .isInout = true, .isIrrefutable = true});
}

/// `for (key, value) in &place { code }` becomes:
///
///     match &place { map =>
///         for position in 0..positionCount(map) {
///             if val Some(key) = keyAtPosition(map, position) {
///                 match &valueAtPosition(&map, position) { value => code }
ExprId checkLoopOverEntries(BodyChecker& checker, const ast::For& syntax, Subject subject, TypeId type) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    SourceRange range = body[subject.value].range;
    TypeList keyAndValue(db[type].args);
    if (db[syntax.pattern].kind != NodeKind::Tuple) {
        db.report(Diag::NoItemsInPlace, checker.rangeOf(syntax.pattern), checker.solver.show(type))
            .note("the values of a map can be changed, but not its keys")
            .fix("write `for (key, value) in &{}`", db.sources.text(range));
        return abandonLoop(checker, syntax, subject);
    }

    VariableId map = checker.scopes.declareHidden(type, range);
    PatternId wholeMap = bindingPattern(checker, map);
    bindToSubject(checker, wholeMap, subject);
    VariableId position = checker.scopes.declareHidden(Types::I64, range);
    auto call = [&](LibraryItem function) {
        Arguments arguments{{.checked = checker.scopes.use(map, range), .isImplicit = true}};
        if (function != LibraryItem::MapPositions)
            arguments.push_back({.checked = checker.scopes.use(position, range)});
        return checker.statement(
            [&] { return buildCall(checker, {db.library.item(function), keyAndValue}, arguments, range); });
    };
    ExprId count = call(LibraryItem::MapPositions);
    ExprId key = call(LibraryItem::MapKeyAt);
    ExprId pointer = call(LibraryItem::MapValueAt);
    PatternId entry =
        checkPattern(checker, syntax.pattern, checker.types.make(TypeKind::Tuple, keyAndValue), VariableKind::Val);
    if (!body[entry].is<FieldsPattern>() || !body[pointer].is<CallExpr>()) return abandonLoop(checker, syntax, subject);

    SubscriptExpr valuePlace{std::move(body.as<CallExpr>(pointer))};
    body[pointer].payload = std::move(valuePlace);
    body[pointer].type = keyAndValue[1];
    PatternId keyPattern = body[entry].parts()[0];
    PatternId valuePattern = body[entry].parts()[1];
    body.forEachBinding(keyPattern, [&](VariableId name) { body[name].readOnlyBecause = "it is a key of the map"; });
    bindToSubject(checker, valuePattern, {pointer, true});

    Loop loop{.label = syntax.label};
    ExprId code = lendTo(body, pointer, valuePattern, checkLoopBody(checker, syntax.body, loop), syntax.range);
    PatternId some = body.add(checker.typeOf(key), body[keyPattern].range, VariantPattern{SomeVariant, {keyPattern}});
    ExprId isEntry = body.add(Types::Bool, range, TestExpr{.pattern = some, .subject = key, .isForLoop = true});
    ExprId round = body.add(Types::Unit, syntax.range, IfExpr{.branches = {{isEntry, code}}});
    ExprId rounds = body.add(Types::Unit, syntax.range,
                             ForRangeExpr{.pattern = bindingPattern(checker, position),
                                          .from = checker.number(Types::I64, 0, range),
                                          .to = count,
                                          .body = round});
    return lendTo(body, subject.value, wholeMap, rounds, syntax.range);
}

/// The loop becomes `while val Some(pattern) = place.next() { ... }`, where the indices in the place, and a call that
/// it starts with, are evaluated only once.
ExprId checkLoopOverIterator(BodyChecker& checker, const ast::For& syntax, ExprId place) {
    Body& body = checker.body;
    SourceRange range = body[place].range;
    ExprList steps;
    if (ExprId root = body.rootOf(place); !body.variableOf(root)) {
        VariableId object = checker.scopes.declareHidden(checker.typeOf(root), body[root].range);
        steps.push_back(bindVariable(checker, object, root));
        body[stepsOf(body, place).front()].setBase(checker.scopes.use(object, body[root].range));
    }
    evaluateIndices(checker, place, steps);
    ExprId next =
        checker.statement([&] { return callProtocol(checker, checker.db.items.iterator, "next", place, {}, range); });
    return checkRoundsOfIterator(checker, syntax, steps, next);
}

} // namespace

ExprId checkForInPlace(BodyChecker& checker, const ast::For& syntax) {
    CompilerDB& db = checker.db;
    auto lent = db.tree.as<ast::Inout>(syntax.subject);
    Subject subject;
    checker.statement([&] {
        subject = lendPlace(checker, checker.check(lent.inner));
        return subject.value;
    });
    TypeId type = revealForLoop(checker, subject.value, lent.range);
    bool isPlace = checker.body[subject.value].isStep() || checker.body.variableOf(subject.value);
    if (type == Types::Error || !isPlace || db.diagnostics.hasErrorIn(lent.range))
        return abandonLoop(checker, syntax, subject);

    if (db.library.hasItems(type))
        return withSubjectMarked(checker, subject, checkLoopOverItems(checker, syntax, subject, db[type].args[0]));
    if (db.is(type, LibraryItem::Map))
        return withSubjectMarked(checker, subject, checkLoopOverEntries(checker, syntax, subject, type));
    if (checker.solver.mayProvide(type, db.items.iterator))
        return checkLoopOverIterator(checker, syntax, subject.value);

    db.report(Diag::NoItemsInPlace, lent.range, checker.solver.show(type))
        .note("`for ... in &` takes a list, a map, or a value that provides `Iterator`")
        .fix("remove the `&`, and build a new value from the items");
    return abandonLoop(checker, syntax, subject);
}

} // namespace jade
