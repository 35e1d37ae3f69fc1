// A function whose refinements run code around it. See wrappers.h.

#include "frontend/check/meta_code/wrappers.h"

#include "frontend/check/check_body.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/argument_tuples.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

SourceRange rangeOfRefinements(BodyChecker& checker) {
    return checker.rangeOf(ast::refinementsOf(checker.db.tree, checker.db[checker.decl].node).node);
}

/// Declares a copy of the function that has the written code, and calls it with the items of the tuple `arguments`.
ExprId callUnwrapped(BodyChecker& checker, VariableId arguments, ArrayRef<VariableId> parameters) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    Decl inner = db[checker.decl];
    SourceRange range = rangeOfRefinements(checker);
    inner.parent = checker.decl;
    inner.name = "body";
    Arguments given;
    for (auto [position, parameter] : llvm::enumerate(parameters)) {
        bool isInOption = db[body[arguments].type].args[position] != body[parameter].type;
        given.push_back(argumentInTuple(checker, arguments, position, isInOption, range));
    }
    DeclId wrapped = db.decls.addUnnamed(std::move(inner));
    db.stableNames.nameGeneratedInCode(wrapped, checker.typeArguments());
    return buildCall(checker, {wrapped, checker.typeArguments()}, given, range);
}

} // namespace

ExprId checkWrapper(BodyChecker& checker, ArrayRef<ValueId> consumers, const Lambda& function) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    const Decl& decl = db[checker.decl];
    SourceRange range = rangeOfRefinements(checker);
    auto refuse = [&](ValueId consumer) -> Diagnostic& {
        return db.report(Diag::CannotWrap, range, db.printer.show(db[consumer].type), decl.name);
    };
    if (db.modules.isMain(checker.decl)) {
        refuse(consumers[0]).fix("move its code into another function, and refine that");
        return checkDefinition(checker, body.resultType);
    }

    TypeId row = db[function.type].row();
    DeclId protocol = db.library.item(LibraryItem::MetaConsumer);
    auto layers = [&](this auto& self, ArrayRef<ValueId> rest, VariableId arguments) -> ExprId {
        if (rest.empty()) return callUnwrapped(checker, arguments, function.parameters);
        TypeId consumer = db[rest[0]].type;
        TypeId tuple = body[arguments].type;
        TypeId next = checker.types.function(checker.types.make(TypeKind::Inout, tuple), body.resultType, row);
        ExprId inner = forwardingLambda(checker, next, range, [&](Arguments given) {
            return self(rest.drop_front(), body.variableOf(given[0].checked));
        });
        if (checker.solver.solve(consumer, checker.types.nominal(protocol, {tuple, body.resultType, row})) ==
            Verdict::No) {
            Diagnostic& wrong =
                refuse(rest[0]).note("the function would need a `MetaConsumer[{}, {}, {}]`", db.printer.show(tuple),
                                     db.printer.show(body.resultType), db.printer.show(row));
            for (DeclId provide : db.provides.matching(consumer, protocol))
                wrong.label(db[provide].range, "it provides this");
            return checker.error(range);
        }
        Instance through{
            db.library.item(LibraryItem::CallThrough),
            {checker.types.nominal(checker.decl, checker.typeArguments()), consumer, tuple, body.resultType, row}};
        return buildCall(checker, through,
                         {{.checked = buildKnownValue(checker, rest[0], range)},
                          {.checked = checker.text(decl.name, range)},
                          {.checked = inner},
                          {.checked = checker.scopes.use(arguments, range), .isImplicit = true}},
                         range);
    };

    return lendAsTuple(checker, function.parameters, body.resultType, range,
                       [&](VariableId arguments) { return layers(consumers, arguments); });
}

} // namespace jade
