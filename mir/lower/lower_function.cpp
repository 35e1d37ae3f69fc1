// Parameters, variables and closures.

#include "mir/lower/body_lowering.h"

namespace jade::mir {

void BodyLowering::run(LambdaId id) {
    const Lambda& lambda = body_[id];
    TypeId signature = concrete(lambda.type);
    function.result = db_[signature].result();
    scopeEnd_ = body_[lambda.code].range.end;

    Operand closure = id != Body::Outermost ? Operand::read(addParameter(Types::Box)) : Operand();
    if (lambda.isDeferred) {
        openDeferFrame(lambda, closure);
    } else {
        for (auto [position, variable] : llvm::enumerate(lambda.captures)) {
            const Fields& captures = capturesOf(lambda);
            Place captured = pointee(closure, captures.types[position], captures.offsets[position]);
            TypeId type = concrete(body_[variable].type);
            name(variable, body_[variable].isCell ? slotInCell(captured, type) : Slot{captured});
        }
    }
    for (auto [position, variable] : llvm::enumerate(lambda.parameters))
        name(variable,
             {specializer_.addParameter(
                 *this, signature, position,
                 id == Body::Outermost && db_[instance_.decl].kind == DeclKind::Function ? instance_.decl : DeclId())});
    addEvidenceParameters(lambda);
    nameNeighbours(lambda, closure);
    if (id == Body::Outermost)
        for (VariableId variable : body_.variables.ids())
            if (body_[variable].isInherited) nameKept(variable);

    Operand result = value(lambda.code);
    // What happens on the way out belongs to the closing brace.
    location = std::max<uint32_t>(scopeEnd_, 1) - 1;
    leaveFunction(result);
}

TypeId BodyLowering::concrete(TypeId type) {
    if (!db_[type].hasParams) return type;
    auto [known, isNew] = concreteTypes_.try_emplace(type);
    if (isNew) known->second = db_.types.substitute(type, instance_.args);
    return known->second;
}

TypeId BodyLowering::typeOf(ExprId expr) { return concrete(body_[expr].type); }

/// The parameters follow the order of the specialised row. Where entries have become equal, that of the written row.
void BodyLowering::addEvidenceParameters(const Lambda& lambda) {
    ArrayRef<TypeId> written = lambda.rowOrder.empty() ? db_[db_[lambda.type].row()].args : lambda.rowOrder;
    SmallVector<std::pair<TypeId, size_t>> entries;
    for (auto [position, entry] : llvm::enumerate(written))
        for (TypeId part : db_[db_.types.row(concrete(entry))].args) entries.emplace_back(part, position);
    llvm::stable_sort(entries, [&](auto a, auto b) { return db_.types.precedes(a.first, b.first); });

    std::vector<EvidenceList> groups(written.size());
    for (auto [entry, position] : entries) groups[position].push_back({entry, Operand::read(addParameter(entry))});
    for (const Need& need : lambda.supplies)
        if (const auto* entry = llvm::find(written, need.entry); entry != written.end())
            supplies_[need.supply] = groups[entry - written.begin()];
}

EvidenceList BodyLowering::evidenceFor(ArrayRef<Need> needs) {
    EvidenceList evidence;
    for (const Need& need : needs) {
        // A template may need only one of the entries that a computed row supplies.
        EvidenceList supplied = supplies_.lookup(need.supply);
        for (const Evidence& given : supplied)
            if (supplied.size() == 1 || llvm::is_contained(db_[db_.types.row(concrete(need.entry))].args, given.entry))
                evidence.push_back(given);
    }
    return evidence;
}

BodyLowering::Slot BodyLowering::slotInCell(Place cell, TypeId type) {
    Place value = fieldOfObject(Operand::read(cell), cellOf(type), 0);
    return {value, function.whole(value.local)};
}

const Fields& BodyLowering::capturesOf(const Lambda& lambda) {
    TypeList types;
    for (VariableId variable : lambda.captures)
        types.push_back(body_[variable].isCell ? Types::Box : concrete(body_[variable].type));
    return layouts[layouts.boxObject("closure", types)].fields;
}

Operand BodyLowering::lowerLambda(const LambdaExpr& closure, TypeId type) {
    const Lambda& lambda = body_[closure.lambda];
    SmallVector<Operand> captured;
    for (VariableId variable : lambda.captures) {
        Slot slot = slotOf(variable);
        captured.push_back(copy(slot.cell ? slot.cell : slot.place));
        specializer_.cycles.addCapture(type, capturesOf(lambda).object, slot.place.type, bool(slot.cell));
    }
    Operand captures =
        captured.empty() ? Operand::bits(Types::Box, 0) : allocate(Types::Box, capturesOf(lambda), captured);
    Operand made = build(type, 0, {Operand::of(specializer_.lambdaFor(instance_, closure.lambda)), captures});
    if (!lambda.isBorrowing) return made;

    // The closure counts as a holder of what it borrows. So it has to end with its call, and not with the statement.
    Place lent = addLocal(type, true);
    store(lent, made);
    keep(lent, Life::Operation);
    return Operand::move(lent);
}

/// The captures do not hold the functions of the group, so there is no cycle. A closure that could be kept gets
/// captures of its own, since the passes rely on a function never keeping those that it is called with.
void BodyLowering::nameNeighbours(const Lambda& lambda, const Operand& captures) {
    for (auto [variable, isValue] : lambda.neighbours) {
        LambdaId neighbour = body_[variable].function;
        TypeId type = concrete(body_[variable].type);
        if (isValue) {
            define(variable, lowerLambda({neighbour}, type));
            continue;
        }
        Place closure = addLocal(type);
        Instruction parts{Op::Build, closure, {Operand::of(specializer_.lambdaFor(instance_, neighbour)), captures}};
        parts.operands[1].offset = layouts.fieldsOf(type).offsets[1];
        append(std::move(parts));
        name(variable, {closure});
    }
}

void BodyLowering::define(VariableId variable, const Operand& value, Life life) {
    TypeId type = concrete(body_[variable].type);
    if (body_[variable].kept) {
        // A later input may capture any `var`.
        store(homeOf(variable),
              body_[variable].kind == VariableKind::Var ? allocate(Types::Box, cellOf(type), value) : value);
        return nameKept(variable);
    }
    bool isCell = body_[variable].isCell;
    Place local = addLocal(isCell ? Types::Box : type, true);
    store(local, isCell ? allocate(Types::Box, cellOf(type), value) : value);
    keep(local, life);
    name(variable, isCell ? slotInCell(local, type) : Slot{local});
}

Place BodyLowering::homeOf(VariableId variable) {
    const Variable& info = body_[variable];
    TypeId type = info.kind == VariableKind::Var ? Types::Box : info.type;
    std::vector<uint64_t>& home = program.homes[info.kept.index];
    home.resize(layouts[type].size / sizeof(uint64_t) + 1);
    return pointee(Operand::bits(Types::Address, reinterpret_cast<uint64_t>(home.data())), type);
}

void BodyLowering::nameKept(VariableId variable) {
    const Variable& info = body_[variable];
    if (info.kind != VariableKind::Var) return name(variable, {homeOf(variable)});
    if (info.isCell) return name(variable, slotInCell(homeOf(variable), info.type));
    name(variable, {pointee(Operand::read(homeOf(variable)), info.type, cellOf(info.type).offsets[0])});
}

BodyLowering::Slot BodyLowering::slotOf(VariableId variable) const {
    auto slot = slots_.find(variable);
    JADE_CHECK(slot != slots_.end(), "a variable is bound before it is used");
    return slot->second;
}

void BodyLowering::name(VariableId variable, Slot slot) {
    const Variable& info = body_[variable];
    slots_[variable] = slot;
    if (info.name.empty() || info.name == "_" || program.isRelease) return;
    function.names.push_back({info.name,
                              slot.place,
                              {info.range.end, scopeEnd_},
                              info.kind >= VariableKind::Parameter && !info.isInoutBinding()});
}

} // namespace jade::mir
