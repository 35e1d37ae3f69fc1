// The question `reaches`: which of the code that a rule governs reaches a namespace or a service, and by what chain.
//
// Within the rule's own package, a search passes through what only stands for something else: imported names, aliases,
// constants, typefns, and code that a piece adopts. It stops at that package's functions and types, which are judged
// where they are declared. In another package it follows everything, and it never enters the standard library.
//
// Each search collects the pieces that the governed ones lead to, and then walks back from those that have what it
// looks for. So it takes linear time, and finds the shortest chains.

#include "frontend/db/packages.h"
#include "frontend/meta/query.h"
#include "frontend/meta/reach_graph.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

constexpr StringRef Prelude = "jdl::prelude";
/// The namespaces of the library that programs cannot import. They use these only through what `jdl::` exports.
constexpr std::array<StringRef, 2> ClosedNamespaces{"jade", LibraryInternals};

bool liesWithin(StringRef path, StringRef space) {
    return path.consume_front(space) && (path.empty() || path.starts_with("::"));
}

struct ReachQuestion {
    /// The package that has the rule.
    StringRef package;
    bool isAboutService = false;
    /// A namespace, or the full name of a service.
    StringRef target;
    /// Namespaces below the target that do not count.
    SmallVector<StringRef> excluded;
    /// Namespaces, each with whether its modules are judged. For a module, the longest that holds it decides.
    SmallVector<std::pair<StringRef, bool>> regions;
};

struct ReachFinding {
    SourceRange place;
    /// The name of the declaration. For an import, that of its module.
    StringRef subject;
    bool isImport = false;
    /// The module that is reached, or the service.
    StringRef reached;
    /// The steps from the declaration to that, as a message shows them.
    std::string chain;
};

class ReachSearch {
public:
    ReachSearch(CompilerDB& db, ReachGraph& graph, ReachQuestion question)
        : db_(db), graph_(graph), question_(std::move(question)) {}

    std::vector<ReachFinding> run() {
        if (!question_.isAboutService) collectLibraryExports(question_.target);
        if (question_.target == "jdl") collectPreludeSources();
        for (DeclId module : db_.modules.programModules())
            for (Piece* piece : isJudged(module) ? graph_.piecesOf(module) : ArrayRef<Piece*>())
                if (isRoot(*piece)) indexOf(piece);
        size_t rootCount = visits_.size();
        walkBack(walkForward());

        std::vector<ReachFinding> findings;
        // For each module, the last import that was reported.
        DenseMap<DeclId, NodeId> reportedImports;
        for (const Visit& visit : ArrayRef(visits_).take_front(rootCount)) {
            const Piece& piece = *visit.piece;
            if (!visit.reached || repeatsAnother(visit, reportedImports.contains(piece.module))) continue;
            // Of the names in one import, the first stands for all.
            if (piece.import && std::exchange(reportedImports[piece.module], piece.import) == piece.import) continue;
            findings.push_back({piece.place, piece.import ? db_[piece.module].name : subjectOf(piece.decl),
                                bool(piece.import), nameOfReached(visit.reached), chainFrom(visit)});
        }
        return findings;
    }

private:
    using Piece = ReachGraph::Piece;
    using Reference = ReachGraph::Reference;

    struct Visit {
        Piece* piece = nullptr;
        /// The visits that lead here.
        SmallVector<size_t, 1> sources;
        /// The service, or the declaration in the namespace, that its chain ends in. Absent if it has no chain.
        DeclId reached;
        /// The next visit of the chain and the last one. At the end of a chain, both are this one.
        size_t next = 0, last = 0;
        size_t stepsLeft = 0;
    };

    bool isJudged(DeclId module) const {
        std::pair<StringRef, bool> closest;
        for (auto region : question_.regions)
            if (liesWithin(db_[module].name, region.first) && region.first.size() > closest.first.size())
                closest = region;
        return closest.second;
    }

    /// To import or rename something is not yet to use its services.
    bool isRoot(const Piece& piece) const {
        return !question_.isAboutService || (!piece.import && db_[piece.decl].kind != DeclKind::Alias);
    }

    bool isInTarget(StringRef module) const {
        auto holdsModule = [&](StringRef space) { return liesWithin(module, space); };
        // An internal module counts through the modules that export its names, and not as a part of `jdl`.
        if (holdsModule(LibraryInternals) && !liesWithin(question_.target, LibraryInternals)) return false;
        return holdsModule(question_.target) && llvm::none_of(question_.excluded, holdsModule);
    }

    /// What a closed namespace declares belongs to each module of `jdl::` that exports it. What the prelude takes from
    /// `jade::ffi` belongs to `jdl::ffi`, and so on.
    void collectLibraryExports(StringRef space) {
        if (!liesWithin(space, "jdl") || space == Prelude || !isInTarget(space)) return;
        for (const std::string& name : db_.modules.loader().namesWithin(space))
            collectLibraryExports(fmt::format("{}::{}", space, name));
        if (!db_.modules.named(space) && !db_.modules.loader().load(space)) return;
        DeclId module = db_.library.module(space);
        for (StringRef closed : ClosedNamespaces) {
            addExports(module, closed, module);
            addExports(db_.modules.named(Prelude), fmt::format("{}::{}", closed, space.split("::").second), module);
        }
    }

    /// No code can do without the prelude, so a rule about all of `jdl` is only about what has to be imported.
    void collectPreludeSources() {
        for (NodeId item : db_.modules.syntaxOf(db_.modules.named(Prelude)).items)
            if (auto import = db_.tree.tryAs<ast::Import>(item))
                preludeSources_.insert(db_.modules.named(db_.modules.pathAt(import->path)));
    }

    /// Notes that the names which `exporter` passes on from the namespace `origins` belong to the module `home`.
    void addExports(DeclId exporter, StringRef origins, DeclId home) {
        for (NodeId item : db_.modules.syntaxOf(exporter).items) {
            auto import = db_.tree.tryAs<ast::Import>(item);
            if (!import || !import->modifiers.isPublic) continue;
            // Nothing can have been named in a module that is not loaded.
            std::string origin = db_.modules.pathAt(import->path);
            if (!liesWithin(origin, origins) || !db_.modules.named(origin)) continue;
            for (StringRef name : db_.tree.namesBoundBy(item))
                exporters_.try_emplace(db_.names.lookup(exporter, name), home);
        }
    }

    /// The module of the target that a declaration belongs to, if any. A member belongs where its type does.
    DeclId homeInTarget(DeclId decl) {
        DeclId module = db_[decl].module;
        if (isInTarget(db_[module].name)) return module;
        if (exporters_.empty() || !db_.decls.isLibrary(decl)) return {};
        while (decl != module && db_[decl].parent && db_[decl].parent != module) decl = db_[decl].parent;
        if (db_[decl].kind == DeclKind::Provide) decl = db_[db_.signatures.typeOf(decl)].decl;
        return decl ? exporters_.lookup(decl) : DeclId();
    }

    bool isForeign(DeclId module) const { return packageOf(db_, module) != question_.package; }

    /// The service or declaration of the target that the piece refers to directly, if any.
    DeclId targetIn(const Piece& piece) {
        if (question_.isAboutService) {
            auto [module, name] = question_.target.rsplit("::");
            for (DeclId service : piece.services)
                if (db_[service].name == name && db_[db_[service].module].name == module) return service;
            return {};
        }
        for (const Reference& reference : piece.references) {
            if (reference.kind != Reference::Kind::Names || db_[reference.target].module == piece.module) continue;
            // How a dependency is divided into modules is its own business, apart from what it exports.
            bool isInternal = isForeign(piece.module) && isInSamePackage(db_, piece.module, reference.target);
            if (isInternal && !(piece.import && db_[piece.import].modifiers.isPublic)) continue;
            DeclId home = homeInTarget(reference.target);
            if (home && (piece.import || !preludeSources_.contains(home))) return reference.target;
        }
        return {};
    }

    bool leadsOn(const Reference& reference) const {
        const Piece* next = reference.piece;
        if (!next || isForeign(next->module)) return next != nullptr;
        if (reference.kind != Reference::Kind::Names) return reference.kind == Reference::Kind::Adopts;
        if (next->import) return true;
        const Decl& decl = db_[next->decl];
        return decl.kind == DeclKind::Alias || decl.kind == DeclKind::Constant || decl.modifiers.isTypefn;
    }

    size_t indexOf(Piece* piece) {
        auto [entry, isNew] = indices_.try_emplace(piece, visits_.size());
        if (isNew) visits_.push_back({.piece = piece});
        return entry->second;
    }

    /// Visits all that the governed pieces lead to. Gives the visits whose pieces refer to the target directly.
    std::vector<size_t> walkForward() {
        std::vector<size_t> ends;
        for (size_t index = 0; index < visits_.size(); ++index) {
            const Piece& piece = graph_.explore(*visits_[index].piece);
            if (DeclId reached = targetIn(piece)) {
                visits_[index].reached = reached;
                visits_[index].next = visits_[index].last = index;
                ends.push_back(index);
                continue;
            }
            for (const Reference& reference : piece.references) {
                if (!leadsOn(reference)) continue;
                size_t next = indexOf(reference.piece);
                visits_[next].sources.push_back(index);
            }
        }
        return ends;
    }

    void walkBack(std::vector<size_t> queue) {
        for (size_t position = 0; position < queue.size(); ++position) {
            size_t index = queue[position];
            const Visit& visit = visits_[index];
            for (size_t source : visit.sources) {
                Visit& earlier = visits_[source];
                if (earlier.reached) continue;
                earlier.reached = visit.reached;
                earlier.next = index;
                earlier.last = visit.last;
                earlier.stepsLeft = visit.stepsLeft + 1;
                queue.push_back(source);
            }
        }
    }

    /// A forbidden import is reported once, and not again at each use of it.
    bool repeatsAnother(const Visit& visit, bool hasReportedImport) const {
        if (question_.isAboutService || visit.piece->import) return false;
        return visit.stepsLeft == 0 ? hasReportedImport : visits_[visit.next].piece->module == visit.piece->module;
    }

    StringRef subjectOf(DeclId id) {
        const Decl& decl = db_[id];
        if (decl.kind == DeclKind::Parameter) return db_[decl.parent].name;
        if (decl.kind != DeclKind::Provide) return decl.name;
        TypeId interface = db_.signatures.interfaceOf(id);
        std::string provided = interface ? db_.printer.show(interface) + " for " : "";
        return db_.tree.strings().save("provide " + provided + db_.printer.show(db_.signatures.typeOf(id)));
    }

    StringRef nameOfReached(DeclId reached) {
        return db_[question_.isAboutService ? reached : homeInTarget(reached)].name;
    }

    std::string showStep(const Piece& piece) {
        uint32_t offset = piece.place.begin;
        bool isProvide = piece.decl && db_[piece.decl].kind == DeclKind::Provide;
        return fmt::format("{}`{}` ({}:{})", piece.import ? "the import of " : "",
                           isProvide ? subjectOf(piece.decl) : piece.name,
                           db_.sources[db_.sources.fileAt(offset)].portablePath, db_.sources.position(offset).line);
    }

    std::string chainFrom(const Visit& start) {
        constexpr size_t MostStepsShown = 10;
        std::string chain;
        const Visit* visit = &start;
        for (size_t shown = 1; visit->stepsLeft > 0 && shown < MostStepsShown; ++shown) {
            chain += showStep(*visit->piece) + " -> ";
            visit = &visits_[visit->next];
        }
        if (visit->stepsLeft > 0) chain += fmt::format("{} more -> ", visit->stepsLeft);

        const Decl& reached = db_[start.reached];
        std::string end = subjectOf(start.reached).str();
        if (!question_.isAboutService && reached.kind != DeclKind::Module)
            end += fmt::format("` of `{}", nameOfReached(start.reached));
        return fmt::format("{}{} -> `{}`", chain, showStep(*visits_[start.last].piece), end);
    }

    CompilerDB& db_;
    ReachGraph& graph_;
    ReachQuestion question_;
    /// For a declaration of `jade::`, the module of the target that exports it.
    DenseMap<DeclId, DeclId> exporters_;
    /// The modules of the target that count only where they are imported.
    llvm::DenseSet<DeclId> preludeSources_;
    /// The governed pieces come first, in the order of the source.
    std::vector<Visit> visits_;
    DenseMap<const Piece*, size_t> indices_;
};

} // namespace

ValueId Query::reaches() {
    ReachGraph graph(db_);
    SmallVector<ValueId> all;
    SmallVector<ValueId> searches = values_.itemsOf(argument(0));
    for (auto [position, asked] : llvm::enumerate(searches)) {
        ArrayRef<ValueId> parts = values_[asked].parts;
        ReachQuestion question{values_[parts[0]].bytes, values_[parts[1]].bits != 0, values_[parts[2]].bytes};
        for (ValueId space : values_.itemsOf(parts[3])) question.excluded.push_back(values_[space].bytes);
        for (ValueId region : values_.itemsOf(parts[4])) {
            ArrayRef<ValueId> pair = values_[region].parts;
            question.regions.emplace_back(values_[pair[0]].bytes, values_[pair[1]].bits != 0);
        }
        for (const ReachFinding& found : ReachSearch(db_, graph, std::move(question)).run())
            all.push_back(values_.tuple({values_.integer(static_cast<int64_t>(position)), place(found.place),
                                         values_.text(found.subject), values_.truth(found.isImport),
                                         values_.text(found.reached), values_.text(found.chain)}));
    }
    TypeId text = db_.library.strType();
    return tuples({Types::I64, Types::I64, text, Types::Bool, text, text}, all);
}

} // namespace jade
