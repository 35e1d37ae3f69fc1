#pragma once

#include "mir/fingerprint.h"

namespace jade::native {

/// A part of a program that is compiled, and cached, by itself.
struct Unit {
    /// The functions and statics that it defines, each after those that it uses.
    std::vector<mir::Items::Index> members;
    /// Those of them that other units use.
    DenseSet<mir::Items::Index> exported;
    /// About its number of instructions.
    size_t weight = 0;
    bool isOptimised = false;
    /// It has `main` and the table of types.
    bool isRoot = false;
};

/// Divides a program into units, and names what they share.
///
/// An edit should change few units. So nothing here follows from the order in which things were lowered: a symbol
/// comes from a name or from content, and a type's number and a function's unit from a hash.
class Units {
public:
    /// The number of a type of which there is no object.
    static constexpr uint32_t NoNumber = (1U << (32 - rt::Object::TypeShift)) - 1;

    Units(mir::Program& program, bool mayDivide);

    mir::Program& program;
    const mir::Items items;

    const std::vector<Unit>& all() const { return units_; }
    const std::string& symbolOf(mir::Items::Index item) const { return symbols_[item]; }
    /// What the header of such an object says.
    uint32_t numberOf(mir::ObjectTypeId type) const {
        return type.index < numbers_.size() ? numbers_[type.index] : NoNumber;
    }
    /// By their numbers, with gaps.
    const std::vector<mir::ObjectTypeId>& objectTypes() const { return objectTypes_; }
    /// Equal hashes mean equal objects, for one compiler and its options.
    mir::Hash hashOf(const Unit& unit);

private:
    // symbols.cpp
    void numberTypes();
    void nameItems();

    // units.cpp
    size_t weightOf(mir::Items::Index item) const;
    std::vector<mir::Items::Index> findAnchors();
    void divide(bool mayDivide);
    void addCopies(Unit& unit);

    std::vector<mir::Items::Index> order_;
    std::vector<std::string> symbols_;
    /// For each item, the hash of its symbol; for a type, its number.
    std::vector<uint64_t> identities_;
    std::vector<uint32_t> numbers_;
    std::vector<mir::ObjectTypeId> objectTypes_;
    std::vector<Unit> units_;
    mir::Fingerprint fingerprint_;
};

} // namespace jade::native
