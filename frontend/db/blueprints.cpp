// The fields of blueprints, and `newtype X = Root & Component & { path = value }`.
#include "frontend/check/blueprint_values.h"
#include "frontend/db/compiler_db.h"

namespace jade {
namespace {

constexpr StringRef ExplicitList = "explicitlySet";
/// The one field that a specialisation may add without a component.
constexpr StringRef StartSlot = "start";

} // namespace

DeclId CompilerDB::addField(DeclId owner, Decl field) {
    field.parent = owner;
    field.index = decls_[owner].members.size();
    field.generics = decls_[owner].generics;
    DeclId id = decls_.add(std::move(field));
    decls_[owner].members.push_back(id);
    if (decls_[id].name.empty() || decls_[id].kind == DeclKind::Override) return id;
    auto [entry, isNew] = membersByName_.try_emplace({owner, decls_[id].name}, id);
    if (!isNew) reportDuplicate(decls_[id].name, decls_[id].range, decls_[entry->second].range);
    return id;
}

void CompilerDB::addExplicitList(DeclId blueprint) {
    const Decl& decl = decls_[blueprint];
    addField(blueprint, {.kind = DeclKind::Field,
                         .name = ExplicitList,
                         .range = decl.range,
                         .node = tree.add({NodeKind::Field}),
                         .module = decl.module});
}

/// A newtype over a blueprint gets copies of its fields, which mean by each name what the originals do.
void CompilerDB::compose(DeclId newtype) {
    uncomposed_.erase(newtype);
    Decl& decl = decls_[newtype];
    if (decl.modifiers.isBroken) return;
    NodeId written = tree[decls_[decl.members[0]].node].children[1];
    ArrayRef<NodeId> parts = tree.items(tree[decl.node].children[4]);
    NodeId head = tree[written].kind == NodeKind::Bracket ? tree[written].children[0] : written;
    DeclId root = tree[head].kind == NodeKind::Path ? resolveName(head, newtype)
                                                    : mention(tree[head].range, lookup(newtype, tree[head].text));
    if (uncomposed_.contains(root)) compose(root);
    bool isOverBlueprint = root && decls_[root].modifiers.isBlueprint;
    if (!isOverBlueprint && parts.empty()) return;
    if (!isOverBlueprint || !decls_[root].generics.empty() || !decl.generics.empty()) {
        if (root ? !decls_[root].modifiers.isBroken : resolveType(written, newtype) != Types::Error)
            report(Diag::InvalidComposition, tree[written].range, sources.text(tree[written].range),
                   isOverBlueprint ? "a composition cannot be generic" : "it is no blueprint");
        decl.modifiers.isBroken = true;
        return;
    }

    decls_[decl.members[0]].modifiers.isBroken = true;
    membersByName_.erase({newtype, decls_[decl.members[0]].name});
    decl.members.clear();
    decl.kind = DeclKind::Struct;
    decl.modifiers.isBlueprint = true;
    bases_[newtype] = root;
    for (DeclId original : blueprintFields(root)) {
        Decl copy = decls_[original];
        copy.members.clear();
        DeclId field = addField(newtype, copy);
        for (DeclId setting : decls_[original].members) addField(field, decls_[setting]);
    }
    for (NodeId part : parts) addPart(newtype, part);
    addExplicitList(newtype);
}

void CompilerDB::addPart(DeclId blueprint, NodeId part) {
    const Node& syntax = tree[part];
    DeclId module = decls_[blueprint].module;
    if (syntax.kind == NodeKind::Profile) {
        for (NodeId setting : syntax.children) {
            // It is `name: Type = value`, or else `path = value`.
            bool hasType = tree[setting].kind == NodeKind::Field;
            NodeId target = tree[setting].children[0];
            ArrayRef<NodeId> path = hasType ? tree[setting].children.take_front() : tree[target].children;
            const Node& name = tree[path[0]];
            DeclId field = mention(name.range, memberNamed(blueprint, name.text));
            if (field && hasType) {
                report(Diag::InvalidComposition, name.range, name.text, "the blueprint has this field already")
                    .fix("leave the type out: `{} = ...`", name.text);
            } else if (field) {
                addField(field, {.kind = DeclKind::Override,
                                 .name = "profile",
                                 .range = tree[setting].range,
                                 .node = setting,
                                 .module = module});
            } else if (name.text == StartSlot && path.size() == 1) {
                NodeId node = hasType
                                  ? setting
                                  : tree.add({.kind = NodeKind::Field,
                                              .range = tree[setting].range,
                                              .children = {path[0], NodeId(), tree[setting].children[1], NodeId()}});
                addField(blueprint, {.kind = DeclKind::Field,
                                     .modifiers = {.isVar = true},
                                     .name = name.text,
                                     .range = name.range,
                                     .node = node,
                                     .module = module});
            } else {
                report(Diag::UnknownMember, name.range, decls_[blueprint].name, "field", name.text)
                    .suggest(name.text, memberNames(blueprint))
                    .note("a profile only sets values, and may add the slot `start`; a component adds other fields");
            }
        }
        return;
    }
    DeclId component =
        syntax.kind == NodeKind::Name || syntax.kind == NodeKind::Path ? resolveName(part, blueprint) : DeclId();
    if (uncomposed_.contains(component)) compose(component);
    if (!component || !decls_[component].modifiers.isBlueprint) {
        if (component != broken_)
            report(Diag::InvalidComposition, syntax.range, sources.text(syntax.range), "a component is a blueprint");
        return;
    }
    StringRef name = decls_[component].name;
    size_t capitals = name.take_while(llvm::isUpper).size();
    // `TLSPolicy` becomes `tlsPolicy`.
    size_t lowered = capitals > 1 && capitals < name.size() ? capitals - 1 : capitals;
    StringRef field = tree.strings().save(name.take_front(lowered).lower() + name.substr(lowered));
    if (memberNamed(blueprint, field)) {
        report(Diag::InvalidComposition, syntax.range, name, fmt::format("there is a field `{}` already", field));
        return;
    }
    addField(blueprint,
             {.kind = DeclKind::Field,
              .modifiers = {.isComponent = true},
              .name = field,
              .range = syntax.range,
              .node = tree.add({.kind = NodeKind::Field, .range = syntax.range, .children = {NodeId(), part}}),
              .module = module});
}

/// A field of a function type is a slot: its code takes the running instance first.
TypeId CompilerDB::computeBlueprintField(DeclId field) {
    const Decl& decl = decls_[field];
    if (tree[decl.node].children.empty()) return listOf(strType());
    NodeId annotation = tree[decl.node].children[1];
    TypeId written = annotation ? resolveType(annotation, field) : inferSlotSignature(*this, field);
    auto sendable = [&](TypeId type) {
        Type function = types[type];
        function.isSend |= function.kind == TypeKind::Function;
        return types.intern(function);
    };
    if (types[written].kind == TypeKind::Record) return types.mapArgs(written, sendable);
    if (types[written].kind != TypeKind::Function) return written;
    TypeList parameters{types.nominal(libraryItem(LibraryItem::Running), typeOf(decl.parent))};
    llvm::append_range(parameters, types[written].parameters());
    return types.nominal(libraryItem(LibraryItem::Slot),
                         types.function(parameters, types[written].result(), types[written].row(), true));
}

TypeId CompilerDB::signatureOfSlot(TypeId type) {
    const Type& slot = types[type];
    if (!is(type, LibraryItem::Slot) || types[slot.args[0]].kind != TypeKind::Function) return {};
    const Type& code = types[slot.args[0]];
    if (code.parameters().empty()) return {};
    return types.function(code.parameters().drop_front(), code.result(), code.row());
}

/// It also takes an Override. There, a name of the module wins against a field, a lambda sees no field, and a part can
/// only be looked into, since an override does no wiring.
SmallVector<DeclId> CompilerDB::siblingsNamedBy(DeclId field) {
    bool isOverride = decls_[field].kind == DeclKind::Override;
    DeclId own = isOverride ? decls_[field].parent : field;
    SmallVector<DeclId> siblings;
    if (signatureOfSlot(typeOf(own))) return siblings;
    auto consider = [&](StringRef name, bool isLookedInto) {
        DeclId named = memberNamed(decls_[own].parent, name);
        if (!named || named == own || name == ExplicitList || llvm::is_contained(siblings, named)) return;
        if (isOverride && (lookup(decls_[field].module, name) || (!isLookedInto && isBlueprint(typeOf(named))))) return;
        siblings.push_back(named);
    };
    for (SmallVector<NodeId> pending{definitionOf(field)}; !pending.empty();) {
        NodeId node = pending.pop_back_val();
        if (!node) continue;
        const Node& syntax = tree[node];
        if (syntax.kind == NodeKind::Name)
            consider(syntax.text, false);
        else if (syntax.kind == NodeKind::Member && tree[syntax.children[0]].kind == NodeKind::Name)
            consider(tree[syntax.children[0]].text, true);
        else if (syntax.kind == NodeKind::Member)
            pending.push_back(syntax.children[0]);
        else if (syntax.kind != NodeKind::Path && (!isOverride || syntax.kind != NodeKind::Lambda))
            llvm::append_range(pending, syntax.children.drop_front(syntax.kind == NodeKind::Labeled ? 1 : 0));
    }
    return siblings;
}

bool CompilerDB::hasDefault(DeclId field) {
    DenseSet<DeclId> visited;
    auto has = [&](this auto& self, DeclId part) -> bool {
        auto replacesIt = [&](DeclId setting) { return pathSetBy(setting).size() == 1; };
        if (definitionOf(part) || llvm::any_of(decls_[part].members, replacesIt) || !visited.insert(part).second)
            return true;
        return decls_[decls_[part].parent].modifiers.isBlueprint && isBlueprint(typeOf(part)) &&
               llvm::all_of(blueprintFields(types[typeOf(part)].decl), self);
    };
    return has(field);
}

DeclId CompilerDB::addEnum(StringRef name, DeclId module, ArrayRef<std::pair<StringRef, Payload>> variants) {
    NodeId nothing = tree.add({NodeKind::Group});
    DeclId id = decls_.add({.kind = DeclKind::Enum, .name = name, .node = nothing, .parent = module, .module = module});
    for (const auto& [variantName, payload] : variants) {
        DeclId variant =
            addField(id, {.kind = DeclKind::Variant, .name = variantName, .node = nothing, .module = module});
        for (auto [fieldName, type] : payload) {
            DeclId field =
                addField(variant, {.kind = DeclKind::Field, .name = fieldName, .node = nothing, .module = module});
            typesOfDecls_[field] = type;
        }
    }
    return id;
}

} // namespace jade
