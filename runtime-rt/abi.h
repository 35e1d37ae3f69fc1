#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What generated code and the runtime agree on. It is the same for the interpreter and for every target.

namespace jade::rt {

struct Task;
class Region;
struct Context;

/// The header of everything on the heap.
struct Object {
    static constexpr unsigned TypeShift = 8;
    /// It came from `malloc`, not from a page of cells.
    static constexpr uint32_t IsLarge = 1;
    /// Its `Drop` method has been started.
    static constexpr uint32_t IsClosed = 2;
    /// Its last four bytes are its place in the handle table.
    static constexpr uint32_t HasHandle = 4;
    /// It lies in the memory of an arena.
    static constexpr uint32_t InRegion = 8;
    /// It counts against the budget of a context, which a prefix names.
    static constexpr uint32_t IsMetered = 16;
    /// A cycle may pass through it, so the cycle collector of its task has it on a list.
    static constexpr uint32_t IsCandidate = 32;
    /// A search for cycles has reached it, and has not found it to be alive. This is never set while other code runs.
    static constexpr uint32_t IsSuspect = 64;
    /// It is a list that is a ListView, or that has a log of its changes (jme/lists.h).
    static constexpr uint32_t IsSpecialList = 128;

    /// The number of holders. It is negated, and changed atomically, once a second task can reach the object; then
    /// so are those of its parts. 0 marks an immortal object.
    int32_t count;
    /// The index of its type, above the flags.
    uint32_t info;

    uint32_t type() const { return info >> TypeShift; }
};

/// A pointer up to this is no object, but null or a variant without a payload. Nor is a negative one, which holds the
/// bytes of a short string.
constexpr uint64_t LargestImmediate = 0xFFFF;
inline bool isObject(const Object* pointer) {
    return reinterpret_cast<intptr_t>(pointer) > static_cast<intptr_t>(LargestImmediate);
}

/// No list has more items, or more bytes.
constexpr int64_t LargestList = int64_t{1} << 46;

struct List {
    /// The `capacity` of a ListView. No write finds room in it.
    static constexpr int64_t ViewCapacity = -1;

    Object header;
    int64_t length;
    /// How many items fit from the first one on.
    int64_t capacity;
    /// From this header to the first item, in bytes. The items follow the header at once, unless the list is a view or
    /// has lost items at its front. Only `jade_narrowList` brings either about.
    int64_t itemsOffset;

    // NOLINTNEXTLINE(performance-no-int-to-ptr): the items of a view lie in another object
    char* items() { return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(this) + itemsOffset); }
    bool isView() const { return capacity == ViewCapacity; }
    /// Whether generated code may write `extra` more items, and change the others, without a call of the runtime.
    bool isWritable(int64_t extra) const { return header.count == 1 && extra <= capacity - length; }
};

/// A list that shows some of the items of another. It holds that list, and not the items.
struct ListView {
    List list;
    /// Never a view itself.
    List* owner;
};

/// A value of the type `str`, which stdlib/jade/core.jdl declares and works with.
///
/// A *short* string has its bytes in the first 15 bytes of the value, followed by zeros. The last byte is `ShortMark`
/// plus the length. That makes `storage` negative, so that counting skips it, and never zero, which is `None`.
/// Any other string is a stretch of a list of bytes, whose items follow its header.
struct Text {
    static constexpr size_t LongestShort = 15;
    static constexpr uint8_t ShortMark = 0x80;
    static constexpr unsigned StartBits = 28;

    /// Unless it is short: the length, above the offset in `storage` at which the string starts.
    uint64_t head;
    List* storage;

    bool isShort() const { return reinterpret_cast<intptr_t>(storage) < 0; }
    /// The bytes of a short string lie in this value itself.
    std::string_view bytes() const {
        const auto* own = reinterpret_cast<const char*>(this);
        if (isShort()) return {own, static_cast<size_t>(static_cast<uint8_t>(own[LongestShort]) - ShortMark)};
        return {storage->items() + head % (uint64_t{1} << StartBits), head >> StartBits};
    }
};

/// In place of an index: any item of the list may be changed.
constexpr int64_t AnyItem = -1;

/// What every function returns. Any other value is a throw, and is the address at which the error waits for its catch.
using Status = uintptr_t;
constexpr Status Success = 0;
constexpr Status Trapped = 1;

/// Generated code with one parameter. When a program is interpreted, this points to bytecode instead.
using Code = Status (*)(Task* task, void* argument);

/// Calls a C function with the arguments in a frame, and leaves its result there.
using Adapter = void (*)(char* frame);

/// A row of the table that tells the cycle collector where the pointers are that can lead to a cycle.
struct Link {
    enum Kind : uint32_t { // NOLINT(performance-enum-size): generated code writes each field as 32 bits
        /// Ends the rows of an object, of a list's item, or of a variant.
        End,
        Pointer,
        /// An enum with a tag. If it is of the given variant, the rows of that variant apply to it.
        Variant,
    };

    Kind kind = End;
    /// From the start of the object, item or enum.
    uint32_t offset = 0;
    /// Within a `var` field or a cell: the offset of its lock, a byte that is set while it may not be used. Else 0.
    uint32_t lock = 0;
    uint32_t tagSize = 0;
    uint32_t variant = 0;
    /// The position in the table of the variant's first row.
    uint32_t firstOfVariant = 0;

    std::array<uint32_t, 6> words() const { return {kind, offset, lock, tagSize, variant, firstOfVariant}; }
};

struct TypeInfo {
    static constexpr uint32_t IsList = 1;
    /// It is made in the task's region, if that has one.
    static constexpr uint32_t IsPlaced = 2;
    /// There can be no copy of it.
    static constexpr uint32_t IsUnique = 4;
    /// Set for all types with links, if any cycle of the program can hold a value with a `Drop` method.
    static constexpr uint32_t CyclesHaveDropMethods = 8;
    /// Set for the types with links that are `Own(Shared)`.
    static constexpr uint32_t IsShared = 16;
    /// Set for the types with a `Drop` method, if the program can isolate a context. Only the runtime allocates them.
    static constexpr uint32_t RecordsOwner = 32;

    /// The size of an object, or of one item of a list.
    uint32_t size;
    uint32_t traits;
    const char* name;
    /// Each may be null.
    Code retainParts;
    Code dropParts;
    Code close;
    Code shareParts;
    Code relocateParts;
    /// Null if no cycle can be reached from such an object.
    const Link* links;
    /// Where such an object keeps its position among the cycle collector's candidates. 0 if it never is one.
    uint64_t candidateSlot;
};

/// In a program that asks which handler serves a service, each handler's record starts so.
struct HandlerIdentity {
    static constexpr size_t Words = 2;

    Object header;
    /// 0 for one that only passes calls on.
    uint64_t own;
    /// Where in the record those of the services that it uses are, and how many.
    uint32_t usedOffset;
    uint32_t usedCount;
};

/// A place in the source. The line 0 stands for none.
struct Site {
    /// From the site itself, so that it needs no relocation.
    int32_t functionOffset;
    int32_t fileOffset;
    uint32_t line;
    uint32_t column : 31;
    uint32_t isLibrary : 1;

    const char* function() const { return reinterpret_cast<const char*>(this) + functionOffset; }
    const char* file() const { return reinterpret_cast<const char*>(this) + fileOffset; }
};

struct ProgramInfo {
    /// Its argument is where the exit status goes.
    Code entry;
    /// By their numbers, which may have gaps.
    const TypeInfo* types;
    uint32_t typeCount;
    uint32_t isRelease;
};

/// The comments name the two values that come with a trap.
enum class Trap : uint32_t { // NOLINT(performance-enum-size): it is passed as a C int
    None,
    Message, // the address of a Text
    Overflow,
    DivisionByZero,
    Shift, // the count, the width
    Index, // the index, the length
    Conversion,
    StackOverflow,
    FieldInUse,
    VariableInUse,
    ValueInUse,
    DyingObject,
    OutOfMemory,
    /// A constant or meta code has come to a C function.
    NoC,
    /// The task is cancelled, or would wait forever.
    Interrupted,
};

constexpr size_t CellGranule = 8;
constexpr size_t LargestCell = 1024;

struct Cell {
    Cell* next;
};

/// For each size in granules, the cells that can be taken at once.
using FreeCells = std::array<Cell*, LargestCell / CellGranule + 1>;

/// What a loop passes to `jade_checkpoint` as its frame. It lies above every limit but a raised one.
constexpr uintptr_t LoopFrame = UINTPTR_MAX - 1;

/// Where a stack check or a loop poll stands, which decides for what it may unwind.
enum class CheckKind : uint8_t {
    InLibrary,
    InProgram,
    /// In a loop of the library that is never cancelled, but that a terminated task may leave.
    OnlyForTermination,
    /// There is no way to unwind from it.
    OnlyForYielding,
};

/// As a region to relocate into, this means that the value is held as it is, and not copied.
constexpr uint64_t NoRelocation = 1;

/// The start of a `Task`, which every function gets as its first parameter.
struct TaskHeader {
    /// Stacks grow downward. Code that can recurse or loop calls `jade_checkpoint` when its frame lies below this.
    /// Other threads raise it to get the task's attention.
    uintptr_t stackLimit;
    FreeCells* freeCells;
    /// Null outside arenas. It starts with FreeCells of its own.
    Region* region = nullptr;
    /// Null in the default root context. Its first word is not null if it has a budget; then no cell may be taken.
    Context* context = nullptr;
};

// NOLINTBEGIN(readability-identifier-naming): these are the names in object files
extern "C" {

/// Runs a compiled program, and gives its exit status.
int jade_main(const ProgramInfo* program, int argumentCount, char** arguments);

/// For when no cell is at hand. The header is filled in.
Object* jade_allocate(Task* task, uint32_t type);
/// For when a retain finds the count negative.
void jade_retain(Task* task, Object* object);
/// These three take any pointer, null and variants without a payload too. They are for code that is not optimised.
void jade_retainAny(Task* task, Object* object);
void jade_dropAny(Task* task, Object* object);
void jade_shareAny(Task* task, Object* object);
/// Makes an object and its parts safe for other tasks to hold.
void jade_share(Task* task, Object* object);
/// For when a release finds the count at 1 or negative.
void jade_destroy(Task* task, Object* object);
/// Exchanges a reference to an object for the only reference to a copy of it. Of a list, the caller then changes only
/// the item at `index`, unless that is AnyItem, and may remove the last item.
Object* jade_unshare(Task* task, Object* object, int64_t index);
/// Exchanges a reference to a list for the only one to a list with room for `extra` more. Null if that is too large.
/// The caller then only adds items, unless `extra` is 0.
List* jade_reserve(Task* task, List* list, int64_t extra, uint32_t type);

/// Comes with a change of a shared object or a cell that can close a cycle. Gives 1 if a collection is due.
uint64_t jade_noteChange(Task* task, Object* object);
/// Frees garbage cycles, if that is due. It may run any `Drop` method.
void jade_collectCycles(Task* task);

/// Checks the stack, lets other tasks run, and notices cancellation. Gives the trap to raise. `kind` is a CheckKind.
Trap jade_checkpoint(Task* task, uintptr_t frame, uint32_t kind);
/// Begins a trap. Here and below, the site may be null. The caller goes on to unwind with the status `Trapped`.
void jade_trap(Task* task, const Site* site, Trap kind, uint64_t first, uint64_t second);
/// Notes that a failure has come out of the call at this site.
void jade_trace(Task* task, const Site* site, Status status);
/// Runs cleanup code: it has stack to spare, and a trap in it ends nothing else.
void jade_shield(Task* task, Code code, void* argument);
}
// NOLINTEND(readability-identifier-naming)

} // namespace jade::rt
