// Descriptors: the names that stand for them, and `.[...]`, which follows one into a value.
#include "frontend/check/body_checker.h"
#include "frontend/meta/access.h"

namespace jade {

/// In a value of another type than the field's own, it finds the tuple's item at that position or the field of that
/// name.
std::optional<BodyChecker::Part> BodyChecker::partOf(TypeId type, NodeId descriptor) {
    ValueId described = valueNow(descriptor, {});
    if (!described) return std::nullopt;
    auto numberIn = [&](ValueId value, StringRef field) {
        return unsigned(db_[db_.values.fieldOf(value, field)].bits);
    };
    bool isField = db_[described].type == db_.library.type(LibraryItem::FieldInfo);
    if (!isField && db_[described].type != db_.library.type(LibraryItem::VariantInfo)) {
        db_.report(Diag::TypeMismatch, rangeOf(descriptor), "a `FieldInfo` or `VariantInfo`",
                   fmt::format("`{}`", db_.printer.show(db_[described].type)));
        return std::nullopt;
    }
    TypeId ownerType = db_.meta.describedBy(db_.values.fieldOf(described, "owner"));
    const Type& owner = db_[ownerType ? ownerType : Types::Error];
    const Type& info = db_[type];
    unsigned index = numberIn(described, "index");
    StringRef name = db_[db_.values.fieldOf(described, "name")].bytes;
    if (info.kind == TypeKind::Nominal && info.decl == owner.decl) {
        Part part = isField ? Part{numberIn(described, "variant"), index} : Part{index};
        size_t variantCount = db_.is(type, DeclKind::Enum) ? db_[info.decl].members.size() : 1;
        if (part.variant < variantCount && (!isField || index < db_.signatures.fieldTypes(type, part.variant).size()))
            return part;
    }
    bool hasFields = info.kind == TypeKind::Tuple || info.kind == TypeKind::Record || db_.is(type, DeclKind::Struct);
    if (hasFields && !isField && owner.kind == info.kind && info.kind != TypeKind::Nominal) return Part{};
    for (unsigned field = 0; hasFields && isField && field < db_.signatures.fieldTypes(type).size(); ++field)
        if (info.kind == TypeKind::Tuple ? field == index : db_.signatures.fieldName(type, field) == name)
            return Part{0, field};
    db_.report(Diag::UnknownMember, rangeOf(descriptor), solver_.show(type), isField ? "field" : "variant", name);
    return std::nullopt;
}

TypeId BodyChecker::typeBefore(NodeId member) {
    NodeId base = db_[member].children[0];
    if (db_[base].kind == NodeKind::Paren) base = db_[base].children[0];
    auto entity = entityOf(base);
    if (!entity || (db_[entity->decl].isValue() && !db_[entity->decl].modifiers.isTypefn)) return {};
    return resolveType(base);
}

bool BodyChecker::mayUse(const Entity& written, TypeId type, SourceRange range) {
    // Any other name is the type's own, and has been resolved under the ordinary rules.
    bool isIndirect = db_[written.decl].kind == DeclKind::Generic || db_[written.decl].kind == DeclKind::Alias;
    return !isIndirect || access::requireArgument(db_, type, decl_, range);
}

ExprId BodyChecker::checkMetaMember(NodeId node) {
    if (isGeneric()) return postpone(node);
    auto [base, descriptor] = db_[node].parts<2>();
    SourceRange range = rangeOf(node);
    TypeId named = typeBefore(node);
    ExprId value = named ? ExprId() : check(base);
    // Reflection reveals the real type, and with it those of the fields.
    TypeId type = solver_.real(named ? named : known(typeOf(value), rangeOf(base)));
    if (value) body_[value].type = type;
    if (value && db_.is(type, LibraryItem::Running)) {
        ValueId described = valueNow(descriptor, {.expected = db_.library.type(LibraryItem::FieldInfo)});
        if (ExprId member = described
                                ? checkRunningMember(value, db_[db_.values.fieldOf(described, "name")].bytes, range)
                                : error(range))
            return member;
    }
    auto part = type == Types::Error ? std::nullopt : partOf(type, descriptor);
    if (!part) return error(range);
    const Type& info = db_[type];
    bool isEnum = db_.is(type, DeclKind::Enum);
    TypeList fields = db_.signatures.fieldTypes(type, part->variant);

    if (!part->field) {
        if (named) return checkConstruction(named, descriptor, {}, range);
        if (!isEnum) return block({value, number(Types::Bool, 1, range)}, true, range);
        SmallVector<PatternId> anything;
        for (TypeId field : fields) anything.push_back(body_.patterns.add({PatternKind::Any, field, range}));
        ExprId test = withPattern(ExprKind::Test, Types::Bool, range, value,
                                  variantPattern(type, part->variant, anything, range));
        return add(ExprKind::If, Types::Bool, range,
                   {test, number(Types::Bool, 1, range), number(Types::Bool, 0, range)});
    }

    DeclId field = info.kind != TypeKind::Nominal
                       ? DeclId()
                       : db_[isEnum ? db_[info.decl].members[part->variant] : info.decl].members[*part->field];
    if (field && !access::requireReach(db_, info.decl, field, decl_, range)) return error(range);
    if (named && (!field || !db_.decls.definitionOf(field) || db_.blueprints.isBlueprint(type))) {
        db_.report(Diag::UnknownMember, range, db_.printer.show(type), "default for the field",
                   db_.signatures.fieldName(type, *part->field, part->variant))
            .fix("ask `hasDefault` first");
        return error(range);
    }
    // The default would be a value of the library's internal type, and with it all that the type can do.
    if (named && db_.decls.isLibrary(field) && !access::requireArgument(db_, fields[*part->field], decl_, range))
        return error(range);
    if (named && !access::requireDefault(db_, type, part->variant, fields[*part->field], decl_, range))
        return error(range);
    ExprId id = add(named ? ExprKind::Evaluate : ExprKind::Field, fields[*part->field], range,
                    named ? ArrayRef<ExprId>() : value);
    if (named) body_[id].instance = {field, TypeList(info.args)};
    body_[id].index = *part->field;
    body_[id].bits = part->variant;
    return id;
}

/// `{ val (a, b) = fields; Variant(a, b) }`
ExprId BodyChecker::checkConstruction(TypeId written, NodeId descriptor, NodeId fields, SourceRange range) {
    TypeId type = solver_.real(written);
    auto part = type == Types::Error ? std::nullopt : partOf(type, descriptor);
    if (!part) return error(range);
    // For the library, `B.[field](spec)` is the field's default, computed from the other fields of `spec`.
    if (db_.blueprints.isBlueprint(type) && part->field && fields && db_.decls.isLibrary(decl_)) {
        VariableId spec = hidden(type, range);
        ExprId binding = bind(spec, checkAs(fields, type));
        auto sibling = [&](DeclId named) { return fieldAt(use(spec, range), db_[named].index, range); };
        return block({binding, defaultOf(db_[db_[type].decl].members[*part->field], type, sibling, range)}, true,
                     range);
    }
    if (db_.blueprints.isBlueprint(type)) {
        db_.report(Diag::WrongKind, range, "a struct or enum", "blueprint", db_.printer.show(type))
            .fix("write `{} {{ ... }}`", db_.printer.show(type));
        return error(range);
    }
    if (part->field) {
        db_.report(Diag::TypeMismatch, rangeOf(descriptor), "a `VariantInfo`", "a `FieldInfo`");
        return error(range);
    }
    if (!access::requireConstruction(db_, type, part->variant, decl_, range)) return error(range);
    TypeList types = db_.signatures.fieldTypes(type, part->variant);
    TypeId tuple = types_.make(TypeKind::Tuple, types);
    ExprId given = fields ? checkAs(fields, tuple) : coerce(unit(range), tuple);
    Pattern parts{PatternKind::Fields, tuple, range};
    Expr made{.kind = ExprKind::Aggregate, .type = written, .range = range, .index = part->variant};
    if (body_[given].kind == ExprKind::Aggregate) {
        made.operands = body_[given].operands;
        made.slots = body_[given].slots;
        return body_.exprs.add(std::move(made));
    }
    for (TypeId field : types) {
        VariableId variable = hidden(field, range);
        parts.parts.push_back(bindingPattern(variable));
        made.slots.push_back(made.operands.size());
        made.operands.push_back(use(variable, range));
    }
    ExprId binding = withPattern(ExprKind::Bind, Types::Unit, range, given, body_.patterns.add(parts));
    return block({binding, body_.exprs.add(std::move(made))}, true, range);
}

ExprId BodyChecker::checkDescriptor(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    TypeId wanted = expected && db_.meta.isDescriptor(solver_.shallow(expected)) ? solver_.shallow(expected) : TypeId();
    switch (syntax.kind) {
    case NodeKind::List:
    case NodeKind::Tuple:
    case NodeKind::Record:
        if (wanted != db_.library.type(LibraryItem::TypeDescriptor)) return {};
        [[fallthrough]];
    case NodeKind::FunctionType:
    case NodeKind::DynType:
    case NodeKind::Refined: return describeType(resolveType(node), wanted, syntax.range);
    case NodeKind::Member: {
        auto owner = wanted ? entityOf(syntax.children[0]) : std::nullopt;
        if (!owner || !db_[owner->decl].isDataType()) return {};
        return describeMember(memberOf(db_.signatures.typeOf(owner->decl), db_[syntax.children[1]].text), wanted, node);
    }
    case NodeKind::Name:
        if (DeclId owner = subject_ && db_[subject_].kind == DeclKind::Field ? db_[subject_].parent : subject_;
            wanted && owner && db_[owner].isDataType() && !variables_.lookup(syntax.text))
            if (ExprId own = describeMember(memberOf(db_.signatures.typeOf(owner), syntax.text), wanted, node))
                return own;
        break;
    case NodeKind::Path:
    case NodeKind::Bracket: break;
    default: return {};
    }
    auto entity = entityOf(node, expected);
    if (!entity) return {};
    const Decl& decl = db_[entity->decl];
    if (decl.modifiers.isBroken) return error(syntax.range);
    if (decl.kind == DeclKind::Protocol ||
        (decl.kind == DeclKind::Service && wanted != db_.library.type(LibraryItem::TypeDescriptor)))
        return describe(db_.meta.descriptorFor(entity->decl), db_.meta.numbering.of(entity->decl), syntax.range);
    if (decl.kind == DeclKind::Service)
        return describeType(db_.typeResolver.resolveInterface(node, decl_, Types::Unit), wanted, syntax.range);
    bool isAppliedTypefn = decl.modifiers.isTypefn && !entity->typeArguments.empty();
    if (decl.kind == DeclKind::Function && !isAppliedTypefn) return describeMember(entity->decl, wanted, node);
    bool isConstructor = decl.kind == DeclKind::Newtype && expected && shape(expected).kind == TypeKind::Function;
    if ((decl.isValue() && !isAppliedTypefn) || isConstructor || decl.kind == DeclKind::Module) return {};
    if (decl.isDataType() && !decl.generics.empty() && entity->typeArguments.empty() && syntax.text != "Self") {
        TypeId own = db_.signatures.typeOf(entity->decl);
        return describe(db_.meta.descriptorFor(own, wanted), db_.meta.numbering.of(own), syntax.range);
    }
    return describeType(resolveType(node), wanted, syntax.range);
}

DeclId BodyChecker::memberOf(TypeId type, StringRef name) {
    if (DeclId field = db_.decls.memberNamed(db_[type].decl, name)) return field;
    auto found = solver_.findMembers(type, name, decl_);
    return found.empty() ? DeclId() : found[0].decl;
}

/// A function or field stands for its descriptor only where that is expected.
ExprId BodyChecker::describeMember(DeclId member, TypeId wanted, NodeId node) {
    if (!member || !wanted || db_.meta.descriptorFor(member) != wanted) return {};
    db_.names.mention(rangeOf(db_[node].children.empty() ? node : db_[node].children.back()), member);
    return describe(wanted, db_.meta.numbering.of(member), rangeOf(node));
}

ExprId BodyChecker::describe(TypeId descriptor, int64_t id, SourceRange range) {
    return call({db_.meta.describer(descriptor)}, {{.checked = number(Types::I64, id, range)}}, range);
}

ExprId BodyChecker::describeType(TypeId type, TypeId wanted, SourceRange range) {
    type = solver_.real(type);
    if (db_[type].hasError) return error(range);
    TypeId descriptor = db_.meta.descriptorFor(type, wanted);
    if (!db_[type].hasParams) return describe(descriptor, db_.meta.numbering.of(type), range);
    ExprId id = call({db_.library.item(LibraryItem::TypeIdOf), {type}}, {}, range);
    return call({db_.meta.describer(descriptor)}, {{.checked = id}}, range);
}

} // namespace jade
