// Makes calls of closures and handlers direct where their code is known. A function that is given such a value gets a
// copy of its own for that code, so `map` is compiled for each lambda, and a row for each handler.

#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

constexpr size_t LargestCopied = 2000;
/// A larger function is copied only a few times.
constexpr size_t LargestFreelyCopied = 150;
constexpr size_t MostCopiesOfLarge = 8;
/// The program may grow by its own size, and by this.
constexpr size_t SpareInstructions = 20'000;

/// The functions in a closure or a handler's record, by their offsets.
using Code = std::map<uint32_t, FunctionId>;
/// By the position of the parameter.
using Arguments = std::map<size_t, Code>;

class Binder {
public:
    explicit Binder(Program& program) : program_(program) {}

    void run() {
        findCalledParameters();
        for (const Function& function : program_.functions) budget_ += function.size();
        for (FunctionId id : program_.functions.ids()) copies_.push_back({id});
        for (FunctionId id(0); id.index < program_.functions.size(); ++id.index)
            if (!program_.functions[id].isCold) bind(id);
    }

private:
    struct Copy {
        FunctionId original;
        Arguments given;
        size_t count = 0;
    };
    using Parameter = std::pair<FunctionId, uint32_t>;

    /// Those that are called, in the function itself or further down.
    void findCalledParameters() {
        DenseMap<Parameter, SmallVector<Parameter, 1>> passedFrom;
        std::vector<Parameter> pending;
        for (FunctionId id : program_.functions.ids()) {
            const Function& function = program_.functions[id];
            if (llvm::none_of(function.parameters,
                              [&](LocalId local) { return holdsCode(function.locals[local].type); }))
                continue;
            std::vector<LocalId> origins = originsOf(function);
            function.forEachInstruction([&](const Instruction& call) {
                for (auto [position, operand] : llvm::enumerate(call.operands)) {
                    if ((call.op != Op::Call && call.op != Op::CallIndirect) || !operand.place) continue;
                    const auto* parameter = llvm::find(function.parameters, origins[operand.place.local.index]);
                    if (parameter == function.parameters.end()) continue;
                    Parameter own(id, parameter - function.parameters.begin());
                    call.op == Op::Call ? passedFrom[{FunctionId(call.index), position}].push_back(own)
                                        : pending.push_back(own);
                }
            });
        }
        while (!pending.empty()) {
            Parameter next = pending.back();
            pending.pop_back();
            if (called_.insert(next).second) llvm::append_range(pending, passedFrom.lookup(next));
        }
    }

    bool holdsCode(TypeId type) const {
        return program_.types[type].kind == TypeKind::Function || program_.types.isService(type);
    }

    Code codeInStatic(const Operand& record) const {
        Code code;
        for (const Static::Pointer& pointer : program_.statics[StaticId(record.value)].pointers)
            if (pointer.target.kind == Operand::Function) code[pointer.offset] = FunctionId(pointer.target.value);
        return code;
    }

    /// The code of a closure or record is set when that is made, and never changes.
    void noteCode(const Instruction& instruction, Code& code) const {
        const Operand* first = instruction.operands.empty() ? nullptr : instruction.operands.data();
        if (!first || (instruction.op != Op::Build && instruction.op != Op::Assign)) return;
        if (first->kind == Operand::Function) code[instruction.result.offset] = FunctionId(first->value);
        if (first->kind == Operand::Static && !instruction.result.isIndirect) code = codeInStatic(*first);
    }

    void bind(FunctionId id) {
        Function& function = program_.functions[id];
        std::vector<LocalId> origins = originsOf(function);
        std::map<LocalId, Code> known;
        for (const auto& [position, code] : copies_[id.index].given)
            if (LocalId origin = origins[function.parameters[position].index]) known[origin] = code;
        auto codeOf = [&](const Operand& operand) {
            if (operand.kind == Operand::Static && holdsCode(operand.type())) return codeInStatic(operand);
            auto found = operand.place ? known.find(origins[operand.place.local.index]) : known.end();
            return found != known.end() ? found->second : Code();
        };
        function.forEachInstruction([&](Instruction& instruction) {
            if (instruction.op == Op::CallIndirect) {
                Code code = codeOf(instruction.operands[0]);
                if (auto callee = code.find(instruction.operands[0].place.offset); callee != code.end()) {
                    instruction.op = Op::Call;
                    instruction.index = callee->second.index;
                    instruction.operands.erase(instruction.operands.begin());
                }
            }
            if (instruction.op == Op::Call) {
                Copy wanted = copies_[instruction.index];
                size_t before = wanted.given.size();
                for (auto [position, operand] : llvm::enumerate(instruction.operands)) {
                    bool isWhole = !operand.place || operand.place == function.whole(operand.place.local);
                    if (!isWhole || operand.kind == Operand::Address || !called_.contains({wanted.original, position}))
                        continue;
                    if (Code code = codeOf(operand); !code.empty()) wanted.given[position] = std::move(code);
                }
                if (FunctionId copy = wanted.given.size() > before ? copyFor(wanted) : FunctionId())
                    instruction.index = copy.index;
            }
            LocalId local = instruction.result.local;
            if (local && origins[local.index] == local && holdsCode(function.locals[local].type))
                noteCode(instruction, known[local]);
        });
    }

    /// Absent if it is not worth the room.
    FunctionId copyFor(const Copy& wanted) {
        auto [known, isNew] = made_.try_emplace({wanted.original, wanted.given});
        if (!isNew) return known->second;
        Function copy = program_.functions[wanted.original];
        size_t size = copy.size();
        bool isTooOften = size > LargestFreelyCopied && ++copies_[wanted.original.index].count > MostCopiesOfLarge;
        if (copy.isCold || size > std::min(LargestCopied, budget_) || isTooOften) return {};
        budget_ -= size;
        copy.name += fmt::format("<{}>", joined(wanted.given, ", ", [&](const auto& argument) {
                                     return program_.functions[argument.second.begin()->second].name;
                                 }));
        copies_.push_back(wanted);
        return known->second = program_.functions.add(std::move(copy));
    }

    Program& program_;
    size_t budget_ = SpareInstructions;
    DenseSet<Parameter> called_;
    /// For each function.
    std::vector<Copy> copies_;
    std::map<std::pair<FunctionId, Arguments>, FunctionId> made_;
};

} // namespace

void bindCode(Program& program) {
    Binder(program).run();
    removeUnused(program);
}

} // namespace jade::mir
