// The private parts of a type: who may reach its fields, and who may build it.

#include "frontend/meta/access.h"

#include "frontend/db/packages.h"

namespace jade::access {
namespace {

/// The engines in `jade::` are trusted as the compiler is. Where they act for a caller, they ask what that may see.
bool isTrusted(const CompilerDB& db, DeclId code) { return db[db[code].module].name.starts_with("jade::"); }

bool dependsOn(const CompilerDB& db, StringRef package, StringRef other) {
    if (package == RootPackage || package == other) return true;
    return llvm::any_of(packagesBelow(db.modules.loader(), package),
                        [&](const Dependency& dependency) { return dependency.package == other; });
}

/// Adds each `P` for which a declaration has the bound `Derives[P]`.
void addDerivedBounds(CompilerDB& db, DeclId decl, SmallVector<DeclId>& protocols) {
    for (DeclId generic : db[decl].generics) {
        for (TypeId bound : db.signatures.boundsOf(generic)) {
            if (!db.is(bound, LibraryItem::Derives) || db[bound].number != 0) continue;
            if (TypeId protocol = db[bound].args[0]; db.is(protocol, DeclKind::Protocol))
                protocols.push_back(db[protocol].decl);
        }
    }
}

/// The protocols that the code helps to derive for a type. It does so if it belongs to the protocol's package and has
/// the bound `Derives[P]`, is a default method of `P`, or is a private function beside such a provide.
SmallVector<DeclId> protocolsDerivedBy(CompilerDB& db, DeclId code, DeclId type) {
    SmallVector<DeclId> protocols;
    addDerivedBounds(db, code, protocols);
    DeclId item = code;
    while (db[item].parent && db[item].parent != db[item].module) item = db[item].parent;
    if (db[item].kind == DeclKind::Protocol) protocols.push_back(item);
    if (db[item].kind == DeclKind::Function && !db[item].modifiers.isPublic)
        for (DeclId neighbour : db[db[item].module].members)
            if (db[neighbour].kind == DeclKind::Provide) addDerivedBounds(db, neighbour, protocols);

    // A package may also say itself how its own types derive the protocol of another.
    TypeId provided = db[item].kind == DeclKind::Provide ? db.signatures.interfaceOf(item) : TypeId();
    llvm::erase_if(protocols, [&](DeclId protocol) {
        bool isOwnProvide = provided && db.is(provided, protocol) && isInSamePackage(db, type, code);
        return !isOwnProvide && !isInSamePackage(db, protocol, code);
    });
    return protocols;
}

/// Whether the declaration of a type lets this code at its private fields and its constructor.
bool isOpenTo(CompilerDB& db, DeclId type, DeclId code) {
    if (db.decls.isInSameModule(type, code) || isTrusted(db, code)) return true;
    if (!db.policies.of(type).hasRecord) return false;
    // After a failure of meta code, there is no need for a further error.
    auto holds = [&](LibraryItem question, ArrayRef<ValueId> arguments) {
        ValueId answer = db.meta.call({db.library.item(question)}, arguments);
        return !answer || db[answer].bits != 0;
    };
    ValueId record = db.meta.recordOf(type);
    for (DeclId protocol : protocolsDerivedBy(db, code, type))
        if (holds(LibraryItem::IsDerived, {record, db.values.integer(db.meta.numbering.of(protocol))})) return true;
    return db.decls.isLibrary(code) && holds(LibraryItem::IsOpenToCodecs, record);
}

/// Says how the declaration of a type can allow what has been refused.
void adviseOpening(CompilerDB& db, Diagnostic& error, DeclId type, DeclId code) {
    StringRef name = db[type].name;
    if (db.decls.isLibrary(type)) {
        error.fix("use the functions that `{}` has", name);
        return;
    }
    error.label(db[type].range, "this declaration has not asked for it");
    if (SmallVector<DeclId> protocols = protocolsDerivedBy(db, code, type); !protocols.empty())
        error.fix("to allow it, add `:> Derive([{}])` to `{}` itself", db[protocols[0]].name, name);
    else if (db.decls.isLibrary(code))
        error.fix("to allow it, add `:> Derive([Serialisable])` to `{}`; that is in `jdl::codec`", name);
    else
        error.fix("to allow it, give this code the bound `Derives[P]` for a protocol `P` of its own package, and add "
                  "`:> Derive([P])` to `{}`",
                  name);
}

DeclId firstPrivateField(const CompilerDB& db, DeclId type, unsigned variant) {
    ArrayRef<DeclId> fields = db[db[type].kind == DeclKind::Enum ? db[type].members[variant] : type].members;
    const auto* found = llvm::find_if(fields, [&](DeclId field) { return db[field].modifiers.isPrivate; });
    return found == fields.end() ? DeclId() : *found;
}

/// Whoever has an enum's type can write its variants bare, so only `Create(Factory)` guards those.
bool isHiddenFrom(CompilerDB& db, DeclId type, DeclId code) {
    return db[type].kind != DeclKind::Enum && !mayUseArgument(db, type, code);
}

bool mayBuild(CompilerDB& db, DeclId type, unsigned variant, DeclId code) {
    // For derived code this is the usual answer, and it spares a search of the type's module.
    if (!db[type].modifiers.isPublic && !protocolsDerivedBy(db, code, type).empty() && isOpenTo(db, type, code))
        return true;
    bool isGuarded = db.policies.of(type).isFactory || firstPrivateField(db, type, variant);
    return (!isGuarded && !isHiddenFrom(db, type, code)) || isOpenTo(db, type, code);
}

/// Whether a value of the type holds no code, and nothing of the program's that this code could not have built.
bool isPlainData(CompilerDB& db, TypeId type, DeclId code, DenseSet<DeclId>& visited) {
    const Type& info = db[type];
    auto arePlain = [&](ArrayRef<TypeId> parts) {
        return llvm::all_of(parts, [&](TypeId part) { return isPlainData(db, part, code, visited); });
    };
    if (info.kind == TypeKind::Function || info.kind == TypeKind::Dyn || !arePlain(info.args)) return false;
    if (info.kind != TypeKind::Nominal || db.decls.isLibrary(info.decl) || !db[info.decl].isDataType()) return true;
    if (!visited.insert(info.decl).second) return true;
    unsigned variantCount = db.is(type, DeclKind::Enum) ? db[info.decl].members.size() : 1;
    return llvm::all_of(llvm::seq(variantCount), [&](unsigned variant) {
        return mayBuild(db, info.decl, variant, code) && arePlain(db.signatures.fieldTypes(type, variant));
    });
}

} // namespace

bool mayUseArgument(CompilerDB& db, DeclId type, DeclId code) {
    if (mayName(db, type, code)) return true;
    if (db.decls.isLibrary(type)) return db.decls.isLibrary(code);
    if (isTrusted(db, code)) return true;
    if (!db.decls.isLibrary(code) && !dependsOn(db, packageOf(db, type), packageOf(db, code))) return false;
    return !isExposedUnasked(db, type, code);
}

DeclId declarerOf(const CompilerDB& db, DeclId type, DeclId field) {
    auto hasField = [&](DeclId base) { return base && db[field].index < db.blueprints.fieldsOf(base).size(); };
    while (hasField(db.blueprints.baseOf(type))) type = db.blueprints.baseOf(type);
    return type;
}

bool mayReach(CompilerDB& db, DeclId type, DeclId field, DeclId code) {
    if (!field || db.decls.isVisible(field, code)) return true;
    // A blueprint is declared so that the library's engines run it.
    if (db[type].modifiers.isBlueprint && db.decls.isLibrary(code) && protocolsDerivedBy(db, code, type).empty())
        return true;
    return isOpenTo(db, declarerOf(db, type, field), code);
}

bool requireReach(CompilerDB& db, DeclId type, DeclId field, DeclId code, SourceRange range) {
    if (mayReach(db, type, field, code)) return true;
    DeclId declarer = declarerOf(db, type, field);
    Diagnostic& error = db.report(Diag::ClosedField, range, db[field].name, db[declarer].name)
                            .note("it is private to the module `{}`", db[db[field].module].name);
    adviseOpening(db, error, declarer, code);
    if (!db.decls.isLibrary(code)) error.fix("or leave out the fields for which `field.isPrivate` holds");
    return false;
}

bool requireConstruction(CompilerDB& db, TypeId type, unsigned variant, DeclId code, SourceRange range) {
    if (db[type].kind != TypeKind::Nominal) return true;
    DeclId decl = db[type].decl;
    if (mayBuild(db, decl, variant, code)) return true;
    if (isHiddenFrom(db, decl, code)) return requireArgument(db, type, code, range);

    Diagnostic& error = db.report(Diag::ClosedConstructor, range, db.printer.show(type));
    StringRef module = db[db[decl].module].name;
    if (db.policies.of(decl).isFactory)
        error.note("it is declared `:> Create(Factory)`, so only the module `{}` makes one", module);
    else
        error.note("its field `{}` is private to the module `{}`", db[firstPrivateField(db, decl, variant)].name,
                   module);
    adviseOpening(db, error, decl, code);
    return false;
}

bool requireDefault(CompilerDB& db, TypeId type, unsigned variant, TypeId held, DeclId code, SourceRange range) {
    DenseSet<DeclId> visited;
    if (mayBuild(db, db[type].decl, variant, code) || isPlainData(db, held, code, visited)) return true;
    Diagnostic& error =
        db.report(Diag::ClosedConstructor, range, db.printer.show(type))
            .note("so it does not get the default of a field either, which is a `{}`", db.printer.show(held));
    adviseOpening(db, error, db[type].decl, code);
    return false;
}

} // namespace jade::access
