// A function's arguments as one tuple. See argument_tuples.h.

#include "frontend/check/meta_code/argument_tuples.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/write_backs.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/meta_code/meta_control.h"

namespace jade {
namespace {

/// Whether a parameter of this type and mode is moved into its call. The tuple has such a value in an `Option`.
bool isMovedIntoCall(BodyChecker& checker, TypeId parameter) {
    return checker.types.isOwn(parameter) && !checker.db.markers.isCopyable(checker.types.withoutMode(parameter));
}

TypeId tupleTypeFor(BodyChecker& checker, ArrayRef<TypeId> parameters) {
    TypeList items;
    for (TypeId parameter : parameters) {
        TypeId type = checker.types.withoutMode(parameter);
        items.push_back(isMovedIntoCall(checker, parameter) ? checker.types.nominal(checker.db.items.option, {type})
                                                            : type);
    }
    return checker.types.make(TypeKind::Tuple, items);
}

/// Evaluates the list in `.[parameters]`, and finds those parameters of the function type. Absent after an error.
std::optional<ArrayRef<TypeId>> findListedParameters(BodyChecker& checker, TypeId function, const ast::Call& syntax) {
    CompilerDB& db = checker.db;
    NodeId list = db.tree.as<ast::MetaMember>(syntax.callee).descriptor;
    ValueId value =
        evaluateNow(checker, list, {.expected = db.library.listOf(db.library.type(LibraryItem::TypeDescriptor))});
    if (!value) return std::nullopt;

    SmallVector<ValueId> listed = db.values.itemsOf(value);
    ArrayRef<TypeId> last = db[function].parameters().take_back(listed.size());
    auto describes = [&](ValueId descriptor, TypeId parameter) {
        return db.meta.describedBy(descriptor) == checker.solver.real(checker.types.withoutMode(parameter));
    };
    if (std::ranges::equal(listed, last, describes)) return last;

    auto show = [&](ValueId descriptor) { return db[db.values.fieldOf(descriptor, "name")].bytes.str(); };
    db.report(Diag::TypeMismatch, checker.rangeOf(list),
              fmt::format("the last parameters of `{}`", checker.solver.show(function)),
              fmt::format("`[{}]`", joined(listed, ", ", show)))
        .fix("write `db.type[F]().parameters`, where `F` is the function's type");
    return std::nullopt;
}

/// Checks the tuple of a call, which has to be `&variable` if the call can change it. Absent after an error.
ExprId checkTupleOfCall(BodyChecker& checker, NodeId node, ArrayRef<TypeId> parameters) {
    auto canChange = [&](TypeId parameter) {
        return checker.types.isInout(parameter) || isMovedIntoCall(checker, parameter);
    };
    TypeId type = tupleTypeFor(checker, parameters);
    bool isInout = checker.db[node].kind == NodeKind::Inout || llvm::any_of(parameters, canChange);
    size_t errorsBefore = checker.db.diagnostics.errorCount();
    ExprId tuple = checkArgument(checker, {node}, isInout ? checker.types.make(TypeKind::Inout, type) : type);
    if (isInout) refuseStoredItem(checker, tuple);
    bool hasFailed = checker.typeOf(tuple) == Types::Error || checker.db.diagnostics.errorCount() > errorsBefore;
    return hasFailed ? ExprId() : tuple;
}

} // namespace

bool hasArgumentCount(BodyChecker& checker, const ast::Call& syntax, size_t count, StringRef meaning) {
    if (syntax.arguments.size() == count) return true;
    checker.db
        .report(Diag::ArgumentCount, syntax.range, checker.quoted(checker.rangeOf(syntax.callee)),
                counted(count, "argument"), syntax.arguments.size())
        .note("{}", meaning);
    return false;
}

ExprId checkCallWithTuple(BodyChecker& checker, ExprId function, const ast::Call& syntax) {
    SourceRange range = syntax.range;
    TypeId type = checker.solver.resolve(revealType(checker, function, range));
    Arguments arguments = writtenArguments(syntax.arguments);
    auto listed = findListedParameters(checker, type, syntax);
    if (!listed || !hasArgumentCount(checker, syntax, checker.db[type].parameters().size() - listed->size() + 1,
                                     "the last one is a tuple with an item for each listed parameter"))
        return abandonCall(checker, arguments, range);
    NodeId written = arguments.pop_back_val().node;
    ExprId tuple = checkTupleOfCall(checker, written, *listed);
    if (!tuple) return abandonCall(checker, arguments, range);

    // The items are read from a variable. Any other tuple is put into one first, after the function has been computed.
    SourceRange at = checker.rangeOf(written);
    VariableId variable = checker.body.variableOf(tuple);
    ExprList steps;
    if (!variable && (!arguments.empty() || checker.db[written].kind == NodeKind::Inout)) {
        checker.db.report(Diag::Expected, at, "the name of a variable", checker.quoted(at))
            .note("a tuple needs a name if it has an `&`, or follows other arguments")
            .fix("put the tuple into a `var`, and pass that");
        return abandonCall(checker, arguments, range);
    }
    if (!variable) {
        VariableId callee = checker.scopes.declareHidden(type, range);
        variable = checker.scopes.declareHidden(checker.typeOf(tuple), at);
        steps = {bindVariable(checker, callee, function), bindVariable(checker, variable, tuple)};
        function = checker.scopes.use(callee, range);
    }

    for (auto [position, parameter] : llvm::enumerate(*listed))
        arguments.push_back(argumentInTuple(checker, variable, position, isMovedIntoCall(checker, parameter), at));
    steps.push_back(callValue(checker, function, std::move(arguments), range));
    return steps.size() == 1 ? steps.front() : checker.sequence(steps, range);
}

ExprId checkFunctionOverTuple(BodyChecker& checker, TypeId type, const ast::Call& syntax) {
    SourceRange range = syntax.range;
    const Type& function = checker.db[type];
    auto listed = findListedParameters(checker, type, syntax);
    if (!listed || !hasArgumentCount(checker, syntax, 1, "that is a function whose last parameter is the tuple"))
        return abandonCall(checker, writtenArguments(syntax.arguments), range);

    // The given code is like the new function, except that it has the tuple in place of the listed parameters.
    size_t leadingCount = function.parameters().size() - listed->size();
    TypeList parameters(function.parameters().take_front(leadingCount));
    parameters.push_back(checker.types.make(TypeKind::Inout, tupleTypeFor(checker, *listed)));
    TypeId codeType = checker.types.function(parameters, function.result(), function.row(), function.isSend);
    VariableId code = checker.scopes.declareHidden(codeType, range);
    ExprId binding = bindVariable(checker, code, checker.checkAs(syntax.arguments.front(), codeType));

    ExprId made = forwardingLambda(checker, type, range, [&](Arguments arguments) {
        SmallVector<VariableId> lent;
        for (const Argument& argument : llvm::drop_begin(arguments, leadingCount))
            lent.push_back(checker.body.variableOf(argument.checked));
        arguments.truncate(leadingCount);
        return lendAsTuple(checker, lent, function.result(), range, [&](VariableId tuple) {
            arguments.push_back({.checked = checker.scopes.use(tuple, range), .isImplicit = true});
            return callValue(checker, checker.scopes.use(code, range), arguments, range);
        });
    });
    return checker.sequence({binding, made}, range);
}

ExprId lendAsTuple(BodyChecker& checker, ArrayRef<VariableId> parameters, TypeId result, SourceRange range,
                   llvm::function_ref<ExprId(VariableId)> code) {
    CompilerDB& db = checker.db;
    LendExpr lend;
    TypeList items;
    for (VariableId parameter : parameters) {
        ExprId item = checker.scopes.use(parameter, range);
        TypeId type = checker.body[parameter].type;
        // A value that is moved into the call goes into an `Option`, since the code could pass the tuple on twice.
        if (checker.body[parameter].kind == VariableKind::OwnParameter && !db.markers.isCopyable(type))
            item =
                buildCall(checker, {db.decls.memberNamed(db.items.option, "Some"), {type}}, {{.checked = item}}, range);
        lend.arguments.push_back(item);
        items.push_back(checker.typeOf(item));
    }
    lend.tuple = checker.scopes.declareHidden(checker.types.make(TypeKind::Tuple, items), range, VariableKind::Var);
    lend.body = code(lend.tuple);
    return checker.body.add(result, range, std::move(lend));
}

Argument argumentInTuple(BodyChecker& checker, VariableId tuple, size_t position, bool isTaken, SourceRange range) {
    Argument item{.checked = buildFieldAt(checker, checker.scopes.use(tuple, range), position, range),
                  .isImplicit = true};
    if (!isTaken) return item;
    Instance take{checker.db.library.item(LibraryItem::TakeArgument),
                  {checker.shape(checker.typeOf(item.checked)).args[0]}};
    return {.checked = buildCall(checker, take, {item}, range), .isImplicit = true};
}

} // namespace jade
