#include "codegen/llvm/fragments/elf_writer.h"

#include <llvm/Support/MathExtras.h>

namespace jade::native {
namespace {

template <typename Value> Value byTarget(const Target& target, Value x86, Value arm, Value riscv) {
    return target.triple.starts_with("x86_64") ? x86 : target.triple.starts_with("aarch64") ? arm : riscv;
}

template <typename Item> StringRef bytesOfAll(const std::vector<Item>& items) {
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

} // namespace

ElfWriter::ElfWriter(const Target& target)
    : machine(byTarget(target, EM_X86_64, EM_AARCH64, EM_RISCV)),
      absolute64(byTarget(target, R_X86_64_64, R_AARCH64_ABS64, R_RISCV_64)),
      absolute32(byTarget(target, R_X86_64_32, R_AARCH64_ABS32, R_RISCV_32)), symbols_(1) {
    for (uint16_t section = Text; section < SectionEnd; ++section)
        symbols_.push_back({.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION), .st_shndx = section});
}

uint32_t ElfWriter::append(Section section, StringRef bytes, size_t alignment) {
    std::string& all = contents_[section];
    alignments_[section] = std::max(alignments_[section], alignment);
    size_t start = llvm::alignTo(all.size(), alignment);
    all.resize(start);
    all += bytes;
    return start;
}

ElfWriter::Symbol ElfWriter::addSymbol(StringRef name, Section section, uint64_t offset, uint64_t size, bool isGlobal) {
    int type = size == 0 ? STT_NOTYPE : section == Text ? STT_FUNC : STT_OBJECT;
    symbols_.push_back({.st_name = static_cast<uint32_t>(name.empty() ? 0 : names_.size()),
                        .st_info = static_cast<uint8_t>(ELF64_ST_INFO(isGlobal ? STB_GLOBAL : STB_LOCAL, type)),
                        .st_shndx = section,
                        .st_value = offset,
                        .st_size = size});
    if (!name.empty()) (names_ += name) += '\0';
    return symbols_.size() - 1;
}

void ElfWriter::appendAddress(Section section, size_t size, Symbol symbol, int64_t addend) {
    addRelocation(section, contents_[section].size(), size == sizeof(uint64_t) ? absolute64 : absolute32, symbol,
                  addend);
    contents_[section].append(size, '\0');
}

std::string ElfWriter::finish() {
    std::vector<Elf64_Sym> sorted;
    std::vector<uint32_t> newIndices(symbols_.size());
    uint32_t firstGlobal = 0;
    for (int binding : {STB_LOCAL, STB_GLOBAL}) {
        firstGlobal = sorted.size();
        for (auto [symbol, newIndex] : llvm::zip(symbols_, newIndices)) {
            if (ELF64_ST_BIND(symbol.st_info) != binding) continue;
            newIndex = sorted.size();
            sorted.push_back(symbol);
        }
    }

    constexpr size_t RoomForHeaders = 4096;
    size_t size = RoomForHeaders + names_.size() + bytesOfAll(sorted).size();
    for (auto [bytes, relocations] : llvm::zip(contents_, relocations_))
        size += bytes.size() + bytesOfAll(relocations).size();
    std::string file(sizeof(Elf64_Ehdr), '\0');
    file.reserve(size);

    std::vector<Elf64_Shdr> headers(1);
    auto addSection = [&](const std::string& name, Elf64_Shdr header, StringRef bytes) {
        header.sh_name = names_.size();
        names_ += name + '\0';
        if (header.sh_type == SHT_STRTAB) bytes = names_;
        file.resize(llvm::alignTo(file.size(), std::max(header.sh_addralign, sizeof(uint64_t))));
        header.sh_offset = file.size();
        header.sh_size = bytes.size();
        file += bytes;
        headers.push_back(header);
    };
    static constexpr std::array<const char*, SectionEnd> Names{
        "", ".text", ".rodata", ".eh_frame", ".debug_line", ".debug_info", ".debug_abbrev"};
    for (size_t section = Text; section < SectionEnd; ++section) {
        uint64_t flags = section == Text ? SHF_ALLOC | SHF_EXECINSTR : section <= Frames ? SHF_ALLOC : 0;
        addSection(Names[section], {.sh_type = SHT_PROGBITS, .sh_flags = flags, .sh_addralign = alignments_[section]},
                   contents_[section]);
    }
    constexpr uint32_t SymbolTable = SectionEnd;
    auto hasRelocations = [](const std::vector<Elf64_Rela>& relocations) { return !relocations.empty(); };
    auto stringTable = static_cast<uint16_t>(SymbolTable + 1 + llvm::count_if(relocations_, hasRelocations));
    addSection(".symtab",
               {.sh_type = SHT_SYMTAB,
                .sh_link = stringTable,
                .sh_info = firstGlobal,
                .sh_addralign = sizeof(uint64_t),
                .sh_entsize = sizeof(Elf64_Sym)},
               bytesOfAll(sorted));
    for (auto [section, relocations] : llvm::enumerate(relocations_)) {
        if (relocations.empty()) continue;
        for (Elf64_Rela& relocation : relocations)
            relocation.r_info =
                ELF64_R_INFO(newIndices[ELF64_R_SYM(relocation.r_info)], ELF64_R_TYPE(relocation.r_info));
        addSection(std::string(".rela") + Names[section],
                   {.sh_type = SHT_RELA,
                    .sh_flags = SHF_INFO_LINK,
                    .sh_link = SymbolTable,
                    .sh_info = static_cast<uint32_t>(section),
                    .sh_addralign = sizeof(uint64_t),
                    .sh_entsize = sizeof(Elf64_Rela)},
                   bytesOfAll(relocations));
    }
    addSection(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1}, {});

    file.resize(llvm::alignTo(file.size(), sizeof(uint64_t)));
    Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                      .e_type = ET_REL,
                      .e_machine = machine,
                      .e_version = EV_CURRENT,
                      .e_shoff = file.size(),
                      .e_flags = machine == EM_RISCV ? EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE : 0U,
                      .e_ehsize = sizeof(Elf64_Ehdr),
                      .e_shentsize = sizeof(Elf64_Shdr),
                      .e_shnum = static_cast<uint16_t>(headers.size()),
                      .e_shstrndx = stringTable};
    std::memcpy(file.data(), &header, sizeof header);
    file += bytesOfAll(headers);
    return file;
}

} // namespace jade::native
