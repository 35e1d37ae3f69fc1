// Writes a relocatable ELF object with the few sections that joined fragments need.
#pragma once

#include "codegen/llvm/target.h"

#include <elf.h>
#include <vector>

namespace jade::native {

class ElfWriter {
public:
    /// Each is also the index of the section, and of the symbol for its start.
    enum Section : uint8_t { Undefined, Text, Data, Frames, DebugLines, DebugInfo, DebugAbbreviations, SectionEnd };
    /// Stands for a symbol until `finish` has sorted the local ones first.
    using Symbol = uint32_t;

    explicit ElfWriter(const Target& target);

    const uint16_t machine;
    /// The types of the relocations for an absolute address of 64 and of 32 bits.
    const uint32_t absolute64, absolute32;

    std::string& operator[](Section section) { return contents_[section]; }
    /// Makes room for what is still to come, so that it is copied only once.
    void reserve(Section section, size_t bytes, size_t relocations) {
        contents_[section].reserve(contents_[section].size() + bytes);
        relocations_[section].reserve(relocations);
    }
    /// Gives the offset at which the bytes now are.
    uint32_t append(Section section, StringRef bytes, size_t alignment = 1);
    Symbol addSymbol(StringRef name, Section section, uint64_t offset, uint64_t size, bool isGlobal);
    void addRelocation(Section section, uint64_t offset, uint32_t type, Symbol symbol, int64_t addend = 0) {
        relocations_[section].push_back({offset, ELF64_R_INFO(symbol, type), addend});
    }
    /// Appends an address or offset of 8 or 4 bytes, which the linker fills in.
    void appendAddress(Section section, size_t size, Symbol symbol, int64_t addend = 0);

    std::string finish();

private:
    std::array<std::string, SectionEnd> contents_;
    std::array<size_t, SectionEnd> alignments_{1, 1, 1, sizeof(uint64_t), 1, 1, 1};
    std::array<std::vector<Elf64_Rela>, SectionEnd> relocations_;
    std::vector<Elf64_Sym> symbols_;
    std::string names_{'\0'};
};

} // namespace jade::native
