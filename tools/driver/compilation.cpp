#include "tools/driver/compilation.h"

#include "codegen/bytecode/constants.h"
#include "mir/lower/lower.h"
#include "mir/passes/passes.h"
#include "mir/verify.h"
#include "tools/driver/debug_link.h"
#include "tools/driver/module_lists.h"
#include "tools/system/deep_thread.h"
#include "tools/system/files.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SHA256.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

std::unexpected<Failure> failure(Failure::Kind kind, std::string message = "") {
    return std::unexpected(Failure{kind, std::move(message)});
}

/// The modules in a library's folder, without the files that are programs.
std::vector<std::string> libraryModules(FileLoader& loader) {
    llvm::Regex entry("^(pub +)?(def +main *[(]|type +Main *:)", llvm::Regex::Newline);
    std::vector<std::string> modules = modulesIn(loader.folder(), "app::", true);
    std::erase_if(modules, [&](const std::string& module) {
        auto file = loader.load(module);
        return file && entry.match(file->text);
    });
    llvm::sort(modules);
    return modules;
}

} // namespace

bool Compilation::isSource(StringRef path) const {
    return llvm::any_of(db().sources.ids(), [&](FileId file) {
        return !db().sources[file].isLibrary && fs::equivalent(db().sources[file].path, path);
    });
}

Compilation::Outcome<void> Compilation::flushDiagnostics() {
    progress_.diagnosed(db().diagnostics, db().sources);
    if (db().diagnostics.errorCount() == 0) return {};
    return failure(Failure::Diagnosed);
}

Compilation::Outcome<Roots> Compilation::findRoots() {
    if (auto found = loader_.findPackages(settings_.packagePolicy); !found)
        return failure(Failure::Problem, found.error());
    bool isLibrary = !loader_.hasEntry() && loader_.exists("app::lib");
    bool isForTests = goal_ == Goal::Tests || (isLibrary && goal_ == Goal::MainOrLibrary);
    if (isLibrary && !isForTests)
        return failure(Failure::Problem,
                       fmt::format("{} has no main.jdl; for a library, use `jadec check`, `jadec test` or `jadec doc`",
                                   settings_.path == "." ? "this folder" : settings_.path));

    // A folder of tests needs no `main.jdl`.
    auto entry = isForTests && !loader_.hasEntry() ? SourceFile{"main.jdl", "main.jdl"} : loader_.loadEntry();
    if (!entry) return failure(Failure::Problem, entry.error());
    Roots roots{loader_.entryModule(), std::move(*entry)};
    if (isForTests) roots.tests = loader_.testModules();
    if (isLibrary) roots.tests->emplace_back("app::lib");
    if (isLibrary && goal_ == Goal::MainOrLibrary) llvm::append_range(*roots.tests, libraryModules(loader_));
    return roots;
}

Compilation::Outcome<void> Compilation::load() {
    progress_.begin("parse");
    auto roots = findRoots();
    if (!roots) return std::unexpected(roots.error());
    session_.emplace(loader_, std::move(*roots));
    return session_->isLoaded() ? Outcome<void>() : flushDiagnostics();
}

Compilation::Outcome<std::string> Compilation::description(StringRef format) {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    DeclId main = db().modules.mainBlueprint();
    Instance describe{
        db().library.item("jdl::internal::contexts::views", main ? "describeMain" : "describeDefaultRoot")};
    if (main) describe.args = {db().signatures.typeOf(main)};
    Meta::Because cause(db().meta, db()[main ? main : db().modules.mainFunction()].range, "needed to describe this");
    ValueId text = db().meta.call(
        describe, {db().values.text(format), db().values.integer(db().meta.numbering.of(db().modules.mainFunction()))});
    if (!flushDiagnostics() || !text) return failure(Failure::Diagnosed);
    StringRef shown = db()[text].bytes;
    if (format != "json") return shown.str();
    return fmt::format("{{\"descriptor\":{},\"sha256\":\"{}\"}}\n", shown,
                       llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(shown)), true));
}

Compilation::Outcome<std::string> Compilation::syntaxTree() {
    if (auto loaded = load(); !loaded) return std::unexpected(loaded.error());
    if (!flushDiagnostics()) return failure(Failure::Diagnosed);
    return db().tree.dump(db().modules.syntaxOf(db().modules.entryModule()), db().sources);
}

Compilation::Outcome<void> Compilation::check() {
    if (std::exchange(isChecked_, true)) return {};
    if (auto loaded = load(); !loaded) return loaded;
    progress_.begin("check");
    session_->check(settings_.verifies);
    progress_.remark(session_->usesImage() ? "with the library image" : "without the library image");
    return flushDiagnostics();
}

Compilation::Outcome<void> Compilation::complete(mir::Program* program) {
    std::optional<std::string> fault;
    auto verifyAfter = [&](StringRef pass) {
        if (!settings_.verifies || fault) return;
        if (auto found = mir::verify(*program)) fault = fmt::format("invalid MIR after {}: {}", pass, *found);
    };
    if (program && settings_.verifies) fault = mir::verifyBorrows(*program);
    if (program)
        mir::runPasses(*program, [&](StringRef pass, llvm::function_ref<void()> run) {
            progress_.begin(pass);
            run();
            verifyAfter(pass);
        });
    progress_.begin("constants");
    if (program && !fault && bytecode::computeConstants(db(), *program)) {
        mir::substituteConstants(*program);
        verifyAfter("constants");
    }
    if (fault) return failure(Failure::Fault, *fault);
    return flushDiagnostics();
}

Compilation::Outcome<void> Compilation::survey() {
    if (auto checked = check(); !checked) return checked;
    progress_.begin("survey");
    program_ = mir::survey(db());
    if (program_) CLibraries(settings_, loader_.folder(), false).resolve(db(), *program_);
    if (db().diagnostics.errorCount() > 0 || program_->constants.size() == 0) return flushDiagnostics();
    return complete(mir::lowerConstantsOf(db(), *program_).get());
}

Compilation::Outcome<mir::Program*> Compilation::program() {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    if (program_) return program_.get();
    progress_.begin("lower");
    program_ = mir::lower(db(), settings_.isRelease);
    if (auto completed = complete(program_.get()); !completed) return std::unexpected(completed.error());
    return program_.get();
}

Compilation::Outcome<CLibraries::List> Compilation::libraries(bool isForLoading) {
    if (auto lowered = program(); !lowered) return std::unexpected(lowered.error());
    CLibraries::List found = CLibraries(settings_, loader_.folder(), isForLoading).resolve(db(), *program_);
    if (auto flushed = flushDiagnostics(); !flushed) return std::unexpected(flushed.error());
    return found;
}

Compilation::Outcome<int> Compilation::interpret(llvm::function_ref<int(mir::Program&)> run) {
    if (auto loaded = libraries(true); !loaded) return std::unexpected(loaded.error());
    progress_.finish();
    if (program_->calledForeignFunctions().empty()) return run(*program_);
    auto adapters = generate({.isForJit = true}, native::Output::Adapters);
    if (!adapters) return std::unexpected(adapters.error());
    auto status = native::withLoaded(*adapters, [&](const void* table) {
        for (auto [index, function] : llvm::enumerate(program_->foreignFunctions))
            function.loadedAdapter = static_cast<const uint64_t*>(table)[index];
        return run(*program_);
    });
    if (!status) return failure(Failure::Fault, "cannot load the program: " + status.error());
    return *status;
}

Compilation::Outcome<mir::Program*> Compilation::merged() {
    auto lowered = program();
    if (!lowered || !settings_.isRelease) return lowered;
    progress_.begin("merge-equal");
    mir::mergeEqual(**lowered);
    return lowered;
}

Compilation::Outcome<std::string> Compilation::generate(const native::CodeOptions& code, native::Output output) {
    native::Units units(*program_, false);
    auto bytes = native::Generator(units, code, settings_.verifies).generate(units.all()[0], output);
    if (!bytes) return failure(Failure::Fault, "invalid LLVM IR: " + bytes.error());
    return std::move(*bytes);
}

Compilation::Outcome<std::string> Compilation::nativeCode(native::Output output) {
    if (auto lowered = merged(); !lowered) return std::unexpected(lowered.error());
    progress_.begin("generate");
    return generate(settings_.code, output);
}

std::string Compilation::cacheKey(const native::CodeOptions& code) const {
    CacheKey key;
    key.add(fmt::format("program {} {} {}", db().modules.isForTests(), settings_.isRelease, describe(code)));
    key.add(session_->libraryFingerprint());
    key.add(loader_.packagesFingerprint());
    for (FileId file : db().sources.ids()) {
        if (db().sources[file].isLibrary) continue;
        key.add(db().sources[file].portablePath);
        key.add(db().sources[file].text);
    }
    return key.text();
}

Compilation::Outcome<Objects> Compilation::compileDebug(DebugBuild& build) {
    mir::CompiledCode* compiled = build.prepare();
    // Each further round leaves less out. One is needed if an edit uses more of a module that is not edited itself.
    while (true) {
        progress_.begin("lower");
        program_ = mir::lower(db(), false, compiled);
        if (auto completed = complete(program_.get()); !completed) return std::unexpected(completed.error());
        auto objects = build.compile(*program_, progress_);
        if (!objects) return failure(Failure::Fault, objects.error());
        if (*objects) return std::move(**objects);
    }
}

Compilation::Outcome<Objects> Compilation::compileRelease(const native::CodeOptions& code, Cache& cache) {
    if (auto lowered = merged(); !lowered) return std::unexpected(lowered.error());
    progress_.begin("divide");
    native::Units units(*program_, true);
    auto objects = Objects::compile(units, {}, code, settings_.verifies, cache, progress_);
    if (!objects) return failure(Failure::Fault, objects.error());
    return std::move(*objects);
}

Compilation::Outcome<CLibraries::List> Compilation::librariesOf(const DebugBuild& build, bool isForLoading) {
    llvm::StringMap<SourceRange> uses;
    for (const mir::ForeignFunction& function : program_->foreignFunctions)
        uses.try_emplace(function.linkage.symbol, function.use);
    // Code from the cache does not say which part of the program has led to it, so the entry takes the blame.
    DeclId main = db().modules.mainBlueprint() ? db().modules.mainBlueprint() : db().modules.mainFunction();
    std::vector<mir::ForeignFunction> called;
    for (const Linkage& linkage : build.foreignCalls())
        called.push_back(
            {linkage, uses.try_emplace(linkage.symbol, main ? db()[main].range : SourceRange()).first->second});
    CLibraries::List found = CLibraries(settings_, loader_.folder(), isForLoading).resolve(db(), called);
    if (auto flushed = flushDiagnostics(); !flushed) return std::unexpected(flushed.error());
    return found;
}

/// The cache has an entry for the whole program, which lists its parts and its C libraries. With that entry, the
/// program need not be lowered. It is checked all the same, which is quick and gives its warnings.
Compilation::Outcome<void> Compilation::withObjects(const native::CodeOptions& code, Linker link) {
    if (auto checked = check(); !checked) return std::unexpected(checked.error());
    progress_.begin("look up");
    Cache cache = Cache::standard();
    DebugBuild::Keys keys{session_->libraryFingerprint(),
                          fmt::format("{} {} {}", db().modules.isForTests(), loader_.packagesFingerprint(),
                                      realPath(settings_.path).value_or("")),
                          cacheKey(code)};
    std::optional<DebugBuild> debug;
    if (!settings_.isRelease) debug.emplace(db(), cache, code, keys, settings_.verifies);
    if (auto entry = settings_.verifies ? std::nullopt : cache.find(keys.version)) {
        auto [parts, needs] = StringRef(*entry).split('\n');
        auto names = llvm::split(parts, ' ');
        auto same = CLibraries(settings_, loader_.folder(), code.isForJit).recall(needs);
        auto objects = debug ? debug->recall(parts) : Objects::find(cache, {names.begin(), names.end()});
        if (objects && same && (!code.isForJit || CLibraries::load(*same))) {
            link(objects->bytes, *same);
            return {};
        }
    }

    // A release build takes long, so it first sees whether its C libraries are there.
    auto needed = debug ? CLibraries::List() : libraries(code.isForJit);
    if (!needed) return std::unexpected(needed.error());
    auto objects = debug ? compileDebug(*debug) : compileRelease(code, cache);
    if (!objects) return std::unexpected(objects.error());
    progress_.begin("C libraries");
    if (debug) needed = librariesOf(*debug, code.isForJit);
    if (!needed) return std::unexpected(needed.error());
    std::expected<void, std::string> stored;
    runBeside([&] { link(objects->bytes, *needed); },
              [&] {
                  std::string parts = debug ? debug->store(*objects) : llvm::join(objects->keys, " ");
                  cache.store(keys.version, parts + "\n" + CLibraries::describe(*needed));
                  stored = cache.finish();
              });
    if (!stored) progress_.warn("the build cache is not used: " + stored.error());

    if (debug && settings_.verifies) {
        DebugBuild again(db(), cache, code, keys, false);
        auto cached = compileDebug(again);
        if (!cached) return std::unexpected(cached.error());
        if (cached->bytes != objects->bytes)
            return failure(Failure::Fault, "a build that uses the cache differs from one that does not");
    }
    return {};
}

Compilation::Outcome<std::shared_ptr<const void>> Compilation::loadedProgram() {
    native::CodeOptions code = settings_.code;
    code.isForJit = true;
    std::expected<std::shared_ptr<const void>, std::string> loaded;
    auto built = withObjects(code, [&](ArrayRef<std::string> objects, const CLibraries::List& /*libraries*/) {
        progress_.begin("load");
        loaded = native::keepLoaded(objects);
    });
    if (!built) return std::unexpected(built.error());
    if (!loaded) return failure(Failure::Fault, "cannot load the program: " + loaded.error());
    return std::move(*loaded);
}

Compilation::Outcome<std::string> Compilation::executable() {
    const native::Target& target = *settings_.code.target;
    std::string folder = targetFolder(target.triple);
    if (!llvm::all_of(native::linkInputs(), [&](StringRef input) { return fs::exists(folder + "/" + input); }))
        return failure(Failure::WrongSettings,
                       fmt::format("the target {0} is not installed; on Debian, run `apt install libc6-dev-{1}-cross "
                                   "libstdc++-12-dev-{1}-cross libgcc-12-dev-{1}-cross`, then build jadec again",
                                   target.triple, target.debianName));
    std::expected<std::string, std::string> linked;
    auto built = withObjects(settings_.code, [&](ArrayRef<std::string> objects, const CLibraries::List& libraries) {
        progress_.begin("link");
        auto archives = llvm::map_to_vector(libraries, [](const CLibraries::Found& found) { return found.path; });
        bool isPlain = settings_.isRelease || &target != &native::hostTarget();
        linked = isPlain ? native::link(objects, archives, folder)
                         : linkDebugBuild(objects, archives, folder, Cache::standard(), progress_);
    });
    if (!built) return std::unexpected(built.error());
    if (!linked) return failure(Failure::Problem, "cannot link: " + linked.error());
    return std::move(*linked);
}

} // namespace jade::driver
