// A *fragment* is the machine code of one function, one piece of constant data, or the description of one type of
// object, in a form that does not depend on the program around it. A debug build keeps fragments in the build cache,
// and joins those that a program reaches into one ELF object. See docs/abi.md.
#pragma once

#include "mir/summary.h"

#include <array>

namespace jade::native {

/// The pieces of a fragment. The first five are what it adds to the sections of the joined object.
enum class Part : uint8_t {
    Text,
    Data,
    /// A CIE and its FDEs, as in `.eh_frame`.
    Frames,
    /// One sequence of a DWARF line program, without the choice of its file.
    Lines,
    /// An rt::TypeInfo.
    TypeRow,
    /// Hashes: the ids of the fragments that it refers to.
    Needs,
    /// Hashes of the `weakTargets` of a function, or of the shared types within an object or the type of a Flag.
    SharedTypes,
    /// Hashes of the types whose values it can look at after a trap. For a Flag, those that it asks about.
    SeenTypes,
    Relocations,
    Symbol,
    /// What a debugger shows as a function's name, and the path of its source.
    Name,
    File,
    /// The symbols of the runtime and of C that it uses, each followed by a zero byte.
    Imports,
    /// A line for each C function that it calls: the symbol, then each library and its package, with tabs between.
    ForeignCalls,
};
constexpr size_t SectionCount = static_cast<size_t>(Part::TypeRow) + 1;
constexpr size_t PartCount = static_cast<size_t>(Part::ForeignCalls) + 1;

/// From the header of a DWARF 4 line program: the length of the shortest instruction, the operations in one,
/// `default_is_stmt`, `line_base`, `line_range` and `opcode_base`. All Lines are encoded for these.
constexpr std::array<uint8_t, 6> LineParameters{1, 1, 1, static_cast<uint8_t>(-5), 14, 13};

struct Relocation {
    /// These two types stand beside those of the target's ELF format: an address, and the `info` of an object's header.
    static constexpr uint16_t Pointer = 0xFFFF;
    static constexpr uint16_t ObjectHeader = 0xFFFE;

    /// What `target` means.
    enum Kind : uint8_t {
        /// A position among the Needs.
        Need,
        /// An offset into the Imports.
        Import,
        /// One of the fragment's own sections, as a Part.
        Own,
    };

    uint32_t offset = 0;
    int32_t addend = 0;
    uint32_t target = 0;
    uint16_t type = Pointer;
    Part section = Part::Data;
    Kind kind = Need;
};

struct FragmentHeader {
    enum Kind : uint8_t {
        Function,
        Data,
        /// Two bytes. Joining sets one if another fragment has one of its SeenTypes, and the other for its SharedTypes.
        Flag,
        /// Its data starts with room for the type's number, which code reads from there.
        Type,
        /// A function of the program's own. It has only its needs here, and its code in an object of its module.
        Outside,
    };

    /// What its id says about it.
    enum Naming : uint8_t {
        ByContent,
        BySource,
        /// It is named by its source, but its meta code may have read any declaration of the program.
        ReadsProgram,
    };

    /// Of all that follows it.
    uint64_t checksum = 0;
    Hash id;
    /// For a name from the source, its `StableName::modules`.
    uint64_t modules = 0;
    /// If its source is in a module of the program: the first word of that module's stable name.
    uint64_t home = 0;
    mir::Summary summary;
    /// Where a function is declared. 0 if it has no source.
    uint32_t line = 0;
    /// The number of a type must be `variant` modulo `variantSpan`, so that a debugger can tell variants apart.
    uint32_t variant = 0;
    uint32_t variantSpan = 1;
    uint32_t size = 0;
    Naming naming = ByContent;
    uint8_t alignment = sizeof(uint64_t);
    uint8_t textAlignment = 1;
    Kind kind = Function;
    /// Where each Part ends. The next starts at the following multiple of a word.
    std::array<uint32_t, PartCount> ends{};
};

/// A fragment while it is put together.
struct FragmentDraft {
    FragmentHeader header;
    std::array<std::string, PartCount> parts;

    std::string& operator[](Part part) { return parts[static_cast<size_t>(part)]; }
    /// For a part that is an array of plain values.
    template <typename Item> void append(Part part, const Item& item) {
        (*this)[part].append(reinterpret_cast<const char*>(&item), sizeof item);
    }
    /// The bytes that a Fragment reads.
    std::string encode() const;
};

/// A view of the bytes of a fragment, which are aligned to a word.
class Fragment {
public:
    explicit Fragment(const char* bytes) : header_(reinterpret_cast<const FragmentHeader*>(bytes)) {}
    /// Absent unless the bytes start with a whole fragment that has its checksum.
    static std::optional<Fragment> check(StringRef bytes);

    const FragmentHeader* operator->() const { return header_; }
    StringRef bytes() const { return {reinterpret_cast<const char*>(header_), header_->size}; }
    StringRef operator[](Part part) const {
        auto index = static_cast<size_t>(part);
        size_t start = index == 0 ? sizeof(FragmentHeader) : llvm::alignTo(header_->ends[index - 1], sizeof(uint64_t));
        return {bytes().data() + start, header_->ends[index] - start};
    }
    template <typename Item> ArrayRef<Item> items(Part part) const {
        StringRef all = (*this)[part];
        return {reinterpret_cast<const Item*>(all.data()), all.size() / sizeof(Item)};
    }

private:
    const FragmentHeader* header_;
};

} // namespace jade::native
