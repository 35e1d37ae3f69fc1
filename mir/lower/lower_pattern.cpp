// Patterns become tests, one after the other. A variable names a part of the subject, and copies it only if it must.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

void BodyLowering::test(PatternId id, Subject subject, BlockId otherwise, Bindings& bindings) {
    const Pattern& pattern = body_[id];
    Operand actual = Operand::read(subject.place);
    switch (pattern.kind) {
    case PatternKind::Any: return;
    case PatternKind::Bind: return bindings.push_back({pattern.variable, subject});
    case PatternKind::Alternatives: return testAlternatives(pattern, subject, otherwise, bindings);
    case PatternKind::Range:
        if (!otherwise) return;
        require(pattern.low == pattern.high ? Comparison::Equal : Comparison::GreaterEqual, actual, value(pattern.low),
                otherwise);
        if (pattern.low != pattern.high)
            require(pattern.excludesHigh ? Comparison::Less : Comparison::LessEqual, actual, value(pattern.high),
                    otherwise);
        return;
    case PatternKind::Condition:
        slots_[pattern.variable] = {subject.place};
        if (otherwise) requireCondition(pattern.low, {}, otherwise);
        return;
    case PatternKind::Variant:
        if (otherwise) requireVariant(subject.place, pattern.index, otherwise);
        break;
    case PatternKind::Fields: break;
    }
    TypeId type = subject.place.type;
    if (subject.isOwned && layouts[type].shape == Shape::Boxed) {
        // What cannot be copied has to be taken out of its box.
        const Policies& policies = db_.policies.of(type);
        subject.isOwned = !pattern.parts.empty() && !db_.markers.isCopyable(type) && !policies.dropMethod;
        if (subject.isOwned) append({Op::Unshare, subject.place});
    }
    JADE_CHECK(!subject.isOwned || !db_.policies.of(type).isShared, "no part is taken out of a shared object");
    for (auto [index, part] : llvm::enumerate(pattern.parts)) {
        if (body_[part].kind == PatternKind::Any) continue;
        Place pinned = pinnedVars_.lookup(part);
        Place field = pinned ? pinned : checkedField(subject.place, index, pattern.index);
        bool isSharedVar = layouts.fieldsOf(type, pattern.index).locks[index] != 0;
        test(part, {field, subject.isFleeting || isSharedVar, subject.isOwned}, otherwise, bindings);
    }
}

/// Each alternative finds its variables in other places, so it leaves their addresses where the arm can find them.
void BodyLowering::testAlternatives(const Pattern& pattern, Subject subject, BlockId otherwise, Bindings& bindings) {
    BlockId matched = addBlock();
    size_t first = bindings.size();
    for (PatternId alternative : pattern.parts) {
        BlockId next = alternative == pattern.parts.back() ? otherwise : addBlock();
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

void BodyLowering::lowerBind(const Expr& expr) {
    ExprId initial = expr.operands[0];
    const Pattern& pattern = body_[expr.pattern];
    if (pattern.kind == PatternKind::Any) return lowerStatement(initial);

    // A part of something that stays as it is can be borrowed. One of a variable is copied, in case it can be moved.
    bool isCopyable = db_.markers.isCopyable(body_[initial].type);
    bool isBorrowed = isCopyable && body_[initial].kind == ExprKind::Element && body_[body_.rootOf(initial)].variable &&
                      !body_[initial].runsCode && layouts[typeOf(initial)].isCounted &&
                      !layouts.isObservable(typeOf(initial)) && isStable(initial, {{expr.range.begin, scopeEnd_}});
    if (pattern.kind == PatternKind::Bind && !isBorrowed) return define(pattern.variable, value(initial));

    // The `else` comes first, while no cleanup of the subject or the variables is pending. It never comes back.
    BlockId otherwise;
    if (expr.operands.size() > 1) {
        BlockId start = addBlock();
        jump(start);
        moveTo(otherwise = addBlock());
        lowerStatement(expr.operands[1]);
        append({Op::Unreachable});
        moveTo(start);
    }
    Mark temporaries = mark();
    bool isViewed = isCopyable && isPlace(initial) && isStable(initial, {{}, runsCode({{expr.pattern}})});
    Operand whole = isViewed ? view(initial) : value(initial);
    if (isBorrowed) whole = compute(Op::Assign, whole.type(), whole);
    match(expr.pattern, Subject{placeOf(whole), !isBorrowed, whole.kind == Operand::Move}, temporaries, otherwise);
}

void BodyLowering::lowerMatch(const Expr& expr, Place result) {
    ArrayRef<ExprId> arms = ArrayRef(expr.operands).drop_front();
    Tests tests;
    for (ExprId arm : arms) {
        tests.patterns.push_back(body_[arm].pattern);
        llvm::append_range(tests.guards, llvm::drop_begin(body_[arm].operands));
    }
    Pinned pinned = subjectOf(expr.operands[0], {body_[expr.operands[0]].range.end, expr.range.end}, tests);
    Mark unpinned = mark() - pinned.copies.size();
    // The match is exhaustive. So where no code runs between the tests, what gets as far as the last arm fits it.
    bool testsLastArm = arms.empty() || runsCode(tests);

    BlockId done = addBlock();
    for (ExprId id : arms) {
        const Expr& arm = body_[id];
        llvm::SaveAndRestore at(location, arm.range.begin);
        llvm::SaveAndRestore scope(scopeEnd_, arm.range.end);
        bool hasGuard = arm.operands.size() > 1;
        BlockId next = addBlock();
        Mark beforeBindings = mark();
        Bindings bindings;
        test(arm.pattern, pinned.subject, id != arms.back() || testsLastArm ? next : BlockId(), bindings);
        bindVariables(bindings, hasGuard);
        if (hasGuard) {
            requireCondition(arm.operands[1], {}, exitTo(beforeBindings, next));
            llvm::erase_if(bindings, [&](const auto& binding) { return !binding.second.isOwned; });
            bindVariables(bindings);
        }

        // Without the copies, the arm can change the subject in place.
        end(unpinned, Life::Operation);
        lowerBranch(arm.operands[0], result);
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
