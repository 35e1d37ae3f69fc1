#include "tools/driver/image_file.h"
#include "tools/driver/image_heap.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <random>

namespace jade::driver {
namespace {

class ImageHeap : public testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(image_heap::reserve()); }
    void TearDown() override { image_heap::unmap(); }
};

TEST_F(ImageHeap, BlocksAreAlignedZeroedAndApart) {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test is to be repeatable
    std::vector<llvm::MutableArrayRef<char>> live;
    for (int round = 0; round < 5000; ++round) {
        size_t size = random() % (size_t{1} << (random() % 17));
        size_t alignment = size_t{1} << (random() % 8 == 0 ? random() % 15 : 0);
        auto* block = static_cast<char*>(image_heap::allocate(size, alignment));
        ASSERT_TRUE(image_heap::contains(block));
        ASSERT_EQ(reinterpret_cast<uintptr_t>(block) % std::max<size_t>(alignment, 16), 0U);
        ASSERT_GE(image_heap::sizeOf(block), size);

        // Every live block is full of ones, so an overlap would show here.
        llvm::MutableArrayRef whole(block, image_heap::sizeOf(block));
        ASSERT_EQ(StringRef(block, whole.size()).find_first_not_of('\0'), StringRef::npos);
        llvm::fill(whole, 1);
        live.push_back(whole);
        if (random() % 2 == 0) continue;
        std::swap(live[random() % live.size()], live.back());
        image_heap::recycle(live.back().data());
        live.pop_back();
    }
    EXPECT_EQ(image_heap::allocate(image_heap::Bytes), nullptr);
}

TEST_F(ImageHeap, CountsTheBlocksOfOtherHeaps) {
    int elsewhere = 0;
    image_heap::recycle(image_heap::allocate(1));
    image_heap::recycle(nullptr);
    EXPECT_EQ(image_heap::foreignBlocksFreed(), 0U);
    image_heap::recycle(&elsewhere);
    EXPECT_EQ(image_heap::foreignBlocksFreed(), 1U);
}

TEST_F(ImageHeap, ComesBackFromItsFileWhichNoMappingChanges) {
    llvm::SmallString<128> path;
    ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("jade", "image", path));
    llvm::FileRemover remover(path);
    constexpr size_t Gap = size_t{32} << 20;
    auto* root = static_cast<char**>(image_heap::allocate(sizeof(char*)));
    *root = static_cast<char*>(image_heap::allocate(Gap)) + Gap - 1;
    **root = 'a';
    ImageFile::write(path.str().str(), "key", static_cast<void*>(root), image_heap::seal());

    uint64_t size = 0;
    ASSERT_FALSE(llvm::sys::fs::file_size(path, size));
    EXPECT_LT(size, Gap / 16) << "zeros take no room";
    EXPECT_FALSE(ImageFile::open(path.str().str(), "another key"));
    std::optional<ImageFile> file = ImageFile::open(path.str().str(), "key");
    ASSERT_TRUE(file);
    EXPECT_EQ(file->map(), nullptr) << "the addresses are taken";
    for (int round = 0; round < 2; ++round) {
        image_heap::unmap();
        ASSERT_EQ(file->map(), root);
        EXPECT_EQ(std::exchange(**root, 'b'), 'a');
    }
}

} // namespace
} // namespace jade::driver
