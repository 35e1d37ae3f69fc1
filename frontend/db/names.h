// Name lookup: which declaration a name or a path means. The variables of a body are the checker's business.
//
// A name is looked for among the generics in scope, the module's own items and imports, earlier inputs of the REPL, the
// prelude, and the built-in names, in that order. An imported name is resolved when it is first used.
#pragma once

#include "frontend/db/decl.h"

#include <llvm/ADT/StringMap.h>

namespace jade {

class NameLookup {
public:
    explicit NameLookup(CompilerDB& db);

    /// What a name means inside the declaration `scope`. Absent, without an error, if it means nothing.
    DeclId lookup(DeclId scope, StringRef name);
    /// What a Name or Path node means. If that is nothing, reports it and gives `Declarations::Broken`. `others` are
    /// further names for the error to suggest.
    DeclId resolve(NodeId node, DeclId scope, ArrayRef<StringRef> others = {});
    /// The names that `lookup` could find in `scope`.
    SmallVector<StringRef> visibleNames(DeclId scope) const;
    /// The names that other modules may import from this one.
    SmallVector<StringRef> exportedNames(DeclId module) const;
    /// Each name that a module declares or imports, with its meaning.
    SmallVector<std::pair<StringRef, DeclId>> meaningsIn(DeclId module);
    /// Records in `Mentions` that the name at `range` means `decl`, unless that is absent or broken. Gives `decl`.
    DeclId mention(SourceRange range, DeclId decl, bool isLabel = false);
    /// Resolves a module's imports, and warns of the imports and private items that nothing has used.
    void checkModule(DeclId module);

    // For `Modules`, as it loads.

    void addModule(DeclId module) { scopes_.try_emplace(module); }
    /// Binds the name of an item in its module.
    void bindItem(DeclId item);
    /// Binds the names that an Import node brings into `module`. `imported` is the module that they come from. With
    /// `loadsOnUse`, that is not loaded yet, and will be when one of the names is used.
    void bindImport(DeclId module, NodeId node, DeclId imported, bool loadsOnUse);
    /// Gives `module` all the names of `source` that it lacks.
    void copyNames(DeclId source, DeclId module);
    /// Has every module see a declaration without an import, as with `Some` and `None`.
    void addBuiltin(DeclId decl);

private:
    /// A name at the top of a module: that of an item, or an imported one.
    struct Binding {
        /// Absent until an imported name is resolved.
        DeclId decl;
        SourceRange range;
        bool isPublic = false;
        bool isUsed = false;
        bool isImport = false;
        /// The module that an unresolved name comes from. It is cleared as resolving begins, which exposes a cycle.
        DeclId origin;
        /// The name in that module.
        NodeId originalName;
        /// The path of that module, while it is not loaded.
        NodeId path;
    };

    void bind(DeclId module, StringRef name, Binding binding);
    DeclId resolveBinding(Binding& binding);
    DeclId resolveExport(DeclId module, NodeId name, bool mayBeMember = false);
    void reportUnknown(const Node& name, bool startsPath, DeclId scope, ArrayRef<StringRef> others);
    bool isMember(DeclId decl) const;

    CompilerDB& db_;
    /// The names of each module. Resolving one may load further modules, so this is a map whose values do not move.
    std::unordered_map<DeclId, llvm::StringMap<Binding>> scopes_;
    llvm::StringMap<DeclId> builtins_;
};

} // namespace jade
