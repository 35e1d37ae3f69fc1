#pragma once

#include "frontend/db/solver.h"

namespace jade {

/// One question that `jade::meta` puts to the compiler. Types and declarations go by their Numbering, values by
/// their ids, and a place in the source by its two offsets in one number. Each topic's answer is absent after an error.
class Query {
public:
    Query(Meta& meta, ValueId question) : meta_(meta), db_(meta.db_), values_(db_.values), question_(question) {}

    ValueId answer(StringRef topic);

private:
    /// The question, or a part of it if it is a tuple.
    ValueId argument(size_t position) const {
        const Value& question = values_[question_];
        return db_[question.type].kind == TypeKind::Tuple ? question.parts[position] : question_;
    }
    uint64_t numberAt(size_t position) const { return values_[argument(position)].bits; }
    TypeId typeIn(ValueId number) const { return meta_.numbering.type(static_cast<int64_t>(values_[number].bits)); }
    TypeId typeAt(size_t position) const { return typeIn(argument(position)); }
    DeclId declAt(size_t position) const { return meta_.numbering.decl(static_cast<int64_t>(numberAt(position))); }
    ValueId valueAt(size_t position) const { return ValueId(numberAt(position)); }
    StringRef textAt(size_t position) const { return values_[argument(position)].bytes; }
    TypeList typesIn(ValueId list) {
        return TypeList(llvm::map_range(values_.itemsOf(list), [&](ValueId arg) { return typeIn(arg); }));
    }

    ValueId id(TypeId type) { return values_.integer(meta_.numbering.of(type)); }
    ValueId id(DeclId decl) { return values_.integer(meta_.numbering.of(decl)); }
    ValueId id(ValueId value) { return values_.integer(value ? int64_t{value.index} : -1); }
    ValueId ids(const auto& all) {
        return values_.list(Types::I64, llvm::to_vector(llvm::map_range(all, [&](auto one) { return id(one); })));
    }
    ValueId place(SourceRange range) {
        return values_.integer(static_cast<int64_t>(uint64_t{range.begin} << 32 | range.end));
    }
    ValueId tuples(ArrayRef<TypeId> parts, ArrayRef<ValueId> items) {
        return values_.list(db_.types.make(TypeKind::Tuple, parts), items);
    }
    ValueId refuse(const std::string& reason);

    // query_arguments.cpp
    /// `forms` has a letter for each of the first parts of the question, which says what its number has to stand for:
    /// `t` a type, `n` a declared type, `o` a type or none, `l` a list of types, `e` the variants of an enum,
    /// `d` a declaration, `f` a field, `b` a field of a blueprint, `p` a protocol, `v` a value, `s` a place in the
    /// source or 0, and `-` anything.
    bool hasArguments(StringRef forms) const;
    bool fits(ValueId given, char form) const;

    // query_access.cpp
    ValueId declarer();
    ValueId mayName();

    // query_types.cpp
    StringRef kindOf(TypeId type) const;
    std::string qualified(TypeId type);
    ValueId type();
    ValueId qualifiedName();
    ValueId hasDropMethod();
    ValueId variants();
    ValueId methods();
    ValueId makeType();
    ValueId makeRow();
    ValueId makeEnum();
    ValueId provides();
    ValueId providers();
    ValueId handlerNeeds();

    // query_reach.cpp
    ValueId reaches();

    // query_names.cpp
    ValueId texts(ArrayRef<std::string> all);
    ValueId namesWithin();
    ValueId packages();
    ValueId packageFolder();
    ValueId serviceMeant();
    ValueId services();
    ValueId fieldsHolding();
    ValueId isNamed();
    ValueId placeOfText();
    ValueId suggestion();

    // query_packages.cpp
    ValueId dependencies();
    ValueId valueAuthors();
    ValueId suppliedTypes();
    ValueId askingPackage();
    ValueId providingPackages();
    ValueId hasMainFunction();

    // queries.cpp
    StringRef kindOf(DeclId decl) const;
    ValueId declaration();
    ValueId typeOf();
    ValueId requirements();
    ValueId wiring();
    ValueId slotParameters();
    ValueId siblingsUsed();
    ValueId computedFrom();
    ValueId partsEntered();
    ValueId modules();
    ValueId record();
    ValueId policies();
    ValueId intern();
    ValueId remembered();
    ValueId value();
    ValueId valueField();
    ValueId showValue();
    ValueId report();
    ValueId defer();

    Meta& meta_;
    CompilerDB& db_;
    Values& values_;
    ValueId question_;
};

} // namespace jade
