// What the library's refinements need of the runtime: a place for their state, and the identity of handlers.
#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

namespace {

States& statesOf(Task* task) {
    Context* context = task->context;
    while (context && context->isDerived) {
        // A handler keeps its caches and counters out of an isolated caller's reach.
        context = context->isCrossing && context->host->keepsResources ? context->host : context->parent;
    }
    return context ? context->states : task->runtime().states;
}

} // namespace

Object* States::find(Task* task, int64_t key, Object* fresh) {
    Guard guard(lock_);
    auto position = std::ranges::lower_bound(entries_, key, {}, &Entry::key) - entries_.begin();
    bool isKnown = std::cmp_less(position, entries_.size()) && entries_[position].key == key;
    if (!isKnown && fresh && !isReleased_) {
        retain(task, fresh);
        entries_.push({key, fresh});
        std::rotate(entries_.begin() + position, entries_.end() - 1, entries_.end());
    }
    Object* found = isKnown ? entries_[position].object : fresh;
    if (found) retain(task, found);
    return found;
}

void States::release(Task* task) {
    lock_.lock();
    isReleased_ = true;
    Buffer<Entry> kept = std::move(entries_);
    lock_.unlock();
    for (Entry entry : kept) rt::release(task, entry.object);
}

Object* jade_findState(Task* task, int64_t key) { return statesOf(task).find(task, key, nullptr); }

Object* jade_keepState(Task* task, int64_t key, Object* fresh) { return statesOf(task).find(task, key, fresh); }

uint64_t jade_newIdentity(Task* task) {
    // No weak handle, which is what a shared handler goes by, has the highest bit.
    return uint64_t{1} << 63 | task->runtime().identityCount.fetch_add(1, std::memory_order_relaxed);
}

int64_t jade_addIdentities(Task* task, const HandlerIdentity* record, uint64_t* out, int64_t capacity, int64_t count) {
    if (!record) return count;
    if (record->own != 0 && count++ < capacity) out[count - 1] = record->own;
    const auto* used =
        reinterpret_cast<const HandlerIdentity* const*>(reinterpret_cast<const char*>(record) + record->usedOffset);
    for (const HandlerIdentity* other : std::span(used, record->usedCount))
        count = jade_addIdentities(task, other, out, capacity, count);
    return count;
}

} // namespace jade::rt
