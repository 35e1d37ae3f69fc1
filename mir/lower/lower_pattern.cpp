// Patterns become tests, one after the other. A variable names a part of the subject, and copies it only if it must.
//
// On a subject `&place`, the tests also make each object on the way to a changed variable the only holder of its parts.
// That goes from the outside in, so no address that has been found moves later.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

BodyLowering::Bindings BodyLowering::testWhole(PatternId id, Subject subject, BlockId otherwise) {
    Mark outside = mark();
    prepareSlices(id);
    if (otherwise) otherwise = exitTo(outside, otherwise);
    Bindings bindings;
    test(id, subject, otherwise, bindings);
    return bindings;
}

void BodyLowering::test(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings) {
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
        return testFields(id, subject, otherwise, bindings);
    case PatternKind::Fields: return testFields(id, subject, otherwise, bindings);
    case PatternKind::List: return testList(id, subject, otherwise, bindings);
    }
}

void BodyLowering::testFields(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings) {
    const Pattern& pattern = body_[id];
    TypeId type = subject.place.type;
    if (subject.isLent && changesPartOf(id)) unshareFields(subject.place);
    if (subject.isOwned && layouts[type].shape == Shape::Boxed) {
        // What cannot be copied has to be taken out of its box.
        const Policies& policies = db_.policies.of(type);
        subject.isOwned = !pattern.parts().empty() && !db_.markers.isCopyable(type) && !policies.dropMethod;
        if (subject.isOwned) append({Op::Unshare, subject.place});
    }
    JADE_CHECK(!subject.isOwned || !db_.policies.of(type).isShared, "no part is taken out of a shared object");
    for (auto [index, part] : llvm::enumerate(pattern.parts())) {
        if (body_[part].is<AnyPattern>()) continue;
        if (subject.isLent) {
            Mark unlocked = mark();
            Place field = lockedField(subject.place, index, pattern.variant());
            if (otherwise) otherwise = exitTo(unlocked, otherwise);
            test(part, {.place = field, .isLent = true}, otherwise, bindings);
            continue;
        }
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
        Mark unlocked = mark();
        BlockId failed = next;
        test(alternative, subject, failed, found);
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
        // No variable lies in a field that only this alternative has locked. The checker has seen to that.
        end(unlocked, Life::Scope);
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
        if (!needsOwn || (isBeforeGuard && isTaken) || info.isInoutBinding())
            name(variable, {part.place});
        else
            define(variable, copy(part.place, isTaken ? Operand::Take : Operand::Copy));
    }
}

void BodyLowering::match(PatternId pattern, const Pinned& pinned, Mark outside, BlockId otherwise) {
    Mark unpinned = mark() - pinned.copies.size();
    bindVariables(testWhole(pattern, pinned.subject, otherwise ? exitTo(outside, otherwise) : otherwise));
    end(unpinned, Life::Operation);
}

void BodyLowering::match(PatternId pattern, Subject subject, Mark outside, BlockId otherwise) {
    subject.isLent |= body_.anyBinding(pattern, std::mem_fn(&Variable::isInoutBinding));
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

void BodyLowering::requireMatch(const TestExpr& test, SourceRange scope, BlockId otherwise) {
    Mark outside = mark();
    if (!test.isInout) return match(test.pattern, subjectOf(test.subject, scope, {{test.pattern}}), outside, otherwise);
    match(test.pattern, lendSubject(test.subject, scope), outside, otherwise);
    if (!body_.hasBindings(test.pattern)) end(outside, Life::Scope);
}

void BodyLowering::lowerArm(ExprId id, Place result) {
    llvm::SaveAndRestore at(location, body_[id].range.begin);
    llvm::SaveAndRestore scope(scopeEnd_, body_[id].range.end);
    lowerBranch(body_.as<ArmExpr>(id).body, result);
}

void BodyLowering::lowerMatch(const MatchExpr& match, SourceRange range, Place result) {
    ArrayRef<ExprId> arms = match.arms;
    Tests tests;
    for (ExprId id : arms) {
        const auto& arm = body_.as<ArmExpr>(id);
        tests.patterns.push_back(arm.pattern);
        if (arm.guard) tests.guards.push_back(arm.guard);
    }
    Mark outside = mark();
    SourceRange inside{body_[match.subject].range.end, range.end};
    Pinned pinned =
        match.isInout ? Pinned{lendSubject(match.subject, inside)} : subjectOf(match.subject, inside, tests);
    Mark unpinned = mark() - pinned.copies.size();
    // The match is exhaustive. So where no code runs between the tests, what gets as far as the last arm fits it.
    bool testsLastArm = arms.empty() || runsCode(tests);

    BlockId done = addBlock();
    // An arm without variables runs once the loan of `&place` has ended, and so may use the place.
    SmallVector<std::pair<ExprId, BlockId>> armsAfterLoan;
    for (ExprId id : arms) {
        const auto& arm = body_.as<ArmExpr>(id);
        llvm::SaveAndRestore at(location, body_[id].range.begin);
        llvm::SaveAndRestore scope(scopeEnd_, body_[id].range.end);
        bool hasGuard = bool(arm.guard);
        BlockId next = addBlock();
        Mark beforeBindings = mark();
        Bindings bindings =
            testWhole(arm.pattern, pinned.subject, id != arms.back() || testsLastArm ? next : BlockId());
        bindVariables(bindings, hasGuard);
        if (hasGuard) {
            requireCondition(arm.guard, {}, exitTo(beforeBindings, next));
            llvm::erase_if(bindings, [&](const auto& binding) { return !binding.second.isOwned; });
            bindVariables(bindings);
        }

        // Without the copies, the arm can change the subject in place.
        end(unpinned, Life::Operation);
        bool endsLoan = match.isInout && !body_.hasBindings(arm.pattern);
        if (!endsLoan) lowerArm(id, result);
        end(unpinned, Life::Scope);
        endsLoan ? leave(outside, armsAfterLoan.emplace_back(id, addBlock()).second) : jump(done);

        moveTo(next);
        for (Place copy : pinned.copies) keep(copy, Life::Operation);
    }
    if (testsLastArm)
        trapWith("no arm of this `match` fits");
    else
        append({Op::Unreachable});
    end(unpinned, Life::Scope);
    moveTo(done);
    if (armsAfterLoan.empty()) return;

    end(outside, Life::Scope);
    BlockId joined = addBlock();
    jump(joined);
    for (auto [arm, start] : armsAfterLoan) {
        moveTo(start);
        lowerArm(arm, result);
        jump(joined);
    }
    moveTo(joined);
}

} // namespace jade::mir
