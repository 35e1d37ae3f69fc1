// Makes descriptors for the arguments of typefns, and runs the typefns that stand as a type or as a bound.

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"
#include "frontend/meta/access.h"

namespace jade {
namespace {

struct SubjectKind {
    DeclKind kind;
    LibraryItem descriptor;
    StringRef plural;
};

constexpr std::array<SubjectKind, 7> SubjectKinds{{
    {DeclKind::Struct, LibraryItem::StructInfo, "structs"},
    {DeclKind::Enum, LibraryItem::EnumInfo, "enums"},
    {DeclKind::Function, LibraryItem::FunctionInfo, "functions"},
    {DeclKind::Field, LibraryItem::FieldInfo, "fields"},
    {DeclKind::Protocol, LibraryItem::ProtocolInfo, "protocols"},
    {DeclKind::Service, LibraryItem::ServiceInfo, "services"},
    {DeclKind::Struct, LibraryItem::BlueprintInfo, "blueprints"},
}};

} // namespace

bool Meta::isDescriptor(TypeId type) const {
    auto isIt = [&](const SubjectKind& subject) { return db_.is(type, subject.descriptor); };
    return db_.is(type, LibraryItem::TypeDescriptor) || db_.is(type, LibraryItem::VariantInfo) ||
           llvm::any_of(SubjectKinds, isIt);
}

TypeId Meta::descriptorFor(DeclId decl) {
    if (db_[decl].modifiers.isBlueprint) return db_.library.type(LibraryItem::BlueprintInfo);
    DeclKind kind = db_[decl].kind;
    for (const SubjectKind& subject : SubjectKinds)
        if (subject.kind == (kind == DeclKind::Newtype ? DeclKind::Struct : kind))
            return db_.library.type(subject.descriptor);
    return {};
}

TypeId Meta::descriptorFor(TypeId named, TypeId wanted) {
    TypeId own = db_[named].kind == TypeKind::Nominal ? descriptorFor(db_[named].decl) : TypeId();
    bool isOwnByDefault =
        own && db_[db_[named].decl].isInterface() && wanted != db_.library.type(LibraryItem::TypeDescriptor);
    return own && (own == wanted || isOwnByDefault) ? own : db_.library.type(LibraryItem::TypeDescriptor);
}

DeclId Meta::describer(TypeId descriptor) {
    const Decl& decl = db_[db_[descriptor].decl];
    return db_.library.item(db_[decl.module].name, ("describe" + decl.name).str());
}

bool Meta::describesType(TypeId descriptor) { return db_[db_[describer(descriptor)].members[0]].name == "typeId"; }

TypeId Meta::describedBy(ValueId descriptor) const {
    ValueId number = db_.values.fieldOf(db_.values.fieldOf(descriptor, "handle"), "type");
    return numbering.type(static_cast<int64_t>(db_[number].bits));
}

std::string Meta::listSubjects(llvm::function_ref<bool(TypeId)> fits) {
    SmallVector<StringRef> words;
    for (const SubjectKind& subject : SubjectKinds)
        if (fits(db_.library.type(subject.descriptor))) words.push_back(subject.plural);
    if (words.size() < 2) return words.empty() ? "" : words[0].str();
    return fmt::format("{} and {}", llvm::join(ArrayRef(words).drop_back(), ", "), words.back());
}

bool Meta::isTypeOfValues(TypeId type) const {
    const Type& info = db_[type];
    if (info.kind == TypeKind::Nominal) return db_[info.decl].isDataType();
    if (info.kind == TypeKind::Param) return !db_[info.decl].modifiers.isRow;
    return info.kind <= TypeKind::Function || info.kind == TypeKind::Computed;
}

ValueId Meta::argumentFor(TypeId written, TypeId parameter) {
    const Type& info = db_[written];
    TypeId found = info.kind == TypeKind::Value ? db_[ValueId(info.number)].type : descriptorFor(written, parameter);
    if (found != parameter) {
        if (!db_[parameter].hasError)
            db_.report(Diag::TypeMismatch, {}, fmt::format("`{}`", db_.printer.show(parameter)),
                       fmt::format("`{}`", db_.printer.show(info.kind == TypeKind::Value ? found : written)));
        return {};
    }
    if (info.kind == TypeKind::Value) return ValueId(info.number);
    return call({describer(found)},
                db_.values.integer(describesType(found) ? numbering.of(written) : numbering.of(info.decl)));
}

ValueId Meta::applyTypefn(DeclId typefn, ArrayRef<TypeId> args) {
    const Decl& decl = db_[typefn];
    Instance instance{typefn, TypeList(args.take_front(decl.generics.size()))};
    if (decl.kind == DeclKind::Thunk) return valueOf(instance);
    SmallVector<ValueId> arguments;
    for (auto [written, parameter] : llvm::zip(args.drop_front(decl.generics.size()), decl.members))
        arguments.push_back(
            argumentFor(written, db_.types.substitute(db_.signatures.typeOf(parameter), instance.args)));
    return call(instance, arguments);
}

std::optional<bool> Meta::holds(TypeId predicate, TypeId type) {
    DeclId decl = db_[type].decl;
    Because cause(*this, decl ? db_[decl].range : SourceRange(), "needed to know what this provides");
    TypeList args = db_.types.withSubject(type, predicate);
    ValueId answer = applyTypefn(db_[predicate].decl, args);
    return answer ? std::optional(db_[answer].bits != 0) : std::nullopt;
}

TypeId Meta::compute(TypeId computed, DeclId site) {
    const Type& info = db_[computed];
    if (info.hasError) return Types::Error;
    Because cause(*this, blamedFor({}) ? SourceRange() : db_[info.decl].range, "needed for this type");
    ValueId described = applyTypefn(info.decl, info.args);
    if (!described) return Types::Error;
    TypeId type = describedBy(described);
    if (!type)
        db_.report(Diag::MetaFailed, {}, fmt::format("`{}` gives a descriptor of no type", db_.printer.show(computed)));
    if (!type || !access::requireNameable(db_, computed, type, site)) return Types::Error;
    if (db_[type].kind == TypeKind::Row && !db_[type].hasParams) return type;
    // Generic code has been checked on the assumption that it can be copied if the arguments can.
    auto wasTakenAsCopyable = [&] {
        bool isThunk = db_[info.decl].kind == DeclKind::Thunk;
        if (isThunk && !genericTypeThunks.contains(info.decl)) return false;
        for (auto [position, arg] : llvm::enumerate(info.args)) {
            bool isPhantom = isThunk && db_[db_[info.decl].generics[position]].modifiers.isPhantom;
            if (!db_.markers.isCopyable(arg) && (!isPhantom || mentions(info.decl, db_[info.decl].generics[position])))
                return false;
        }
        return true;
    };
    StringRef fault = !isTypeOfValues(type) || db_[type].hasParams ? "is no type of values"
                      : wasTakenAsCopyable() && !db_.markers.isCopyable(type)
                          ? "is not `Copyable`, although its arguments are"
                          : "";
    if (fault.empty()) return type;
    db_.report(Diag::MetaFailed, {},
               fmt::format("`{}` gives `{}`, which {}", db_.printer.show(computed), db_.printer.show(type), fault));
    return Types::Error;
}

} // namespace jade
