// The index of all provides, by the outermost part of their subjects.
//
// In `provide Display for List[T]`, `List[T]` is the *subject* and `Display` the *interface*. The index only narrows a
// search down. The `Solver` decides whether a provide applies, and `Boundaries` whether some code may see it.
#pragma once

#include "frontend/db/decl.h"

#include <deque>
#include <optional>

namespace jade {

class ProvideIndex {
public:
    explicit ProvideIndex(CompilerDB& db) : db_(db) {}

    /// Notes a provide that has just been declared. Its header is resolved by the next search.
    void add(DeclId provide) { unindexed_.push_back(provide); }
    /// For the REPL: a new provide takes the place of those before `firstNew` that it overlaps in its package. One
    /// without an interface does so member by member.
    void replaceEarlier(DeclId provide, DeclId firstNew);
    /// For the REPL: after new provides, `implementationOf` has to search again.
    void forgetImplementations() { implementations_.clear(); }

    /// The provides whose subject could be this type.
    SmallVector<DeclId> forSubject(TypeId type);
    /// The provides of this protocol or service whose subject could be this type.
    SmallVector<DeclId> matching(TypeId type, DeclId interface);
    /// The provides whose subject could be this type, and that offer a member of this name.
    SmallVector<DeclId> withMember(TypeId type, StringRef member);
    /// The provides of this protocol or service, for any subject.
    SmallVector<DeclId> ofInterface(DeclId interface);

    /// Whether a provide yields to a type's own: it is for all `PlainEnum`s, or makes all iterators `Iterable`.
    bool isFallback(DeclId provide);
    /// Whether the standard library adds these members, such as `map` or `iter`, to every `Iterator` or `Iterable`.
    /// They yield to all other members of their names.
    bool extendsIterators(DeclId provide);
    /// The function that a call of a protocol's or service's function runs. The arguments must have no unknowns.
    Instance implementationOf(const Instance& requirement);
    /// The services that the methods of a handler's provide use, in terms of the provide's generics.
    TypeList servicesUsedBy(DeclId provide);
    /// The same for a concrete handler. Absent if the type is no handler of the service.
    std::optional<TypeList> servicesUsedBy(TypeId handler, TypeId service);
    /// The method that a type's policy `Drop(name)` names. Absent if there is not exactly one that applies.
    Instance dropMethodOf(TypeId type);

private:
    /// The outermost part of a type as one number: `List` for `List[i64]`, or "tuple of two".
    using Head = uint64_t;

    void indexNewProvides();
    void indexProvide(DeclId id);
    Head headOf(TypeId type) const;
    template <typename Key> SmallVector<DeclId> findProvides(const auto& index, TypeId type, Key key);

    CompilerDB& db_;
    /// The provides whose headers have not been resolved yet.
    std::deque<DeclId> unindexed_;
    DenseMap<std::pair<Head, StringRef>, SmallVector<DeclId, 1>> byMember_;
    /// Under an absent interface are all the provides for a head.
    DenseMap<std::pair<Head, DeclId>, SmallVector<DeclId, 1>> byInterface_;
    InstanceMap<Instance> implementations_;
};

} // namespace jade
