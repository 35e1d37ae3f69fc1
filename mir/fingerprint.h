#pragma once

#include "mir/items.h"

namespace jade::mir {

/// Hashes all that native code is made from, so items with equal hashes are translated alike. Of a type, that is only
/// its layout. Whatever a back end comes to read of an item has to be added here.
class Fingerprint {
public:
    /// `identify` tells the items that are referred to apart.
    Fingerprint(const Items& items, std::function<uint64_t(Items::Index)> identify)
        : items_(items), program_(items.program), identify_(std::move(identify)) {}

    void add(uint64_t word) { words_.push_back(word); }
    void addText(StringRef text);
    void addPosition(uint32_t offset);
    void addPlace(Place place, const Function& function);
    /// Adds the content of an item, without the item's own name.
    void addItem(Items::Index item);
    /// Gives the hash of all that has been added, and starts anew.
    Hash finish();

private:
    uint64_t hashOf(TypeId type);
    void addOperand(const Operand& operand, const Function* function);
    void addUse(Operand::Kind kind, uint64_t id);
    void addFunction(const Function& function);
    void addForeign(const ForeignFunction& foreign);

    const Items& items_;
    Program& program_;
    std::function<uint64_t(Items::Index)> identify_;
    Items::Index current_ = 0;
    std::vector<uint64_t> words_;
    std::vector<uint64_t> layoutHashes_;
    DenseMap<FileId, uint64_t> pathHashes_;
};

} // namespace jade::mir
