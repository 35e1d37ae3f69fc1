// Finds the modules to document, and writes the site.

#include "tools/doc/doc.h"

#include "codegen/bytecode/meta_machine.h"
#include "tools/doc/pages.h"
#include "tools/driver/compilation.h"
#include "tools/driver/module_lists.h"
#include "tools/jadec/explain.h"

#include <llvm/Support/FileSystem.h>

namespace jade::driver::doc {
namespace {

namespace fs = llvm::sys::fs;

/// Lists the files of a site, so that the next run replaces those and no others.
constexpr StringRef Manifest = ".jadec-doc";

/// The program's modules, its dependencies', the prelude, and the library's that export anything.
std::vector<DeclId> modulesToDocument(CompilerDB& db, ArrayRef<std::string> standard) {
    std::vector<DeclId> modules;
    for (DeclId id : db.decls()) {
        if (db[id].kind != DeclKind::Module) continue;
        bool exports = llvm::any_of(db.syntaxOf(id).items, [&](NodeId item) { return db[item].modifiers.isPublic; });
        if (!db.isLibrary(id) || (exports && llvm::is_contained(standard, db[id].name))) modules.push_back(id);
    }
    std::ranges::sort(modules, {}, [&](DeclId id) {
        return std::tuple(db.isLibrary(id), !db[id].name.starts_with("app::"), db[id].name != "jdl::prelude",
                          db[id].name);
    });
    return modules;
}

ExitStatus reportErrors(const Options& options, const CompilerDB& db) {
    std::vector<const Diagnostic*> all = db.diagnostics.sorted();
    for (const Diagnostic* error : ArrayRef(all).take_front(limits::ShownErrors)) show(options, *error, db.sources);
    if (!options.isJson) llvm::errs() << pointerToExplanation(all);
    return ProgramError;
}

std::expected<void, std::string> writeSite(const std::string& folder, const std::map<std::string, std::string>& files) {
    auto pathOf = [&](StringRef name) { return fmt::format("{}/{}", folder, name); };
    if (auto created = createFolder(folder); !created) return created;
    std::vector<std::string> earlier = listedIn(pathOf(Manifest));
    for (const std::string& name : llvm::make_first_range(files))
        if (fs::exists(pathOf(name)) && !llvm::is_contained(earlier, name))
            return std::unexpected(fmt::format(
                "{} is not from `jadec doc`, and would be lost; name another folder with -o", pathOf(name)));

    for (const std::string& name : earlier)
        if (!files.contains(name) && !name.contains('/')) std::ignore = fs::remove(pathOf(name));
    auto written = writeFile(pathOf(Manifest), llvm::join(llvm::make_first_range(files), "\n") + "\n");
    for (const auto& [name, text] : files)
        if (written) written = writeFile(pathOf(name), text);
    return written;
}

} // namespace

int generate(const Options& options) {
    if (options.isForStandardLibrary && options.path != Options().path)
        return complain(options, WrongCall, "`jadec doc --std` takes no path");
    FileLoader loader(options.path);
    if (!options.isForStandardLibrary)
        if (auto found = loader.findPackages(options.packagePolicy); !found)
            return complain(options, ProgramError, found.error());
    std::vector<std::string> standard = standardModules();
    std::vector<std::string> wanted = standard;
    std::string entryModule = "jdl::<none>";
    std::expected<SourceFile, std::string> entry = SourceFile{.isLibrary = true};
    if (!options.isForStandardLibrary && !fs::is_directory(options.path)) {
        entryModule = loader.entryModule();
        entry = loader.loadEntry();
    } else if (!options.isForStandardLibrary) {
        llvm::append_range(wanted, modulesIn(options.path, loader.modulePrefix(), true));
        if (wanted.size() == standard.size())
            entry = std::unexpected(
                fmt::format("{} has no .jdl files; for the standard library alone, add --std", options.path));
    }
    if (!entry) return complain(options, ProgramError, entry.error());
    llvm::sort(wanted);

    CompilerDB db(loader);
    db.meta.evaluator = bytecode::makeMetaEvaluator(db);
    if (!db.load(entryModule, std::move(*entry), wanted) || db.diagnostics.errorCount() > 0)
        return reportErrors(options, db);
    std::vector<DeclId> modules = modulesToDocument(db, standard);
    Catalog catalog(db, modules, *llvm::find_if(modules, [&](DeclId module) { return db.isLibrary(module); }));
    auto files = renderSite(catalog, options.isForStandardLibrary ? "The JDL standard library" : loader.programName());
    if (db.diagnostics.errorCount() > 0) return reportErrors(options, db);

    std::string folder = options.output.empty() ? "doc" : options.output;
    if (auto written = writeSite(folder, files); !written) return complain(options, ProgramError, written.error());
    std::string index = folder + "/index.html";
    if (!options.isJson) llvm::outs() << "file://" << realPath(index).value_or(index) << "\n";
    return Success;
}

} // namespace jade::driver::doc
