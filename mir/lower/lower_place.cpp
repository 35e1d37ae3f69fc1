// Reading from places, and changing them.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

bool BodyLowering::isPlace(ExprId id) const { return body_[id].is<VariableExpr>() || body_[id].isStep(); }

bool BodyLowering::isStable(ExprId id, During during) {
    for (; body_[id].isStep(); id = body_[id].base()) {
        const auto* step = body_[id].tryAs<FieldExpr>();
        bool isSharedField = step && layouts.fieldsOf(typeOf(step->base), step->variant).locks[step->field] != 0;
        if (isSharedField && during.runsCode) return false;
    }
    if (!body_[id].is<VariableExpr>()) return true;
    const Variable& variable = body_[body_.variableOf(id)];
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
    if (expr.is<EvaluateExpr>() && !prepared_.contains(id) && program.types.isArray(typeOf(id))) {
        // A constant lives for ever, so its items need not be retained.
        if (Target target = specializer_.targetOf(expr, instance_.args); target.kind == Target::Kind::Constant) {
            specializer_.request(target, expr.range);
            return compute(Op::Evaluate, typeOf(id), {}, target.constant.index);
        }
    }
    if (prepared_.contains(id) || !isPlace(id)) {
        Operand made = value(id);
        return made.isConstant() ? made : Operand::read(made.place);
    }
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (VariableId variable = body_.variableOf(id)) return Operand::read(checkedVariable(variable));
    if (expr.is<SubscriptExpr>()) return Operand::read(pointee(lowerCall(id, {}), typeOf(id)));
    if (const auto* step = expr.tryAs<FieldExpr>()) {
        Place owner = placeOf(view(step->base));
        expectVariant(owner, step->variant);
        return Operand::read(checkedField(owner, step->field, step->variant));
    }
    return viewElement(id);
}

Operand BodyLowering::viewElement(ExprId id) {
    auto [list, position] = body_[id].as<ElementExpr>();
    // To hold an array in a shared variable while its index runs code would be to copy it all. So the index goes first.
    if (program.types.isArray(typeOf(list)) && !prepared_.contains(position) && !isStable(list, during(position)) &&
        isStable(list, {body_[id].range, false}))
        prepare(id, during(id));
    Operand held = hold(list, prepared_.contains(position) ? During{{}, false} : during(position));
    return Operand::read(element(held, view(position), typeOf(id), true));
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

Place BodyLowering::element(const Operand& list, const Operand& index, TypeId item, bool onlyReads) {
    if (program.types.isArray(list.type())) {
        guard(Comparison::Less, convert(index, Types::U64), integer(Types::U64, program.types.lengthOf(list.type())),
              rt::Trap::Index);
        return itemOf(list, index, item, onlyReads);
    }
    Place address = addLocal(Types::Address);
    emitFallible({Op::Element, address, {list, index}, layouts[item].size});
    return pointee(Operand::read(address), item);
}

void BodyLowering::prepare(ExprId place, During during) {
    const Expr& expr = body_[place];
    if (expr.is<VariableExpr>()) return;
    if (!isPlace(place)) {
        Operand temporary = view(place);
        prepared_[place] = temporary;
        return;
    }
    prepare(expr.base(), during);
    if (const auto* step = expr.tryAs<ElementExpr>()) {
        Operand ready = hold(step->position, during);
        prepared_[step->position] = ready;
    }
    const auto* subscript = expr.tryAs<SubscriptExpr>();
    if (!subscript) return;
    Instance callee = specializer_.targetOf(expr, instance_.args).instance;
    for (auto [key, slot] : llvm::drop_begin(subscript->accessor.arguments)) {
        Operand ready = specializer_.passingOf(callee, slot) == Passing::Owned ? owned(key, during) : hold(key, during);
        prepared_[key] = ready;
    }
}

Place BodyLowering::enter(ExprId place) {
    if (auto locked = locked_.find(place); locked != locked_.end()) return locked->second;
    const Expr& expr = body_[place];
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (VariableId variable = body_.variableOf(place)) {
        if (Slot slot = slotOf(variable); slot.cell)
            specializer_.cycles.beforeAssignment(*this, Types::Box, slot.place);
        return checkedVariable(variable);
    }
    if (!isPlace(place)) return placeOf(view(place));

    ExprId base = expr.base();
    if (expr.is<SubscriptExpr>()) return pointee(lowerCall(place, {}), typeOf(place));
    if (const auto* step = expr.tryAs<ElementExpr>()) {
        Place list = enter(base);
        Operand index = view(step->position);
        if (program.types.isList(list.type)) append({Op::Unshare, list, {index}});
        return element(Operand::read(list), index, typeOf(place));
    }

    // The steps that lead to a shared object are only read, since the change is to the object.
    uint32_t position = expr.as<FieldExpr>().field;
    const Policies& policies = db_.policies.of(typeOf(base));
    if (policies.isShared) {
        Place field = fieldOf(placeOf(view(base)), position);
        specializer_.cycles.beforeAssignment(*this, typeOf(base), field);
        return checked(field, typeOf(base), position);
    }

    Place whole = enter(base);
    unshareFields(whole);
    return fieldOf(whole, position);
}

void BodyLowering::unshareFields(Place value) {
    if (db_.policies.of(value.type).dropMethod)
        requireOnlyHolder(value);
    else if (layouts[value.type].shape == Shape::Boxed)
        append({Op::Unshare, value});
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

void BodyLowering::lowerAssign(const AssignExpr& assignment, SourceRange range) {
    ExprId target = assignment.place;
    if (layouts[typeOf(target)].isCounted && (lowerAppend(assignment, range) || lowerUpdateByCall(assignment, range)))
        return;
    Mark operands = mark();
    prepare(target, {range, body_[target].runsCode || body_[assignment.value].runsCode});
    Operand stored = owned(assignment.value, {range, body_[target].runsCode});
    if (VariableId variable = body_.variableOf(target); !variable || slotOf(variable).cell) checkStorable(stored);
    llvm::SaveAndRestore inOperation(operation_, range);
    Place place = enter(target);
    if (assignment.op != Tok::Equal) {
        arithmetic(assignment.op, place, Operand::read(place), stored);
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
