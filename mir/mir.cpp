#include "mir/mir.h"

#include <cstring>
#include <set>

#include <llvm/ADT/SetOperations.h>

namespace jade::mir {
namespace {

constexpr std::array FeatureFlags{&Features::hasTasks,      &Features::hasArenas,
                                  &Features::hasTimeLimits, &Features::hasHandlerIdentities,
                                  &Features::hasContexts,   &Features::hasIsolation};

} // namespace

static_assert(std::endian::native == std::endian::little, "values are written in the byte order of the targets");

StringRef nameOf(Op op) {
    static constexpr std::array Names{
#define JADE_OP(name, text) StringRef(text),
#include "mir/ops.def"
    };
    return Names[static_cast<size_t>(op)];
}

size_t Function::size() const {
    size_t count = 0;
    for (const Block& block : blocks) count += block.size();
    return count;
}

std::vector<LocalId> Function::usedLocals() const {
    std::vector<bool> isUsed(locals.size());
    isUsed[Status.local.index] = true;
    for (LocalId parameter : parameters) isUsed[parameter.index] = true;
    forEachInstruction([&](const Instruction& instruction) {
        if (instruction.result) isUsed[instruction.result.local.index] = true;
        for (const Operand& operand : instruction.operands)
            if (operand.place) isUsed[operand.place.local.index] = true;
    });
    std::vector<LocalId> used;
    llvm::copy_if(locals.ids(), std::back_inserter(used), [&](LocalId local) { return isUsed[local.index]; });
    return used;
}

void Static::store(size_t offset, size_t size, const Operand& constant) {
    if (constant.kind == Operand::Bits)
        std::memcpy(bytes.data() + offset, &constant.value, std::min(size, sizeof constant.value));
    else
        pointers.push_back({static_cast<uint32_t>(offset), constant});
}

Features Features::all() {
    Features features{.observers = {.hasDropMethods = true, .isOpenEnded = true}};
    for (bool Features::* flag : FeatureFlags) features.*flag = true;
    return features;
}

bool Features::covers(const Features& other) const {
    return llvm::all_of(FeatureFlags, [&](bool Features::* flag) { return this->*flag || !(other.*flag); }) &&
           (observers.hasDropMethods || !other.observers.hasDropMethods) &&
           (observers.isOpenEnded || llvm::set_is_subset(other.observers.weakTargets, observers.weakTargets));
}

void Features::add(const Features& other) {
    for (bool Features::* flag : FeatureFlags) this->*flag |= other.*flag;
    observers.hasDropMethods |= other.observers.hasDropMethods;
    observers.weakTargets.insert_range(other.observers.weakTargets);
}

Static Program::newObject(ObjectTypeId type, size_t length) const {
    const ObjectType& info = layouts[type];
    Static object{std::string(info.item ? sizeof(rt::List) + length * info.size : info.size, '\0'), {}, type};
    auto count = static_cast<int64_t>(length);
    rt::List header{{0, type.index << rt::Object::TypeShift}, count, count, sizeof(rt::List)};
    std::memcpy(object.bytes.data(), &header, info.item ? sizeof header : sizeof header.header);
    return object;
}

std::array<Operand, 2> Program::wordsOfText(const Operand& text) const {
    StringRef bytes = StringRef(statics[StaticId(text.value)].bytes).drop_front(sizeof(rt::List));
    if (bytes.size() > rt::Text::LongestShort)
        return {Operand::bits(Types::U64, uint64_t{bytes.size()} << rt::Text::StartBits),
                Operand::of(StaticId(text.value), Types::Address)};
    std::array<uint8_t, sizeof(rt::Text)> value{};
    llvm::copy(bytes, value.begin());
    value.back() = rt::Text::ShortMark + bytes.size();
    auto [head, tail] = std::bit_cast<std::array<uint64_t, 2>>(value);
    return {Operand::bits(Types::U64, head), Operand::bits(Types::Address, tail)};
}

void Program::storeConstant(Static& data, size_t offset, const Operand& constant) {
    if (!types.isText(constant.type())) return data.store(offset, layouts[constant.type()].size, constant);
    for (auto [position, word] : llvm::enumerate(wordsOfText(constant)))
        data.store(offset + position * sizeof(uint64_t), sizeof(uint64_t), word);
}

bool Program::mayBeNarrowed(TypeId list) const {
    return !isRelease || !types.isList(list) || narrowedLists.contains(list);
}

bool Program::mayLogChanges(TypeId list) { return features.hasTasks && layouts[types[list].args[0]].isCounted; }

Operand Static::asWord(TypeId type) const {
    Operand word = pointers.empty() ? Operand() : pointers[0].target;
    if (pointers.empty()) llvm::copy(bytes, reinterpret_cast<char*>(&word.value));
    word.place.type = type;
    return word;
}

std::vector<size_t> Program::calledForeignFunctions() const {
    if (foreignFunctions.empty()) return {};
    std::set<size_t> called;
    for (const Function& function : functions)
        function.forEachInstruction([&](const Instruction& instruction) {
            for (const Operand& operand : instruction.operands)
                if (operand.kind == Operand::Adapter) called.insert(operand.value);
        });
    return {called.begin(), called.end()};
}

uint32_t Program::traitsOf(ObjectTypeId type) {
    const ObjectType& object = layouts[type];
    uint32_t traits = object.item ? rt::TypeInfo::IsList : 0;
    const Policies& policies = types.policiesOf(object.type);
    if (type.index < objectCode.size() && !objectCode[type].links.empty()) {
        if (cyclesHaveDropMethods) traits |= rt::TypeInfo::CyclesHaveDropMethods;
        if (policies.isShared) traits |= rt::TypeInfo::IsShared;
    }
    if (features.hasIsolation && policies.dropMethod) traits |= rt::TypeInfo::RecordsOwner;
    if (!features.relocates()) return traits;
    if (policies.dropMethod || (policies.isShared && policies.sharing == Sharing::Sync))
        traits |= rt::TypeInfo::IsUnique;
    auto isWeakTarget = [&](TypeId part) { return weakTargets->contains(part); };
    bool isPlaced = weakTargets ? layouts.fitsInArena(type) && llvm::none_of(layouts.sharedTypesIn(type), isWeakTarget)
                                : features.hasArenas && layouts.fitsInArena(type) && !layouts.isObservable(object.type);
    return isPlaced ? traits | rt::TypeInfo::IsPlaced : traits;
}

} // namespace jade::mir
