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
    if (expr.kind == ExprKind::Variable) return Operand::read(checkedVariable(expr.variable));
    ExprId base = expr.operands[0];
    if (expr.kind == ExprKind::Subscript) return Operand::read(pointee(lowerCall(id, {}), typeOf(id)));
    if (expr.kind == ExprKind::Field) {
        Place owner = placeOf(view(base));
        expectVariant(owner, expr.bits);
        return Operand::read(checkedField(owner, expr.index, expr.bits));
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
    trapWith("the field belongs to another variant");
    moveTo(matched);
}

void BodyLowering::trapWith(StringRef message) {
    StaticId text = specializer_.listData(db_.library.listOf(Types::U8), message);
    emitFallible({.op = Op::Trap, .operands = {Operand::of(text, db_.library.strType())}, .trap = rt::Trap::Message});
}

Place BodyLowering::element(const Operand& list, const Operand& index, TypeId item) {
    Place address = addLocal(Types::Address);
    emitFallible({Op::Element, address, {list, index}, layouts[item].size});
    return pointee(Operand::read(address), item);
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

Place BodyLowering::enter(ExprId place) {
    if (auto locked = locked_.find(place); locked != locked_.end()) return locked->second;
    const Expr& expr = body_[place];
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (expr.kind == ExprKind::Variable) {
        if (Slot slot = slotOf(expr.variable); slot.cell)
            specializer_.cycles.beforeAssignment(*this, Types::Box, slot.place);
        return checkedVariable(expr.variable);
    }
    if (!isPlace(place)) return placeOf(view(place));

    ExprId base = expr.operands[0];
    if (expr.kind == ExprKind::Subscript) return pointee(lowerCall(place, {}), typeOf(place));
    if (expr.kind == ExprKind::Element) {
        Place list = enter(base);
        append({Op::Unshare, list});
        return element(Operand::read(list), view(expr.operands[1]), typeOf(place));
    }

    // The way to a shared object is only read.
    const Policies& policies = db_.policies.of(typeOf(base));
    if (policies.isShared) {
        Place field = fieldOf(placeOf(view(base)), expr.index);
        specializer_.cycles.beforeAssignment(*this, typeOf(base), field);
        return checked(field, typeOf(base), expr.index);
    }

    Place whole = enter(base);
    if (policies.dropMethod)
        requireOnlyHolder(whole);
    else if (layouts[whole.type].shape == Shape::Boxed)
        append({Op::Unshare, whole});
    return fieldOf(whole, expr.index);
}

SmallVector<Place> BodyLowering::enterForCall(ArrayRef<ExprId> places) {
    // Finding a map's entry runs `hash` and `equals`, so all is locked before the first place is entered.
    lockSharedVars(places);
    SmallVector<Place> entered;
    for (ExprId place : places) entered.push_back(enter(place));
    return entered;
}

void BodyLowering::requireOnlyHolder(Place value) {
    if (program.features.hasTasks && db_.policies.of(value.type).sharing >= Sharing::Send) {
        // It may have come from another task, and then its count is negative.
        BlockId isPlain = addBlock();
        require(Comparison::Equal, Operand::read(countOf(Operand::read(value))), integer(Types::I32, UINT64_MAX),
                isPlain);
        append({Op::Unshare, value});
        jump(isPlain);
        moveTo(isPlain);
    }
    // It cannot be copied, so a second holder is a borrow. The runtime holds it too while its `Drop` method runs.
    Place info = pointee(Operand::read(value), Types::U32, offsetof(rt::Object, info), Region::Count);
    Operand closing = compute(Op::And, Types::U32, {Operand::read(info), integer(Types::U32, rt::Object::IsClosed)});
    Operand holders = Operand::read({info.local, Types::U32, offsetof(rt::Object, count), true, Region::Count});
    guard(Comparison::LessEqual, holders, compute(Op::Or, Types::U32, {closing, integer(Types::U32, 1)}),
          rt::Trap::ValueInUse);
}

void BodyLowering::lowerAssign(const Expr& expr) {
    ExprId target = expr.operands[0];
    During assignment{expr.range, body_[target].runsCode || body_[expr.operands[1]].runsCode};
    Mark operands = mark();
    prepare(target, assignment);
    Operand stored = owned(expr.operands[1], {expr.range, body_[target].runsCode});
    if (body_[target].kind != ExprKind::Variable || slotOf(body_[target].variable).cell) checkStorable(stored);
    llvm::SaveAndRestore inOperation(operation_, expr.range);
    Place place = enter(target);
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
