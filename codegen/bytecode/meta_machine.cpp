// Meta code is a program of its own, which grows: each function is checked, lowered and emitted when it is first
// called. Any of those steps, and any question to the compiler, may need more meta code, which then runs on top.
#include "codegen/bytecode/meta_machine.h"

#include "codegen/bytecode/value_reader.h"
#include "mir/passes/passes.h"

#include "frontend/base/limits.h"
#include <llvm/Support/SaveAndRestore.h>

namespace jade::bytecode {
namespace {

using namespace mir;

/// What the compiler's own work counts as, so that the budget bounds that too.
constexpr uint64_t StepsPerQuestion = 500;
constexpr uint64_t StepsPerFunction = 20'000;
constexpr size_t ShownFrames = 5;

class MetaMachine : Observer {
public:
    MetaMachine(CompilerDB& db, Budget budget)
        : db_(db), budget_(budget),
          program_(db, false, {.observers = {.isOpenEnded = true}, .hasArenas = true, .hasHandlerIdentities = true}),
          specializer_(program_, Specializer::Mode::Lazy),
          machine_(program_, {.seed = 1}, this, limits::MetaFunctions) {
        machine_.runtime.workers()[0]->budget = budget.bytes;
    }

    ValueId call(const Instance& function, ArrayRef<ValueId> arguments) {
        // After one budget is used up, the user is not kept waiting for more.
        FunctionId entry = isExhausted_ ? FunctionId() : specializer_.metaEntryFor(function);
        if (!entry) return {};
        Evaluation evaluation{entry, specializer_.staticFor(db_.values.tuple(arguments))};
        llvm::SaveAndRestore current(evaluation_, &evaluation);
        if (task_) {
            evaluate(*task_);
            return evaluation.result;
        }
        steps_ = 0;
        machine_.runtime.run(
            [](rt::Task* task, void* meta) {
                auto& self = *static_cast<MetaMachine*>(meta);
                llvm::SaveAndRestore running(self.task_, task);
                self.evaluate(*task);
                return rt::Success;
            },
            this);
        return evaluation.result;
    }

private:
    struct Evaluation {
        FunctionId entry;
        StaticId arguments;
        ValueId result;
        bool hasFailed = false;
        /// The places in the program's own code at which the latest trap was raised, innermost first.
        SmallVector<uint32_t> trapFrames;
    };
    enum class State : uint8_t { Unprepared, Preparing, Ready, Faulty };

    void evaluate(rt::Task& task) {
        // A run that is ended does not unwind.
        llvm::SaveAndRestore steps(machine_.stepsLeft, uint64_t{1});
        llvm::SaveAndRestore region(task.region, static_cast<rt::Region*>(nullptr));
        if (!catchUp()) return;
        TypeId type = program_.functions[evaluation_->entry].result;
        std::vector<char> value(program_.layouts[type].size);
        auto* arguments = machine_.bytesOf(evaluation_->arguments);
        rt::Status status = machine_.call(task, machine_.routines[evaluation_->entry.index], arguments, value);
        if (evaluation_->hasFailed) return;
        if (status == rt::Success)
            evaluation_->result = read(type, value.data());
        else if (task.trap)
            showFrames(fail("trap: " + std::string(task.trap->message.begin(), task.trap->message.end())),
                       evaluation_->trapFrames);
    }

    ValueId read(TypeId type, const char* value) {
        ValueReader reader(machine_, specializer_);
        ValueId result = reader.read(type, value);
        if (reader.obstacle.empty()) return result;
        fail("its value holds " + reader.obstacle)
            .note("what meta code gives is frozen into the executable, so it holds only plain values");
        return {};
    }

    /// Null after a failure.
    const char* bytesOf(ValueId value) {
        StaticId data = value ? specializer_.staticFor(value) : StaticId();
        if (data && catchUp()) return machine_.bytesOf(data);
        stop();
        return nullptr;
    }

    bool catchUp() {
        specializer_.completeObjects();
        if (machine_.grow()) return true;
        isExhausted_ = true;
        fail(fmt::format("it uses more than {} functions", limits::MetaFunctions));
        return false;
    }

    /// For a failure that has been reported, or will be.
    void stop() {
        evaluation_->hasFailed = true;
        machine_.stepsLeft = 0;
    }

    Diagnostic& fail(const std::string& reason) {
        stop();
        return db_.report(Diag::MetaFailed, {}, reason);
    }

    SmallVector<uint32_t> framesFrom(std::optional<Frame> frame) const {
        SmallVector<uint32_t> places;
        for (; frame && places.size() < ShownFrames; frame = machine_.callerOf(*frame)) {
            const Routine& routine = machine_.routines[machine_.functionAt(frame->pc).index];
            uint32_t place = routine.locations[frame->pc - routine.code.data()];
            if (!db_.sources.isLibrary(place) && !llvm::is_contained(places, place)) places.push_back(place);
        }
        return places;
    }

    static void showFrames(Diagnostic& error, ArrayRef<uint32_t> places) {
        for (uint32_t place : places)
            if (!error.range().contains(place))
                error.label({place, place + 1},
                            fmt::runtime(place == places[0] ? "it had got to here" : "called from here"));
    }

    void trapped(rt::Task& /*task*/, Frame frame) override { evaluation_->trapFrames = framesFrom(frame); }

    void charge(uint64_t steps) override {
        steps_ += steps;
        if (steps > Budget::StepsBetweenChecks) machine_.stepsLeft = std::min<uint64_t>(machine_.stepsLeft, 1);
    }

    uint64_t step(rt::Task& task, Frame frame) override {
        steps_ += Budget::StepsBetweenChecks;
        bool isOutOfMemory = task.worker().isOverBudget() || db_.values.bytesInUse() > budget_.bytes;
        if (steps_ <= budget_.steps && !isOutOfMemory) return Budget::StepsBetweenChecks;
        if (!std::exchange(isExhausted_, true))
            showFrames(fail(isOutOfMemory ? fmt::format("it takes more than {} MB of memory", budget_.bytes >> 20)
                                          : fmt::format("it takes more than {} steps", budget_.steps)),
                       framesFrom(frame));
        stop();
        return 0;
    }

    const char* valueOf(rt::Task& /*task*/, ConstantId id) override {
        Constant constant = program_.constants[id];
        if (constant.value) return machine_.bytesOf(constant.value);
        Meta::Because cause(db_.meta, constant.range, "needed to compute this");
        ValueId value = db_.meta.call(constant.instance, {});
        if (value) program_.constants[id].value = specializer_.staticFor(value);
        return bytesOf(value);
    }

    bool prepare(rt::Task& /*task*/, FunctionId id) override {
        steps_ += StepsPerFunction;
        states_.resize(program_.functions.size());
        Function& function = program_.functions[id];
        if (states_[id.index] == State::Preparing)
            db_.report(Diag::Cycle, {function.location, function.location + 1}, function.name)
                .note("a `meta` expression in it needs to call it");
        if (states_[id.index] == State::Unprepared) {
            states_[id.index] = State::Preparing;
            bool isLowered = specializer_.lower(id);
            if (isLowered) runPassesAlone(program_, function);
            states_[id.index] = isLowered ? State::Ready : State::Faulty;
        }
        if (states_[id.index] != State::Ready || !catchUp()) stop();
        return !evaluation_->hasFailed;
    }

    void answerQuestion(rt::Task& /*task*/, TypeId questionType, const char* question, TypeId answerType,
                        char* out) override {
        steps_ += StepsPerQuestion;
        ValueId asked = read(questionType, question);
        ValueId given = asked ? db_.meta.answer(asked) : ValueId();
        if (given && db_[given].type != answerType)
            llvm::report_fatal_error(llvm::Twine("meta code has expected a ") + db_.show(answerType) + " for " +
                                     db_.values.show(asked));
        if (const char* bytes = bytesOf(given)) std::copy_n(bytes, program_.layouts[answerType].size, out);
    }

    CompilerDB& db_;
    Budget budget_;
    Program program_;
    Specializer specializer_;
    Machine machine_;
    std::vector<State> states_;
    rt::Task* task_ = nullptr;
    Evaluation* evaluation_ = nullptr;
    /// Of the outermost evaluation and all that it has needed.
    uint64_t steps_ = 0;
    bool isExhausted_ = false;
};

class LazyEvaluator : public MetaEvaluator {
public:
    LazyEvaluator(CompilerDB& db, Budget budget) : db_(db), budget_(budget) {}

    ValueId call(const Instance& function, ArrayRef<ValueId> arguments) override {
        if (!machine_) machine_ = std::make_unique<MetaMachine>(db_, budget_.completed(db_));
        return machine_->call(function, arguments);
    }

private:
    CompilerDB& db_;
    Budget budget_;
    std::unique_ptr<MetaMachine> machine_;
};

} // namespace

std::unique_ptr<MetaEvaluator> makeMetaEvaluator(CompilerDB& db, Budget budget) {
    return std::make_unique<LazyEvaluator>(db, budget);
}

} // namespace jade::bytecode
