#include "tools/driver/compilation.h"

#include "codegen/bytecode/constants.h"
#include "frontend/check/checks.h"
#include "frontend/diagnostics/render.h"
#include "mir/lower/lower.h"
#include "mir/passes/passes.h"
#include "mir/verify.h"
#include "tools/jadec/explain.h"

#include "codegen/bytecode/meta_machine.h"
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/SHA256.h>

#include <llvm/ADT/SmallVectorExtras.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

} // namespace

bool usesColor(const Options& options) {
    const char* noColor = std::getenv("NO_COLOR");
    if (options.color != Color::Auto) return options.color == Color::Always;
    return !(noColor && *noColor != '\0') && llvm::errs().has_colors();
}

void show(const Options& options, const Diagnostic& diagnostic, const Sources& sources) {
    if (options.isJson)
        (llvm::outs() << renderJson(diagnostic, sources)).flush();
    else
        llvm::errs() << renderText(diagnostic, sources, usesColor(options));
}

ExitStatus complain(const Options& options, ExitStatus status, StringRef message) {
    if (options.isJson && status == ProgramError)
        show(options, {Diag::FileError, message.str(), {{}}}, {});
    else
        llvm::errs() << "jadec: " << (status == Success ? "warning: " : "error: ") << message << "\n";
    return status;
}

ExitStatus reportFault(StringRef detail) {
    llvm::errs()
        << "jadec: internal error: " << detail << "\n"
        << "This is a fault of the compiler, not of your program. Please report it to the Jade project, with the\n"
           "program, the command and the output of `jadec --version`.\n";
    return CompilerFault;
}

bool Compilation::isSource(StringRef path) const {
    return llvm::any_of(db_.sources.ids(), [&](FileId file) {
        return !db_.sources[file].isLibrary && fs::equivalent(db_.sources[file].path, path);
    });
}

Compilation::Outcome<void> Compilation::flushDiagnostics() {
    std::vector<const Diagnostic*> all = db_.diagnostics.sorted();
    if (!all.empty()) progress_.hide();
    for (const Diagnostic* diagnostic : ArrayRef(all).take_front(limits::ShownErrors))
        if (shown_.insert(diagnostic).second) show(options_, *diagnostic, db_.sources);
    if (all.size() > limits::ShownErrors && !options_.isJson && shown_.insert(nullptr).second)
        llvm::errs() << fmt::format("and {} more\n", all.size() - limits::ShownErrors);
    if (db_.diagnostics.errorCount() == 0) return {};
    if (!options_.isJson) llvm::errs() << pointerToExplanation(all);
    return std::unexpected(ProgramError);
}

Compilation::Outcome<void> Compilation::load() {
    progress_.begin("parse");
    if (auto found = loader_.findPackages(options_.packagePolicy); !found)
        return std::unexpected(complain(options_, ProgramError, found.error()));
    db_.meta.evaluator = bytecode::makeMetaEvaluator(db_);
    // A library has no entry, so it is checked as the program that runs its tests.
    bool isLibrary = !loader_.hasEntry() && loader_.exists("app::lib");
    bool isTest = options_.command == Command::Test || (isLibrary && options_.command == Command::Check);
    if (isLibrary && !isTest)
        return std::unexpected(
            complain(options_, ProgramError,
                     fmt::format("{} has no main.jdl; for a library, use `jadec check`, `jadec test` or `jadec doc`",
                                 options_.path == "." ? "this folder" : options_.path)));
    // A folder of tests needs no `main.jdl`.
    auto entry = isTest && !loader_.hasEntry() ? SourceFile{"main.jdl", "main.jdl"} : loader_.loadEntry();
    if (!entry) return std::unexpected(complain(options_, ProgramError, entry.error()));
    std::vector<std::string> tests = isTest ? loader_.testModules() : std::vector<std::string>();
    if (isLibrary) tests.emplace_back("app::lib");
    bool isLoaded =
        db_.load(loader_.entryModule(), std::move(*entry), isTest ? std::optional(ArrayRef(tests)) : std::nullopt);
    return isLoaded ? Outcome<void>() : flushDiagnostics();
}

Compilation::Outcome<std::string> Compilation::description() {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    DeclId main = db_.mainBlueprint();
    Instance describe{db_.libraryItem("jade::contexts::views", main ? "describeMain" : "describeDefaultRoot")};
    if (main) describe.args = {db_.typeOf(main)};
    Meta::Because cause(db_.meta, db_[main ? main : db_.mainFunction()].range, "needed to describe this");
    ValueId text = db_.meta.call(
        describe, {db_.values.text(options_.format), db_.values.integer(db_.meta.numbering.of(db_.mainFunction()))});
    if (!flushDiagnostics() || !text) return std::unexpected(ProgramError);
    StringRef shown = db_[text].bytes;
    if (options_.format != "json") return shown.str();
    return fmt::format("{{\"descriptor\":{},\"sha256\":\"{}\"}}\n", shown,
                       llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(shown)), true));
}

Compilation::Outcome<std::string> Compilation::syntaxTree() {
    if (!load() || !flushDiagnostics()) return std::unexpected(ProgramError);
    return db_.tree.dump(db_.syntaxOf(db_.entryModule()), db_.sources);
}

Compilation::Outcome<void> Compilation::check() {
    if (std::exchange(isChecked_, true)) return {};
    if (auto loaded = load(); !loaded) return loaded;
    progress_.begin("check");
    checkProgram(db_, options_.verifies);
    return flushDiagnostics();
}

Compilation::Outcome<void> Compilation::complete(mir::Program* program) {
    std::optional<std::string> fault;
    auto verifyAfter = [&](StringRef pass) {
        if (!options_.verifies || fault) return;
        if (auto found = mir::verify(*program)) fault = fmt::format("invalid MIR after {}: {}", pass, *found);
    };
    if (program && options_.verifies) fault = mir::verifyBorrows(*program);
    if (program)
        mir::runPasses(*program, [&](StringRef pass, llvm::function_ref<void()> run) {
            progress_.begin(pass);
            run();
            verifyAfter(pass);
        });
    progress_.begin("constants");
    if (program && !fault && bytecode::computeConstants(*program)) {
        mir::substituteConstants(*program);
        verifyAfter("constants");
    }
    if (fault) return std::unexpected(reportFault(*fault));
    return flushDiagnostics();
}

Compilation::Outcome<void> Compilation::survey() {
    if (auto checked = check(); !checked) return checked;
    progress_.begin("survey");
    program_ = mir::survey(db_);
    if (program_) CLibraries(options_, loader_.folder(), false).resolve(*program_);
    if (db_.diagnostics.errorCount() > 0 || program_->constants.size() == 0) return flushDiagnostics();
    return complete(mir::lowerConstantsOf(*program_).get());
}

Compilation::Outcome<mir::Program*> Compilation::program() {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    if (program_) return program_.get();
    progress_.begin("lower");
    program_ = mir::lower(db_, options_.isRelease);
    if (auto completed = complete(program_.get()); !completed) return std::unexpected(completed.error());
    return program_.get();
}

Compilation::Outcome<CLibraries::List> Compilation::libraries(bool isForLoading) {
    if (auto lowered = program(); !lowered) return std::unexpected(lowered.error());
    CLibraries::List found = CLibraries(options_, loader_.folder(), isForLoading).resolve(*program_);
    if (auto flushed = flushDiagnostics(); !flushed) return std::unexpected(flushed.error());
    return found;
}

int Compilation::interpret(llvm::function_ref<int(mir::Program&)> run) {
    if (auto loaded = libraries(true); !loaded) return loaded.error();
    finish();
    if (program_->calledForeignFunctions().empty()) return run(*program_);
    auto adapters = generate({.isForJit = true}, native::Output::Adapters);
    if (!adapters) return adapters.error();
    auto status = native::withLoaded(*adapters, [&](const void* table) {
        for (auto [index, function] : llvm::enumerate(program_->foreignFunctions))
            function.loadedAdapter = static_cast<const uint64_t*>(table)[index];
        return run(*program_);
    });
    return status ? *status : reportFault("cannot load the program: " + status.error());
}

Compilation::Outcome<mir::Program*> Compilation::merged() {
    auto lowered = program();
    if (!lowered) return lowered;
    progress_.begin("merge-equal");
    mir::mergeEqual(**lowered);
    return lowered;
}

Compilation::Outcome<std::string> Compilation::generate(const native::CodeOptions& code, native::Output output) {
    native::Units units(*program_, false);
    auto bytes = native::Generator(units, code, options_.verifies).generate(units.all()[0], output);
    if (!bytes) return std::unexpected(reportFault("invalid LLVM IR: " + bytes.error()));
    return std::move(*bytes);
}

Compilation::Outcome<std::string> Compilation::nativeCode(native::Output output) {
    if (auto lowered = merged(); !lowered) return std::unexpected(lowered.error());
    progress_.begin("generate");
    return generate(options_.code, output);
}

std::string Compilation::cacheKey(const native::CodeOptions& code) const {
    CacheKey key;
    key.add(fmt::format("program {} {} {}", db_.isForTests(), options_.isRelease, describe(code)));
    // Lowering may read more of the library than checking has.
    key.add(loader_.libraryFingerprint());
    key.add(loader_.packagesFingerprint());
    for (FileId file : db_.sources.ids()) {
        key.add(db_.sources[file].portablePath);
        key.add(db_.sources[file].text);
    }
    return key.text();
}

/// Beside each unit, the cache has an entry for the whole program, which lists its units and its C libraries. With
/// that, it need not be lowered. It is checked all the same, which is quick and gives the same warnings.
Compilation::Outcome<std::pair<Objects, CLibraries::List>> Compilation::linkable(const native::CodeOptions& code) {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    progress_.begin("look up");
    Cache cache = Cache::standard();
    std::string key = cacheKey(code);
    if (auto entry = options_.verifies ? std::nullopt : cache.find(key)) {
        auto [units, needs] = StringRef(*entry).split('\n');
        auto names = llvm::split(units, ' ');
        auto same = CLibraries(options_, loader_.folder(), code.isForJit).recall(needs);
        auto objects = Objects::find(cache, {names.begin(), names.end()});
        if (objects && same && (!code.isForJit || CLibraries::load(*same)))
            return std::pair(std::move(*objects), *same);
    }
    auto needed = libraries(code.isForJit);
    if (!needed || !merged()) return std::unexpected(needed ? ProgramError : needed.error());
    auto objects = Objects::compile(*program_, code, options_.verifies, cache, progress_);
    progress_.hide();
    if (!objects) return std::unexpected(reportFault(objects.error()));
    cache.store(key, llvm::join(objects->keys, " ") + "\n" + CLibraries::describe(*needed));
    if (auto stored = cache.finish(); !stored)
        complain(options_, Success, "the build cache is not used: " + stored.error());
    return std::pair(std::move(*objects), *needed);
}

Compilation::Outcome<std::vector<std::string>> Compilation::objectsForJit() {
    native::CodeOptions code = options_.code;
    code.isForJit = true;
    auto parts = linkable(code);
    if (!parts) return std::unexpected(parts.error());
    return std::move(parts->first.bytes);
}

Compilation::Outcome<std::string> Compilation::executable() {
    const native::Target& target = *options_.code.target;
    std::string folder = targetFolder(target.triple);
    if (!llvm::all_of(native::linkInputs(), [&](StringRef input) { return fs::exists(folder + "/" + input); }))
        return std::unexpected(
            complain(options_, WrongCall,
                     fmt::format("the target {0} is not installed; on Debian, run `apt install libc6-dev-{1}-cross "
                                 "libstdc++-12-dev-{1}-cross libgcc-12-dev-{1}-cross`, then build jadec again",
                                 target.triple, target.debianName)));
    auto parts = linkable(options_.code);
    if (!parts) return std::unexpected(parts.error());
    progress_.begin("link");
    auto archives = llvm::map_to_vector(parts->second, [](const CLibraries::Found& found) { return found.path; });
    auto linked = native::link(parts->first.bytes, archives, folder);
    progress_.hide();
    if (!linked) return std::unexpected(complain(options_, ProgramError, "cannot link: " + linked.error()));
    return std::move(*linked);
}

} // namespace jade::driver
