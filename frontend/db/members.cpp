// Which member a name means on a type. Every lookup of a member by its name ends here.
//
// Each provide that offers the name gets a rank, from who has written it and what the asking module imports. The best
// rank wins. What another package has added ranks below everything that the code could mean without that package, so a
// new dependency can make an error go away, but cannot give working code another meaning.

#include "frontend/db/boundaries.h"
#include "frontend/db/solver.h"

namespace jade {
namespace {

/// Best first.
enum class Rank : uint8_t {
    /// Declared in the package of the code that asks.
    Own,
    /// Declared in the package of the type.
    OfType,
    /// Declared in the standard library.
    Standard,
    /// Added by a package that the module imports. A member also has this rank in place of `Own` if only a third
    /// package has asked for its module, so that loading that module changes no meaning.
    Imported,
    /// Added by the standard library to every iterator, as `map` is.
    OfAllIterators,
    Hidden,
};

struct Candidate {
    Solver::Member member;
    Rank rank;
};

using Candidates = SmallVector<Candidate>;

bool isOfPrivateProtocol(const CompilerDB& db, DeclId member) {
    const Decl& parent = db[db[member].parent];
    return parent.kind == DeclKind::Protocol && !parent.modifiers.isPublic;
}

/// Ranks the members that code in one scope finds on one type.
class Ranking {
public:
    Ranking(CompilerDB& db, TypeId type, DeclId scope, bool isSpecialised)
        : db_(db), boundaries_(db.boundaries()), type_(type), scope_(scope), isSpecialised_(isSpecialised) {}

    /// `member` is declared in the provide, or in its protocol.
    Rank rankOf(DeclId member, DeclId provide) {
        if (db_.decls.isLibrary(provide))
            return db_.provides.extendsIterators(provide) ? Rank::OfAllIterators : Rank::Standard;
        if (db_.decls.isLibrary(scope_) && !db_.decls.isLibrary(member)) return Rank::Hidden;
        if (isOfTypesOwner(provide) && !boundaries_.isOwn(provide, scope_) && !isAlwaysPresent(provide))
            return rankInUnrequestedModule(member, provide);
        return db_[member].parent == provide ? rankByDeclarer(provide, provide) : rankOfProtocolMethod(member, provide);
    }

    /// Removes each candidate that another one hides.
    void keepBest(Candidates& candidates) {
        removeRedeclaredProtocols(candidates);
        preferTypesMemberToProtocols(candidates);
        Rank best = llvm::min_element(candidates, [](const auto& a, const auto& b) { return a.rank < b.rank; })->rank;
        llvm::erase_if(candidates, [&](const Candidate& candidate) { return candidate.rank != best; });

        if (best >= Rank::Imported)
            prefer(candidates, [&](Solver::Member member) { return boundaries_.hasChosen(scope_, member.decl); });
        auto hasOtherOwner = [&](const Candidate& other) {
            return boundaries_.ownerOf(other.member.decl) != boundaries_.ownerOf(candidates[0].member.decl);
        };
        if (best >= Rank::Imported && llvm::any_of(candidates, hasOtherOwner)) return;
        prefer(candidates, [](Solver::Member member) { return bool(member.provide); });
        prefer(candidates, [&](Solver::Member member) { return db_[member.decl].modifiers.isPrivate; });
    }

private:
    static void prefer(Candidates& candidates, llvm::function_ref<bool(Solver::Member)> isPreferred) {
        if (llvm::any_of(candidates, [&](const Candidate& candidate) { return isPreferred(candidate.member); }))
            llvm::erase_if(candidates, [&](const Candidate& candidate) { return !isPreferred(candidate.member); });
    }

    /// The REPL can hold several versions of a protocol, as it is typed again or its file is read again. The version in
    /// the module that asks counts, or else the newest.
    void removeRedeclaredProtocols(Candidates& candidates) const {
        auto standingOf = [&](const Decl& protocol) {
            return std::pair(scope_ && protocol.module == db_[scope_].module, protocol.module.index);
        };
        auto isHiddenBy = [&](const Candidate& candidate, const Candidate& other) {
            const Decl& protocol = db_[db_[candidate.member.decl].parent];
            const Decl& rival = db_[db_[other.member.decl].parent];
            return protocol.kind == DeclKind::Protocol && rival.kind == DeclKind::Protocol &&
                   protocol.name == rival.name && db_[protocol.module].name == db_[rival.module].name &&
                   standingOf(protocol) < standingOf(rival);
        };
        const Candidates all = candidates;
        llvm::erase_if(candidates, [&](const Candidate& candidate) {
            return llvm::any_of(all, [&](const Candidate& other) { return isHiddenBy(candidate, other); });
        });
    }

    /// What a type's package declares in `provide T { ... }` hides the methods of all protocols, the caller's too.
    static void preferTypesMemberToProtocols(Candidates& candidates) {
        auto isOfType = [](const Candidate& other) { return other.rank == Rank::OfType && other.member.provide; };
        if (llvm::any_of(candidates, isOfType))
            llvm::erase_if(candidates, [](const Candidate& other) { return !other.member.provide; });
    }

    bool isOfTypesOwner(DeclId decl) { return boundaries_.ownerOf(decl) == boundaries_.ownerOfHead(type_); }

    /// Whether the provide is there whichever other modules the program has.
    bool isAlwaysPresent(DeclId provide) {
        DeclId head = db_[db_[type_].kind == TypeKind::Dyn ? db_[type_].args[0] : type_].decl;
        return (isOfTypesOwner(provide) && boundaries_.comesWith(provide, head)) ||
               boundaries_.isRequestedFor(provide, scope_);
    }

    /// For a provide of the type's package, in a module that may be there only because a third package imports it.
    Rank rankInUnrequestedModule(DeclId member, DeclId provide) {
        bool isOwnOrStandard = db_.decls.isLibrary(member) || boundaries_.isOwn(member, scope_);
        bool isImported = boundaries_.imports(scope_, provide) || boundaries_.imports(scope_, member);
        bool isInSight = isOwnOrStandard || ((isImported || isSpecialised_) && !isOfPrivateProtocol(db_, member));
        return isInSight ? Rank::Imported : Rank::Hidden;
    }

    Rank rankByDeclarer(DeclId declarer, DeclId provide) {
        if (boundaries_.isOwn(declarer, scope_)) return isAlwaysPresent(provide) ? Rank::Own : Rank::Imported;
        if (isOfTypesOwner(declarer)) return isAlwaysPresent(provide) ? Rank::OfType : Rank::Imported;
        return boundaries_.imports(scope_, declarer) ? Rank::Imported : Rank::Hidden;
    }

    Rank rankOfProtocolMethod(DeclId method, DeclId provide) {
        Boundaries::Sight sight = boundaries_.sightOf(provide, type_, {}, scope_, isSpecialised_);
        if (sight == Boundaries::Sight::Hidden)
            return boundaries_.imports(scope_, provide) ? Rank::Imported : Rank::Hidden;

        // Whoever has written the provide has asked for the protocol's methods on the type.
        bool isAskedFor = boundaries_.isOwn(provide, scope_) || isOfTypesOwner(provide);
        if (db_.decls.isLibrary(method)) return isAskedFor ? Rank::Standard : Rank::Imported;
        bool isOwnProtocol = boundaries_.isOwn(method, scope_);
        if (!isAskedFor && boundaries_.ownerOf(provide) != boundaries_.ownerOf(method) && isOwnProtocol)
            return Rank::Imported;
        if (isOwnProtocol) return isOfTypesOwner(provide) ? Rank::Own : rankByDeclarer(method, provide);

        // A default that the provide has not written is the code of the protocol's package, and hides nothing here.
        Rank rank = rankByDeclarer(db_.decls.memberNamed(provide, db_[method].name) ? provide : method, provide);
        if (rank == Rank::Hidden && (isAskedFor || boundaries_.imports(scope_, method))) rank = Rank::Imported;
        return rank == Rank::Imported && isOfPrivateProtocol(db_, method) ? Rank::Hidden : rank;
    }

    CompilerDB& db_;
    Boundaries& boundaries_;
    TypeId type_;
    DeclId scope_;
    bool isSpecialised_;
};

/// The member of this name that a provide offers. Its `decl` is absent if there is none.
Solver::Member memberOffered(CompilerDB& db, DeclId provide, StringRef name) {
    TypeId interface = db.signatures.interfaceOf(provide);
    if (interface && db.is(interface, DeclKind::Protocol)) return {db.decls.memberNamed(db[interface].decl, name), {}};
    return {db.decls.memberNamed(provide, name), provide};
}

/// Several provides of one protocol offer the same method. It becomes one candidate, with the best of their ranks.
void addOnce(Candidates& candidates, Candidate added) {
    for (Candidate& known : candidates) {
        if (known.member.decl != added.member.decl) continue;
        known.rank = std::min(known.rank, added.rank);
        return;
    }
    candidates.push_back(added);
}

/// The fields of a running blueprint count as those of its handle.
bool hasVisibleField(CompilerDB& db, TypeId type, StringRef name, DeclId scope) {
    if (db.is(type, LibraryItem::Running)) type = db[type].args[0];
    if (db[type].kind == TypeKind::Record) return llvm::is_contained(db[type].names, name);
    DeclId field = db[type].kind == TypeKind::Nominal ? db.decls.memberNamed(db[type].decl, name) : DeclId();
    return field && db.decls.isVisible(field, scope);
}

/// Whether `value.name(...)` or `value.name[index](...)` could call what a field holds.
bool hasCallableField(CompilerDB& db, TypeId type, StringRef name, DeclId scope) {
    DeclId field = db[type].kind == TypeKind::Nominal ? db.decls.memberNamed(db[type].decl, name) : DeclId();
    if (!field || db[field].kind != DeclKind::Field || !db.decls.isVisible(field, scope)) return false;
    TypeId held = db.types.substitute(db.signatures.typeOf(field), db[type].args);
    return db[db.is(held, db.items.list) ? db[held].args[0] : held].kind == TypeKind::Function;
}

} // namespace

SmallVector<Solver::Member> Solver::findMembers(TypeId type, StringRef name, DeclId scope) {
    type = resolve(type);
    SmallVector<Member> found;
    for (TypeId protocol : db_.signatures.assumedProtocols(type)) {
        DeclId member =
            db_.is(protocol, DeclKind::Protocol) ? db_.decls.memberNamed(db_[protocol].decl, name) : DeclId();
        if (member && llvm::none_of(found, [&](Member known) { return known.decl == member; }))
            found.push_back({member, {}});
    }
    if (!found.empty()) return found;

    Ranking ranking(db_, type, scope, isSpecialised());
    Candidates usable;
    Candidate unusable{{}, Rank::Hidden};
    for (DeclId provide : db_.provides.withMember(type, name)) {
        Member member = memberOffered(db_, provide, name);
        Rank rank = member.decl ? ranking.rankOf(member.decl, provide) : Rank::Hidden;
        // Trying a provide may run its package's meta code, which is left alone where the provide cannot win.
        auto isBetter = [&](const Candidate& other) { return other.rank < rank; };
        if (rank == Rank::Hidden || (rank >= Rank::Imported && llvm::any_of(usable, isBetter))) continue;
        if (rank == Rank::OfAllIterators && (unknown(type) || hasCallableField(db_, type, name, scope))) continue;
        bool applies = attempt(provide, type, {}) != Verdict::No;
        if (applies && db_.decls.isVisible(member.decl, scope))
            addOnce(usable, {member, rank});
        else if (rank <= unusable.rank && (applies || missesOnlyABound(provide, type)))
            unusable = {{member.decl, member.provide, false}, rank};
    }

    // Using what is private or misses a bound gives a better message than finding nothing.
    if (usable.empty() && unusable.member.decl) usable.push_back(unusable);
    if (usable.size() > 1) ranking.keepBest(usable);
    if (usable.empty()) return {};
    bool isImported = usable[0].rank == Rank::Imported;
    if (isImported && hasMeaningWithoutImports(type, name, scope)) return {};
    for (const Candidate& candidate : usable) found.emplace_back(candidate.member).isImported = isImported;
    return found;
}

bool Solver::missesOnlyABound(DeclId provide, TypeId type) {
    if (db_[db_.signatures.typeOf(provide)].kind == TypeKind::Param)
        return db_.provides.extendsIterators(provide) && mayProvide(type, db_.items.iterator);
    Snapshot before = snapshot();
    bool fits = unifyOpaquely(db_.types.substitute(db_.signatures.typeOf(provide), freshArguments(provide, {})), type);
    rollBack(before);
    return fits;
}

/// An imported member hides no field. Inside `meta if` and `meta for` it hides no member of the real type either.
bool Solver::hasMeaningWithoutImports(TypeId type, StringRef name, DeclId scope) {
    if (hasVisibleField(db_, type, name, scope)) return true;
    if (!isInMetaControl || real(type) == type) return false;
    SmallVector<Member> ofRealType = findMembers(real(type), name, scope);
    return ofRealType.empty() ? hasVisibleField(db_, real(type), name, scope)
                              : ofRealType[0].isUsable && !ofRealType[0].isImported;
}

SmallVector<DeclId> Solver::findUnimportedMembers(TypeId type, StringRef name, DeclId scope) {
    type = resolve(type);
    Ranking ranking(db_, type, scope, isSpecialised());
    SmallVector<DeclId> found;
    for (DeclId provide : db_.provides.withMember(type, name)) {
        DeclId member = memberOffered(db_, provide, name).decl;
        bool canBeImported = member && !db_.decls.isLibrary(scope) && !db_.boundaries().isInProgram(provide) &&
                             db_.decls.isVisible(member, scope) && !isOfPrivateProtocol(db_, member);
        if (canBeImported && ranking.rankOf(member, provide) == Rank::Hidden &&
            attempt(provide, type, {}) != Verdict::No)
            found.push_back(provide);
    }
    llvm::stable_sort(found, [&](DeclId a, DeclId b) { return db_[db_[a].module].name < db_[db_[b].module].name; });
    return found;
}

Instance Solver::instantiateMember(TypeId type, Member member, SourceRange origin) {
    if (!member.provide) return {member.decl, freshArguments(db_[member.decl].parent, origin, {type})};
    Instance instance{member.decl, freshArguments(member.provide, origin)};
    TypeId subject = db_.signatures.typeOf(member.provide);
    unify(db_.types.substitute(subject, instance.args), type);
    // In `provide[T, I: Iterator[T]] I`, only the bound tells `T`, which the member's arguments need.
    if (db_[subject].kind == TypeKind::Param && instance.args.size() > 1) solveAll({member.provide, instance.args});
    return instance;
}

} // namespace jade
