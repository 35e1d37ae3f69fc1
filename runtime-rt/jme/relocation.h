#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"

namespace jade::rt {

/// One deep copy of a value into another region. It keeps sharing, survives cycles, and needs no deep stack.
class Relocation {
public:
    /// Whether every object could be copied.
    bool run(Task& task, Region* target, Code relocator, void* value);
    /// Has a pointer of the copy point to a copy too.
    void visit(Task& task, Object*& pointer);

private:
    struct Entry {
        Object* original;
        Object* copy;
    };

    Entry& entryFor(Object* original);

    Region* target_ = nullptr;
    bool isWhole_ = true;
    /// Copies whose parts are still the original's.
    Buffer<Object*> shallow_;
    /// An open hash table of the objects that have several holders.
    Buffer<Entry> copies_;
    size_t copyCount_ = 0;
    /// The copies of the cycle collector's candidates. Each becomes one too, once it is complete.
    Buffer<Object*> candidates_;
};

} // namespace jade::rt
