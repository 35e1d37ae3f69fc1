// Answers the questions of a `TypeView` from the CompilerDB.

#include "mir/lower/checked_types.h"

namespace jade::mir {
namespace {

class CheckedTypes final : public TypeView {
public:
    explicit CheckedTypes(CompilerDB& db) : TypeView(db.types, db.items), db_(db) {}

    bool isDeclaredInLibrary(TypeId type) const override {
        return db_[type].kind == TypeKind::Nominal && db_.decls.isLibrary(db_[type].decl);
    }

    size_t variantCount(TypeId type) const override { return isEnum(type) ? declOf(type).members.size() : 1; }

    TypeList fieldTypes(TypeId type, unsigned variant) const override {
        TypeKind kind = db_[type].kind;
        bool hasFields = kind == TypeKind::Tuple || kind == TypeKind::Record ||
                         (kind == TypeKind::Nominal && declOf(type).isDataType());
        return hasFields ? db_.signatures.fieldTypes(type, variant) : TypeList();
    }

    uint64_t lengthOf(TypeId array) const override { return db_.library.countOf(db_[array].args[1]).value_or(0); }

    bool isVarField(TypeId type, size_t field) const override {
        return db_[declOf(type).members[field]].modifiers.isVar;
    }
    TypeId genericFormOf(TypeId type) const override { return db_.signatures.typeOf(db_[type].decl); }

    const Policies& policiesOf(TypeId type) const override { return db_.policies.of(type); }
    bool isCopyable(TypeId type) const override { return db_.markers.isCopyable(type); }
    bool isPlainEnum(TypeId type) const override { return db_.markers.has(type, db_.items.plainEnum); }
    bool hasCLayout(TypeId type) const override { return !db_.markers.obstacleToC(type); }
    bool canCrossArena(TypeId type) const override { return !db_.markers.obstacleToPlain(type, true); }
    bool refersToObject(TypeId type) const override { return db_.markers.refersToObject(type); }

    std::string nameOf(TypeId type) const override { return db_.printer.show(type); }

    StringRef variantName(TypeId type, unsigned variant) const override {
        if (!db_[type].decl) return "";
        return isEnum(type) ? db_[declOf(type).members[variant]].name : declOf(type).name;
    }

    StringRef fieldName(TypeId type, size_t field, unsigned variant) const override {
        return db_.signatures.fieldName(type, field, variant);
    }

    StableName stableNameOf(TypeId type) const override { return db_.stableNames.of(type); }
    TypeId withNumber(int64_t number) const override { return db_.meta.numbering.type(number); }
    TypeId tupleOf(ArrayRef<TypeId> items) const override { return db_.types.make(TypeKind::Tuple, items); }

private:
    bool isDeclaredAs(TypeId type, DeclKind kind) const override { return db_.is(type, kind); }
    const Decl& declOf(TypeId type) const { return db_[db_[type].decl]; }

    CompilerDB& db_;
};

} // namespace

std::unique_ptr<const TypeView> viewOfTypes(CompilerDB& db) { return std::make_unique<CheckedTypes>(db); }

} // namespace jade::mir
