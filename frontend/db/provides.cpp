// Indexes provides as they are needed, and finds the functions that they give to concrete types.

#include "frontend/db/compiler_db.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"
#include "frontend/syntax/views.h"
#include "support/check.h"

namespace jade {
namespace {

/// The head of `provide[T: Bound] T`.
constexpr uint64_t AnyHead = 0;

} // namespace

ProvideIndex::Head ProvideIndex::headOf(TypeId type) const {
    const Type& info = db_[type];
    if (info.kind == TypeKind::Param) return AnyHead;
    return uint64_t(info.kind) << 32 | (info.decl ? info.decl.index : info.args.size());
}

/// Resolving the header of a provide can load further modules, and run meta code that calls this function again.
void ProvideIndex::indexNewProvides() {
    auto mayNeedMetaCode = [&](DeclId provide) {
        NodeId subject = db_.tree.as<ast::Provide>(db_[provide].node).subject;
        DeclId head = db_.names.lookup(provide, db_[ast::splitBracket(db_.tree, subject).head].text);
        return head && (db_[head].kind == DeclKind::Alias || db_[head].modifiers.isTypefn);
    };
    SmallVector<DeclId> waiting;
    while (!unindexed_.empty()) {
        DeclId next = unindexed_.front();
        unindexed_.pop_front();
        // While a type is being computed, a subject that is an alias or a typefn may need that very type.
        if (db_.signatures.depth() > 0 && mayNeedMetaCode(next))
            waiting.push_back(next);
        else
            indexProvide(next);
    }
    llvm::append_range(unindexed_, waiting);
}

void ProvideIndex::indexProvide(DeclId id) {
    if (db_.signatures.typeOf(id) == Types::Error) return;
    Head head = headOf(db_.signatures.typeOf(id));
    TypeId interface = db_.signatures.interfaceOf(id);
    DeclId protocol = interface && db_.is(interface, DeclKind::Protocol) ? db_[interface].decl : DeclId();
    byInterface_[{head, DeclId()}].push_back(id);
    if (interface && interface != Types::Error) byInterface_[{head, db_[interface].decl}].push_back(id);
    for (DeclId member : db_[protocol ? protocol : id].members) byMember_[{head, db_[member].name}].push_back(id);
}

void ProvideIndex::replaceEarlier(DeclId provide, DeclId firstNew) {
    TypeId subject = db_.signatures.typeOf(provide);
    TypeId interface = db_.signatures.interfaceOf(provide);
    if (db_[subject].hasError || (interface && db_[interface].hasError)) return;
    for (DeclId other : forSubject(subject)) {
        TypeId otherInterface = db_.signatures.interfaceOf(other);
        bool isRival = interface ? otherInterface && db_[otherInterface].decl == db_[interface].decl : !otherInterface;
        if (other > firstNew || !isInSamePackage(db_, other, provide) || !isRival ||
            headOf(db_.signatures.typeOf(other)) != headOf(subject) || !Solver(db_).overlap(provide, other))
            continue;
        for (auto& [key, provides] : byMember_)
            if (interface || db_.decls.memberNamed(provide, key.second)) llvm::erase(provides, other);
        for (auto& [key, provides] : byInterface_)
            if (interface) llvm::erase(provides, other);
    }
}

template <typename Key> SmallVector<DeclId> ProvideIndex::findProvides(const auto& index, TypeId type, Key key) {
    indexNewProvides();
    SmallVector<DeclId> found(index.lookup({headOf(type), key}));
    if (headOf(type) != AnyHead) llvm::append_range(found, index.lookup({AnyHead, key}));
    return found;
}

SmallVector<DeclId> ProvideIndex::withMember(TypeId type, StringRef member) {
    return findProvides(byMember_, type, member);
}

SmallVector<DeclId> ProvideIndex::matching(TypeId type, DeclId interface) {
    db_.libraryReads.noteSearch(db_[type], interface);
    return findProvides(byInterface_, type, interface);
}

SmallVector<DeclId> ProvideIndex::forSubject(TypeId type) {
    db_.libraryReads.noteOpenList();
    return findProvides(byInterface_, type, DeclId());
}

SmallVector<DeclId> ProvideIndex::ofInterface(DeclId interface) {
    db_.libraryReads.noteOpenList();
    indexNewProvides();
    SmallVector<DeclId> found;
    for (const auto& [key, provides] : byInterface_)
        if (key.second == interface) llvm::append_range(found, provides);
    llvm::sort(found);
    return found;
}

bool ProvideIndex::isFallback(DeclId provide) {
    TypeId subject = db_.signatures.typeOf(provide);
    if (db_[subject].kind != TypeKind::Param) return false;
    TypeId interface = db_.signatures.interfaceOf(provide);
    return db_.markers.has(subject, db_.items.plainEnum) ||
           (interface && db_.is(interface, db_.items.iterable) && db_.decls.isLibrary(provide));
}

bool ProvideIndex::extendsIterators(DeclId provide) {
    const Type& subject = db_[db_.signatures.typeOf(provide)];
    if (subject.kind != TypeKind::Param || !db_.decls.isLibrary(provide) || db_.signatures.interfaceOf(provide))
        return false;
    return llvm::any_of(db_.signatures.boundsOf(subject.decl), [&](TypeId bound) {
        return db_.is(bound, db_.items.iterator) || db_.is(bound, db_.items.iterable);
    });
}

Instance ProvideIndex::implementationOf(const Instance& requirement) {
    if (auto known = implementations_.find(requirement); known != implementations_.end()) return known->second;
    const Decl& function = db_[requirement.decl];
    ArrayRef<TypeId> args = requirement.args;
    JADE_CHECK(args.size() == function.generics.size(), "an instance has an argument for each generic");
    size_t outerCount = db_[function.parent].generics.size();
    Instance provide;
    Solver solver(db_);
    solver.solve(args[0], db_.types.nominal(function.parent, args.slice(1, outerCount - 1)), &provide);

    if (!provide.decl && solver.ambiguousRows) solver.reportAmbiguity(*solver.ambiguousRows, {});

    // If the provide has no such function, the call runs the protocol's default.
    Instance result = requirement;
    if (DeclId own = provide.decl ? db_.decls.memberNamed(provide.decl, function.name) : DeclId()) {
        result = {own, solver.resolveAll(provide.args)};
        llvm::append_range(result.args, args.drop_front(outerCount));
    }
    return implementations_[requirement] = result;
}

TypeList ProvideIndex::servicesUsedBy(DeclId provide) {
    TypeList used;
    for (DeclId method : db_[provide].members) {
        if (db_[db_.signatures.typeOf(method)].kind != TypeKind::Function) continue;
        for (TypeId entry : db_[db_[db_.signatures.typeOf(method)].row()].args)
            if (db_.is(entry, DeclKind::Service) && !llvm::is_contained(used, entry)) used.push_back(entry);
    }
    return used;
}

std::optional<TypeList> ProvideIndex::servicesUsedBy(TypeId handler, TypeId service) {
    Solver solver(db_);
    Instance provide;
    if (!db_.is(service, DeclKind::Service) || solver.solve(handler, service, &provide) != Verdict::Yes ||
        !provide.decl)
        return std::nullopt;
    return solver.resolveAll(db_.types.substituteAll(servicesUsedBy(provide.decl), provide.args));
}

Instance ProvideIndex::dropMethodOf(TypeId type) {
    Solver solver(db_);
    auto found = solver.findMembers(type, db_[db_.policies.of(type).dropMethod].text, db_[type].decl);
    if (found.size() != 1) return {};
    Instance method = solver.instantiateMember(type, found[0]);
    for (const Obligation& obligation : solver.obligationsOf(method, {}))
        if (solver.solve(obligation.type, obligation.bound) != Verdict::Yes) return {};
    return {method.decl, solver.resolveAll(method.args)};
}

} // namespace jade
