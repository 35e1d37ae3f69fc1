#pragma once

#include "frontend/db/compiler_db.h"
#include "mir/lower/scoped_builder.h"

namespace jade::mir {

/// Works out which changes can close a cycle of objects, and which pointers the runtime must follow to find one.
///
/// It uses a graph of types, with an edge from each type to those that it holds. What a function or `dyn` value holds
/// is known only from the code that makes such values, so lowering reports each of those. A change of a `var` field or
/// a captured `var` can close a cycle if the graph leads from the changed value back to its owner.
///
/// Until `finish`, more code may follow, so any function or `dyn` value is taken to lead anywhere. A program that
/// grows while it runs never gets further than that.
class CycleTypes {
public:
    CycleTypes(CompilerDB& db, Program& program) : program_(program), db_(db), layouts_(program.layouts) {}

    /// A closure of this type keeps a captured value, or the cell of a captured `var`, in the given object.
    void addCapture(TypeId function, ObjectTypeId captures, TypeId captured, bool isCell);
    void addDynValue(TypeId dyn, TypeId value);

    /// Emits what is needed before `field` is assigned, and at the end of that operation. The field lies in a shared
    /// object of the type `owner`, or in a cell if that is `Box`.
    void beforeAssignment(ScopedBuilder& builder, TypeId owner, Place field);
    /// Likewise for a field that is passed `inout`. Its object must be kept alive until the given life ends.
    void beforeLending(ScopedBuilder& builder, TypeId owner, Place field, ScopedBuilder::Life life);
    /// Emits the collection that has had to wait while the task held a lock.
    static void afterLock(ScopedBuilder& builder);

    /// Called once the whole program is lowered. Removes the code for the changes that turn out to close no cycle.
    void finish();

    /// The table for rt::TypeInfo::links. It is empty if the object leads to no cycle.
    std::vector<rt::Link> linksOf(ObjectTypeId id);

private:
    /// The values of a type or, if the flag is set, the cells that hold one.
    using Node = std::pair<TypeId, unsigned>;
    struct Change {
        Node owner;
        TypeId field;
    };
    class LinkTable;

    /// Defers the collection after a change that can close a cycle, and gives the NoteChange for the caller to place.
    std::optional<Instruction> noteFor(ScopedBuilder& builder, TypeId owner, Place field, ScopedBuilder::Life life);
    bool isOpaque(TypeId type) const;
    bool isSharedByTasks(TypeId type) const;
    uint64_t keyOfOpaque(TypeId type) const;
    SmallVector<Node> partsOf(Node node);
    bool reaches(Node start, llvm::function_ref<bool(Node)> isGoal, DenseSet<Node>& visited);
    bool canClose(const Change& change);
    bool mayHoldDropMethod(Node node);
    bool mayBeInCycle(Node node);
    bool leadsToCycle(Node node);

    Program& program_;
    CompilerDB& db_;
    Layouts& layouts_;
    bool isFinished_ = false;

    /// By `keyOfOpaque`: what the function or `dyn` values hold.
    std::unordered_map<uint64_t, SmallVector<Node>> hiddenParts_;
    /// The cells that each type of closure object points to.
    DenseMap<ObjectTypeId, SmallVector<Node, 1>> cellsOfClosure_;
    /// By the `index` of a NoteChange, and of its CollectCycles.
    std::vector<Change> changes_;
    /// That index for an owner and the type of its field; absent if such a change closes no cycle.
    DenseMap<std::pair<Node, TypeId>, std::optional<uint32_t>> changeIndices_;
    /// After `finish`: the owners in the changes that can close a cycle.
    DenseSet<Node> cyclicOwners_;
    DenseMap<Node, bool> leadsToCycle_;
};

} // namespace jade::mir
