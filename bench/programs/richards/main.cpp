// Shared objects and dynamic calls: after Martin Richards's model of an operating system, in which tasks pass packets.
// The scheduler owns the tasks and packets, and all other links are plain pointers.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <memory>
#include <utility>
#include <vector>

namespace {

constexpr std::int64_t Ticks = 6'000'000;
constexpr int DataSize = 4;

// The tasks, by rising priority.
constexpr int Idle = 0, Worker = 1, HandlerA = 2, HandlerB = 3, DeviceA = 4, DeviceB = 5;

enum class Kind : std::uint8_t { Work, Device };

struct Packet {
    Kind kind;
    /// Where it goes to, and after that where it came from.
    int task;
    std::int64_t datum = 0;
    std::array<std::int64_t, DataSize> data{};
    Packet* next = nullptr;
};

struct Queue {
    Packet* first = nullptr;

    void push(Packet* packet) {
        Packet** end = &first;
        while (*end) end = &(*end)->next;
        *end = packet;
    }

    Packet* pop() {
        Packet* packet = first;
        if (packet) first = std::exchange(packet->next, nullptr);
        return packet;
    }
};

struct Scheduler;
struct Task;

struct Behaviour {
    virtual ~Behaviour() = default;
    /// Gives the task to run next.
    virtual Task* step(Scheduler& scheduler, Packet* packet) = 0;
};

struct Task {
    int id;
    Behaviour* behaviour;
    Task* lower;
    bool isWaiting;
    bool isHeld = false;
    Queue inbox{};
};

struct Scheduler {
    std::vector<std::unique_ptr<Task>> tasks;
    std::vector<std::unique_ptr<Packet>> packets;
    int current = 0;
    std::int64_t sent = 0;
    std::int64_t holds = 0;

    void add(Behaviour& behaviour, int packetCount = 0, Kind kind = Kind::Work, int destination = Idle) {
        const int id = static_cast<int>(tasks.size());
        tasks.push_back(std::make_unique<Task>(id, &behaviour, id == Idle ? nullptr : tasks.back().get(), id != Idle));
        for (int i = 0; i < packetCount; ++i) {
            packets.push_back(std::make_unique<Packet>(kind, destination));
            tasks.back()->inbox.push(packets.back().get());
        }
    }

    void schedule() {
        for (Task* task = tasks.back().get(); task;) {
            if (task->isHeld || (task->isWaiting && !task->inbox.first)) {
                task = task->lower;
                continue;
            }
            Packet* packet = task->isWaiting ? task->inbox.pop() : nullptr;
            task->isWaiting = false;
            current = task->id;
            task = task->behaviour->step(*this, packet);
        }
    }

    Task* wait() {
        Task* task = tasks[current].get();
        task->isWaiting = true;
        return task;
    }

    Task* hold() {
        Task* task = tasks[current].get();
        ++holds;
        task->isHeld = true;
        return task->lower;
    }

    Task* release(int id) {
        tasks[id]->isHeld = false;
        return tasks[std::max(id, current)].get();
    }

    Task* send(Packet* packet) {
        Task* target = tasks[packet->task].get();
        ++sent;
        packet->task = current;
        target->inbox.push(packet);
        return tasks[std::max(target->id, current)].get();
    }
};

struct Idling final : Behaviour {
    std::int64_t ticks = Ticks;
    std::int64_t bits = 1;

    Task* step(Scheduler& scheduler, Packet* /*packet*/) override {
        if (--ticks == 0) return scheduler.hold();
        if ((bits & 1) == 0) {
            bits >>= 1;
            return scheduler.release(DeviceA);
        }
        bits = (bits >> 1) ^ 0xd008;
        return scheduler.release(DeviceB);
    }
};

struct Working final : Behaviour {
    int handler = HandlerA;
    std::int64_t letter = 0;

    Task* step(Scheduler& scheduler, Packet* packet) override {
        if (!packet) return scheduler.wait();
        handler = handler == HandlerA ? HandlerB : HandlerA;
        packet->task = handler;
        packet->datum = 0;
        for (std::int64_t& item : packet->data) {
            letter = letter == 26 ? 1 : letter + 1;
            item = letter;
        }
        return scheduler.send(packet);
    }
};

struct Handling final : Behaviour {
    Queue work;
    Queue carriers;

    Task* step(Scheduler& scheduler, Packet* packet) override {
        if (packet) (packet->kind == Kind::Work ? work : carriers).push(packet);
        Packet* job = work.first;
        if (!job) return scheduler.wait();
        if (job->datum == DataSize) return scheduler.send(work.pop());
        Packet* carrier = carriers.pop();
        if (!carrier) return scheduler.wait();
        carrier->datum = job->data[job->datum++];
        return scheduler.send(carrier);
    }
};

struct Printing final : Behaviour {
    Packet* pending = nullptr;
    std::int64_t total = 0;

    Task* step(Scheduler& scheduler, Packet* packet) override {
        if (packet) {
            total += packet->datum;
            pending = packet;
            return scheduler.hold();
        }
        return pending ? scheduler.send(std::exchange(pending, nullptr)) : scheduler.wait();
    }
};

} // namespace

int main() {
    Idling idling;
    Working working;
    Handling handlingA, handlingB;
    Printing first, second;
    Scheduler scheduler;
    scheduler.add(idling);
    scheduler.add(working, 2, Kind::Work, Worker);
    scheduler.add(handlingA, 3, Kind::Device, DeviceA);
    scheduler.add(handlingB, 3, Kind::Device, DeviceB);
    scheduler.add(first);
    scheduler.add(second);
    scheduler.schedule();
    std::cout << scheduler.sent << ' ' << scheduler.holds << ' ' << first.total << ' ' << second.total << '\n';
}
