// `with Storage.arena`. The checker has seen to it that all that crosses the edge is plain.
#include "mir/lower/body_lowering.h"
#include "mir/lower/crossing.h"
#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

void BodyLowering::lowerArena(const ArenaExpr& arena, Place result) {
    specializer_.found.hasArenas = true;
    Mark outside = mark();
    Operand home = callRuntime(Intrinsic::enclosingRegion, integer(Types::I64, 0), Types::U64);
    Operand region = value(arena.region);
    end(outside, Life::Statement);
    defer({Op::CallRuntime, {}, {region}, uint32_t(Intrinsic::closeRegion)}, Life::Scope);
    Crossing crossing(specializer_, *this, home, region);

    SmallVector<std::pair<VariableId, Slot>> outerSlots;
    for (VariableId variable : arena.outerVariables) {
        Slot slot = slotOf(variable);
        outerSlots.emplace_back(variable, slot);
        name(variable, {crossing.carry(slot.place, body_[variable].isChangedIn(body_[arena.body].range))});
    }
    llvm::SaveAndRestore outerSupplies(supplies_);
    for (const Need& need : arena.outerNeeds) {
        EvidenceList evidence = supplies_.lookup(need.supply);
        crossing.catchThrows(evidence);
        for (Evidence& given : evidence)
            if (db_.is(given.entry, DeclKind::Service) && !db_.meta.isMetaEntry(given.entry))
                given.value = Operand::read(specializer_.proxyFor(*this, given));
        supplies_[need.supply] = evidence;
    }

    llvm::SaveAndRestore inArena(regionOfCaller_, std::optional(regionOfCaller_.value_or(home)));
    Place inner = result ? addLocal(result.type, true) : Place();
    lowerBranch(arena.body, inner);
    Operand made = result ? temporary(inner) : Operand();
    checkBudget();
    if (result) store(result, crossing.bringBack(made));
    for (auto [variable, slot] : outerSlots) slots_[variable] = slot;
}

void BodyLowering::checkBudget() {
    if (regionOfCaller_) emitFallible({Op::Poll});
}

void BodyLowering::lowerReturn(const ReturnExpr& exit) {
    Operand result = value(exit.value);
    checkBudget();
    leaveFunction(regionOfCaller_ ? Crossing(specializer_, *this, *regionOfCaller_, {}).bringBack(result) : result);
}

Operand BodyLowering::callOutsideArenas(const Expr& expr, Target callee, SmallVector<Operand> arguments,
                                        ArrayRef<Evidence> evidence) {
    Mark inside = mark();
    Crossing crossing = Crossing::outward(specializer_, *this, expr.as<CallExpr>().arenasLeft);
    crossing.catchThrows(evidence);
    crossing.carryArguments(llvm::MutableArrayRef(arguments).drop_front());
    Operand result =
        crossing.bringBack(specializer_.call(*this, std::move(callee), std::move(arguments), evidence, expr.range));
    end(inside, Life::Scope, result);
    return result;
}

} // namespace jade::mir
