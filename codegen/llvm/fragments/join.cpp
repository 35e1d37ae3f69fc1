#include "codegen/llvm/fragments/join.h"

#include "codegen/llvm/fragments/elf_writer.h"
#include "codegen/llvm/units.h"
#include "mir/watched_values.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/LEB128.h>

namespace jade::native {
namespace {

namespace endian = llvm::support::endian;

template <typename Value> StringRef bytesOfValue(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// DWARF 4 for the joined functions: one compilation unit with their names and lines.
class JoinedDebugInfo {
public:
    JoinedDebugInfo(ElfWriter& elf, ArrayRef<Fragment> fragments) : elf_(elf) {
        using namespace llvm::dwarf;
        static constexpr auto Abbreviations = std::to_array<uint8_t>(
            {UnitCode, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_producer, DW_FORM_string, DW_AT_name, DW_FORM_string,
             DW_AT_comp_dir, DW_FORM_string, DW_AT_language, DW_FORM_data1, DW_AT_stmt_list, DW_FORM_sec_offset,
             DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0,
             // Each function:
             FunctionCode, DW_TAG_subprogram, DW_CHILDREN_no, DW_AT_name, DW_FORM_string, DW_AT_decl_file,
             DW_FORM_data4, DW_AT_decl_line, DW_FORM_data4, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0,
             0, 0});
        elf.append(ElfWriter::DebugAbbreviations, llvm::toStringRef(Abbreviations));

        beginUnit(info_);
        elf.appendAddress(ElfWriter::DebugInfo, sizeof(uint32_t), ElfWriter::DebugAbbreviations);
        info_ += {sizeof(uint64_t), UnitCode};
        for (StringRef text : {"jadec", "library", "."}) (info_ += text) += '\0';
        info_ += static_cast<char>(DW_LANG_C11);
        elf.appendAddress(ElfWriter::DebugInfo, sizeof(uint32_t), ElfWriter::DebugLines);
        elf.appendAddress(ElfWriter::DebugInfo, sizeof(uint64_t), ElfWriter::Text);
        sizeOfCodeAt_ = elf.append(ElfWriter::DebugInfo, bytesOfValue(uint32_t{0}));

        beginUnit(lines_);
        size_t lengthAt = elf.append(ElfWriter::DebugLines, bytesOfValue(uint32_t{0}));
        lines_ += llvm::toStringRef(LineParameters);
        // The operand counts of the standard opcodes, and an empty list of folders.
        lines_ += {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
        for (Fragment fragment : fragments)
            if (fragment->line != 0 && files_.try_emplace(fragment[Part::File], files_.size() + 1).second)
                (lines_ += fragment[Part::File]).append(4, '\0');
        lines_ += '\0';
        endian::write32le(&lines_[lengthAt], lines_.size() - lengthAt - sizeof(uint32_t));
    }

    /// Gives the offset of the function's Lines.
    uint32_t addFunction(Fragment function, uint32_t start) {
        uint32_t file = files_.at(function[Part::File]);
        ((info_ += FunctionCode) += function[Part::Name]) += '\0';
        (info_ += bytesOfValue(file)) += bytesOfValue(function->line);
        elf_.appendAddress(ElfWriter::DebugInfo, sizeof(uint64_t), ElfWriter::Text, start);
        info_ += bytesOfValue(static_cast<uint32_t>(function[Part::Text].size()));

        if (function[Part::Lines].empty()) return 0;
        std::array<uint8_t, 8> setFile{llvm::dwarf::DW_LNS_set_file};
        lines_ += llvm::toStringRef(ArrayRef(setFile).take_front(1 + llvm::encodeULEB128(file, &setFile[1])));
        return elf_.append(ElfWriter::DebugLines, function[Part::Lines]);
    }

    void finish() {
        info_ += '\0';
        endian::write32le(&info_[sizeOfCodeAt_], elf_[ElfWriter::Text].size());
        for (std::string* unit : {&info_, &lines_}) endian::write32le(unit->data(), unit->size() - sizeof(uint32_t));
    }

private:
    static constexpr uint8_t UnitCode = 1, FunctionCode = 2;

    /// Room for the length, and the version.
    static void beginUnit(std::string& section) { section += {0, 0, 0, 0, 4, 0}; }

    ElfWriter& elf_;
    std::string& info_ = elf_[ElfWriter::DebugInfo];
    std::string& lines_ = elf_[ElfWriter::DebugLines];
    size_t sizeOfCodeAt_ = 0;
    DenseMap<StringRef, uint32_t> files_;
};

class Joiner {
public:
    Joiner(const Reached& reached, const CodeOptions& options)
        : reached_(reached), elf_(*options.target), places_(reached.fragments.size()) {
        if (!options.isForJit) debugInfo_.emplace(elf_, reached.fragments);
    }

    std::string run() {
        numberTypes();
        reserveRoom();
        typeTable_ =
            elf_.append(ElfWriter::Data, std::string(typeCount_ * sizeof(rt::TypeInfo), '\0'), sizeof(uint64_t));
        forEachFragment([&](Fragment fragment, Placement& /*place*/, ArrayRef<uint32_t> needs) {
            if (fragment->kind == FragmentHeader::Flag) return;
            if (fragment->kind != FragmentHeader::Type)
                weakTargets_.insert_range(fragment.items<Hash>(Part::SharedTypes));
            seenTypes_.insert_range(fragment.items<Hash>(Part::SeenTypes));
            if (fragment->kind != FragmentHeader::Outside) return;
            for (uint32_t need : needs) places_[need].isExported = true;
        });
        for (auto [fragment, place] : llvm::zip(reached_.fragments, places_)) copy(fragment, place);
        forEachFragment([&](Fragment fragment, Placement& place, ArrayRef<uint32_t> needs) {
            StringRef imports = fragment[Part::Imports];
            for (const Relocation& relocation : fragment.items<Relocation>(Part::Relocations))
                relocate(relocation, place, needs, imports);
        });
        addProgramInfo();
        if (debugInfo_) debugInfo_->finish();
        return elf_.finish();
    }

private:
    /// Where each Part of a fragment goes.
    static constexpr std::array<ElfWriter::Section, SectionCount> Sections{
        ElfWriter::Text, ElfWriter::Data, ElfWriter::Frames, ElfWriter::DebugLines, ElfWriter::Data};

    struct Placement {
        /// Of each Part, within its section.
        std::array<uint32_t, SectionCount> starts{};
        ElfWriter::Symbol symbol = 0;
        uint32_t typeNumber = 0;
        bool isExported = false;
        bool isCode = false;

        uint32_t& operator[](Part part) { return starts[static_cast<size_t>(part)]; }
    };

    void forEachFragment(llvm::function_ref<void(Fragment, Placement&, ArrayRef<uint32_t>)> visit) {
        ArrayRef<uint32_t> needs = reached_.needs;
        for (auto [fragment, place] : llvm::zip(reached_.fragments, places_)) {
            size_t count = fragment.items<Hash>(Part::Needs).size();
            visit(fragment, place, needs.take_front(count));
            needs = needs.drop_front(count);
        }
    }

    void reserveRoom() {
        size_t text = 0, data = 0, relocations = 0;
        for (Fragment fragment : reached_.fragments) {
            text += fragment[Part::Text].size() + fragment->textAlignment;
            data += fragment[Part::Data].size() + fragment->alignment;
            relocations += fragment.items<Relocation>(Part::Relocations).size();
        }
        elf_.reserve(ElfWriter::Text, text, relocations);
        elf_.reserve(ElfWriter::Data, data + (typeCount_ + 1) * sizeof(rt::TypeInfo), 0);
    }

    /// Numbers are handed out in aligned blocks of a `variantSpan`, which the variants of several enums can share.
    void numberTypes() {
        DenseMap<uint32_t, std::vector<uint32_t>> blocksBySpan;
        DenseMap<std::pair<uint32_t, uint32_t>, size_t> blocksTaken;
        for (auto [type, place] : llvm::zip(reached_.fragments, places_)) {
            if (type->kind != FragmentHeader::Type) continue;
            std::vector<uint32_t>& blocks = blocksBySpan[type->variantSpan];
            size_t block = blocksTaken[{type->variantSpan, type->variant}]++;
            if (block == blocks.size())
                typeCount_ = blocks.emplace_back(llvm::alignTo(typeCount_, type->variantSpan)) + type->variantSpan;
            place.typeNumber = blocks[block] + type->variant;
        }
        JADE_CHECK(typeCount_ < Units::NoNumber, "the number of each type fits into a header");
    }

    void copy(Fragment fragment, Placement& place) {
        StringRef symbol = fragment[Part::Symbol];
        if (fragment->kind == FragmentHeader::Outside) {
            place.symbol = elf_.addSymbol(symbol, ElfWriter::Undefined, 0, 0, true);
            return;
        }
        place[Part::Data] = elf_.append(ElfWriter::Data, fragment[Part::Data], fragment->alignment);
        if (fragment->kind == FragmentHeader::Type) copyType(fragment, place);
        if (fragment->kind == FragmentHeader::Flag) setFlags(fragment, &elf_[ElfWriter::Data][place[Part::Data]]);
        if (fragment->kind != FragmentHeader::Function) {
            place.symbol = elf_.addSymbol(symbol, ElfWriter::Data, place[Part::Data], fragment[Part::Data].size(),
                                          place.isExported);
            return;
        }
        place.isCode = true;
        place[Part::Text] = elf_.append(ElfWriter::Text, fragment[Part::Text], fragment->textAlignment);
        place.symbol =
            elf_.addSymbol(symbol, ElfWriter::Text, place[Part::Text], fragment[Part::Text].size(), place.isExported);
        if (!fragment[Part::Frames].empty()) place[Part::Frames] = copyFrames(fragment[Part::Frames]);
        if (debugInfo_ && fragment->line != 0)
            place[Part::Lines] = debugInfo_->addFunction(fragment, place[Part::Text]);
    }

    bool isWatched(Fragment fragment) const {
        return llvm::any_of(fragment.items<Hash>(Part::SharedTypes),
                            [&](Hash part) { return weakTargets_.contains(part); });
    }

    void setFlags(Fragment flags, char* bytes) const {
        auto isSeen = [&](Hash type) { return seenTypes_.contains(type); };
        if (llvm::any_of(flags.items<Hash>(Part::SeenTypes), isSeen)) bytes[mir::SeenAfterTrap] = 1;
        if (isWatched(flags)) bytes[mir::SeenDying] = 1;
    }

    void copyType(Fragment type, Placement& place) {
        std::string& data = elf_[ElfWriter::Data];
        endian::write32le(&data[place[Part::Data]], place.typeNumber);
        rt::TypeInfo row = type.items<rt::TypeInfo>(Part::TypeRow)[0];
        // What a `Weak` can see die must die by its count, and not with an arena.
        if (isWatched(type)) row.traits &= ~rt::TypeInfo::IsPlaced;
        place[Part::TypeRow] = typeTable_ + place.typeNumber * sizeof row;
        std::memcpy(&data[place[Part::TypeRow]], &row, sizeof row);
    }

    /// Leaves out a CIE that equals the one before. Gives the offset at which the frames would start with it.
    uint32_t copyFrames(StringRef frames) {
        StringRef cie = frames.take_front(4 + endian::read32le(frames.data()));
        if (cie != std::exchange(lastCie_, cie)) lastCieAt_ = elf_.append(ElfWriter::Frames, cie);
        uint32_t start = elf_.append(ElfWriter::Frames, frames.drop_front(cie.size()));
        std::string& all = elf_[ElfWriter::Frames];
        for (size_t fde = start; fde < all.size(); fde += 4 + endian::read32le(&all[fde]))
            endian::write32le(&all[fde + 4], fde + 4 - lastCieAt_);
        return start - cie.size();
    }

    ElfWriter::Symbol importNamed(StringRef name) {
        auto [known, isNew] = imports_.try_emplace(name);
        if (isNew) known->second = elf_.addSymbol(name, ElfWriter::Undefined, 0, 0, true);
        return known->second;
    }

    void relocate(const Relocation& relocation, Placement& place, ArrayRef<uint32_t> needs, StringRef imports) {
        ElfWriter::Section section = Sections[static_cast<size_t>(relocation.section)];
        uint32_t offset = place[relocation.section] + relocation.offset;
        uint32_t type = relocation.type == Relocation::Pointer ? elf_.absolute64 : relocation.type;
        if (relocation.kind == Relocation::Import)
            return elf_.addRelocation(section, offset, type, importNamed(imports.data() + relocation.target),
                                      relocation.addend);
        if (relocation.kind == Relocation::Own) {
            ElfWriter::Section target = Sections[relocation.target];
            int64_t position = int64_t{place.starts[relocation.target]} + relocation.addend;
            // On RISC-V, the second half of an address finds the first by a symbol, and takes no addend.
            if (elf_.machine == EM_RISCV && (type == R_RISCV_PCREL_LO12_I || type == R_RISCV_PCREL_LO12_S))
                return elf_.addRelocation(section, offset, type, elf_.addSymbol("", target, position, 0, false));
            return elf_.addRelocation(section, offset, type, target, position);
        }

        Placement& target = places_[needs[relocation.target]];
        char* bytes = &elf_[section][offset];
        if (type == Relocation::ObjectHeader)
            endian::write32le(bytes, target.typeNumber << rt::Object::TypeShift);
        else if (elf_.machine == EM_X86_64 && type == R_X86_64_PLT32 && target.isCode && section == ElfWriter::Text)
            // Most relocations are such calls, and the linker need not see them.
            endian::write32le(bytes, target[Part::Text] + relocation.addend - offset);
        else
            elf_.addRelocation(section, offset, type, target.symbol, relocation.addend);
    }

    void addProgramInfo() {
        rt::ProgramInfo info{.typeCount = typeCount_};
        uint32_t start = elf_.append(ElfWriter::Data, bytesOfValue(info), alignof(rt::ProgramInfo));
        elf_.addRelocation(ElfWriter::Data, start + offsetof(rt::ProgramInfo, entry), elf_.absolute64,
                           places_[0].symbol);
        elf_.addRelocation(ElfWriter::Data, start + offsetof(rt::ProgramInfo, types), elf_.absolute64, ElfWriter::Data,
                           typeTable_);
        elf_.addSymbol(ProgramSymbol, ElfWriter::Data, start, sizeof info, true);
    }

    const Reached& reached_;
    ElfWriter elf_;
    std::optional<JoinedDebugInfo> debugInfo_;
    std::vector<Placement> places_;
    DenseSet<Hash> weakTargets_;
    DenseSet<Hash> seenTypes_;
    llvm::StringMap<ElfWriter::Symbol> imports_;
    uint32_t typeCount_ = 0;
    uint32_t typeTable_ = 0;
    StringRef lastCie_;
    uint32_t lastCieAt_ = 0;
};

} // namespace

std::optional<Reached> Reached::from(Hash entry, llvm::function_ref<std::optional<Fragment>(Hash)> find) {
    Reached reached;
    std::vector<Hash> ids{entry};
    DenseMap<Hash, uint32_t> positions{{entry, 0}};
    while (reached.fragments.size() < ids.size()) {
        std::optional<Fragment> next = find(ids[reached.fragments.size()]);
        if (!next) return std::nullopt;
        reached.fragments.push_back(*next);
        for (Hash need : next->items<Hash>(Part::Needs)) {
            auto [position, isNew] = positions.try_emplace(need, ids.size());
            if (isNew) ids.push_back(need);
            reached.needs.push_back(position->second);
        }
    }
    return reached;
}

std::string join(const Reached& reached, const CodeOptions& options) { return Joiner(reached, options).run(); }

} // namespace jade::native
