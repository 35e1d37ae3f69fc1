// Shared variables: the `var` fields of shared objects, and the `var`s that closures capture.
//
// Any code that has the object can reach such a variable, so the checker cannot rule out a second use while it is
// passed `inout`. Each has a lock byte instead, which is set during the call and tested by every access.

#include "frontend/check/places.h"
#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

std::optional<BodyLowering::SharedVar> BodyLowering::accessTo(Place place, TypeId owner, unsigned field) {
    const Fields& fields = owner == Types::Box ? cellOf(place.type) : layouts.fieldsOf(owner);
    if (db_.is(owner, DeclKind::Enum) || fields.locks[field] == 0) return std::nullopt;
    JADE_CHECK(place.isIndirect && place.offset == fields.offsets[field], "a shared variable is a field of an object");

    // A huge function uses the numbers again, far apart.
    place.access = Place::Unchecked + 1 + accessCount_++ % (UINT16_MAX - Place::Unchecked);
    Place lock = place;
    lock.type = Types::U8;
    lock.offset = fields.locks[field];
    rt::Trap trap = owner == Types::Box ? rt::Trap::VariableInUse : rt::Trap::FieldInUse;
    return SharedVar{place, lock, fields.lockKey(field), trap};
}

std::optional<BodyLowering::SharedVar> BodyLowering::accessForChange(Place place, TypeId owner, unsigned field,
                                                                     Life life) {
    auto shared = accessTo(place, owner, field);
    if (shared) specializer_.cycles.beforeLending(*this, owner, place, life);
    return shared;
}

Place BodyLowering::checked(Place place, TypeId owner, unsigned field) {
    auto shared = accessTo(place, owner, field);
    if (!shared) return place;
    emitFallible(shared->instruction(Op::CheckLock));
    return shared->value;
}

Place BodyLowering::checkedField(Place owner, unsigned field, unsigned variant) {
    return checked(fieldOf(owner, field, variant), owner.type, field);
}

Place BodyLowering::checkedVariable(VariableId variable) {
    Slot slot = slotOf(variable);
    return slot.cell ? checked(slot.place, Types::Box, 0) : slot.place;
}

Place BodyLowering::lockedField(Place owner, unsigned field, unsigned variant) {
    Place place = fieldOf(owner, field, variant);
    if (layouts.fieldsOf(owner.type, variant).locks[field] == 0) return place;
    std::optional<SharedVar> shared = accessTo(place, owner.type, field);
    JADE_CHECK(shared, "a field with a lock is a shared variable");
    emitFallible(shared->instruction(Op::CheckLock));
    specializer_.cycles.beforeLending(*this, owner.type, place, Life::Scope);
    append(shared->instruction(Op::Lock));
    defer(shared->instruction(Op::Unlock), Life::Scope);
    return shared->value;
}

ExprId BodyLowering::lastSharedStep(ExprId place) {
    for (; body_[place].isStep(); place = body_[place].base())
        if (body_[place].is<FieldExpr>() && db_.policies.of(typeOf(body_[place].base())).isShared) return place;
    VariableId root = body_.variableOf(place);
    return root && slotOf(root).cell ? place : ExprId();
}

/// All objects are found before any variable is locked, since the way to one argument may lead through the variable
/// that another lies in. And all locks are checked before any is set, since two arguments may be distinct parts of
/// one variable.
void BodyLowering::lockSharedVars(ArrayRef<ExprId> places) {
    struct Argument {
        ExprId place;
        ExprId step;
        SharedVar variable;
    };
    SmallVector<Argument> arguments;
    for (ExprId place : places) {
        ExprId step = lastSharedStep(place);
        // The base of a subscript is locked by the call that the subscript is an argument of.
        if (!step || locked_.contains(step)) continue;
        const Expr& expr = body_[step];
        llvm::SaveAndRestore at(location, expr.range.begin);
        std::optional<SharedVar> shared;
        if (VariableId variable = body_.variableOf(step)) {
            shared = accessForChange(slotOf(variable).place, Types::Box, 0);
        } else {
            uint32_t position = expr.as<FieldExpr>().field;
            Place object = placeOf(hold(expr.base(), {operation_}));
            Place field = locked_[step] = fieldOf(object, position);
            shared = accessForChange(field, object.type, position);
        }
        if (shared) arguments.push_back({place, step, *shared});
    }

    // The checker has refused arguments that overlap by their names. Those that get to one object by two ways remain.
    auto mayMeet = [&](const Argument& a, const Argument& b) {
        const auto* one = body_[a.step].tryAs<FieldExpr>();
        const auto* other = body_[b.step].tryAs<FieldExpr>();
        return one && other && one->field == other->field && typeOf(one->base) == typeOf(other->base) &&
               mayOverlap(body_, stepsOf(body_, a.place, a.step), stepsOf(body_, b.place, b.step));
    };
    auto objectOf = [](const Argument& argument) {
        return Operand::read({argument.variable.value.local, Types::Address});
    };
    for (auto [position, argument] : llvm::enumerate(arguments)) {
        llvm::SaveAndRestore at(location, body_[argument.step].range.begin);
        emitFallible(argument.variable.instruction(Op::CheckLock));
        for (const Argument& earlier : ArrayRef(arguments).take_front(position))
            if (mayMeet(earlier, argument))
                guard(Comparison::NotEqual, objectOf(earlier), objectOf(argument), rt::Trap::FieldInUse);
    }

    for (const Argument& argument : arguments) {
        append(argument.variable.instruction(Op::Lock));
        defer(argument.variable.instruction(Op::Unlock), Life::Operation);
        locked_[argument.step] = argument.variable.value;
    }
}

} // namespace jade::mir
