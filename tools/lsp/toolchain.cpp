#include "tools/lsp/toolchain.h"

#include "tools/driver/compilation.h"
#include "tools/driver/module_lists.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

namespace fs = llvm::sys::fs;

/// Opening a file in an editor must not fetch or write anything.
constexpr driver::packages::Policy OnlyReading{.mayFetch = false, .lock = driver::packages::Policy::Lock::Ignore};

} // namespace

driver::FileLoader loaderFor(StringRef entry) {
    driver::FileLoader loader(entry);
    // A failure shows at the imports that it affects.
    std::ignore = loader.findPackages(OnlyReading);
    return loader;
}

std::vector<std::string> importableModules(StringRef entry) {
    std::string folder = llvm::sys::path::parent_path(entry).str();
    // A lone script may lie in the home folder, with any number of others below it.
    bool isProject = driver::isPackage(folder) || fs::exists(driver::within(folder, "main.jdl"));
    std::vector<std::string> modules = driver::modulesIn(folder, "app::", isProject);
    llvm::append_range(modules, driver::standardModules());
    llvm::sort(modules);
    return modules;
}

void checkSavedProgram(StringRef entry, llvm::function_ref<void(const CompilerDB&)> inspect) {
    driver::BuildSettings settings{.packagePolicy = OnlyReading};
    // A library has no entry file.
    settings.path = fs::exists(entry) ? entry : llvm::sys::path::parent_path(entry);
    driver::Progress unheard;
    driver::Compilation compilation(settings, driver::Compilation::Goal::MainOrLibrary, unheard);
    std::ignore = compilation.survey();
    if (compilation.session()) inspect(compilation.session()->db());
}

} // namespace jade::lsp
