// Ids such as TypeId follow from the order in which the compiler meets things, so they differ from build to build.
// Whatever reaches machine code or the build cache uses a *stable name* instead: a hash of the names in the source.
#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/values.h"

namespace jade {

class CompilerDB;

using Hash = std::pair<uint64_t, uint64_t>;

struct StableName {
    Hash hash;
    /// A bit for each module of the program or of a package that is part of the name. Several modules share each bit.
    uint64_t modules = 0;

    /// Any other name means the same in every program.
    bool namesProgram() const { return modules != 0; }
    explicit operator bool() const { return hash != Hash(); }
};

/// Makes a stable name from its parts.
class NameBuilder {
public:
    explicit NameBuilder(StringRef kind) { add(kind); }

    NameBuilder& add(uint64_t word);
    NameBuilder& add(StringRef text);
    NameBuilder& add(const StableName& part);
    StableName finish() const;

private:
    SmallVector<uint64_t, 16> words_;
    uint64_t modules_ = 0;
};

class StableNames {
public:
    explicit StableNames(const CompilerDB& db) : db_(db) {}

    StableName of(DeclId decl);
    StableName of(TypeId type);
    StableName of(ValueId value);
    StableName of(const Instance& instance);

    /// Names a declaration that the compiler has just made. `origin` is what it was made from. Declarations of one
    /// origin are told apart by their order.
    void nameGenerated(DeclId decl, NameBuilder origin);
    /// The same for one that is made while code is checked with the given type arguments.
    void nameGeneratedInCode(DeclId decl, ArrayRef<TypeId> typeArguments);

    /// Orders two types of one kind by their declarations or values alone, without their arguments.
    std::strong_ordering compareHeads(TypeId a, TypeId b);

private:
    void nameProvidesOf(DeclId module);

    const CompilerDB& db_;
    DenseMap<DeclId, StableName> decls_;
    /// By TypeId. Empty for a type that nobody has asked about.
    std::vector<StableName> types_;
    DenseMap<Hash, uint32_t> countsByOrigin_;
};

} // namespace jade
