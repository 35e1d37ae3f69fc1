// The steps of a build, from a path to an executable.
#pragma once

#include "tools/driver/c_libraries.h"
#include "tools/driver/debug_objects.h"
#include "tools/driver/file_loader.h"
#include "tools/driver/session.h"

namespace jade::driver {

/// One program on its way through the compiler. Each step first runs the steps that it needs.
class Compilation {
public:
    template <typename Value> using Outcome = std::expected<Value, Failure>;

    /// Which program to make of the sources.
    enum class Goal : uint8_t {
        Main,
        /// The program that runs all tests.
        Tests,
        /// `Tests` for a library, which has no entry, and else `Main`.
        MainOrLibrary,
    };

    /// `observer` is told of each file of the program and of its dependencies before that file is read.
    Compilation(const BuildSettings& settings, Goal goal, Progress& progress, packages::Observer observer = {})
        : settings_(settings), goal_(goal), loader_(settings.path, std::move(observer)), progress_(progress) {}

    const FileLoader& loader() const { return loader_; }
    /// Null until a step has loaded the program.
    const Session* session() const { return session_ ? &*session_ : nullptr; }
    /// Only once a step has loaded the program.
    CompilerDB& db() const { return session_->db(); }
    /// Whether a path is one of the files that the program was read from.
    bool isSource(StringRef path) const;

    Outcome<std::string> syntaxTree();
    /// The descriptor of the root context, in the format `json`, `text` or `dot`.
    Outcome<std::string> description(StringRef format);
    /// Finds every error that a build would, in less time.
    Outcome<void> survey();
    /// The MIR after all passes, with its constants computed.
    Outcome<mir::Program*> program();
    /// Finds the C libraries that the program calls. With `isForLoading`, it loads them into this process.
    Outcome<CLibraries::List> libraries(bool isForLoading);
    /// Calls `run` with the MIR, whose C functions can be called meanwhile. Gives the result of `run`.
    Outcome<int> interpret(llvm::function_ref<int(mir::Program&)> run);
    /// The whole program as one unit.
    Outcome<std::string> nativeCode(native::Output output);
    /// These two steps take the machine code from the cache where they can. The first loads it into this process, and
    /// gives its `rt::ProgramInfo`.
    Outcome<std::shared_ptr<const void>> loadedProgram();
    Outcome<std::string> executable();

private:
    using Linker = llvm::function_ref<void(ArrayRef<std::string> objects, const CLibraries::List& libraries)>;

    Outcome<Roots> findRoots();
    Outcome<void> load();
    Outcome<void> check();
    /// Hands the diagnostics to `progress_`, and fails if there is an error among them.
    Outcome<void> flushDiagnostics();
    /// Takes a lowered program, or null, through the passes, and computes its constants.
    Outcome<void> complete(mir::Program* program);
    Outcome<std::string> generate(const native::CodeOptions& code, native::Output output);
    /// The program as the native back end takes it.
    Outcome<mir::Program*> merged();
    std::string cacheKey(const native::CodeOptions& code) const;
    /// Makes the objects and calls `link` with them, while a second thread stores them in the cache. So `link` must not
    /// use the CompilerDB.
    Outcome<void> withObjects(const native::CodeOptions& code, Linker link);
    /// The C libraries for the calls of a debug build.
    Outcome<CLibraries::List> librariesOf(const DebugBuild& build, bool isForLoading);
    /// These two lower the program and compile it.
    Outcome<Objects> compileDebug(DebugBuild& build);
    Outcome<Objects> compileRelease(const native::CodeOptions& code, Cache& cache);

    const BuildSettings& settings_;
    Goal goal_;
    FileLoader loader_;
    Progress& progress_;
    std::optional<Session> session_;
    bool isChecked_ = false;
    std::unique_ptr<mir::Program> program_;
};

} // namespace jade::driver
