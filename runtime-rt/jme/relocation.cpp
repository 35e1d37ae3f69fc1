#include "runtime-rt/jme/relocation.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstring>

namespace jade::rt {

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

    bool isList = (type.traits & TypeInfo::IsList) != 0;
    auto* list = reinterpret_cast<List*>(original);
    size_t size = isList ? sizeof(List) + list->length * type.size : type.size;
    pointer = allocateIn(&task, target_, size, original->type(), false);
    if (!pointer) task.runtime().exitOutOfMemory();
    std::memcpy(pointer + 1, original + 1, size - sizeof(Object));
    if (isList && type.size > 0) reinterpret_cast<List*>(pointer)->capacity = list->length;
    if (type.relocateParts) shallow_.push(pointer);
    if (original->info & Object::IsCandidate) candidates_.push(pointer);
    if (!entry) return;
    *entry = {original, pointer};
    ++copyCount_;
}

uint64_t jade_relocateValue(Task* task, Region* region, Code relocator, void* value) {
    // Nothing in it waits, so the state can be the worker's.
    return task->worker().relocation.run(*task, region, relocator, value) ? 1 : 0;
}

void jade_relocatePointer(Task* task, Object** pointer) { task->worker().relocation.visit(*task, *pointer); }

} // namespace jade::rt
