// Which types can form cycles. A missing edge of the graph could only make a cycle leak, and one too many only costs
// time: the runtime frees nothing that is held from outside the links that it follows.

#include "mir/lower/cycle_types.h"

#include <llvm/ADT/Hashing.h>

namespace jade::mir {
namespace {

/// The `index` of a CollectCycles that belongs to no single change.
constexpr uint32_t AnyChange = UINT32_MAX;

} // namespace

/// Builds the rows of rt::Link for one type of object.
class CycleTypes::LinkTable {
public:
    explicit LinkTable(CycleTypes& types) : types_(types), layouts_(types.layouts_) {}

    void addPointer(uint32_t offset, uint32_t lock) { rows_.push_back({rt::Link::Pointer, offset, lock}); }

    void addValue(TypeId type, uint32_t offset, uint32_t lock) {
        const Layout& layout = layouts_[type];
        if (!layout.isCounted || !types_.leadsToCycle({type, false})) return;
        if (layout.shape == Shape::Boxed) return addPointer(offset, lock);
        if (types_.isOpaque(type)) return addPointer(offset + layouts_.fieldsOf(type).offsets[1], lock);
        if (types_.db_.is(type, types_.db_.items.array)) {
            TypeId item = layouts_.fieldsOf(type).types[0];
            for (uint32_t start = 0; start < layout.size; start += layouts_[item].size)
                addValue(item, offset + start, lock);
            return;
        }
        for (unsigned variant = 0; variant < layouts_.variantCount(type); ++variant) {
            const Fields& fields = layouts_.fieldsOf(type, variant);
            // The empty variant of a Nullable is all zeros, so it needs no test.
            if (layout.shape != Shape::Tagged) {
                addFields(fields, offset, lock);
            } else if (llvm::any_of(fields.types, [&](TypeId field) { return types_.leadsToCycle({field, false}); })) {
                variantRows_.emplace_back(rows_.size(), &fields);
                rows_.push_back({rt::Link::Variant, offset, lock, layouts_[layout.tagType].size, variant});
            }
        }
    }

    size_t size() const { return rows_.size(); }

    /// Each variant has its rows once, however often its enum occurs, so nested enums do not multiply.
    std::vector<rt::Link> finish() {
        if (rows_.empty()) return {};
        rows_.push_back({rt::Link::End});
        DenseMap<const Fields*, uint32_t> firstRows;
        while (!variantRows_.empty()) {
            auto [row, fields] = variantRows_.pop_back_val();
            auto [first, isNew] = firstRows.try_emplace(fields, rows_.size());
            rows_[row].firstOfVariant = first->second;
            if (!isNew) continue;
            addFields(*fields, 0, 0);
            rows_.push_back({rt::Link::End});
        }
        return std::move(rows_);
    }

private:
    void addFields(const Fields& fields, uint32_t start, uint32_t lock) {
        for (auto [type, offset] : llvm::zip(fields.types, fields.offsets)) addValue(type, start + offset, lock);
    }

    CycleTypes& types_;
    Layouts& layouts_;
    std::vector<rt::Link> rows_;
    /// The rows for variants whose own rows are still to be added.
    SmallVector<std::pair<size_t, const Fields*>> variantRows_;
};

bool CycleTypes::isOpaque(TypeId type) const {
    return db_[type].kind == TypeKind::Function || db_[type].kind == TypeKind::Dyn;
}

/// A generic type that is declared `Share(Sync)` stays in its task if one of its type arguments does.
bool CycleTypes::isSharedByTasks(TypeId type) const {
    const Policies& policies = db_.policies.of(type);
    return policies.isShared && policies.sharing == Sharing::Sync && db_.markers.has(type, db_.items.send);
}

/// A value keeps its object when its type loses `Send` or has its row reordered, so the key leaves those out.
uint64_t CycleTypes::keyOfOpaque(TypeId type) const {
    const Type& info = db_[type];
    if (info.kind == TypeKind::Row) return 0;
    llvm::hash_code key = llvm::hash_combine(info.kind, info.decl.index);
    for (TypeId argument : info.args) key = llvm::hash_combine(key, keyOfOpaque(argument));
    return key;
}

void CycleTypes::addCapture(TypeId function, ObjectTypeId captures, TypeId captured, bool isCell) {
    if (!layouts_[captured].isCounted) return;
    hiddenParts_[keyOfOpaque(function)].emplace_back(captured, isCell);
    if (isCell) cellsOfClosure_[captures].emplace_back(captured, true);
}

void CycleTypes::addDynValue(TypeId dyn, TypeId value) { hiddenParts_[keyOfOpaque(dyn)].emplace_back(value, false); }

/// What may go to another task holds no `var` field of a shared object and no cell, so it has no parts here.
SmallVector<CycleTypes::Node> CycleTypes::partsOf(Node node) {
    auto [type, isCell] = node;
    const Type& info = db_[type];
    if (isCell) return {{type, false}};
    if (info.isSend || isSharedByTasks(type)) return {};
    if (isOpaque(type)) return hiddenParts_[keyOfOpaque(type)];
    SmallVector<Node> parts;
    for (unsigned variant = 0; variant < layouts_.variantCount(type); ++variant)
        for (TypeId part : db_.is(type, db_.items.list) ? TypeList(info.args) : layouts_.partsOf(type, variant))
            if (!db_[part].isScalar()) parts.emplace_back(part, false);
    return parts;
}

bool CycleTypes::reaches(Node start, llvm::function_ref<bool(Node)> isGoal, DenseSet<Node>& visited) {
    constexpr size_t MostVisited = 100'000;
    visited.insert(start);
    for (SmallVector<Node> pending{start}; !pending.empty();) {
        Node node = pending.pop_back_val();
        const Type& info = db_[node.first];
        bool mayLeadAnywhere = !isFinished_ && isOpaque(node.first) && !info.isSend;
        // A type that grows as it recurses has no end of parts.
        if (isGoal(node) || mayLeadAnywhere || info.isTooLarge() || visited.size() > MostVisited) return true;
        for (Node part : partsOf(node))
            if (visited.insert(part).second) pending.push_back(part);
    }
    return false;
}

bool CycleTypes::canClose(const Change& change) {
    DenseSet<Node> visited;
    return reaches({change.field, false}, [&](Node node) { return node == change.owner; }, visited);
}

bool CycleTypes::mayHoldDropMethod(Node node) {
    // The graph does not show the parts of what may go to another task.
    auto mayHaveOne = [&](Node part) {
        const Policies& policies = db_.policies.of(part.first);
        return policies.dropMethod || policies.sharing == Sharing::Sync || db_[part.first].isSend;
    };
    DenseSet<Node> visited;
    return reaches(node, mayHaveOne, visited);
}

bool CycleTypes::mayBeInCycle(Node node) {
    if (isFinished_) return cyclicOwners_.contains(node);
    const Policies& policies = db_.policies.of(node.first);
    return policies.isShared && policies.sharing != Sharing::Sync;
}

bool CycleTypes::leadsToCycle(Node node) {
    if (auto known = leadsToCycle_.find(node); known != leadsToCycle_.end()) return known->second;
    DenseSet<Node> visited;
    if (reaches(node, [&](Node part) { return mayBeInCycle(part) || leadsToCycle_.lookup(part); }, visited))
        return leadsToCycle_[node] = true;
    for (Node part : visited) leadsToCycle_[part] = false;
    return false;
}

std::optional<Instruction> CycleTypes::noteFor(ScopedBuilder& builder, TypeId owner, Place field,
                                               ScopedBuilder::Life life) {
    if (!layouts_[field.type].isCounted) return std::nullopt;
    Change change{owner == Types::Box ? Node(field.type, true) : Node(owner, false), field.type};
    auto [known, isNew] = changeIndices_.try_emplace({change.owner, change.field});
    if (isNew && canClose(change)) {
        known->second = changes_.size();
        changes_.push_back(change);
    }
    std::optional<uint32_t> index = known->second;
    if (!index) return std::nullopt;
    Place isDue = builder.addLocal(Types::Bool);
    builder.defer({Op::CollectCycles, {}, {Operand::read(isDue)}, *index}, life);
    return Instruction{Op::NoteChange, isDue, {Operand::read({field.local, Types::Address})}, *index};
}

/// The note comes first, since dropping the field's old value may be the end of the object.
void CycleTypes::beforeAssignment(ScopedBuilder& builder, TypeId owner, Place field) {
    if (auto note = noteFor(builder, owner, field, ScopedBuilder::Life::Operation)) builder.append(*note);
}

/// The note comes last, when the object's count can tell that the change has put it into no cycle.
void CycleTypes::beforeLending(ScopedBuilder& builder, TypeId owner, Place field, ScopedBuilder::Life life) {
    if (auto note = noteFor(builder, owner, field, life)) builder.defer(*note, life);
}

void CycleTypes::afterLock(ScopedBuilder& builder) {
    builder.append({Op::CollectCycles, {}, {Operand::bits(Types::Bool, 1)}, AnyChange});
}

void CycleTypes::finish() {
    isFinished_ = true;
    leadsToCycle_.clear();
    std::vector<bool> closes;
    for (const Change& change : changes_)
        if (closes.emplace_back(canClose(change))) cyclicOwners_.insert(change.owner);
    program_.hasCycles = !cyclicOwners_.empty();
    program_.cyclesHaveDropMethods = llvm::any_of(cyclicOwners_, [&](Node owner) { return mayHoldDropMethod(owner); });

    auto isNeedless = [&](const Instruction& instruction) {
        if (instruction.op != Op::NoteChange && instruction.op != Op::CollectCycles) return false;
        return instruction.index == AnyChange ? !program_.hasCycles : !closes[instruction.index];
    };
    for (Function& function : program_.functions)
        for (Block& block : function.blocks) llvm::erase_if(block, isNeedless);
}

std::vector<rt::Link> CycleTypes::linksOf(ObjectTypeId id) {
    const ObjectType& object = layouts_[id];
    if (isSharedByTasks(object.type)) return {};
    auto leadsThere = [&](Node cell) { return leadsToCycle(cell); };
    bool followsCells = !isFinished_ || llvm::any_of(cellsOfClosure_.lookup(id), leadsThere);

    LinkTable table(*this);
    if (object.item) table.addValue(object.item, 0, 0);
    for (auto [field, type, offset, lock] :
         llvm::enumerate(object.fields.types, object.fields.offsets, object.fields.locks)) {
        size_t before = table.size();
        if (type != Types::Box)
            table.addValue(type, offset, lock);
        else if (followsCells)
            table.addPointer(offset, 0);
        if (lock != 0 && table.size() > before) program_.locksOfLinks.insert(object.fields.lockKey(field));
    }
    return table.finish();
}

} // namespace jade::mir
