// Reading from places, and changing them.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

bool BodyLowering::isPlace(ExprId id) const {
    return body_[id].kind == ExprKind::Variable || Body::isStep(body_[id].kind);
}

bool BodyLowering::isStable(ExprId id, During during) {
    for (; Body::isStep(body_[id].kind); id = body_[id].operands[0]) {
        const Expr& step = body_[id];
        bool isSharedField = step.kind == ExprKind::Field &&
                             layouts.fieldsOf(typeOf(step.operands[0]), step.bits).locks[step.index] != 0;
        if (isSharedField && during.runsCode) return false;
    }
    if (body_[id].kind != ExprKind::Variable) return true;
    const Variable& variable = body_[body_[id].variable];
    return !variable.isChangedIn(during.source) && !(variable.isCell && during.runsCode);
}

Operand BodyLowering::hold(ExprId id, During during) {
    if (prepared_.contains(id) || isStable(id, during)) return view(id);
    llvm::SaveAndRestore at(location, body_[id].range.begin);
    Mark operands = mark();
    Operand seen = view(id);
    Operand held = seen.isConstant() ? seen : copy(seen.place);
    end(operands, Life::Operation, held);
    return held.isConstant() ? held : Operand::read(held.place);
}

Operand BodyLowering::view(ExprId id) {
    const Expr& expr = body_[id];
    if (prepared_.contains(id) || !isPlace(id)) {
        Operand made = value(id);
        return made.isConstant() ? made : Operand::read(made.place);
    }
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (expr.kind == ExprKind::Variable) {
        Slot slot = slots_.at(expr.variable);
        checkLock(slot);
        return Operand::read(slot.place);
    }
    ExprId base = expr.operands[0];
    if (expr.kind == ExprKind::Subscript) return Operand::read(pointee(lowerCall(id, {}), typeOf(id)));
    if (expr.kind == ExprKind::Field) {
        Place owner = placeOf(view(base));
        expectVariant(owner, expr.bits);
        Place field = fieldOf(owner, expr.index, expr.bits);
        if (!db_.is(owner.type, DeclKind::Enum)) checkLock(field, owner.type, expr.index);
        return Operand::read(field);
    }
    Operand list = hold(base, prepared_.contains(expr.operands[1]) ? During{{}, false} : during(expr.operands[1]));
    return Operand::read(element(list, view(expr.operands[1]), typeOf(id)));
}

void BodyLowering::expectVariant(Place value, unsigned variant) {
    if (layouts.variantCount(value.type) == 1) return;
    BlockId otherwise = addBlock();
    requireVariant(value, variant, otherwise);
    BlockId matched = currentBlock();
    moveTo(otherwise);
    StaticId message = specializer_.listData(db_.listOf(Types::U8), "the field belongs to another variant");
    emitFallible({.op = Op::Trap, .operands = {Operand::of(message, db_.strType())}, .trap = rt::Trap::Message});
    moveTo(matched);
}

Place BodyLowering::element(const Operand& list, const Operand& index, TypeId item) {
    Place address = addLocal(Types::Address);
    emitFallible({Op::Element, address, {list, index}, layouts[item].size});
    return pointee(Operand::read(address), item);
}

std::optional<Instruction> BodyLowering::checkLock(Place value, TypeId owner, unsigned field) {
    const Fields& fields = owner == Types::Box ? cellOf(value.type) : layouts.fieldsOf(owner);
    if (fields.locks[field] == 0) return std::nullopt;
    uint32_t key = fields.lockKey(field);
    Instruction check{Op::CheckLock, {}, {Operand::read({value.local, Types::U8, fields.locks[field], true})}, key};
    check.trap = owner == Types::Box ? rt::Trap::VariableInUse : rt::Trap::FieldInUse;
    emitFallible(check);
    return check;
}

std::optional<Instruction> BodyLowering::checkLock(const Slot& slot) {
    return slot.cell ? checkLock(slot.place, Types::Box, 0) : std::nullopt;
}

void BodyLowering::prepare(ExprId place, During during) {
    const Expr& expr = body_[place];
    if (expr.kind == ExprKind::Variable) return;
    if (!isPlace(place)) {
        Operand temporary = view(place);
        prepared_[place] = temporary;
        return;
    }
    prepare(expr.operands[0], during);
    Instance callee = expr.kind == ExprKind::Subscript ? specializer_.resolve(concrete(expr.instance)) : Instance();
    for (auto [position, key] : llvm::drop_begin(llvm::enumerate(expr.operands))) {
        bool isOwned = callee.decl && specializer_.passingOf(callee, expr.slots[position]) == Passing::Owned;
        Operand ready = isOwned ? owned(key, during) : hold(key, during);
        prepared_[key] = ready;
    }
}

bool BodyLowering::isSamePlace(ExprId a, ExprId b) const {
    const Expr& one = body_[a];
    const Expr& other = body_[b];
    if (one.kind != other.kind) return false;
    if (one.kind == ExprKind::Field) return one.index == other.index && isSamePlace(one.operands[0], other.operands[0]);
    return one.kind == ExprKind::Variable && one.variable == other.variable;
}

Place BodyLowering::enter(ExprId place, bool isForCode, ArrayRef<ExprId> entered) {
    const Expr& expr = body_[place];
    llvm::SaveAndRestore at(location, expr.range.begin);
    // Two arguments can be distinct parts of one field, which the first has locked already.
    bool isLocked = llvm::any_of(entered, [&](ExprId earlier) {
        while (!isSamePlace(earlier, place) && Body::isStep(body_[earlier].kind)) earlier = body_[earlier].operands[0];
        return isSamePlace(earlier, place);
    });
    auto lock = [&](std::optional<Instruction> check) {
        if (!check || !isForCode) return;
        append({Op::Lock, {}, check->operands, check->index});
        defer({Op::Unlock, {}, check->operands, check->index}, Life::Operation);
    };
    if (expr.kind == ExprKind::Variable) {
        Slot slot = slots_.at(expr.variable);
        if (slot.cell) specializer_.cycles.beforeChange(*this, Types::Box, slot.place);
        if (!isLocked) lock(checkLock(slot));
        return slot.place;
    }
    if (!isPlace(place)) return placeOf(view(place));

    ExprId base = expr.operands[0];
    TypeId owner = typeOf(base);
    if (expr.kind == ExprKind::Subscript) return pointee(lowerCall(place, {}), typeOf(place));
    if (expr.kind == ExprKind::Element) {
        Place list = enter(base, isForCode, entered);
        append({Op::Unshare, list});
        return element(Operand::read(list), view(expr.operands[1]), typeOf(place));
    }
    const Policies& policies = db_.policiesOf(owner);
    if (policies.isShared) {
        Place field = fieldOf(placeOf(hold(base, isForCode ? During{operation_} : During{{}, false})), expr.index);
        specializer_.cycles.beforeChange(*this, owner, field);
        if (!isLocked) lock(checkLock(field, owner, expr.index));
        return field;
    }
    Place whole = enter(base, isForCode, entered);
    if (policies.dropMethod) {
        if (program.features.hasTasks && policies.sharing >= Sharing::Send) {
            // It may have come from another task.
            BlockId isPlain = addBlock();
            require(Comparison::Equal, Operand::read(countOf(Operand::read(whole))), integer(Types::I32, UINT64_MAX),
                    isPlain);
            append({Op::Unshare, whole});
            jump(isPlain);
            moveTo(isPlain);
        }
        // It cannot be copied, so a second holder is a borrow. The runtime holds it too while it is closed.
        Place info = pointee(Operand::read(whole), Types::U32, offsetof(rt::Object, info), Region::Count);
        Operand closing =
            compute(Op::And, Types::U32, {Operand::read(info), integer(Types::U32, rt::Object::IsClosed)});
        Operand holders = Operand::read({info.local, Types::U32, offsetof(rt::Object, count), true, Region::Count});
        guard(Comparison::LessEqual, holders, compute(Op::Or, Types::U32, {closing, integer(Types::U32, 1)}),
              rt::Trap::ValueInUse);
    } else if (layouts[owner].shape == Shape::Boxed) {
        append({Op::Unshare, whole});
    }
    return fieldOf(whole, expr.index);
}

void BodyLowering::lowerAssign(const Expr& expr) {
    ExprId target = expr.operands[0];
    During assignment{expr.range, body_[target].runsCode || body_[expr.operands[1]].runsCode};
    Mark operands = mark();
    prepare(target, assignment);
    Operand stored = owned(expr.operands[1], {expr.range, body_[target].runsCode});
    if (body_[target].kind != ExprKind::Variable || slots_.at(body_[target].variable).cell) checkStorable(stored);
    llvm::SaveAndRestore inOperation(operation_, expr.range);
    Place place = enter(target, false);
    if (expr.op != Tok::Equal) {
        arithmetic(expr.op, place, Operand::read(place), stored);
    } else if (!layouts[place.type].isCounted) {
        assign(place, stored);
    } else if (!body_[target].runsCode) {
        emit({Op::Replace, place, {stored}});
    } else {
        // The old value's `Drop` method may use the place, so that must be unlocked first.
        Operand old = copy(place, Operand::Move);
        store(place, stored);
        end(operands, Life::Operation, old);
    }
    end(operands, Life::Operation);
}

} // namespace jade::mir
