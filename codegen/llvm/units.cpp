#include "codegen/llvm/units.h"

#include "codegen/llvm/debug_info.h"
#include "codegen/llvm/partition.h"

namespace jade::native {

using namespace mir;
using Index = Items::Index;

namespace {

/// The weight that the units of one module aim at in a debug build.
constexpr size_t UsualDebugUnit = 1500;
constexpr size_t BytesPerWeight = 32;

} // namespace

Units::Units(Program& program, bool mayDivide)
    : program(program), items(program), followsAbi(program.weakTargets.has_value()), isJoined(followsAbi && mayDivide),
      order_(items.usedFirst()), symbols_(items.size()), identities_(items.size()),
      fingerprint_(items, [this](Index used) { return identities_[used]; }) {
    if (!isJoined) numberTypes();
    followsAbi ? nameItemsStably() : nameItems();
    if (isJoined) {
        units_.push_back({.isRoot = true});
    } else if (!mayDivide || fitsOneUnit(*this)) {
        addWholeProgram();
    } else {
        outlineItems();
        units_ = partition(*this);
    }
}

void Units::addWholeProgram() {
    Unit root{.isOptimised = program.isRelease, .isRoot = true};
    for (Index item : order_) {
        if (items[item].kind == Operand::ObjectType) continue;
        root.members.push_back(item);
        root.weight += weightOf(item);
    }
    units_.push_back(std::move(root));
}

void Units::outlineItems() {
    outlines_.resize(items.size());
    // For the item at hand: the position of each of its uses, counted from 1.
    std::vector<uint32_t> positions(items.size());
    Fingerprint shape(items, [&](Index used) { return positions[used]; });
    for (Index item : order_) {
        Outline& outline = outlines_[item];
        items.forEachUse(item, [&](Index used) {
            if (positions[used] != 0) return;
            outline.uses.push_back(used);
            positions[used] = outline.uses.size();
        });
        shape.addItem(item);
        outline.shape = shape.finish();
        for (Index used : outline.uses) positions[used] = 0;
    }
}

bool Units::isNumberInCode(ObjectTypeId type) const { return program.types.isEnum(program.layouts[type].type); }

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

FileId Units::fileOf(const Unit& unit) const {
    if (!isJoined || unit.isRoot || unit.isBatch) return program.entryFile;
    return program.sources.fileAt(items.functionAt(unit.members[0])->location);
}

/// Adds what the translation of a unit reads besides its members.
void Units::addSettings(const Unit& unit) {
    const Features& features = program.features;
    for (bool flag :
         {program.isRelease, unit.isOptimised, unit.isRoot, features.hasTasks, features.hasContexts, features.polls()})
        fingerprint_.add(flag ? 1 : 0);
}

Hash Units::hashWithPlaceholders(const Unit& unit) {
    addSettings(unit);
    DenseMap<Index, uint32_t> positions;
    for (auto [position, item] : llvm::enumerate(unit.placeholders)) {
        positions[item] = position;
        auto [kind, id] = items[item];
        bool hasNumber = kind == Operand::ObjectType && isNumberInCode(ObjectTypeId(id));
        fingerprint_.add(hasNumber ? numberOf(ObjectTypeId(id)) : NoNumber);
    }
    fingerprint_.add(UINT64_MAX);
    for (Index member : unit.members) {
        fingerprint_.add(unit.exported.contains(member) ? 1 : 0);
        fingerprint_.add(shapeOf(member).first);
        fingerprint_.add(shapeOf(member).second);
        for (Index used : usesOf(member)) fingerprint_.add(positions.at(used));
    }
    return fingerprint_.finish();
}

Hash Units::hashOf(const Unit& unit) {
    if (!unit.placeholders.empty()) {
        auto [high, low] = hashWithPlaceholders(unit);
        fingerprint_.add(high);
        fingerprint_.add(low);
        for (Index item : unit.placeholders) fingerprint_.add(identities_[item]);
        return fingerprint_.finish();
    }
    addSettings(unit);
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
