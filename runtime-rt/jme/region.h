#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"
#include "runtime-rt/ring.h"

namespace jade::rt {

class CycleCollector;

/// The memory of one arena. Only its task uses it, and closing it looks at none of its objects.
///
/// It takes whole pages from a worker's heap and cuts them into runs of equal cells, which generated code takes as it
/// takes the heap's. Each page and each large object names its region, so an object can die while another is current.
class Region : public FreeCells {
public:
    enum class Allocation : uint8_t {
        /// The cells of dead objects are used again, each for its own size.
        General,
        /// They are not, so a dying object need not even release its parts.
        Bump,
        /// All cells have one size.
        Pool,
    };
    struct Config {
        Allocation allocation;
        size_t budget;
        size_t cellBytes;
        /// It takes all of its budget at once.
        bool isReserved;
        /// It overwrites its memory before that goes back.
        bool isWiped;
    };

    static Region* open(Task& task, Config config);
    void close(Task& task);
    static Region* of(Object* object);

    const Config config;
    Region* const parent;
    size_t usedBytes = 0;
    size_t peakBytes = 0;
    /// The task traps at its next check.
    bool isOverBudget = false;
    /// For a pool, an object that fitted no cell.
    size_t oversizeBytes = 0;
    /// For the cycles that the code in the arena makes. Null while it has no candidate.
    CycleCollector* cycles = nullptr;

    /// What is left of the budget.
    size_t headroom() const { return config.budget - std::min(usedBytes, config.budget); }

    /// Past the budget it gives null if it `mayRefuse`, and otherwise goes on until the task notices.
    Object* allocate(Task& task, size_t size, uint32_t type, bool mayRefuse);
    /// Of a large object. Null if that is refused, and the object is as it was.
    Object* resize(Task& task, Object* object, size_t size);
    void free(Task& task, Object* object, size_t size);

private:
    struct Page {
        Region* owner;
        Page* next;
    };
    /// A large object follows.
    struct Block {
        Object header;
        Block* previous;
        Block* next;
        Region* owner;
        size_t size;
    };

    Region(Task& task, Config config, Page* first);
    static Block* blockOf(Object* object) { return reinterpret_cast<Block*>(object) - 1; }
    static Page* newPage(Task& task);
    /// If the bytes do not fit the budget, this frees the garbage cycles first.
    void makeRoom(Task& task, size_t bytes);
    bool charge(Task& task, size_t bytes, bool mayRefuse);
    char* cut(Task& task, size_t bytes);
    Object* allocateBlock(Task& task, size_t size, bool mayRefuse);
    void freeBlock(Task& task, Block* block);

    /// The context that pays for what it has used at most.
    Context* meter_;
    Page* pages_;
    Page* sparePages_ = nullptr;
    char* unused_;
    Ring<Block> blocks_;
    Cell* poolCells_ = nullptr;
    /// The destruction that was going on outside.
    Buffer<Object*>* outerPending_;
    uint16_t outerDepth_;
};

} // namespace jade::rt
