// Loads modules and enters their declarations.

#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/db/compiler_db.h"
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

std::optional<DeclKind> kindDeclaredBy(NodeKind kind) {
    switch (kind) {
    case NodeKind::Struct: return DeclKind::Struct;
    case NodeKind::Newtype: return DeclKind::Newtype;
    case NodeKind::Enum: return DeclKind::Enum;
    case NodeKind::Tag: return DeclKind::Tag;
    case NodeKind::Variant: return DeclKind::Variant;
    case NodeKind::Alias: return DeclKind::Alias;
    case NodeKind::Protocol: return DeclKind::Protocol;
    case NodeKind::Service: return DeclKind::Service;
    case NodeKind::Provide: return DeclKind::Provide;
    case NodeKind::Function: return DeclKind::Function;
    case NodeKind::Constant: return DeclKind::Constant;
    case NodeKind::Field: return DeclKind::Field;
    case NodeKind::Parameter: return DeclKind::Parameter;
    default: return std::nullopt;
    }
}

StringRef ringOf(StringRef path) { return path.split("::").first; }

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

CompilerDB::CompilerDB(ModuleLoader& loader) : loader_(loader) {
    for (auto kind = uint32_t(TypeKind::Error); kind <= uint32_t(TypeKind::F64); ++kind) {
        StringRef name = builtinName(static_cast<TypeKind>(kind));
        builtins_[name] = decls_.add({.kind = DeclKind::Builtin, .name = name, .index = kind});
    }
    types.compute = [this](TypeId type) { return meta.compute(type); };
    broken_ = builtins_.lookup(builtinName(TypeKind::Error));
    decls_[broken_].modifiers.isBroken = true;
}

CompilerDB::~CompilerDB() = default;

bool CompilerDB::load(StringRef entryPath, SourceFile entry, std::optional<ArrayRef<std::string>> tests) {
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
    for (const auto& [id, module] : modules_) {
        for (StringRef folder = decls_[id].name; !isLibrary(id) && folder.contains("::");) {
            folder = folder.rsplit("::").first;
            std::string path = (folder + "::constitution").str();
            if (!seen.insert(folder).second || !loader_.exists(path)) continue;
            loadModule(path, {});
            addNewImports();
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

DeclId CompilerDB::libraryItem(StringRef module, StringRef name) {
    DeclId loaded = modulesByPath_.lookup(module);
    if (!loaded) {
        loaded = loadModule(module, {});
        addNewImports();
    }
    if (DeclId item = memberNamed(loaded, name)) return item;
    llvm::report_fatal_error("the standard library lacks `" + module + "::" + name + "`");
}

/// Going by the name first spares loading the modules of all the other services.
bool CompilerDB::isRootService(TypeId entry) {
    if (!is(entry, DeclKind::Service)) return false;
    const Decl& service = decls_[types[entry].decl];
    return llvm::any_of(tree[definitionOf(items.rootServices)].children, [&](NodeId name) {
        return tree[name].text == service.name && lookup(items.rootServices, service.name) == types[entry].decl;
    });
}

std::string CompilerDB::pathAt(NodeId path) const {
    std::string written = joined(tree[path].children, "::", [&](NodeId segment) { return tree[segment].text; });
    auto [first, rest] = StringRef(written).split("::");
    StringRef ring = ringNamed(first, packageAt(sources, tree[path].range), loader_);
    if (ring.empty() || ring == "jdl" || ring == "jade") return written;
    return fmt::format("{}::{}", ring, rest.empty() ? "lib" : rest);
}

DeclId CompilerDB::loadModule(StringRef path, SourceRange importedAt) {
    if (DeclId known = modulesByPath_.lookup(path)) return known;
    auto file = loader_.load(path);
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
    for (NodeId item : module.syntax.items) {
        auto kind = kindDeclaredBy(tree[item].kind);
        if (!kind) continue;
        DeclId member = declare(*kind, item, id);
        const Decl& decl = decls_[member];
        if (decl.kind == DeclKind::Provide) unindexed_.push_back(member);
        if (decl.kind == DeclKind::Newtype) uncomposed_.insert(newNewtypes_.emplace_back(member));
        if (decl.modifiers.isBlueprint) addExplicitList(member);
        bind(id, decl.name, {.decl = member, .range = decl.range, .isPublic = decl.modifiers.isPublic});
    }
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
    bool isAllowed = obstacle.empty() && !ringNamed(first, package, loader_).empty();
    bool waitsForUse = isAllowed && names && isLibrary(module);
    if (isAllowed) {
        if (!tree[node].modifiers.isBroken && !waitsForUse) imported = loadModule(target, tree[path].range);
    } else if (!obstacle.empty()) {
        report(Diag::RingViolation, tree[path].range, ringOf(decls_[module].name), ring).note("{}", obstacle);
    } else {
        adviseOnRing(report(Diag::ModuleNotFound, tree[path].range, target), first, package, loader_);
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

void CompilerDB::bind(DeclId module, StringRef name, Binding binding) {
    if (name.empty()) return;
    auto [entry, isNew] = modules_[module].names.try_emplace(name, binding);
    // The library imports some modules only for their provides, and those may share a name with anything.
    if (!isNew && !(isLibrary(module) && binding.isImport && !binding.origin))
        reportDuplicate(name, binding.range, entry->second.range);
}

void CompilerDB::reportDuplicate(StringRef name, SourceRange second, SourceRange first) {
    if (second.begin < first.begin) std::swap(first, second);
    report(Diag::DuplicateName, second, name).label(first, "first declared here").note("JDL has no overloading");
}

DeclId CompilerDB::declare(DeclKind kind, NodeId node, DeclId parent) {
    auto [name, second, third] = tree[node].parts<3>();
    bool isNamed = name && kind != DeclKind::Provide;
    DeclId id = decls_.add({.kind = kind,
                            .modifiers = tree[node].modifiers,
                            .name = isNamed ? tree[name].text : "",
                            .range = tree[name ? name : node].range,
                            .node = node,
                            .parent = parent,
                            .module = decls_[parent].module,
                            .index = static_cast<uint32_t>(decls_[parent].members.size()),
                            .generics = decls_[parent].generics});
    Decl& decl = decls_[id];
    decls_[parent].members.push_back(id);
    if (decls_[parent].kind == DeclKind::Newtype) decl.name = "value";
    if (kind == DeclKind::Provide && !name) decl.range = tree[tree[node].children[3]].range;
    if (!decl.name.empty()) {
        auto [entry, isNew] = membersByName_.try_emplace({parent, decl.name}, id);
        if (!isNew && parent != decl.module) reportDuplicate(decl.name, decl.range, decls_[entry->second].range);
    }

    if (kind == DeclKind::Variant) declareMembers(id, second);
    if (kind == DeclKind::Variant || kind >= DeclKind::Constant) return id;
    if (decl.isInterface())
        decl.generics.push_back(
            decls_.add({.kind = DeclKind::Generic, .name = "Self", .parent = id, .module = decl.module}));
    declareGenerics(id, second);
    if (kind != DeclKind::Alias) declareMembers(id, third);
    return id;
}

void CompilerDB::declareGenerics(DeclId owner, NodeId group) {
    Decl& decl = decls_[owner];
    for (NodeId node : tree.items(group)) {
        if (tree[node].kind != NodeKind::Generic) continue;
        const Node& name = tree[tree[node].children[0]];
        for (DeclId other : decl.generics)
            if (decls_[other].name == name.text) reportDuplicate(name.text, name.range, decls_[other].range);
        decl.generics.push_back(decls_.add({.kind = DeclKind::Generic,
                                            .modifiers = tree[node].modifiers,
                                            .name = name.text,
                                            .range = name.range,
                                            .node = node,
                                            .parent = owner,
                                            .module = decl.module,
                                            .index = static_cast<uint32_t>(decl.generics.size())}));
    }
}

void CompilerDB::declareMembers(DeclId owner, NodeId group) {
    for (NodeId node : tree.items(group))
        if (auto kind = kindDeclaredBy(tree[node].kind)) declare(*kind, node, owner);
}

bool CompilerDB::findLanguageItems() {
    bool isComplete = true;
    auto find = [&](StringRef name, StringRef module = "jade::core") {
        DeclId item = memberNamed(modulesByPath_.lookup(module), name);
        if (!item && std::exchange(isComplete, false))
            report(Diag::ModuleNotFound, {}, module).note("the standard library lacks `{}`", name);
        return item;
    };
    items = {.list = find("List"),
             .str = find("str"),
             .pointer = find("Pointer"),
             .option = find("Option"),
             .result = find("Result"),
             .range = find("Range"),
             .closedRange = find("ClosedRange"),
             .copyable = find("Copyable"),
             .send = find("Send"),
             .sync = find("Sync"),
             .integer = find("Integer"),
             .floating = find("Float"),
             .plainEnum = find("PlainEnum"),
             .sharedObject = find("SharedObject"),
             .plain = find("Plain"),
             .reified = find("Reified"),
             .forC = find("ForC"),
             .display = find("Display"),
             .equatable = find("Equatable"),
             .comparable = find("Comparable"),
             .add = find("Add"),
             .sub = find("Sub"),
             .mul = find("Mul"),
             .div = find("Div"),
             .neg = find("Neg"),
             .negation = find("Not"),
             .iterator = find("Iterator"),
             .iterable = find("Iterable"),
             .scopeable = find("Scopeable"),
             .resource = find("Resource"),
             .reserveBytes = find("reserveBytes"),
             .drop = find("drop", "jade::values"),
             .rootServices = find("RootServices", "jade::runtime")};
    return isComplete;
}

DeclId CompilerDB::mainFunction() const {
    DeclId main = memberNamed(entry_, "main");
    return main && decls_[main].kind == DeclKind::Function ? main : DeclId();
}

DeclId CompilerDB::mainBlueprint() const {
    DeclId main = memberNamed(entry_, "Main");
    return main && decls_[main].modifiers.isBlueprint ? main : DeclId();
}

Instance CompilerDB::entryPoint() {
    if (isForTests_) return {libraryItem("jade::testing::runner", "runTests")};
    if (DeclId main = mainBlueprint()) return {libraryItem("jade::contexts::main", "runMain"), {typeOf(main)}};
    return {mainFunction()};
}

SmallVector<DeclId> CompilerDB::programModules() const {
    return llvm::to_vector(
        llvm::make_filter_range(llvm::make_first_range(modules_), [&](DeclId module) { return !isLibrary(module); }));
}

std::optional<Intrinsic> CompilerDB::intrinsicOf(DeclId function) const {
    if (decls_[function].parent != intrinsics_) return std::nullopt;
    return IntrinsicsInOrder[decls_[function].index];
}

} // namespace jade
