#include "codegen/bytecode/constants.h"

#include "codegen/bytecode/machine.h"
#include "codegen/bytecode/values.h"

namespace jade::bytecode {
namespace {

using namespace mir;

/// Copies a value and all that it points to into statics. It goes by type, so that padding is always zero.
class Freezer {
public:
    Freezer(Program& program, Machine& machine)
        : program_(program), types_(program.types), layouts_(program.layouts), machine_(machine) {}

    /// What the value holds that no constant can, if anything.
    std::string obstacle;

    StaticId freeze(TypeId type, const char* value) {
        StaticId root = program_.statics.add({std::string(layouts_[type].size, '\0')});
        copyValue(program_.statics[root], 0, type, value);
        while (!pending_.empty()) {
            auto [object, id] = pending_.pop_back_val();
            const ObjectType& info = layouts_[ObjectTypeId(object->type())];
            copyFields(program_.statics[id], 0, info.fields, reinterpret_cast<const char*>(object));
            auto* list = reinterpret_cast<rt::List*>(object);
            for (int64_t index = 0; info.item && info.size > 0 && index < list->length; ++index)
                copyValue(program_.statics[id], sizeof(rt::List) + index * info.size, info.item,
                          list->items() + index * info.size);
        }
        return root;
    }

private:
    void copyFields(Static& data, size_t offset, const Fields& fields, const char* base) {
        for (auto [type, start] : llvm::zip(fields.types, fields.offsets))
            copyValue(data, offset + start, type, base + start);
    }

    void copyValue(Static& data, size_t offset, TypeId type, const char* value) {
        const Layout& layout = layouts_[type];
        if (types_[type].isScalar())
            return data.store(offset, layout.size, Operand::bits(type, wordAt(value, layout.size)));
        if (types_.isPointer(type)) {
            // Only a null pointer means the same in every process.
            if (wordAt(value) != 0 && obstacle.empty()) obstacle = "an address";
            return;
        }
        if (program_.types.isText(type)) return copyText(data, offset, textAt(value));
        if (layout.shape == Shape::Scalar || layout.shape == Shape::Boxed)
            return data.store(offset, layout.size, pointerTo(wordAt(value)));
        if (obstacle.empty()) obstacle = obstacleToFreezing(types_, type);
        if (types_.isArray(type)) {
            TypeId item = types_[type].args[0];
            for (uint32_t start = 0; start < layout.size; start += layouts_[item].size)
                copyValue(data, offset + start, item, value + start);
            return;
        }
        unsigned variant = variantAt(layouts_, type, value).value_or(0);
        if (layout.shape == Shape::Tagged)
            data.store(offset, layouts_[layout.tagType].size, Operand::bits(layout.tagType, variant));
        copyFields(data, offset, layouts_.fieldsOf(type, variant), value);
    }

    /// A short string is its two words. A piece of a longer one goes on sharing that one's storage.
    void copyText(Static& data, size_t offset, const rt::Text& text) {
        auto storage = std::bit_cast<uint64_t>(text.storage);
        data.store(offset + offsetof(rt::Text, head), sizeof(uint64_t), Operand::bits(Types::U64, text.head));
        data.store(offset + offsetof(rt::Text, storage), sizeof(uint64_t),
                   text.isShort() ? Operand::bits(Types::U64, storage) : pointerTo(storage));
    }

    Operand pointerTo(uint64_t address) {
        if (address <= rt::LargestImmediate) return Operand::bits(Types::Address, address);
        if (auto known = machine_.operandAt(address)) return *known;
        auto [frozen, isNew] = frozen_.try_emplace(address);
        if (isNew) {
            auto* object = std::bit_cast<rt::Object*>(address);
            ObjectTypeId id(object->type());
            const ObjectType& info = layouts_[id];
            if (obstacle.empty()) obstacle = obstacleToFreezing(program_, object);
            frozen->second = program_.statics.add(
                program_.newObject(id, info.item ? reinterpret_cast<rt::List*>(object)->length : 0));
            pending_.emplace_back(object, frozen->second);
        }
        return Operand::of(frozen->second, Types::Address);
    }

    Program& program_;
    const TypeView& types_;
    Layouts& layouts_;
    Machine& machine_;
    DenseMap<uint64_t, StaticId> frozen_;
    SmallVector<std::pair<rt::Object*, StaticId>> pending_;
};

class Evaluator : Observer {
public:
    // A frozen map keeps its seed, and every build must give the same bytes.
    Evaluator(CompilerDB& db, Program& program, Budget budget)
        : db_(db), program_(program), budget_(budget), machine_(program, {.seed = 1}, this) {
        machine_.runtime.workers()[0]->budget = budget.bytes;
    }

    /// After a failure it goes on with the next constant, unless that failure has used up a budget.
    bool computeAll() {
        auto main = [](rt::Task* task, void* evaluator) {
            auto& self = *static_cast<Evaluator*>(evaluator);
            for (ConstantId id : self.program_.constants.ids()) {
                self.hasFailed_ = false;
                self.machine_.stepsLeft = 1;
                if (!self.isExhausted_) self.valueOf(*task, id);
            }
            return rt::Success;
        };
        machine_.runtime.run(main, this);
        return failed_.empty();
    }

private:
    const char* valueOf(rt::Task& task, ConstantId id) override {
        if (failed_.contains(id)) {
            hasFailed_ = true;
            return nullptr;
        }
        if (!program_.constants[id].value && !compute(task, id)) return nullptr;
        return machine_.bytesOf(program_.constants[id].value);
    }

    struct Attempt {
        ConstantId constant;
        uint64_t steps = 0;
    };

    void charge(uint64_t steps) override {
        attempts_.back().steps += steps;
        if (steps > Budget::StepsBetweenChecks) machine_.stepsLeft = std::min<uint64_t>(machine_.stepsLeft, 1);
    }

    uint64_t step(rt::Task& task, Frame /*frame*/) override {
        attempts_.back().steps += Budget::StepsBetweenChecks;
        if (attempts_.back().steps > budget_.steps)
            fail(fmt::format("it takes more than {} steps", budget_.steps))
                .fix("compute it in `main` instead, if it does end");
        else if (task.worker().isOverBudget())
            fail(fmt::format("it takes more than {} MB of memory", budget_.bytes >> 20));
        isExhausted_ |= hasFailed_;
        return hasFailed_ ? 0 : Budget::StepsBetweenChecks;
    }

    Diagnostic& fail(const std::string& reason) {
        hasFailed_ = true;
        machine_.stepsLeft = 0;
        // The library's constants fail only through what the program gave them.
        auto own = llvm::find_if(llvm::reverse(attempts_), [&](Attempt attempt) {
            return !program_.sources.isLibrary(program_.constants[attempt.constant].range.begin);
        });
        const Constant& constant = program_.constants[(own != attempts_.rend() ? *own : attempts_.back()).constant];
        return db_.report(Diag::ConstantFailed, constant.range, constant.name, reason);
    }

    bool compute(rt::Task& task, ConstantId id) {
        auto cycle = llvm::find_if(attempts_, [&](Attempt attempt) { return attempt.constant == id; });
        if (cycle != attempts_.end()) {
            Diagnostic& error = db_.report(Diag::Cycle, program_.constants[id].range, program_.constants[id].name);
            for (Attempt step : llvm::make_range(cycle + 1, attempts_.end()))
                error.label(program_.constants[step.constant].range, "by way of this");
            hasFailed_ = true;
            machine_.stepsLeft = 0;
            return false;
        }
        attempts_.push_back({id});
        FunctionId initialiser = program_.constants[id].initialiser;
        TypeId type = program_.functions[initialiser].result;
        std::vector<char> value(program_.layouts[type].size);
        if (machine_.call(task, machine_.routines[initialiser.index], nullptr, value) != rt::Success && !hasFailed_)
            reportTrap(*task.trap);
        if (!hasFailed_) {
            Freezer freezer(program_, machine_);
            program_.constants[id].value = freezer.freeze(type, value.data());
            if (!freezer.obstacle.empty())
                fail("it holds " + freezer.obstacle)
                    .note("a constant is frozen into the executable, so it holds only plain values");
        }
        attempts_.pop_back();
        if (hasFailed_) failed_.insert(id);
        return !hasFailed_;
    }

    void reportTrap(const rt::TrapRecord& trap) {
        Diagnostic& error = fail("trap: " + std::string(trap.message.begin(), trap.message.end()));
        if (const rt::Site* site = trap.position)
            error.note("the trap is at {}:{}:{}", site->file(), site->line, uint32_t{site->column});
    }

    CompilerDB& db_;
    Program& program_;
    Budget budget_;
    Machine machine_;
    std::vector<Attempt> attempts_;
    DenseSet<ConstantId> failed_;
    bool isExhausted_ = false;
    bool hasFailed_ = false;
};

} // namespace

bool computeConstants(CompilerDB& db, Program& program, Budget budget) {
    return program.constants.size() == 0 || Evaluator(db, program, budget.completed(db)).computeAll();
}

} // namespace jade::bytecode
