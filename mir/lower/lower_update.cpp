// Assignments that compute a place's new value from its old one, lowered so that the value can change where it lies.
//
// For a plain variable, the pass `move-last-uses` finds that by itself. It cannot for an item, a shared variable, or
// where a later operand may throw. So here the other operands are evaluated first, and the place is changed after them:
//
//     x = x + a + b      =>      x += a; x += b            for strings and lists
//     x = f(x, a)        =>      x = f(move x, a)          with x locked, as if it were passed `inout`
//
// Operands that may change x must not change the result. Then a copy of x is made first, and is stored back after them.

#include "frontend/check/places.h"
#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {
namespace {

/// Whether code that is given a value of this type can get at an object of one of the types `owners`, or can run code
/// of the program by dropping it.
bool mayLeadTo(CompilerDB& db, Layouts& layouts, TypeId start, ArrayRef<TypeId> owners) {
    DenseSet<TypeId> seen{start};
    for (TypeList pending{start}; !pending.empty();) {
        for (TypeId type : layouts.typesReachedFrom(pending.pop_back_val())) {
            if (type == Types::Box || db.is(type, DeclKind::Service) || db.policies.of(type).dropMethod ||
                llvm::is_contained(owners, type))
                return true;
            // A `Weak[T]` has no field of the type `T`.
            for (TypeId argument : db[type].kind == TypeKind::Nominal ? db[type].args : ArrayRef<TypeId>())
                if (db[argument].kind != TypeKind::Row && seen.insert(argument).second) pending.push_back(argument);
        }
    }
    return false;
}

} // namespace

/// Reads the old value for the sake of its checks. Gives a copy of it, if the rest of the operands may change it.
std::optional<Operand> BodyLowering::readOldValue(ExprId oldValue, During rest) {
    if (!isStable(oldValue, rest)) return value(oldValue);
    Mark reading = mark();
    view(oldValue);
    end(reading, Life::Operation);
    return std::nullopt;
}

/// Stores back what `readOldValue` has given, and enters the target as an `inout` argument.
Place BodyLowering::enterWithOldValue(ExprId target, const std::optional<Operand>& oldValue) {
    if (oldValue) {
        // The displaced value is dropped once the target is unlocked, since its `Drop` method may use the target.
        Mark entered = mark();
        Place place = enter(target);
        Operand displaced = copy(place, Operand::Move);
        store(place, copy(oldValue->place, Operand::Take));
        end(entered, Life::Operation, displaced);
        end(entered, Life::Operation);
        if (ExprId step = lastSharedStep(target)) locked_.erase(step);
    }
    return enterForCall(target).front();
}

bool BodyLowering::lowerAppend(const AssignExpr& assignment, SourceRange range) {
    TypeId type = typeOf(assignment.place);
    if (type != db_.library.strType() && !db_.is(type, db_.items.list)) return false;
    SmallVector<ExprId> parts;
    ExprId oldValue = assignment.value;
    Target addAssign;
    while (const auto* sum = body_[oldValue].tryAs<CallExpr>()) {
        Instance declared = concrete(sum->callee);
        if (db_[declared.decl].parent != db_.items.add || db_[declared.decl].name != "add" ||
            sum->arguments[0].slot != 0 || !llvm::all_of(declared.args, [&](TypeId side) { return side == type; }))
            return false;
        // A survey follows `add` in place of this call, and so finds all the code that the library's `addAssign` needs.
        addAssign.named = {db_.decls.memberNamed(db_.items.add, "addAssign"), declared.args};
        addAssign.instance = specializer_.resolve(addAssign.named);
        parts.insert(parts.begin(), sum->arguments[1].value);
        oldValue = sum->arguments[0].value;
    }
    if (parts.empty() || !db_.decls.isLibrary(addAssign.instance.decl) ||
        !areSamePlace(body_, assignment.place, oldValue))
        return false;

    Mark operands = mark();
    prepare(assignment.place, {range});
    bool runsCode = llvm::any_of(parts, [&](ExprId part) { return body_[part].runsCode; });
    std::optional<Operand> kept = readOldValue(oldValue, {body_[assignment.value].range, runsCode});
    bool isOwned = specializer_.passingOf(addAssign.instance, 1) != Passing::Borrowed;
    SmallVector<Operand> added;
    for (ExprId part : parts) added.push_back(isOwned ? value(part) : hold(part, {range}));

    llvm::SaveAndRestore inOperation(operation_, range);
    Place place = enterWithOldValue(assignment.place, kept);
    for (const Operand& part : added) specializer_.call(*this, addAssign, {Operand::address(place), part}, {}, range);
    end(operands, Life::Operation);
    return true;
}

bool BodyLowering::leavesTargetAlone(const CallExpr& call, ExprId oldValue) {
    TypeList holders;
    for (ExprId step : stepsOf(body_, oldValue)) holders.push_back(typeOf(body_[step].base()));
    bool isShared = bool(lastSharedStep(oldValue));
    // After a throw, the target has to have its old value.
    for (const Evidence& given : evidenceFor(call.needs))
        if (isShared || db_[given.entry].kind == TypeKind::Throw) return false;
    return llvm::none_of(call.arguments, [&](const BoundArgument& argument) {
        TypeId type = typeOf(argument.value);
        if (isShared) return mayLeadTo(db_, layouts, type, holders);
        // Entering the target would copy a holder that an argument holds too.
        return argument.value != oldValue &&
               llvm::any_of(holders, [&](TypeId holder) { return layouts.canHold(type, holder); });
    });
}

bool BodyLowering::lowerUpdateByCall(const AssignExpr& assignment, SourceRange range) {
    ExprId target = assignment.place;
    TypeId type = typeOf(target);
    const auto* call = body_[assignment.value].tryAs<CallExpr>();
    auto isInline = [&](ExprId step) {
        return layouts[typeOf(body_[step].base())].shape == Shape::Fields && body_[step].is<FieldExpr>();
    };
    if (!call || call->arenasLeft > 0 || db_.policies.of(type).isShared || !db_.markers.isCopyable(type) ||
        (!lastSharedStep(target) && llvm::all_of(stepsOf(body_, target), isInline)))
        return false;
    const auto* old = llvm::find_if(
        call->arguments, [&](const BoundArgument& argument) { return areSamePlace(body_, target, argument.value); });
    if (old == call->arguments.end() || db_[db_[call->callee.decl].parent].kind == DeclKind::Service) return false;
    Instance callee = specializer_.resolve(concrete(call->callee));
    auto passing = [&](const BoundArgument& argument) { return specializer_.passingOf(callee, argument.slot); };
    auto isInout = [&](const BoundArgument& argument) { return passing(argument) == Passing::Inout; };
    auto runsCode = [&](const BoundArgument& argument) { return &argument != old && body_[argument.value].runsCode; };
    During others{body_[assignment.value].range, llvm::any_of(call->arguments, runsCode)};
    // The arguments before the old value could change its indices, and one that changes the list could remove the item.
    VariableId root = body_.variableOf(body_.rootOf(target));
    if (passing(*old) != Passing::Owned || llvm::any_of(call->arguments, isInout) ||
        std::any_of(call->arguments.begin(), old, runsCode) || body_[root].isChangedIn(others.source) ||
        !leavesTargetAlone(*call, old->value))
        return false;

    Mark operands = mark();
    prepare(target, {range});
    std::optional<Operand> kept;
    for (const BoundArgument& argument : call->arguments) {
        if (&argument == old) {
            kept = readOldValue(argument.value, others);
            continue;
        }
        Operand ready =
            passing(argument) == Passing::Owned ? owned(argument.value, {range}) : hold(argument.value, {range});
        prepared_[argument.value] = ready;
    }

    llvm::SaveAndRestore inOperation(operation_, range);
    Place place = enterWithOldValue(target, kept);
    Operand handedOver = copy(place);
    function.blocks[currentBlock()].back().isOverwritten = true;
    prepared_[old->value] = handedOver;
    Operand result = value(assignment.value);
    Operand displaced = copy(place, Operand::Move);
    store(place, result);
    end(operands, Life::Operation, displaced);
    end(operands, Life::Operation);
    return true;
}

} // namespace jade::mir
