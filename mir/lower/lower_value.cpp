// Expressions that are wanted as owned values, and the making of new ones.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

Operand BodyLowering::value(ExprId id) {
    if (auto ready = prepared_.find(id); ready != prepared_.end()) return ready->second;
    llvm::SaveAndRestore at(location, body_[id].range.begin);
    Mark operands = mark();
    Operand result = valueOf(id);
    end(operands, Life::Operation, result);
    return result;
}

Operand BodyLowering::valueOf(ExprId id) {
    const Expr& expr = body_[id];
    TypeId type = typeOf(id);
    if (isPlace(id)) {
        const auto* use = expr.tryAs<VariableExpr>();
        bool isMoved = use && use->isMoved;
        // A move-only variable is a cell only for closures that borrow it, and none of those is alive at a move.
        Operand seen = view(id);
        return seen.isConstant() ? seen : copy(seen.place, isMoved ? Operand::Take : Operand::Copy);
    }
    switch (expr.kind()) {
    case ExprKind::Number:
    case ExprKind::Text: return literal(expr, type);
    case ExprKind::Evaluate: return lowerEvaluate(expr, type);
    case ExprKind::Known: return lowerKnown(expr.as<KnownExpr>().value, type);
    case ExprKind::Aggregate: return lowerAggregate(expr, type);
    case ExprKind::List: return program.types.isArray(type) ? lowerArray(id, type) : lowerList(id, type);
    case ExprKind::Call: return lowerCall(id, type);
    case ExprKind::CallC: return lowerCallC(expr.as<CallCExpr>(), expr.range, type);
    case ExprKind::CallValue: return lowerCallValue(expr);
    case ExprKind::Unary: return lowerUnary(expr.as<UnaryExpr>(), type);
    case ExprKind::Binary: return lowerBinary(expr.as<BinaryExpr>(), type);
    case ExprKind::Cast: return lowerCast(hold(expr.as<CastExpr>().value, {{}, false}), type);
    case ExprKind::Lambda: return lowerLambda(expr.as<LambdaExpr>(), type);
    case ExprKind::ToDyn: return lowerToDyn(expr.as<ToDynExpr>(), type, expr.range);
    case ExprKind::Sequence: return lowerSequence(expr.as<SequenceExpr>());
    case ExprKind::Widen: {
        // Often the row that was still open has turned out the same.
        ExprId narrow = body_.as<BindExpr>(expr.as<WidenExpr>().binding).value;
        if (body_[narrow].type == expr.type) return value(narrow);
        break;
    }
    default: break;
    }
    Place result = addLocal(type, true);
    lowerControl(id, result);
    return temporary(result);
}

void BodyLowering::evaluateInto(Place result, ExprId id) {
    if (!result || layouts[result.type].size == 0)
        lowerStatement(id);
    else if (isControl(body_[id]))
        lowerControl(id, result);
    else
        store(result, value(id));
}

Operand BodyLowering::owned(ExprId id, During during) {
    return layouts[typeOf(id)].isCounted ? value(id) : hold(id, during);
}

/// A shared object that is running its `Drop` method must not get a new holder that could outlast it.
void BodyLowering::checkStorable(const Operand& value) {
    const Policies& policies = db_.policies.of(value.type());
    if (!policies.isShared || !policies.dropMethod) return;
    Place info = pointee(Operand::read(value.place), Types::U32, offsetof(rt::Object, info), Region::Count);
    Operand flag = compute(Op::And, Types::U32, {Operand::read(info), integer(Types::U32, rt::Object::IsClosed)});
    guard(Comparison::Equal, flag, integer(Types::U32, 0), rt::Trap::DyingObject);
}

Operand BodyLowering::build(TypeId type, unsigned variant, ArrayRef<Operand> fields) {
    const Layout& layout = layouts[type];
    const Fields& places = layouts.fieldsOf(type, variant);
    JADE_CHECK(fields.size() == places.types.size(), "a value is built from all of its fields");
    for (const Operand& field : fields) checkStorable(field);
    if (layout.shape == Shape::Boxed)
        return places.object ? allocate(type, places, fields) : Operand::bits(type, variant + 1);
    if (layout.leaves.size() <= 1 && layout.hasLeaves && fields.empty())
        return Operand::bits(type, layout.shape == Shape::Tagged ? variant : 0);

    Place result = addLocal(type, true);
    Instruction parts{layout.shape == Shape::Nullable && fields.empty() ? Op::Zero : Op::Build, result};
    if (layout.shape == Shape::Tagged) parts.operands.push_back(integer(layout.tagType, variant));
    for (auto [field, offset] : llvm::zip(fields, places.offsets)) parts.operands.emplace_back(field).offset = offset;
    emit(std::move(parts));
    return temporary(result);
}

Operand BodyLowering::lowerAggregate(const Expr& expr, TypeId type) {
    const auto& aggregate = expr.as<AggregateExpr>();
    SmallVector<Operand> fields(aggregate.fields.size());
    for (auto [field, slot] : aggregate.fields) fields[slot] = owned(field, {expr.range, expr.runsCode});
    return build(type, aggregate.variant, fields);
}

Operand BodyLowering::lowerToDyn(const ToDynExpr& conversion, TypeId type, SourceRange range) {
    Operand inner = value(conversion.value);
    checkStorable(inner);
    return specializer_.makeDyn(*this, inner, type, range);
}

Operand BodyLowering::lowerSequence(const SequenceExpr& sequence) {
    for (ExprId step : sequence.steps) {
        const auto* binding = body_[step].tryAs<BindExpr>();
        if (!binding) {
            value(step);
            continue;
        }
        // A new struct that the checker has given a name is still a temporary, whose end a `Drop` method may see.
        TypeId type = typeOf(binding->value);
        bool isSeenToEnd = !isPlace(binding->value) && db_.is(type, DeclKind::Struct) && layouts.isObservable(type);
        define(body_.as<BindPattern>(binding->pattern).variable, value(binding->value),
               isSeenToEnd ? Life::Statement : Life::Operation);
    }
    return value(sequence.value);
}

Operand BodyLowering::literal(const Expr& expr, TypeId type) {
    if (const auto* text = expr.tryAs<TextExpr>())
        return Operand::of(specializer_.listData(db_.library.listOf(Types::U8), text->text), type);
    const auto& number = expr.as<NumberExpr>();
    if (type == Types::F32) return Operand::bits(type, std::bit_cast<uint32_t>(number.asF32));
    return db_[type].isFloat() ? real(type, number.asF64) : integer(type, number.integer);
}

/// Whether the bytes of an expression's value can be written down without running anything.
bool BodyLowering::isLiteral(ExprId id) {
    const Expr& expr = body_[id];
    if (expr.is<NumberExpr>() || expr.is<TextExpr>()) return true;
    bool isInline = expr.is<ListExpr>() || (expr.is<AggregateExpr>() && layouts[typeOf(id)].shape != Shape::Boxed);
    return isInline && llvm::all_of(expr.operands(), [&](ExprId operand) { return isLiteral(operand); });
}

void BodyLowering::storeLiteral(Static& data, size_t offset, ExprId id) {
    const Expr& expr = body_[id];
    TypeId type = typeOf(id);
    const Layout& layout = layouts[type];
    if (program.types.isArray(type)) {
        for (auto [position, item] : llvm::enumerate(expr.as<ListExpr>().items))
            storeLiteral(data, offset + position * layouts[typeOf(item)].size, item);
        return;
    }
    if (!expr.is<AggregateExpr>())
        return program.storeConstant(data, offset, expr.is<ListExpr>() ? lowerList(id, type) : literal(expr, type));
    const auto& aggregate = expr.as<AggregateExpr>();
    if (layout.shape == Shape::Tagged)
        data.store(offset, layouts[layout.tagType].size, integer(layout.tagType, aggregate.variant));
    for (auto [field, slot] : aggregate.fields)
        storeLiteral(data, offset + layouts.fieldsOf(type, aggregate.variant).offsets[slot], field);
}

Operand BodyLowering::lowerArray(ExprId id, TypeId type) {
    const Expr& expr = body_[id];
    if (expr.as<ListExpr>().items.empty()) return Operand::bits(type, 0);
    if (!layouts[type].hasLeaves && isLiteral(id)) {
        Static data{std::string(layouts[type].size, '\0')};
        storeLiteral(data, 0, id);
        return copy(pointee(Operand::of(program.statics.add(std::move(data)), Types::Address), type));
    }

    Instruction parts{Op::Build};
    for (auto [position, item] : llvm::enumerate(expr.as<ListExpr>().items))
        parts.operands.emplace_back(owned(item, during(id))).offset = position * layouts[typeOf(item)].size;
    for (const Operand& item : parts.operands) checkStorable(item);
    Place result = parts.result = addLocal(type, true);
    emit(std::move(parts));
    return temporary(result);
}

Operand BodyLowering::lowerList(ExprId id, TypeId type) {
    ArrayRef<ExprId> items = body_.as<ListExpr>(id).items;
    ObjectTypeId object = layouts.listObject(type);
    if (items.empty()) return Operand::of(specializer_.listData(type), type);
    if (isLiteral(id)) {
        Static data = program.newObject(object, items.size());
        for (auto [position, item] : llvm::enumerate(items))
            storeLiteral(data, sizeof(rt::List) + position * layouts[object].size, item);
        return Operand::of(program.statics.add(std::move(data)), type);
    }

    // The list owns each item as soon as it is there, in case a later one fails.
    Place list = addLocal(type, true);
    assign(list, Operand::of(specializer_.listData(type), type));
    Operand result = temporary(list);
    emitFallible({Op::Reserve, list, {integer(Types::I64, items.size())}, object.index});
    for (auto [position, item] : llvm::enumerate(items)) {
        Operand stored = value(item);
        checkStorable(stored);
        store(pointee(Operand::read(list), layouts[object].item, sizeof(rt::List) + position * layouts[object].size),
              stored);
        assign(lengthOf(Operand::read(list)), integer(Types::I64, position + 1));
    }
    if (!layouts.isObservable(type)) return result;
    // The list is finished after the temporaries of its items, so it has to be dropped before them.
    Place finished = addLocal(type, true);
    store(finished, result);
    return temporary(finished);
}

Operand BodyLowering::lowerEvaluate(const Expr& expr, TypeId type) {
    Target target = specializer_.targetOf(expr, instance_.args);
    specializer_.request(target, expr.range);
    if (target.kind == Target::Kind::MetaValue) return lowerKnown(db_.meta.valueOf(target.instance), type);
    if (target.kind == Target::Kind::Literal) return literal(*target.literal, type);
    if (target.kind == Target::Kind::Constant) {
        Operand frozen = compute(Op::Evaluate, type, {}, target.constant.index);
        return layouts[type].isCounted ? copy(frozen.place) : frozen;
    }
    // A default is a function of the siblings that it names.
    Instruction call{Op::Call, {}, {}, target.function.index};
    TypeId signature = db_.types.function(
        TypeList(llvm::map_range(expr.arguments(), [&](BoundArgument sibling) { return typeOf(sibling.value); })), type,
        Types::EmptyRow);
    call.operands.append(argumentsOf(expr, [&](size_t slot) { return specializer_.passingOf(signature, slot, {}); }));
    return specializer_.finishCall(*this, call, signature, {});
}

Operand BodyLowering::lowerKnown(ValueId value, TypeId type) {
    if (!value) specializer_.fail();
    const Layout& layout = layouts[type];
    if (layout.size == 0) return Operand::bits(type, 0);
    if (value && type == db_.library.strType())
        return Operand::of(specializer_.listData(db_.library.listOf(Types::U8), db_[value].bytes), type);
    StaticId data = value ? specializer_.staticFor(value) : program.statics.add({std::string(layout.size, '\0')});
    if (layout.leaves.size() == 1) return program.statics[data].asWord(type);
    return copy(pointee(Operand::of(data, Types::Address), type));
}

} // namespace jade::mir
