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
    void visit(Task& task, Text& text);

private:
    struct Entry {
        Object* original;
        Object* copy;
    };

    Entry& entryFor(Object* original);
    Object* allocate(Task& task, size_t size, uint32_t type) const;
    List* listOf(Task& task, uint32_t type, const char* items, int64_t count) const;
    Object* copyOf(Task& task, Object* original) const;
    void pointToCopyOfOwner(Task& task, List* view, List* original);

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
