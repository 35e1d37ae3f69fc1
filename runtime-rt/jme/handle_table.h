#pragma once

#include "runtime-rt/buffer.h"

#include <cstdint>

namespace jade::rt {

/// Names for things that can go away. A handle is a slot and that slot's generation, so a stale one finds nothing.
class HandleTable {
public:
    using Handle = uint64_t;
    /// Finds nothing, ever.
    static constexpr Handle Stale = 0;

    /// Gives the slot.
    uint32_t add(void* target) {
        if (freeSlots_.empty()) {
            freeSlots_.push(entries_.size());
            entries_.push({nullptr, 1});
        }
        uint32_t slot = freeSlots_.pop();
        entries_[slot].target = target;
        return slot;
    }

    Handle handleOf(uint32_t slot) const { return Handle{entries_[slot].generation} << 32 | slot; }

    void* find(Handle handle) const {
        auto slot = static_cast<uint32_t>(handle);
        return slot < entries_.size() && handleOf(slot) == handle ? entries_[slot].target : nullptr;
    }

    void forEach(auto visit) const {
        for (uint32_t slot = 0; slot < entries_.size(); ++slot)
            if (entries_[slot].target) visit(handleOf(slot), entries_[slot].target);
    }

    void remove(uint32_t slot) {
        entries_[slot].target = nullptr;
        // A slot that has used up its generations is retired, since an old handle could match again.
        if (++entries_[slot].generation < INT32_MAX) freeSlots_.push(slot);
    }

private:
    struct Entry {
        void* target;
        uint32_t generation;
    };

    Buffer<Entry> entries_;
    Buffer<uint32_t> freeSlots_;
};

} // namespace jade::rt
