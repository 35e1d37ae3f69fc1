// Who owns a declaration, what a provide may be seen by, and where the imports of a module lead.

#include "frontend/db/boundaries.h"

#include "frontend/db/packages.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The owner of a library that is checked by itself. No dependency can have this name.
constexpr StringRef RootLibrary = "app (library)";

std::string libModuleOf(StringRef package) { return (package + "::lib").str(); }

bool isTestModule(StringRef path) { return path.ends_with("_test"); }

/// Calls `visit` with each import of a module and the path that it means, except for imports of the standard library.
void visitImports(const CompilerDB& db, DeclId module, llvm::function_ref<void(const ast::Import&, StringRef)> visit) {
    for (NodeId item : db.modules.syntaxOf(module).items) {
        auto import = db.tree.tryAs<ast::Import>(item);
        if (!import || import->modifiers.isBroken) continue;
        std::string target = db.modules.pathAt(import->path);
        if (!isStandardModule(target)) visit(*import, target);
    }
}

} // namespace

/// A folder with `lib.jdl` and without `main.jdl` is a library, unless another of its files is run as a program.
bool Boundaries::isRootALibrary() {
    if (!isRootALibrary_) {
        const ModuleLoader& loader = db_.modules.loader();
        StringRef entry = db_[db_.modules.entryModule()].name;
        isRootALibrary_ = loader.exists("app::lib") && !loader.exists("app::main") &&
                          (entry == "app::lib" || isTestModule(entry) || !loader.exists(entry));
    }
    return *isRootALibrary_;
}

StringRef Boundaries::ownerOf(DeclId decl) {
    DeclId module = db_[decl].module;
    if (!module) return StandardPackage;
    if (auto known = owners_.find(module); known != owners_.end()) return known->second;

    StringRef path = db_[module].name;
    StringRef owner = packageOfModule(path);
    if (owner == RootPackage && path != Inputs::ModuleName && isRootALibrary() &&
        (!isTestModule(path) || companionsOf("app::lib").contains(path)))
        owner = RootLibrary;
    // The entry of the REPL is a module of the standard library, and stands for the program.
    if (owner == StandardPackage && module == db_.modules.entryModule()) owner = RootPackage;
    return owners_[module] = owner;
}

StringRef Boundaries::ownerOfHead(TypeId type) {
    const Type& info = db_[type];
    if (info.kind == TypeKind::Dyn) return ownerOfHead(info.args[0]);
    return info.kind == TypeKind::Nominal || info.kind == TypeKind::TagCase ? ownerOf(info.decl) : StandardPackage;
}

bool Boundaries::isInProgram(DeclId decl) { return ownerOf(decl) == RootPackage; }

bool Boundaries::isOwn(DeclId decl, DeclId scope) {
    return ownerOf(decl) == ownerOf(scope) || (ownerOf(decl) == RootLibrary && isInProgram(scope));
}

bool Boundaries::mentions(TypeId type, StringRef owner) {
    if (!type || db_[type].isTooLarge()) return false;
    return ownerOfHead(type) == owner ||
           llvm::any_of(db_[type].args, [&](TypeId part) { return mentions(part, owner); });
}

Boundaries::Anchor Boundaries::anchorOf(DeclId provide) {
    if (auto known = anchors_.find(provide); known != anchors_.end()) return known->second;
    StringRef owner = ownerOf(provide);
    TypeId subject = db_.signatures.typeOf(provide);
    TypeId interface = db_.signatures.interfaceOf(provide);
    if (ownerOfHead(subject) == owner || (interface && ownerOfHead(interface) == owner))
        return anchors_[provide] = Anchor::Head;

    bool isAfterParameter = false;
    Anchor anchor = firstOwnedPart(subject, owner, isAfterParameter);
    if (anchor == Anchor::None && interface) anchor = firstOwnedPart(interface, owner, isAfterParameter);
    return anchors_[provide] = anchor;
}

/// Finds the first part of a type, from left to right, that `owner` has declared. If each of two headers has an owned
/// type before any parameter, and they overlap, then one names a type of the other's package. So packages that know
/// nothing of each other cannot collide.
Boundaries::Anchor Boundaries::firstOwnedPart(TypeId type, StringRef owner, bool& isAfterParameter) {
    const Type& info = db_[type];
    if (ownerOfHead(type) == owner) return isAfterParameter ? Anchor::LateArgument : Anchor::Argument;

    // A typefn may ignore its arguments, and the entries of a row have no order.
    if (info.kind == TypeKind::Param || info.kind == TypeKind::Computed || info.kind == TypeKind::Row ||
        info.isTooLarge()) {
        isAfterParameter |= info.hasParams;
        return Anchor::None;
    }
    for (TypeId part : info.args)
        if (Anchor anchor = firstOwnedPart(part, owner, isAfterParameter); anchor != Anchor::None) return anchor;
    return Anchor::None;
}

Boundaries::Sight Boundaries::sightOf(DeclId provide, TypeId type, TypeId bound, DeclId scope, bool isSpecialised) {
    StringRef owner = ownerOf(provide);
    if (owner == StandardPackage) return Sight::Visible;
    if (anchorOf(provide) == Anchor::Head || (scope && isOwn(provide, scope)) ||
        (anchorOf(provide) != Anchor::None && (mentions(type, owner) || mentions(bound, owner))))
        return scope && isOptional(provide) && !isRequestedFor(provide, scope) ? Sight::LastResort : Sight::Visible;
    return !scope || (isSpecialised && owner == RootPackage) ? Sight::LastResort : Sight::Hidden;
}

bool Boundaries::isFoundUnnamed(DeclId provide, TypeId type, DeclId scope) {
    return db_.decls.isLibrary(provide) || isOwn(provide, scope) || mentions(type, ownerOf(provide));
}

void Boundaries::forEachImport(StringRef module, llvm::function_ref<void(const ast::Import&, StringRef)> visit) {
    DeclId loaded = db_.modules.named(module);
    if (loaded && db_[loaded].kind == DeclKind::Module) visitImports(db_, loaded, visit);
}

/// An input at a prompt also has the imports of the inputs before it.
void Boundaries::forEachImportSeenBy(DeclId scope, llvm::function_ref<void(const ast::Import&, StringRef)> visit) {
    DeclId module = db_[scope].module;
    if (db_[module].name != Inputs::ModuleName) return visitImports(db_, module, visit);
    for (DeclId input : db_.modules.programModules())
        if (db_[input].name == Inputs::ModuleName && !(module < input)) visitImports(db_, input, visit);
}

/// The *companions* of a module are the modules that every program with this one has: the module, its package's
/// `lib.jdl`, and all modules of that package that these import, directly or not.
const Boundaries::ModuleSet& Boundaries::companionsOf(StringRef module) {
    auto [entry, isNew] = companions_.try_emplace(module);
    ModuleSet& found = entry->second;
    if (!isNew) return found;
    addImportedWithinPackage(module, found);
    addImportedWithinPackage(libModuleOf(packageOfModule(module)), found);
    return found;
}

/// Adds the module, and all modules of its package that it imports, directly or not.
void Boundaries::addImportedWithinPackage(StringRef module, ModuleSet& found) {
    StringRef package = packageOfModule(module);
    SmallVector<StringRef> pending;
    auto add = [&](StringRef path) {
        if (packageOfModule(path) != package) return;
        if (auto [added, isFirst] = found.insert(path); isFirst) pending.push_back(added->getKey());
    };
    add(module);
    while (!pending.empty())
        forEachImport(pending.pop_back_val(), [&](const ast::Import& /*import*/, StringRef target) { add(target); });
}

/// What an import of the module leads to: its companions, and those of the modules that it passes on by `pub import`.
const Boundaries::ModuleSet& Boundaries::offeredBy(StringRef module) {
    auto [entry, isNew] = offered_.try_emplace(module);
    ModuleSet& found = entry->second;
    if (!isNew) return found;

    ModuleSet passedOn;
    SmallVector<StringRef> pending{passedOn.insert(module).first->getKey()};
    while (!pending.empty()) {
        StringRef next = pending.pop_back_val();
        if (packageOfModule(next) != RootPackage || isRootALibrary()) found.insert_range(companionsOf(next).keys());
        forEachImport(next, [&](const ast::Import& import, StringRef target) {
            if (!import.modifiers.isPublic) return;
            if (auto [added, isFirst] = passedOn.insert(target); isFirst) pending.push_back(added->getKey());
        });
    }
    return found;
}

bool Boundaries::imports(DeclId scope, DeclId decl) {
    if (db_.decls.isLibrary(scope)) return false;
    auto [entry, isNew] = imported_.try_emplace(db_[scope].module);
    ModuleSet& found = entry->second;
    if (isNew)
        forEachImportSeenBy(scope, [&](const ast::Import& /*import*/, StringRef target) {
            found.insert_range(offeredBy(target).keys());
        });
    return found.contains(db_[db_[decl].module].name);
}

bool Boundaries::comesWith(DeclId decl, DeclId other) {
    if (isInProgram(decl) || db_[decl].module == db_[other].module) return true;
    return !db_.decls.isLibrary(other) &&
           companionsOf(db_[db_[other].module].name).contains(db_[db_[decl].module].name);
}

void Boundaries::addRequestsOf(StringRef module, ModuleSet& requests) {
    forEachImport(module, [&](const ast::Import& /*import*/, StringRef target) {
        if (!requests.contains(target)) requests.insert_range(companionsOf(target).keys());
    });
}

const Boundaries::ModuleSet& Boundaries::requestsOfProgram() {
    // At a prompt, each input may add an import.
    if (requestsOfProgram_ && !db_.inputs) return *requestsOfProgram_;
    ModuleSet& requests = requestsOfProgram_.emplace();
    for (DeclId module : db_.modules.programModules()) {
        if (!isInProgram(module)) continue;
        visitImports(db_, module, [&](const ast::Import& /*import*/, StringRef target) {
            if (packageOfModule(target) != RootPackage || isRootALibrary())
                requests.insert_range(companionsOf(target).keys());
        });
    }
    return requests;
}

bool Boundaries::isRequestedFor(DeclId decl, DeclId scope) {
    StringRef path = db_[db_[decl].module].name;
    if (isInProgram(decl)) return true;
    if (!db_.decls.isLibrary(scope) && !isInProgram(scope)) {
        if (comesWith(decl, scope)) return true;
        auto [entry, isNew] = requests_.try_emplace(db_[scope].module);
        if (isNew)
            for (StringRef companion : companionsOf(db_[db_[scope].module].name).keys())
                addRequestsOf(companion, entry->second);
        if (entry->second.contains(path)) return true;
    }
    return requestsOfProgram().contains(path);
}

bool Boundaries::comesWithPartOf(DeclId provide, TypeId type) {
    if (!type || db_[type].isTooLarge()) return false;
    if (db_[type].kind == TypeKind::Nominal && comesWith(provide, db_[type].decl)) return true;
    return llvm::any_of(db_[type].args, [&](TypeId part) { return comesWithPartOf(provide, part); });
}

bool Boundaries::isOptional(DeclId provide) {
    if (db_.decls.isLibrary(provide) || isInProgram(provide)) return false;
    if (auto known = isOptional_.find(provide); known != isOptional_.end()) return known->second;
    bool comesWithHeader = comesWithPartOf(provide, db_.signatures.typeOf(provide)) ||
                           comesWithPartOf(provide, db_.signatures.interfaceOf(provide));
    return isOptional_[provide] = !comesWithHeader;
}

SourceRange Boundaries::importThatLeavesOut(DeclId decl) {
    StringRef path = db_[db_[decl].module].name;
    if (requestsOfProgram().contains(path)) return {};

    llvm::StringMap<ModuleSet> requestsByOwner;
    SmallVector<std::pair<StringRef, SourceRange>> uses;
    for (DeclId module : db_.modules.programModules()) {
        if (isInSamePackage(db_, module, decl)) continue;
        addRequestsOf(db_[module].name, requestsByOwner[ownerOf(module)]);
        visitImports(db_, module, [&](const ast::Import& import, StringRef target) {
            if (packageOfModule(target) == packageOfModule(path)) uses.emplace_back(ownerOf(module), import.range);
        });
    }
    for (auto [owner, range] : uses)
        if (!requestsByOwner[owner].contains(path)) return range;
    return {};
}

SmallVector<std::pair<SourceRange, std::string>> Boundaries::importsThatExtendProgram() {
    SmallVector<std::pair<SourceRange, std::string>> imports;
    ModuleSet reachedByDependencies;
    for (DeclId module : db_.modules.programModules()) {
        if (!isInDependency(db_, module)) continue;
        visitImports(db_, module, [&](const ast::Import& import, StringRef target) {
            DeclId imported = packageOfModule(target) == RootPackage ? db_.modules.named(target) : DeclId();
            if (!imported || !isInProgram(imported)) return;
            imports.emplace_back(import.range, target);
            addImportedWithinPackage(target, reachedByDependencies);
        });
    }
    if (imports.empty()) return {};

    // The program's own modules are its entry, its tests and its constitutions, and what these import.
    ModuleSet own;
    for (DeclId module : db_.modules.programModules())
        if (isInProgram(module) &&
            (module == db_.modules.entryModule() || !reachedByDependencies.contains(db_[module].name)))
            addImportedWithinPackage(db_[module].name, own);
    llvm::erase_if(imports, [&](const auto& import) { return own.contains(import.second); });
    return imports;
}

bool Boundaries::hasChosen(DeclId scope, DeclId member) {
    bool isChosen = false;
    forEachImportSeenBy(scope, [&](const ast::Import& import, StringRef target) {
        auto namesMember = [&](NodeId item) {
            NodeId original = db_.tree.as<ast::ImportedName>(item).name;
            return original && db_[original].text == db_[member].name;
        };
        if (llvm::none_of(import.names, namesMember)) return;
        // At a prompt, a later choice replaces an earlier one.
        if (db_[db_[scope].module].name == Inputs::ModuleName) isChosen = false;
        DeclId module = db_.modules.named(target);
        DeclId named = module ? memberOfferedBy(module, db_[member].name) : DeclId();
        isChosen |= named && isInSamePackage(db_, named, member);
    });
    return isChosen;
}

DeclId Boundaries::memberOfferedBy(DeclId module, StringRef name) {
    if (db_[module].kind != DeclKind::Module || db_.decls.isLibrary(module)) return {};
    for (DeclId holder : declarationsOfferedBy(module)) {
        bool holdsMembers = db_[holder].kind == DeclKind::Provide ||
                            (db_[holder].kind == DeclKind::Protocol && db_[holder].modifiers.isPublic);
        DeclId member = holdsMembers ? db_.decls.memberNamed(holder, name) : DeclId();
        if (member && !db_[member].modifiers.isPrivate) return member;
    }
    return {};
}

bool Boundaries::offersProvides(DeclId module) {
    return !db_.decls.isLibrary(module) && llvm::any_of(declarationsOfferedBy(module), [&](DeclId decl) {
        return db_[decl].kind == DeclKind::Provide;
    });
}

/// The top-level declarations of the modules that an import of this one leads to. Its own package comes first.
SmallVector<DeclId> Boundaries::declarationsOfferedBy(DeclId module) {
    SmallVector<StringRef> paths(offeredBy(db_[module].name).keys());
    std::ranges::sort(paths, {},
                      [&](StringRef path) { return std::pair(packageOfModule(path) != packageOf(db_, module), path); });
    SmallVector<DeclId> found;
    for (StringRef path : paths)
        if (DeclId offered = db_.modules.named(path)) llvm::append_range(found, db_[offered].members);
    return found;
}

std::string Boundaries::importPathOf(DeclId decl, DeclId scope) {
    StringRef path = db_[db_[decl].module].name;
    auto [package, rest] = path.split("::");
    StringRef user = packageOf(db_, scope);
    if (package == user) return ("app::" + rest).str();

    auto dependencies = db_.modules.loader().dependenciesOf(user == RootPackage ? "" : user);
    for (const Dependency& dependency : dependencies.value_or(ArrayRef<Dependency>())) {
        if (dependency.package != package) continue;
        bool isReachedByLib = companionsOf(libModuleOf(package)).contains(path);
        return isReachedByLib ? dependency.name : fmt::format("{}::{}", dependency.name, rest);
    }
    return "";
}

} // namespace jade
