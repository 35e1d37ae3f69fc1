// Translates between the compiler's ids and the numbers that meta code holds in its descriptors.
#pragma once

#include "frontend/db/decl.h"

namespace jade {

class CompilerDB;

/// The numbers by which JDL code knows types and declarations. They are frozen into programs, so they follow from
/// names, not from the order of loading: then an edit leaves other code as it was, and in the build cache.
/// Each is 62 bits of a stable name, and -1 stands for none.
class Numbering {
public:
    explicit Numbering(CompilerDB& db) : db_(db) {}

    int64_t of(TypeId type);
    int64_t of(DeclId decl);
    /// Both are absent for a number that has not been given out.
    TypeId type(int64_t number) const { return types_.find(number); }
    DeclId decl(int64_t number) const { return decls_.find(number); }

private:
    template <typename Id> struct Table {
        DenseMap<Id, int64_t> numbers;
        DenseMap<int64_t, Id> ids;

        int64_t add(Id id, uint64_t hash);
        /// The map reserves some keys outside this range for itself.
        Id find(int64_t number) const { return number >= 0 && number < INT64_MAX - 1 ? ids.lookup(number) : Id(); }
    };

    CompilerDB& db_;
    Table<TypeId> types_;
    Table<DeclId> decls_;
};

} // namespace jade
