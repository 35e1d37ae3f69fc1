// The parts of a fragment that follow from MIR alone. Constant data and types need no LLVM at all.

#include "codegen/llvm/fragments/drafts.h"
#include "mir/watched_values.h"

namespace jade::native {
namespace {

using namespace mir;

class Outliner {
public:
    Outliner(const Units& units, Items::Index item) : units_(units), program_(units.program) {
        draft_.header.id = units.nameOf(item).hash;
        if (units.hasSourceName(item)) {
            draft_.header.naming = FragmentHeader::BySource;
            draft_.header.modules = units.nameOf(item).modules;
        }
        draft_[Part::Symbol] = units.symbolOf(item);
        units.items.forEachUse(item, [&](Items::Index used) {
            Hash need = units.nameOf(used).hash;
            if (!positionsOfNeeds_.try_emplace(need, symbolsOfNeeds_.size()).second) return;
            draft_.append(Part::Needs, need);
            symbolsOfNeeds_.push_back(units.symbolOf(used));
        });
    }

    void addFunction(const Function& function) {
        draft_.header.kind = function.isLibrary ? FragmentHeader::Function : FragmentHeader::Outside;
        // Only a named function can be external, and functions without names are shared by their code alone.
        if (function.stableName) draft_.header.summary = function.summary;
        if (function.stableName && function.programRead == ProgramRead::Anything)
            draft_.header.naming = FragmentHeader::ReadsProgram;
        draft_.header.home = function.moduleHash;
        addTypes(Part::SharedTypes, function.weakTargets);
        for (TypeId owner : function.seenAfterTrap) addTypes(Part::SeenTypes, program_.layouts.typesReachedFrom(owner));
        function.forEachInstruction([&](const Instruction& instruction) {
            for (const Operand& operand : instruction.operands)
                if (operand.kind == Operand::Adapter) addForeignCall(program_.foreignFunctions[operand.value].linkage);
        });
        if (function.location == 0 || !function.isLibrary) return;
        SourcePosition position = program_.sources.position(function.location);
        draft_.header.line = position.line;
        draft_[Part::Name] = function.name;
        draft_[Part::File] = program_.sources[position.file].portablePath;
    }

    void addStatic(const Static& data) {
        if (data.flagFor) {
            draft_.header.kind = FragmentHeader::Flag;
            draft_[Part::Data].assign(FlagByteCount, '\0');
            addTypes(Part::SharedTypes, watchedPartsOf(program_, data.flagFor));
            return addTypes(Part::SeenTypes, {data.flagFor, Types::Box});
        }
        draft_.header.kind = FragmentHeader::Data;
        draft_[Part::Data] = data.bytes;
        for (const Static::Pointer& pointer : data.pointers)
            refer(Part::Data, pointer.offset, pointer.target.kind, pointer.target.value);
        if (!data.object) return;
        std::fill_n(draft_[Part::Data].begin(), sizeof(rt::Object), '\0');
        refer(Part::Data, offsetof(rt::Object, info), Operand::ObjectType, data.object.index);
    }

    void addType(ObjectTypeId id) {
        const ObjectType& object = program_.layouts[id];
        const ObjectCode& code = program_.objectCode[id];
        draft_.header.kind = FragmentHeader::Type;
        draft_.header.variant = object.variant;
        draft_.header.variantSpan = Units::variantSpanOf(program_, object.type);

        rt::TypeInfo row{.size = object.size, .traits = program_.traitsOf(id), .candidateSlot = object.candidateSlot};
        // Joining takes this trait away if any function of the program can make a `Weak` to one of the shared types.
        if (program_.layouts.fitsInArena(id)) {
            row.traits |= rt::TypeInfo::IsPlaced;
            addTypes(Part::SharedTypes, program_.layouts.sharedTypesIn(id));
        }
        draft_.append(Part::TypeRow, row);
        if (code.close) addTypes(Part::SeenTypes, program_.layouts.typesReachedFrom(object.type));
        for (auto [position, function] : llvm::enumerate(code.all()))
            if (function)
                refer(Part::TypeRow, offsetof(rt::TypeInfo, retainParts) + position * sizeof(rt::Code),
                      Operand::Function, function.index);

        draft_.append(Part::Data, uint32_t{0});
        if (!code.links.empty()) pointToEndOfData(offsetof(rt::TypeInfo, links));
        for (const rt::Link& link : code.links) draft_.append(Part::Data, link.words());
        pointToEndOfData(offsetof(rt::TypeInfo, name));
        draft_[Part::Data] += object.name + '\0';
    }

    Outline finish() { return {std::move(draft_), std::move(symbolsOfNeeds_)}; }

private:
    void refer(Part section, size_t offset, Operand::Kind kind, uint64_t id) {
        draft_.append(Part::Relocations,
                      Relocation{.offset = static_cast<uint32_t>(offset),
                                 .target = positionsOfNeeds_.at(units_.nameOf(units_.items.indexOf(kind, id)).hash),
                                 .type = kind == Operand::ObjectType ? Relocation::ObjectHeader : Relocation::Pointer,
                                 .section = section});
    }

    void pointToEndOfData(uint32_t offsetInRow) {
        draft_.append(Part::Relocations, Relocation{.offset = offsetInRow,
                                                    .addend = static_cast<int32_t>(draft_[Part::Data].size()),
                                                    .target = static_cast<uint32_t>(Part::Data),
                                                    .section = Part::TypeRow,
                                                    .kind = Relocation::Own});
    }

    void addTypes(Part part, ArrayRef<TypeId> types) {
        for (TypeId type : types) draft_.append(part, program_.types.stableNameOf(type).hash);
    }

    void addForeignCall(const Linkage& linkage) {
        std::string& text = draft_[Part::ForeignCalls] += linkage.symbol;
        for (const Linkage::Library& library : linkage.libraries)
            text += fmt::format("\t{}\t{}", library.name, library.package);
        text += '\n';
    }

    const Units& units_;
    Program& program_;
    FragmentDraft draft_;
    SmallVector<StringRef> symbolsOfNeeds_;
    /// By name, and not by item: two items with equal content are one need, as they may be one item in another program.
    llvm::SmallDenseMap<Hash, uint32_t, 16> positionsOfNeeds_;
};

} // namespace

Outline outlineOf(const Units& units, Items::Index item) {
    Outliner outliner(units, item);
    auto [kind, id] = units.items[item];
    if (kind == Operand::Function)
        outliner.addFunction(units.program.functions[FunctionId(id)]);
    else if (kind == Operand::Static)
        outliner.addStatic(units.program.statics[StaticId(id)]);
    else
        outliner.addType(ObjectTypeId(id));
    return outliner.finish();
}

std::vector<Linkage> foreignCallsOf(Fragment fragment) {
    std::vector<Linkage> calls;
    for (StringRef lines = fragment[Part::ForeignCalls]; !lines.empty(); lines = lines.split('\n').second) {
        SmallVector<StringRef> words;
        lines.split('\n').first.split(words, '\t');
        calls.push_back({.symbol = words[0]});
        for (size_t next = 1; next + 1 < words.size(); next += 2)
            calls.back().libraries.push_back({words[next], words[next + 1]});
    }
    return calls;
}

} // namespace jade::native
