// The index of all provides.

#include "frontend/db/compiler_db.h"
#include "frontend/db/solver.h"
#include "support/check.h"

namespace jade {
namespace {

/// The head of `provide[T: Bound] T`.
constexpr uint64_t AnyHead = 0;

} // namespace

CompilerDB::Head CompilerDB::headOf(TypeId type) const {
    const Type& info = types[type];
    if (info.kind == TypeKind::Param) return AnyHead;
    return uint64_t(info.kind) << 32 | (info.decl ? info.decl.index : info.args.size());
}

/// A header can load further modules, and run meta code that comes back here.
void CompilerDB::indexNewProvides() {
    auto mayNeedMetaCode = [&](DeclId provide) {
        NodeId subject = tree[decls_[provide].node].children[3];
        DeclId head =
            lookup(provide, tree[tree[subject].kind == NodeKind::Bracket ? tree[subject].children[0] : subject].text);
        return head && (decls_[head].kind == DeclKind::Alias || decls_[head].modifiers.isTypefn);
    };
    SmallVector<DeclId> waiting;
    while (!unindexed_.empty()) {
        DeclId next = unindexed_.front();
        unindexed_.pop_front();
        // Its subject may be the very type that is being computed.
        if (!typesInProgress_.empty() && mayNeedMetaCode(next))
            waiting.push_back(next);
        else
            indexProvide(next);
    }
    llvm::append_range(unindexed_, waiting);
}

void CompilerDB::indexProvide(DeclId id) {
    if (typeOf(id) == Types::Error) return;
    Head head = headOf(typeOf(id));
    TypeId interface = interfaceOf(id);
    DeclId protocol = interface && is(interface, DeclKind::Protocol) ? types[interface].decl : DeclId();
    providesByInterface_[{head, DeclId()}].push_back(id);
    if (interface && interface != Types::Error) providesByInterface_[{head, types[interface].decl}].push_back(id);
    for (DeclId member : decls_[protocol ? protocol : id].members)
        providesByMember_[{head, decls_[member].name}].push_back(id);
}

template <typename Key> SmallVector<DeclId> CompilerDB::findProvides(const auto& index, TypeId type, Key key) {
    indexNewProvides();
    SmallVector<DeclId> found(index.lookup({headOf(type), key}));
    if (headOf(type) != AnyHead) llvm::append_range(found, index.lookup({AnyHead, key}));
    return found;
}

SmallVector<DeclId> CompilerDB::providesOffering(TypeId type, StringRef member) {
    return findProvides(providesByMember_, type, member);
}

SmallVector<DeclId> CompilerDB::providesOf(TypeId type, DeclId interface) {
    libraryReads.noteSearch(types[type], interface);
    return findProvides(providesByInterface_, type, interface);
}

SmallVector<DeclId> CompilerDB::providesFor(TypeId type) {
    libraryReads.noteOpenList();
    return findProvides(providesByInterface_, type, DeclId());
}

SmallVector<DeclId> CompilerDB::allProvidesOf(DeclId interface) {
    libraryReads.noteOpenList();
    indexNewProvides();
    SmallVector<DeclId> found;
    for (const auto& [key, provides] : providesByInterface_)
        if (key.second == interface) llvm::append_range(found, provides);
    llvm::sort(found);
    return found;
}

bool CompilerDB::isFallback(DeclId provide) {
    TypeId subject = typeOf(provide);
    return types[subject].kind == TypeKind::Param && hasMarker(subject, items.plainEnum);
}

Instance CompilerDB::implementationOf(const Instance& requirement) {
    if (auto known = implementations_.find(requirement); known != implementations_.end()) return known->second;
    const Decl& function = decls_[requirement.decl];
    ArrayRef<TypeId> args = requirement.args;
    JADE_CHECK(args.size() == function.generics.size(), "an instance has an argument for each generic");
    size_t outerCount = decls_[function.parent].generics.size();
    Instance provide;
    Solver solver(*this);
    solver.solve(args[0], types.nominal(function.parent, args.slice(1, outerCount - 1)), &provide);

    if (!provide.decl && solver.ambiguousRows) solver.reportAmbiguity(*solver.ambiguousRows, {});

    // Where the provide has no such function, the protocol's default is the one.
    Instance result = requirement;
    if (DeclId own = provide.decl ? memberNamed(provide.decl, function.name) : DeclId()) {
        result = {own, solver.resolveAll(provide.args)};
        llvm::append_range(result.args, args.drop_front(outerCount));
    }
    return implementations_[requirement] = result;
}

TypeList CompilerDB::servicesUsedBy(DeclId provide) {
    TypeList used;
    for (DeclId method : decls_[provide].members) {
        if (types[typeOf(method)].kind != TypeKind::Function) continue;
        for (TypeId entry : types[types[typeOf(method)].row()].args)
            if (is(entry, DeclKind::Service) && !llvm::is_contained(used, entry)) used.push_back(entry);
    }
    return used;
}

std::optional<TypeList> CompilerDB::servicesUsedBy(TypeId handler, TypeId service) {
    Solver solver(*this);
    Instance provide;
    if (!is(service, DeclKind::Service) || solver.solve(handler, service, &provide) != Verdict::Yes || !provide.decl)
        return std::nullopt;
    return solver.resolveAll(types.substituteAll(servicesUsedBy(provide.decl), provide.args));
}

Instance CompilerDB::dropMethodOf(TypeId type) {
    Solver solver(*this);
    auto found = solver.findMembers(type, tree[policiesOf(type).dropMethod].text, types[type].decl);
    if (found.size() != 1) return {};
    Instance method = solver.instantiateMember(type, found[0]);
    for (const Obligation& obligation : solver.obligationsOf(method, {}))
        if (solver.solve(obligation.type, obligation.bound) != Verdict::Yes) return {};
    return {method.decl, solver.resolveAll(method.args)};
}

} // namespace jade
