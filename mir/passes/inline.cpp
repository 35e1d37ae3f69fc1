// Replaces the calls of small library functions by their code, so that the later passes see what they do.
// A release build does the same with whole chains of iterators, loops included.

#include "mir/builder.h"
#include "mir/passes/call_graph.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

constexpr size_t LargestInlined = 20;
/// A huge function would grow to several times its size, so it takes in only what is hardly longer than the call.
constexpr size_t HugeCaller = 8000;
constexpr size_t LargestInlinedIntoHuge = 3;
constexpr size_t LargestUnrolled = 40;
/// A debug build does not try whether a function larger than this gets small enough once its own calls are inlined.
constexpr size_t LargestCandidate = 40;
constexpr size_t LargestPartOfChain = 200;
/// A function takes in no further part of a chain once it has this size.
constexpr size_t FullOfChains = 6000;

bool hasLoop(const Function& function, BlockId block, std::vector<bool>& isOnPath) {
    if (isOnPath[block.index]) return true;
    isOnPath[block.index] = true;
    bool found = llvm::any_of(function.blocks[block].back().targets,
                              [&](BlockId next) { return hasLoop(function, next, isOnPath); });
    isOnPath[block.index] = false;
    return found;
}

bool isSmall(const Function& function, size_t most) {
    if (function.isRemoved() || function.size() > most) return false;
    std::vector<bool> isOnPath(function.blocks.size());
    return !hasLoop(function, Function::Entry, isOnPath);
}

/// Appends the callee to a block, and gives the block in which the caller goes on.
BlockId splice(Function& caller, BlockId block, const Instruction& call, const Function& callee) {
    caller.programRead = std::max(caller.programRead, callee.programRead);
    for (TypeList Function::* types : {&Function::weakTargets, &Function::seenAfterTrap})
        for (TypeId type : callee.*types)
            if (!llvm::is_contained(caller.*types, type)) (caller.*types).push_back(type);

    // Where each local now is. For an `inout` parameter, where the place that it points to is.
    std::vector<Place> homes(callee.locals.size());
    homes[Function::Status.local.index] = Function::Status;
    for (auto [parameter, argument] : llvm::zip(callee.parameters, call.operands)) {
        const Local& local = callee.locals[parameter];
        bool isWholeLocal = argument.kind == Operand::Read && !argument.place.isIndirect && argument.place.offset == 0;
        if (local.pointee || (isWholeLocal && !local.isOwned)) {
            homes[parameter.index] = argument.place;
            continue;
        }
        homes[parameter.index] = caller.whole(caller.locals.add(local));
        caller.blocks[block].push_back(
            {.op = Op::Assign, .result = homes[parameter.index], .operands = {argument}, .location = call.location});
    }
    auto relocate = [&](Place& place) {
        if (!place) return;
        Place& home = homes[place.local.index];
        if (!home) home = caller.whole(caller.locals.add(callee.locals[place.local]));
        if (callee.locals[place.local].pointee)
            place = {home.local, place.type, home.offset + place.offset, home.isIndirect, place.region};
        else
            place.local = home.local;
    };

    size_t first = caller.blocks.size();
    BlockId next(first + callee.blocks.size());
    caller.blocks[block].push_back({.op = Op::Jump, .targets = {BlockId(first)}, .location = call.location});
    for (Block copy : callee.blocks) {
        for (Instruction& instruction : copy) {
            if (callee.isLibrary) instruction.location = call.location;
            relocate(instruction.result);
            for (Operand& operand : instruction.operands) relocate(operand.place);
            instruction.forEachEdge([&](BlockId& target) { target = BlockId(first + target.index); });
        }
        if (copy.back().op == Op::Fail) {
            copy.back() = {.op = Op::Jump, .targets = {call.failure}, .location = call.location};
        } else if (copy.back().op == Op::Return) {
            copy.back().op = Op::Assign;
            copy.back().result = call.result;
            copy.push_back({.op = Op::Jump, .targets = {next}, .location = call.location});
        }
        caller.blocks.add(std::move(copy));
    }
    return caller.blocks.add({});
}

class Inliner {
public:
    explicit Inliner(Program& program) : program_(program), states_(program.functions.size()) {
        for (const Function& function : program.functions)
            isCandidate_.push_back(function.isLibrary && (program.isRelease || (!function.isRemoved() &&
                                                                                function.size() <= LargestCandidate)));
        if (!program.isRelease) excludeRecursion();
    }

    /// Callees come first, so that each is as small as it gets when it is judged.
    void visit(FunctionId id) {
        if (states_[id.index] != State::Unvisited) return;
        states_[id.index] = State::Kept;
        Function& function = program_.functions[id];
        bool isHuge = function.size() > HugeCaller;
        auto isInlined = [&](const Instruction& call) {
            if (call.op != Op::Call || !isCandidate_[call.index]) return false;
            visit(FunctionId(call.index));
            return states_[call.index] == State::Inlined &&
                   (!isHuge || program_.functions[FunctionId(call.index)].size() <= LargestInlinedIntoHuge);
        };
        bool hasInlined = false;
        for (size_t count = function.blocks.size(), index = 0; index < count; ++index) {
            BlockId current(index);
            if (llvm::none_of(function.blocks[current], isInlined)) continue;
            for (Instruction& instruction : std::exchange(function.blocks[current], {})) {
                if (isInlined(instruction)) {
                    current = splice(function, current, instruction, program_.functions[FunctionId(instruction.index)]);
                    hasInlined = true;
                } else {
                    function.blocks[current].push_back(std::move(instruction));
                }
            }
        }
        if (hasInlined) simplify(program_, function);
        if (isCandidate_[id.index] && !function.isCold && isSmall(function, LargestInlined)) {
            states_[id.index] = State::Inlined;
            function.summary.isNeededByInliner = true;
        }
    }

    /// In a walk over a tree, half of all calls only find that they are at the end. LLVM never inlines those.
    void unrollRecursion(FunctionId id) {
        Function& function = program_.functions[id];
        auto isOwnCall = [&](const Instruction& instruction) {
            return instruction.op == Op::Call && instruction.index == id.index;
        };
        size_t ownCalls = 0;
        function.forEachInstruction(
            [&](const Instruction& instruction) { ownCalls += isOwnCall(instruction) ? 1 : 0; });
        if (ownCalls != 2 || function.isLibrary || !isSmall(function, LargestUnrolled)) return;
        Function original = function;
        for (BlockId block : original.blocks.ids()) {
            BlockId current = block;
            for (Instruction& instruction : std::exchange(function.blocks[block], {})) {
                if (isOwnCall(instruction))
                    current = splice(function, current, instruction, original);
                else
                    function.blocks[current].push_back(std::move(instruction));
            }
        }
        simplify(program_, function);
    }

private:
    enum class State : uint8_t { Unvisited, Kept, Inlined };

    /// In a recursion, what is inlined would depend on the function that is visited first, and so on the program.
    void excludeRecursion() {
        CallGraph calls(program_);
        std::vector<bool> isSkipped = isCandidate_;
        isSkipped.flip();
        isSkipped.resize(calls.size(), true);
        std::vector<bool> isRecursive = calls.inCycles(isSkipped);
        for (auto [index, function] : llvm::enumerate(program_.functions)) {
            if (!isRecursive[index]) continue;
            isCandidate_[index] = false;
            // A later build has to see the same recursion.
            function.summary.isNeededByInliner = true;
        }
    }

    Program& program_;
    std::vector<State> states_;
    std::vector<bool> isCandidate_;
};

/// Inlines from the outside in: first `sum`, then the `next` that `sum` calls, and so on down to the source. So the
/// program's own `next` can be inlined as well, which must not become part of a function of the library.
class ChainInliner {
public:
    ChainInliner(Program& program, FunctionId id) : program_(program), function_(program.functions[id]), id_(id) {}

    void run() {
        bool buildsChain = false;
        function_.forEachInstruction([&](const Instruction& call) {
            buildsChain |= isPartOfChain(call) &&
                           (calleeOf(call).iteratorRole == IteratorRole::Generic || takesClosure(calleeOf(call)));
        });
        if (!buildsChain) return;

        size_ = function_.size();
        // For each block: the functions whose inlining has brought it here. A recursion ends at those.
        std::vector<SmallVector<uint32_t>> within(function_.blocks.size(), {id_.index});
        for (BlockId block(0); block.index < function_.blocks.size(); ++block.index) {
            SmallVector<uint32_t> outer = within[block.index];
            auto isInlined = [&](const Instruction& call) {
                return size_ < FullOfChains && isPartOfChain(call) && !llvm::is_contained(outer, call.index);
            };
            Block& code = function_.blocks[block];
            auto position = llvm::find_if(code, isInlined);
            if (position == code.end()) continue;
            Instruction call = std::move(*position);
            Block rest(std::make_move_iterator(position + 1), std::make_move_iterator(code.end()));
            code.erase(position, code.end());
            BlockId next = splice(function_, block, call, calleeOf(call));
            function_.blocks[next] = std::move(rest);

            size_ += calleeOf(call).size();
            SmallVector<uint32_t> inner = outer;
            inner.push_back(call.index);
            within.resize(next.index, inner);
            within.push_back(outer);
            function_.hasChains = true;
        }
        notePresentItems();
        simplify(program_, function_);
        removeDoublePolls();
    }

private:
    /// An `Option` of an item that holds a pointer is `None` if that pointer is zero. LLVM cannot know that the pointer
    /// of a real item never is, and would test each. So a branch to an unreachable block tells it.
    void notePresentItems() {
        for (size_t count = function_.blocks.size(), index = 0; index < count; ++index) {
            Builder builder(program_, id_, BlockId(index));
            for (Instruction& step : std::exchange(function_.blocks[BlockId(index)], {})) {
                Place made = step.result;
                bool isPresent = step.op == Op::Build && program_.layouts[made.type].shape == Shape::Nullable &&
                                 step.operands.size() == 1 && step.operands[0].kind == Operand::Move;
                builder.location = step.location;
                builder.append(std::move(step));
                if (!isPresent || made.isIndirect) continue;
                BlockId never = function_.blocks.add({{Op::Unreachable}});
                builder.require(Comparison::NotEqual,
                                Operand::read(made.part(Types::Address, *program_.layouts[made.type].niche)),
                                Operand::bits(Types::Address, 0), never);
            }
        }
    }

    /// The loop of an end polls, and then at once the loop of a `filter` within it does. The second poll is enough.
    void removeDoublePolls() {
        for (Block& block : function_.blocks) {
            if (block.size() != 2 || block[0].op != Op::Poll || block[1].op != Op::Jump) continue;
            const Block& inner = function_.blocks[block[1].targets[0]];
            if (&inner != &block && inner[0].op == Op::Poll && inner[0].checkKind() == block[0].checkKind())
                block.erase(block.begin());
        }
        removeDeadBlocks(program_, function_);
    }

    const Function& calleeOf(const Instruction& call) const { return program_.functions[FunctionId(call.index)]; }

    bool takesClosure(const Function& callee) const {
        return llvm::any_of(callee.parameters, [&](LocalId parameter) {
            const Local& local = callee.locals[parameter];
            return program_.types[local.type].kind == TypeKind::Function ||
                   isStructWithClosure(program_, local.pointee ? local.pointee : local.type);
        });
    }

    /// The program's own functions are left to LLVM, unless a closure passes through them.
    bool isPartOfChain(const Instruction& call) const {
        if (call.op != Op::Call) return false;
        const Function& callee = calleeOf(call);
        return callee.iteratorRole != IteratorRole::None && !callee.isRemoved() && !callee.isCold &&
               callee.size() <= LargestPartOfChain &&
               (callee.isLibrary || (!function_.isLibrary && takesClosure(callee)));
    }

    Program& program_;
    Function& function_;
    FunctionId id_;
    size_t size_ = 0;
};

} // namespace

void inlineChains(Program& program) {
    // The library's own adaptors and ends come last, so that their callers take them in while they are still small.
    auto isAdaptor = [](const Function& function) {
        return function.isLibrary && function.iteratorRole == IteratorRole::Generic;
    };
    for (FunctionId id : program.functions.ids())
        if (!program.functions[id].isCold && !isAdaptor(program.functions[id])) ChainInliner(program, id).run();
    if (llvm::none_of(program.functions, isAdaptor)) return;
    removeUnused(program);
    for (FunctionId id : program.functions.ids())
        if (isAdaptor(program.functions[id])) ChainInliner(program, id).run();
}

void inlineLibrary(Program& program) {
    Inliner inliner(program);
    for (FunctionId id : program.functions.ids()) inliner.visit(id);
    for (FunctionId id : program.functions.ids())
        if (program.isRelease) inliner.unrollRecursion(id);
}

} // namespace jade::mir
