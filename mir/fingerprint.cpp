#include "mir/fingerprint.h"

#include <llvm/Support/xxhash.h>

namespace jade::mir {
namespace {

ArrayRef<uint8_t> bytesOf(ArrayRef<uint64_t> words) {
    return {reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(uint64_t)};
}

uint64_t pair(uint64_t high, uint32_t low) { return high << 32 | low; }

} // namespace

Hash Fingerprint::finish() {
    llvm::XXH128_hash_t hash = llvm::xxh3_128bits(bytesOf(words_));
    words_.clear();
    return {hash.high64, hash.low64};
}

void Fingerprint::addText(StringRef text) {
    llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
    add(hash.high64);
    add(hash.low64);
}

void Fingerprint::addPosition(uint32_t offset) {
    if (offset == 0) return add(0);
    SourcePosition position = program_.sources.position(offset);
    auto [path, isNew] = pathHashes_.try_emplace(position.file);
    if (isNew) path->second = llvm::xxh3_64bits(program_.sources[position.file].portablePath);
    add(path->second ^ pair(position.line, position.column));
}

uint64_t Fingerprint::hashOf(TypeId type) {
    if (layoutHashes_.size() <= type.index) layoutHashes_.resize(program_.types.size());
    if (layoutHashes_[type.index] != 0) return layoutHashes_[type.index];
    const Layout& layout = program_.layouts[type];
    SmallVector<uint64_t, 16> words{pair(layout.size, layout.alignment), layout.hasLeaves ? 1U : 0U,
                                    program_.types[type].isScalar() ? 1U : 0U, program_.types.isList(type) ? 1U : 0U};
    // Optimised code for a list depends on these two.
    if (program_.isRelease && program_.types.isList(type))
        words.push_back(pair(program_.mayBeNarrowed(type) ? 1 : 0, program_.mayLogChanges(type) ? 1 : 0));
    // A leaf's type is built in, so its id is the same in every run.
    for (const Leaf& leaf : layout.leaves)
        words.push_back(pair(leaf.offset, 2 * leaf.type.index + (leaf.isShared ? 1 : 0)));
    return layoutHashes_[type.index] = llvm::xxh3_64bits(bytesOf(words));
}

void Fingerprint::addPlace(Place place, const Function& function) {
    add(pair(place.local.index, place.offset));
    if (!place) return;
    add(hashOf(place.type) + 2 * static_cast<uint64_t>(place.region) + (place.isIndirect ? 1 : 0));
    add(hashOf(function.locals[place.local].type));
}

void Fingerprint::addUse(Operand::Kind kind, uint64_t id) {
    Items::Index used = items_.indexOf(kind, id);
    add(used == current_ ? UINT64_MAX : identify_(used));
}

void Fingerprint::addOperand(const Operand& operand, const Function* function) {
    add(operand.kind);
    if (!operand.isConstant()) return addPlace(operand.place, *function);
    if (function) add(hashOf(operand.type()));
    if (operand.kind == Operand::Adapter) return addForeign(program_.foreignFunctions[operand.value]);
    operand.isItem() ? addUse(operand.kind, operand.value) : add(operand.value);
}

void Fingerprint::addForeign(const ForeignFunction& foreign) {
    addText(foreign.linkage.symbol);
    for (const Linkage::Library& library : foreign.linkage.libraries) {
        addText(library.name);
        addText(library.package);
    }
    add(foreign.linkage.fixedParameters);
    add(foreign.parameters.size());
    for (const ForeignFunction::Slot& slot :
         llvm::concat<const ForeignFunction::Slot>(foreign.parameters, ArrayRef(foreign.result))) {
        add(hashOf(slot.type));
        add(pair(slot.offset, slot.isByAddress ? 1 : 0));
    }
}

void Fingerprint::addFunction(const Function& function) {
    bool hasPositions = !program_.isRelease || !function.isLibrary;
    add(pair(function.parameters.size(), (function.isLibrary ? 2 : 0) + (function.isCold ? 1 : 0)));
    add(hashOf(function.result));
    if (hasPositions) addPosition(function.location);
    for (LocalId parameter : function.parameters) {
        addPlace(function.whole(parameter), function);
        TypeId pointee = function.locals[parameter].pointee;
        add(pointee ? hashOf(pointee) : 0);
    }
    add(function.blocks.size());
    uint32_t location = function.location;
    function.forEachInstruction([&](const Instruction& instruction) {
        bool hasMoved = hasPositions && std::exchange(location, instruction.location) != instruction.location;
        uint64_t flags = (instruction.isLikely ? 1 : 0) + (hasMoved ? 2 : 0);
        add(static_cast<uint64_t>(instruction.op) << 56 | static_cast<uint64_t>(instruction.comparison) << 48 |
            static_cast<uint64_t>(instruction.trap) << 40 | pair(flags, instruction.failure.index));
        add(pair(instruction.operands.size(), instruction.targets.size()));
        if (hasMoved) addPosition(location);
        if (auto kind = instruction.kindOfIndex())
            addUse(*kind, instruction.index);
        else if (instruction.op != Op::Assign && instruction.op != Op::Guard)
            add(instruction.index);
        // The translation of a call or an allocation also reads facts about the function or the type.
        if (instruction.op == Op::Call) {
            const Function& callee = program_.functions[FunctionId(instruction.index)];
            add((callee.isLibrary ? 1 : 0) + (callee.isCold && callee.result == Types::Never ? 2 : 0));
        }
        if (ObjectTypeId made(instruction.index); instruction.op == Op::Allocate && program_.isRelease)
            add(pair(program_.layouts[made].size, program_.traitsOf(made)));
        addPlace(instruction.result, function);
        for (const Operand& operand : instruction.operands) addOperand(operand, &function);
        for (BlockId target : instruction.targets) add(target.index);
    });
}

void Fingerprint::addItem(Items::Index item) {
    current_ = item;
    auto [kind, id] = items_[item];
    add(kind);
    if (kind == Operand::Function) return addFunction(program_.functions[FunctionId(id)]);
    if (kind == Operand::Static) {
        const Static& data = program_.statics[StaticId(id)];
        addText(StringRef(data.bytes).drop_front(data.object ? sizeof(rt::Object) : 0));
        data.object ? addUse(Operand::ObjectType, data.object.index) : add(UINT64_MAX - 1);
        add(data.pointers.size());
        for (const Static::Pointer& pointer : data.pointers) {
            add(pointer.offset);
            addOperand(pointer.target, nullptr);
        }
        return;
    }
    ObjectTypeId type(id);
    add(pair(program_.layouts[type].size, program_.traitsOf(type)));
    for (FunctionId code : program_.objectCode[type].all())
        code ? addUse(Operand::Function, code.index) : add(UINT64_MAX - 1);
    add(program_.layouts[type].candidateSlot);
    for (const rt::Link& link : program_.objectCode[type].links)
        for (uint32_t word : link.words()) add(word);
}

} // namespace jade::mir
