// The questions that `jade::meta` puts to the compiler. Types, declarations and values go by their ids.
#include "frontend/base/limits.h"
#include "frontend/db/solver.h"

namespace jade {

class Meta::Query {
public:
    Query(Meta& meta, ValueId question) : meta_(meta), db_(meta.db_), values_(db_.values), question_(question) {}

    ValueId answer(StringRef topic) {
        static constexpr std::array<std::pair<StringRef, ValueId (Query::*)()>, 17> Topics{{
            {"type", &Query::type},
            {"qualifiedName", &Query::qualifiedName},
            {"variants", &Query::variants},
            {"methods", &Query::methods},
            {"makeType", &Query::makeType},
            {"provides", &Query::provides},
            {"declaration", &Query::declaration},
            {"typeOf", &Query::typeOf},
            {"requirements", &Query::requirements},
            {"record", &Query::record},
            {"policies", &Query::policies},
            {"intern", &Query::intern},
            {"value", &Query::value},
            {"valueField", &Query::valueField},
            {"showValue", &Query::showValue},
            {"report", &Query::report},
            {"defer", &Query::defer},
        }};
        for (auto [name, handler] : Topics)
            if (name == topic) return (this->*handler)();
        llvm::report_fatal_error("the compiler knows no topic `" + topic + "`");
    }

private:
    /// The question, or a part of it if it is a tuple.
    ValueId argument(size_t position) const {
        const Value& question = values_[question_];
        return db_[question.type].kind == TypeKind::Tuple ? question.parts[position] : question_;
    }
    template <typename Id> Id idAt(size_t position) const { return Id(values_[argument(position)].bits); }
    StringRef textAt(size_t position) const { return values_[argument(position)].bytes; }
    template <typename Tag> ValueId id(Id<Tag> value) { return values_.integer(value ? int64_t{value.index} : -1); }
    ValueId ids(const auto& all) {
        return values_.list(Types::I64, llvm::to_vector(llvm::map_range(all, [&](auto one) { return id(one); })));
    }
    ValueId refuse(const std::string& reason) {
        db_.report(Diag::MetaFailed, {}, reason);
        return {};
    }

    StringRef kindOf(TypeId type) const {
        const Type& info = db_[type];
        switch (info.kind) {
        case TypeKind::Nominal:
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
        case TypeKind::TagCase: return "tag";
        default: return info.isInteger() ? "integer" : info.isFloat() ? "float" : "other";
        }
    }

    StringRef kindOf(DeclId decl) const {
        DeclKind kind = db_[decl].kind;
        return kind == DeclKind::Struct ? "struct" : kind == DeclKind::Newtype ? "newtype" : db_.describe(decl);
    }

    ValueId type() {
        auto asked = idAt<TypeId>(0);
        const Type& info = db_[asked];
        TypeList arguments(llvm::map_range(info.args, [&](TypeId arg) { return db_.types.withoutInout(arg); }));
        return values_.record(
            {{"kind", values_.text(kindOf(asked))},
             {"name", values_.text(db_.show(asked))},
             {"decl", id(info.kind == TypeKind::Nominal || info.kind == TypeKind::TagCase ? info.decl : DeclId())},
             {"arguments", ids(arguments)}});
    }

    /// It depends on nothing but the names of the modules and declarations.
    std::string qualified(TypeId type) {
        const Type& info = db_[type];
        auto parts = llvm::to_vector(llvm::map_range(info.args, [&](TypeId arg) { return qualified(arg); }));
        if (info.kind == TypeKind::Row) llvm::sort(parts);
        for (auto [part, name] : llvm::zip(parts, info.names)) part = fmt::format("{}: {}", name, part);
        if (info.kind == TypeKind::Inout) return "inout " + parts[0];
        std::string head = info.decl       ? fmt::format("{}::{}", db_[db_[info.decl].module].name, db_[info.decl].name)
                           : parts.empty() ? db_.show(type)
                                           : kindOf(type).str();
        return parts.empty() ? head
                             : fmt::format("{}{}[{}]", info.isSend ? "send " : "", head, llvm::join(parts, ", "));
    }

    ValueId qualifiedName() { return values_.text(qualified(idAt<TypeId>(0))); }

    /// For each, its declaration and the declaration, name and type of each field. What is no enum has one.
    ValueId variants() {
        auto asked = idAt<TypeId>(0);
        const Type& info = db_[asked];
        bool isDeclared = info.kind == TypeKind::Nominal && db_[info.decl].isDataType() &&
                          info.decl != db_.items.list && info.decl != db_.items.str;
        SmallVector<DeclId, 2> owners;
        if (db_.is(asked, DeclKind::Enum))
            owners = db_[info.decl].members;
        else if (isDeclared || info.kind == TypeKind::Tuple || info.kind == TypeKind::Record)
            owners = {info.decl};
        TypeId fieldType = db_.types.make(TypeKind::Tuple, {Types::I64, db_.strType(), Types::I64});
        SmallVector<ValueId> all;
        for (auto [variant, owner] : llvm::enumerate(owners)) {
            SmallVector<ValueId> fields;
            for (auto [index, type] : llvm::enumerate(db_.fieldTypes(asked, variant))) {
                if (db_[type].hasError && !info.hasError) return {};
                fields.push_back(values_.tuple({id(owner ? db_[owner].members[index] : DeclId()),
                                                values_.text(db_.fieldName(asked, index, variant)), id(type)}));
            }
            all.push_back(values_.tuple({id(owner), values_.list(fieldType, fields)}));
        }
        return values_.list(db_.types.make(TypeKind::Tuple, {Types::I64, db_.listOf(fieldType)}), all);
    }

    ValueId methods() {
        SmallVector<DeclId> found;
        for (DeclId provide : db_.providesFor(idAt<TypeId>(0)))
            if (!db_.interfaceOf(provide) && db_[db_.typeOf(provide)].kind != TypeKind::Param)
                llvm::copy_if(db_[provide].members, std::back_inserter(found),
                              [&](DeclId member) { return db_[member].kind == DeclKind::Function; });
        return ids(found);
    }

    /// Takes a type to copy the form of, other arguments for it, and for a record their names.
    ValueId makeType() {
        Type made = db_[idAt<TypeId>(0)];
        TypeList args(
            llvm::map_range(values_.itemsOf(argument(1)), [&](ValueId arg) { return TypeId(values_[arg].bits); }));
        if (made.kind == TypeKind::Function) args.push_back(made.row());
        bool isNominal = made.kind == TypeKind::Nominal;
        bool isOpenEnded =
            made.kind == TypeKind::Tuple || made.kind == TypeKind::Record || made.kind == TypeKind::Function;
        if (!isOpenEnded && (!isNominal || !db_[made.decl].isDataType() || args.size() != made.args.size()))
            return refuse(
                fmt::format("`{}` does not take {}", db_.show(idAt<TypeId>(0)), counted(args.size(), "type argument")));
        for (auto [position, arg] : llvm::enumerate(args)) {
            bool isKept =
                isNominal ? arg == made.args[position] : made.kind == TypeKind::Function && position + 1 == args.size();
            bool isFree = isNominal && db_[db_[made.decl].generics[position]].modifiers.isPhantom;
            bool isRow = isNominal && db_[db_[made.decl].generics[position]].modifiers.isRow;
            if (!isKept && !isFree && (isRow || !meta_.isTypeOfValues(arg)))
                return refuse(fmt::format("`{}` cannot be part of this type", db_.show(arg)));
        }
        SmallVector<std::pair<StringRef, TypeId>> fields;
        for (auto [name, arg] : llvm::zip(values_.itemsOf(argument(2)), args)) {
            if (llvm::is_contained(llvm::make_first_range(fields), values_[name].bytes))
                return refuse(fmt::format("a record has the field `{}` twice", values_[name].bytes));
            fields.emplace_back(values_[name].bytes, arg);
        }
        made.args = args;
        made.names = {};
        TypeId result = fields.empty() ? db_.types.intern(made) : db_.types.record(fields);
        if (db_[result].isTooLarge())
            return refuse(
                fmt::format("a type has more than {} parts or {} levels", limits::TypeWeight, limits::TypeDepth));
        Solver solver(db_);
        for (const Obligation& obligation :
             isNominal ? solver.obligationsOf({made.decl, args}, {}) : SmallVector<Obligation>())
            if (solver.solve(obligation.type, obligation.bound) == Verdict::No)
                return refuse(fmt::format("`{}` needs `{}` to be `{}`", db_.show(result), db_.show(obligation.type),
                                          db_.show(obligation.bound)));
        return id(result);
    }

    /// The third argument says whether type parameters are taken to provide everything.
    ValueId provides() {
        auto asked = idAt<TypeId>(0);
        auto protocol = idAt<DeclId>(1);
        if (values_[argument(2)].bits != 0) asked = db_.types.substitute(asked, {});
        Solver solver(db_);
        TypeId bound = db_.types.substitute(db_.typeOf(protocol), solver.freshArguments(protocol, {}, {asked}));
        return values_.truth(solver.solve(asked, bound) != Verdict::No);
    }

    ValueId declaration() {
        auto asked = idAt<DeclId>(0);
        const Decl& decl = db_[asked];
        auto flag = [&](bool isSet) { return values_.truth(isSet); };
        bool hasValue =
            decl.kind == DeclKind::Function || decl.kind == DeclKind::Field || decl.kind == DeclKind::Parameter;
        return values_.record({{"kind", values_.text(kindOf(asked))},
                               {"name", values_.text(decl.name)},
                               {"module", values_.text(db_[decl.module].name)},
                               {"parent", id(decl.parent)},
                               {"index", values_.integer(decl.index)},
                               {"members", ids(decl.members)},
                               {"generics", ids(decl.generics)},
                               {"hasDefinition", flag(hasValue && db_.definitionOf(asked))},
                               {"isPrivate", flag(decl.modifiers.isPrivate)},
                               {"isVar", flag(decl.modifiers.isVar)},
                               {"isInout", flag(decl.modifiers.isInout)},
                               {"isOwn", flag(decl.modifiers.isOwn)},
                               {"isPhantom", flag(decl.modifiers.isPhantom || decl.modifiers.isRow)}});
    }

    ValueId typeOf() {
        TypeId type = db_.types.withoutInout(db_.typeOf(idAt<DeclId>(0)));
        return db_[type].hasError ? ValueId() : id(type);
    }

    ValueId requirements() {
        auto protocol = idAt<DeclId>(0);
        TypeList all = db_.withRequirements(db_.typeOf(protocol), db_.typeOf(db_[protocol].generics[0]));
        return ids(llvm::map_range(llvm::drop_begin(all), [&](TypeId required) { return db_[required].decl; }));
    }

    ValueId record() { return meta_.recordOf(idAt<DeclId>(0)); }

    ValueId policies() {
        SmallVector<ValueId> all;
        for (NodeId refinement : db_.refinementsOf(idAt<DeclId>(0))) {
            ArrayRef<NodeId> parts = db_[refinement].children;
            if (db_.isPolicy(refinement) && parts.size() == 2)
                all.push_back(values_.tuple({values_.text(db_[parts[0]].text), values_.text(db_[parts[1]].text)}));
        }
        return values_.list(db_.types.make(TypeKind::Tuple, {db_.strType(), db_.strType()}), all);
    }

    ValueId intern() { return id(argument(0)); }
    ValueId value() { return idAt<ValueId>(0); }
    ValueId valueField() { return id(values_.fieldOf(idAt<ValueId>(0), textAt(1))); }
    ValueId showValue() {
        return values_.tuple({values_.text(values_.show(idAt<ValueId>(0))), id(values_[idAt<ValueId>(0)].type)});
    }

    /// An error about the declaration that is being refined stands at that refinement.
    ValueId report() {
        auto subject = idAt<DeclId>(0);
        SourceRange place = subject && !db_.isLibrary(subject) ? db_[subject].range : SourceRange();
        SourceRange cause = meta_.blamedFor({});
        bool isAtCause = !place || llvm::any_of(db_.refinementsOf(subject), [&](NodeId refinement) {
            return db_[refinement].range.begin == cause.begin;
        });
        Diagnostic& error = db_.report(Diag::MetaError, isAtCause ? cause : place, textAt(1));
        if (isAtCause) error.label(place, "declared here");
        for (ValueId note : values_.itemsOf(argument(2))) error.note("{}", values_[note].bytes);
        for (ValueId fix : values_.itemsOf(argument(3))) error.fix("{}", values_[fix].bytes);
        // The last one ends the evaluation.
        return values_[argument(4)].bits != 0 ? ValueId() : values_.tuple({});
    }

    ValueId defer() {
        meta_.deferred_.emplace_back(question_, meta_.blamedFor({}));
        return values_.tuple({});
    }

    Meta& meta_;
    CompilerDB& db_;
    Values& values_;
    ValueId question_;
};

ValueId Meta::answer(ValueId asked) {
    ArrayRef<ValueId> parts = db_[asked].parts;
    return Query(*this, parts[1]).answer(db_[parts[0]].bytes);
}

} // namespace jade
