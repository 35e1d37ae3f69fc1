#pragma once

#include "frontend/base/format.h"
#include "frontend/base/source.h"
#include "frontend/meta/linkage.h"
#include "frontend/meta/program_read.h"
#include "mir/layout.h"
#include "mir/summary.h"
#include "support/check.h"

#include <map>
#include <memory>

// The mid-level IR. All types are concrete, and all that a program does is spelled out: counting, checks, handlers
// as parameters, and the way out of each failure. A back end only translates.

namespace jade::mir {

using FunctionId = Id<struct FunctionTag>;
using BlockId = Id<struct BlockTag>;
using LocalId = Id<struct LocalTag>;
using StaticId = Id<struct StaticTag>;
using ConstantId = Id<struct ConstantTag>;

/// Memory of one region never overlaps that of another.
enum class Region : uint8_t { Data, Count, Header, Length, Task };

/// Bytes within a local, or within what a local points to.
struct Place {
    /// The `access` of a place in a shared variable whose lock has not been checked. No instruction may use it.
    static constexpr uint16_t Unchecked = 1;

    LocalId local;
    TypeId type;
    uint32_t offset = 0;
    bool isIndirect = false;
    Region region = Region::Data;
    /// Not 0 if the place lies in a *shared variable*: a `var` field of a shared object, or a captured `var`. Each
    /// access to one has a number, which its lock instructions carry too. Only the verifier reads it.
    uint16_t access = 0;

    explicit operator bool() const { return bool(local); }
    bool operator==(const Place&) const = default;
    Place part(TypeId partType, uint32_t partOffset = 0) const {
        return {local, partType, offset + partOffset, isIndirect, region, access};
    }
};

struct Operand {
    enum Kind : uint8_t {
        Bits,       // `value`, without the bits beyond its type
        Static,     // the address of the static `value`, which is immortal; as a `str`, the text in that list of bytes
        Function,   // the address of the function `value`
        ObjectType, // the number that the header of an object of the type `value` has
        Adapter,    // the address of the adapter for the foreign function `value`
        Address,    // of the place
        Read,       // the bits in the place, with no claim on what they point to
        Move,       // the value in the place, which is not touched again
        Copy,       // only in an Assign: a further holder of the value
        Take,       // only in an Assign: the value, which leaves zeros behind
    };

    Kind kind = Bits;
    /// `place.type` is set for every kind, and the rest of the place from Address on.
    Place place;
    uint64_t value = 0;
    /// In a Build instruction: where in the result the operand goes.
    uint32_t offset = 0;

    TypeId type() const { return kind == Address ? Types::Address : place.type; }
    bool isConstant() const { return kind < Address; }
    /// For the interpreter, which numbers the types of object by their ids: whether `value` is the operand itself.
    bool isNumber() const { return kind == Bits || kind == ObjectType; }
    /// Whether `value` is the id of something in the program.
    bool isItem() const { return kind >= Static && kind <= ObjectType; }

    static Operand bits(TypeId type, uint64_t value) { return {Bits, {.type = type}, value}; }
    static Operand of(StaticId data, TypeId type) { return {Static, {.type = type}, data.index}; }
    static Operand of(FunctionId function) { return {Function, {.type = Types::Address}, function.index}; }
    static Operand of(ObjectTypeId type) { return {ObjectType, {.type = Types::U32}, type.index}; }
    static Operand address(Place place) { return {Address, place}; }
    static Operand read(Place place) { return {Read, place}; }
    static Operand move(Place place) { return {Move, place}; }
};

enum class Op : uint8_t {
#define JADE_OP(name, text) name,
#include "mir/ops.def"
};

StringRef nameOf(Op op);

/// With a NaN, only NotEqual holds.
enum class Comparison : uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

struct Instruction {
    Op op = Op::Unreachable;
    Place result;
    SmallVector<Operand, 2> operands;
    uint32_t index = 0;
    Comparison comparison = Comparison::Equal;
    rt::Trap trap = rt::Trap::None;
    /// For a Branch: the branch nearly always goes to its first target.
    bool isLikely = false;
    /// For a call: the callee's row has a `Throw`.
    bool mayThrow = false;
    /// For a Copy: the program has said that it is done with the value, so it may move even if that can be observed.
    bool isLetGo = false;
    /// For a Copy: its source gets a new value before anything reads it again, unless there is a trap first.
    bool isOverwritten = false;
    /// For an Advance into an array: nothing is written through its result.
    bool onlyReads = false;
    SmallVector<BlockId, 2> targets;
    BlockId failure;
    /// A source offset.
    uint32_t location = 0;

    bool isTerminator() const { return op >= Op::Jump; }
    /// Whether it reads its result before it writes it.
    bool updatesResult() const { return op == Op::Replace || op == Op::Unshare || op == Op::Reserve; }
    /// Whether its result is an address within what its first operand leads to.
    bool findsItem() const { return op == Op::Element || op == Op::Advance; }
    /// For a Guard: whether the message of its trap has the two operands in it.
    bool trapShowsOperands() const { return trap == rt::Trap::Shift || trap == rt::Trap::Index; }
    /// What `index` is the id of, if anything.
    std::optional<Operand::Kind> kindOfIndex() const {
        if (op == Op::Call) return Operand::Function;
        return op == Op::Allocate || op == Op::Reserve ? std::optional(Operand::ObjectType) : std::nullopt;
    }
    /// Of a Poll or a CheckStack.
    rt::CheckKind checkKind() const {
        return failure ? static_cast<rt::CheckKind>(index) : rt::CheckKind::OnlyForYielding;
    }
    void forEachEdge(this auto& self, auto visit) {
        for (auto& target : self.targets) visit(target);
        if (self.failure) visit(self.failure);
    }
};

/// A block is entered only at the top, but a failure edge can leave it at any instruction.
using Block = std::vector<Instruction>;

struct Local {
    TypeId type;
    /// The local holds counted objects, and is moved or dropped exactly once on every path. Other locals only borrow.
    bool isOwned = false;
    /// For a parameter that is passed `inout`, the type that it points to.
    TypeId pointee;
};

/// A variable as a debugger shows it.
struct NamedPlace {
    StringRef name;
    Place place;
    /// The part of the source in which the name refers to this place.
    SourceRange scope;
    bool isParameter = false;
};

/// What a function has to do with iterators. Only a release build says.
enum class IteratorRole : uint8_t {
    None,
    /// The `next` of an iterator that wraps no other.
    Source,
    /// It is generic over an `Iterator` or an `Iterable`, as `map` and `sum` are, and the `next` of what `map` gives.
    Generic,
};

struct Function {
    static constexpr BlockId Entry{0};
    /// Set by an instruction that fails, and returned by Fail.
    static constexpr Place Status{LocalId(0), Types::Address};

    /// For people and symbols: `List[i64].push`, or with a `purpose` at its end, `main.lambda1` or `Point.drop`.
    std::string name;
    /// What a lambda or a helper is to the function or type that it belongs to. Empty for any other function.
    std::string purpose;
    /// The declaration that has its source, if any. Only lowering can look that up, so it fills in the next three.
    DeclId decl;
    /// The declaration is part of another one, as a method or the default of a field is.
    bool isMember = false;
    /// The declaration is a function of a module, is not generic, and shares its name with no other there.
    bool hasUniqueName = false;
    /// A hash of the stable name of the declaration's module. It is 0 for the standard library.
    uint64_t moduleHash = 0;
    uint32_t location = 0;
    bool isLibrary = true;
    bool canFail = true;
    /// The function runs so seldom that optimising it is not worth the wait.
    bool isCold = false;
    IteratorRole iteratorRole = IteratorRole::None;
    /// The code of a chain of iterators has been inlined here.
    bool hasChains = false;
    /// The task, which every function gets first, is not among these.
    SmallVector<LocalId> parameters;
    TypeId result = Types::Unit;
    IdVector<LocalId, Local> locals;
    /// Empty once nothing refers to the function any more.
    IdVector<BlockId, Block> blocks;
    std::vector<NamedPlace> names;

    // Only a debug build fills in the rest.
    /// Empty for a function that is known by its content, such as the code that drops the parts of an object.
    StableName stableName;
    /// Its machine code is in the CompiledCode, and it has no blocks, parameters or result here.
    bool isExternal = false;
    /// What its code depends on beyond its name and its source. With `Anything`, it is lowered in each build.
    ProgramRead programRead = ProgramRead::None;
    /// Stored for an external function. For the others, each pass fills in the part that it reads.
    Summary summary;
    /// The shared types to which it can make a `Weak`, and `Box` if it makes any or runs a `Drop` method.
    TypeList weakTargets;
    /// It can look at values of these types after a trap, and at all that they hold. `Box` stands for every type.
    TypeList seenAfterTrap;

    bool isRemoved() const { return blocks.size() == 0; }
    /// Whether it is a closure whose first parameter, after its captures, is `inout`.
    bool mayBeActionOfLock() const {
        return decl && parameters.size() >= 2 && locals[parameters[0]].type == Types::Box &&
               locals[parameters[1]].pointee;
    }
    /// Its number of instructions.
    size_t size() const;
    Place whole(LocalId local) const { return {local, locals[local].type}; }
    /// The status, the parameters, and all that an instruction mentions.
    std::vector<LocalId> usedLocals() const;
    void forEachInstruction(this auto& self, auto visit) {
        for (auto& block : self.blocks)
            for (auto& instruction : block) visit(instruction);
    }
};

/// Read-only data. An object in it has the count 0.
struct Static {
    struct Pointer {
        uint32_t offset;
        /// A Static or a Function.
        Operand target;
    };

    std::string bytes;
    std::vector<Pointer> pointers;
    /// The type in the header, if the data is an object.
    ObjectTypeId object;
    /// In a debug build, set for the bytes that say whether a value of this type may move early. See `FlagByte`.
    TypeId flagFor;

    void store(size_t offset, size_t size, const Operand& constant);
    /// The data as a constant operand. It must be one scalar or pointer.
    Operand asWord(TypeId type) const;
};

struct Constant {
    std::string name;
    SourceRange range;
    Instance instance;
    FunctionId initialiser;
    /// Once it is computed: the bytes of its value.
    StaticId value;
};

/// A C function. Its *adapter* takes the address of a frame, and calls it by the target's convention.
struct ForeignFunction {
    /// A parameter or the result, within the frame. Each slot starts at a word of its own.
    struct Slot {
        TypeId type;
        uint32_t offset = 0;
        /// The C function gets the address of the slot, and not its value.
        bool isByAddress = false;
    };

    Linkage linkage;
    /// The code in the program that has led to the call.
    SourceRange use;
    SmallVector<Slot> parameters;
    Slot result;
    /// For the interpreter: where the adapter is in this process. It is 0 while compiling.
    uint64_t loadedAdapter = 0;
};

/// The code that the runtime calls for an object. Each may be absent.
struct ObjectCode {
    FunctionId retainParts, dropParts, close, shareParts, relocateParts;
    /// For the cycle collector. Empty if no cycle can be reached from the object.
    std::vector<rt::Link> links;
    /// All this is in the CompiledCode, and is left empty here.
    bool isExternal = false;

    /// In the order of rt::TypeInfo.
    std::array<FunctionId, 5> all() const { return {retainParts, dropParts, close, shareParts, relocateParts}; }
};

/// What a release build pays for only if the program uses it. Lowering finds that out, and then runs once more.
/// A debug build assumes them all, so that its code is the same in every program.
struct Features {
    Observers observers;
    /// Objects may be shared between tasks, and are counted atomically then.
    bool hasTasks = false;
    bool hasArenas = false;
    /// The program can go on after a cancellation.
    bool hasTimeLimits = false;
    /// Each handler's record says which handler it is.
    bool hasHandlerIdentities = false;
    /// Values may be copied between contexts, and a context may have a budget of memory.
    bool hasContexts = false;
    /// Some may be isolated, so the program's code has to be stoppable wherever the library calls it.
    bool hasIsolation = false;

    static Features all();

    bool polls() const { return hasTasks || hasArenas || hasTimeLimits || hasContexts; }
    bool relocates() const { return hasArenas || hasContexts; }
    bool covers(const Features& other) const;
    void add(const Features& other);
};

/// The result of lowering, which the passes then rewrite. It has all that they and the back ends need.
struct Program {
    Program(std::unique_ptr<const TypeView> view, const Sources& sources, bool isRelease, const Features& features)
        : ownedTypes(std::move(view)), types(*ownedTypes), sources(sources), isRelease(isRelease), features(features),
          layouts(types, features.observers) {}

    std::unique_ptr<const TypeView> ownedTypes;
    const TypeView& types;
    /// Turns the `location`s of functions and instructions into files and lines.
    const Sources& sources;
    /// The file that code without a source of its own is listed under.
    FileId entryFile;
    bool isRelease;
    Features features;
    Layouts layouts;
    IdVector<FunctionId, Function, StableVector<Function>> functions;
    IdVector<StaticId, Static, StableVector<Static>> statics;
    IdVector<ConstantId, Constant> constants;
    IdVector<ObjectTypeId, ObjectCode> objectCode;
    std::vector<ForeignFunction> foreignFunctions;
    /// By Op: the functions that retain, drop and so on a value that is too large to do so in line.
    DenseMap<std::pair<int, TypeId>, FunctionId> valueGlue;
    /// By KeptId, for a program that grows at a prompt: the memory of a `val`, or of the pointer to a `var`'s cell.
    std::map<uint32_t, std::vector<uint64_t>> homes;
    /// Takes the address of the exit status.
    FunctionId entry;
    /// The functions that external ones call, and that had to be lowered.
    std::vector<FunctionId> calledByExternals;
    /// Some assignment in the program can close a cycle of objects. A debug build assumes so.
    bool hasCycles = false;
    /// Such a cycle can hold a value with a `Drop` method. Only a release build finds out that none can.
    bool cyclesHaveDropMethods = true;
    /// The keys of the locks that the cycle collector reads, to stay out of fields that are being changed.
    DenseSet<uint32_t> locksOfLinks;
    /// The types of list that some function cuts without a copy.
    DenseSet<TypeId> narrowedLists;
    /// In a debug build, once all is lowered: the types to which some function can make a `Weak`.
    std::optional<DenseSet<TypeId>> weakTargets;
    /// Some functions or types of object were left to a CompiledCode.
    bool hasExternals = false;
    /// Some constant runs meta code that has asked about the whole program.
    bool constantsReadProgram = false;

    /// An immortal object with zeroed fields or items.
    Static newObject(ObjectTypeId type, size_t length = 0) const;
    /// The two words of the rt::Text for a constant operand of the type `str`.
    std::array<Operand, 2> wordsOfText(const Operand& text) const;
    /// As `Static::store`, for a constant operand of any type.
    void storeConstant(Static& data, size_t offset, const Operand& constant);
    /// False if such a list is never a view, and its items always follow its header. Only a release build knows that.
    bool mayBeNarrowed(TypeId list) const;
    /// Whether the runtime may leave the count of such a list negative while its only holder changes it.
    bool mayLogChanges(TypeId list);
    /// The indices of the foreign functions that some function still calls.
    std::vector<size_t> calledForeignFunctions() const;
    /// The flags for the rt::TypeInfo of a type of object.
    uint32_t traitsOf(ObjectTypeId type);
};

} // namespace jade::mir
