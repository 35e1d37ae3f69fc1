// Any text gets diagnostics that can be shown, as from `jadec check`. One without errors lowers to valid MIR.

#include "codegen/bytecode/meta_machine.h"
#include "frontend/check/checks.h"
#include "frontend/diagnostics/render.h"
#include "mir/lower/lower.h"
#include "mir/passes/passes.h"
#include "mir/verify.h"
#include "test/fuzz/finding.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MemoryBuffer.h>

namespace jade::fuzz {
namespace {

/// Enough for the library's refinements and blueprints, while an endless loop takes a moment.
constexpr bytecode::Budget MetaBudget{.steps = 20'000'000, .bytes = 32 << 20};
constexpr bytecode::Budget ConstantBudget{.steps = 1'000'000, .bytes = 32 << 20};

/// A program here has only its entry file.
class LibraryLoader : public ModuleLoader {
public:
    std::expected<SourceFile, std::string> load(StringRef modulePath) override {
        std::string path = llvm::join(llvm::split(modulePath, "::"), "/") + ".jdl";
        auto file = llvm::MemoryBuffer::getFile(JADE_STDLIB "/" + path);
        if (!file) return std::unexpected("there is no such module");
        return SourceFile{path, path, (*file)->getBuffer().str(), true};
    }
    bool exists(StringRef /*modulePath*/) const override { return false; }
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef /*package*/) const override { return {}; }
};

void runPasses(mir::Program& program) {
    mir::runPasses(program, [](StringRef /*pass*/, llvm::function_ref<void()> run) { run(); });
    if (auto fault = mir::verify(program)) found("invalid MIR: " + *fault);
}

/// Whether it has no error.
bool check(CompilerDB& db, const std::string& text) {
    if (db.load("app::main", {"main.jdl", "main.jdl", text})) checkProgram(db, false);
    if (db.diagnostics.errorCount() > 0) return false;
    auto surveyed = mir::survey(db);
    if (auto constants = surveyed && surveyed->constants.size() > 0 ? mir::lowerConstantsOf(*surveyed) : nullptr) {
        runPasses(*constants);
        bytecode::computeConstants(*constants, ConstantBudget);
    }
    return db.diagnostics.errorCount() == 0;
}

void compile(const std::string& text) {
    LibraryLoader loader;
    CompilerDB db(loader);
    db.meta.evaluator = bytecode::makeMetaEvaluator(db, MetaBudget);
    bool isSound = check(db, text);
    // Any change of the text may choose the other build mode.
    auto program = isSound ? mir::lower(db, text.size() % 2 == 0) : nullptr;
    std::string shown;
    for (const Diagnostic* diagnostic : db.diagnostics.sorted())
        shown += renderText(*diagnostic, db.sources, false) + renderJson(*diagnostic, db.sources);
    if (isSound && !program) found("a build fails where the check has passed:\n" + shown);
    if (program) runPasses(*program);
}

} // namespace
} // namespace jade::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) { // NOLINT(readability-identifier-naming)
    llvm::ScopedFatalErrorHandler handler(
        [](void* /*data*/, const char* reason, bool /*isCrash*/) { jade::fuzz::found(reason); });
    jade::fuzz::compile({data, size});
    return 0;
}
