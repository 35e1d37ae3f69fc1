// Loads modules and follows their imports.

#include "frontend/base/text.h"
#include "frontend/db/packages.h"
#include "frontend/meta/questions.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/parser.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/StringSet.h>

namespace jade {
namespace {

constexpr std::string_view IntrinsicSource =
#define JADE_INLINE(number, name, signature) "pub def " #name signature "\n"
#define JADE_RUNTIME JADE_INLINE
#include "runtime-rt/intrinsics.def"
    ;

/// The first name of a module's path: `jade`, `jdl`, `app` or a package.
StringRef ringOf(StringRef path) { return path.split("::").first; }

/// The widest namespace around `target` that the rings close to the module `importer`, such as `jdl::internal`.
StringRef closedNamespaceOf(CompilerDB& db, StringRef importer, StringRef target) {
    while (target.contains("::") && !db.library.ringObstacle(importer, target.rsplit("::").first).empty())
        target = target.rsplit("::").first;
    return target;
}

StringRef packageAt(const Sources& sources, SourceRange range) {
    return range ? StringRef(sources[sources.fileAt(range.begin)].package) : "";
}

/// The ring that the first name of an import means in a package. Empty if the package knows no such name.
StringRef ringNamed(StringRef name, StringRef package, const ModuleLoader& loader) {
    if (name == "jdl" || name == "jade") return name;
    if (name == "app") return package.empty() ? name : package;
    for (const Dependency& dependency : loader.dependenciesOf(package).value_or(ArrayRef<Dependency>()))
        if (dependency.name == name) return dependency.package;
    return "";
}

/// Adds advice to the error for an import whose first name is unknown.
void adviseOnRing(Diagnostic& error, StringRef name, StringRef package, const ModuleLoader& loader) {
    auto dependencies = loader.dependenciesOf(package);
    if (!dependencies) {
        error.note("{}", dependencies.error());
        return;
    }
    SmallVector<StringRef> names;
    for (const Dependency& dependency : *dependencies) names.push_back(dependency.name);
    if (!error.suggest(name, names).fixes.empty()) return;
    error.fix("start the path with `app::` for a file of this program, or `jdl::` for the standard library");
    error.fix("if `{}` is a package, list it in jade.toml with `jadec add`", name);
}

} // namespace

bool Modules::load(StringRef entryPath, SourceFile entry, std::optional<ArrayRef<std::string>> tests) {
    db_.resetBoundaries();

    // A later call keeps the library, and all that is known about it, for another entry file.
    if (!intrinsics_) intrinsics_ = add("intrinsic", {"intrinsic", "intrinsic", std::string(IntrinsicSource), true});
    DeclId core = loadWithoutImports("jade::core", {});
    if (core == Declarations::Broken) return false;
    for (StringRef path : {"jade::rings", "jade::values", "jade::runtime"}) loadWithoutImports(path, {});
    prelude_ = loadWithoutImports("jdl::prelude", {});
    entry_ = add(entryPath, std::move(entry));

    // The signatures of the intrinsics name the core types, and have no imports.
    db_.names.copyNames(core, intrinsics_);
    if (prelude_ == Declarations::Broken || entry_ == Declarations::Broken || !db_.library.findCoreItems())
        return false;
    for (DeclId type : {db_.items.option, db_.items.result})
        for (DeclId variant : db_[type].members) db_.names.addBuiltin(variant);

    isForTests_ = tests.has_value();
    for (StringRef test : tests.value_or(ArrayRef<std::string>())) loadWithoutImports(test, {});
    followNewImports();
    loadConstitutions();
    return true;
}

/// The file `constitution.jdl` of a folder counts for each module in and below it, whether that imports it or not.
void Modules::loadConstitutions() {
    llvm::StringSet<> seen;
    auto loadIfThere = [&](StringRef folder) {
        std::string path = (folder + "::constitution").str();
        if (!seen.insert(folder).second || !loader_->exists(path)) return;
        loadWithoutImports(path, {});
        followNewImports();
    };
    for (const auto& [id, module] : modules_) {
        // `store/constitution.jdl` is for `store.jdl` too.
        if (!db_.decls.isLibrary(id) && llvm::is_contained(loader_->namesWithin(db_[id].name), "constitution"))
            loadIfThere(db_[id].name);
        for (StringRef folder = db_[id].name; !db_.decls.isLibrary(id) && folder.contains("::");) {
            folder = folder.rsplit("::").first;
            loadIfThere(folder);
        }
    }
}

void Modules::followNewImports() {
    for (; !unfollowed_.empty(); unfollowed_.pop_front())
        for (NodeId item : syntaxOf(unfollowed_.front()).items)
            if (db_[item].kind == NodeKind::Import) followImport(unfollowed_.front(), item);
    db_.blueprints.composeNewNewtypes();
}

std::string Modules::pathAt(NodeId path) const {
    std::string written =
        joined(db_.tree.as<ast::Path>(path).segments, "::", [&](NodeId segment) { return db_[segment].text; });
    auto [first, rest] = StringRef(written).split("::");
    StringRef ring = ringNamed(first, packageAt(db_.sources, db_[path].range), *loader_);
    if (ring.empty() || ring == "jdl" || ring == "jade") return written;
    return fmt::format("{}::{}", ring, rest.empty() ? "lib" : rest);
}

DeclId Modules::require(StringRef path) {
    if (DeclId known = named(path)) return known;
    DeclId loaded = loadWithoutImports(path, {});
    followNewImports();
    return loaded;
}

DeclId Modules::loadWithoutImports(StringRef path, SourceRange importedAt) {
    if (DeclId known = named(path)) return known;
    if (path == questions::ModulePath) return add(path, {path.str(), path.str(), questions::moduleSource(), true});
    auto file = loader_->load(path);
    if (file) return add(path, std::move(*file));
    db_.report(Diag::ModuleNotFound, importedAt, path).note("{}", file.error());
    return Declarations::Broken;
}

DeclId Modules::add(StringRef path, SourceFile file) {
    if (!checkEncoding(file, db_.diagnostics)) return byPath_[path] = Declarations::Broken;
    DeclId id = byPath_[path] = db_.decls.addModule(path);
    unfollowed_.push_back(id);

    Module& module = modules_[id];
    module.file = db_.sources.add(std::move(file));
    // Users cannot act on the warnings of a dependency.
    if (const SourceFile& added = db_.sources[module.file]; !added.package.empty())
        db_.diagnostics.muteWarnings({added.firstOffset, static_cast<uint32_t>(added.firstOffset + added.text.size())});

    auto* parse = path == Inputs::ModuleName ? Parser::parseInput : Parser::parse;
    module.syntax = parse(db_.sources, module.file, db_.tree, db_.diagnostics);
    declareItems(id);
    return id;
}

void Modules::declareItems(DeclId module) {
    db_.names.addModule(module);
    for (NodeId node : syntaxOf(module).items) {
        DeclId item = db_.decls.declare(node, module);
        if (!item) continue;
        if (db_[item].kind == DeclKind::Provide) db_.provides.add(item);
        db_.blueprints.noteItem(item);
        db_.names.bindItem(item);
    }
}

void Modules::followImport(DeclId module, NodeId node) {
    auto import = db_.tree.as<ast::Import>(node);
    SourceRange at = db_[import.path].range;
    std::string target = pathAt(import.path);
    StringRef ring = ringOf(target);
    StringRef importer = db_[module].name;
    StringRef obstacle = db_.library.ringObstacle(importer, target);
    StringRef package = packageAt(db_.sources, at);
    StringRef first = db_[db_.tree.as<ast::Path>(import.path).segments.front()].text;

    DeclId imported = Declarations::Broken;
    bool loadsOnUse = false;
    if (!obstacle.empty())
        db_.report(Diag::RingViolation, at, ringOf(importer), closedNamespaceOf(db_, importer, target))
            .note("{}", obstacle);
    else if (ringNamed(first, package, *loader_).empty())
        adviseOnRing(db_.report(Diag::ModuleNotFound, at, target), first, package, *loader_);
    else if (import.names.node && db_.decls.isLibrary(module))
        loadsOnUse = true;
    else if (!import.modifiers.isBroken)
        imported = loadWithoutImports(target, at);

    // What `lib.jdl` declares holds throughout its package, whichever of the package's modules a program imports.
    if (imported != Declarations::Broken && isInDependency(db_, imported)) {
        std::string lib = (ring + "::lib").str();
        if (!named(lib) && loader_->exists(lib)) loadWithoutImports(lib, at);
    }
    db_.names.bindImport(module, node, imported, loadsOnUse);
}

/// The files may refer to each other, so one cannot be read again without the rest.
void Modules::forgetChangedFiles() {
    SmallVector<StringRef> paths;
    bool isAnyChanged = false;
    for (const auto& [path, module] : byPath_) {
        if (isStandardModule(path) || path == Inputs::ModuleName) continue;
        paths.push_back(db_[module].name);
        auto file = loader().load(path);
        StringRef text = file ? StringRef(file->text) : "";
        text.consume_front(ByteOrderMark);
        isAnyChanged |= text != db_.sources[fileOf(module)].text;
    }
    if (!isAnyChanged) return;
    for (StringRef path : paths) byPath_.erase(path);
    db_.resetBoundaries();
}

ModuleLoader& Modules::loader() const {
    db_.libraryReads.noteOpenList();
    return *loader_;
}

SmallVector<DeclId> Modules::programModules() const {
    db_.libraryReads.noteOpenList();
    auto isOfProgram = [&](DeclId module) { return !db_.decls.isLibrary(module); };
    return llvm::to_vector(llvm::make_filter_range(llvm::make_first_range(modules_), isOfProgram));
}

SmallVector<DeclId> Modules::importsOf(DeclId module) const {
    SmallVector<DeclId> imported;
    for (NodeId item : syntaxOf(module).items)
        if (auto import = db_.tree.tryAs<ast::Import>(item)) imported.push_back(named(pathAt(import->path)));
    return imported;
}

} // namespace jade
