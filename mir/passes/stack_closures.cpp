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
                // A further owner could outlast the frame's drop, unless the frame is a caller's.
                bool isCopied = instruction.op == Op::Assign && !instruction.result.isIndirect &&
                                origins[instruction.result.local.index] == origin &&
                                (isRead || llvm::is_contained(function.parameters, origin));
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

void moveToFrame(Program& program, FunctionId id, const Escapes& escapes) {
    Function& function = program.functions[id];
    // By the local that points to the captures: their type. By the closure: that local.
    DenseMap<LocalId, ObjectTypeId> allocated;
    DenseMap<LocalId, LocalId> capturesOf;
    std::vector<LocalId> origins;
    function.forEachInstruction([&](const Instruction& step) {
        LocalId result = step.result.local;
        if (step.op == Op::Allocate && step.result.type == Types::Box) allocated[result] = ObjectTypeId(step.index);
        if (step.op != Op::Build || program.types[step.result.type].kind != TypeKind::Function) return;
        LocalId captures = step.operands[1].kind == Operand::Move ? step.operands[1].place.local : LocalId();
        if (!captures || !allocated.contains(captures) || step.result != function.whole(result)) return;
        if (origins.empty()) origins = originsOf(function);
        if (origins[result.index] == result && !escapes.contains({id, result})) capturesOf[result] = captures;
    });
    if (capturesOf.empty()) return;

    DenseSet<LocalId> moved(llvm::from_range, llvm::make_second_range(capturesOf));
    for (auto [closure, captures] : capturesOf)
        function.locals[closure].isOwned = function.locals[captures].isOwned = false;
    for (BlockId block : function.blocks.ids()) {
        Builder builder(program, id, block);
        for (Instruction& step : std::exchange(function.blocks[block], {})) {
            builder.location = step.location;
            if (step.op == Op::Allocate && moved.contains(step.result.local)) {
                size_t words = program.layouts[ObjectTypeId(step.index)].size / sizeof(uint64_t);
                Place frame = builder.addLocal(program.types.tupleOf(TypeList(words, Types::U64)));
                builder.assign(step.result, Operand::address(frame));
                builder.assign(builder.countOf(Operand::read(step.result)), builder.integer(Types::I32, 0));
            } else if (LocalId captures =
                           step.op == Op::Drop ? capturesOf.lookup(step.operands[0].place.local) : LocalId()) {
                const Fields& fields = program.layouts[allocated[captures]].fields;
                for (auto [type, offset] : llvm::zip(fields.types, fields.offsets))
                    if (program.layouts[type].isCounted) builder.act(Op::Drop, {captures, type, offset, true});
            } else {
                if (step.op == Op::Build && capturesOf.contains(step.result.local))
                    step.operands[1].kind = Operand::Read;
                builder.append(std::move(step));
            }
        }
    }
}

} // namespace

void stackClosures(Program& program) {
    Escapes escapes(program);
    for (FunctionId id : program.functions.ids()) moveToFrame(program, id, escapes);
}

} // namespace jade::mir
