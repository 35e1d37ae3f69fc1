// Finds the modules to document, and writes the site.

#include "tools/doc/doc.h"

#include "tools/console/reporter.h"
#include "tools/doc/pages.h"
#include "tools/driver/file_loader.h"
#include "tools/driver/module_lists.h"
#include "tools/driver/session.h"

#include <llvm/Support/FileSystem.h>

namespace jade::driver::doc {
namespace {

namespace fs = llvm::sys::fs;

/// Lists the files of a site, so that the next run replaces those and no others.
constexpr StringRef Manifest = ".jadec-doc";

/// The program's modules, its dependencies', the prelude, and the library's that export anything.
std::vector<DeclId> modulesToDocument(CompilerDB& db, ArrayRef<std::string> standard) {
    std::vector<DeclId> modules;
    for (DeclId id : db.decls.ids()) {
        if (db[id].kind != DeclKind::Module) continue;
        bool exports =
            llvm::any_of(db.modules.syntaxOf(id).items, [&](NodeId item) { return db[item].modifiers.isPublic; });
        if (!db.decls.isLibrary(id) || (exports && llvm::is_contained(standard, db[id].name))) modules.push_back(id);
    }
    std::ranges::sort(modules, {}, [&](DeclId id) {
        return std::tuple(db.decls.isLibrary(id), !db[id].name.starts_with("app::"), db[id].name != "jdl::prelude",
                          db[id].name);
    });
    return modules;
}

ExitStatus reportErrors(const OutputStyle& style, const CompilerDB& db) {
    Reporter(style).diagnosed(db.diagnostics, db.sources);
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

int generate(const Settings& settings, const OutputStyle& style) {
    if (settings.isForStandardLibrary && settings.path != ".")
        return complain(style, WrongCall, "`jadec doc --std` takes no path");
    FileLoader loader(settings.path);
    if (!settings.isForStandardLibrary)
        if (auto found = loader.findPackages(settings.packagePolicy); !found)
            return complain(style, ProgramError, found.error());
    std::vector<std::string> standard = standardModules();
    std::vector<std::string> wanted = standard;
    std::string entryModule = "jdl::<none>";
    std::expected<SourceFile, std::string> entry = SourceFile{.isLibrary = true};
    if (!settings.isForStandardLibrary && !fs::is_directory(settings.path)) {
        entryModule = loader.entryModule();
        entry = loader.loadEntry();
    } else if (!settings.isForStandardLibrary) {
        llvm::append_range(wanted, modulesIn(settings.path, loader.modulePrefix(), true));
        if (wanted.size() == standard.size())
            entry = std::unexpected(
                fmt::format("{} has no .jdl files; for the standard library alone, add --std", settings.path));
    }
    if (!entry) return complain(style, ProgramError, entry.error());
    llvm::sort(wanted);

    Session session(loader, {entryModule, std::move(*entry), wanted});
    CompilerDB& db = session.db();
    if (!session.isLoaded() || db.diagnostics.errorCount() > 0) return reportErrors(style, db);
    std::vector<DeclId> modules = modulesToDocument(db, standard);
    Catalog catalog(db, modules, *llvm::find_if(modules, [&](DeclId module) { return db.decls.isLibrary(module); }));
    auto files = renderSite(catalog, settings.isForStandardLibrary ? "The JDL standard library" : loader.programName());
    if (db.diagnostics.errorCount() > 0) return reportErrors(style, db);

    std::string folder = settings.output.empty() ? "doc" : settings.output;
    if (auto written = writeSite(folder, files); !written) return complain(style, ProgramError, written.error());
    std::string index = folder + "/index.html";
    if (!style.isJson) llvm::outs() << "file://" << realPath(index).value_or(index) << "\n";
    return Success;
}

} // namespace jade::driver::doc
