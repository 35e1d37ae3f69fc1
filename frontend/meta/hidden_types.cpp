// Types that a module cannot name: those that are not `pub`, and those that the rings keep inside the library.
//
// A descriptor may describe any type, so the check stands where a descriptor becomes a type again:
//
//     type Inner = FieldType[Vault, "key"]     // refused if this module could not have written the field's type
//
// Generic code may also name the types that its arguments show openly, since it could get those by inference.

#include "frontend/db/packages.h"
#include "frontend/meta/access.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/SetVector.h>

namespace jade::access {
namespace {

using DeclSet = llvm::SetVector<DeclId>;

/// Whether a module of the library that programs may import passes this type on with `pub import`.
bool isPassedOnByLibrary(CompilerDB& db, DeclId type) {
    auto passesOn = [&](NodeId item) {
        auto import = db.tree.tryAs<ast::Import>(item);
        if (!import || !import->modifiers.isPublic) return false;
        auto isIt = [&](NodeId name) { return db[db.tree.as<ast::ImportedName>(name).name].text == db[type].name; };
        return llvm::any_of(import->names, isIt) && db.modules.pathAt(import->path) == db[db[type].module].name;
    };
    return llvm::any_of(db.decls.ids(), [&](DeclId module) {
        return db[module].module == module && db[module].name.starts_with("jdl::") &&
               llvm::any_of(db.modules.syntaxOf(module).items, passesOn) &&
               db.library.ringObstacle("app", db[module].name).empty();
    });
}

/// Whether the type's module has a `pub type Shown = Hidden` for it. This goes by the syntax, since resolving the alias
/// may be what has led here.
bool hasPublicAlias(const CompilerDB& db, DeclId type) {
    return llvm::any_of(db[db[type].module].members, [&](DeclId alias) {
        if (db[alias].kind != DeclKind::Alias || !db[alias].modifiers.isPublic) return false;
        return db[ast::splitBracket(db.tree, db.decls.definitionOf(alias)).head].text == db[type].name;
    });
}

/// Adds the declarations that would have to be named to write a type.
void addPartsOf(const CompilerDB& db, TypeId type, DeclSet& parts) {
    const Type& info = db[type];
    if (info.kind == TypeKind::Nominal) parts.insert(info.decl);
    if (info.kind == TypeKind::TagCase) parts.insert(db[info.decl].parent);
    for (TypeId arg : info.args) addPartsOf(db, arg, parts);
}

/// Adds the parts that the caller of a typefn of the library must be able to name: the outermost part of the result,
/// and each type that it has passed as a descriptor. The typefn may wrap any other type of the program in types of its
/// own.
void addPartsChosenByCaller(const CompilerDB& db, TypeId computed, TypeId result, DeclSet& parts) {
    if (db[result].kind == TypeKind::Nominal) parts.insert(db[result].decl);
    for (TypeId arg : db[computed].args) {
        if (db[arg].kind != TypeKind::Value) continue;
        ValueId value(db[arg].number);
        if (!db.is(db[value].type, LibraryItem::TypeDescriptor)) continue;
        if (TypeId described = db.meta.describedBy(value)) addPartsOf(db, described, parts);
    }
}

/// Finds the types that some type arguments show to generic code: those in their fields, methods and labels, and so on.
class ShownTypes {
public:
    ShownTypes(CompilerDB& db, DeclId code, DeclSet roots) : db_(db), code_(code), shown_(std::move(roots)) {}

    /// Fields nearly always decide, and looking at methods and labels can mean checking more of the program.
    bool contains(DeclId type) {
        while (!shown_.contains(type) && describedCount_ < shown_.size()) {
            if (openedCount_ < shown_.size())
                addFieldsOf(shown_[openedCount_++]);
            else
                addMethodsAndLabelsOf(shown_[describedCount_++]);
        }
        return shown_.contains(type);
    }

private:
    void addFieldsOf(DeclId type) {
        if (!db_[type].isDataType()) return;
        bool isEnum = db_[type].kind == DeclKind::Enum;
        for (DeclId variant : isEnum ? ArrayRef(db_[type].members) : ArrayRef(type))
            for (DeclId field : db_[variant].members)
                if (mayReach(db_, type, field, code_)) addPartsOf(db_, db_.signatures.typeOf(field), shown_);
    }

    void addMethodsAndLabelsOf(DeclId type) {
        if (db_.decls.isLibrary(type) || (!db_[type].isDataType() && !db_[type].isInterface())) return;
        auto members = db_[type].members;
        if (db_[type].isDataType())
            for (DeclId provide : db_.provides.forSubject(db_.signatures.typeOf(type)))
                if (isInSamePackage(db_, provide, type)) llvm::append_range(members, db_[provide].members);
        members.push_back(type);
        for (DeclId member : members) {
            if (!db_.decls.isVisible(member, code_)) continue;
            if (db_[member].kind == DeclKind::Function) addPartsOf(db_, db_.signatures.typeOf(member), shown_);
            if (!db_.decls.refinementsOf(member).empty()) addDescribedIn(db_.meta.recordOf(member), member);
        }
    }

    /// A label can hold any descriptor, so it shows only those types that its declaration could have named.
    void addDescribedIn(ValueId value, DeclId labelled) {
        if (!value || !visitedValues_.insert({value, labelled}).second) return;
        auto numberIn = [&](ValueId whole, StringRef field) { return db_[db_.values.fieldOf(whole, field)].bits; };
        DeclSet parts;
        if (db_.is(db_[value].type, LibraryItem::MetaValue)) {
            ValueId held(numberIn(value, "id"));
            addPartsOf(db_, db_[held].type, parts);
            addDescribedIn(held, labelled);
        } else if (db_.is(db_[value].type, LibraryItem::TypeDescriptor)) {
            if (TypeId described = db_.meta.describedBy(value)) addPartsOf(db_, described, parts);
        } else {
            for (ValueId part : db_[value].parts) addDescribedIn(part, labelled);
        }
        for (DeclId part : parts)
            if (mayName(db_, part, labelled)) shown_.insert(part);
    }

    CompilerDB& db_;
    DeclId code_;
    DeclSet shown_;
    DenseSet<std::pair<ValueId, DeclId>> visitedValues_;
    /// How many of `shown_` have had their fields added, and how many their methods and labels.
    size_t openedCount_ = 0;
    size_t describedCount_ = 0;
};

Diagnostic& reportHidden(CompilerDB& db, DeclId type, SourceRange range) {
    Diagnostic& error = db.report(Diag::HiddenType, range, db[type].name);
    StringRef module = db[db[type].module].name;
    if (db.decls.isLibrary(type))
        return error.note("it is internal to the standard library's module `{}`", module)
            .fix("use what `jdl::` exports");
    return error.label(db[type].range, "declared here")
        .note("it is private to the module `{}`", module)
        .fix("to allow it, write `pub` before its declaration");
}

} // namespace

bool mayName(CompilerDB& db, DeclId type, DeclId code) {
    const Decl& decl = db[type];
    if (db.decls.isInSameModule(type, code)) return true;
    // An enum that meta code has made has no name to guard.
    if (decl.kind == DeclKind::Enum && !decl.range) return true;
    if (!decl.modifiers.isPublic) return hasPublicAlias(db, type);
    StringRef module = db[decl.module].name;
    // The compiler itself writes `Slot` and `Running` into the type of each slot.
    if (module == "jade::blueprints::running" || db.decls.isLibrary(code)) return true;
    return db.library.ringObstacle(db[db[code].module].name, module).empty() || isPassedOnByLibrary(db, type);
}

bool requireArgument(CompilerDB& db, TypeId type, DeclId code, SourceRange range) {
    if (db[type].kind != TypeKind::Nominal || mayUseArgument(db, db[type].decl, code)) return true;
    reportHidden(db, db[type].decl, range)
        .note("a type parameter stands for it, but its own module has not passed it to this code");
    return false;
}

bool requireNameable(CompilerDB& db, TypeId computed, TypeId result, DeclId site) {
    DeclId code = db[computed].decl;
    DeclSet parts;
    if (!db.decls.isLibrary(code))
        addPartsOf(db, result, parts);
    else if (site && !db.decls.isLibrary(site))
        addPartsChosenByCaller(db, computed, result, parts);

    DeclSet written;
    for (TypeId arg : db[computed].args) addPartsOf(db, arg, written);
    DeclId asker = site ? site : code;
    bool isGeneric = !site || db.decls.hasTypeParameters(site);
    ShownTypes shown(db, asker, isGeneric ? written : DeclSet());
    for (DeclId part : parts) {
        if (written.contains(part) || mayName(db, part, asker) ||
            (!db.decls.isLibrary(code) && mayName(db, part, code)) || shown.contains(part))
            continue;
        reportHidden(db, part, {}).note("a descriptor does not make a type public");
        return false;
    }
    return true;
}

} // namespace jade::access
