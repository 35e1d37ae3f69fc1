// Lambdas. A named function as a value, and a function with a wider row, become lambdas too.

#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// A function that only borrows a value can stand for one that is handed it: the lambda in between drops the value.
TypeList ownedWhereExpected(Types& types, ArrayRef<TypeId> parameters, const Type& expected) {
    TypeList adapted(parameters);
    if (expected.kind != TypeKind::Function) return adapted;
    for (auto [parameter, wanted] : llvm::zip(adapted, expected.parameters()))
        if (types.isOwn(wanted) && types.withoutMode(parameter) == parameter)
            parameter = types.make(TypeKind::Own, parameter);
    return adapted;
}

} // namespace

LambdaId BodyChecker::defineFunction(TypeId type, SourceRange range, llvm::function_ref<ExprId(Lambda&)> code) {
    LambdaId id = body_.lambdas.add({type, range, lambda_});
    llvm::SaveAndRestore inLambda(lambda_, id);
    llvm::SaveAndRestore<Loop*> inLoop(loop_, nullptr);
    NameScope scope(*this);
    Supplier own{.lambda = id};
    for (TypeId entry : db_[types_.row(solver_.resolve(db_[type].row()))].args)
        if (!solver_.unknown(entry)) own.supplies.push_back({entry, supply(entry)});
    suppliers_.push_back(own);
    body_[id].code = code(body_[id]);
    body_[id].supplies = suppliers_.back().supplies;
    suppliers_.pop_back();
    return id;
}

ExprId BodyChecker::closureOf(LambdaId lambda) {
    ExprId id = add(ExprKind::Lambda, body_[lambda].type, body_[lambda].range);
    body_[id].lambda = lambda;
    return id;
}

ExprId BodyChecker::checkLambda(NodeId node, TypeId expected) {
    auto [group, code] = db_[node].parts<2>();
    SourceRange range = rangeOf(node);
    ArrayRef<NodeId> written = db_.tree.items(group);
    const Type& guide = shape(expected ? expected : Types::Unit);
    bool isGuided = guide.kind == TypeKind::Function && guide.parameters().size() == written.size();
    bool isLost = guide.kind == TypeKind::Error || (guide.kind == TypeKind::Function && !isGuided);
    if (isLost && guide.kind == TypeKind::Function)
        db_.report(Diag::LambdaArity, rangeOf(group), counted(guide.parameters().size(), "parameter"), written.size())
            .note("it has to be a `{}`", solver_.show(expected));
    if (isLost) solver_.unify(expected, Types::Error);

    TypeList parameters;
    for (auto [position, parameter] : llvm::enumerate(written)) {
        const Node& syntax = db_[parameter];
        auto [name, annotation, fallback] = syntax.parts<3>();
        if (fallback) db_.report(Diag::InvalidDeclaration, syntax.range, "a lambda's parameter has no default");
        TypeId type = annotation ? resolveType(annotation) : isLost || !name ? Types::Error : fresh(syntax.range);
        // A lambda that is handed a value need not say so.
        bool isOwn = syntax.modifiers.isOwn || (isGuided && types_.isOwn(guide.args[position]));
        parameters.push_back(syntax.modifiers.isInout ? types_.make(TypeKind::Inout, type)
                             : isOwn                  ? types_.make(TypeKind::Own, type)
                                                      : type);
        if (!isGuided || solver_.unify(parameters.back(), guide.args[position])) continue;
        db_.report(Diag::TypeMismatch, syntax.range,
                   fmt::format("a parameter of type `{}`", solver_.show(guide.args[position])),
                   fmt::format("`{}`", db_.sources.text(syntax.range)));
        parameters.back() = guide.args[position];
        solver_.unify(type, Types::Error);
    }
    TypeId ownRow = isGuided ? TypeId() : solver_.fresh(Unknown::Row, range);
    TypeId result = isGuided ? guide.result() : isLost ? Types::Error : fresh(range);
    TypeId type = isGuided ? solver_.exposed(expected) : types_.function(parameters, result, types_.row(ownRow));

    LambdaId lambda = defineFunction(type, range, [&](Lambda& function) {
        for (auto [parameter, parameterType] : llvm::zip(written, parameters)) {
            const Node& name = db_[db_[parameter].children.empty() ? parameter : db_[parameter].children[0]];
            for (VariableId earlier : function.parameters)
                if (body_[earlier].name == name.text && name.text != "_")
                    db_.report(Diag::DuplicateName, name.range, name.text);
            function.parameters.push_back(declare(name.text, types_.withoutMode(parameterType), name.range,
                                                  kindOfParameter(types_, parameterType)));
        }
        return checkBranch(code, result);
    });
    // Among the items of a list or the branches of an `if`, a later lambda may still add to the row.
    if (ownRow && !expected) solver_.closeRow(ownRow);
    if (isLost) return error(range);
    return closureOf(lambda);
}

ExprId BodyChecker::forwarder(TypeId type, SourceRange range, llvm::function_ref<ExprId(Arguments)> call) {
    LambdaId lambda = defineFunction(type, range, [&](Lambda& function) {
        Arguments arguments;
        for (TypeId parameter : db_[type].parameters()) {
            function.parameters.push_back(
                hidden(types_.withoutMode(parameter), range, kindOfParameter(types_, parameter)));
            arguments.push_back(
                {.checked = use(function.parameters.back(), range), .isImplicit = types_.isInout(parameter)});
        }
        return coerce(call(arguments), db_[type].result());
    });
    return closureOf(lambda);
}

ExprId BodyChecker::functionValue(const Instance& function, SourceRange range, TypeId expected) {
    const Decl& decl = db_[function.decl];
    if (db_.modules.isMain(function.decl)) db_.report(Diag::MainIsNoValue, range);
    if (db_.modules.isMain(function.decl) || decl.modifiers.isBroken) return error(range);
    const Type& guide = shape(expected ? expected : Types::Unit);
    TypeList parameters;
    for (DeclId member : decl.members) {
        TypeId type = types_.substitute(db_.signatures.typeOf(member), function.args);
        // A function that keeps a `Copyable` value can be lent one, and copies it. A variant keeps its payload.
        bool isKept = db_[member].modifiers.isOwn || decl.kind != DeclKind::Function;
        TypeId known = solver_.resolve(type);
        bool mustOwn = isKept && !db_[known].hasVariables && !db_.markers.isCopyable(known);
        parameters.push_back(mustOwn ? types_.make(TypeKind::Own, type) : type);
    }
    parameters = ownedWhereExpected(types_, parameters, guide);
    TypeId result = types_.substitute(db_.signatures.typeOf(function.decl), function.args);
    if (decl.kind == DeclKind::Function) result = db_[result].result();

    // Where it fits what is expected, it takes that very type, and with it that row.
    TypeId ownRow = solver_.fresh(Unknown::Row, range);
    TypeId type = types_.function(parameters, result, types_.row(ownRow));
    if (guide.kind == TypeKind::Function) {
        if (solver_.unify(types_.function(parameters, result, guide.row(), guide.isSend), expected))
            type = solver_.exposed(expected);
    }
    ExprId lambda =
        forwarder(type, range, [&](Arguments arguments) { return call(function, std::move(arguments), range); });
    solver_.closeRow(ownRow);
    return lambda;
}

/// Where two entries of a row are specialised to the same one, only their order tells them apart. So if the other
/// side has two such entries the other way round, a lambda in between swaps them.
ExprId BodyChecker::reorder(ExprId function, TypeId declared, ArrayRef<TypeId> args, bool goesIn) {
    TypeId type = typeOf(function);
    if (db_[declared].kind != TypeKind::Function || db_[type].kind != TypeKind::Function) return function;
    TypeList order = entriesInOrder(types_, declared, solver_.resolveAll(args));
    if (swappedPairs(types_, order).empty() ||
        llvm::any_of(order, [&](TypeId entry) { return db_[entry].hasVariables; }))
        return function;

    SourceRange range = body_[function].range;
    VariableId original = hidden(type, range);
    ExprId binding = bind(original, function);
    ExprId adapter = forwarder(type, range, [&](Arguments arguments) {
        ExprId inner = callValue(use(original, range), std::move(arguments), range);
        auto positionOf = [&](const Need& need) { return llvm::find(order, solver_.resolve(need.entry)); };
        if (!goesIn) std::ranges::stable_sort(body_[inner].needs, {}, positionOf);
        return inner;
    });
    if (goesIn) body_[body_[adapter].lambda].rowOrder = order;
    ExprId adapted = sequence({binding, adapter}, range);
    body_[goesIn ? adapted : function].isReordered = true;
    return adapted;
}

ExprId BodyChecker::widen(ExprId function, TypeId expected) {
    SourceRange range = body_[function].range;
    TypeId actual = solver_.resolve(typeOf(function));
    const Type& from = db_[actual];
    const Type& to = db_[expected];
    if (actual == solver_.resolve(expected)) return function;

    auto isOpen = [&](TypeId entry) { return solver_.unknown(entry) || db_[entry].hasError; };
    ArrayRef<TypeId> allowed = db_[solver_.resolve(to.row())].args;
    const auto* excess = llvm::find_if(db_[from.row()].args, [&](TypeId entry) {
        // Which entry serves which is left to the call in the lambda below, which refuses to guess.
        auto mayServe = [&](TypeId other) {
            return isOpen(other) || solver_.hidesRealType(other) ||
                   solver_.couldUnify(solver_.real(entry), solver_.real(other));
        };
        return !isOpen(entry) && !solver_.hidesRealType(entry) && llvm::none_of(allowed, mayServe);
    });
    bool fitsRow = excess == db_[from.row()].args.end();
    TypeList parameters = ownedWhereExpected(types_, from.parameters(), to);
    if (!fitsRow || (to.isSend && !from.isSend) ||
        !solver_.unify(types_.function(parameters, from.result(), to.row(), to.isSend), expected)) {
        std::string needed = fitsRow ? "" : solver_.show(*excess);
        Diagnostic& mismatch = reportMismatch(range, expected, actual);
        if (!fitsRow) mismatch.note("it needs `{}`, which the expected row lacks", needed);
        for (auto [taken, given] : llvm::zip(from.parameters(), to.parameters()))
            if (types_.isOwn(taken) && !types_.isOwn(given))
                mismatch
                    .note("it keeps its `{}`, which would only be lent to it", solver_.show(types_.withoutMode(taken)))
                    .fix("write `{}` in the expected type, or call the function directly", solver_.show(taken));
        return error(range);
    }
    VariableId narrow = hidden(actual, range);
    ExprId binding = bind(narrow, function);
    ExprId wide = forwarder(expected, range, [&](Arguments arguments) {
        return callValue(use(narrow, range), std::move(arguments), range);
    });
    ExprId id = add(ExprKind::Widen, expected, range, {binding, wide});
    body_[id].hasValue = true;
    return id;
}

} // namespace jade
