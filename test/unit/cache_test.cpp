#include "tools/driver/cache.h"

#include <filesystem>
#include <gtest/gtest.h>

namespace jade::driver {
namespace {

TEST(Cache, StaysWithinItsSizeAndKeepsWhatWasUsedLast) {
    std::filesystem::path folder = testing::TempDir() + "jade-cache-" + std::to_string(getpid());
    Cache cache(folder, {.bytes = 10'000, .interval = {}});
    for (int entry = 0; entry < 30; ++entry) {
        cache.store(std::to_string(entry), std::string(1000, 'x'));
        ASSERT_TRUE(cache.finish());
        // File times advance only with the kernel's tick.
        usleep(5000);
        ASSERT_TRUE(cache.find("0"));
    }
    uintmax_t total = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) total += file.file_size();
    EXPECT_LE(total, 10'000U);
    EXPECT_FALSE(cache.find("1"));
    EXPECT_TRUE(cache.find("29"));
    std::filesystem::remove_all(folder);
}

TEST(CacheKey, TellsWherePartsEnd) {
    auto keyOf = [](StringRef first, StringRef second) {
        CacheKey key;
        key.add(first);
        key.add(second);
        return key.text();
    };
    EXPECT_EQ(keyOf("ab", "c"), keyOf("ab", "c"));
    EXPECT_NE(keyOf("ab", "c"), keyOf("a", "bc"));
}

} // namespace
} // namespace jade::driver
