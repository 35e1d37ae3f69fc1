// The formats are those of cgroups(7), proc_pid_mountinfo(5) and the kernel's documentation of the CPU controller.

#include "runtime-rt/scheduler/cpu_quota.h"

#include "runtime-rt/buffer.h"

#include <charconv>
#include <cstdint>
#include <fcntl.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t NoQuota = SIZE_MAX;

std::string_view viewOf(const Buffer<char>& text) { return {text.begin(), text.size()}; }

/// Empty if it cannot be read.
Buffer<char> readFile(std::string_view folder, std::string_view name) {
    constexpr size_t Piece = 4096;
    Buffer<char> path;
    path.append(folder);
    path.append(name);
    path.push('\0');
    Buffer<char> text;
    int file = open(path.begin(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return text;
    for (ssize_t count = 1; count > 0;) {
        size_t size = text.size();
        text.resize(size + Piece);
        count = read(file, text.begin() + size, Piece);
        text.resize(size + std::max<ssize_t>(count, 0));
    }
    ::close(file);
    return text;
}

/// Removes the text up to the separator, and that too, and gives the former.
std::string_view takeField(std::string_view& text, char separator) {
    std::string_view field(text.begin(), std::ranges::find(text, separator));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

bool listsCpu(std::string_view names) {
    while (!names.empty())
        if (takeField(names, ',') == "cpu") return true;
    return false;
}

/// In a mount's paths, a space and a few other characters are a backslash and three octal digits.
Buffer<char> unescaped(std::string_view path) {
    Buffer<char> plain;
    for (size_t position = 0; position < path.size(); ++position) {
        auto code = static_cast<unsigned char>(path[position]);
        if (code == '\\' && position + 3 < path.size()) {
            std::from_chars(path.begin() + position + 1, path.begin() + position + 4, code, 8);
            position += 3;
        }
        plain.push(static_cast<char>(code));
    }
    return plain;
}

/// Both are microseconds. A quota that is no positive number, such as `max` or -1, is none.
size_t coresFor(std::string_view quota, std::string_view period) {
    auto numberIn = [](std::string_view text) {
        uint64_t number = 0;
        std::from_chars(text.begin(), text.end(), number);
        return number;
    };
    return numberIn(quota) > 0 && numberIn(period) > 0 ? (numberIn(quota) - 1) / numberIn(period) + 1 : NoQuota;
}

size_t quotaOfFolder(std::string_view folder, bool isVersion2) {
    if (!isVersion2)
        return coresFor(viewOf(readFile(folder, "/cpu.cfs_quota_us")), viewOf(readFile(folder, "/cpu.cfs_period_us")));
    Buffer<char> text = readFile(folder, "/cpu.max");
    std::string_view period = viewOf(text);
    std::string_view quota = takeField(period, ' ');
    return coresFor(quota, period);
}

/// The path of the process's cgroup in the hierarchy of version 2, or in that of version 1 with the CPU controller.
std::optional<std::string_view> ownGroup(std::string_view groups, bool isVersion2) {
    while (!groups.empty()) {
        std::string_view line = takeField(groups, '\n');
        std::string_view number = takeField(line, ':');
        std::string_view controllers = takeField(line, ':');
        if (isVersion2 ? number == "0" : listsCpu(controllers)) return line;
    }
    return std::nullopt;
}

/// `mount` is a line of `mountinfo`, and `groups` the text of `/proc/self/cgroup`.
size_t quotaUnderMount(std::string_view root, std::string_view mount, std::string_view groups) {
    for (int skipped = 0; skipped < 3; ++skipped) takeField(mount, ' ');
    std::string_view escapedTop = takeField(mount, ' ');
    std::string_view escapedPlace = takeField(mount, ' ');
    while (!mount.empty() && takeField(mount, ' ') != "-") {
    }
    std::string_view type = takeField(mount, ' ');
    takeField(mount, ' ');
    bool isVersion2 = type == "cgroup2";
    if (!isVersion2 && (type != "cgroup" || !listsCpu(mount))) return NoQuota;

    // In a container, the mount shows only a part of the hierarchy, whose top is this cgroup.
    Buffer<char> top = unescaped(escapedTop == "/" ? "" : escapedTop);
    std::optional<std::string_view> group = ownGroup(groups, isVersion2);
    if (!group || !group->starts_with(viewOf(top)) || group->starts_with("/..")) return NoQuota;
    group->remove_prefix(top.size());
    if (!takeField(*group, '/').empty()) return NoQuota;

    Buffer<char> folder;
    folder.append(root);
    folder.append(unescaped(escapedPlace));
    size_t cores = quotaOfFolder(viewOf(folder), isVersion2);
    while (!group->empty()) {
        folder.push('/');
        folder.append(takeField(*group, '/'));
        cores = std::min(cores, quotaOfFolder(viewOf(folder), isVersion2));
    }
    return cores;
}

} // namespace

std::optional<size_t> coresByQuota(std::string_view root) {
    Buffer<char> groups = readFile(root, "/proc/self/cgroup");
    Buffer<char> table = readFile(root, "/proc/self/mountinfo");
    size_t cores = NoQuota;
    for (std::string_view mounts = viewOf(table); !mounts.empty();)
        cores = std::min(cores, quotaUnderMount(root, takeField(mounts, '\n'), viewOf(groups)));
    return cores == NoQuota ? std::nullopt : std::optional(cores);
}

} // namespace jade::rt
