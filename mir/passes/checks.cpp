// The passes that decide which stack checks and failure edges are needed. A release build looks at the whole program.
// A debug build assumes the worst of the program's own functions, and of calls through pointers.

#include "mir/passes/call_graph.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A frame up to this size needs no check of its own: even a long chain of them fits in the stack's reserve.
constexpr size_t LargestUncheckedFrame = 4096;

size_t frameSizeOf(Program& program, const Function& function) {
    size_t size = 0;
    for (const Local& local : function.locals) size += program.layouts[local.type].size;
    return size;
}

/// Marks the program's functions that the library or the runtime can call, such as callbacks and `Drop` methods. With
/// a check at the start of each, a terminated task begins no more of the program's code.
void markEntriesFromLibrary(const Program& program, const CallGraph& calls, std::vector<bool>& isChecked) {
    auto mark = [&](CallGraph::Node node) {
        if (node < program.functions.size() && !program.functions[FunctionId(node)].isLibrary) isChecked[node] = true;
    };
    llvm::for_each(calls.escaping(), mark);
    for (const Function& function : program.functions)
        for (const Block& block : function.blocks)
            for (const Instruction& instruction : block)
                if (instruction.op == Op::Shield || (instruction.op == Op::Call && function.isLibrary))
                    mark(*calls.calleeOf(instruction));
}

/// For a debug build: marks each function that could be part of a recursion through code that is not known. That is one
/// which can call back into the program, and is the program's own or is called by its address. Gives the nodes that
/// the search for the remaining, direct cycles can skip.
std::vector<bool> markOpenCycles(Program& program, const CallGraph& calls, std::vector<bool>& isChecked) {
    std::vector<bool> callsBack = calls.findEffect(Effect::CallsBack, [](const Instruction&) { return false; });
    std::vector<bool> isDropMethod(program.functions.size());
    for (const ObjectCode& code : program.objectCode)
        if (code.close) isDropMethod[code.close.index] = true;

    std::vector<bool> isSkipped(calls.size(), true);
    for (auto [index, function] : llvm::enumerate(program.functions)) {
        // Closures and thunks take their object first.
        bool takesObject = !function.parameters.empty() && function.locals[function.parameters[0]].type == Types::Box;
        isSkipped[index] = !function.isLibrary || takesObject || isDropMethod[index];
        if (!isSkipped[index]) continue;
        // This stands in for `markEntriesFromLibrary`: the library calls only closures and members.
        if (!function.isLibrary) isChecked[index] = takesObject || function.isMember;
        function.forEachInstruction([&](const Instruction& instruction) {
            if (auto callee = calls.calleeOf(instruction); callee && callsBack[*callee]) isChecked[index] = true;
        });
    }
    return isSkipped;
}

} // namespace

void addStackCheck(Function& function) {
    Block unwind;
    for (LocalId parameter : llvm::reverse(function.parameters))
        if (function.locals[parameter].isOwned)
            unwind.push_back({Op::Drop, {}, {Operand::read(function.whole(parameter))}});
    unwind.push_back({Op::Fail});
    Instruction check{.op = Op::CheckStack,
                      .trap = rt::Trap::StackOverflow,
                      .failure = function.blocks.add(std::move(unwind)),
                      .location = function.location};
    check.index = std::to_underlying(function.isLibrary ? rt::CheckKind::InLibrary : rt::CheckKind::InProgram);
    Block& entry = function.blocks[Function::Entry];
    entry.insert(entry.begin(), std::move(check));
}

void insertStackChecks(Program& program) {
    CallGraph calls(program);
    std::vector<bool> isChecked(calls.size());
    // Checking the functions that are called indirectly breaks most cycles, and leaves their direct callees free.
    std::vector<bool> isRecursive;
    if (program.isRelease) {
        isRecursive = calls.inCycles(isChecked);
        for (CallGraph::Node node : calls.escaping()) isChecked[node] = isRecursive[node];
        if (program.features.hasIsolation) markEntriesFromLibrary(program, calls, isChecked);
        isRecursive = calls.inCycles(isChecked);
    } else {
        isRecursive = calls.inCycles(markOpenCycles(program, calls, isChecked));
    }
    // The runtime calls these directly and takes no failure from them. It bounds the depth of their recursion itself.
    for (const ObjectCode& code : program.objectCode)
        if (code.dropParts) isRecursive[code.dropParts.index] = false;
    for (auto [index, function] : llvm::enumerate(program.functions))
        if (!function.isRemoved() &&
            (isChecked[index] || isRecursive[index] || frameSizeOf(program, function) > LargestUncheckedFrame))
            addStackCheck(function);
}

void pruneFailures(Program& program) {
    // What fails by itself makes its callers able to fail. A throw is the only other thing that sets the status.
    std::vector<SmallVector<FunctionId>> callers(program.functions.size());
    std::vector<FunctionId> failing;
    for (FunctionId id : program.functions.ids()) {
        const Function& function = program.functions[id];
        if (function.isExternal ? function.canFail : !function.isLibrary && !program.isRelease) failing.push_back(id);
        program.functions[id].canFail = false;
        program.functions[id].forEachInstruction([&](const Instruction& instruction) {
            if (instruction.op == Op::Call)
                callers[instruction.index].push_back(id);
            else if (instruction.failure || instruction.result == Function::Status)
                failing.push_back(id);
        });
    }
    while (!failing.empty()) {
        FunctionId id = failing.back();
        failing.pop_back();
        if (!std::exchange(program.functions[id].canFail, true)) llvm::append_range(failing, callers[id.index]);
    }
    for (Function& function : program.functions) {
        function.summary.canFail = function.canFail;
        bool hasChanged = false;
        function.forEachInstruction([&](Instruction& call) {
            if (call.op != Op::Call || !call.failure || program.functions[FunctionId(call.index)].canFail) return;
            call.failure = {};
            hasChanged = true;
        });
        if (hasChanged) removeDeadBlocks(program, function);
    }
}

} // namespace jade::mir
