// Meta code is a program of its own, which grows: each function is checked, lowered and emitted when it is first
// called. Any of those steps, and any question to the compiler, may need more meta code, which then runs on top.
#include "codegen/bytecode/meta_machine.h"

#include "codegen/bytecode/value_reader.h"
#include "codegen/bytecode/values.h"
#include "frontend/base/limits.h"
#include "frontend/frozen/preparation.h"
#include "frontend/meta/questions.h"
#include "mir/passes/passes.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::bytecode {
namespace {

using namespace mir;

/// The steps that the compiler's own work for meta code counts as, so that the budget bounds that work too.
constexpr uint64_t StepsPerQuestion = 500;
constexpr uint64_t StepsPerFunction = 20'000;
constexpr size_t ShownFrames = 5;

class MetaMachine : Observer {
public:
    MetaMachine(CompilerDB& db, Budget budget)
        : db_(db), wantedBudget_(budget),
          program_(viewOfTypes(db), db.sources, false,
                   {.observers = {.isOpenEnded = true}, .hasArenas = true, .hasHandlerIdentities = true}),
          specializer_(db, program_, Specializer::Mode::Lazy),
          machine_(program_, {.seed = 1}, this, limits::MetaFunctions) {
        applyBudget();
    }
    MetaMachine(const MetaMachine&) = delete;
    MetaMachine& operator=(const MetaMachine&) = delete;
    /// The Machine's destructor ends its runtime, so there has to be one.
    ~MetaMachine() override { restartRuntime(); }

    void suspend() {
        if (suspended_) return;
        suspended_.emplace(machine_.runtime.settings);
        std::destroy_at(&machine_.runtime);
    }

    void compileAhead(ArrayRef<Instance> functions, Preparation& preparation) {
        for (const Instance& function : functions)
            preparation.tryAhead("resolve " + db_.printer.show(function), [&] {
                Instance code = specializer_.resolve(function);
                if (db_.decls.definitionOf(code.decl)) specializer_.functionFor(code, {});
            });
        // Lowering a function adds those that it calls.
        for (FunctionId id(0); id.index < program_.functions.size(); ++id.index)
            preparation.tryAhead("compile " + program_.functions[id].name, [&] {
                if (lower(id) && grow()) emit(id);
            });
    }

    ValueId call(const Instance& function, ArrayRef<ValueId> arguments) {
        if (restartRuntime()) applyBudget();
        // After one budget is used up, the user is not kept waiting for more.
        FunctionId entry = isExhausted_ ? FunctionId() : specializer_.metaEntryFor(function);
        if (!entry) return {};
        Evaluation evaluation{entry,
                              db_[function.decl].kind == DeclKind::Thunk
                                  ? Operand::of(specializer_.functionFor(function, {}))
                                  : Operand::of(specializer_.staticFor(db_.values.tuple(arguments)), Types::Address)};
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
        /// What the entry takes the address of.
        Operand argument;
        ValueId result;
        bool hasFailed = false;
        /// The places in the program's own code at which the latest trap was raised, innermost first.
        SmallVector<uint32_t> trapFrames;
    };
    /// The types of a question and of its answer, and the two words of the question.
    using QuestionBytes = std::tuple<TypeId, TypeId, uint64_t, uint64_t>;
    enum class State : uint8_t { Unprepared, Preparing, Ready, Faulty };

    /// False if the runtime was not suspended.
    bool restartRuntime() {
        if (!suspended_) return false;
        std::construct_at(&machine_.runtime, machine_.info, *suspended_);
        suspended_.reset();
        return true;
    }

    /// The budget depends on the limits of the process, so each process works it out anew.
    void applyBudget() {
        budget_ = wantedBudget_.completed(db_);
        machine_.runtime.workers()[0]->budget = budget_.bytes;
    }

    void evaluate(rt::Task& task) {
        // An evaluation that fails does not unwind, so the state of the one around it is restored here.
        llvm::SaveAndRestore steps(machine_.stepsLeft, uint64_t{1});
        llvm::SaveAndRestore region(task.region, static_cast<rt::Region*>(nullptr));
        if (!catchUp()) return;
        TypeId type = program_.functions[evaluation_->entry].result;
        std::vector<char> value(program_.layouts[type].size);
        auto* argument = std::bit_cast<void*>(machine_.addressOf(evaluation_->argument));
        rt::Status status = machine_.call(task, machine_.routines[evaluation_->entry.index], argument, value);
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

    /// The bytes of a value in the interpreter's memory. Null after a failure.
    const char* bytesOf(ValueId value) {
        StaticId data = value ? specializer_.staticFor(value) : StaticId();
        if (data && catchUp()) return machine_.bytesOf(data);
        stop();
        return nullptr;
    }

    /// Tells the machine of the functions and types of object that lowering has added. False if they are too many.
    bool grow() {
        specializer_.completeObjects();
        return machine_.grow();
    }

    /// The same for an evaluation, which fails if they are too many.
    bool catchUp() {
        if (grow()) return true;
        isExhausted_ = true;
        fail(fmt::format("it uses more than {} functions", limits::MetaFunctions));
        return false;
    }

    /// Ends the evaluation because of an error that is reported elsewhere.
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
        db_.meta.noteProgramIsRead(db_.meta.programReadBy(constant.instance.decl));
        if (constant.value) return machine_.bytesOf(constant.value);
        Meta::Because cause(db_.meta, constant.range, "needed to compute this");
        ValueId value = db_.meta.call(constant.instance, {});
        if (value) program_.constants[id].value = specializer_.staticFor(value);
        return bytesOf(value);
    }

    /// Lowers a function, unless that has been done. False if the function has an error.
    bool lower(FunctionId id) {
        states_.resize(program_.functions.size());
        Function& function = program_.functions[id];
        if (states_[id.index] == State::Preparing)
            db_.report(Diag::Cycle, {function.location, function.location + 1}, function.name)
                .note("a `meta` expression in it needs to call it");
        if (states_[id.index] == State::Unprepared) {
            states_[id.index] = State::Preparing;
            bool isLowered = specializer_.lower(id);
            if (isLowered) runPassesAlone(program_, function);
            if (isLowered && function.programRead != ProgramRead::None) noteReadAtEachCall(function);
            states_[id.index] = isLowered ? State::Ready : State::Faulty;
        }
        return states_[id.index] == State::Ready;
    }

    /// A function whose own meta code has asked about the whole program has the answers built in, so each evaluation
    /// that calls it depends on the program too. It begins by loading an empty constant, by which `valueOf` learns
    /// that.
    void noteReadAtEachCall(Function& function) {
        ConstantId marker = program_.constants.add(
            {.instance = {function.decl}, .value = specializer_.staticFor(db_.values.tuple({}))});
        Block& entry = function.blocks[Function::Entry];
        entry.insert(
            entry.begin(),
            {.op = Op::Evaluate, .result = function.whole(function.locals.add({Types::Unit})), .index = marker.index});
    }

    /// Replaces the MIR of a lowered function with bytecode, which takes a fraction of the memory.
    void emit(FunctionId id) {
        if (!machine_.routines[id.index].code.empty()) return;
        machine_.emit(id);
        Function& function = program_.functions[id];
        function.blocks = {};
        function.locals = {};
        function.names = std::vector<NamedPlace>();
    }

    bool prepare(rt::Task& /*task*/, FunctionId id) override {
        steps_ += StepsPerFunction;
        if (lower(id) && catchUp())
            emit(id);
        else
            stop();
        return !evaluation_->hasFailed;
    }

    void answerQuestion(rt::Task& /*task*/, TypeId questionType, const char* question, TypeId answerType,
                        char* out) override {
        steps_ += StepsPerQuestion;
        size_t answerSize = program_.layouts[answerType].size;
        std::optional<QuestionBytes> bytes = bytesOfSmallQuestion(questionType, question, answerType);
        if (const char* known = bytes ? lastingAnswers_.lookup(*bytes) : nullptr) {
            std::copy_n(known, answerSize, out);
            return;
        }

        ValueId asked = read(questionType, question);
        ValueId given = asked ? db_.meta.answer(asked) : ValueId();
        if (given && db_[given].type != answerType)
            llvm::report_fatal_error(llvm::Twine("meta code has expected a ") + db_.printer.show(answerType) + " for " +
                                     db_.values.show(asked));
        const char* answer = bytesOf(given);
        if (!answer) return;
        std::copy_n(answer, answerSize, out);
        if (bytes && hasLastingAnswer(asked)) lastingAnswers_[*bytes] = answer;
    }

    /// Absent unless the question has the size of its position and one number.
    std::optional<QuestionBytes> bytesOfSmallQuestion(TypeId type, const char* question, TypeId answerType) {
        if (program_.layouts[type].size != 2 * sizeof(uint64_t)) return std::nullopt;
        return QuestionBytes(type, answerType, wordAt(question), wordAt(question + WordSize));
    }

    /// Whether the same question will always get the same answer. Descriptors ask such questions thousands of times.
    bool hasLastingAnswer(ValueId asked) const {
        return questions::at(questions::positionOf(db_.values, asked)).dependsOn == questions::DependsOn::Shape;
    }

    CompilerDB& db_;
    Budget wantedBudget_;
    Budget budget_;
    Program program_;
    Specializer specializer_;
    Machine machine_;
    /// While the runtime of `machine_` is destroyed: the settings for the next one.
    std::optional<rt::Settings> suspended_;
    std::vector<State> states_;
    /// The bytes of each answer, which are those of a static.
    DenseMap<QuestionBytes, const char*> lastingAnswers_;
    rt::Task* task_ = nullptr;
    Evaluation* evaluation_ = nullptr;
    /// The steps of the outermost evaluation, and of all evaluations that it has needed.
    uint64_t steps_ = 0;
    bool isExhausted_ = false;
};

class LazyEvaluator : public MetaInterpreter {
public:
    LazyEvaluator(CompilerDB& db, Budget budget) : db_(db), budget_(budget) {}

    ValueId call(const Instance& function, ArrayRef<ValueId> arguments) override {
        return machine().call(function, arguments);
    }
    void compileAhead(ArrayRef<Instance> functions, Preparation& preparation) override {
        machine().compileAhead(functions, preparation);
    }
    void suspend() override {
        if (machine_) machine_->suspend();
    }

private:
    MetaMachine& machine() {
        if (!machine_) machine_ = std::make_unique<MetaMachine>(db_, budget_);
        return *machine_;
    }

    CompilerDB& db_;
    Budget budget_;
    std::unique_ptr<MetaMachine> machine_;
};

} // namespace

std::unique_ptr<MetaInterpreter> makeMetaEvaluator(CompilerDB& db, Budget budget) {
    return std::make_unique<LazyEvaluator>(db, budget);
}

} // namespace jade::bytecode
