#include "tools/repl/compiler.h"

#include "codegen/llvm/native.h"
#include "frontend/base/limits.h"
#include "frontend/diagnostics/render.h"
#include "tools/console/console.h"
#include "tools/system/deep_thread.h"

namespace jade::driver::repl {
namespace {

constexpr StringRef Entry = "import jdl::internal::repl::session::{runSession}\ndef main() -> i32 = runSession()\n";

/// The compiler is called from a task, whose stack is smaller than the limits on nesting assume.
void onLargeStack(std::string& diagnostics, llvm::function_ref<void()> work) {
    if (!DeepThread(limits::StackBytes, work).hasStarted()) diagnostics = "error: out of memory or threads\n";
}

} // namespace

Roots Compiler::roots() { return {"jade::repl::main", {"repl", "repl", Entry.str(), true}}; }

Compiler::Compiler(Setup setup, bytecode::LiveMachine::Host host)
    : db(setup.db), machine(db, std::move(host)), libraries_(std::move(setup.libraries)), usesColor_(setup.usesColor) {}

TrialResult Compiler::attempt(llvm::function_ref<TrialResult()> work) {
    TrialResult result = trial.run(work);
    if (result.crashSignal != 0) reportFault(strsignal(result.crashSignal));
    return result;
}

Compiler::Compiled Compiler::compile(const SourceFile& text) {
    Compiled compiled;
    onLargeStack(compiled.diagnostics, [&] {
        TrialResult verdict = attempt([&] {
            Compiled tried = add(text);
            return TrialResult{bool(tried.step), tried.diagnostics};
        });
        compiled = verdict.isSound ? add(text) : Compiled{.diagnostics = verdict.text};
        if (auto loaded = compiled.step ? loadAdapters() : std::expected<void, std::string>(); !loaded)
            compiled = {.diagnostics = "error: cannot call C: " + loaded.error() + "\n"};
    });
    return compiled;
}

Compiler::Compiled Compiler::add(const SourceFile& text) {
    mir::Program& program = machine.program();
    size_t foreignFunctions = program.foreignFunctions.size();
    const Input* input = inputs.add(text);
    mir::FunctionId step = input ? machine.stepFor(*input) : mir::FunctionId();
    if (step && program.foreignFunctions.size() > foreignFunctions) libraries_.resolve(db, program);
    if (db.diagnostics.errorCount() > 0) return {.diagnostics = takeDiagnostics()};
    if (step) return {input, step, takeDiagnostics()};
    return {.diagnostics = "error: this needs a provide that has been replaced, or more code than a session holds\n"};
}

std::expected<void, std::string> Compiler::loadAdapters() {
    std::vector<mir::ForeignFunction>& functions = machine.program().foreignFunctions;
    if (functions.empty() || functions.back().loadedAdapter != 0) return {};
    // The native back end takes only whole programs. This one does nothing but name the adapters.
    mir::Program uses(mir::viewOfTypes(db), db.sources, false, {});
    uses.entryFile = db.modules.entryFile();
    uses.foreignFunctions = functions;
    uses.entry = uses.functions.add({.name = "adapters"});
    mir::Builder builder(uses, uses.entry);
    for (size_t index : llvm::seq(functions.size()))
        builder.assign(builder.addLocal(Types::Address), {mir::Operand::Adapter, {.type = Types::Address}, index});
    builder.returnUnit();

    native::Units units(uses, false);
    native::CodeOptions code{.isForJit = true};
    auto object = native::Generator(units, code, false).generate(units.all()[0], native::Output::Adapters);
    if (!object) return std::unexpected(object.error());
    auto table = native::keepLoaded(*object);
    if (!table) return std::unexpected(table.error());
    for (auto [index, function] : llvm::enumerate(functions))
        function.loadedAdapter = static_cast<const uint64_t*>(table->get())[index];
    adapters_.push_back(std::move(*table));
    return {};
}

TrialResult Compiler::typeOf(const SourceFile& text) {
    TrialResult verdict;
    onLargeStack(verdict.text, [&] {
        verdict = attempt([&] {
            if (const Input* input = inputs.add(text)) return TrialResult{true, db.printer.show(input->type)};
            // A generic function is no value without its type arguments, but it has a type to show.
            DeclId module =
                db.modules.programModules().empty() ? db.modules.entryModule() : db.modules.programModules().back();
            DeclId named = db.names.lookup(module, StringRef(text.text).trim());
            if (named && db[named].kind == DeclKind::Function)
                return TrialResult{true, db.printer.show(db.signatures.typeOf(named))};
            return TrialResult{false, takeDiagnostics()};
        });
    });
    return verdict;
}

std::vector<std::string> Compiler::names() const {
    std::vector<std::string> all;
    for (StringRef name : db.names.visibleNames(db.modules.entryModule()))
        if (name != "main" && name != "runSession") all.push_back(name.str());
    for (StringRef name : inputs.names()) all.push_back(name.str());
    return all;
}

std::string Compiler::takeDiagnostics() {
    std::vector<const Diagnostic*> all = db.diagnostics.sorted();
    // A later input may yet use the name.
    llvm::erase_if(all, [](const Diagnostic* diagnostic) { return diagnostic->kind == Diag::UnusedName; });
    std::string text;
    for (const Diagnostic* reported : ArrayRef(all).take_front(limits::ShownErrors)) {
        Diagnostic diagnostic = *reported;
        for (StringRef name : inputs.redeclaredTypes())
            if (StringRef(diagnostic.message).contains(fmt::format("`{}`", name)))
                diagnostic.note("`{}` has been declared again; earlier code and values have the earlier one", name);
        text += renderText(diagnostic, db.sources, usesColor_);
    }
    db.diagnostics = {};
    return text;
}

} // namespace jade::driver::repl
