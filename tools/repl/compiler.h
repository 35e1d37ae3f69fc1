// Compiles the inputs of the REPL, one after the other, into a program that is already running.
#pragma once

#include "codegen/bytecode/live_machine.h"
#include "tools/driver/c_libraries.h"
#include "tools/driver/session.h"
#include "tools/driver/trial.h"

namespace jade::driver::repl {

/// The compiler of one session, and the machine that runs what it makes.
class Compiler {
public:
    /// An input that is ready to run. If `step` is absent, the input was refused and nothing has changed.
    struct Compiled {
        const Input* input = nullptr;
        mir::FunctionId step;
        /// Its errors or warnings, ready to be shown.
        std::string diagnostics;
    };

    struct Setup {
        /// The CompilerDB of a session that has loaded `roots()`.
        CompilerDB& db;
        CLibraries libraries;
        bool usesColor = false;
    };

    /// The JDL program that runs the inputs.
    static Roots roots();
    Compiler(Setup setup, bytecode::LiveMachine::Host host);

    Compiled compile(const SourceFile& text);
    /// The type of an expression, which is neither run nor kept.
    TrialResult typeOf(const SourceFile& text);
    /// The names that an input can use.
    std::vector<std::string> names() const;

    CompilerDB& db;
    bytecode::LiveMachine machine;
    Inputs inputs{db, machine};
    Trial trial;

private:
    TrialResult attempt(llvm::function_ref<TrialResult()> work);
    Compiled add(const SourceFile& text);
    std::expected<void, std::string> loadAdapters();
    std::string takeDiagnostics();

    CLibraries libraries_;
    bool usesColor_;
    std::vector<std::shared_ptr<const void>> adapters_;
};

} // namespace jade::driver::repl
