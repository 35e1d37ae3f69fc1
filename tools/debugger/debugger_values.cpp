// Shows the values of a stopped program. The program's own types are shown by their fields. Those of the library, such
// as maps, are shown by the JDL code that the REPL uses, so the debugger knows none of them.
//
// That code is compiled and run in a forked process. So it cannot change the stopped program, and if it traps or never
// ends, the debugger still has the fields to show.

#include "tools/debugger/debugger_values.h"

#include "codegen/bytecode/machine.h"
#include "codegen/bytecode/values.h"
#include "frontend/base/limits.h"
#include "mir/lower/specializer.h"
#include "mir/passes/passes.h"
#include "tools/console/console.h"
#include "tools/driver/trial.h"
#include "tools/system/deep_thread.h"

#include <csignal>
#include <unistd.h>

namespace jade::driver {
namespace {

/// The functions and the types of object that one description may add to the program.
constexpr size_t Capacity = size_t{1} << 16;
constexpr unsigned MostSeconds = 20;

/// A second interpreter for the same program, which compiles what it calls and reads the first one's memory.
class Describer : bytecode::Observer {
public:
    Describer(CompilerDB& db, mir::Program& program)
        : program_(program), specializer_(db, program, mir::Specializer::Mode::Lazy),
          machine_(program, {}, this, program.functions.size() + Capacity) {}

    /// Absent if the code does not compile, or traps.
    std::optional<std::string> describe(TypeId type, const char* value) {
        // A tuple of one argument is laid out like that argument.
        mir::FunctionId entry =
            specializer_.metaEntryFor({specializer_.db().library.item("jade::repl::values", "described"), {type}});
        if (!entry || !lower(entry)) return std::nullopt;
        struct Call {
            bytecode::Machine& machine;
            mir::FunctionId entry;
            const char* value;
            std::optional<std::string> text;
        } call{machine_, entry, value};
        machine_.runtime.run(
            [](rt::Task* task, void* argument) {
                auto& [machine, entry, value, text] = *static_cast<Call*>(argument);
                std::array<char, sizeof(rt::Text)> result{};
                rt::Status status =
                    machine.call(*task, machine.routines[entry.index], const_cast<char*>(value), result);
                if (auto shown = std::bit_cast<rt::Text>(result); status == rt::Success) text.emplace(shown.bytes());
                return status;
            },
            &call);
        return call.text;
    }

private:
    bool catchUp() {
        specializer_.completeObjects();
        return machine_.grow();
    }

    /// The functions that the program had at the stop have been through all passes already.
    bool lower(mir::FunctionId function) {
        if (function.index < firstNew_ || !lowered_.insert(function).second) return true;
        if (!specializer_.lower(function)) return false;
        mir::runPassesAlone(program_, program_.functions[function]);
        return catchUp();
    }

    bool watchesSteps() const override { return false; }
    uint64_t step(rt::Task& /*task*/, bytecode::Frame /*frame*/) override { return UINT64_MAX; }
    bool prepare(rt::Task& /*task*/, mir::FunctionId function) override { return lower(function); }

    const char* valueOf(rt::Task& /*task*/, mir::ConstantId constant) override {
        if (!program_.constants[constant].value) {
            ValueId value = specializer_.db().meta.call(Instance(program_.constants[constant].instance), {});
            if (!value) return nullptr;
            mir::StaticId data = specializer_.staticFor(value);
            program_.constants[constant].value = data;
        }
        return catchUp() ? machine_.bytesOf(program_.constants[constant].value) : nullptr;
    }

    mir::Program& program_;
    size_t firstNew_ = program_.functions.size();
    mir::Specializer specializer_;
    bytecode::Machine machine_;
    DenseSet<mir::FunctionId> lowered_;
};

/// Only for the forked process, which it ends if the library's code fails.
std::string describeWithLibrary(CompilerDB& db, mir::Program& program, TypeId type, const char* value, StringRef path) {
    auto giveUp = [](int /*signal*/) { _exit(ProgramError); };
    // A value can be half changed, or partly moved away, at the place where the program has stopped.
    for (int signal : {SIGALRM, SIGSEGV, SIGBUS}) std::signal(signal, giveUp);
    alarm(MostSeconds);
    Describer describer(db, program);
    return bytecode::showValue(program, type, value, path, [&](TypeId part, const char* bytes) {
        std::optional<std::string> text = describer.describe(part, bytes);
        if (!text) _exit(ProgramError);
        return text;
    });
}

} // namespace

std::string describeValue(CompilerDB& db, mir::Program& program, TypeId type, const char* value, StringRef path) {
    bool needsLibrary = false;
    std::string byFields = bytecode::showValue(program, type, value, path, [&](TypeId /*part*/, const char* /*bytes*/) {
        needsLibrary = true;
        return std::optional<std::string>();
    });
    if (!needsLibrary) return byFields;

    TrialResult result = Trial().run([&] {
        std::string text;
        // The debugger runs on a task's stack, and the compiler needs a larger one.
        bool hasRun = DeepThread(limits::StackBytes, [&] {
                          text = describeWithLibrary(db, program, type, value, path);
                      }).hasStarted();
        return TrialResult{hasRun, text};
    });
    if (result.crashSignal != 0) reportFault(strsignal(result.crashSignal));
    return result.isSound ? result.text : byFields;
}

} // namespace jade::driver
