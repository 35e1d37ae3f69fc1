#include "runtime-rt/jme/handle_table.h"
#include "runtime-rt/jme/heap.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace jade::rt {
namespace {

TEST(Heap, LiveObjectsKeepTheirBytes) {
    Heap heap;
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test must be repeatable
    std::vector<std::pair<Object*, std::string>> live;
    for (int round = 0; round < 200'000; ++round) {
        bool isGrowing = round / 20'000 % 2 == 0;
        if (live.empty() || random() % 10 < (isGrowing ? 8U : 2U)) {
            std::string contents(random() % 16 == 0 ? random() % 2000 : random() % 40, static_cast<char>(round));
            Object* object = heap.allocate(sizeof(Object) + contents.size(), 0);
            std::ranges::copy(contents, reinterpret_cast<char*>(object + 1));
            live.emplace_back(object, contents);
            continue;
        }
        std::swap(live[random() % live.size()], live.back());
        auto [object, contents] = live.back();
        ASSERT_EQ(std::string_view(reinterpret_cast<char*>(object + 1), contents.size()), contents);
        heap.free(object);
        live.pop_back();
    }
    for (auto& [object, contents] : live) heap.free(object);
}

TEST(Heap, EmptyPagesServeOtherSizes) {
    Heap heap;
    std::set<uintptr_t> pages;
    for (size_t size = 16; size <= 128; size += 8) {
        std::vector<Object*> objects((1 << 20) / size);
        for (Object*& object : objects)
            pages.insert(reinterpret_cast<uintptr_t>(object = heap.allocate(size, 0)) >> 16);
        for (Object* object : objects) heap.free(object);
    }
    // Fifteen sizes of a megabyte each would otherwise take 240.
    EXPECT_LT(pages.size(), 50U);
}

TEST(Heap, CountsObjectsByType) {
    Heap heap;
    heap.countObjects(2);
    Object* kept = heap.allocate(16, 1);
    heap.free(heap.allocate(16, 0));
    EXPECT_EQ(heap.liveObjects()[0], 0);
    EXPECT_EQ(heap.liveObjects()[1], 1);
    heap.free(kept);
}

TEST(HandleTable, AStaleHandleFindsNothingEvenWhenItsSlotIsReused) {
    HandleTable table;
    int first = 0;
    int second = 0;
    uint32_t slot = table.add(&first);
    HandleTable::Handle old = table.handleOf(slot);
    EXPECT_EQ(table.find(old), &first);
    table.remove(slot);
    EXPECT_EQ(table.add(&second), slot);
    EXPECT_EQ(table.find(old), nullptr);
    EXPECT_EQ(table.find(table.handleOf(slot)), &second);
    EXPECT_EQ(table.find(HandleTable::Stale), nullptr);
}

} // namespace
} // namespace jade::rt
