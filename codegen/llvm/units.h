// The units of a program: the parts that LLVM compiles separately, and the hashes under which they are cached.
#pragma once

#include "mir/fingerprint.h"

namespace jade::native {

/// The name of the `rt::ProgramInfo` in an object.
constexpr StringRef ProgramSymbol = "jade_program";

/// A part of a program that is compiled, and cached, by itself.
struct Unit {
    /// The functions and statics that the unit defines. Some are private copies of what another unit defines too.
    std::vector<mir::Items::Index> members;
    /// The members that other units use.
    DenseSet<mir::Items::Index> exported;
    /// If the unit is compiled with placeholders (placeholders.h): its members, and then the other items that they use.
    std::vector<mir::Items::Index> placeholders;
    /// Roughly the number of MIR instructions in the members.
    size_t weight = 0;
    bool isOptimised = false;
    /// The unit has `main` and, unless the program is joined from fragments, the table of types.
    bool isRoot = false;
    /// The unit has library functions of a debug build, and its object is cut into fragments.
    bool isBatch = false;
};

/// Divides a program into units, and names what they share.
///
/// An edit should change few units. So symbols and the numbers of types come from names and content, and never from
/// the order in which things were lowered.
///
/// partition.h divides a release build. The units of a debug build are the root and those that `addModule` adds, and
/// all its other code is joined from fragments.
class Units {
public:
    /// The number of a type of which there is no object.
    static constexpr uint32_t NoNumber = (1U << (32 - rt::Object::TypeShift)) - 1;

    Units(mir::Program& program, bool mayDivide);

    mir::Program& program;
    const mir::Items items;
    /// The code follows docs/abi.md: symbols come from stable names, and the number of a type is read from its symbol.
    const bool followsAbi;
    /// Fragments are joined for all that is in no unit.
    const bool isJoined;

    /// A power of two. In a joined program, the number of an enum's variant is its index modulo this.
    static uint32_t variantSpanOf(const mir::Program& program, TypeId type);

    /// The items that the entry reaches.
    ArrayRef<mir::Items::Index> order() const { return order_; }
    /// Roughly the number of MIR instructions of a function. Data counts by its size.
    size_t weightOf(mir::Items::Index item) const;
    const std::vector<Unit>& all() const { return units_; }
    const std::string& symbolOf(mir::Items::Index item) const { return symbols_[item]; }
    /// The file after which a unit is named.
    FileId fileOf(const Unit& unit) const;
    /// The number in the header of an object of this type.
    uint32_t numberOf(mir::ObjectTypeId type) const {
        return type.index < numbers_.size() ? numbers_[type.index] : NoNumber;
    }
    /// The types of object by their numbers, with gaps.
    const std::vector<mir::ObjectTypeId>& objectTypes() const { return objectTypes_; }
    /// Equal hashes mean equal objects, for one compiler and its options.
    Hash hashOf(const Unit& unit);

    // These are for a release build that is divided.
    /// What an item refers to, each once, in the order of first use.
    ArrayRef<mir::Items::Index> usesOf(mir::Items::Index item) const { return outlines_[item].uses; }
    /// A hash of an item's code or data, in which the things that it refers to count only by their order.
    Hash shapeOf(mir::Items::Index item) const { return outlines_[item].shape; }
    /// The hash of an item's symbol.
    uint64_t identityOf(mir::Items::Index item) const { return identities_[item]; }
    /// Whether the number of this type gets no placeholder. A `match` compares those of an enum's variants with
    /// constants, which lets LLVM make a table of jumps.
    bool isNumberInCode(mir::ObjectTypeId type) const;
    /// For a unit with placeholders. Equal hashes mean equal objects, until the placeholders are filled in.
    Hash hashWithPlaceholders(const Unit& unit);

    // These are for a program that follows the ABI.
    const StableName& nameOf(mir::Items::Index item) const { return names_[item]; }
    /// Whether an item's stable name comes from the source. Otherwise the name is a hash of the item's content.
    bool hasSourceName(mir::Items::Index item) const;
    /// Whether an item was not lowered, since the cache has its fragment.
    bool isExternal(mir::Items::Index item) const;
    /// Adds the units for the functions of one module. They depend on no other module, but for which functions it uses.
    void addModule(std::vector<mir::Items::Index> functions);
    /// Equal hashes mean equal fragments.
    Hash hashOf(mir::Items::Index function);

private:
    struct Outline {
        SmallVector<mir::Items::Index, 4> uses;
        Hash shape;
    };

    // symbols.cpp
    void numberTypes();
    void nameItems();
    void nameItemsStably();
    void setName(mir::Items::Index item, StableName name);
    void addSourceDetails(const mir::Function& function);

    // units.cpp
    void addWholeProgram();
    void outlineItems();
    void addSettings(const Unit& unit);

    std::vector<mir::Items::Index> order_;
    std::vector<std::string> symbols_;
    std::vector<StableName> names_;
    /// For each item, the hash of its symbol; for a type, its number.
    std::vector<uint64_t> identities_;
    std::vector<uint32_t> numbers_;
    std::vector<mir::ObjectTypeId> objectTypes_;
    std::vector<Outline> outlines_;
    std::vector<Unit> units_;
    mir::Fingerprint fingerprint_;
};

} // namespace jade::native
