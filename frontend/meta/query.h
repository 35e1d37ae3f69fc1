// Answers the questions of meta code. questions.def lists them, and says what each takes and gives.
#pragma once

#include "frontend/db/solver.h"
#include "frontend/meta/questions.h"

namespace jade {

/// The library's modules that need no privilege, and that programs cannot import.
constexpr StringRef LibraryInternals = "jdl::internal";

/// One question, with its arguments. Types and declarations go by their Numbering, values by their ids, and a place in
/// the source by its two offsets in one number.
class Query {
public:
    Query(Meta& meta, ValueId asked) : meta_(meta), db_(meta.db_), values_(db_.values), asked_(asked) {}

    /// Absent after an error.
    ValueId answer();

private:
    // Reading the arguments.
    ValueId argument(size_t position) const { return values_[asked_].parts[position + 1]; }
    uint64_t numberAt(size_t position) const { return values_[argument(position)].bits; }
    TypeId typeIn(ValueId number) const { return meta_.numbering.type(static_cast<int64_t>(values_[number].bits)); }
    TypeId typeAt(size_t position) const { return typeIn(argument(position)); }
    DeclId declAt(size_t position) const { return meta_.numbering.decl(static_cast<int64_t>(numberAt(position))); }
    ValueId valueAt(size_t position) const { return ValueId(numberAt(position)); }
    StringRef textAt(size_t position) const { return values_[argument(position)].bytes; }
    TypeList typesIn(ValueId list) {
        return TypeList(llvm::map_range(values_.itemsOf(list), [&](ValueId arg) { return typeIn(arg); }));
    }

    // Making the answer.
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
    ValueId texts(ArrayRef<std::string> all);
    /// Reports that the question has no answer. Gives an absent value.
    ValueId refuse(const std::string& reason);

    /// Whether the numbers in an argument stand for what they have to.
    bool fits(ValueId given, questions::Check check) const;
    /// The word by which the library knows the kind of a type or declaration.
    StringRef kindOf(TypeId type) const;
    StringRef kindOf(DeclId decl) const;
    std::string qualified(TypeId type);

    // One method for each question.
#define JADE_QUESTION(name, ...) ValueId name();
#include "frontend/meta/questions.def"

    Meta& meta_;
    CompilerDB& db_;
    Values& values_;
    /// The tuple of the question's position and its arguments.
    ValueId asked_;
};

} // namespace jade
