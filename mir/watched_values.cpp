#include "mir/watched_values.h"

namespace jade::mir {
namespace {

/// Shared objects and closures are never copied, so the search ends at those.
bool hasPartCopiedOnWrite(Program& program, TypeId type) {
    Layouts& layouts = program.layouts;
    if (!layouts[type].isCounted || program.types.policiesOf(type).isShared ||
        program.types[type].kind == TypeKind::Function)
        return false;
    if (layouts[type].shape == Shape::Boxed) return true;
    for (unsigned variant = 0; variant < layouts.variantCount(type); ++variant)
        for (TypeId part : layouts.partsOf(type, variant))
            if (hasPartCopiedOnWrite(program, part)) return true;
    return false;
}

} // namespace

bool movesByFlag(Program& program, TypeId type) {
    const TypeView& types = program.types;
    auto isAlwaysObservable = [&](TypeId part) { return types.isService(part) || types.policiesOf(part).dropMethod; };
    return type != Types::Box && program.layouts.isObservable(type) && hasPartCopiedOnWrite(program, type) &&
           llvm::none_of(program.layouts.typesReachedFrom(type), isAlwaysObservable) && types.isCopyable(type);
}

TypeList watchedPartsOf(Program& program, TypeId type) {
    TypeList parts = program.layouts.typesReachedFrom(type);
    llvm::erase_if(parts, [&](TypeId part) { return part != Types::Box && !program.types.policiesOf(part).isShared; });
    return parts;
}

} // namespace jade::mir
