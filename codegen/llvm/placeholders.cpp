#include "codegen/llvm/placeholders.h"

#include <elf.h>

namespace jade::native {
namespace {

constexpr StringRef PlaceholderPrefix = "item.";

/// An ELF object that is changed in place. All targets have 64 bits and are little-endian, as the compiler is.
class PatchedObject {
public:
    explicit PatchedObject(std::string& bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(0)) {}

    template <typename Value> Value read(size_t offset) const {
        JADE_CHECK(offset + sizeof(Value) <= bytes_.size(), "an object holds what its headers say");
        Value value;
        std::memcpy(&value, &bytes_[offset], sizeof value);
        return value;
    }
    template <typename Value> void write(size_t offset, const Value& value) {
        JADE_CHECK(offset + sizeof value <= bytes_.size(), "an object holds what its headers say");
        std::memcpy(&bytes_[offset], &value, sizeof value);
    }

    size_t sectionCount() const { return header_.e_shnum; }
    Elf64_Shdr section(size_t index) const { return read<Elf64_Shdr>(offsetOfSection(index)); }
    void setSection(size_t index, const Elf64_Shdr& section) { write(offsetOfSection(index), section); }

    std::string contentOf(size_t index) const {
        return bytes_.substr(section(index).sh_offset, section(index).sh_size);
    }
    /// The new content goes to the end of the file.
    void replaceContent(size_t index, StringRef content) {
        Elf64_Shdr moved = section(index);
        moved.sh_offset = bytes_.size();
        moved.sh_size = content.size();
        setSection(index, moved);
        bytes_ += content;
    }

private:
    size_t offsetOfSection(size_t index) const { return header_.e_shoff + index * sizeof(Elf64_Shdr); }

    std::string& bytes_;
    Elf64_Ehdr header_;
};

/// By the index of the symbol that stands for a type: the `info` of such an object.
using HeaderInfos = DenseMap<uint32_t, uint32_t>;

/// Renames the symbols of functions and statics, and finds those of types.
HeaderInfos fillSymbols(PatchedObject& object, const Elf64_Shdr& table, const Units& units, const Unit& unit) {
    HeaderInfos infos;
    const std::string oldNames = object.contentOf(table.sh_link);
    std::string names = oldNames;
    for (uint32_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
        size_t offset = table.sh_offset + index * sizeof(Elf64_Sym);
        auto symbol = object.read<Elf64_Sym>(offset);
        // LLVM adds a suffix to the name when it specialises a function.
        StringRef suffix = &oldNames[symbol.st_name];
        size_t position = 0;
        if (!suffix.consume_front(PlaceholderPrefix) || suffix.consumeInteger(10, position)) continue;
        JADE_CHECK(position < unit.placeholders.size(), "an object has only the placeholders of its unit");

        mir::Items::Index item = unit.placeholders[position];
        if (auto [kind, id] = units.items[item]; kind == mir::Operand::ObjectType) {
            infos[index] = units.numberOf(mir::ObjectTypeId(id)) << rt::Object::TypeShift;
            // Nothing defines the symbol, and the linker need not look for it.
            symbol.st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE);
        } else {
            symbol.st_name = names.size();
            ((names += units.symbolOf(item)) += suffix) += '\0';
        }
        object.write(offset, symbol);
    }
    object.replaceContent(table.sh_link, names);
    return infos;
}

/// Applies the relocations of one section that name a type, and removes them.
void fillHeaders(PatchedObject& object, size_t index, const HeaderInfos& infos) {
    Elf64_Shdr relocations = object.section(index);
    Elf64_Shdr target = object.section(relocations.sh_info);
    if (target.sh_flags & SHF_EXECINSTR) return;
    size_t keptSize = 0;
    for (size_t offset = 0; offset < relocations.sh_size; offset += sizeof(Elf64_Rela)) {
        auto relocation = object.read<Elf64_Rela>(relocations.sh_offset + offset);
        if (auto info = infos.find(ELF64_R_SYM(relocation.r_info)); info != infos.end()) {
            object.write<uint32_t>(target.sh_offset + relocation.r_offset, info->second);
            continue;
        }
        object.write(relocations.sh_offset + keptSize, relocation);
        keptSize += sizeof relocation;
    }
    relocations.sh_size = keptSize;
    object.setSection(index, relocations);
}

} // namespace

std::string placeholderSymbol(size_t position) { return fmt::format("{}{}", PlaceholderPrefix, position); }

std::string fillPlaceholders(const Units& units, const Unit& unit, std::string object) {
    PatchedObject patched(object);
    HeaderInfos infos;
    for (size_t index = 0; index < patched.sectionCount(); ++index)
        if (patched.section(index).sh_type == SHT_SYMTAB)
            infos = fillSymbols(patched, patched.section(index), units, unit);
    for (size_t index = 0; index < patched.sectionCount(); ++index)
        if (patched.section(index).sh_type == SHT_RELA) fillHeaders(patched, index, infos);
    return object;
}

} // namespace jade::native
