// Cuts the object that LLVM has made for a batch of library functions into one fragment for each.
//
// Each function of a batch has a section of its own. Its fragment takes that section, and all that the section reaches
// through local symbols: the table of sites, jump tables, constants and adapters for C. So nothing in a fragment
// depends on the other functions of the batch.

#include "codegen/llvm/fragments/drafts.h"

#include <elf.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/LEB128.h>

namespace jade::native {
namespace {

using llvm::support::endian::read32le;

/// Bytes of one section.
struct Span {
    uint32_t section = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
};

class BatchObject {
public:
    explicit BatchObject(StringRef bytes) : bytes_(bytes) {
        const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
        sections = {reinterpret_cast<const Elf64_Shdr*>(bytes.data() + header.e_shoff), header.e_shnum};
        JADE_CHECK(!sections.empty(), "a batch has few enough sections for the header to count them");
        relocations_.resize(sections.size());
        for (auto [index, section] : llvm::enumerate(sections)) {
            if (section.sh_type == SHT_RELA) {
                llvm::append_range(relocations_[section.sh_info], itemsOf<Elf64_Rela>(index));
                llvm::stable_sort(relocations_[section.sh_info],
                                  [](const Elf64_Rela& a, const Elf64_Rela& b) { return a.r_offset < b.r_offset; });
            } else if (section.sh_type == SHT_SYMTAB) {
                symbols_ = itemsOf<Elf64_Sym>(index);
                names_ = contentsOf(section.sh_link).data();
            }
        }
        for (const Elf64_Sym& symbol : symbols_) {
            if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)) continue;
            sectionOfFunction[nameOf(symbol)] = symbol.st_shndx;
            functionSections.insert(symbol.st_shndx);
        }
        for (auto [index, section] : llvm::enumerate(sections)) {
            StringRef name = contentsOf(header.e_shstrndx).data() + section.sh_name;
            if (name == ".eh_frame") findFrames(index);
            if (name == ".debug_line") findLines(index);
        }
    }

    ArrayRef<Elf64_Shdr> sections;
    DenseMap<StringRef, uint32_t> sectionOfFunction;
    DenseSet<uint32_t> functionSections;
    /// By the section of a function: its CIE and FDE, and its sequence of the line program.
    DenseMap<uint32_t, std::pair<Span, Span>> frames;
    DenseMap<uint32_t, Span> lines;

    StringRef contentsOf(size_t section) const {
        return bytes_.substr(sections[section].sh_offset, sections[section].sh_size);
    }
    StringRef nameOf(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }
    const Elf64_Sym& targetOf(const Elf64_Rela& relocation) const { return symbols_[ELF64_R_SYM(relocation.r_info)]; }

    ArrayRef<Elf64_Rela> relocationsIn(Span span) const {
        ArrayRef<Elf64_Rela> all = relocations_[span.section];
        return {std::ranges::lower_bound(all, span.begin, {}, &Elf64_Rela::r_offset),
                std::ranges::lower_bound(all, span.end, {}, &Elf64_Rela::r_offset)};
    }

private:
    template <typename Item> ArrayRef<Item> itemsOf(size_t section) const {
        return {reinterpret_cast<const Item*>(contentsOf(section).data()), contentsOf(section).size() / sizeof(Item)};
    }

    /// The first relocation of an FDE or of a sequence of lines gives the start of its function.
    uint32_t functionDescribedBy(Span span) const { return targetOf(relocationsIn(span).front()).st_shndx; }

    void findFrames(uint32_t section) {
        StringRef all = contentsOf(section);
        auto recordAt = [&](uint32_t start) { return Span{section, start, start + 4 + read32le(all.data() + start)}; };
        for (uint32_t start = 0; start < all.size(); start = recordAt(start).end)
            if (uint32_t distanceToCie = read32le(all.data() + start + 4))
                frames[functionDescribedBy(recordAt(start))] = {recordAt(start + 4 - distanceToCie), recordAt(start)};
    }

    void findLines(uint32_t section) {
        // Offsets in a header of DWARF 4, and two opcodes.
        constexpr uint32_t HeaderLength = 6, Parameters = 10, OperandCounts = 16;
        constexpr uint8_t FixedAdvance = 9, EndSequence = 1;
        ArrayRef<uint8_t> all = llvm::arrayRefFromStringRef(contentsOf(section));
        JADE_CHECK(all.slice(Parameters, LineParameters.size()) == ArrayRef(LineParameters),
                   "LLVM encodes lines as the joined object says");

        uint32_t start = Parameters + read32le(&all[HeaderLength]);
        for (uint32_t next = start; next < all.size();) {
            auto readNumber = [&] {
                unsigned size = 0;
                int64_t number = llvm::decodeSLEB128(&all[next], &size);
                next += size;
                return number;
            };
            uint8_t opcode = all[next++];
            if (opcode == FixedAdvance) {
                next += 2;
            } else if (opcode == 0) {
                auto length = static_cast<uint32_t>(readNumber());
                if (all[std::exchange(next, next + length)] != EndSequence) continue;
                Span sequence{section, std::exchange(start, next), next};
                lines[functionDescribedBy(sequence)] = sequence;
            } else if (opcode < LineParameters.back() && all[OperandCounts + opcode - 1] != 0) {
                readNumber();
            }
        }
    }

    StringRef bytes_;
    ArrayRef<Elf64_Sym> symbols_;
    const char* names_ = nullptr;
    /// By the section that they apply to, in the order of their offsets.
    std::vector<std::vector<Elf64_Rela>> relocations_;
};

class FunctionCutter {
public:
    FunctionCutter(const BatchObject& object, Outline& outline) : object_(object), draft_(outline.draft) {
        for (auto [position, symbol] : llvm::enumerate(outline.symbolsOfNeeds))
            globals_.try_emplace(symbol, Relocation::Need, position);
    }

    void run() {
        uint32_t function = object_.sectionOfFunction.at(draft_[Part::Symbol]);
        place(function, 0);
        if (auto lines = object_.lines.find(function); lines != object_.lines.end()) copy(lines->second, Part::Lines);
        // Following a relocation can add a piece.
        for (size_t next = 0; next < pieces_.size();) {
            Piece piece = pieces_[next++];
            for (const Elf64_Rela& relocation : object_.relocationsIn(piece.source)) addRelocation(piece, relocation);
            if (piece.part == Part::Text) addFrame(piece.source.section);
        }
    }

private:
    /// Bytes of the object, and where they are in the fragment.
    struct Piece {
        Span source;
        Part part;
        uint32_t offset;
    };

    Piece copy(Span source, Part part) {
        pieces_.push_back({source, part, static_cast<uint32_t>(draft_[part].size())});
        draft_[part] += object_.contentsOf(source.section).slice(source.begin, source.end);
        return pieces_.back();
    }

    /// Gives the piece that holds a byte of code or data, and copies it if it is new.
    Piece place(uint32_t section, uint64_t offset) {
        const Elf64_Shdr& header = object_.sections[section];
        Span source{section, 0, static_cast<uint32_t>(header.sh_size)};
        // A pool of constants belongs to the whole batch, so only the one entry is taken.
        if (header.sh_flags & SHF_MERGE) {
            source.begin = llvm::alignDown(offset, header.sh_entsize);
            source.end = source.begin + header.sh_entsize;
        }
        for (const Piece& piece : pieces_)
            if (piece.source.section == section && piece.source.begin == source.begin) return piece;

        JADE_CHECK(pieces_.empty() || !object_.functionSections.contains(section),
                   "one function of a batch refers to another only by its symbol");
        Part part = header.sh_flags & SHF_EXECINSTR ? Part::Text : Part::Data;
        uint64_t alignment =
            std::max<uint64_t>(1, header.sh_flags & SHF_MERGE ? header.sh_entsize : header.sh_addralign);
        if (part == Part::Text)
            draft_.header.textAlignment = std::max<uint8_t>(draft_.header.textAlignment, alignment);
        else
            draft_.header.alignment = std::max<uint8_t>(draft_.header.alignment, alignment);
        draft_[part].resize(llvm::alignTo(draft_[part].size(), alignment));
        return copy(source, part);
    }

    void addFrame(uint32_t function) {
        auto found = object_.frames.find(function);
        if (found == object_.frames.end()) return;
        auto [cie, fde] = found->second;
        std::string& frames = draft_[Part::Frames];
        if (frames.empty()) copy(cie, Part::Frames);
        // The last record of a section may have more padding than the others, so each gets the same.
        uint32_t start = copy(fde, Part::Frames).offset;
        constexpr size_t LongestOperand = 4;
        size_t used = std::max<size_t>(frames.find_last_not_of('\0') + 1, start + 4 * sizeof(uint32_t) + 1);
        frames.resize(llvm::alignTo(used + LongestOperand, sizeof(uint32_t)));
        llvm::support::endian::write32le(&frames[start], frames.size() - start - 4);
        llvm::support::endian::write32le(&frames[start + 4], start + 4);
    }

    void addRelocation(const Piece& piece, const Elf64_Rela& original) {
        const Elf64_Sym& symbol = object_.targetOf(original);
        Relocation relocation{.offset = static_cast<uint32_t>(piece.offset + original.r_offset - piece.source.begin),
                              .addend = static_cast<int32_t>(original.r_addend),
                              .type = static_cast<uint16_t>(ELF64_R_TYPE(original.r_info)),
                              .section = piece.part};
        // A description of code refers to that code itself, even where it does so by the function's symbol.
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || piece.part == Part::Frames || piece.part == Part::Lines) {
            JADE_CHECK(symbol.st_shndx != SHN_UNDEF, "each relocation of a batch has a target");
            bool isSection = ELF64_ST_TYPE(symbol.st_info) == STT_SECTION;
            Piece target = place(symbol.st_shndx, isSection ? original.r_addend : symbol.st_value);
            relocation.kind = Relocation::Own;
            relocation.target = static_cast<uint32_t>(target.part);
            relocation.addend += static_cast<int32_t>(target.offset + symbol.st_value - target.source.begin);
        } else {
            StringRef name = object_.nameOf(symbol);
            auto [known, isNew] = globals_.try_emplace(name, Relocation::Import, draft_[Part::Imports].size());
            if (isNew) draft_[Part::Imports] += name.str() + '\0';
            std::tie(relocation.kind, relocation.target) = known->second;
        }
        draft_.append(Part::Relocations, relocation);
    }

    const BatchObject& object_;
    FragmentDraft& draft_;
    SmallVector<Piece> pieces_;
    llvm::SmallDenseMap<StringRef, std::pair<Relocation::Kind, uint32_t>, 32> globals_;
};

} // namespace

void fillInCode(StringRef object, llvm::MutableArrayRef<Outline> functions) {
    BatchObject batch(object);
    for (Outline& function : functions) FunctionCutter(batch, function).run();
}

} // namespace jade::native
