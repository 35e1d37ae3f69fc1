#include "tools/jadec/editor.h"

#include "tools/driver/compilation.h"
#include "tools/driver/module_lists.h"
#include "tools/lsp/server.h"
#include "tools/packages/store.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

/// To open a file must not fetch or write anything.
constexpr packages::Policy OnlyReading{.mayFetch = false, .lock = packages::Policy::Lock::Ignore};

std::unique_ptr<ModuleLoader> loaderFor(StringRef entry) {
    auto loader = std::make_unique<FileLoader>(entry);
    // A failure shows at the imports that it affects.
    std::ignore = loader->findPackages(OnlyReading);
    return loader;
}

std::vector<std::string> modulesFor(StringRef entry) {
    std::string folder = llvm::sys::path::parent_path(entry).str();
    // A lone script may lie in the home folder, with any number of others below it.
    bool isProject = isPackage(folder) || fs::exists(within(folder, "main.jdl"));
    std::vector<std::string> modules = modulesIn(folder, "app::", isProject);
    llvm::append_range(modules, standardModules());
    llvm::sort(modules);
    return modules;
}

void check(StringRef entry, llvm::function_ref<void(const CompilerDB&)> inspect) {
    // A library has no entry file. JSON goes to standard output, which the server discards.
    Options options{.command = Command::Check};
    options.path = fs::exists(entry) ? entry : llvm::sys::path::parent_path(entry);
    options.isJson = true;
    options.packagePolicy = OnlyReading;
    Compilation compilation(options);
    std::ignore = compilation.survey();
    compilation.finish();
    inspect(compilation.db());
}

} // namespace

int serveEditor() {
    return lsp::serve(
        {JADE_VERSION, libraryFolder() + "/stdlib", packages::storeFolder(), loaderFor, modulesFor, check});
}

} // namespace jade::driver
