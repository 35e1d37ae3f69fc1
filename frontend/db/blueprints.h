// The shape of blueprints: their fields and slots, and the *composition* of one from others.
//
//     newtype Api = Server & Tls & { port = 443 }
//
// This makes `Api` a blueprint with copies of the fields of its *base* `Server`, a field `tls` for the *component*
// `Tls`, and an *override* of `port` from the *profile* in braces. What a blueprint means is up to the library.
#pragma once

#include "frontend/db/decl.h"

#include <set>

namespace jade {

class Blueprints {
public:
    explicit Blueprints(CompilerDB& db) : db_(db) {}

    bool isBlueprint(TypeId type) const;
    /// The fields of a blueprint, without the last one, `explicitlySet`, which the compiler has added.
    ArrayRef<DeclId> fieldsOf(DeclId blueprint) const;
    /// The blueprint that a `newtype` has made this one from, if any.
    DeclId baseOf(DeclId blueprint) const { return bases_.lookup(blueprint); }
    /// For the type of a slot, the function type as it is written. Absent for any other type.
    TypeId signatureOfSlot(TypeId type);
    /// The other fields of its blueprint that the default of a field, or the value of an override, names.
    SmallVector<DeclId> siblingsNamedBy(DeclId field);
    /// The names on the left of an override: `db` and `port` for `db.port = 1`.
    ArrayRef<NodeId> pathSetBy(DeclId setting) const;
    /// Whether construction may leave out a field of a struct or blueprint.
    bool hasDefault(DeclId field);

    /// For `Modules`: notes an item that has just been declared, in case it is a blueprint or may become one.
    void noteItem(DeclId item);
    /// For `Modules`, once imports are bound: composes the new newtypes whose base is a blueprint.
    void composeNewNewtypes();
    /// For `Signatures`: the type of a blueprint's field.
    TypeId computeFieldType(DeclId field);

private:
    void compose(DeclId newtype);
    void addSetting(DeclId blueprint, NodeId setting);
    void addComponent(DeclId blueprint, NodeId part);
    void addExplicitList(DeclId blueprint);

    CompilerDB& db_;
    /// The newtypes that may yet turn out to be blueprints.
    std::set<DeclId> uncomposed_;
    /// The newtypes that no call of `composeNewNewtypes` has taken on yet.
    std::vector<DeclId> newNewtypes_;
    DenseMap<DeclId, DeclId> bases_;
};

} // namespace jade
