// The subject of a `match` or of a binding pattern.
//
// All tests see the value that the match started with. But a guard, or the `equals` of a constant pattern, is code of
// the program, and may change the subject or a shared object in it. So where the tests run code, the subject is
// *pinned* first: whatever that code could change is copied, and the tests look at the copies.
//
// A subject `&place` is never copied. It is entered as an `inout` argument is, and then no other code can change it:
// the checker has refused what names the place (`lent_places.cpp`), and each shared variable on the way is locked.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

#include <map>

namespace jade::mir {
namespace {

bool runsCodeIn(const Body& body, PatternId id) {
    const Pattern& pattern = body[id];
    if (const auto* test = pattern.tryAs<ConditionPattern>()) return body[test->condition].runsCode;
    if (const auto* list = pattern.tryAs<ListPattern>(); list && list->slice) return true;
    return llvm::any_of(pattern.parts(), [&](PatternId part) { return runsCodeIn(body, part); });
}

/// By variant and field: the patterns that look at that field. The offset of a list's item counts as its field.
using FieldPatterns = std::map<std::pair<unsigned, int64_t>, SmallVector<PatternId>>;

void addFieldPatterns(const Body& body, PatternId id, FieldPatterns& fields) {
    const Pattern& pattern = body[id];
    const auto* list = pattern.tryAs<ListPattern>();
    for (auto [field, part] : llvm::enumerate(pattern.parts())) {
        if (pattern.is<AlternativesPattern>())
            addFieldPatterns(body, part, fields);
        else if (!body[part].is<AnyPattern>() && (!list || list->rest != field))
            fields[{pattern.variant(), list ? list->offsetOf(field) : int64_t(field)}].push_back(part);
    }
}

} // namespace

/// Even a guard that calls nothing counts: when it fails, its arm's variables are dropped.
bool BodyLowering::runsCode(const Tests& tests) const {
    return !tests.guards.empty() ||
           llvm::any_of(tests.patterns, [&](PatternId pattern) { return runsCodeIn(body_, pattern); });
}

BodyLowering::Pinned BodyLowering::subjectOf(ExprId id, SourceRange scope, const Tests& tests) {
    auto lastsThroughTests = [&] {
        return isStable(id, {{}, runsCode(tests)}) &&
               llvm::all_of(tests.guards, [&](ExprId guard) { return isStable(id, during(guard)); });
    };
    Pinned pinned;
    if (!isPlace(id)) {
        Operand temporary = value(id);
        pinned.subject = {.place = placeOf(temporary), .isOwned = temporary.kind == Operand::Move};
    } else if (isStable(id, {scope})) {
        pinned.subject = {placeOf(view(id))};
    } else if (!body_[id].runsCode && lastsThroughTests()) {
        // Only an arm changes it, so it is enough to copy the parts that get a name.
        pinned.subject = {.place = placeOf(view(id)), .isFleeting = true};
    } else {
        Operand copy = value(id);
        pinned.subject = {.place = placeOf(copy), .isFleeting = true};
        if (copy.kind == Operand::Move) pinned.copies.push_back(copy.place);
    }
    pinSharedVars(pinned, tests);
    return pinned;
}

BodyLowering::Subject BodyLowering::lendSubject(ExprId place, SourceRange scope) {
    prepare(place, during(place));
    llvm::SaveAndRestore inOperation(operation_, {body_[place].range.begin, scope.end});
    return {.place = enterForCall(place).front(), .isLent = true};
}

Operand BodyLowering::lendItems(const ForListExpr& loop) {
    Place list = lendSubject(loop.list, body_[loop.body].range).place;
    if (program.types.isArray(list.type)) return Operand::read(list);
    if (changesPartOf(loop.pattern)) {
        BlockId ready = addBlock();
        requireItem(list, 0, ready);
        append({Op::Unshare, list});
        jump(ready);
        moveTo(ready);
    }
    return compute(Op::Assign, list.type, Operand::read(list));
}

/// A change inside a shared object is a change to that object, and not to the value that refers to it.
bool BodyLowering::changesPartOf(PatternId id) {
    const Pattern& pattern = body_[id];
    if (const auto* name = pattern.tryAs<BindPattern>())
        return body_[name->variable].isInoutBinding() && !body_[name->variable].changes.empty();
    if (!pattern.is<AlternativesPattern>() && db_.policies.of(concrete(pattern.type)).isShared) return false;
    return llvm::any_of(pattern.parts(), [&](PatternId part) { return changesPartOf(part); });
}

void BodyLowering::pinSharedVars(Pinned& pinned, const Tests& tests) {
    if (pinned.subject.isLent || !runsCode(tests)) return;
    Place subject = pinned.subject.place;
    copyWatchedFields(watchFields(tests.patterns, subject.type, pinned), subject);
}

/// Gives each shared variable its local. That starts empty, since the variable may lie in a variant that the subject
/// does not have.
std::vector<BodyLowering::WatchedField> BodyLowering::watchFields(ArrayRef<PatternId> patterns, TypeId type,
                                                                  Pinned& pinned) {
    FieldPatterns patternsByField;
    for (PatternId pattern : patterns) addFieldPatterns(body_, pattern, patternsByField);

    std::vector<WatchedField> watched;
    for (const auto& [position, fieldPatterns] : patternsByField) {
        WatchedField field{position.first, position.second, db_.library.hasItems(type)};
        TypeId fieldType = field.isItem ? db_[type].args[0] : layouts.fieldsOf(type, field.variant).types[field.field];
        if (!field.isItem && layouts.fieldsOf(type, field.variant).locks[field.field] != 0) {
            field.copy = addLocal(fieldType, true);
            append({Op::Zero, field.copy});
            keep(field.copy, Life::Operation);
            if (layouts[fieldType].isCounted) pinned.copies.push_back(field.copy);
            for (PatternId pattern : fieldPatterns) pinnedVars_[pattern] = field.copy;
        }
        field.inner = watchFields(fieldPatterns, fieldType, pinned);
        if (field.copy || !field.inner.empty()) watched.push_back(std::move(field));
    }
    return watched;
}

void BodyLowering::copyWatchedFields(ArrayRef<WatchedField> fields, Place value) {
    for (const WatchedField& field : fields) {
        BlockId next = addBlock();
        field.isItem ? requireItem(value, field.field, next) : requireVariant(value, field.variant, next);
        Place part = field.isItem ? itemAt(value, field.field) : checkedField(value, field.field, field.variant);
        if (field.copy) emit({layouts[part.type].isCounted ? Op::Replace : Op::Assign, field.copy, {copy(part)}});
        copyWatchedFields(field.inner, field.copy ? field.copy : part);
        jump(next);
        moveTo(next);
    }
}

} // namespace jade::mir
