// The captures of a closure that is only called, here or further down, need no heap. They go into the frame of the
// function that makes it, as an object that is not counted.

#include "mir/builder.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A local, or for all that are copies of each other the first of them.
using Holder = std::pair<FunctionId, LocalId>;

class Escapes {
public:
    explicit Escapes(Program& program) : program_(program) {
        for (FunctionId id : program.functions.ids()) scan(id);
        while (!pending_.empty()) {
            Holder next = pending_.pop_back_val();
            if (escaping_.insert(next).second) pending_.append(passedFrom_.lookup(next));
        }
    }

    bool contains(Holder closure) const { return escaping_.contains(closure); }

private:
    void scan(FunctionId id) {
        const Function& function = program_.functions[id];
        auto isClosure = [&](LocalId local) {
            return program_.types[function.locals[local].type].kind == TypeKind::Function;
        };
        if (function.isRemoved() || llvm::none_of(function.locals.ids(), isClosure)) return;
        std::vector<LocalId> origins = originsOf(function);
        for (LocalId parameter : function.parameters)
            if (!origins[parameter.index] || function.locals[parameter].isOwned) pending_.emplace_back(id, parameter);
        function.forEachInstruction([&](const Instruction& instruction) {
            for (auto [position, operand] : llvm::enumerate(instruction.operands)) {
                Place place = operand.place;
                LocalId origin = place && isClosure(place.local) ? origins[place.local.index] : LocalId();
                if (!origin || instruction.op == Op::Drop) continue;
                bool isWhole = place == function.whole(place.local);
                bool isRead = operand.kind == Operand::Read;
                // Its own code gets the captures, and never keeps them.
                bool isCalled =
                    !isWhole && isRead && (instruction.op == Op::Call || instruction.op == Op::CallIndirect);
                bool isCopied = instruction.op == Op::Assign && !instruction.result.isIndirect &&
                                origins[instruction.result.local.index] == origin;
                if (isWhole && isRead && instruction.op == Op::Call) {
                    FunctionId callee(instruction.index);
                    passedFrom_[{callee, program_.functions[callee].parameters[position]}].emplace_back(id, origin);
                } else if (!isCalled && !isCopied) {
                    pending_.emplace_back(id, origin);
                }
            }
        });
    }

    Program& program_;
    SmallVector<Holder> pending_;
    DenseMap<Holder, SmallVector<Holder, 1>> passedFrom_;
    DenseSet<Holder> escaping_;
};

/// Moves the captures of one function's closures into its frame.
///
/// A closure may have several owners among the locals, and its captured values are dropped with the last. A local
/// counts the owners for that. LLVM nearly always folds it away.
class FrameMover {
public:
    FrameMover(Program& program, FunctionId id) : program_(program), function_(program.functions[id]), id_(id) {}

    void run(const Escapes& escapes) {
        findClosures(escapes);
        if (closures_.empty()) return;
        for (auto [index, origin] : llvm::enumerate(origins_)) {
            auto closure = closures_.find(origin);
            if (closure == closures_.end() || !std::exchange(function_.locals[LocalId(index)].isOwned, false)) continue;
            if (LocalId(index) != origin && !closure->second.owners && !countedCaptures(closure->second).empty())
                closure->second.owners = function_.whole(function_.locals.add({Types::I64}));
        }
        for (LocalId captures : moved_) function_.locals[captures].isOwned = false;

        size_t blockCount = function_.blocks.size();
        for (BlockId block(0); block.index < blockCount; ++block.index) {
            Builder builder(program_, id_, block);
            for (Instruction& step : std::exchange(function_.blocks[block], {})) {
                builder.location = step.location;
                rewrite(builder, std::move(step));
            }
        }
        if (function_.blocks.size() > blockCount) removeDeadBlocks(program_, function_);
    }

private:
    struct Closure {
        /// The local that points to the captures, and their type.
        LocalId captures;
        ObjectTypeId object;
        /// The number of its owners. Absent if it has only one, or if no captured value has to be dropped.
        Place owners;
    };

    void findClosures(const Escapes& escapes) {
        DenseMap<LocalId, ObjectTypeId> allocated;
        function_.forEachInstruction([&](const Instruction& step) {
            LocalId result = step.result.local;
            if (step.op == Op::Allocate && step.result.type == Types::Box) allocated[result] = ObjectTypeId(step.index);
            if (step.op != Op::Build || program_.types[step.result.type].kind != TypeKind::Function) return;
            LocalId captures = step.operands[1].kind == Operand::Move ? step.operands[1].place.local : LocalId();
            if (!captures || !allocated.contains(captures) || step.result != function_.whole(result)) return;
            if (origins_.empty()) origins_ = originsOf(function_);
            if (origins_[result.index] != result || escapes.contains({id_, result})) return;
            closures_[result] = {captures, allocated[captures]};
            moved_.insert(captures);
        });
    }

    /// The moved closure that a place holds, or null.
    const Closure* closureIn(Place place) const {
        if (!place || place.isIndirect) return nullptr;
        auto found = closures_.find(origins_[place.local.index]);
        return found != closures_.end() ? &found->second : nullptr;
    }

    SmallVector<Place> countedCaptures(const Closure& closure) {
        SmallVector<Place> places;
        const Fields& fields = program_.layouts[closure.object].fields;
        for (auto [type, offset] : llvm::zip(fields.types, fields.offsets))
            if (program_.layouts[type].isCounted) places.push_back({closure.captures, type, offset, true});
        return places;
    }

    void rewrite(Builder& builder, Instruction step) {
        if (step.op == Op::Allocate && moved_.contains(step.result.local)) {
            size_t words = program_.layouts[ObjectTypeId(step.index)].size / sizeof(uint64_t);
            Place frame = builder.addLocal(program_.types.tupleOf(TypeList(words, Types::U64)));
            builder.assign(step.result, Operand::address(frame));
            builder.assign(builder.countOf(Operand::read(step.result)), builder.integer(Types::I32, 0));
            return;
        }
        const Closure* closure = closureIn(step.op == Op::Drop ? step.operands[0].place : step.result);
        if (!closure) return builder.append(std::move(step));
        if (step.op == Op::Drop) return dropOwner(builder, *closure, step.operands[0].place);

        // The closure is built here, or passes from one local to another.
        Operand source = step.operands.back();
        bool isBuilt = step.op == Op::Build;
        step.operands.back().kind = Operand::Read;
        builder.append(std::move(step));
        if (!closure->owners) return;
        if (isBuilt) builder.assign(closure->owners, builder.integer(Types::I64, 1));
        if (source.kind == Operand::Copy) count(builder, Op::Add, *closure);
        if (source.kind == Operand::Take) builder.append({Op::Zero, source.place});
    }

    static void count(Builder& builder, Op op, const Closure& closure) {
        builder.append({op, closure.owners, {Operand::read(closure.owners), builder.integer(Types::I64, 1)}});
    }

    void dropOwner(Builder& builder, const Closure& closure, Place owner) {
        BlockId done = closure.owners ? builder.addBlock() : BlockId();
        if (done) {
            // A local from which the closure was taken holds zeros, and is no owner any more.
            builder.require(Comparison::NotEqual, Operand::read(owner.part(Types::Address)),
                            Operand::bits(Types::Address, 0), done);
            count(builder, Op::Sub, closure);
            builder.require(Comparison::Equal, Operand::read(closure.owners), builder.integer(Types::I64, 0), done);
        }
        for (Place captured : countedCaptures(closure)) builder.act(Op::Drop, captured);
        if (!done) return;
        builder.jump(done);
        builder.moveTo(done);
    }

    Program& program_;
    Function& function_;
    FunctionId id_;
    std::vector<LocalId> origins_;
    /// By the local in which each is built.
    DenseMap<LocalId, Closure> closures_;
    /// The locals that point to their captures.
    DenseSet<LocalId> moved_;
};

} // namespace

void stackClosures(Program& program) {
    Escapes escapes(program);
    for (FunctionId id : program.functions.ids()) FrameMover(program, id).run(escapes);
}

} // namespace jade::mir
