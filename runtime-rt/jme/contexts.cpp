#include "runtime-rt/jme/contexts.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

/// A metered object follows. Whoever frees it, the context that has made it gets the bytes back.
struct Receipt {
    Object header;
    Context* meter;
    size_t bytes;
};

constexpr size_t LargeBytes = size_t{8} << 10;

Context* outerMeter(const Context* meter) { return meter->parent ? meter->parent->meter : nullptr; }

/// How much of a meter's budget a task may fill. Requests leave some of their context's to its other tasks, such as
/// actors, so that it is they that fail. Large objects are refused first: once those have filled a cache, there is
/// still room for the health check, and for a request that empties the cache. Under a lock, which a trap can poison,
/// a request gets a little further than outside.
int64_t limitFor(const Task& task, const Context& meter, size_t bytes) {
    constexpr int64_t ReservedShare = 16;
    constexpr int64_t LargestReserve = int64_t{4} << 20;
    bool isRequest = task.context && task.context->isDerived && !task.context->host;
    if (!isRequest || meter.isDerived) return meter.budget;
    int64_t reserve = std::min(meter.budget / ReservedShare, LargestReserve);
    if (bytes < LargeBytes) return meter.budget - (task.heldLocks > 0 ? 0 : reserve);
    return meter.budget - reserve - (task.heldLocks > 0 ? reserve / 2 : reserve);
}

/// For a guest's task. Its cleanup code may go a little over the budget.
bool hasRoom(Task& task, const Context& meter, int64_t bytes) {
    auto fits = [&] { return meter.excess() + bytes <= (task.isShielded ? Context::CleanupMargin : 0); };
    return fits() || (task.confinement->stack.trim(task) && fits());
}

Context* below(Context* parent, bool isDerived) {
    auto* context = create<Context>();
    context->parent = Context::hold(parent);
    context->meter = parent ? parent->meter : nullptr;
    context->reification = parent ? parent->reification : 0;
    context->restrictions = parent ? parent->restrictions : 0;
    context->isolate = parent ? parent->isolate : nullptr;
    context->isDerived = isDerived;
    return context;
}

void leaveIsolate(Context* context) {
    if (!context->isDerived && context->parent && context->parent->isolate)
        context->parent->isolate->removeMember(context);
}

Object* allocateWithReceipt(Task& task, size_t size, uint32_t type, Context* meter, size_t chargedBytes) {
    auto* receipt = reinterpret_cast<Receipt*>(task.worker().allocate(size, type));
    if (!receipt) {
        meter->credit(chargedBytes);
        return nullptr;
    }
    receipt->meter = meter;
    receipt->bytes = chargedBytes;
    return new (receipt + 1) Object{1, type << Object::TypeShift | Object::IsMetered};
}

Context* beginVisit(Task& task, Context* host, bool holdsHost, Confinement::Kind kind) {
    Context* visit = below(task.context, true);
    visit->host = host;
    visit->holdsHost = holdsHost;
    // The visitor's budget must not make the host's code trap, perhaps with a lock held.
    visit->meter = host->meter;
    visit->isolate = host->isolate;
    visit->restrictions = host->restrictions;
    visit->isCrossing = !host->isUnmeteredHost && host->isolate != isolateOf(task);
    task.context = visit;
    if (visit->isCrossing) Confinement::beginCrossing(task, kind);
    return visit;
}

Context* beginDropVisit(Task& task, Context* owner) {
    Context* host = below(owner, true);
    host->keepsResources = true;
    return beginVisit(task, host, true, Confinement::Kind::ForeignDrop);
}

} // namespace

Context* Context::hold(Context* context) {
    if (context) context->holders.fetch_add(1, std::memory_order_relaxed);
    return context;
}

Context* Context::holdForTask(Context* context) {
    for (Context* level = context; level && level->isDerived; level = level->parent) {
        if (!level->host || level->holdsHost) continue;
        hold(level->host);
        level->holdsHost = true;
    }
    return hold(context);
}

void Context::release(Context* context) {
    while (context && context->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) {
        if (context->holdsHost) release(context->host);
        leaveIsolate(context);
        if (context->isIsolated) dispose(context->isolate);
        dispose(std::exchange(context, context->parent));
    }
}

Context* Context::ownerIn(Context* context) {
    while (context && context->host) {
        if (!context->host->keepsResources) {
            context = context->parent;
            continue;
        }
        for (context = context->host; context && context->isDerived;) context = context->parent;
    }
    return context;
}

bool Context::charge(Task& task, size_t bytes, bool mayRefuse) {
    auto amount = static_cast<int64_t>(bytes);
    // Counting it even for a moment could make the host's tasks find their own budget used up.
    if (mayRefuse && isolate && bytes >= LargeBytes && isolate == isolateOf(task) && !hasRoom(task, *this, amount)) {
        task.noteOverBudget();
        return false;
    }
    bool isOver = false;
    hold(this);
    for (Context* level = this; level; level = outerMeter(level))
        isOver |=
            level->usedBytes.fetch_add(amount, std::memory_order_relaxed) + amount > limitFor(task, *level, bytes);
    if (!isOver) return true;
    // The host's task makes a few objects in a guest's context to start a task there. It is that task which fails.
    if (isolate && isolate != isolateOf(task)) return true;
    if (task.confinement && task.confinement->stack.trim(task) && headroom(task, bytes) >= 0) return true;
    task.noteOverBudget();
    if (!mayRefuse || task.isShielded) return true;
    credit(bytes);
    return false;
}

void Context::add(size_t bytes) {
    hold(this);
    for (Context* level = this; level; level = outerMeter(level))
        level->usedBytes.fetch_add(static_cast<int64_t>(bytes), std::memory_order_relaxed);
}

int64_t Context::excess() const {
    int64_t most = INT64_MIN;
    for (const Context* level = this; level; level = outerMeter(level))
        most = std::max(most, level->usedBytes.load(std::memory_order_relaxed) - level->budget);
    return most;
}

void Context::credit(size_t bytes, bool releases) {
    for (Context* level = this; level; level = outerMeter(level))
        level->usedBytes.fetch_sub(static_cast<int64_t>(bytes), std::memory_order_relaxed);
    if (releases) release(this);
}

int64_t Context::tightestBudget() const {
    const Context* tightest = this;
    for (const Context* level = this; level; level = outerMeter(level))
        if (level->budget - level->usedBytes < tightest->budget - tightest->usedBytes) tightest = level;
    return tightest->budget;
}

int64_t Context::headroom(const Task& task, size_t bytes) const {
    int64_t least = INT64_MAX;
    for (const Context* level = this; level; level = outerMeter(level))
        least = std::min(least, limitFor(task, *level, bytes) - level->usedBytes.load(std::memory_order_relaxed));
    return least;
}

Object* allocateMetered(Task& task, size_t size, uint32_t type, bool mayRefuse) {
    Context* meter = meterOf(task);
    size += sizeof(Receipt);
    if (CycleCollector* cycles = CycleCollector::of(task);
        cycles && !task.isOverBudget && std::cmp_greater(size, meter->headroom(task, size)))
        cycles->reclaim(task);
    if (!meter->charge(task, size, mayRefuse)) return nullptr;
    return allocateWithReceipt(task, size, type, meter, size);
}

Object* allocateOwned(Task& task, size_t size, uint32_t type) {
    return allocateWithReceipt(task, size + sizeof(Receipt), type, Context::hold(task.context->isolate->context), 0);
}

Context* visitOwnerOf(Task& task, Object* object) {
    Context* meter = object->info & Object::IsMetered ? (reinterpret_cast<Receipt*>(object) - 1)->meter : nullptr;
    Isolate* owner = meter ? meter->isolate : nullptr;
    if (owner == isolateOf(task)) return nullptr;
    if (task.context && task.context->ownsHostsValues && Isolate::encloses(owner, isolateOf(task))) return nullptr;
    return beginDropVisit(task, owner ? owner->context : isolateOf(task)->atDepth(1).context->parent);
}

void freeMetered(Task& task, Object* object) {
    Receipt* receipt = reinterpret_cast<Receipt*>(object) - 1;
    receipt->meter->credit(receipt->bytes);
    task.worker().free(&receipt->header);
}

Context* jade_newContext(Task* task, uint64_t isDerived, int64_t maxMemory, int64_t reification) {
    if (!task->runtime().hasContexts.load(std::memory_order_relaxed)) task->runtime().hasContexts = true;
    Context* context = below(task->context, isDerived != 0);
    context->budget = maxMemory;
    if (maxMemory < INT64_MAX) context->meter = context;
    context->reification = std::max(context->reification, static_cast<uint8_t>(reification));
    if (context->isolate && !context->isDerived) context->isolate->addMember(context);
    return context;
}

Context* jade_switchContext(Task* task, Context* context) {
    if (CycleCollector* cycles = CycleCollector::of(*task)) cycles->collectBeforeSwitch(*task);
    // A request that has ended before its next check must not leave the trap to the server's own code.
    if (context && context->host && context->host->isUnmeteredHost) task->isOverBudget = false;
    return std::exchange(task->context, context);
}

void jade_endContext(Task* task, Context* context) {
    if (context->isIsolated) context->isolate->end(*task);
    if (!context->isDerived) context->states.release(task);
    if (context->resourceCount > 0) task->runtime().resources.closeAll(task, context, 0);
    leaveIsolate(context);
}

void jade_releaseContext(Task* /*task*/, Context* context) { Context::release(context); }

void jade_restrictContext(Task* /*task*/, Context* context, int64_t restrictions) {
    context->restrictions |= static_cast<uint8_t>(restrictions);
}

int64_t jade_contextRestrictions(Task* task) { return task->context ? task->context->restrictions : 0; }

int64_t jade_contextUsage(Task* /*task*/, Context* context) { return context->usedBytes; }

int64_t jade_reification(Task* task) { return task->context ? task->context->reification : 0; }

Context* jade_currentContext(Task* task) { return Context::ownerIn(task->context); }

Context* jade_newHost(Task* task, uint64_t keepsResources) {
    Context* host = below(task->context, true);
    host->keepsResources = keepsResources != 0;
    return host;
}

Context* jade_newUnmeteredHost(Task* task) {
    Context* host = below(task->context, true);
    host->meter = nullptr;
    host->isUnmeteredHost = true;
    return host;
}

Context* jade_newBridgeHost(Task* task) {
    Context* host = jade_newHost(task, 1);
    host->isBridgeHost = true;
    return host;
}

Context* jade_beginVisit(Task* task, Context* host) {
    // A sibling can outlive an isolated context whose bridge it calls. The caller traps on null.
    if (host->isBridgeHost && host->isolate && host->isolate->hasEnded &&
        !Isolate::encloses(host->isolate, isolateOf(*task)))
        return nullptr;
    return beginVisit(*task, host->isUnmeteredHost ? Context::hold(host) : host, host->isUnmeteredHost,
                      host->isBridgeHost ? Confinement::Kind::BridgeCall : Confinement::Kind::ServiceCall);
}

void jade_dropFor(Task* task, Context* context, Object** values) {
    Context* visit = beginDropVisit(*task, context);
    visit->ownsHostsValues = true;
    jade_dropAny(task, std::exchange(*values, nullptr));
    jade_endVisit(task, visit);
}

void jade_endVisit(Task* task, Context* visit) {
    if (visit->isCrossing) Confinement::endCrossing(*task);
    task->context = visit->parent;
    Context::release(visit);
}

uint64_t jade_regionAfterVisit(Task* task, Context* host) {
    bool pays = isolateOf(*task) && host->isolate != isolateOf(*task) && meterOf(*task);
    return pays ? reinterpret_cast<uintptr_t>(task->region) : NoRelocation;
}

int64_t jade_isolatedBudget(Task* task) {
    if (!isolateOf(*task)) return -1;
    int64_t least = INT64_MAX;
    for (const Context* level = isolateOf(*task)->context->meter; level; level = outerMeter(level))
        least = std::min(least, level->budget);
    return least;
}

} // namespace jade::rt
