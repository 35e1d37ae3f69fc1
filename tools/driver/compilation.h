#pragma once

#include "tools/driver/c_libraries.h"
#include "tools/driver/files.h"
#include "tools/driver/objects.h"
#include "tools/jadec/options.h"

namespace jade::driver {

void show(const Options& options, const Diagnostic& diagnostic, const Sources& sources);
/// For diagnostics.
bool usesColor(const Options& options);
/// Prints one line about a problem that has no place in the source, and gives the status.
ExitStatus complain(const Options& options, ExitStatus status, StringRef message);
/// Says that the compiler itself has failed, and how to report that.
ExitStatus reportFault(StringRef detail);

/// One program on its way through the compiler. Each step runs those before it, and a failed one has been reported.
class Compilation {
public:
    template <typename Value> using Outcome = std::expected<Value, ExitStatus>;

    explicit Compilation(const Options& options, packages::Observer observer = {})
        : options_(options), loader_(options.path, std::move(observer)), db_(loader_), progress_(options.showsTimings) {
    }

    const FileLoader& loader() const { return loader_; }
    const CompilerDB& db() const { return db_; }
    /// Before anything else is printed or run.
    void finish() { progress_.finish(); }
    /// Whether a path is one of the files that the program was read from.
    bool isSource(StringRef path) const;

    Outcome<std::string> syntaxTree();
    /// The descriptor of the root context.
    Outcome<std::string> description();
    /// Finds every error that a build would, in less time.
    Outcome<void> survey();
    /// After all passes, with its constants computed.
    Outcome<mir::Program*> program();
    /// Finds the C libraries that the program calls. Those that are for this process are loaded.
    Outcome<CLibraries::List> libraries(bool isForLoading);
    /// Runs the interpreter, which can call C meanwhile. Gives its status.
    int interpret(llvm::function_ref<int(mir::Program&)> run);
    /// The whole program as one unit.
    Outcome<std::string> nativeCode(native::Output output);
    /// These two take what they can from the cache.
    Outcome<std::vector<std::string>> objectsForJit();
    Outcome<std::string> executable();

private:
    Outcome<void> load();
    Outcome<void> check();
    /// Shows the diagnostics that have not been shown, and fails if there is an error among them.
    Outcome<void> flushDiagnostics();
    /// Takes a lowered program, or null, through the passes, and computes its constants.
    Outcome<void> complete(mir::Program* program);
    Outcome<std::string> generate(const native::CodeOptions& code, native::Output output);
    /// The program as the native back end takes it.
    Outcome<mir::Program*> merged();
    std::string cacheKey(const native::CodeOptions& code) const;
    Outcome<std::pair<Objects, CLibraries::List>> linkable(const native::CodeOptions& code);

    const Options& options_;
    FileLoader loader_;
    CompilerDB db_;
    Progress progress_;
    bool isChecked_ = false;
    DenseSet<const Diagnostic*> shown_;
    std::unique_ptr<mir::Program> program_;
};

} // namespace jade::driver
