// Patterns become tests, one after the other. A variable names a part of the subject, and copies it only if it must.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

void BodyLowering::test(PatternId id, Subject subject, BlockId otherwise, Bindings& bindings) {
    const Pattern& pattern = body_[id];
    Operand actual = Operand::read(subject.place);
    switch (pattern.kind()) {
    case PatternKind::Any: return;
    case PatternKind::Bind: return bindings.push_back({pattern.as<BindPattern>().variable, subject});
    case PatternKind::Alternatives: return testAlternatives(pattern.parts(), subject, otherwise, bindings);
    case PatternKind::Range: {
        if (!otherwise) return;
        auto [low, high, excludesHigh] = pattern.as<RangePattern>();
        require(low == high ? Comparison::Equal : Comparison::GreaterEqual, actual, value(low), otherwise);
        if (low != high)
            require(excludesHigh ? Comparison::Less : Comparison::LessEqual, actual, value(high), otherwise);
        return;
    }
    case PatternKind::Condition:
        slots_[pattern.as<ConditionPattern>().subject] = {subject.place};
        if (otherwise) requireCondition(pattern.as<ConditionPattern>().condition, {}, otherwise);
        return;
    case PatternKind::Variant:
        if (otherwise) requireVariant(subject.place, pattern.variant(), otherwise);
        break;
    case PatternKind::Fields: break;
    }
    TypeId type = subject.place.type;
    if (subject.isOwned && layouts[type].shape == Shape::Boxed) {
        // What cannot be copied has to be taken out of its box.
        const Policies& policies = db_.policies.of(type);
        subject.isOwned = !pattern.parts().empty() && !db_.markers.isCopyable(type) && !policies.dropMethod;
        if (subject.isOwned) append({Op::Unshare, subject.place});
    }
    JADE_CHECK(!subject.isOwned || !db_.policies.of(type).isShared, "no part is taken out of a shared object");
    for (auto [index, part] : llvm::enumerate(pattern.parts())) {
        if (body_[part].is<AnyPattern>()) continue;
        Place pinned = pinnedVars_.lookup(part);
        Place field = pinned ? pinned : checkedField(subject.place, index, pattern.variant());
        bool isSharedVar = layouts.fieldsOf(type, pattern.variant()).locks[index] != 0;
        test(part, {field, subject.isFleeting || isSharedVar, subject.isOwned}, otherwise, bindings);
    }
}

/// Each alternative finds its variables in other places, so it leaves their addresses where the arm can find them.
void BodyLowering::testAlternatives(ArrayRef<PatternId> alternatives, Subject subject, BlockId otherwise,
                                    Bindings& bindings) {
    BlockId matched = addBlock();
    size_t first = bindings.size();
    for (PatternId alternative : alternatives) {
        BlockId next = alternative == alternatives.back() ? otherwise : addBlock();
        Bindings found;
        test(alternative, subject, next, found);
        for (auto [variable, part] : found) {
            auto* shared = std::find_if(bindings.begin() + first, bindings.end(),
                                        [&](const auto& known) { return known.first == variable; });
            if (shared == bindings.end())
                shared = &bindings.emplace_back(
                    variable, Subject{pointee(Operand::read(addLocal(Types::Address)), part.place.type), false, true});
            assign(function.whole(shared->second.place.local), Operand::address(part.place));
            shared->second.isFleeting |= part.isFleeting;
            shared->second.isOwned &= part.isOwned;
        }
        jump(matched);
        if (next != otherwise) moveTo(next);
    }
    moveTo(matched);
}

void BodyLowering::bindVariables(const Bindings& bindings, bool isBeforeGuard) {
    for (auto [variable, part] : bindings) {
        const Variable& info = body_[variable];
        bool isTaken = part.isOwned && layouts[part.place.type].isCounted;
        bool needsOwn =
            info.kept || info.kind == VariableKind::Var || part.isFleeting || isTaken || !info.changes.empty();
        // If a guard fails, the next arm needs the subject whole.
        if (!needsOwn || (isBeforeGuard && isTaken))
            name(variable, {part.place});
        else
            define(variable, copy(part.place, isTaken ? Operand::Take : Operand::Copy));
    }
}

void BodyLowering::match(PatternId pattern, const Pinned& pinned, Mark outside, BlockId otherwise) {
    Mark unpinned = mark() - pinned.copies.size();
    Bindings bindings;
    test(pattern, pinned.subject, otherwise ? exitTo(outside, otherwise) : otherwise, bindings);
    bindVariables(bindings);
    end(unpinned, Life::Operation);
}

void BodyLowering::match(PatternId pattern, Subject subject, Mark outside, BlockId otherwise) {
    Pinned pinned{subject};
    pinSharedVars(pinned, {{pattern}});
    match(pattern, pinned, outside, otherwise);
}

void BodyLowering::lowerBind(const BindExpr& binding, SourceRange range) {
    ExprId initial = binding.value;
    const Pattern& pattern = body_[binding.pattern];
    if (pattern.is<AnyPattern>()) return lowerStatement(initial);

    // An item of a list can be borrowed, if that list stays as it is while the pattern's variables live. A variable or
    // a field is copied instead, since a later pass may turn that copy into a move.
    bool isCopyable = db_.markers.isCopyable(body_[initial].type);
    bool isBorrowed = isCopyable && body_[initial].is<ElementExpr>() && body_.variableOf(body_.rootOf(initial)) &&
                      !body_[initial].runsCode && layouts[typeOf(initial)].isCounted &&
                      !layouts.isObservable(typeOf(initial)) && isStable(initial, {{range.begin, scopeEnd_}});
    if (pattern.is<BindPattern>() && !isBorrowed) return define(pattern.as<BindPattern>().variable, value(initial));

    // The `else` comes first, while no cleanup of the subject or the variables is pending. It never comes back.
    BlockId otherwise;
    if (binding.otherwise) {
        BlockId start = addBlock();
        jump(start);
        moveTo(otherwise = addBlock());
        lowerStatement(binding.otherwise);
        append({Op::Unreachable});
        moveTo(start);
    }
    Mark temporaries = mark();
    bool isViewed = isCopyable && isPlace(initial) && isStable(initial, {{}, runsCode({{binding.pattern}})});
    Operand whole = isViewed ? view(initial) : value(initial);
    if (isBorrowed) whole = compute(Op::Assign, whole.type(), whole);
    match(binding.pattern, Subject{placeOf(whole), !isBorrowed, whole.kind == Operand::Move}, temporaries, otherwise);
}

void BodyLowering::lowerMatch(const MatchExpr& match, SourceRange range, Place result) {
    ArrayRef<ExprId> arms = match.arms;
    Tests tests;
    for (ExprId id : arms) {
        const auto& arm = body_.as<ArmExpr>(id);
        tests.patterns.push_back(arm.pattern);
        if (arm.guard) tests.guards.push_back(arm.guard);
    }
    Pinned pinned = subjectOf(match.subject, {body_[match.subject].range.end, range.end}, tests);
    Mark unpinned = mark() - pinned.copies.size();
    // The match is exhaustive. So where no code runs between the tests, what gets as far as the last arm fits it.
    bool testsLastArm = arms.empty() || runsCode(tests);

    BlockId done = addBlock();
    for (ExprId id : arms) {
        const auto& arm = body_.as<ArmExpr>(id);
        llvm::SaveAndRestore at(location, body_[id].range.begin);
        llvm::SaveAndRestore scope(scopeEnd_, body_[id].range.end);
        bool hasGuard = bool(arm.guard);
        BlockId next = addBlock();
        Mark beforeBindings = mark();
        Bindings bindings;
        test(arm.pattern, pinned.subject, id != arms.back() || testsLastArm ? next : BlockId(), bindings);
        bindVariables(bindings, hasGuard);
        if (hasGuard) {
            requireCondition(arm.guard, {}, exitTo(beforeBindings, next));
            llvm::erase_if(bindings, [&](const auto& binding) { return !binding.second.isOwned; });
            bindVariables(bindings);
        }

        // Without the copies, the arm can change the subject in place.
        end(unpinned, Life::Operation);
        lowerBranch(arm.body, result);
        end(unpinned, Life::Scope);
        jump(done);

        moveTo(next);
        for (Place copy : pinned.copies) keep(copy, Life::Operation);
    }
    if (testsLastArm)
        trapWith("no arm of this `match` fits");
    else
        append({Op::Unreachable});
    end(unpinned, Life::Scope);
    moveTo(done);
}

} // namespace jade::mir
