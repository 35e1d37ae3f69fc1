// Composes blueprints, and answers questions about their fields.

#include "frontend/check/blueprint_values.h"
#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The last field of every blueprint. It lists the fields that were set explicitly, and so are not defaults.
constexpr StringRef ExplicitList = "explicitlySet";
/// The one field that a specialisation may add without a component.
constexpr StringRef StartSlot = "start";

} // namespace

bool Blueprints::isBlueprint(TypeId type) const {
    return db_[type].kind == TypeKind::Nominal && db_[db_[type].decl].modifiers.isBlueprint;
}

ArrayRef<DeclId> Blueprints::fieldsOf(DeclId blueprint) const { return ArrayRef(db_[blueprint].members).drop_back(); }

ArrayRef<NodeId> Blueprints::pathSetBy(DeclId setting) const {
    return db_.tree.as<ast::Path>(db_.tree.as<ast::Assign>(db_[setting].node).target).segments;
}

void Blueprints::noteItem(DeclId item) {
    if (db_[item].kind == DeclKind::Newtype) uncomposed_.insert(newNewtypes_.emplace_back(item));
    if (db_[item].modifiers.isBlueprint) addExplicitList(item);
}

void Blueprints::composeNewNewtypes() {
    // Composing one may load a module and so come back here. That call must not begin on those that wait behind it.
    for (DeclId newtype : std::exchange(newNewtypes_, {}))
        if (uncomposed_.contains(newtype)) compose(newtype);
}

void Blueprints::addExplicitList(DeclId blueprint) {
    const Decl& decl = db_[blueprint];
    db_.decls.addMember(blueprint, {.kind = DeclKind::Field,
                                    .name = ExplicitList,
                                    .range = decl.range,
                                    .node = db_.tree.add({NodeKind::Field}),
                                    .module = decl.module});
}

/// Turns a newtype into a blueprint if its base is one. Any other newtype stays as it is.
void Blueprints::compose(DeclId newtype) {
    uncomposed_.erase(newtype);
    const Decl& decl = db_[newtype];
    if (decl.modifiers.isBroken) return;

    // Find the base.
    auto syntax = db_.tree.as<ast::Newtype>(decl.node);
    NodeId written = db_.tree.as<ast::Field>(syntax.field).type;
    NodeId head = ast::splitBracket(db_.tree, written).head;
    DeclId base = db_[head].kind == NodeKind::Path
                      ? db_.names.resolve(head, newtype)
                      : db_.names.mention(db_[head].range, db_.names.lookup(newtype, db_[head].text));
    if (uncomposed_.contains(base)) compose(base);
    bool isOverBlueprint = base && db_[base].modifiers.isBlueprint;
    if (!isOverBlueprint && syntax.parts.empty()) return;
    if (!isOverBlueprint || !db_[base].generics.empty() || !decl.generics.empty()) {
        if (base ? !db_[base].modifiers.isBroken : db_.typeResolver.resolveType(written, newtype) != Types::Error)
            db_.report(Diag::InvalidComposition, db_[written].range, db_.sources.text(db_[written].range),
                       isOverBlueprint ? "a composition cannot be generic" : "it is no blueprint");
        db_.decls.markBroken(newtype);
        return;
    }

    // Copy its fields with their overrides. A copy keeps the module of the original, in which its names are looked up.
    db_.decls.turnIntoBlueprint(newtype);
    bases_[newtype] = base;
    for (DeclId original : fieldsOf(base)) {
        Decl copy = db_[original];
        copy.members.clear();
        DeclId field = db_.decls.addMember(newtype, copy);
        for (DeclId setting : db_[original].members) db_.decls.addMember(field, db_[setting]);
    }

    // Add what follows each `&`.
    for (NodeId part : syntax.parts) {
        if (auto profile = db_.tree.tryAs<ast::Profile>(part))
            for (NodeId setting : profile->settings) addSetting(newtype, setting);
        else
            addComponent(newtype, part);
    }
    addExplicitList(newtype);
}

/// Adds one line of a profile. `path = value` overrides a field. `start = code` and `start: Type = code` add that slot.
void Blueprints::addSetting(DeclId blueprint, NodeId setting) {
    auto typed = db_.tree.tryAs<ast::Field>(setting);
    ast::Nodes path =
        typed ? ArrayRef(typed->name) : db_.tree.as<ast::Path>(db_.tree.as<ast::Assign>(setting).target).segments;
    const Node& name = db_[path[0]];
    DeclId module = db_[blueprint].module;
    DeclId field = db_.names.mention(name.range, db_.decls.memberNamed(blueprint, name.text));
    if (field && typed) {
        db_.report(Diag::InvalidComposition, name.range, name.text, "the blueprint has this field already")
            .fix("leave the type out: `{} = ...`", name.text);
    } else if (field) {
        db_.decls.addMember(field, {.kind = DeclKind::Override,
                                    .name = "profile",
                                    .range = db_[setting].range,
                                    .node = setting,
                                    .module = module});
    } else if (name.text == StartSlot && path.size() == 1) {
        NodeId node = typed
                          ? setting
                          : db_.tree.addField(db_[setting].range, path[0], {}, db_.tree.as<ast::Assign>(setting).value);
        db_.decls.addMember(blueprint, {.kind = DeclKind::Field,
                                        .modifiers = {.isVar = true},
                                        .name = name.text,
                                        .range = name.range,
                                        .node = node,
                                        .module = module});
    } else {
        db_.report(Diag::UnknownMember, name.range, db_[blueprint].name, "field", name.text)
            .suggest(name.text, db_.decls.memberNames(blueprint))
            .note("a profile only sets values, and may add the slot `start`; a component adds other fields");
    }
}

/// Adds a field that holds the component, and is named after it.
void Blueprints::addComponent(DeclId blueprint, NodeId part) {
    const Node& syntax = db_[part];
    DeclId component =
        syntax.kind == NodeKind::Name || syntax.kind == NodeKind::Path ? db_.names.resolve(part, blueprint) : DeclId();
    if (uncomposed_.contains(component)) compose(component);
    if (!component || !db_[component].modifiers.isBlueprint) {
        if (component != Declarations::Broken)
            db_.report(Diag::InvalidComposition, syntax.range, db_.sources.text(syntax.range),
                       "a component is a blueprint");
        return;
    }
    StringRef name = db_[component].name;
    size_t capitals = name.take_while(llvm::isUpper).size();
    // `TLSPolicy` becomes `tlsPolicy`.
    size_t lowered = capitals > 1 && capitals < name.size() ? capitals - 1 : capitals;
    StringRef field = db_.tree.strings().save(name.take_front(lowered).lower() + name.substr(lowered));
    if (db_.decls.memberNamed(blueprint, field)) {
        db_.report(Diag::InvalidComposition, syntax.range, name, fmt::format("there is a field `{}` already", field));
        return;
    }
    db_.decls.addMember(blueprint, {.kind = DeclKind::Field,
                                    .modifiers = {.isComponent = true},
                                    .name = field,
                                    .range = syntax.range,
                                    .node = db_.tree.addField(syntax.range, {}, part, {}),
                                    .module = db_[blueprint].module});
}

/// A field that is written with a function type is a *slot*. Its type is a `Slot` of a function that takes the running
/// instance before the written parameters.
TypeId Blueprints::computeFieldType(DeclId field) {
    const Decl& decl = db_[field];
    auto syntax = db_.tree.as<ast::Field>(decl.node);
    bool isExplicitList = !syntax.name && !syntax.type;
    if (isExplicitList) return db_.library.listOf(db_.library.strType());

    TypeId written = syntax.type ? db_.typeResolver.resolveType(syntax.type, field) : inferSlotSignature(db_, field);
    auto sendable = [&](TypeId type) {
        Type function = db_[type];
        function.isSend |= function.kind == TypeKind::Function;
        return db_.types.intern(function);
    };
    if (db_[written].kind == TypeKind::Record) return db_.types.mapArgs(written, sendable);
    if (db_[written].kind != TypeKind::Function) return written;
    TypeList parameters{db_.types.nominal(db_.library.item(LibraryItem::Running), db_.signatures.typeOf(decl.parent))};
    llvm::append_range(parameters, db_[written].parameters());
    return db_.types.nominal(db_.library.item(LibraryItem::Slot),
                             db_.types.function(parameters, db_[written].result(), db_[written].row(), true));
}

TypeId Blueprints::signatureOfSlot(TypeId type) {
    const Type& slot = db_[type];
    if (!db_.is(type, LibraryItem::Slot) || db_[slot.args[0]].kind != TypeKind::Function) return {};
    const Type& code = db_[slot.args[0]];
    if (code.parameters().empty()) return {};
    return db_.types.function(code.parameters().drop_front(), code.result(), code.row());
}

/// The value of an override sees less than a default does. A name of the module wins against a field, a lambda sees no
/// field, and a field that holds a blueprint counts only before a dot, since an override cannot hand that on whole.
SmallVector<DeclId> Blueprints::siblingsNamedBy(DeclId field) {
    bool isOverride = db_[field].kind == DeclKind::Override;
    DeclId own = isOverride ? db_[field].parent : field;
    SmallVector<DeclId> siblings;
    if (signatureOfSlot(db_.signatures.typeOf(own))) return siblings;
    auto consider = [&](StringRef name, bool isLookedInto) {
        DeclId named = db_.decls.memberNamed(db_[own].parent, name);
        if (!named || named == own || name == ExplicitList || llvm::is_contained(siblings, named)) return;
        if (isOverride &&
            (db_.names.lookup(db_[field].module, name) || (!isLookedInto && isBlueprint(db_.signatures.typeOf(named)))))
            return;
        siblings.push_back(named);
    };
    for (SmallVector<NodeId> pending{db_.decls.definitionOf(field)}; !pending.empty();) {
        NodeId node = pending.pop_back_val();
        if (!node) continue;
        const Node& syntax = db_[node];
        auto member = db_.tree.tryAs<ast::Member>(node);
        if (syntax.kind == NodeKind::Name)
            consider(syntax.text, false);
        else if (member && db_[member->base].kind == NodeKind::Name)
            consider(db_[member->base].text, true);
        else if (member)
            pending.push_back(member->base);
        else if (auto labeled = db_.tree.tryAs<ast::Labeled>(node))
            pending.push_back(labeled->value);
        else if (syntax.kind != NodeKind::Path && (!isOverride || syntax.kind != NodeKind::Lambda))
            llvm::append_range(pending, db_.tree.childrenOf(node));
    }
    return siblings;
}

bool Blueprints::hasDefault(DeclId field) {
    DenseSet<DeclId> visited;
    auto has = [&](this auto& self, DeclId part) -> bool {
        auto replacesIt = [&](DeclId setting) { return pathSetBy(setting).size() == 1; };
        if (db_.decls.definitionOf(part) || llvm::any_of(db_[part].members, replacesIt) || !visited.insert(part).second)
            return true;
        return db_[db_[part].parent].modifiers.isBlueprint && isBlueprint(db_.signatures.typeOf(part)) &&
               llvm::all_of(fieldsOf(db_[db_.signatures.typeOf(part)].decl), self);
    };
    return has(field);
}

} // namespace jade
