#include "runtime-rt/jme/relocation.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/lists.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstring>

namespace jade::rt {
namespace {

/// A piece of a list or string is copied with all of its storage, so that many pieces of one take no more room after
/// the copy than before it. But nothing more than the piece may leave a region that is wiped.
bool isCopiedWhole(List* storage) {
    return !(storage->header.info & Object::InRegion) || !Region::of(&storage->header)->config.isWiped;
}

bool staysView(const TypeInfo& type, Object* object) {
    auto* list = reinterpret_cast<List*>(object);
    return (type.traits & TypeInfo::IsList) && list->isView() && isCopiedWhole(ownerOf(list));
}

} // namespace

bool Relocation::run(Task& task, Region* target, Code relocator, void* value) {
    target_ = target;
    isWhole_ = true;
    task.run(relocator, value);
    while (!shallow_.empty()) {
        Object* copy = shallow_.pop();
        task.run(task.worker().types[copy->type()].relocateParts, copy);
    }
    while (!candidates_.empty()) CycleCollector::addCandidate(task, target, candidates_.pop());
    copies_.resize(0);
    copyCount_ = 0;
    return isWhole_;
}

Relocation::Entry& Relocation::entryFor(Object* original) {
    if (2 * copyCount_ >= copies_.size()) {
        Buffer<Entry> old;
        old.append({copies_.begin(), copies_.size()});
        copies_.resize(std::max<size_t>(16, 2 * old.size()));
        std::ranges::fill(copies_, Entry{});
        for (Entry entry : old)
            if (entry.original) entryFor(entry.original) = entry;
    }
    size_t slot = reinterpret_cast<uintptr_t>(original) * 0x9E3779B97F4A7C15 >> 32;
    while (copies_[slot &= copies_.size() - 1].original && copies_[slot].original != original) ++slot;
    return copies_[slot];
}

void Relocation::visit(Task& task, Object*& pointer) {
    Object* original = pointer;
    if (!isObject(original)) return;
    int32_t count = std::atomic_ref(original->count).load(std::memory_order_relaxed);
    if (count == 0) return;
    const TypeInfo& type = task.worker().types[original->type()];
    if ((type.traits & TypeInfo::IsUnique) || reinterpret_cast<uintptr_t>(target_) == NoRelocation) {
        isWhole_ = false;
        return retain(&task, original);
    }
    Entry* entry = count == 1 || count == -1 ? nullptr : &entryFor(original);
    if (entry && entry->original) return retain(&task, pointer = entry->copy);

    pointer = copyOf(task, original);
    if (original->info & Object::IsCandidate) candidates_.push(pointer);
    if (entry) {
        *entry = {original, pointer};
        ++copyCount_;
    }
    if (staysView(type, original))
        pointToCopyOfOwner(task, reinterpret_cast<List*>(pointer), reinterpret_cast<List*>(original));
    else if (type.relocateParts)
        shallow_.push(pointer);
}

void Relocation::visit(Task& task, Text& text) {
    Object* storage = reinterpret_cast<Object*>(text.storage);
    if (!isObject(storage)) return;
    if (reinterpret_cast<uintptr_t>(target_) == NoRelocation || isCopiedWhole(text.storage) ||
        std::cmp_equal(text.bytes().size(), text.storage->length)) {
        visit(task, storage);
        text.storage = reinterpret_cast<List*>(storage);
        return;
    }
    std::string_view bytes = text.bytes();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `listOf` gets the size too
    text = {bytes.size() << Text::StartBits, listOf(task, storage->type(), bytes.data(), std::ssize(bytes))};
}

Object* Relocation::allocate(Task& task, size_t size, uint32_t type) const {
    Object* object = allocateIn(&task, target_, size, type, false);
    if (!object) task.runtime().exitOutOfMemory();
    return object;
}

List* Relocation::listOf(Task& task, uint32_t type, const char* items, int64_t count) const {
    size_t itemSize = task.worker().types[type].size;
    auto* list = reinterpret_cast<List*>(allocate(task, sizeof(List) + count * itemSize, type));
    list->length = count;
    list->capacity = itemSize > 0 ? count : LargestList;
    list->itemsOffset = sizeof(List);
    std::memcpy(list->items(), items, count * itemSize);
    return list;
}

/// The copy's parts are still the original's.
Object* Relocation::copyOf(Task& task, Object* original) const {
    const TypeInfo& type = task.worker().types[original->type()];
    bool isView = staysView(type, original);
    if (auto* list = reinterpret_cast<List*>(original); (type.traits & TypeInfo::IsList) && !isView)
        return &listOf(task, original->type(), list->items(), list->length)->header;
    size_t size = isView ? sizeof(ListView) : type.size;
    Object* copy = allocate(task, size, original->type());
    std::memcpy(copy + 1, original + 1, size - sizeof(Object));
    return copy;
}

void Relocation::pointToCopyOfOwner(Task& task, List* view, List* original) {
    ptrdiff_t skipped = original->items() - ownerOf(original)->items();
    Object* owner = &ownerOf(original)->header;
    visit(task, owner);
    ownerOf(view) = reinterpret_cast<List*>(owner);
    view->header.info |= Object::IsSpecialList;
    view->itemsOffset = reinterpret_cast<intptr_t>(ownerOf(view)->items() + skipped) - reinterpret_cast<intptr_t>(view);
}

uint64_t jade_relocateValue(Task* task, Region* region, Code relocator, void* value) {
    // Nothing in it waits, so the state can be the worker's.
    return task->worker().relocation.run(*task, region, relocator, value) ? 1 : 0;
}

void jade_relocateText(Task* task, Text* text) { task->worker().relocation.visit(*task, *text); }

void jade_relocatePointer(Task* task, Object** pointer) { task->worker().relocation.visit(*task, *pointer); }

} // namespace jade::rt
