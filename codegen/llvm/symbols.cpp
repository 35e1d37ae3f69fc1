// The names by which units know each other's functions, data and types.

#include "codegen/llvm/units.h"

#include "mir/post_order.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/xxhash.h>

namespace jade::native {

using namespace mir;

namespace {

/// What a function without a name in the source is for, such as `dropParts`.
StringRef purposeOf(const Function& function) { return function.purpose.empty() ? function.name : function.purpose; }

} // namespace

/// Each type takes the first free place from its hash on, in a table that is at most half full.
void Units::numberTypes() {
    // The variants of an enum stay side by side, so that a match can jump by their numbers.
    std::map<std::pair<TypeId, uint32_t>, SmallVector<ObjectTypeId, 1>> byOwner;
    size_t count = 0;
    for (Items::Index item : order_) {
        if (items[item].kind != Operand::ObjectType) continue;
        ObjectTypeId id(items[item].id);
        TypeId type = program.layouts[id].type;
        byOwner[{type, type == Types::Box ? id.index : 0}].push_back(id);
        ++count;
    }
    std::vector<std::pair<uint64_t, ArrayRef<ObjectTypeId>>> runs;
    for (auto& [owner, run] : byOwner) {
        llvm::sort(run);
        const ObjectType& first = program.layouts[run[0]];
        fingerprint_.addText(first.name);
        fingerprint_.add(first.size);
        for (TypeId field : first.fields.types) fingerprint_.addText(program.types.nameOf(field));
        runs.emplace_back(fingerprint_.finish().first, run);
    }
    llvm::stable_sort(runs, llvm::less_first());

    numbers_.assign(program.objectCode.size(), NoNumber);
    size_t places = std::bit_ceil(2 * count);
    for (auto [hash, run] : runs) {
        size_t first = hash % places;
        for (size_t next = first; next < first + run.size(); ++next)
            if (next < objectTypes_.size() && objectTypes_[next]) first = next + 1;
        objectTypes_.resize(std::max(objectTypes_.size(), first + run.size()));
        for (auto [position, type] : llvm::enumerate(run)) {
            objectTypes_[first + position] = type;
            identities_[items.indexOf(Operand::ObjectType, type.index)] = numbers_[type.index] = first + position;
        }
    }
}

void Units::nameItems() {
    llvm::StringMap<size_t> namesakes;
    for (Items::Index item : order_)
        if (const Function* function = items.functionAt(item)) ++namesakes[function->name];
    llvm::StringMap<size_t> taken;
    for (Items::Index item : order_) {
        if (items[item].kind == Operand::ObjectType) continue;
        const Function* function = items.functionAt(item);
        std::string& symbol = symbols_[item] = function ? function->name : "static";
        // A plain name could be that of a C function.
        if (function && symbol.find_first_of(".:") == std::string::npos)
            symbol.insert(0, function->isLibrary ? "jade::" : "app::");
        if (!function || namesakes[function->name] > 1) {
            fingerprint_.addItem(item);
            symbol += fmt::format(".{:012x}", fingerprint_.finish().first >> 16);
        }
        if (size_t earlier = taken[symbol]++; earlier > 0) symbol += fmt::format(".{}", earlier);
        identities_[item] = llvm::xxh3_64bits(symbol);
    }
}

bool Units::hasSourceName(Items::Index item) const {
    const Function* function = items.functionAt(item);
    return function ? bool(function->stableName) : items[item].kind == Operand::ObjectType;
}

bool Units::isExternal(Items::Index item) const {
    if (const Function* function = items.functionAt(item)) return function->isExternal;
    return items[item].kind == Operand::ObjectType && program.objectCode[ObjectTypeId(items[item].id)].isExternal;
}

void Units::setName(Items::Index item, StableName name) {
    names_[item] = name;
    identities_[item] = name.hash.first;
    const Function* function = items.functionAt(item);
    std::string& symbol = symbols_[item];
    if (function)
        symbol = function->stableName ? function->name : purposeOf(*function).str();
    else
        symbol = items[item].kind == Operand::Static ? "static" : "type";
    // A plain name could be that of a C function.
    if (function && symbol.find_first_of(".:") == std::string::npos)
        symbol.insert(0, function->isLibrary ? "jade::" : "app::");

    // A lambda has the declaration of the function that it is in.
    bool isUnique = function && function->hasUniqueName && function->purpose.empty();
    if (!isUnique) symbol += fmt::format(".{:016x}", name.hash.first);
}

/// Adds what a fragment says about a function beyond its code.
void Units::addSourceDetails(const Function& function) {
    fingerprint_.addText(function.stableName ? StringRef(function.name) : purposeOf(function));
    for (TypeId target : function.weakTargets) fingerprint_.add(program.types.stableNameOf(target).hash.first);
    for (TypeId owner : function.seenAfterTrap)
        for (TypeId part : program.layouts.typesReachedFrom(owner))
            fingerprint_.add(~program.types.stableNameOf(part).hash.first);
    if (!function.stableName) return;
    fingerprint_.add(static_cast<uint64_t>(function.programRead));
    fingerprint_.addText({reinterpret_cast<const char*>(&function.summary), sizeof function.summary});
}

void Units::nameItemsStably() {
    names_.resize(items.size());
    std::vector<bool> isNamed(items.size());
    DenseMap<uint64_t, Items::Index> byIdentity;
    for (Items::Index item : order_) {
        if (!hasSourceName(item)) continue;
        const Function* function = items.functionAt(item);
        setName(item, function ? function->stableName : program.layouts.stableNameOf(ObjectTypeId(items[item].id)));
        isNamed[item] = true;
        JADE_CHECK(byIdentity.try_emplace(identities_[item] >> 1, item).second, "no two items have one stable name");
    }

    // The others are named by their content. Each cycle of items has one with a name from the source.
    std::vector<Items::Index> usedFirst;
    for (Items::Index item : order_)
        appendPostOrder(
            item, [&](Items::Index user, auto visit) { items.forEachUse(user, visit); }, isNamed, usedFirst);
    for (Items::Index item : usedFirst) {
        auto [kind, id] = items[item];
        if (TypeId type = kind == Operand::Static ? program.statics[StaticId(id)].flagFor : TypeId()) {
            setName(item, NameBuilder("flag").add(program.types.stableNameOf(type)).finish());
            continue;
        }
        uint64_t modules = 0;
        items.forEachUse(item, [&](Items::Index used) {
            JADE_CHECK(bool(names_[used]), "what an item uses is named before the item");
            modules |= names_[used].modules;
        });
        if (const Function* function = items.functionAt(item)) addSourceDetails(*function);
        fingerprint_.addItem(item);
        setName(item, {fingerprint_.finish(), modules});
    }
}

Hash Units::hashOf(Items::Index function) {
    if (!hasSourceName(function)) return names_[function].hash;
    fingerprint_.add(identities_[function]);
    addSourceDetails(*items.functionAt(function));
    fingerprint_.addItem(function);
    return fingerprint_.finish();
}

} // namespace jade::native
