// The rule that no package changes what another package's code means, unless that code names it.
//
// Provides are in one index for the whole program. This class says which of them a piece of code may see. Its answers
// follow from who has written a provide and from the imports of the code that asks, and not from the order of loading.
//
// The *owner* of a declaration is its package, with one exception. A library that is checked by itself has two owners:
// its tests are the program, and the rest is treated like a dependency of that program.
//
// A provide is *optional* if a program can have the types in its header without loading its module. Any third package
// may load that module, so being loaded must not be enough to change a meaning.

#pragma once

#include "frontend/db/compiler_db.h"

#include <llvm/ADT/StringSet.h>

namespace jade {
namespace ast {
struct Import;
}

class Boundaries {
public:
    /// The part of a provide's header that belongs to the provide's owner.
    enum class Anchor : uint8_t {
        /// The protocol or service, or the outermost part of the subject: `provide Display for Own[T]`.
        Head,
        /// A type further inside, with no type parameter before it: `provide Mul[Own] for f64`.
        Argument,
        /// A type further inside, after a type parameter. Two packages could both write such a provide for one type.
        LateArgument,
        None,
    };

    /// How a provide of a protocol or service takes part in the search for one.
    enum class Sight : uint8_t {
        Visible,
        /// The provide is used to infer unknown types only if no visible provide fits.
        LastResort,
        Hidden,
    };

    explicit Boundaries(CompilerDB& db) : db_(db) {}

    StringRef ownerOf(DeclId decl);
    /// The owner of a type's outermost part. That of tuples, functions and numbers is the standard library.
    StringRef ownerOfHead(TypeId type);
    /// Whether a declaration belongs to the program, which may provide anything for anything.
    bool isInProgram(DeclId decl);
    /// Whether the code in `scope` counts `decl` as its own. A library's tests count the library as their own.
    bool isOwn(DeclId decl, DeclId scope);
    /// Whether any part of a type is declared by this owner.
    bool mentions(TypeId type, StringRef owner);

    Anchor anchorOf(DeclId provide);
    /// How a provide takes part in the question whether `type` provides `bound`. `bound` is absent in a search for a
    /// member. `scope` is the code that asks, if any. `isSpecialised` says that the program may have chosen the types
    /// that this code sees.
    Sight sightOf(DeclId provide, TypeId type, TypeId bound, DeclId scope, bool isSpecialised);

    /// Whether code that looks for any provider for `type`, such as the engine of a blueprint, may find this provide.
    bool isFoundUnnamed(DeclId provide, TypeId type, DeclId scope);

    /// Whether the imports of the module of `scope` lead to the module of `decl`.
    bool imports(DeclId scope, DeclId decl);
    /// Whether the module of `decl` is part of every program that has the module of `other`.
    bool comesWith(DeclId decl, DeclId other);
    /// Whether the code in `scope` has asked for the module of `decl`: it comes with that code, or that code's package
    /// or the program imports it. What a dependency passes on by `pub import` does not count.
    bool isRequestedFor(DeclId decl, DeclId scope);
    /// Whether a program can have the types in a provide's header without loading the provide's module.
    bool isOptional(DeclId provide);
    /// An import by which some package uses the package of `decl` without asking for the module of `decl`. Absent if
    /// there is none, or if the program has asked for that module.
    SourceRange importThatLeavesOut(DeclId decl);
    /// The imports by which dependencies load modules of the program that the program would not load by itself.
    SmallVector<std::pair<SourceRange, std::string>> importsThatExtendProgram();
    /// Whether the module of `scope` has imported this member by its name, to prefer it to others of that name.
    bool hasChosen(DeclId scope, DeclId member);
    /// A member of this name that code gets by importing the module, for `import package::{member}`.
    DeclId memberOfferedBy(DeclId module, StringRef name);
    /// Whether importing the module makes any provide of a dependency visible.
    bool offersProvides(DeclId module);
    /// What the code in `scope` has to write after `import` to see `decl`. Empty if the package of `scope` does not
    /// depend on that of `decl`.
    std::string importPathOf(DeclId decl, DeclId scope);

private:
    /// The paths of modules. A module that the REPL reads again keeps its path.
    using ModuleSet = llvm::StringSet<>;

    bool isRootALibrary();
    void forEachImport(StringRef module, llvm::function_ref<void(const ast::Import& import, StringRef target)> visit);
    void forEachImportSeenBy(DeclId scope, llvm::function_ref<void(const ast::Import& import, StringRef target)> visit);
    const ModuleSet& companionsOf(StringRef module);
    void addImportedWithinPackage(StringRef module, ModuleSet& found);
    const ModuleSet& offeredBy(StringRef module);
    void addRequestsOf(StringRef module, ModuleSet& requests);
    const ModuleSet& requestsOfProgram();
    bool comesWithPartOf(DeclId provide, TypeId type);
    SmallVector<DeclId> declarationsOfferedBy(DeclId module);
    Anchor firstOwnedPart(TypeId type, StringRef owner, bool& isAfterParameter);

    CompilerDB& db_;
    std::optional<bool> isRootALibrary_;
    DenseMap<DeclId, StringRef> owners_;
    DenseMap<DeclId, Anchor> anchors_;
    llvm::StringMap<ModuleSet> companions_;
    llvm::StringMap<ModuleSet> offered_;
    /// For each module that has asked: the modules that its imports lead to.
    DenseMap<DeclId, ModuleSet> imported_;
    /// For each module of a library that has asked: the modules that its companions import, with their companions.
    DenseMap<DeclId, ModuleSet> requests_;
    std::optional<ModuleSet> requestsOfProgram_;
    DenseMap<DeclId, bool> isOptional_;
};

} // namespace jade
