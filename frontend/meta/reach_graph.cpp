// Divides modules into pieces, and finds what each piece refers to.

#include "frontend/meta/reach_graph.h"

#include "frontend/check/any_error.h"
#include "frontend/check/body.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/SetVector.h>

namespace jade {

/// Collects the references and the services of one piece.
class ReachGraph::Explorer {
public:
    Explorer(ReachGraph& graph, Piece& piece) : graph_(graph), db_(graph.db_), piece_(piece) {}

    void run() {
        if (piece_.import) return followImport();
        addWrittenNames();
        for (Piece* part : piece_.parts)
            if (!db_[piece_.decl].isInterface()) add(Kind::MayRun, part->decl);

        const Decl& decl = db_[piece_.decl];
        if (decl.kind == DeclKind::Provide) return addInheritedMethods();
        if (decl.isDataType()) return addCodeOfType();
        if (!decl.isValue() && decl.kind != DeclKind::Field && decl.kind != DeclKind::Parameter) return;
        addServicesIn(db_.signatures.typeOf(piece_.decl));
        if (db_.decls.definitionOf(piece_.decl) || decl.modifiers.isExtern) addCode(piece_.decl);
    }

private:
    using Kind = Reference::Kind;

    void add(Kind kind, DeclId target, Piece* piece) {
        if (piece != &piece_ && known_.insert({uint64_t{target.index} << 2 | uint64_t(kind), piece}).second)
            piece_.references.push_back({kind, target, piece});
    }

    void add(Kind kind, DeclId target) {
        if (target && db_[target].module) add(kind, target, graph_.pieceOf(target));
    }

    /// A name that a module only passes on leads to that module's import of it.
    bool addIfImported(DeclId module, StringRef name) {
        Piece* imported = db_.decls.isLibrary(module) ? nullptr : graph_.contentsOf(module).imports.lookup(name);
        if (imported) add(Kind::Names, module, imported);
        return imported != nullptr;
    }

    void followImport() {
        DeclId origin = db_.modules.named(db_.modules.pathAt(db_.tree.as<ast::Import>(piece_.import).path));
        add(Kind::Names, origin);
        if (origin && !piece_.originalName.empty() && !addIfImported(origin, piece_.originalName))
            add(Kind::Names, db_.names.lookup(origin, piece_.originalName));
    }

    /// Adds the names in the piece's own text, without those in the text of its parts.
    void addWrittenNames() {
        uint32_t from = piece_.extent.begin;
        for (const Piece* part : piece_.parts) {
            addNamesBetween(from, part->extent.begin);
            from = part->extent.end;
        }
        addNamesBetween(from, piece_.extent.end);
    }

    void addNamesBetween(uint32_t from, uint32_t to) {
        auto entry = llvm::partition_point(graph_.named_, [&](const auto& name) { return name.first.begin < from; });
        // In `shim::page`, the name `page` is looked up in the module before it.
        DeclId scope = piece_.module;
        for (; entry != graph_.named_.end() && entry->first.begin < to; ++entry) {
            auto [range, decl] = *entry;
            StringRef name = db_.sources.text(range);
            bool isTopLevel = db_[decl].kind == DeclKind::Module || db_[decl].parent == db_[decl].module;
            // `Self` stands for its provide, of which it runs nothing.
            if (db_[decl].kind != DeclKind::Provide && !(isTopLevel && addIfImported(scope, name)))
                add(Kind::Names, decl);
            written_.push_back(decl);
            scope = db_[decl].kind == DeclKind::Module ? decl : piece_.module;
        }
    }

    void addInheritedMethods() {
        TypeId interface = db_.signatures.interfaceOf(piece_.decl);
        if (!interface || !db_.is(interface, DeclKind::Protocol)) return;
        for (DeclId method : db_[db_[interface].decl].members)
            if (!db_.decls.memberNamed(piece_.decl, db_[method].name)) add(Kind::Adopts, method);
    }

    void addCodeOfType() {
        TypeId type = db_.signatures.typeOf(piece_.decl);
        // A specialised blueprint has the fields of its base, and what its profiles set in them.
        for (DeclId field :
             db_.blueprints.baseOf(piece_.decl) ? db_.blueprints.fieldsOf(piece_.decl) : ArrayRef<DeclId>()) {
            addServicesIn(db_.signatures.typeOf(field));
            for (DeclId setting : db_[field].members)
                if (piece_.extent.contains(db_[setting].range.begin)) addCode(setting);
        }
        if (!isInDependency(db_, piece_.decl)) return;
        if (db_.policies.of(piece_.decl).dropMethod) add(Kind::MayRun, db_.provides.dropMethodOf(type).decl);
        // The standard library finds handlers, engines and components by meta code, where no bound shows it.
        for (DeclId provide : db_.provides.forSubject(type)) {
            TypeId interface = db_.signatures.interfaceOf(provide);
            if (!interface || !db_.is(db_.signatures.typeOf(provide), piece_.decl)) continue;
            if (db_.is(interface, DeclKind::Service) || db_.decls.isLibrary(db_[interface].decl))
                add(Kind::MayRun, provide);
        }
    }

    void addServicesIn(TypeId type) {
        if (!type || db_[type].args.empty() || !types_.insert(type).second) return;
        for (TypeId part : db_[type].args) db_[type].kind == TypeKind::Row ? addEntry(part) : addServicesIn(part);
    }

    /// Adds the services in an entry of a row, or in a whole row.
    void addEntry(TypeId entry) {
        if (db_[entry].kind == TypeKind::Row) return addServicesIn(entry);
        if (db_.is(entry, DeclKind::Service) && !llvm::is_contained(piece_.services, db_[entry].decl))
            piece_.services.push_back(db_[entry].decl);
    }

    void addCode(DeclId owner) {
        if (!bodies_.insert(owner).second) return;
        const Body& body = db_.bodies.of(owner);
        for (const Expr& expr : body.exprs) {
            for (const Need& need : expr.needs()) addEntry(need.entry);
            if (const Instance* used = expr.instance()) addInstance(*used);
            if (const auto* conversion = expr.tryAs<ToDynExpr>(); conversion && db_[expr.type].kind == TypeKind::Dyn)
                addProvides(body[conversion->value].type, db_[expr.type].args[0]);
            if (const auto* handle = expr.tryAs<HandleExpr>())
                addProvides(body[handle->handler].type, body.supplies[handle->supply]);
        }
        for (auto [error, target] : errorConversionsOf(db_, owner)) addProvides(error, db_[target].args[0]);
        if (body.isTemplate) addUncheckedCode(db_.decls.definitionOf(owner));
    }

    void addInstance(const Instance& instance) {
        const Decl& callee = db_[instance.decl];
        bool isDefault = callee.kind == DeclKind::Field || callee.kind == DeclKind::Parameter;
        // A `meta` expression, and the code that a refinement wraps, are declarations within the written one.
        if (callee.kind == DeclKind::Thunk || (!isDefault && db_[callee.parent].kind == DeclKind::Function))
            return addCode(instance.decl);
        if (isDefault && db_[db_.signatures.typeOf(instance.decl)].kind == TypeKind::Function)
            add(Kind::Adopts, instance.decl);
        if (!callee.isValue()) return;

        add(Kind::Names, instance.decl);
        // To call an operation on a handler is to use its service, though no row shows that.
        DeclKind owner = db_[callee.parent].kind;
        if (owner == DeclKind::Service) addEntry(db_.signatures.typeOf(callee.parent));
        if (TypeId served = owner == DeclKind::Provide ? db_.signatures.interfaceOf(callee.parent) : TypeId())
            addEntry(served);
        for (auto [generic, arg] : llvm::zip(callee.generics, instance.args))
            if (db_[generic].modifiers.isRow) addEntry(arg);
        if (instance.args.size() != callee.generics.size()) return;
        for (const Obligation& obligation : Solver(db_).obligationsOf(instance, {}))
            addProvides(obligation.type, obligation.bound);
    }

    void addProvides(TypeId type, TypeId bound) {
        for (DeclId provide : graph_.providesMeeting(type, bound)) add(Kind::Names, provide);
    }

    /// Part of a template has no types yet. So it counts as using the services of all that it names, and a method's
    /// name may mean any dependency's method of that name.
    void addUncheckedCode(NodeId code) {
        for (DeclId named : written_) {
            if (db_[named].kind == DeclKind::Service) addEntry(db_.signatures.typeOf(named));
            if (db_[named].isValue() || db_[named].kind == DeclKind::Alias) addServicesIn(db_.signatures.typeOf(named));
        }
        for (SmallVector<NodeId> pending{code}; !pending.empty();) {
            NodeId node = pending.pop_back_val();
            llvm::append_range(pending, db_.tree.childrenOf(node));
            auto call = db_.tree.tryAs<ast::Call>(node);
            auto member = call ? db_.tree.tryAs<ast::Member>(call->callee) : std::nullopt;
            if (!member) continue;
            ArrayRef<DeclId> methods = graph_.methodsNamed(db_[member->name].text);
            for (DeclId method : methods) add(methods.size() == 1 ? Kind::Names : Kind::MayRun, method);
        }
    }

    ReachGraph& graph_;
    CompilerDB& db_;
    Piece& piece_;
    /// The declarations that the piece's text names.
    SmallVector<DeclId> written_;
    /// The references, types and bodies that have been added.
    llvm::SmallDenseSet<std::pair<uint64_t, Piece*>, 32> known_;
    llvm::SmallDenseSet<TypeId, 16> types_;
    llvm::SmallDenseSet<DeclId> bodies_;
};

ReachGraph::ReachGraph(CompilerDB& db) : db_(db) {
    llvm::copy_if(db.mentions.named, std::back_inserter(named_),
                  [&](const auto& name) { return !db.sources.isLibrary(name.first.begin); });
    auto key = [](const auto& name) { return std::pair(name.first.begin, name.second); };
    std::ranges::sort(named_, {}, key);
    named_.erase(std::ranges::unique(named_, {}, key).begin(), named_.end());
}

const ReachGraph::Piece& ReachGraph::explore(Piece& piece) {
    if (!std::exchange(piece.isExplored, true)) Explorer(*this, piece).run();
    return piece;
}

ReachGraph::ModuleContents& ReachGraph::contentsOf(DeclId module) {
    auto [entry, isNew] = modules_.try_emplace(module);
    ModuleContents& contents = entry->second;
    if (!isNew) return contents;
    for (NodeId item : db_.modules.syntaxOf(module).items)
        if (db_[item].kind == NodeKind::Import) addImport(contents, module, item);
    for (DeclId member : db_[module].members)
        if (db_[member].node) contents.topLevel.push_back(addDeclaration(contents, member));
    std::ranges::sort(contents.topLevel, {}, [](const Piece* piece) { return piece->extent.begin; });
    return contents;
}

void ReachGraph::addImport(ModuleContents& contents, DeclId module, NodeId import) {
    auto syntax = db_.tree.as<ast::Import>(import);
    auto add = [&](StringRef name, StringRef originalName, NodeId at) {
        pieces_.push_back(
            {.module = module, .import = import, .originalName = originalName, .name = name, .place = db_[at].range});
        contents.all.push_back(contents.imports[name] = &pieces_.back());
    };
    if (!syntax.names.node)
        add(db_[syntax.alias ? syntax.alias : ast::lastName(db_.tree, syntax.path)].text, "", syntax.path);
    if (syntax.names.node && syntax.names.empty()) add("", "", syntax.path);
    for (NodeId node : syntax.names) {
        auto item = db_.tree.as<ast::ImportedName>(node);
        add(db_[item.alias ? item.alias : item.name].text, db_[item.name].text, item.name);
    }
}

ReachGraph::Piece* ReachGraph::addDeclaration(ModuleContents& contents, DeclId decl) {
    const Decl& facts = db_[decl];
    SourceRange extent = db_[facts.node].range;
    Piece& piece = pieces_.emplace_back(Piece{.module = facts.module,
                                              .decl = decl,
                                              .name = facts.name,
                                              .extent = extent,
                                              .place = facts.range ? facts.range : extent});
    contents.all.push_back(&piece);
    // The fields of a specialised blueprint are written elsewhere.
    if (db_.blueprints.baseOf(decl)) return &piece;
    for (DeclId member : facts.members) {
        if (!db_[member].node || !extent.contains(db_[db_[member].node].range.begin)) continue;
        bool isPlainParameter = db_[member].kind == DeclKind::Parameter && !db_.decls.definitionOf(member);
        if (!isPlainParameter && !db_[member].name.empty() && db_[member].kind != DeclKind::Variant)
            piece.parts.push_back(addDeclaration(contents, member));
    }
    return &piece;
}

ReachGraph::Piece* ReachGraph::pieceOf(DeclId decl) {
    if (db_[decl].kind == DeclKind::Module || db_.decls.isLibrary(decl)) return nullptr;
    uint32_t offset = db_[decl].kind == DeclKind::Provide ? db_[db_[decl].node].range.begin : db_[decl].range.begin;
    Piece* found = nullptr;
    for (ArrayRef<Piece*> level = contentsOf(db_[decl].module).topLevel;; level = found->parts) {
        const auto* next = llvm::partition_point(level, [&](const Piece* one) { return one->extent.end <= offset; });
        if (next == level.end() || !(*next)->extent.contains(offset)) return found;
        found = *next;
    }
}

ArrayRef<DeclId> ReachGraph::methodsNamed(StringRef name) {
    if (methods_.empty())
        for (DeclId id : db_.decls.ids())
            if (db_[id].kind == DeclKind::Function && db_[id].parent != db_[id].module)
                methods_[db_[id].name].push_back(id);
    return methods_[name];
}

ArrayRef<DeclId> ReachGraph::providesMeeting(TypeId type, TypeId bound) {
    bool isProtocol = db_.is(bound, DeclKind::Protocol) && !db_.markers.isMarker(db_[bound].decl);
    if (!isProtocol && !db_.is(bound, DeclKind::Service)) return {};
    if (db_[type].hasError || db_[bound].hasError || db_[type].isTooLarge()) return {};
    auto [entry, isNew] = provides_.try_emplace({type, bound});
    if (!isNew) return entry->second;

    llvm::SmallSetVector<DeclId, 4> found;
    for (TypeId required : isProtocol ? db_.signatures.withRequirements(bound, type) : TypeList{bound}) {
        Solver solver(db_);
        Instance provide;
        if (solver.solve(type, required, &provide) != Verdict::Yes || !provide.decl) continue;
        if (!db_.decls.isLibrary(provide.decl)) found.insert(provide.decl);
        for (const Obligation& obligation : solver.obligationsOf(provide, {})) {
            TypeId part = solver.resolve(obligation.type);
            TypeId partBound = solver.resolve(obligation.bound);
            if (!db_[part].hasVariables && !db_[partBound].hasVariables)
                found.insert_range(providesMeeting(part, partBound));
        }
    }
    entry->second.assign(found.begin(), found.end());
    return entry->second;
}

} // namespace jade
