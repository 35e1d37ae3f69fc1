// Answers the questions of meta code about types, and makes the types that it asks for.

#include "frontend/base/limits.h"
#include "frontend/db/boundaries.h"
#include "frontend/meta/query.h"

namespace jade {
namespace {

/// The path of a module in a qualified name: `jdl::internal::x` appears as `jade::x`. Such names are stored, in a
/// `TypeInfo.id` and in a serialised context, so they must stay the same when a module of the library changes its ring.
std::string storedPathOf(StringRef module) {
    StringRef rest = module;
    return rest.consume_front(LibraryInternals) && rest.starts_with("::") ? "jade" + rest.str() : module.str();
}

} // namespace

StringRef Query::kindOf(TypeId type) const {
    const Type& info = db_[type];
    switch (info.kind) {
    case TypeKind::Nominal:
        if (info.decl == db_.items.array) return "array";
        return info.decl == db_.items.list ? "list" : info.decl == db_.items.str ? "str" : kindOf(info.decl);
    case TypeKind::Bool: return "bool";
    case TypeKind::Char: return "char";
    case TypeKind::Never: return "never";
    case TypeKind::Tuple: return "tuple";
    case TypeKind::Record: return "record";
    case TypeKind::Function: return "function";
    case TypeKind::Dyn: return "dyn";
    case TypeKind::Param: return "parameter";
    case TypeKind::Throw: return "throw";
    case TypeKind::Row: return "row";
    case TypeKind::TagCase: return "tag";
    default: return info.isInteger() ? "integer" : info.isFloat() ? "float" : "other";
    }
}

ValueId Query::typeFacts() {
    auto asked = typeAt(0);
    TypeId slot = db_.blueprints.signatureOfSlot(asked);
    const Type& info = db_[asked];
    TypeList arguments(llvm::map_range(info.args, [&](TypeId arg) { return db_.types.withoutMode(arg); }));
    // Meta code sees the entries of a row in the order of their qualified names.
    if (info.kind == TypeKind::Row)
        llvm::stable_sort(arguments, [&](TypeId a, TypeId b) {
            return std::pair(db_[a].kind, qualified(a)) < std::pair(db_[b].kind, qualified(b));
        });
    return values_.record(
        {{"kind", values_.text(kindOf(asked))},
         {"name", values_.text(db_.printer.show(asked))},
         {"decl", id(info.kind == TypeKind::Nominal || info.kind == TypeKind::TagCase ? info.decl : DeclId())},
         {"arguments", ids(arguments)},
         {"slotSignature", id(slot)}});
}

/// The qualified name of a type. It depends on nothing but the names of modules and declarations.
std::string Query::qualified(TypeId type) {
    const Type& info = db_[type];
    auto parts = llvm::to_vector(llvm::map_range(info.args, [&](TypeId arg) { return qualified(arg); }));
    if (info.kind == TypeKind::Row) llvm::sort(parts);
    for (auto [part, name] : llvm::zip(parts, info.names)) part = fmt::format("{}: {}", name, part);
    if (info.kind == TypeKind::Inout) return "inout " + parts[0];
    if (info.kind == TypeKind::Own) return "own " + parts[0];
    std::string head = info.decl
                           ? fmt::format("{}::{}", storedPathOf(db_[db_[info.decl].module].name), db_[info.decl].name)
                       : parts.empty() ? db_.printer.show(type)
                                       : kindOf(type).str();
    return parts.empty() ? head : fmt::format("{}{}[{}]", info.isSend ? "send " : "", head, llvm::join(parts, ", "));
}

ValueId Query::qualifiedName() { return values_.text(qualified(typeAt(0))); }

ValueId Query::hasDropMethod() { return values_.truth(static_cast<bool>(db_.policies.of(typeAt(0)).dropMethod)); }

ValueId Query::parameterModes() {
    const Type& info = db_[typeAt(0)];
    SmallVector<ValueId> modes;
    for (TypeId parameter : info.kind == TypeKind::Function ? info.parameters() : ArrayRef<TypeId>())
        modes.push_back(
            values_.tuple({values_.truth(db_.types.isInout(parameter)), values_.truth(db_.types.isOwn(parameter))}));
    return tuples({Types::Bool, Types::Bool}, modes);
}

ValueId Query::variants() {
    auto asked = typeAt(0);
    const Type& info = db_[asked];
    bool isDeclared = info.kind == TypeKind::Nominal && db_[info.decl].isDataType() && !db_.library.hasItems(asked) &&
                      info.decl != db_.items.str;
    SmallVector<DeclId, 2> owners;
    if (db_.is(asked, DeclKind::Enum))
        owners = db_[info.decl].members;
    else if (isDeclared || info.kind == TypeKind::Tuple || info.kind == TypeKind::Record)
        owners = {info.decl};
    TypeId fieldType = db_.types.make(TypeKind::Tuple, {Types::I64, db_.library.strType(), Types::I64});
    SmallVector<ValueId> all;
    for (auto [variant, owner] : llvm::enumerate(owners)) {
        SmallVector<ValueId> fields;
        for (auto [index, type] : llvm::enumerate(db_.signatures.fieldTypes(asked, variant))) {
            if (db_[type].hasError && !info.hasError) return {};
            if (db_.blueprints.isBlueprint(asked) && index == db_.blueprints.fieldsOf(owner).size()) break;
            fields.push_back(values_.tuple({id(owner ? db_[owner].members[index] : DeclId()),
                                            values_.text(db_.signatures.fieldName(asked, index, variant)), id(type)}));
        }
        all.push_back(values_.tuple({id(owner), values_.list(fieldType, fields)}));
    }
    return values_.list(db_.types.make(TypeKind::Tuple, {Types::I64, db_.library.listOf(fieldType)}), all);
}

ValueId Query::methods() {
    SmallVector<DeclId> found;
    // What other packages add is left out, so that the answer is the same for all who ask.
    StringRef owner = db_.boundaries().ownerOfHead(typeAt(0));
    for (DeclId provide : db_.provides.forSubject(typeAt(0)))
        if (!db_.signatures.interfaceOf(provide) && db_[db_.signatures.typeOf(provide)].kind != TypeKind::Param &&
            db_.boundaries().ownerOf(provide) == owner &&
            (!db_.boundaries().isOptional(provide) ||
             db_.boundaries().isRequestedFor(provide, db_.modules.entryModule())))
            llvm::copy_if(db_[provide].members, std::back_inserter(found),
                          [&](DeclId member) { return db_[member].kind == DeclKind::Function; });
    return ids(found);
}

ValueId Query::makeType() {
    Type made = db_[typeAt(0)];
    TypeList args = typesIn(argument(1));
    SmallVector<ValueId> names = values_.itemsOf(argument(2));
    bool isNominal = made.kind == TypeKind::Nominal;
    bool takesAnyCount =
        made.kind == TypeKind::Tuple || !names.empty() || (made.kind == TypeKind::Function && !args.empty());
    bool takesSameCount = made.kind == TypeKind::Record || (isNominal && db_[made.decl].isDataType());
    if (!takesAnyCount && (!takesSameCount || args.size() != made.args.size()))
        return refuse(
            fmt::format("`{}` does not take {}", db_.printer.show(typeAt(0)), counted(args.size(), "type argument")));
    if (made.kind == TypeKind::Function) args.push_back(made.row());
    for (auto [position, arg] : llvm::enumerate(args)) {
        bool isKept =
            isNominal ? arg == made.args[position] : made.kind == TypeKind::Function && position + 1 == args.size();
        bool isFree = isNominal && db_[db_[made.decl].generics[position]].modifiers.isPhantom;
        bool isRow = isNominal && db_[db_[made.decl].generics[position]].modifiers.isRow;
        if (!isKept && !isFree && (isRow || !meta_.isTypeOfValues(arg)))
            return refuse(fmt::format("`{}` cannot be part of this type", db_.printer.show(arg)));
    }
    SmallVector<std::pair<StringRef, TypeId>> fields;
    for (auto [name, arg] : llvm::zip(names, args)) {
        if (llvm::is_contained(llvm::make_first_range(fields), values_[name].bytes))
            return refuse(fmt::format("a record has the field `{}` twice", values_[name].bytes));
        fields.emplace_back(values_[name].bytes, arg);
    }
    made.args = args;
    TypeId result = fields.empty() ? db_.types.intern(made) : db_.types.record(fields);
    if (db_[result].isTooLarge())
        return refuse(fmt::format("a type has more than {} parts or {} levels", limits::TypeWeight, limits::TypeDepth));
    Solver solver(db_);
    for (const Obligation& obligation :
         isNominal ? solver.obligationsOf({made.decl, args}, {}) : SmallVector<Obligation>())
        if (solver.solve(obligation.type, obligation.bound) == Verdict::No)
            return refuse(fmt::format("`{}` needs `{}` to be `{}`", db_.printer.show(result),
                                      db_.printer.show(obligation.type), db_.printer.show(obligation.bound)));
    return id(result);
}

ValueId Query::provides() {
    auto asked = typeAt(0);
    auto protocol = declAt(1);
    if (values_[argument(2)].bits != 0) asked = db_.types.substitute(asked, {});
    Solver solver(db_, declAt(3) ? declAt(3) : db_.modules.entryModule());
    TypeId bound = db_.types.substitute(db_.signatures.typeOf(protocol), solver.freshArguments(protocol, {}, {asked}));
    return values_.truth(solver.solve(asked, bound) != Verdict::No);
}

ValueId Query::makeRow() {
    TypeList entries;
    for (TypeId entry : typesIn(argument(0))) {
        if (!db_.is(entry, DeclKind::Service))
            return refuse(fmt::format("`{}` is no service", db_.printer.show(entry)));
        entries.push_back(entry);
    }
    for (TypeId error : typesIn(argument(1))) {
        if (!meta_.isTypeOfValues(error)) return refuse(fmt::format("`{}` cannot be thrown", db_.printer.show(error)));
        entries.push_back(db_.types.make(TypeKind::Throw, error));
    }
    llvm::sort(entries);
    entries.erase(llvm::unique(entries), entries.end());
    return id(db_.types.row(entries));
}

ValueId Query::makeEnum() {
    if (DeclId known = meta_.madeEnums_.lookup(asked_)) return id(db_.signatures.typeOf(known));
    SmallVector<std::pair<StringRef, Declarations::Payload>> variants;
    for (ValueId variant : values_.itemsOf(argument(2))) {
        StringRef name = values_[values_[variant].parts[0]].bytes;
        if (llvm::is_contained(llvm::make_first_range(variants), name))
            return refuse(fmt::format("an enum has the variant `{}` twice", name));
        Declarations::Payload& payload = variants.emplace_back(name, Declarations::Payload()).second;
        for (TypeId type : typesIn(values_[variant].parts[1])) {
            if (!meta_.isTypeOfValues(type) || db_[type].hasParams)
                return refuse(fmt::format("`{}` cannot be part of this type", db_.printer.show(type)));
            payload.emplace_back("", type);
        }
    }
    if (variants.empty()) return id(Types::Never);
    DeclId owner = db_[typeAt(0)].decl;
    DeclId made = meta_.madeEnums_[asked_] = db_.decls.addEnum(
        textAt(1), owner && db_[owner].module ? db_[owner].module : db_.modules.entryModule(), variants);
    NameBuilder origin(textAt(1));
    origin.add(db_.stableNames.of(typeAt(0)));
    for (const auto& [name, payload] : variants) {
        origin.add(name).add(payload.size());
        for (TypeId type : llvm::make_second_range(payload)) origin.add(db_.stableNames.of(type));
    }
    db_.stableNames.nameGenerated(made, std::move(origin));
    meta_.records_[made] = {argument(3), true};
    db_.policies.noteRecord(made);
    return id(db_.signatures.typeOf(made));
}

ValueId Query::providers() {
    auto protocol = declAt(0);
    meta_.listedProtocols.insert(protocol);
    SmallVector<ValueId> found;
    for (DeclId provide : db_.provides.ofInterface(protocol)) {
        DeclId asker = declAt(3) ? declAt(3) : db_.modules.entryModule();
        if (!typeAt(2) && !db_.boundaries().isFoundUnnamed(provide, typeAt(1), asker)) continue;
        Solver solver(db_);
        TypeId interface = db_.signatures.interfaceOf(provide);
        Instance instance{provide, solver.freshArguments(provide, {})};
        TypeId subject = db_.types.substitute(db_.signatures.typeOf(provide), instance.args);
        TypeList args = db_.types.substituteAll(db_[interface].args, instance.args);
        if (args.empty() || !solver.unify(args[0], typeAt(1)) || (typeAt(2) && !solver.unify(subject, typeAt(2))))
            continue;
        auto isMet = [&](const Obligation& obligation) {
            return solver.solve(obligation.type, obligation.bound) != Verdict::No;
        };
        if (!llvm::all_of(solver.obligationsOf(instance, {}), isMet)) continue;
        args.push_back(subject);
        args = solver.resolveAll(args);
        if (llvm::any_of(args, [&](TypeId arg) { return db_[arg].hasVariables || db_[arg].hasError; })) continue;
        found.push_back(values_.tuple({id(args.back()), ids(ArrayRef(args).drop_back()),
                                       values_.truth(db_[db_[interface].args[0]].kind != TypeKind::Param)}));
    }
    return tuples({Types::I64, db_.library.listOf(Types::I64), Types::Bool}, found);
}

ValueId Query::handlerNeeds() {
    auto used = db_.provides.servicesUsedBy(typeAt(0), typeAt(1));
    return used ? ids(*used)
                : refuse(fmt::format("`{}` is no handler of `{}`", db_.printer.show(typeAt(0)),
                                     db_.printer.show(typeAt(1))));
}

} // namespace jade
