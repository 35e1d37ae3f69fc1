// Binds the names of each module, looks names up, and reports those that are unknown, private or unused.

#include "frontend/db/boundaries.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/edits.h"
#include "frontend/syntax/habits.h"
#include "frontend/syntax/views.h"

namespace jade {

NameLookup::NameLookup(CompilerDB& db) : db_(db) {
    // Only the built-in types are declared so far.
    for (DeclId type : db.decls.ids()) addBuiltin(type);
}

void NameLookup::addBuiltin(DeclId decl) { builtins_[db_[decl].name] = decl; }

void NameLookup::bindItem(DeclId item) {
    const Decl& decl = db_[item];
    bind(decl.module, decl.name, {.decl = item, .range = decl.range, .isPublic = decl.modifiers.isPublic});
}

void NameLookup::bindImport(DeclId module, NodeId node, DeclId imported, bool loadsOnUse) {
    auto import = db_.tree.as<ast::Import>(node);
    bool isPublic = import.modifiers.isPublic;
    if (!import.names.node) {
        const Node& name = db_[import.alias ? import.alias : ast::lastName(db_.tree, import.path)];
        bind(module, name.text, {.decl = imported, .range = name.range, .isPublic = isPublic, .isImport = true});
    }
    for (NodeId item : import.names) {
        auto listed = db_.tree.tryAs<ast::ImportedName>(item);
        if (!listed) continue;
        const Node& name = db_[listed->alias ? listed->alias : listed->name];
        bind(module, name.text,
             {.range = name.range,
              .isPublic = isPublic,
              .isImport = true,
              .origin = imported,
              .originalName = listed->name,
              .path = loadsOnUse ? import.path : NodeId()});
    }
}

void NameLookup::bind(DeclId module, StringRef name, Binding binding) {
    if (name.empty()) return;
    auto [entry, isNew] = scopes_.at(module).try_emplace(name, binding);
    // The library imports some modules only for their provides, and those may share a name with anything.
    if (!isNew && !(db_.decls.isLibrary(module) && binding.isImport && !binding.origin))
        db_.decls.reportDuplicate(name, binding.range, entry->second.range);
}

void NameLookup::copyNames(DeclId source, DeclId module) {
    for (const auto& [name, binding] : scopes_.at(source)) scopes_.at(module).try_emplace(name, binding);
}

/// An import may name a method, to choose it among those of several packages. Such an import gives no name to look up.
bool NameLookup::isMember(DeclId decl) const { return db_[decl].parent && db_[decl].parent != db_[decl].module; }

DeclId NameLookup::lookup(DeclId scope, StringRef name) {
    for (DeclId generic : db_[scope].generics)
        if (db_[generic].name == name) return generic;
    if (name == "Self") {
        while (scope && db_[scope].kind != DeclKind::Provide && !db_[scope].isDataType()) scope = db_[scope].parent;
        return scope;
    }
    DeclId module = db_[scope].module;
    auto& own = scopes_.at(module);
    if (auto found = own.find(name); found != own.end())
        if (DeclId decl = resolveBinding(found->second); !isMember(decl)) return decl;
    if (DeclId earlier = db_.inputs ? db_.inputs->declarationBefore(module, name) : DeclId();
        earlier && !isMember(earlier))
        return earlier;
    auto& prelude = scopes_.at(db_.modules.prelude());
    if (auto found = prelude.find(name); found != prelude.end() && found->second.isPublic)
        return resolveBinding(found->second);
    if (name == "intrinsic" && db_.library.ringObstacle(db_[module].name, name).empty())
        return db_.modules.intrinsics();
    return builtins_.lookup(name);
}

DeclId NameLookup::resolveBinding(Binding& binding) {
    binding.isUsed = true;
    if (NodeId path = std::exchange(binding.path, {})) {
        binding.origin = db_.modules.loadWithoutImports(db_.modules.pathAt(path), db_[path].range);
        // Following the imports may come back to this name, so its origin is set first.
        db_.modules.followNewImports();
    }
    if (binding.decl) return binding.decl;
    if (!binding.origin) {
        db_.report(Diag::Cycle, binding.range, db_[binding.originalName].text)
            .note("the modules import it from each other");
        return Declarations::Broken;
    }
    return binding.decl = resolveExport(std::exchange(binding.origin, {}), binding.originalName, true);
}

/// What `module` offers to others under a name. With `mayBeMember`, that can be a method, as an import may name one.
DeclId NameLookup::resolveExport(DeclId module, NodeId name, bool mayBeMember) {
    const Node& node = db_[name];
    if (module == Declarations::Broken || node.kind == NodeKind::Error) return Declarations::Broken;
    auto& names = scopes_.at(module);
    auto found = names.find(node.text);
    if (mayBeMember && (found == names.end() || !found->second.isPublic))
        if (DeclId member = db_.boundaries().memberOfferedBy(module, node.text)) return mention(node.range, member);
    if (found == names.end() || (found->second.isImport && !found->second.isPublic) ||
        (!mayBeMember && isMember(resolveBinding(found->second)))) {
        db_.report(Diag::NotInModule, node.range, db_[module].name, node.text)
            .suggest(node.text, exportedNames(module));
        return Declarations::Broken;
    }
    if (!found->second.isPublic) {
        db_.report(Diag::Private, node.range, node.text, db_[module].name)
            .label(found->second.range, "declared here")
            .fix("write `pub` before its declaration")
            .repair(fmt::format("Make `{}` public", node.text),
                    Edit::insertion(db_[db_[found->second.decl].node].range.begin, "pub "));
    }
    return mention(node.range, resolveBinding(found->second));
}

DeclId NameLookup::mention(SourceRange range, DeclId decl, bool isLabel) {
    if (decl && decl != Declarations::Broken)
        db_.mentions.add({.range = range, .origin = db_[decl].range, .decl = decl, .isLabel = isLabel});
    return decl;
}

SmallVector<StringRef> NameLookup::exportedNames(DeclId module) const {
    SmallVector<StringRef> names;
    for (const auto& [name, binding] : scopes_.at(module))
        if (binding.isPublic) names.push_back(name);
    return names;
}

SmallVector<std::pair<StringRef, DeclId>> NameLookup::meaningsIn(DeclId module) {
    SmallVector<std::pair<StringRef, DeclId>> meanings;
    for (auto& [name, binding] : scopes_.at(module)) meanings.emplace_back(name, resolveBinding(binding));
    return meanings;
}

SmallVector<StringRef> NameLookup::visibleNames(DeclId scope) const {
    SmallVector<StringRef> names(builtins_.keys());
    for (DeclId generic : db_[scope].generics) names.push_back(db_[generic].name);
    llvm::append_range(names, scopes_.at(db_[scope].module).keys());
    if (db_.inputs && db_.inputs->of(scope)) names.append(db_.inputs->names());
    names.append(exportedNames(db_.modules.prelude()));
    return names;
}

/// Reports a name that means nothing, with the likeliest fix. `startsPath` says that `::` follows it.
void NameLookup::reportUnknown(const Node& name, bool startsPath, DeclId scope, ArrayRef<StringRef> others) {
    DeclId module = db_[scope].module;
    if (name.text == "intrinsic") {
        db_.report(Diag::RingViolation, name.range, db_[module].name.split("::").first, name.text)
            .note("{}", db_.library.ringObstacle(db_[module].name, name.text));
        return;
    }
    Diagnostic& error = db_.report(Diag::UnknownName, name.range, name.text);
    if (startsPath && (name.text == "app" || name.text == "jdl")) {
        error.fix("import the module, then name it by its last part");
        return;
    }
    if (auto advice = adviceForName(name.text)) error.fix("{}", *advice);

    // In a method, it may be a member that lacks its `self.`.
    DeclId owner = db_[scope].parent;
    if (owner && db_[owner].kind == DeclKind::Provide && db_.decls.hasSelf(scope)) {
        TypeId subject = db_.signatures.typeOf(owner);
        bool isOfProvide = bool(db_.decls.memberNamed(owner, name.text));
        if (isOfProvide || db_.decls.memberNamed(db_[subject].decl, name.text)) {
            bool isVariant = db_.is(subject, DeclKind::Enum) && !isOfProvide;
            std::string qualified = fmt::format("{}.{}", isVariant ? "Self" : "self", name.text);
            error.replaceWith(qualified).fixes = {fmt::format("write `{}`", qualified)};
        }
    }

    // It may be a module of the library or an item of the program that is not imported, or a variant without its type.
    auto adviseImport = [&](const std::string& import) {
        error.fix("import it: `{}`", import)
            .repair(fmt::format("Add `{}`", import),
                    addImport(db_.sources, db_.tree, db_.modules.syntaxOf(module), import));
    };
    if (std::string path = "jdl::" + name.text.str(); startsPath && db_.modules.isReadable(path))
        adviseImport("import " + path);
    for (DeclId id : db_.decls.ids()) {
        const Decl& decl = db_[id];
        if (decl.name != name.text || !decl.parent || !error.fixes.empty() || db_.decls.isLibrary(id)) continue;
        if (decl.kind == DeclKind::Variant) {
            std::string qualified = fmt::format("{}.{}", db_[decl.parent].name, decl.name);
            error.fix("write `{}`: nothing here says which type is meant", qualified).replaceWith(qualified);
        } else if (decl.parent == decl.module && decl.modifiers.isPublic) {
            adviseImport(fmt::format("import {}::{{{}}}", db_[decl.module].name, decl.name));
        }
    }

    // Otherwise it may be misspelt.
    SmallVector<StringRef> candidates = visibleNames(scope);
    llvm::append_range(candidates, others);
    if (error.fixes.empty()) error.suggest(name.text, candidates);
}

DeclId NameLookup::resolve(NodeId node, DeclId scope, ArrayRef<StringRef> others) {
    auto path = db_.tree.tryAs<ast::Path>(node);
    ast::Nodes segments = path ? path->segments : ArrayRef(node);
    const Node& first = db_[segments.front()];
    DeclId found = mention(first.range, lookup(scope, first.text));
    if (!found) {
        reportUnknown(first, segments.size() > 1, scope, others);
        return Declarations::Broken;
    }
    for (NodeId segment : segments.drop_front()) {
        if (found != Declarations::Broken && db_[found].kind != DeclKind::Module) {
            db_.report(Diag::WrongKind, db_[node].range, "a module", db_.decls.describe(found), db_[found].name)
                .fix("write `{}.{}`", db_[found].name, db_[segment].text);
            return Declarations::Broken;
        }
        found = resolveExport(found, segment);
    }
    return db_[found].modifiers.isBroken ? Declarations::Broken : found;
}

void NameLookup::checkModule(DeclId module) {
    for (auto& [name, binding] : scopes_.at(module)) {
        bool wasUsed = binding.isUsed;
        DeclId decl = mention(binding.range, resolveBinding(binding));
        if (wasUsed || binding.isPublic || name.starts_with("_") || db_.modules.isMain(decl) || isMember(decl))
            continue;
        // Tests, constitutions and `Main` are found without being named.
        if (!binding.isImport && db_[decl].modifiers.isBlueprint) continue;
        // A module may be imported for its provides alone.
        auto isProvide = [&](DeclId member) { return db_[member].kind == DeclKind::Provide; };
        if (db_[decl].kind == DeclKind::Module &&
            (llvm::any_of(db_[decl].members, isProvide) || db_.boundaries().offersProvides(decl)))
            continue;
        Diagnostic& warning =
            db_.report(Diag::UnusedName, binding.range, binding.isImport ? "import" : db_.decls.describe(decl), name)
                .fix("remove it");
        if (binding.isImport)
            warning.repair(fmt::format("Remove the import of `{}`", name),
                           removeImport(db_.sources, db_.tree, db_.modules.syntaxOf(module), binding.range.end));
    }
}

} // namespace jade
