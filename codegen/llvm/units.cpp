#include "codegen/llvm/units.h"

#include "codegen/llvm/debug_info.h"

namespace jade::native {

using namespace mir;
using Index = Items::Index;

namespace {

// Weights. Each unit costs a few milliseconds whatever is in it, and calls between units are not inlined.
constexpr size_t LargestUndividedDebug = 4000;
constexpr size_t LargestUndividedRelease = 10'000;
constexpr size_t UsualUnit = 5000;
constexpr size_t UsualDebugUnit = 1500;
/// What has only one user stays with that, up to this much together.
constexpr size_t LargestCluster = 1200;
/// A release build copies this much into each unit that uses it, for LLVM to inline or fold.
constexpr size_t LargestCopy = 70;
constexpr size_t BytesPerWeight = 32;

constexpr Index Nobody = UINT32_MAX;
constexpr Index Several = UINT32_MAX - 1;

} // namespace

Units::Units(Program& program, bool mayDivide)
    : program(program), items(program), followsAbi(program.weakTargets.has_value()), isJoined(followsAbi && mayDivide),
      order_(items.usedFirst()), symbols_(items.size()), identities_(items.size()),
      fingerprint_(items, [this](Index used) { return identities_[used]; }) {
    if (!isJoined) numberTypes();
    followsAbi ? nameItemsStably() : nameItems();
    if (isJoined) {
        units_.push_back({.isRoot = true});
        return;
    }
    divide(mayDivide);

    std::vector<Unit*> homes(items.size());
    for (Unit& unit : units_)
        for (Index member : unit.members) homes[member] = &unit;
    for (Unit& unit : units_) {
        if (unit.isOptimised) addCopies(unit);
        DenseSet<Index> own(llvm::from_range, unit.members);
        auto use = [&](Index used) {
            if (homes[used] && !own.contains(used)) homes[used]->exported.insert(used);
        };
        for (Index member : unit.members) items.forEachUse(member, use);
        if (!unit.isRoot) continue;
        use(program.entry.index);
        for (ObjectTypeId type : objectTypes_)
            if (type) items.forEachUse(items.indexOf(Operand::ObjectType, type.index), use);
    }
}

size_t Units::weightOf(Index item) const {
    if (const Function* function = items.functionAt(item)) return function->size();
    return items[item].kind == Operand::Static
               ? program.statics[StaticId(items[item].id)].bytes.size() / BytesPerWeight + 1
               : 0;
}

uint32_t Units::variantSpanOf(const Program& program, TypeId type) {
    if (!program.types.isEnum(type)) return 1;
    return std::bit_ceil(std::max<size_t>(2, program.layouts.variantCount(type)));
}

void Units::addModule(std::vector<Index> functions) {
    std::ranges::sort(functions, {},
                      [&](Index item) { return std::pair(items.functionAt(item)->location, identities_[item]); });
    size_t weight = 0;
    for (Index item : functions) weight += weightOf(item);
    std::vector<Unit> parts(std::bit_ceil(weight / UsualDebugUnit + 1));
    for (Index item : functions) {
        Unit& unit = parts[identities_[item] % parts.size()];
        unit.members.push_back(item);
        unit.weight += weightOf(item);
    }
    for (Unit& unit : parts)
        if (!unit.members.empty()) units_.push_back(std::move(unit));
}

/// For each item, the one whose unit it shares.
std::vector<Index> Units::findAnchors() {
    std::vector<Index> users(items.size(), Nobody);
    for (Index item : order_)
        items.forEachUse(item, [&](Index used) {
            if (used != item) users[used] = users[used] == Nobody || users[used] == item ? item : Several;
        });
    auto fileOf = [&](const Function& function) { return program.sources.fileAt(function.location); };
    std::vector<size_t> weights(items.size());
    std::vector<bool> isPlaced(items.size());
    auto anchors = llvm::to_vector_of<Index>(llvm::seq<Index>(items.size()));
    for (Index item : order_) {
        weights[item] += weightOf(item);
        isPlaced[item] = true;
        Index user = users[item];
        if (user >= Several || isPlaced[user] || items[user].kind == Operand::ObjectType ||
            items[item].kind == Operand::ObjectType || weights[item] > LargestCluster)
            continue;
        const Function* used = items.functionAt(item);
        const Function* caller = items.functionAt(user);
        if (used && (!caller || caller->isCold != used->isCold)) continue;
        if (used && !used->isLibrary && (caller->isLibrary || fileOf(*caller) != fileOf(*used))) continue;
        anchors[item] = user;
        weights[user] += weights[item];
    }
    for (Index item : llvm::reverse(order_)) anchors[item] = anchors[anchors[item]];
    return {anchors.begin(), anchors.end()};
}

/// Each module of the program has units of its own, and so has the library. Cold code is kept apart from the rest.
void Units::divide(bool mayDivide) {
    using Group = std::pair<bool, StringRef>;
    std::vector<Index> anchors = findAnchors();
    auto groupOf = [&](Index item) -> Group {
        const Function* anchor = items.functionAt(anchors[item]);
        if (!anchor) return {program.isRelease, ""};
        const Sources& sources = program.sources;
        return {program.isRelease && !anchor->isCold,
                anchor->isLibrary ? StringRef() : sources[sources.fileAt(anchor->location)].portablePath};
    };
    std::map<Group, size_t> groupWeights;
    std::array<size_t, 2> totals{};
    for (Index item : order_) {
        groupWeights[groupOf(item)] += weightOf(item);
        totals[groupOf(item).first ? 1 : 0] += weightOf(item);
    }
    std::array isDivided{mayDivide && totals[0] > LargestUndividedDebug,
                         mayDivide && totals[1] > LargestUndividedRelease};

    // The root comes first. What is not worth dividing goes into it.
    using Key = std::tuple<bool, Group, uint64_t>;
    std::map<Key, Unit> units{{Key(), Unit{.isOptimised = program.isRelease && !isDivided[1], .isRoot = true}}};
    for (Index item : order_) {
        if (items[item].kind == Operand::ObjectType) continue;
        Group group = groupOf(item);
        uint64_t parts = std::bit_ceil(groupWeights[group] / UsualUnit + 1);
        bool isApart = isDivided[group.first ? 1 : 0];
        Unit& unit = units[isApart ? Key(true, group, identities_[anchors[item]] % parts) : Key()];
        unit.members.push_back(item);
        unit.weight += weightOf(item);
        unit.isOptimised |= group.first;
    }
    for (auto& [key, unit] : units) units_.push_back(std::move(unit));
}

void Units::addCopies(Unit& unit) {
    DenseSet<Index> own(llvm::from_range, unit.members);
    size_t most = 2 * unit.weight + UsualUnit / 2;
    for (size_t next = 0; next < unit.members.size(); ++next) {
        items.forEachUse(unit.members[next], [&](Index used) {
            const Function* function = items.functionAt(used);
            if (items[used].kind == Operand::ObjectType || (function && function->isCold) || own.contains(used)) return;
            size_t weight = weightOf(used);
            if (weight > LargestCopy || unit.weight + weight > most) return;
            own.insert(used);
            unit.members.push_back(used);
            unit.weight += weight;
        });
    }
}

FileId Units::fileOf(const Unit& unit) const {
    if (!isJoined || unit.isRoot || unit.isBatch) return program.entryFile;
    return program.sources.fileAt(items.functionAt(unit.members[0])->location);
}

Hash Units::hashOf(const Unit& unit) {
    const Features& features = program.features;
    for (bool flag :
         {program.isRelease, unit.isOptimised, unit.isRoot, features.hasTasks, features.hasContexts, features.polls()})
        fingerprint_.add(flag ? 1 : 0);
    fingerprint_.addText(program.sources[fileOf(unit)].portablePath);
    DenseSet<TypeId> described;
    for (Index member : unit.members) {
        fingerprint_.add(identities_[member]);
        fingerprint_.add(unit.exported.contains(member) ? 1 : 0);
        fingerprint_.addItem(member);
        if (const Function* function = items.functionAt(member)) {
            if (followsAbi) fingerprint_.addText(function->name);
            DebugInfo::fingerprintVariables(*this, *function, described, fingerprint_);
        }
    }
    if (unit.isRoot && !isJoined) fingerprint_.add(identities_[program.entry.index]);
    for (auto [number, type] : llvm::enumerate(objectTypes_)) {
        if (!type || !unit.isRoot) continue;
        fingerprint_.add(number);
        fingerprint_.addText(program.layouts[type].name);
        fingerprint_.addItem(items.indexOf(Operand::ObjectType, type.index));
    }
    return fingerprint_.finish();
}

} // namespace jade::native
