#pragma once

#include "mir/lower/specializer.h"

namespace jade::mir {

/// Code that runs in another region than the code around it. Nothing in one region may point into the other, so
/// values go there and come back as copies. What this sets up lasts until the builder's scope ends.
class Crossing {
public:
    /// Each is the address of a region, or 0 for the heap.
    Crossing(Specializer& specializer, ScopedBuilder& builder, Operand home, Operand away)
        : specializer_(specializer), builder_(builder), home_(home), away_(away) {}

    /// Makes the region that lies this many arenas further out the current one.
    static Crossing outward(Specializer& specializer, ScopedBuilder& builder, uint64_t levels);

    /// Gives a copy for the code to use. If it `isChanged`, that replaces the original on every way out.
    Place carry(Place original, bool isChanged);
    /// Replaces the arguments of a call by copies. Only that call may follow.
    void carryArguments(llvm::MutableArrayRef<Operand> arguments);
    /// Brings back what is thrown to any of these.
    void catchThrows(ArrayRef<Evidence> evidence);
    Operand bringBack(const Operand& value);
    /// `isWhole` is set unless the value holds an object that cannot be copied.
    Operand copyInto(const Operand& region, Place value, Place isWhole = {});

private:
    Instruction relocation(const Operand& region, Place bits);

    Specializer& specializer_;
    ScopedBuilder& builder_;
    Operand home_;
    Operand away_;
};

} // namespace jade::mir
