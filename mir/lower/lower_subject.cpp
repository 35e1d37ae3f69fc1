// The subject of a `match` or of a binding pattern.
//
// All tests see the value that the match started with. But a guard, or the `equals` of a constant pattern, is code of
// the program, and may change the subject or a shared object in it. So where the tests run code, the subject is
// *pinned* first: whatever that code could change is copied, and the tests look at the copies.

#include "mir/lower/body_lowering.h"

#include <map>

namespace jade::mir {
namespace {

bool runsCodeIn(const Body& body, PatternId id) {
    const Pattern& pattern = body[id];
    if (const auto* test = pattern.tryAs<ConditionPattern>()) return body[test->condition].runsCode;
    return llvm::any_of(pattern.parts(), [&](PatternId part) { return runsCodeIn(body, part); });
}

/// By variant and field: the patterns that look at that field.
using FieldPatterns = std::map<std::pair<unsigned, unsigned>, SmallVector<PatternId>>;

void addFieldPatterns(const Body& body, PatternId id, FieldPatterns& fields) {
    const Pattern& pattern = body[id];
    for (auto [field, part] : llvm::enumerate(pattern.parts())) {
        if (pattern.is<AlternativesPattern>())
            addFieldPatterns(body, part, fields);
        else if (!body[part].is<AnyPattern>())
            fields[{pattern.variant(), field}].push_back(part);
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

void BodyLowering::pinSharedVars(Pinned& pinned, const Tests& tests) {
    if (!runsCode(tests)) return;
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
        WatchedField field{position.first, position.second};
        const Fields& fields = layouts.fieldsOf(type, field.variant);
        TypeId fieldType = fields.types[field.field];
        if (fields.locks[field.field] != 0) {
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
        requireVariant(value, field.variant, next);
        Place part = checkedField(value, field.field, field.variant);
        if (field.copy) emit({layouts[part.type].isCounted ? Op::Replace : Op::Assign, field.copy, {copy(part)}});
        copyWatchedFields(field.inner, field.copy ? field.copy : part);
        jump(next);
        moveTo(next);
    }
}

} // namespace jade::mir
