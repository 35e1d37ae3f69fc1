// Reading an item, changing it and storing it again. See write_backs.h.

#include "frontend/check/forms/write_backs.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/indexing.h"
#include "frontend/check/forms/mutation.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/places.h"

namespace jade {

DeclId setterOf(BodyChecker& checker, ExprId item) {
    const Expr& expr = checker.body[item];
    const CallExpr* getter = expr.is<CallExpr>() ? indexingCall(expr) : nullptr;
    if (!getter || getter->indexLabel != StringRef() || getter->arguments.empty()) return {};
    TypeId type = checker.solver.shallow(checker.typeOf(getter->arguments.front().value));
    auto found = checker.solver.findMembers(type, "subscriptSet", checker.decl);
    if (found.empty()) found = checker.solver.findMembers(checker.solver.real(type), "subscriptSet", checker.decl);
    return !found.empty() && checker.db.decls.hasSelf(found[0].decl) ? found[0].decl : DeclId();
}

namespace {

/// The item that has to be written back after a change of this place, if any.
ExprId storedItemIn(BodyChecker& checker, ExprId place) {
    ExprId root = checker.body.rootOf(place);
    if (!setterOf(checker, root)) return {};
    // A change inside a shared object leaves the value that refers to it as it is.
    for (; place != root; place = checker.body[place].base()) {
        TypeId owner = checker.typeOf(checker.body[place].base());
        if (checker.db[owner].kind == TypeKind::Nominal && checker.db.policies.of(owner).isShared) return {};
    }
    return root;
}

} // namespace

void refuseStoredItem(BodyChecker& checker, ExprId place) {
    ExprId item = storedItemIn(checker, place);
    if (!item) return;
    SourceRange range = checker.body[item].range;
    checker.db.report(Diag::ItemNotLendable, range, checker.quoted(range))
        .note("`subscript` gives a copy of the item, and not its place")
        .fix("copy it into a `var`, change that, and assign it back");
}

void WriteBacks::prepareAssignment(ExprId& place, ExprId& value) {
    if (!storedItemIn(checker_, place)) return;
    takeOutItem(place);
    computeFirst(value);
}

void WriteBacks::prepareCall(BoundArguments& arguments, ArrayRef<TypeId> parameters) {
    auto isInout = [&](const BoundArgument& argument) { return checker_.types.isInout(parameters[argument.slot]); };
    auto isStored = [&](const BoundArgument& argument) {
        return isInout(argument) && storedItemIn(checker_, argument.value);
    };
    if (llvm::none_of(arguments, isStored)) return;

    for (BoundArgument& argument : arguments) {
        TypeId type = checker_.solver.resolve(checker_.typeOf(argument.value));
        bool isPlace = checker_.body[argument.value].isStep() || checker_.body.variableOf(argument.value);
        // A variable would take a move-only value from its place, and make a closure outlive the call.
        bool staysInCall =
            checker_.db[type].kind == TypeKind::Function || (isPlace && !checker_.db.markers.isCopyable(type));
        if (isInout(argument))
            takeOutItem(argument.value);
        else if (!staysInCall)
            computeFirst(argument.value);
    }
}

ExprId WriteBacks::around(ExprId operation) {
    if (writes_.empty()) return operation;
    SourceRange range = checker_.body[operation].range;
    llvm::append_range(operands_, reads_);
    computeFirst(operation);
    llvm::append_range(operands_, llvm::reverse(writes_));
    operands_.push_back(operation);
    return checker_.sequence(operands_, range);
}

/// Evaluates the keys of a place ahead. If the place lies in a stored item, it starts from a copy of that afterwards.
void WriteBacks::takeOutItem(ExprId& place) {
    Body& body = checker_.body;
    ExprId item = storedItemIn(checker_, place);
    if (!item) return evaluateIndices(checker_, place, operands_);
    SourceRange range = body[item].range;
    bool changesBase = checker_.db[checker_.db[setterOf(checker_, item)].members[0]].modifiers.isInout;

    // The base and the keys are used twice, so nothing in them may be left to compute.
    BoundArguments& getter = body.as<CallExpr>(item).arguments;
    ExprId& base = getter.front().value;
    if (ExprId root = body.rootOf(base); !body.variableOf(root) && !(changesBase && storedItemIn(checker_, base))) {
        computeFirst(root);
        replaceRoot(base, root);
    }
    takeOutItem(base);
    Arguments setter;
    for (BoundArgument& key : llvm::drop_begin(getter)) {
        computeFirst(key.value);
        setter.push_back({.checked = repeat(key.value)});
    }

    VariableId copy = checker_.scopes.declareHidden(checker_.typeOf(item), range, VariableKind::Var);
    body[copy].changes.push_back(range.begin);
    reads_.push_back(bindVariable(checker_, copy, item));
    setter.push_back({.checked = checker_.scopes.use(copy, range)});
    writes_.push_back(
        checker_.block(buildSubscript(checker_, repeat(base), "subscriptSet", "", setter, range), false, range));
    replaceRoot(place, checker_.scopes.use(copy, range));
    evaluateIndices(checker_, place, operands_);
}

void WriteBacks::computeFirst(ExprId& value) {
    SourceRange range = checker_.body[value].range;
    VariableId ready = checker_.scopes.declareHidden(checker_.typeOf(value), range);
    operands_.push_back(bindVariable(checker_, ready, value));
    value = checker_.scopes.use(ready, range);
}

void WriteBacks::replaceRoot(ExprId& place, ExprId root) {
    if (checker_.body[place].isStep())
        checker_.body[stepsOf(checker_.body, place).front()].setBase(root);
    else
        place = root;
}

/// New nodes for a place whose root and keys are all variables.
ExprId WriteBacks::repeat(ExprId place) {
    Expr again = checker_.body[place];
    if (auto* element = again.tryAs<ElementExpr>()) element->position = repeat(element->position);
    if (auto* entry = again.tryAs<SubscriptExpr>())
        for (BoundArgument& key : llvm::drop_begin(entry->accessor.arguments)) key.value = repeat(key.value);
    if (again.isStep()) again.setBase(repeat(again.base()));
    return checker_.body.exprs.add(std::move(again));
}

} // namespace jade
