// What a name means.

#include "frontend/db/boundaries.h"
#include "frontend/session/inputs.h"
#include "frontend/syntax/edits.h"
#include "frontend/syntax/habits.h"

namespace jade {

DeclId CompilerDB::memberNamed(DeclId owner, StringRef name) const { return membersByName_.lookup({owner, name}); }

SmallVector<StringRef> CompilerDB::memberNames(DeclId owner) const {
    return llvm::to_vector(llvm::map_range(decls_[owner].members, [&](DeclId member) { return decls_[member].name; }));
}

/// An import may name a member, to choose it among those of several packages. That gives the module no new name.
bool CompilerDB::isMember(DeclId decl) const {
    return decls_[decl].parent && decls_[decl].parent != decls_[decl].module;
}

DeclId CompilerDB::lookup(DeclId scope, StringRef name) {
    for (DeclId generic : decls_[scope].generics)
        if (decls_[generic].name == name) return generic;
    if (name == "Self") {
        while (scope && decls_[scope].kind != DeclKind::Provide && !decls_[scope].isDataType())
            scope = decls_[scope].parent;
        return scope;
    }
    DeclId module = decls_[scope].module;
    auto& own = modules_.at(module).names;
    if (auto found = own.find(name); found != own.end())
        if (DeclId decl = resolveBinding(found->second); !isMember(decl)) return decl;
    if (DeclId earlier = inputs ? inputs->declarationBefore(module, name) : DeclId(); earlier && !isMember(earlier))
        return earlier;
    auto& prelude = modules_.at(prelude_).names;
    if (auto found = prelude.find(name); found != prelude.end() && found->second.isPublic)
        return resolveBinding(found->second);
    if (name == "intrinsic" && ringObstacle(decls_[module].name, name).empty()) return intrinsics_;
    return builtins_.lookup(name);
}

DeclId CompilerDB::resolveBinding(Binding& binding) {
    binding.isUsed = true;
    if (NodeId path = std::exchange(binding.path, {})) {
        binding.origin = loadModule(pathAt(path), tree[path].range);
        addNewImports();
    }
    if (binding.decl) return binding.decl;
    if (!binding.origin) {
        report(Diag::Cycle, binding.range, tree[binding.originalName].text)
            .note("the modules import it from each other");
        return broken_;
    }
    return binding.decl = resolveExport(std::exchange(binding.origin, {}), binding.originalName, true);
}

DeclId CompilerDB::resolveExport(DeclId module, NodeId name, bool mayBeMember) {
    const Node& node = tree[name];
    if (module == broken_ || node.kind == NodeKind::Error) return broken_;
    auto& names = modules_.at(module).names;
    auto found = names.find(node.text);
    if (mayBeMember && (found == names.end() || !found->second.isPublic))
        if (DeclId member = boundaries_->memberOfferedBy(module, node.text)) return mention(node.range, member);
    if (found == names.end() || (found->second.isImport && !found->second.isPublic) ||
        (!mayBeMember && isMember(resolveBinding(found->second)))) {
        report(Diag::NotInModule, node.range, decls_[module].name, node.text).suggest(node.text, exportedNames(module));
        return broken_;
    }
    if (!found->second.isPublic) {
        report(Diag::Private, node.range, node.text, decls_[module].name)
            .label(found->second.range, "declared here")
            .fix("write `pub` before its declaration")
            .repair(fmt::format("Make `{}` public", node.text),
                    Edit::insertion(tree[decls_[found->second.decl].node].range.begin, "pub "));
    }
    return mention(node.range, resolveBinding(found->second));
}

DeclId CompilerDB::mention(SourceRange range, DeclId decl, bool isLabel) {
    if (decl && decl != broken_)
        mentions.add({.range = range, .origin = decls_[decl].range, .decl = decl, .isLabel = isLabel});
    return decl;
}

SmallVector<StringRef> CompilerDB::exportedNames(DeclId module) const {
    SmallVector<StringRef> names;
    for (const auto& [name, binding] : modules_.at(module).names)
        if (binding.isPublic) names.push_back(name);
    return names;
}

SmallVector<StringRef> CompilerDB::visibleNames(DeclId scope) const {
    SmallVector<StringRef> names(builtins_.keys());
    for (DeclId generic : decls_[scope].generics) names.push_back(decls_[generic].name);
    llvm::append_range(names, modules_.at(decls_[scope].module).names.keys());
    if (inputs && inputs->of(scope)) names.append(inputs->names());
    names.append(exportedNames(prelude_));
    return names;
}

DeclId CompilerDB::resolveName(NodeId node, DeclId scope, ArrayRef<StringRef> others) {
    ArrayRef<NodeId> segments = tree[node].kind == NodeKind::Path ? tree[node].children : ArrayRef(node);
    const Node& first = tree[segments.front()];
    DeclId found = mention(first.range, lookup(scope, first.text));
    if (!found && first.text == "intrinsic") {
        report(Diag::RingViolation, first.range, decls_[decls_[scope].module].name.split("::").first, first.text)
            .note("{}", ringObstacle(decls_[decls_[scope].module].name, first.text));
        return broken_;
    }
    if (!found) {
        Diagnostic& error = report(Diag::UnknownName, first.range, first.text);
        if (segments.size() > 1 && (first.text == "app" || first.text == "jdl")) {
            error.fix("import the module, then name it by its last part");
            return broken_;
        }
        if (auto advice = adviceForName(first.text)) error.fix("{}", *advice);
        DeclId owner = decls_[scope].parent;
        if (owner && decls_[owner].kind == DeclKind::Provide && hasSelf(scope) &&
            (memberNamed(owner, first.text) || memberNamed(types[typeOf(owner)].decl, first.text))) {
            bool isVariant = is(typeOf(owner), DeclKind::Enum) && !memberNamed(owner, first.text);
            std::string qualified = fmt::format("{}.{}", isVariant ? "Self" : "self", first.text);
            error.replaceWith(qualified).fixes = {fmt::format("write `{}`", qualified)};
        }
        auto adviseImport = [&](const std::string& import) {
            error.fix("import it: `{}`", import)
                .repair(fmt::format("Add `{}`", import),
                        jade::addImport(sources, tree, syntaxOf(decls_[scope].module), import));
        };
        if (std::string module = "jdl::" + first.text.str(); segments.size() > 1 && loader_->load(module))
            adviseImport("import " + module);
        for (DeclId id : decls()) {
            const Decl& decl = decls_[id];
            if (decl.name != first.text || !decl.parent || !error.fixes.empty()) continue;
            if (decl.kind == DeclKind::Variant && !isLibrary(id)) {
                std::string qualified = fmt::format("{}.{}", decls_[decl.parent].name, decl.name);
                error.fix("write `{}`: nothing here says which type is meant", qualified).replaceWith(qualified);
            } else if (decl.parent == decl.module && decl.modifiers.isPublic && !isLibrary(id)) {
                adviseImport(fmt::format("import {}::{{{}}}", decls_[decl.module].name, decl.name));
            }
        }
        SmallVector<StringRef> candidates = visibleNames(scope);
        llvm::append_range(candidates, others);
        if (error.fixes.empty()) error.suggest(first.text, candidates);
        return broken_;
    }
    for (NodeId segment : segments.drop_front()) {
        if (found != broken_ && decls_[found].kind != DeclKind::Module) {
            report(Diag::WrongKind, tree[node].range, "a module", describe(found), decls_[found].name)
                .fix("write `{}.{}`", decls_[found].name, tree[segment].text);
            return broken_;
        }
        found = resolveExport(found, segment);
    }
    return decls_[found].modifiers.isBroken ? broken_ : found;
}

void CompilerDB::checkNames(DeclId module) {
    for (auto& [name, binding] : modules_.at(module).names) {
        bool wasUsed = binding.isUsed;
        DeclId decl = mention(binding.range, resolveBinding(binding));
        if (wasUsed || binding.isPublic || name.starts_with("_") || isMain(decl) || isMember(decl)) continue;
        // Tests, constitutions and `Main` are found without being named.
        if (!binding.isImport && decls_[decl].modifiers.isBlueprint) continue;
        // A module may be imported for its provides alone.
        auto isProvide = [&](DeclId member) { return decls_[member].kind == DeclKind::Provide; };
        if (decls_[decl].kind == DeclKind::Module &&
            (llvm::any_of(decls_[decl].members, isProvide) || boundaries_->offersProvides(decl)))
            continue;
        Diagnostic& warning =
            report(Diag::UnusedName, binding.range, binding.isImport ? "import" : describe(decl), name)
                .fix("remove it");
        if (binding.isImport)
            warning.repair(fmt::format("Remove the import of `{}`", name),
                           removeImport(sources, tree, syntaxOf(module), binding.range.end));
    }
}

StringRef CompilerDB::describe(DeclId decl) const {
    switch (decls_[decl].kind) {
    case DeclKind::Module: return "module";
    case DeclKind::Enum: return "enum";
    case DeclKind::Tag: return "tag";
    case DeclKind::Variant: return "variant";
    case DeclKind::Protocol: return "protocol";
    case DeclKind::Service: return "service";
    case DeclKind::Function: return decls_[decl].modifiers.isTypefn ? "typefn" : "function";
    case DeclKind::Constant: return "constant";
    case DeclKind::Field: return "field";
    case DeclKind::Parameter: return "parameter";
    default: return decls_[decl].modifiers.isRow ? "row" : decls_[decl].modifiers.isBlueprint ? "blueprint" : "type";
    }
}

} // namespace jade
