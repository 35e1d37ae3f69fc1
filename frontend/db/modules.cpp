// Loads modules and follows their imports.

#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/parser.h"

#include <llvm/ADT/StringSet.h>

namespace jade {
namespace {

constexpr std::string_view IntrinsicSource =
#define JADE_INLINE(number, name, signature) "pub def " #name signature "\n"
#define JADE_RUNTIME JADE_INLINE
#include "runtime-rt/intrinsics.def"
    ;

constexpr std::array IntrinsicsInOrder{
#define JADE_INLINE(number, name, signature) Intrinsic::name,
#define JADE_RUNTIME JADE_INLINE
#include "runtime-rt/intrinsics.def"
};

StringRef ringOf(StringRef path) { return path.split("::").first; }

/// The widest namespace around `target` that the rings close to the module `importer`, such as `jdl::internal`.
StringRef closedNamespaceOf(CompilerDB& db, StringRef importer, StringRef target) {
    while (target.contains("::") && !db.ringObstacle(importer, target.rsplit("::").first).empty())
        target = target.rsplit("::").first;
    return target;
}

StringRef packageAt(const Sources& sources, SourceRange range) {
    return range ? StringRef(sources[sources.fileAt(range.begin)].package) : "";
}

/// What the first name of an import means in a package. Empty if that is nothing.
StringRef ringNamed(StringRef name, StringRef package, const ModuleLoader& loader) {
    if (name == "jdl" || name == "jade") return name;
    if (name == "app") return package.empty() ? name : package;
    for (const Dependency& dependency : loader.dependenciesOf(package).value_or(ArrayRef<Dependency>()))
        if (dependency.name == name) return dependency.package;
    return "";
}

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

CompilerDB::CompilerDB(ModuleLoader& loader) : loader_(&loader), boundaries_(std::make_unique<Boundaries>(*this)) {
    for (auto kind = uint32_t(TypeKind::Error); kind <= uint32_t(TypeKind::F64); ++kind) {
        StringRef name = builtinName(static_cast<TypeKind>(kind));
        builtins_[name] = decls_.add({.kind = DeclKind::Builtin, .name = name, .index = kind});
    }
    types.compute = [this](TypeId type) { return meta.compute(type); };
    types.compareHeads = [this](TypeId a, TypeId b) { return stableNames.compareHeads(a, b); };
    broken_ = builtins_.lookup(builtinName(TypeKind::Error));
    decls_[broken_].modifiers.isBroken = true;
}

CompilerDB::~CompilerDB() = default;

bool CompilerDB::load(StringRef entryPath, SourceFile entry, std::optional<ArrayRef<std::string>> tests) {
    boundaries_ = std::make_unique<Boundaries>(*this);
    // A later call keeps the library, and all that is known about it, for another entry file.
    if (!intrinsics_)
        intrinsics_ = addModule("intrinsic", {"intrinsic", "intrinsic", std::string(IntrinsicSource), true});
    DeclId core = loadModule("jade::core", {});
    if (core == broken_) return false;
    loadModule("jade::rings", {});
    loadModule("jade::values", {});
    loadModule("jade::runtime", {});
    prelude_ = loadModule("jdl::prelude", {});
    entry_ = addModule(entryPath, std::move(entry));
    for (const auto& [name, binding] : modules_[core].names) modules_[intrinsics_].names.try_emplace(name, binding);
    if (prelude_ == broken_ || entry_ == broken_ || !findLanguageItems()) return false;
    for (StringRef name : {"Some", "None"}) builtins_[name] = memberNamed(items.option, name);
    for (StringRef name : {"Ok", "Err"}) builtins_[name] = memberNamed(items.result, name);
    isForTests_ = tests.has_value();
    for (StringRef test : tests.value_or(ArrayRef<std::string>())) loadModule(test, {});
    addNewImports();
    loadConstitutions();
    return true;
}

/// The file `constitution.jdl` of a folder counts for each module in and below it, whether that imports it or not.
void CompilerDB::loadConstitutions() {
    llvm::StringSet<> seen;
    auto loadIfThere = [&](StringRef folder) {
        std::string path = (folder + "::constitution").str();
        if (!seen.insert(folder).second || !loader_->exists(path)) return;
        loadModule(path, {});
        addNewImports();
    };
    for (const auto& [id, module] : modules_) {
        // `store/constitution.jdl` is for `store.jdl` too.
        if (!isLibrary(id) && llvm::is_contained(loader_->namesWithin(decls_[id].name), "constitution"))
            loadIfThere(decls_[id].name);
        for (StringRef folder = decls_[id].name; !isLibrary(id) && folder.contains("::");) {
            folder = folder.rsplit("::").first;
            loadIfThere(folder);
        }
    }
}

void CompilerDB::addNewImports() {
    for (; !unimported_.empty(); unimported_.pop_front())
        for (NodeId item : modules_.at(unimported_.front()).syntax.items)
            if (tree[item].kind == NodeKind::Import) addImport(unimported_.front(), item);
    // Composing one may load a module and so come back here. That call must not begin on those that wait behind it.
    for (DeclId newtype : std::exchange(newNewtypes_, {}))
        if (uncomposed_.contains(newtype)) compose(newtype);
}

std::string CompilerDB::pathAt(NodeId path) const {
    std::string written = joined(tree[path].children, "::", [&](NodeId segment) { return tree[segment].text; });
    auto [first, rest] = StringRef(written).split("::");
    StringRef ring = ringNamed(first, packageAt(sources, tree[path].range), *loader_);
    if (ring.empty() || ring == "jdl" || ring == "jade") return written;
    return fmt::format("{}::{}", ring, rest.empty() ? "lib" : rest);
}

DeclId CompilerDB::loadModule(StringRef path, SourceRange importedAt) {
    if (DeclId known = modulesByPath_.lookup(path)) return known;
    auto file = loader_->load(path);
    if (file) return addModule(path, std::move(*file));
    report(Diag::ModuleNotFound, importedAt, path).note("{}", file.error());
    return broken_;
}

DeclId CompilerDB::addModule(StringRef path, SourceFile file) {
    if (!checkEncoding(file, diagnostics)) return modulesByPath_[path] = broken_;
    DeclId id = decls_.add({.name = tree.strings().save(path)});
    decls_[id].module = modulesByPath_[path] = id;
    unimported_.push_back(id);
    Module& module = modules_[id];
    module.file = sources.add(std::move(file));
    if (const SourceFile& added = sources[module.file]; !added.package.empty())
        diagnostics.muteWarnings({added.firstOffset, static_cast<uint32_t>(added.firstOffset + added.text.size())});
    module.syntax =
        (path == Inputs::ModuleName ? Parser::parseInput : Parser::parse)(sources, module.file, tree, diagnostics);
    declareItems(id);
    return id;
}

void CompilerDB::addImport(DeclId module, NodeId node) {
    auto [path, names, alias] = tree[node].parts<3>();
    std::string target = pathAt(path);
    StringRef ring = ringOf(target);
    DeclId imported = broken_;
    StringRef obstacle = ringObstacle(decls_[module].name, target);
    StringRef package = packageAt(sources, tree[path].range);
    StringRef first = tree[path].children.empty() ? "" : tree[tree[path].children[0]].text;
    bool isAllowed = obstacle.empty() && !ringNamed(first, package, *loader_).empty();
    bool waitsForUse = isAllowed && names && isLibrary(module);
    if (isAllowed) {
        if (!tree[node].modifiers.isBroken && !waitsForUse) imported = loadModule(target, tree[path].range);
        // What `lib.jdl` declares holds throughout its package, whichever of the package's modules a program imports.
        if (imported != broken_ && isInDependency(*this, imported)) {
            std::string lib = (ring + "::lib").str();
            if (!moduleNamed(lib) && loader_->exists(lib)) loadModule(lib, tree[path].range);
        }
    } else if (!obstacle.empty()) {
        StringRef importer = decls_[module].name;
        report(Diag::RingViolation, tree[path].range, ringOf(importer), closedNamespaceOf(*this, importer, target))
            .note("{}", obstacle);
    } else {
        adviseOnRing(report(Diag::ModuleNotFound, tree[path].range, target), first, package, *loader_);
    }

    Binding binding{.isPublic = tree[node].modifiers.isPublic, .isImport = true};
    if (!names) {
        const Node& name = tree[alias ? alias : tree[path].children.back()];
        binding.decl = imported;
        binding.range = name.range;
        bind(module, name.text, binding);
    }
    for (NodeId item : tree.items(names)) {
        auto [original, renamed] = tree[item].parts<2>();
        const Node& name = tree[renamed ? renamed : original];
        binding.range = name.range;
        binding.origin = imported;
        binding.originalName = original;
        binding.path = waitsForUse ? path : NodeId();
        bind(module, name.text, binding);
    }
}

SmallVector<DeclId> CompilerDB::programModules() const {
    libraryReads.noteOpenList();
    return llvm::to_vector(
        llvm::make_filter_range(llvm::make_first_range(modules_), [&](DeclId module) { return !isLibrary(module); }));
}

SmallVector<DeclId> CompilerDB::importsOf(DeclId module) const {
    SmallVector<DeclId> imported;
    for (NodeId item : syntaxOf(module).items) {
        if (tree[item].kind != NodeKind::Import) continue;
        auto [path] = tree[item].parts<1>();
        imported.push_back(moduleNamed(pathAt(path)));
    }
    return imported;
}

std::optional<Intrinsic> CompilerDB::intrinsicOf(DeclId function) const {
    if (decls_[function].parent != intrinsics_) return std::nullopt;
    return IntrinsicsInOrder[decls_[function].index];
}

} // namespace jade
