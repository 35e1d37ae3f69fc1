// The CPU quota is read from a folder that stands in for /proc and /sys.

#include "runtime-rt/scheduler/cpu_quota.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr const char* Version2 = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                 "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

class CpuQuota : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(root_); }

    void write(const std::string& path, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text;
    }
    std::optional<size_t> cores() const { return coresByQuota(root_); }

private:
    std::string root_ = testing::TempDir() + "jade-cgroups-" + std::to_string(getpid());
};

TEST_F(CpuQuota, ThereIsNoneWithoutCgroupsOrWithoutALimit) {
    EXPECT_EQ(cores(), std::nullopt);
    write("/proc/self/mountinfo", Version2);
    write("/proc/self/cgroup", "0::/\n");
    for (const char* text : {"max 100000\n", "", "0 0\n", "100000\n", "many 100000\n"}) {
        write("/sys/fs/cgroup/cpu.max", text);
        EXPECT_EQ(cores(), std::nullopt) << text;
    }
}

TEST_F(CpuQuota, ItIsRoundedUpToWholeCores) {
    write("/proc/self/mountinfo", Version2);
    write("/proc/self/cgroup", "0::/\n");
    for (auto [text, expected] : {std::pair("10000 100000\n", 1U), {"200000 100000\n", 2U}, {"125000 50000\n", 3U}}) {
        write("/sys/fs/cgroup/cpu.max", text);
        EXPECT_EQ(cores(), expected) << text;
    }
}

TEST_F(CpuQuota, TheTightestOfNestedGroupsCounts) {
    write("/proc/self/mountinfo", Version2);
    write("/proc/self/cgroup", "0::/pods/a:b/server\n");
    write("/sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
    write("/sys/fs/cgroup/pods/a:b/cpu.max", "300000 100000\n");
    write("/sys/fs/cgroup/pods/a:b/server/cpu.max", "max 100000\n");
    write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
    EXPECT_EQ(cores(), 3U);
}

TEST_F(CpuQuota, Version1IsFoundBelowTheTopOfItsMount) {
    write("/proc/self/mountinfo", "31 22 0:27 /docker/1 /groups/cpuset ro - cgroup cgroup rw,cpuset\n"
                                  "32 22 0:28 /docker/1 /groups/cpu\\040time ro - cgroup cgroup rw,cpu,cpuacct\n"
                                  "33 22 0:29 / /groups/unified ro - cgroup2 cgroup2 rw\n");
    write("/proc/self/cgroup", "5:cpuset:/docker/1\n4:cpu,cpuacct:/docker/1/server\n0::/docker/1\n");
    write("/groups/cpu time/cpu.cfs_quota_us", "150000\n");
    write("/groups/cpu time/cpu.cfs_period_us", "100000\n");
    write("/groups/cpu time/server/cpu.cfs_quota_us", "-1\n");
    write("/groups/cpu time/server/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(cores(), 2U);

    write("/proc/self/cgroup", "4:cpu,cpuacct:/docker/12\n");
    EXPECT_EQ(cores(), std::nullopt);
}

} // namespace
} // namespace jade::rt
