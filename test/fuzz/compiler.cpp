#include "test/fuzz/compiler.h"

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

void runPasses(mir::Program& program) {
    if (auto fault = mir::verifyBorrows(program)) found("invalid MIR: " + *fault);
    mir::runPasses(program, [](StringRef /*pass*/, llvm::function_ref<void()> run) { run(); });
    if (auto fault = mir::verify(program)) found("invalid MIR: " + *fault);
}

} // namespace

std::expected<SourceFile, std::string> LibraryLoader::load(StringRef modulePath) {
    std::string path = llvm::join(llvm::split(modulePath, "::"), "/") + ".jdl";
    auto file = llvm::MemoryBuffer::getFile(JADE_ROOT "/stdlib/" + path);
    if (!file) return std::unexpected("there is no such module");
    return SourceFile{path, path, (*file)->getBuffer().str(), true};
}

Compiler::Compiler() { db_.meta.evaluator = bytecode::makeMetaEvaluator(db_, MetaBudget); }

void Compiler::warmUp() {
    auto program = llvm::MemoryBuffer::getFile(JADE_ROOT "/test/fuzz/warm_up.jdl");
    // As a module of the library, it is no part of the program that comes after it.
    if (!program || !check("jdl::warm_up", (*program)->getBuffer().str()) || !mir::lower(db_, true))
        found("warm_up.jdl does not compile:\n" + renderDiagnostics());
}

void Compiler::compile(const std::string& text) {
    llvm::ScopedFatalErrorHandler handler([](void* /*data*/, const char* reason, bool /*isCrash*/) { found(reason); });
    bool isSound = check("app::main", text);
    // Any change of the text may choose the other build mode.
    auto program = isSound ? mir::lower(db_, text.size() % 2 == 0) : nullptr;
    std::string shown = renderDiagnostics();
    if (isSound && !program) found("a build fails where the check has passed:\n" + shown);
    if (program) runPasses(*program);
}

bool Compiler::prepareForAnotherText() {
    // Meta code that has failed may have used up the budget, which is one for the whole database.
    auto isAboutLimits = [](const Diagnostic* diagnostic) {
        return diagnostic->kind == Diag::MetaFailed || diagnostic->code().starts_with("E07");
    };
    if (llvm::any_of(db_.diagnostics.sorted(), isAboutLimits)) return false;
    for (DeclId id : llvm::drop_begin(db_.decls.ids(), firstNew_.index)) {
        if (!db_[id].module || db_.decls.isLibrary(id)) continue;
        // Lowering computes every constant, and a provide holds for whoever can name its type.
        if (db_[id].kind == DeclKind::Constant) return false;
        if (db_[id].kind != DeclKind::Provide) continue;
        const Type& subject = db_[db_.signatures.typeOf(id)];
        if (subject.kind != TypeKind::Error && (subject.kind != TypeKind::Nominal || db_.decls.isLibrary(subject.decl)))
            return false;
    }
    db_.diagnostics = {};
    return true;
}

bool Compiler::check(StringRef modulePath, const std::string& text) {
    firstNew_ = DeclId(db_.decls.size());
    if (db_.modules.load(modulePath, {"main.jdl", "main.jdl", text})) checkProgram(db_, false, firstNew_);
    if (db_.diagnostics.errorCount() > 0) return false;
    auto surveyed = mir::survey(db_);
    if (auto constants = surveyed && surveyed->constants.size() > 0 ? mir::lowerConstantsOf(db_, *surveyed) : nullptr) {
        runPasses(*constants);
        bytecode::computeConstants(db_, *constants, ConstantBudget);
    }
    return db_.diagnostics.errorCount() == 0;
}

std::string Compiler::renderDiagnostics() const {
    std::string shown;
    for (const Diagnostic* diagnostic : db_.diagnostics.sorted())
        shown += renderText(*diagnostic, db_.sources, false) + renderJson(*diagnostic, db_.sources);
    return shown;
}

} // namespace jade::fuzz
