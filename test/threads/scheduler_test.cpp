// The runtime under ThreadSanitizer, driven as generated code would drive it.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <functional>
#include <gtest/gtest.h>
#include <thread>
#include <unistd.h>

namespace jade::rt {
namespace {

using Work = std::function<void(Task*)>;

struct Job {
    Object header;
    Work* work;
};

enum TestType : uint8_t { JobType, CellType };

class Scheduler : public testing::TestWithParam<size_t> {
protected:
    static void run(Work main) {
        static constexpr std::array<TypeInfo, 2> Types{{{sizeof(Job), 0, "job"}, {16, 0, "cell"}}};

        ProgramInfo program{nullptr, Types.data(), Types.size(), 1};
        Runtime runtime(program, {.workerCount = GetParam()});
        runtime.run([](Task* task, void* work) { return (*static_cast<Work*>(work))(task), Success; }, &main);
    }

    /// Runs `work(task, index)` in that many tasks, and waits for them. What they share is on main's stack, which
    /// no other task uses and which therefore never moves.
    static void inTasks(Task* task, int count, const std::function<void(Task*, int)>& work,
                        const std::function<void(std::span<Task*>)>& meanwhile = {}) {
        std::vector<Work> works;
        std::vector<Task*> children;
        works.reserve(count);
        for (int index = 0; index < count; ++index) {
            auto* job = reinterpret_cast<Job*>(jade_allocate(task, JobType));
            job->work = &works.emplace_back([&work, index](Task* child) { work(child, index); });
            auto code = [](Task* child, void* argument) {
                return (*static_cast<Job*>(argument)->work)(child), Success;
            };
            children.push_back(jade_startTask(task, nullptr, code, &job->header));
        }
        if (meanwhile) meanwhile(children);
        for (Task* child : children) {
            jade_awaitTask(task, child, 1, 0);
            jade_releaseTask(task, child);
        }
    }

    static char* bytesOf(auto& value) { return reinterpret_cast<char*>(&value); }
};

TEST_P(Scheduler, ChannelsCarryObjectsBetweenMoreTasksThanStacks) {
    std::atomic<int> received = 0;
    run([&](Task* main) {
        Channel* channel = jade_newChannel(main, 3, sizeof(void*));
        inTasks(main, 600, [&](Task* task, int index) {
            for (int round = 0; round < 10; ++round) {
                Object* item = index < 300 ? jade_allocate(task, CellType) : nullptr;
                if (item) jade_share(task, item);
                ASSERT_EQ((item ? jade_send : jade_receive)(task, channel, bytesOf(item)), 1);
                if (item) jade_destroy(task, item);
                received += item ? 1 : 0;
            }
        });
        jade_freeChannel(main, channel);
    });
    EXPECT_EQ(received, 3000);
}

TEST_P(Scheduler, ALockAndASharedCountLoseNothing) {
    int sum = 0;
    run([&](Task* main) {
        Lock* lock = jade_newLock(main);
        Object* shared = jade_allocate(main, CellType);
        jade_share(main, shared);
        inTasks(main, 16, [&](Task* task, int /*index*/) {
            for (int round = 0; round < 500; ++round) {
                jade_retain(task, shared);
                jade_acquireLock(task, lock);
                if (++sum % 50 == 0) jade_yieldTask(task);
                jade_releaseLock(task, lock, Success);
                jade_destroy(task, shared);
            }
        });
        EXPECT_EQ(shared->count, -1);
        jade_freeLock(main, lock);
    });
    EXPECT_EQ(sum, 8000);
}

TEST_P(Scheduler, TimeoutsCancellationAndSendersRaceForOneSelect) {
    std::atomic<int> balance = 0;
    run([&](Task* main) {
        Channel* channel = jade_newChannel(main, 0, 0);
        const std::array<std::array<uint64_t, 3>, 2> cases{
            {{std::bit_cast<uint64_t>(channel), 0}, {std::bit_cast<uint64_t>(channel), 1}}};
        auto work = [&](Task* task, int index) {
            const auto* own = reinterpret_cast<const SelectCase*>(&cases[index % 2]);
            while (jade_checkpoint(task, LoopFrame, uint32_t(CheckKind::InProgram)) == Trap::None)
                if (jade_select(task, own, 1, jade_monotonicTime(task) + 1000) == 1) balance += index % 2 == 0 ? 1 : -1;
        };
        inTasks(main, 21, work, [&](std::span<Task*> children) {
            for (Task* child : children) {
                jade_sleepUntil(main, jade_monotonicTime(main) + 2'000'000);
                jade_cancelTask(main, child);
            }
        });
        jade_freeChannel(main, channel);
    });
    EXPECT_EQ(balance, 0);
}

TEST_P(Scheduler, TheReclaimerWorksBesideTasksThatFreeEachOthersCells) {
    constexpr int Tasks = 8;
    constexpr int CellsEach = 20'000;
    run([&](Task* main) {
        std::vector<Object*> cells(size_t{Tasks} * CellsEach);
        for (int round = 0; round < 3; ++round) {
            inTasks(main, Tasks, [&](Task* task, int index) {
                for (int cell = 0; cell < CellsEach; ++cell)
                    cells[cell * Tasks + index] = jade_allocate(task, CellType);
            });
            main->runtime().reclaimer.request();
            inTasks(main, Tasks, [&](Task* task, int index) {
                for (int cell = 0; cell < CellsEach; ++cell) jade_destroy(task, cells[index * CellsEach + cell]);
            });
            jade_sleepUntil(main, jade_monotonicTime(main) + 150'000'000);
        }
        // No worker allocates any more, so only the reclaimer can have them collect what they are owed.
        int64_t deadline = jade_monotonicTime(main) + 30'000'000'000;
        auto isAnyOwed = [&] { return std::ranges::any_of(main->runtime().workers(), &Worker::isOwedCells); };
        while (isAnyOwed() && jade_monotonicTime(main) < deadline) {
            main->runtime().reclaimer.request();
            jade_sleepUntil(main, jade_monotonicTime(main) + 60'000'000);
        }
        EXPECT_LT(jade_monotonicTime(main), deadline);
    });
}

TEST_P(Scheduler, TasksThatWriteToAFullPipeLoseNothing) {
    constexpr int Tasks = 20;
    constexpr int Lines = 20;
    const std::string line(3000, 'x');
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    size_t received = 0;
    std::thread reader([&] {
        std::array<char, 500> piece{};
        for (ssize_t count = 0; (count = read(ends[0], piece.data(), piece.size())) > 0;) received += count;
    });
    run([&](Task* main) {
        OutputStream stream(ends[1]);
        stream.stopBlocking(main->worker());
        inTasks(main, Tasks, [&](Task* task, int index) {
            for (int round = 0; round < Lines; ++round) EXPECT_EQ(stream.write(task, {line, index % 2 == 0, true}), 0);
        });
        stream.flush();
    });
    close(ends[1]);
    reader.join();
    close(ends[0]);
    EXPECT_EQ(received, line.size() * Tasks * Lines);
}

TEST_P(Scheduler, SocketsAndBlockingCallsWakeTheirTasks) {
    std::atomic<int> answered = 0;
    run([&](Task* main) {
        alignas(8) std::array<char, 128> storage{};
        auto* address = reinterpret_cast<SocketAddress*>(storage.data());
        ASSERT_EQ(jade_parseAddress(main, "127.0.0.1", 0, address), 1U);
        int64_t listener = jade_openSocket(main, address, 1, NoDeadline);
        ASSERT_EQ(jade_socketAddress(main, listener, 0, address), 0);
        inTasks(main, 40, [&](Task* task, int index) {
            std::vector<char> buffer(1);
            std::vector<int64_t> status(4);
            int64_t stream = index % 2 == 0 ? jade_acceptStream(task, listener, NoDeadline)
                                            : jade_openSocket(task, address, 0, NoDeadline);
            for (int round = 0; round < 20; ++round) {
                EXPECT_EQ(jade_pathStatus(task, 0, "/", 1, status.data()), 0);
                EXPECT_EQ(jade_writeTo(task, stream, "x", 1, NoDeadline), 1);
                answered += static_cast<int>(jade_readFrom(task, stream, buffer.data(), 1, NoDeadline));
            }
            EXPECT_EQ(jade_closeHandle(task, stream), 0);
        });
        EXPECT_EQ(jade_closeHandle(main, listener), 0);
    });
    EXPECT_EQ(answered, 800);
}

INSTANTIATE_TEST_SUITE_P(Workers, Scheduler, testing::Values(1, 2, 8));

} // namespace
} // namespace jade::rt
