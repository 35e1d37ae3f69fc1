// Channels and `select`. Items are only bytes here; the library shares and drops them.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {

struct Channel {
    Channel(size_t capacity, size_t itemSize) : capacity(capacity), itemSize(itemSize) {}

    const size_t capacity;
    const size_t itemSize;
    /// Who pays for all the room that it may come to need.
    Context* meter = nullptr;
    /// Guards all below.
    SpinLock lock;
    bool isClosed = false;
    WaitQueue senders;
    WaitQueue receivers;
    /// A ring of `room` items, which grows up to the capacity.
    Buffer<char> items;
    size_t room = 0;
    size_t first = 0;
    size_t length = 0;

    size_t greatestBytes() const { return std::min<size_t>(capacity, UINT32_MAX) * itemSize + sizeof(Channel); }

    char* slot(size_t position) const {
        return items.begin() + (first + position - (first + position >= room ? room : 0)) * itemSize;
    }

    void move(char* to, char* from) const {
        auto moveBytes = [&](size_t size) { std::fill_n(from, std::copy_n(from, size, to) - to, 0); };
        // With a size that is known here, the usual case needs no call.
        itemSize == sizeof(uint64_t) ? moveBytes(sizeof(uint64_t)) : moveBytes(itemSize);
    }

    void push(char* item) {
        if (length == room) {
            items.resize(std::max<size_t>(2 * room, 4) * itemSize);
            std::copy_n(items.begin(), first * itemSize, items.begin() + room * itemSize);
            room = std::max<size_t>(2 * room, 4);
        }
        move(slot(length++), item);
    }
};

struct SelectCase {
    Channel* channel;
    uint64_t isSend;
    char* item;

    WaitQueue& queue() const { return isSend != 0 ? channel->senders : channel->receivers; }
};

namespace {

constexpr int32_t Closed = 0;
constexpr int32_t Done = 1;
constexpr int32_t WouldWait = 2;

struct Attempt {
    int32_t result;
    /// The task on the other side, to be scheduled once the lock is released.
    Task* partner = nullptr;
};

Attempt trySend(Channel& channel, char* item) {
    if (channel.isClosed) return {Closed};
    if (Waiter* receiver = claimFirst(channel.receivers, Done)) {
        channel.move(receiver->item, item);
        return {Done, std::exchange(receiver->task, nullptr)};
    }
    if (channel.length == channel.capacity) return {WouldWait};
    channel.push(item);
    return {Done};
}

Attempt tryReceive(Channel& channel, char* item) {
    Waiter* sender = claimFirst(channel.senders, Done);
    if (channel.length > 0) {
        channel.move(item, channel.slot(0));
        channel.first = channel.first + 1 == channel.room ? 0 : channel.first + 1;
        --channel.length;
        if (sender) channel.push(sender->item);
    } else if (sender) {
        channel.move(item, sender->item);
    } else {
        return {channel.isClosed ? Closed : WouldWait};
    }
    return {Done, sender ? std::exchange(sender->task, nullptr) : nullptr};
}

/// The item waits in the task, since the stack that it is on may be lent to another.
int64_t waitWith(Task* task, Channel* channel, WaitQueue& queue, char* item) {
    bool isLarge = channel->itemSize > task->mail.size();
    task->waiter.item =
        isLarge ? reinterpret_cast<char*>(task->worker().allocateOwn(channel->itemSize) + 1) : task->mail.data();
    channel->move(task->waiter.item, item);
    // `waitIn` would add its frame to what every parked task has to keep.
    task->join(queue, channel->lock, &queue == &channel->senders ? WaitReason::Send : WaitReason::Receive,
               task->isCancellable());
    task->park();
    task->leave(queue, channel->lock);
    channel->move(item, task->waiter.item);
    if (task->waiter.item != task->mail.data()) task->worker().free(reinterpret_cast<Object*>(task->waiter.item) - 1);
    return task->wakeCode;
}

/// The channel may have been closed by the cleanup of a task that was cancelled along with this one.
bool unwindsInstead(const Task& task, Attempt attempt) { return attempt.result == Closed && task.mustUnwind(); }

int64_t complete(Task* task, Channel* channel, Attempt attempt, WaitQueue& queue, char* item) {
    if (attempt.result == WouldWait) return waitWith(task, channel, queue, item);
    channel->lock.unlock();
    if (attempt.partner) task->worker().schedule(attempt.partner, Turn::Next);
    return unwindsInstead(*task, attempt) ? Interrupted : attempt.result;
}

/// The distinct channels of a select. They are locked in the order of their addresses, so two selects cannot block
/// each other.
class ChannelSet {
public:
    explicit ChannelSet(std::span<const SelectCase> cases) {
        for (const SelectCase& option : cases) channels_.push(option.channel);
        std::ranges::sort(channels_);
        channels_.resize(std::ranges::unique(channels_).begin() - channels_.begin());
    }
    void lock() {
        for (Channel* channel : channels_) channel->lock.lock();
    }
    void unlock() {
        for (Channel* channel : channels_) channel->lock.unlock();
    }

private:
    Buffer<Channel*> channels_;
};

} // namespace

Channel* jade_newChannel(Task* task, int64_t capacity, int64_t itemSize) {
    // A guest's task traps for a channel that is too large. Until then, the host's budget must not seem used up by it.
    if (const Context* meter = isolateOf(*task) ? meterOf(*task) : nullptr; meter && itemSize > 0) {
        int64_t room = std::max<int64_t>(-meter->excess(), 0) + (task->isShielded ? Context::CleanupMargin : 0);
        capacity = std::min(capacity, room / itemSize + 1);
    }
    auto* channel = create<Channel>(capacity, itemSize);
    channel->meter = meterOf(*task);
    if (channel->meter) channel->meter->charge(*task, channel->greatestBytes(), false);
    return channel;
}

int64_t jade_send(Task* task, Channel* channel, char* item) {
    if (!task->beginOperation()) return Interrupted;
    channel->lock.lock();
    return complete(task, channel, trySend(*channel, item), channel->senders, item);
}

int64_t jade_receive(Task* task, Channel* channel, char* item) {
    if (!task->beginOperation()) return Interrupted;
    channel->lock.lock();
    return complete(task, channel, tryReceive(*channel, item), channel->receivers, item);
}

int64_t jade_select(Task* task, const SelectCase* cases, int64_t count, int64_t deadline) {
    if (!task->beginOperation()) return Interrupted;
    ChannelSet channels({cases, static_cast<size_t>(count)});
    Buffer<int64_t> order;
    // Of several that are ready, each is as likely as the others.
    for (int64_t index = 0; index < count; ++index) {
        order.push(index);
        std::swap(order[index], order[task->worker().random() % order.size()]);
    }
    channels.lock();
    for (int64_t index : order) {
        auto [channel, isSend, item] = cases[index];
        Attempt attempt = isSend != 0 ? trySend(*channel, item) : tryReceive(*channel, item);
        if (attempt.result == WouldWait) continue;
        channels.unlock();
        if (attempt.partner) task->worker().schedule(attempt.partner, Turn::Next);
        return unwindsInstead(*task, attempt) ? Interrupted : 2 * index + attempt.result;
    }
    if (deadline != NoDeadline && deadline <= task->runtime().events.now()) {
        channels.unlock();
        return TimedOut;
    }

    Buffer<Waiter> waiters;
    waiters.resize(count);
    for (int64_t index : order)
        cases[index].queue().push(&(waiters[index] = {.task = task, .item = cases[index].item}));
    task->beginWait(WaitReason::Select, task->isCancellable());
    channels.unlock();
    task->parkUntil(deadline);
    int64_t result = task->wakeCode;
    Guard guard(channels);
    for (int64_t index : order) {
        if (waiters[index].next) cases[index].queue().remove(&waiters[index]);
        if (!waiters[index].task) result += 2 * index;
    }
    return result;
}

void jade_closeChannel(Task* task, Channel* channel) {
    Guard guard(channel->lock);
    channel->isClosed = true;
    wakeAll(task->worker(), channel->senders, Closed);
    wakeAll(task->worker(), channel->receivers, Closed);
}

int64_t jade_channelLength(Task* /*task*/, Channel* channel) {
    Guard guard(channel->lock);
    return static_cast<int64_t>(channel->length);
}

void jade_freeChannel(Task* /*task*/, Channel* channel) {
    JADE_CHECK(!channel->senders.first() && !channel->receivers.first(), "no task waits for a channel that is freed");
    if (channel->meter) channel->meter->credit(channel->greatestBytes());
    dispose(channel);
}

} // namespace jade::rt
