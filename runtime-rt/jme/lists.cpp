#include "runtime-rt/jme/lists.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr int64_t SmallestByteList = 16;
/// To share a shorter list again takes about as long as to keep a log.
constexpr int64_t ShortestLoggedList = 64;
/// To log one change takes about as long as to share so many items.
constexpr int64_t ItemsPerLoggedChange = 8;

/// While a list has a log, its `capacity` holds the log's address. Positions are offsets from the list's header, in
/// bytes, since trimming leaves those as they are.
struct ChangeLog {
    int64_t capacity;
    /// The items from this position on have been added.
    int64_t firstAdded;
    int64_t changesLeft;
    /// The positions of the items that have been changed where they lie.
    Buffer<int64_t> changed;
};

ChangeLog* logOf(List* list) {
    bool hasLog = (list->header.info & Object::IsSpecialList) && !list->isView();
    return hasLog ? std::bit_cast<ChangeLog*>(list->capacity) : nullptr;
}

int64_t& capacityOf(List* list) {
    ChangeLog* log = logOf(list);
    return log ? log->capacity : list->capacity;
}

bool hasOneHolder(List* list) {
    // Acquire: all that the other holders did is over.
    int32_t count = countOf(&list->header).load(std::memory_order_acquire);
    return count == 1 || count == -1;
}

/// Runs the code for a list's parts on the items between two positions.
void runOnItems(Task* task, Code code, List* list, int64_t from, int64_t to) {
    if (!code || from >= to) return;
    int64_t count = (to - from) / task->worker().types[list->header.type()].size;
    List items{list->header, count, count, 0};
    items.itemsOffset = reinterpret_cast<intptr_t>(list) + from - reinterpret_cast<intptr_t>(&items);
    task->run(code, &items);
}

/// Keeps `count` items from `first` on. The list has one holder, and nothing can tell when its items die.
void trim(Task* task, List* list, const char* first, int64_t count) {
    const TypeInfo& type = task->worker().types[list->header.type()];
    int64_t oldStart = list->itemsOffset;
    int64_t oldEnd = oldStart + list->length * type.size;
    int64_t start = oldStart + (first - list->items());
    if (start > oldStart) capacityOf(list) -= (start - oldStart) / type.size;
    list->itemsOffset = start;
    list->length = count;
    runOnItems(task, type.dropParts, list, oldStart, start);
    runOnItems(task, type.dropParts, list, start + count * type.size, oldEnd);
}

/// Exchanges a view for its owner, if nothing else holds either.
List* withoutView(Task* task, List* view) {
    List* owner = ownerOf(view);
    if (!hasOneHolder(view) || !hasOneHolder(owner)) return view;
    trim(task, owner, view->items(), view->length);
    freeObject(task, &view->header);
    return owner;
}

/// For a list whose count is -1: logs that `extra` items are added, or that the one at `index` is changed. False if the
/// list has to count plainly instead.
bool logChange(const TypeInfo& type, List* list, int64_t extra, int64_t index) {
    bool isKnown = extra > 0 ? extra <= capacityOf(list) - list->length : index >= 0 && index < list->length;
    if (!isKnown) return false;
    int64_t end = list->itemsOffset + list->length * type.size;
    ChangeLog* log = logOf(list);
    if (!log) {
        // The cycle collector does not look into an object with a negative count.
        if (!type.shareParts || type.links || list->length < ShortestLoggedList) return false;
        if (list->header.info & Object::InRegion) return false;
        log = create<ChangeLog>(list->capacity, end, list->length / ItemsPerLoggedChange);
        list->capacity = std::bit_cast<int64_t>(log);
        list->header.info |= Object::IsSpecialList;
    }
    log->firstAdded = std::min(log->firstAdded, end);
    if (extra == 0) log->changed.push(list->itemsOffset + index * type.size);
    return --log->changesLeft >= 0;
}

/// Whether a standard service is about to build a result that the isolated context which has called it cannot hold.
[[gnu::noinline]] bool isTooLargeForCaller(const Task& task, size_t bytes) {
    const Confinement* call = task.confinement;
    if (call->kind != Confinement::Kind::ServiceCall || !call->outer || task.putsOffCancellation()) return false;
    const Context* meter = call->outer->stack.meter;
    // A list that grows has up to twice the room that it needs.
    return meter && std::cmp_greater(bytes / 2, std::max(-meter->excess(), Context::CleanupMargin));
}

/// Gives a list with the same items and room for `extra` more, or null. `isUnique` tells that the caller is the only
/// holder of the items, which then move.
[[gnu::always_inline]] inline List* reallocate(Task* task, List* list, int64_t extra, uint32_t type, bool isUnique) {
    uint32_t itemSize = task->worker().types[type].size;
    int64_t capacity = list->length + extra;
    // A division is slow, and only a huge list needs one.
    int64_t most = capacity < LargestList >> 22 || itemSize == 0 ? LargestList : LargestList / itemSize;
    if (capacity > most) return nullptr;
    if (extra > 0) capacity = std::clamp(list->length == 1 ? 4 : 2 * list->length, capacity, most);
    if (extra > 0 && itemSize == 1) capacity = std::max(capacity, SmallestByteList);
    size_t bytes = (sizeof(List) + capacity * itemSize + CellGranule - 1) / CellGranule * CellGranule;
    if (itemSize == 0) capacity = most;
    if (itemSize < CellGranule && std::has_single_bit(itemSize))
        capacity = static_cast<int64_t>(bytes - sizeof(List)) >> std::countr_zero(itemSize);
    if (bytes > LargestCell && task->confinement && extra > 0 && isTooLargeForCaller(*task, bytes)) return nullptr;

    Object* object = &list->header;
    bool growsInPlace = isUnique && (object->info & Object::IsLarge) && list->itemsOffset == sizeof(List) &&
                        ((object->info & Object::InRegion) || !meterOf(*task));
    auto* grown =
        reinterpret_cast<List*>(!growsInPlace ? allocateIn(task, task->region, bytes, type, extra > 0)
                                : object->info & Object::InRegion ? Region::of(object)->resize(*task, object, bytes)
                                                                  : task->worker().resizeLarge(object, bytes));
    if (!grown) return nullptr;
    grown->capacity = capacity;
    if (growsInPlace) return grown;
    grown->length = list->length;
    grown->itemsOffset = sizeof(List);
    // Most lists start from the empty constant.
    if (list->length == 0 && countOf(object).load(std::memory_order_relaxed) == 0) return grown;
    std::memcpy(grown->items(), list->items(), list->length * itemSize);
    if (isUnique)
        freeObject(task, object);
    else
        adoptParts(task, &grown->header, object);
    return grown;
}

/// An empty list with room for `count` items, if a free cell for it is at hand and nothing has to account for that.
List* takeCellForList(Task* task, int64_t count, uint32_t type) {
    if (task->region || task->cycles || meterOf(*task) || static_cast<uint64_t>(count - 1) >= LargestCell)
        return nullptr;
    size_t itemSize = task->worker().types[type].size;
    if (itemSize == 1) count = (std::max(count, SmallestByteList) + CellGranule - 1) / CellGranule * CellGranule;
    if (itemSize == 0 || count * itemSize % CellGranule != 0) return nullptr;
    auto* list = reinterpret_cast<List*>(task->worker().takeCell(sizeof(List) + count * itemSize, type));
    if (!list) return nullptr;
    list->length = 0;
    list->capacity = count;
    list->itemsOffset = sizeof(List);
    return list;
}

/// Gives the caller a list that only it holds, for the change that `extra` and `index` describe. Null if there is no
/// memory.
[[gnu::noinline]] List* prepareChange(Task* task, List* list, int64_t extra, int64_t index, uint32_t type) {
    paceCycles(task);
    if (extra < 0 || extra > LargestList - list->length) return nullptr;
    if (list->isView()) [[unlikely]] {
        // The caller keeps the view if this fails, so the owner takes its place only where nothing more can fail.
        List* owner = ownerOf(list);
        int64_t skipped = (list->items() - owner->items()) / std::max<int64_t>(task->worker().types[type].size, 1);
        if (extra <= capacityOf(owner) - skipped - list->length) list = withoutView(task, list);
    }
    bool isView = list->isView();
    // Acquire: all that the other holders did is over.
    if (!isView && countOf(&list->header).load(std::memory_order_acquire) == -1) [[unlikely]] {
        if (logChange(task->worker().types[type], list, extra, index)) return list;
        if (logOf(list)) discardChangeLog(list);
    }
    // Should the other holders let go only now, the list has no log: one with a log is within this task.
    bool isUnique = !isView && claim(&list->header);
    if (isUnique && extra <= list->capacity - list->length) return list;
    return reallocate(task, list, extra, type, isUnique);
}

} // namespace

size_t sizeOfList(List* list, const TypeInfo& type) {
    return list->isView() ? sizeof(ListView) : list->itemsOffset + capacityOf(list) * type.size;
}

List* unshareList(Task* task, List* list, int64_t index) {
    if (list->isWritable(0)) return list;
    List* unique = prepareChange(task, list, 0, index, list->header.type());
    if (!unique) task->runtime().exitOutOfMemory();
    return unique;
}

List* jade_reserve(Task* task, List* list, int64_t extra, uint32_t type) {
    // Most lists start small, from the empty constant.
    if (list->length == 0 && countOf(&list->header).load(std::memory_order_relaxed) == 0)
        if (List* made = takeCellForList(task, extra, type)) return made;
    return prepareChange(task, list, extra, AnyItem, type);
}

void discardChangeLog(List* list) {
    ChangeLog* log = logOf(list);
    list->capacity = log->capacity;
    list->header.info &= ~Object::IsSpecialList;
    dispose(log);
}

void shareChangedItems(Task* task, List* list) {
    const TypeInfo& type = task->worker().types[list->header.type()];
    ChangeLog* log = logOf(list);
    int64_t start = list->itemsOffset;
    int64_t end = start + list->length * type.size;
    for (int64_t position : log->changed)
        if (position >= start && position < end)
            runOnItems(task, type.shareParts, list, position, position + type.size);
    runOnItems(task, type.shareParts, list, std::max(log->firstAdded, start), end);
    discardChangeLog(list);
}

uint64_t jade_narrowList(Task* task, List** list, int64_t from, int64_t to) {
    paceCycles(task);
    List* whole = (*list)->isView() ? * list = withoutView(task, *list) : *list;
    char* first = whole->items() + from * task->worker().types[whole->header.type()].size;
    if (!whole->isView() && hasOneHolder(whole)) {
        trim(task, whole, first, to - from);
        return 1;
    }
    List* view = whole;
    if (!whole->isView() || !hasOneHolder(whole)) {
        view = reinterpret_cast<List*>(allocateIn(task, task->region, sizeof(ListView), whole->header.type(), true));
        if (!view) return 0;
        view->header.info |= Object::IsSpecialList;
        view->capacity = List::ViewCapacity;
        ownerOf(view) = whole->isView() ? ownerOf(whole) : whole;
        retain(task, &ownerOf(view)->header);
        release(task, &whole->header);
    }
    view->length = to - from;
    view->itemsOffset = reinterpret_cast<intptr_t>(first) - reinterpret_cast<intptr_t>(view);
    *list = view;
    return 1;
}

int64_t jade_listFootprint(Task* task, List* list) {
    List* owner = list->isView() ? ownerOf(list) : list;
    int64_t trimmedBytes = owner->itemsOffset - static_cast<int64_t>(sizeof(List));
    return capacityOf(owner) + (trimmedBytes == 0 ? 0 : trimmedBytes / task->worker().types[owner->header.type()].size);
}

} // namespace jade::rt
