// Sharing a list again looks only at the items that have changed since it was last shared.

#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"

#include <gtest/gtest.h>

namespace jade::rt {
namespace {

/// An item notes its number in a common list each time that it is shared.
struct Item {
    std::vector<int64_t>* shared;
    int64_t number;
};

Item* itemsOf(List* list) { return reinterpret_cast<Item*>(list->items()); }

Status shareItems(Task* /*task*/, void* argument) {
    auto* list = static_cast<List*>(argument);
    for (Item item : std::span(itemsOf(list), list->length)) item.shared->push_back(item.number);
    return Success;
}

/// A list of 1,000 items with room for more, which has been shared once.
class SharedList {
public:
    explicit SharedList(Task* task) : task_(task) {
        reserve(2000);
        while (list_->length < 1000) push();
        share();
    }
    SharedList(const SharedList&) = delete;
    SharedList& operator=(const SharedList&) = delete;
    ~SharedList() { release(task_, &list_->header); }

    void reserve(int64_t extra) { list_ = jade_reserve(task_, list_, extra, 0); }
    void change(int64_t index) { list_ = reinterpret_cast<List*>(jade_unshare(task_, &list_->header, index)); }
    void push() {
        reserve(1);
        itemsOf(list_)[list_->length] = {&shared_, list_->length};
        ++list_->length;
    }
    void pop() {
        change(list_->length - 1);
        --list_->length;
    }
    /// Gives the numbers of the items that were looked at.
    std::vector<int64_t> share() {
        jade_share(task_, &list_->header);
        return std::exchange(shared_, {});
    }

private:
    Task* task_;
    List empty_{{0, 0}, 0, 0, sizeof(List)};
    List* list_ = &empty_;
    std::vector<int64_t> shared_;
};

void withSharedList(void (*test)(SharedList&)) {
    TypeInfo type{.size = sizeof(Item), .traits = TypeInfo::IsList, .name = "items", .shareParts = shareItems};
    ProgramInfo program{.types = &type, .typeCount = 1};
    Runtime(program, {})
        .run(
            [](Task* task, void* argument) {
                SharedList list(task);
                (*static_cast<decltype(test)*>(argument))(list);
                return Success;
            },
            static_cast<void*>(&test));
}

TEST(ChangeLog, OnlyChangedAndAddedItemsAreSharedAgain) {
    withSharedList([](SharedList& list) {
        list.change(900);
        list.push();
        list.change(3);
        EXPECT_EQ(list.share(), (std::vector<int64_t>{900, 3, 1000}));
        EXPECT_TRUE(list.share().empty());

        list.pop();
        list.pop();
        list.push();
        EXPECT_EQ(list.share().back(), 999);
    });
}

TEST(ChangeLog, AChangeOfAnyItemHasAllSharedAgain) {
    withSharedList([](SharedList& list) {
        list.push();
        list.change(AnyItem);
        EXPECT_EQ(list.share().size(), 1001U);
        list.reserve(0);
        EXPECT_EQ(list.share().size(), 1001U);
    });
}

TEST(ChangeLog, ItEndsAfterManyChanges) {
    withSharedList([](SharedList& list) {
        for (int round = 0; round < 5000; ++round) list.change(7);
        EXPECT_EQ(list.share().size(), 1000U);
    });
}

} // namespace
} // namespace jade::rt
