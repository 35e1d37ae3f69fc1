// The life of an object: allocation, copying on write, weak handles and destruction.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/task.h"

namespace jade::rt {
namespace {

/// Deeper than this, dying objects wait in a list, so that a long chain needs no deep stack.
constexpr unsigned DeepestDrop = 200;
constexpr int64_t SmallestListBytes = 16;

uint32_t& handleSlotOf(const Task* task, Object* object) {
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(object) + task->types[object->type()].size)[-1];
}

/// Runs the `Drop` method. Whether the object is still to be freed.
[[gnu::noinline]] bool close(Task* task, Object* object, Code method) {
    object->info |= Object::IsClosed;
    // The method gets a reference of its own, which it releases. This one keeps the object until then.
    ++object->count;
    jade_shield(task, method, object);
    if (object->count == 1) return true;
    --object->count;
    task->runtime.reportStoredWhileDying(task->types[object->type()].name);
    return false;
}

void finish(Task* task, Object* object) {
    const TypeInfo& type = task->types[object->type()];
    if (type.close && !(object->info & Object::IsClosed) && !close(task, object, type.close)) [[unlikely]]
        return;
    if (type.dropParts) task->run(type.dropParts, object);
    task->heap.free(object);
}

/// Completes a copy whose bytes are in place.
void adoptParts(Task* task, Object* copy, Object* original) {
    if (Code retainParts = task->types[copy->type()].retainParts) task->run(retainParts, copy);
    if (original->count > 1) --original->count;
}

} // namespace

Object* jade_allocate(Task* task, uint32_t type) {
    Object* object = task->heap.allocate(task->types[type].size, type);
    if (!object) task->runtime.exitOutOfMemory();
    return object;
}

void jade_destroy(Task* task, Object* object) {
    if (object->count < 0) [[unlikely]]
        return;
    if (object->info & Object::HasHandle) [[unlikely]] {
        task->runtime.handles.remove(handleSlotOf(task, object));
        object->info &= ~Object::HasHandle;
    }
    // Cleanup code may go deeper, so that what it drops is gone when it expects that.
    if (task->dropDepth >= DeepestDrop && (!task->isShielded || task->dropDepth >= 2 * DeepestDrop)) [[unlikely]]
        return task->dying.push(object);
    ++task->dropDepth;
    finish(task, object);
    while (!task->dying.empty() && task->dropDepth == 1) [[unlikely]]
        finish(task, task->dying.pop());
    --task->dropDepth;
}

Object* jade_unshare(Task* task, Object* object) {
    const TypeInfo& type = task->types[object->type()];
    if (type.isList) {
        List* copy = jade_reserve(task, reinterpret_cast<List*>(object), 0, object->type());
        if (!copy) task->runtime.exitOutOfMemory();
        return &copy->header;
    }
    Object* copy = jade_allocate(task, object->type());
    std::memcpy(copy + 1, object + 1, type.size - sizeof(Object));
    adoptParts(task, copy, object);
    return copy;
}

List* jade_reserve(Task* task, List* list, int64_t extra, uint32_t type) {
    int64_t itemSize = task->types[type].size;
    int64_t most = LargestList / std::max<int64_t>(itemSize, 1);
    if (extra < 0 || extra > most - list->length) return nullptr;
    int64_t capacity = list->length + extra;
    if (extra > 0) capacity = std::clamp(2 * list->length, capacity, most);
    size_t bytes = sizeof(List) + std::max(capacity * itemSize, extra > 0 ? SmallestListBytes : 0);
    bytes = (bytes + CellGranule - 1) / CellGranule * CellGranule;
    capacity = itemSize == 0 ? most : static_cast<int64_t>(bytes - sizeof(List)) / itemSize;

    bool isUnique = list->header.count == 1;
    bool growsInPlace = isUnique && (list->header.info & Object::IsLarge);
    auto* grown = reinterpret_cast<List*>(growsInPlace ? task->heap.resizeLarge(&list->header, bytes)
                                                       : task->heap.allocate(bytes, type));
    if (!grown) return nullptr;
    grown->capacity = capacity;
    if (growsInPlace) return grown;
    grown->length = list->length;
    std::memcpy(grown->items(), list->items(), list->length * itemSize);
    if (isUnique)
        task->heap.free(&list->header);
    else
        adoptParts(task, &grown->header, &list->header);
    return grown;
}

uint64_t jade_weakHandle(Task* task, Object* object) {
    if (object->info & Object::IsClosed) return HandleTable::Stale;
    if (!(object->info & Object::HasHandle)) handleSlotOf(task, object) = task->runtime.handles.add(object);
    object->info |= Object::HasHandle;
    return task->runtime.handles.handleOf(handleSlotOf(task, object));
}

Object* jade_weakUpgrade(Task* task, uint64_t handle) {
    auto* object = static_cast<Object*>(task->runtime.handles.find(handle));
    if (object && object->count > 0) object->count = static_cast<int32_t>(static_cast<uint32_t>(object->count) + 1);
    return object;
}

} // namespace jade::rt
