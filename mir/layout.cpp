#include "mir/layout.h"

#include "frontend/base/limits.h"

namespace jade::mir {
namespace {

constexpr uint32_t Word = 8;
/// A size past the limit is reported where the value is used. It only must not wrap around, and so stops here.
constexpr uint64_t OversizedValue = 2 * limits::ValueBytes;
/// An object may have several fields that are each within the limit.
constexpr uint64_t LargestObject = uint64_t{1} << 31;

TypeId unsignedOfSize(uint32_t size) {
    return size == 1 ? Types::U8 : size == 2 ? Types::U16 : size == 4 ? Types::U32 : Types::U64;
}

} // namespace

TypeList Layouts::partsOf(TypeId type, unsigned variant) {
    const Type& info = types_[type];
    if (info.kind == TypeKind::Function || info.kind == TypeKind::Dyn) return {Types::Address, Types::Box};
    return types_.fieldTypes(type, variant);
}

bool Layouts::anyPart(TypeId type, llvm::function_ref<bool(TypeId)> matches, llvm::function_ref<bool(TypeId)> enter) {
    constexpr size_t MostVisited = 100'000;
    DenseSet<TypeId> visited{type};
    for (TypeList pending{type}; !pending.empty();) {
        TypeId whole = pending.pop_back_val();
        for (unsigned variant = 0; variant < variantCount(whole); ++variant) {
            for (TypeId part : types_.isList(whole) ? TypeList(types_[whole].args) : partsOf(whole, variant)) {
                // A type that grows as it recurses has no end of parts.
                if (matches(part) || types_[part].isTooLarge() || visited.size() > MostVisited) return true;
                if (visited.insert(part).second && enter(part)) pending.push_back(part);
            }
        }
    }
    return false;
}

bool Layouts::isRecursive(TypeId enumType) {
    DeclId enumeration = types_[enumType].decl;
    if (auto known = recursive_.find(enumeration); known != recursive_.end()) return known->second;
    auto isInline = [&](TypeId part) {
        const Policies& policies = types_.policiesOf(part);
        return !types_.isList(part) && !policies.isShared && !policies.isHeap && !policies.dropMethod;
    };
    auto isSameEnum = [&](TypeId part) { return types_[part].decl == enumeration; };
    return recursive_[enumeration] = anyPart(types_.genericFormOf(enumType), isSameEnum, isInline);
}

bool Layouts::isBoxed(TypeId type) {
    auto isAlwaysBoxed = [&](TypeId part) {
        const Policies& policies = types_.policiesOf(part);
        return part == Types::Box || types_.isList(part) || types_.isService(part) || policies.isShared ||
               policies.isHeap || policies.dropMethod || (types_.isEnum(part) && isRecursive(part));
    };
    if (isAlwaysBoxed(type)) return true;
    // `Option[Node]` is recursive where `Node` is a struct that holds one.
    return types_.isEnum(type) && !types_[type].args.empty() &&
           anyPart(type, [&](TypeId part) { return part == type; }, [&](TypeId part) { return !isAlwaysBoxed(part); });
}

bool Layouts::isWeakTarget(TypeId type) {
    return observers_.isOpenEnded ? types_.policiesOf(type).isShared : observers_.weakTargets.contains(type);
}

TypeList Layouts::sharedTypesIn(ObjectTypeId object) {
    TypeList shared;
    auto collect = [&](TypeId part) {
        if (types_.policiesOf(part).isShared && !llvm::is_contained(shared, part)) shared.push_back(part);
        return false;
    };
    collect(objects_[object].type);
    anyPart(objects_[object].type, collect, [](TypeId) { return true; });
    return shared;
}

bool Layouts::isObservable(TypeId type) {
    if (observers_.empty()) return false;
    if (auto known = observable_.find(type); known != observable_.end()) return known->second;
    auto observes = [&](TypeId part) {
        return part == Types::Box || types_.isService(part) || types_.policiesOf(part).dropMethod || isWeakTarget(part);
    };
    return observable_[type] = observes(type) || anyPart(type, observes, [](TypeId) { return true; });
}

bool Layouts::canHold(TypeId whole, TypeId part) {
    if (auto known = holds_.find({whole, part}); known != holds_.end()) return known->second;
    return holds_[{whole, part}] =
               whole == part ||
               anyPart(whole, [&](TypeId other) { return other == part; }, [](TypeId) { return true; });
}

bool Layouts::canReach(TypeId whole, TypeId part) {
    auto leadsThere = [&](TypeId start) { return canHold(start, part) || canHold(start, Types::Box); };
    return leadsThere(whole) || llvm::any_of(observers_.weakTargets, leadsThere);
}

TypeList Layouts::typesReachedFrom(TypeId whole) {
    if (canHold(whole, Types::Box)) return {Types::Box};
    TypeList reached{whole};
    auto collect = [&](TypeId part) {
        reached.push_back(part);
        return true;
    };
    anyPart(whole, [](TypeId) { return false; }, collect);
    return reached;
}

const Layout& Layouts::add(TypeId type) {
    Layout layout = compute(type);
    layout.size = std::min<uint64_t>(llvm::alignTo(layout.size, layout.alignment), OversizedValue);
    layout.hasLeaves &= layout.leaves.size() <= Layout::MostLeaves;
    if (!layout.hasLeaves) layout.leaves.clear();
    layoutsByType_.resize(types_.size());
    return *(layoutsByType_[type.index] = &layouts_.emplace_back(std::move(layout)));
}

Layout Layouts::compute(TypeId type) {
    const Type& info = types_[type];
    if (info.isScalar() || type == Types::Address || info.kind == TypeKind::Throw || types_.isPointer(type))
        return {.size = info.bitWidth() / 8,
                .alignment = info.bitWidth() / 8,
                .leaves = {{0, info.isScalar() ? type : Types::Address}}};
    if (isBoxed(type)) {
        Layout boxed{Shape::Boxed, Word, Word, true};
        boxed.leaves = {{.type = Types::Box, .mayBeImmediate = types_.isEnum(type)}};
        if (type != Types::Box) boxed.niche = 0;
        return boxed;
    }
    if (types_.isEnum(type)) return computeEnum(type);
    if (types_.isArray(type)) return computeArray(type);
    Layout layout{Shape::Fields};
    include(layout, variants_[type].emplace_back(arrange(partsOf(type, 0), 0, types_.hasCLayout(type))));
    if (info.kind == TypeKind::Function || info.kind == TypeKind::Dyn) layout.niche = 0;
    if (types_.isText(type)) {
        JADE_CHECK(layout.size == sizeof(rt::Text) && layout.niche == offsetof(rt::Text, storage),
                   "the library declares `str` as the runtime knows it");
        layout.leaves.back().isOfText = true;
    }
    return layout;
}

Layout Layouts::computeArray(TypeId type) {
    uint64_t length = types_.lengthOf(type);
    Layout layout{Shape::Fields};
    Fields first = arrange(partsOf(type, 0), 0, true);
    if (length > 0) include(layout, first);
    variants_[type] = {first};

    uint32_t itemSize = layout.size;
    layout.size = std::min(length * itemSize, OversizedValue);
    layout.hasLeaves &= length * layout.leaves.size() <= Layout::MostLeaves;
    size_t leavesPerItem = layout.leaves.size();
    while (layout.hasLeaves && layout.leaves.size() < length * leavesPerItem) {
        Leaf leaf = layout.leaves[layout.leaves.size() - leavesPerItem];
        leaf.offset += itemSize;
        layout.leaves.push_back(leaf);
    }
    return layout;
}

void Layouts::include(Layout& layout, const Fields& fields) {
    layout.size = std::max(layout.size, fields.end);
    for (auto [type, offset] : llvm::zip(fields.types, fields.offsets)) {
        const Layout& part = (*this)[type];
        layout.alignment = std::max(layout.alignment, part.alignment);
        layout.isCounted |= part.isCounted;
        layout.isCountedByTag |= part.isCountedByTag;
        layout.hasLeaves &= part.hasLeaves;
        if (!layout.niche && part.niche && part.shape != Shape::Nullable) layout.niche = offset + *part.niche;
        for (Leaf leaf : part.leaves) {
            leaf.offset += offset;
            layout.leaves.push_back(leaf);
        }
    }
}

Layout Layouts::computeEnum(TypeId type) {
    size_t count = variantCount(type);
    std::vector<TypeList> payloads;
    payloads.reserve(count);
    for (unsigned variant = 0; variant < count; ++variant) payloads.push_back(partsOf(type, variant));
    auto filled = llvm::count_if(payloads, [](const TypeList& payload) { return !payload.empty(); });
    auto layOut = [&](Layout& layout, uint32_t start) {
        std::vector<Fields> variants;
        for (const TypeList& payload : payloads) include(layout, variants.emplace_back(arrange(payload, start, false)));
        variants_[type] = std::move(variants);
    };
    if (count == 2 && filled == 1) {
        Layout nullable{Shape::Nullable};
        layOut(nullable, 0);
        if (nullable.niche) return nullable;
    }

    uint32_t tagSize = count <= UINT8_MAX + 1 ? 1 : count <= UINT16_MAX + 1 ? 2 : 4;
    Layout layout{.shape = Shape::Tagged, .size = tagSize, .alignment = tagSize, .tagType = unsignedOfSize(tagSize)};
    for (const TypeList& payload : payloads)
        for (TypeId field : payload) layout.alignment = std::max(layout.alignment, (*this)[field].alignment);
    layOut(layout, layout.alignment);
    if (filled == 0) layout.size = tagSize;
    layout.niche.reset();
    layout.isCountedByTag = layout.isCounted;
    if (filled > 1) {
        layout.leaves.clear();
        layout.hasLeaves = layout.size <= Layout::MostLeaves * layout.alignment;
        for (uint32_t offset = layout.alignment; layout.hasLeaves && offset < layout.size; offset += layout.alignment)
            layout.leaves.push_back({offset, unsignedOfSize(layout.alignment), true});
    }
    layout.leaves.insert(layout.leaves.begin(), {0, layout.tagType});
    return layout;
}

Fields Layouts::arrange(ArrayRef<TypeId> types, uint32_t start, bool keepsOrder) {
    Fields fields{TypeList(types), SmallVector<uint32_t>(types.size()), SmallVector<uint32_t>(types.size()), {}, start};
    auto order = llvm::to_vector(llvm::seq(types.size()));
    // The most aligned first, so that there are no gaps.
    if (!keepsOrder)
        llvm::stable_sort(
            order, [&](size_t a, size_t b) { return (*this)[types[a]].alignment > (*this)[types[b]].alignment; });
    for (size_t field : order) {
        const Layout& layout = (*this)[types[field]];
        fields.offsets[field] = llvm::alignTo(fields.end, layout.alignment);
        fields.end = std::min<uint64_t>(uint64_t{fields.offsets[field]} + layout.size, LargestObject);
    }
    return fields;
}

void Layouts::addObject(Fields& fields, std::string name, TypeId type, uint32_t variant) {
    uint32_t handleSize = isWeakTarget(type) ? sizeof(uint32_t) : 0;
    fields.object = ObjectTypeId(objects_.size());
    objects_.add({.name = std::move(name),
                  .type = type,
                  .fields = fields,
                  .size = static_cast<uint32_t>(llvm::alignTo(fields.end + handleSize, Word)),
                  .variant = variant});
}

StableName Layouts::stableNameOf(ObjectTypeId id) const {
    const ObjectType& object = objects_[id];
    NameBuilder name("object");
    if (object.type != Types::Box) return name.add(types_.stableNameOf(object.type)).add(object.variant).finish();
    name.add(object.name);
    for (TypeId field : object.fields.types) name.add(types_.stableNameOf(field));
    return name.finish();
}

void Layouts::addCandidateSlot(ObjectTypeId id) {
    ObjectType& object = objects_[id];
    object.candidateSlot = llvm::alignTo(object.fields.end, sizeof(uint32_t));
    // The slot for a weak handle stays last.
    size_t slots = isWeakTarget(object.type) ? 2 : 1;
    object.size = llvm::alignTo(object.candidateSlot + slots * sizeof(uint32_t), Word);
}

const Fields& Layouts::fieldsOf(TypeId type, unsigned variant) {
    if ((*this)[type].shape != Shape::Boxed || variants_.contains(type)) return variants_.at(type)[variant];
    // An object's fields may be of its own type, so they are laid out only when they are needed.
    const Policies& policies = types_.policiesOf(type);
    std::vector<Fields> variants;
    variants.reserve(variantCount(type));
    for (unsigned index = 0; index < variantCount(type); ++index)
        variants.push_back(arrange(partsOf(type, index), sizeof(rt::Object), false));
    for (auto [index, fields] : llvm::enumerate(variants)) {
        bool isEnum = types_.isEnum(type);
        for (auto [field, lock] : llvm::enumerate(fields.locks))
            if (policies.isShared && !isEnum && types_.isVarField(type, field)) lock = fields.end++;
        bool isImmediate = isEnum && fields.types.empty() && !policies.isShared && !policies.dropMethod &&
                           index < rt::LargestImmediate;
        if (!isImmediate)
            addObject(fields, types_.nameOf(type) + (isEnum ? "." + types_.variantName(type, index).str() : ""), type,
                      index);
    }
    return (variants_[type] = std::move(variants))[variant];
}

ObjectTypeId Layouts::listObject(TypeId list) {
    TypeId item = types_[list].args[0];
    uint32_t itemSize = (*this)[item].size;
    auto [known, isNew] = objectsByKey_.try_emplace({"list", list});
    if (isNew)
        known->second =
            objects_.add({item == Types::U8 ? "str or [u8]" : types_.nameOf(list), list, {}, item, itemSize});
    return known->second;
}

ObjectTypeId Layouts::boxObject(StringRef name, ArrayRef<TypeId> types, bool hasLocks) {
    std::pair key(name, types_.tupleOf(types));
    if (ObjectTypeId known = objectsByKey_.lookup(key)) return known;
    Fields fields = arrange(types, sizeof(rt::Object), true);
    for (uint32_t& lock : fields.locks) lock = hasLocks ? fields.end++ : 0;
    addObject(fields, name.str(), Types::Box);
    return objectsByKey_[key] = fields.object;
}

} // namespace jade::mir
