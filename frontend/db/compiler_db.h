#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/mentions.h"
#include "frontend/db/stable_names.h"
#include "frontend/diagnostics/diagnostics.h"
#include "frontend/frozen/library_reads.h"

#include <llvm/ADT/StringMap.h>

#include "frontend/db/values.h"
#include "frontend/meta/meta.h"
#include <expected>
#include <map>
#include <memory>

namespace jade {

struct Body;
class Boundaries;
class Inputs;

/// Those of the program and of its dependencies start with `app::` or with the name of their package.
inline bool isStandardModule(StringRef path) {
    return path.starts_with("jade::") || path.starts_with("jdl::") || !path.contains(':');
}

/// What a manifest allows a dependency to ask for. The front end only hands it to the library, which judges requests.
struct AllowList {
    /// `csv: read data` has the package `csv`, the verb `read` and the subject `data`. Only the verb is never empty.
    struct Entry {
        std::string package, verb, subject;
    };

    std::vector<Entry> entries;
    /// For an error that shows a longer list: how to edit the manifest, and what stands around `allow = [...]` there.
    std::string instruction, textBefore, textAfter;
    /// `jadec describe` only warns of what the list lacks, so that one can look at a request before allowing it.
    bool isEnforced = true;
};

/// A package that another may import.
struct Dependency {
    /// What those imports start with.
    std::string name;
    /// What its modules' paths start with in the whole program. That is the same, unless two names have clashed.
    std::string package;
    std::string folder;
    AllowList allowList;
};

/// Where modules come from. The front end does no I/O of its own.
class ModuleLoader {
public:
    virtual ~ModuleLoader() = default;
    /// The file of a module such as `app::store::users`, or why there is none.
    virtual std::expected<SourceFile, std::string> load(StringRef modulePath) = 0;
    virtual bool exists(StringRef modulePath) const = 0;
    /// Those of a package or, with an empty name, of the program; or why they are not known.
    virtual std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const = 0;
    /// The sorted names of the modules and folders directly within a namespace, such as `app` or `jdl::http`.
    virtual std::vector<std::string> namesWithin(StringRef /*space*/) const { return {}; }
    /// The absolute path of the folder of `app::`, without symbolic links. Empty if there is none.
    virtual std::string realProgramFolder() const { return ""; }
};

/// Everything that is known about one program. Each question is answered when it is first asked, and only once.
class CompilerDB {
public:
    explicit CompilerDB(ModuleLoader& loader);
    ~CompilerDB();

    Sources sources;
    SyntaxTree tree;
    Diagnostics diagnostics;
    Types types;
    Values values{*this};
    StableNames stableNames{*this};
    LanguageItems items;
    Meta meta{*this};
    Mentions mentions;
    LibraryReads libraryReads;
    /// Null unless the program grows at a prompt.
    Inputs* inputs = nullptr;

    const Decl& operator[](DeclId id) const { return decls_[id]; }
    const Type& operator[](TypeId id) const { return types[id]; }
    const Node& operator[](NodeId id) const { return tree[id]; }
    const Value& operator[](ValueId id) const { return values[id]; }
    /// Those that are there now. More come with each library module and each piece of meta code.
    auto decls() const { return decls_.ids(); }
    size_t declCount() const { return decls_.size(); }
    template <typename... Args> Diagnostic& report(Diag kind, SourceRange range, const Args&... args) {
        return meta.withCauses(diagnostics.report(kind, meta.blamedFor(range), args...), range);
    }

    // modules.cpp
    /// Reads the entry file, the prelude and what they import. False if the standard library is unusable.
    /// Where the library imports names, their module is read only when one of them is used.
    /// With `tests`, those modules are read too, and the program is one that runs all tests.
    bool load(StringRef entryPath, SourceFile entry, std::optional<ArrayRef<std::string>> tests = std::nullopt);
    ModuleLoader& loader() const {
        libraryReads.noteOpenList();
        return *loader_;
    }
    /// For a CompilerDB that outlives its first loader, as one with only the library does.
    void replaceLoader(ModuleLoader* loader) { loader_ = loader; }
    DeclId entryModule() const { return entry_; }
    FileId entryFile() const { return modules_.at(entry_).file; }
    const ParsedFile& syntaxOf(DeclId module) const { return modules_.at(module).syntax; }
    bool isLibrary(DeclId decl) const { return isStandardModule(decls_[decls_[decl].module].name); }
    bool isForTests() const { return isForTests_; }
    /// Absent unless it has been loaded.
    DeclId moduleNamed(StringRef path) const { return modulesByPath_.lookup(path); }
    FileId fileOf(DeclId module) const { return modules_.at(module).file; }
    SmallVector<DeclId> programModules() const;
    /// The modules that one of the program's modules imports.
    SmallVector<DeclId> importsOf(DeclId module) const;
    std::optional<Intrinsic> intrinsicOf(DeclId function) const;
    /// Adds a declaration that has no name in any scope.
    DeclId addUnnamed(Decl decl) { return decls_.add(std::move(decl)); }

    /// Which provides and members the code of each package may see.
    Boundaries& boundaries() { return *boundaries_; }

    /// The module that the path of an import means.
    std::string pathAt(NodeId path) const;

    // language_items.cpp

    /// The entry file's `main`, if it has one.
    DeclId mainFunction() const;
    /// Whether it is that `main`, or the `main` of a file that is imported here and an entry file elsewhere.
    bool isMain(DeclId decl) const;
    /// The entry file's `Main`, if it has one.
    DeclId mainBlueprint() const;
    /// What the program calls in the default root context. Absent if it has no entry.
    Instance entryPoint();
    /// Loads its module if need be.
    DeclId libraryItem(LibraryItem item);
    TypeId libraryType(LibraryItem item) { return typeOf(libraryItem(item)); }
    /// Loads nothing.
    bool is(TypeId type, LibraryItem item) const;
    /// For tools. What the compiler itself needs has a row in language_items.def.
    DeclId libraryItem(StringRef module, StringRef name);
    /// Loads it if need be. The standard library must have it.
    DeclId libraryModule(StringRef path);
    /// Whether the default root context binds this entry of a row.
    bool isRootService(TypeId entry);

    // seeds.cpp
    /// Why code in a module may not use another, by the standard library's constitution; empty if it may.
    StringRef ringObstacle(StringRef module, StringRef used);
    /// A limit that the meta context sets.
    uint64_t metaLimit(StringRef name);

    // blueprints.cpp
    bool isBlueprint(TypeId type) const {
        return types[type].kind == TypeKind::Nominal && decls_[types[type].decl].modifiers.isBlueprint;
    }
    /// Those that the program sees.
    ArrayRef<DeclId> blueprintFields(DeclId blueprint) const { return ArrayRef(decls_[blueprint].members).drop_back(); }
    /// The blueprint that a `newtype` has made this one from, if any.
    DeclId baseOf(DeclId blueprint) const { return bases_.lookup(blueprint); }
    /// The type of a slot as it is written; absent if this is not the type of one.
    TypeId signatureOfSlot(TypeId type);
    /// The other fields that the default of a field names.
    SmallVector<DeclId> siblingsNamedBy(DeclId field);
    /// The names on the left of an Override.
    ArrayRef<NodeId> pathSetBy(DeclId setting) const { return tree[tree[decls_[setting].node].children[0]].children; }
    /// Whether construction may leave a field out.
    bool hasDefault(DeclId field);
    /// Declares an enum that no source has. Each payload is a list of names and types.
    using Payload = SmallVector<std::pair<StringRef, TypeId>>;
    DeclId addEnum(StringRef name, DeclId module, ArrayRef<std::pair<StringRef, Payload>> variants);

    // names.cpp
    /// What a name means inside a declaration. Reports nothing.
    DeclId lookup(DeclId scope, StringRef name);
    /// What a Name or Path means. Reports it if that is nothing; `others` are further names to suggest.
    DeclId resolveName(NodeId node, DeclId scope, ArrayRef<StringRef> others = {});
    DeclId memberNamed(DeclId owner, StringRef name) const;
    /// All inputs at a prompt count as one module.
    bool isInSameModule(DeclId a, DeclId b) const {
        return decls_[decls_[a].module].name == decls_[decls_[b].module].name;
    }
    bool isVisible(DeclId member, DeclId scope) const {
        return !decls_[member].modifiers.isPrivate || isInSameModule(member, scope);
    }
    SmallVector<StringRef> memberNames(DeclId owner) const;
    SmallVector<StringRef> visibleNames(DeclId scope) const;
    /// What other modules may take from this one.
    SmallVector<StringRef> exportedNames(DeclId module) const;
    /// Notes for an editor that the name in this range means `decl`, if there is one. Gives `decl`.
    DeclId mention(SourceRange range, DeclId decl, bool isLabel = false);
    /// Resolves a module's imports, and warns of those and of the private names that nothing has used.
    void checkNames(DeclId module);
    /// "function", "field" and so on.
    StringRef describe(DeclId decl) const;

    // resolve_type.cpp
    TypeId resolveType(NodeId node, DeclId scope);
    TypeId resolveRow(NodeId node, DeclId scope);
    /// A protocol, service or tag with its arguments. `self` is what their defaults mean by `Self`.
    TypeId resolveInterface(NodeId node, DeclId scope, TypeId self);
    TypeId resolveArgument(NodeId node, DeclId scope, DeclId generic);
    /// A protocol, a tag or a typefn after the `:` of a type parameter.
    TypeId resolveBound(NodeId node, DeclId generic);
    /// A typefn with the arguments in its brackets. The first `skipped` parameters are left out.
    TypeId resolveTypefn(NodeId node, DeclId scope, size_t skipped);
    /// Checks the bounds of all generic types that were written so far. Doing so at once could be circular.
    void checkWrittenBounds();

    // signatures.cpp
    /// A value's type, a type's own type over its parameters, what an alias stands for, a provide's subject.
    TypeId typeOf(DeclId decl);
    /// The types of the fields of a struct, tuple or record, or of one variant of an enum.
    TypeList fieldTypes(TypeId type, unsigned variant = 0);
    /// Empty for a field that has only a position.
    StringRef fieldName(TypeId type, size_t field, unsigned variant = 0) const;
    /// The protocol or service of a provide, if it has one.
    TypeId interfaceOf(DeclId provide);
    /// What an argument for this generic must provide.
    ArrayRef<TypeId> boundsOf(DeclId generic);
    /// The protocol and all that it requires, for one `Self`.
    TypeList withRequirements(TypeId protocol, TypeId self);
    /// What a type parameter or `dyn` type is known to provide.
    TypeList assumedProtocols(TypeId type);
    bool hasSelf(DeclId function) const;
    /// The expression of a function, constant or default value.
    NodeId definitionOf(DeclId decl) const;
    ArrayRef<NodeId> refinementsOf(DeclId decl) const;
    TypeList ownArguments(DeclId decl);
    bool hasTypeParameters(DeclId decl) const;
    TypeId strType() { return types.nominal(items.str); }
    TypeId listOf(TypeId element) { return types.nominal(items.list, element); }
    bool is(TypeId type, DeclId decl) const {
        return types[type].kind == TypeKind::Nominal && types[type].decl == decl;
    }
    bool is(TypeId type, DeclKind kind) const {
        return types[type].kind == TypeKind::Nominal && decls_[types[type].decl].kind == kind;
    }

    // endless_types.cpp
    /// Whether every value of a struct or newtype would have to hold another, whatever its type arguments are.
    bool holdsItself(DeclId type);

    // policies.cpp
    const Policies& policiesOf(DeclId decl);
    const Policies& policiesOf(TypeId type);
    void markAsLabelled(DeclId decl) { policies_[decl].hasRecord = true; }
    bool isPolicy(NodeId refinement) const;
    /// The names of the policies that may follow a declaration or, without one, a type expression.
    SmallVector<StringRef> policiesFitting(DeclId decl) const;
    /// What may stand in the parentheses of a policy.
    SmallVector<StringRef> choicesOfPolicy(NodeId refinement) const;

    // markers.cpp

    bool isMarker(DeclId protocol) const;
    bool isPredicate(TypeId bound) const { return is(bound, DeclKind::Function); }
    /// Whether a type has one of the protocols that the compiler decides.
    bool hasMarker(TypeId type, DeclId marker);
    /// The part of a type, if any, that C has no counterpart of. Without one, it is laid out as in C.
    TypeId obstacleToC(TypeId type);
    bool isCopyable(TypeId type) { return hasMarker(type, items.copyable); }

    // plain.cpp
    /// The part of a type or row, if any, that keeps it from being copied into or out of an arena.
    TypeId obstacleToPlain(TypeId type, bool mayHoldObjects);
    /// Whether it holds an object that no compile-time value can.
    bool holdsIdentity(TypeId type);
    /// What is the matter with such a part.
    std::string explainObstacle(TypeId part);
    /// A struct that only a shared object fits, as `Weak`, refers to one in some way of its own.
    bool refersToObject(TypeId type);

    // provides.cpp
    /// The provides whose subject could be this type, and that offer a member of this name.
    SmallVector<DeclId> providesOffering(TypeId type, StringRef member);
    /// The provides of this protocol or service whose subject could be this type.
    SmallVector<DeclId> providesOf(TypeId type, DeclId interface);
    /// The provides whose subject could be this type.
    SmallVector<DeclId> providesFor(TypeId type);
    /// Whatever their subjects are.
    SmallVector<DeclId> allProvidesOf(DeclId interface);
    /// A provide for all `PlainEnum`s, which yields to a type's own.
    bool isFallback(DeclId provide);
    /// The function that a protocol's or service's function stands for, given arguments without unknowns.
    Instance implementationOf(const Instance& requirement);
    /// The services that the methods of a handler's provide use, over its own generics.
    TypeList servicesUsedBy(DeclId provide);
    /// The same for a concrete handler. Absent if it is no handler of the service.
    std::optional<TypeList> servicesUsedBy(TypeId handler, TypeId service);
    /// The method that `Drop` names.
    Instance dropMethodOf(TypeId type);

    // type_names.cpp
    std::string show(TypeId type) const;
    /// `List[i64].push`, `main`, `app::store::open`.
    std::string show(const Instance& instance);

    // check/check_body.cpp
    /// A function's code, a constant's or default's value, or for the entry module the code that starts `main`.
    const Body& bodyOf(DeclId decl);
    /// The same, unless that is a template: then it is checked again, with meta code that sees these arguments.
    const Body& bodyOf(const Instance& instance);
    /// For a declaration that has just been made.
    Body& addBody(DeclId decl);

private:
    friend class Inputs;
    /// A name at the top of a module: its own, or one that it imports.
    struct Binding {
        DeclId decl;
        SourceRange range;
        bool isPublic = false;
        bool isUsed = false;
        bool isImport = false;
        /// Until an imported name is resolved: where it comes from, and its name there.
        DeclId origin;
        NodeId originalName;
        /// Until its module is loaded.
        NodeId path;
    };
    struct Module {
        FileId file;
        ParsedFile syntax;
        llvm::StringMap<Binding> names;
    };
    struct WrittenInstance {
        Instance instance;
        SourceRange range;
    };
    /// A type's outermost constructor, by which provides are found.
    using Head = uint64_t;

    DeclId loadModule(StringRef path, SourceRange importedAt);
    DeclId addModule(StringRef path, SourceFile file);
    void addNewImports();
    void loadConstitutions();
    NodeId seedValue(LibraryItem blueprint, StringRef field);
    void compose(DeclId newtype);
    DeclId addField(DeclId owner, Decl field);
    void addPart(DeclId blueprint, NodeId part);
    void addExplicitList(DeclId blueprint);
    TypeId computeBlueprintField(DeclId field);
    TypeId withInferredRows(TypeId interface, DeclId provide, size_t written);

    void addImport(DeclId module, NodeId node);
    void bind(DeclId module, StringRef name, Binding binding);
    void declareItems(DeclId id);
    DeclId declare(DeclKind kind, NodeId node, DeclId parent);
    void declareGenerics(DeclId owner, NodeId group);
    void declareMembers(DeclId owner, NodeId group);
    void reportDuplicate(StringRef name, SourceRange second, SourceRange first);
    bool findLanguageItems();

    DeclId resolveBinding(Binding& binding);
    DeclId resolveExport(DeclId module, NodeId name, bool mayBeMember = false);
    bool isMember(DeclId decl) const;

    TypeId resolveNamed(NodeId node, DeclId scope, TypeId self);
    TypeId resolveAnyType(NodeId node, DeclId scope);
    TypeId resolveComputed(DeclId code, ArrayRef<TypeId> args, DeclId scope, SourceRange range);
    bool looksLikeType(NodeId node, DeclId scope);
    TypeId resolveFunctionType(NodeId node, DeclId scope);
    TypeId resolveRefined(NodeId node, DeclId scope);
    TypeId resolveDyn(NodeId node, DeclId scope);
    TypeId resolveRowEntry(NodeId node, DeclId scope);

    TypeId computeType(DeclId id);
    TypeId computeSignature(DeclId id);
    TypeId computeParameterType(DeclId id);
    TypeList computeBounds(DeclId id);
    void reportCycle(DeclId id);

    TypeList uncheckedFieldTypes(TypeId type, unsigned variant = 0);
    bool reportIfEndless(TypeId type);

    void applyRefinement(DeclId decl, NodeId refinement, Policies& policies);
    bool partsHaveMarker(TypeId type, DeclId marker, DenseSet<DeclId>& visited, bool insideDeclaration);

    void indexNewProvides();
    void indexProvide(DeclId id);
    Head headOf(TypeId type) const;
    template <typename Key> SmallVector<DeclId> findProvides(const auto& index, TypeId type, Key key);

    ModuleLoader* loader_;
    IdVector<DeclId, Decl, StableVector<Decl>> decls_;
    std::map<DeclId, Module> modules_;
    llvm::StringMap<DeclId> modulesByPath_;
    llvm::StringMap<DeclId> builtins_;
    DenseMap<std::pair<DeclId, StringRef>, DeclId> membersByName_;
    DeclId entry_, prelude_, intrinsics_;
    /// Modules whose imports, and provides whose headers, have not been looked at.
    std::deque<DeclId> unimported_, unindexed_;
    /// Newtypes that may yet turn out to be blueprints.
    std::set<DeclId> uncomposed_;
    /// Those of them that no call of `addNewImports` has taken on yet.
    std::vector<DeclId> newNewtypes_;
    DenseMap<DeclId, DeclId> bases_;
    bool isForTests_ = false;
    std::unique_ptr<Boundaries> boundaries_;
    /// What a name means whose import or declaration has been reported.
    DeclId broken_;

    DenseMap<DeclId, TypeId> typesOfDecls_;
    std::vector<DeclId> typesInProgress_;
    DenseMap<DeclId, TypeId> interfaces_;
    std::unordered_map<DeclId, TypeList> bounds_;
    std::unordered_map<DeclId, Policies> policies_;
    DenseMap<std::pair<TypeId, DeclId>, bool> markers_;
    DenseMap<TypeId, TypeId> obstaclesToC_;
    /// The types that `reportIfEndless` has found to have an end.
    DenseSet<TypeId> finiteTypes_;
    std::vector<WrittenInstance> writtenInstances_;
    std::vector<std::pair<DeclId, SourceRange>> writtenDyns_;
    DenseMap<std::pair<Head, StringRef>, SmallVector<DeclId, 1>> providesByMember_;
    DenseMap<std::pair<Head, DeclId>, SmallVector<DeclId, 1>> providesByInterface_;
    InstanceMap<Instance> implementations_;
    std::unordered_map<DeclId, std::unique_ptr<Body>> bodies_;
    InstanceMap<std::unique_ptr<Body>> specialisedBodies_;
};

} // namespace jade
