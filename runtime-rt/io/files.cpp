// Files and folders. No system call on them can be polled, so each runs in the pool for blocking calls.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/io/beneath.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstdio>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace jade::rt {
namespace {

enum OpenFlag : uint8_t {
    Reads = 1,
    Writes = 2,
    Creates = 4,
    Truncates = 8,
    Appends = 16,
    Exclusive = 32,
    Folder = 64,
    ReadOnly = 128
};

int systemFlags(int64_t flags) {
    bool writes = (flags & (Writes | Appends)) != 0;
    // The system would wait for the other end of a named pipe in a way that nothing can cancel.
    int result = O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (!writes ? O_RDONLY : (flags & Reads) != 0 ? O_RDWR : O_WRONLY);
    for (auto [own, system] : {std::pair(Creates, O_CREAT),
                               {Truncates, O_TRUNC},
                               {Appends, O_APPEND},
                               {Exclusive, O_EXCL},
                               {Folder, O_DIRECTORY}})
        result |= (flags & own) != 0 ? system : 0;
    return result;
}

char kindOf(mode_t mode) { return static_cast<char>(S_ISREG(mode) ? 0 : S_ISDIR(mode) ? 1 : S_ISLNK(mode) ? 2 : 3); }

enum class Effect : uint8_t { Looks, Changes };

/// Makes a call with the descriptor of a handle.
template <typename Call> int64_t onHandle(Task* task, int64_t handle, Effect effect, Call call) {
    Use use(task, handle);
    if (!use) return -EBADF;
    if (effect == Effect::Changes && use->isReadOnly) return -EROFS;
    return task->runtime().blocking.run(task, [call, descriptor = use->descriptor] { return call(descriptor); });
}

/// Likewise with the folder that paths start from.
template <typename Call> int64_t inFolder(Task* task, int64_t folder, Effect effect, Call call) {
    return folder != 0 ? onHandle(task, folder, effect, call)
                       : task->runtime().blocking.run(task, [call] { return call(AT_FDCWD); });
}

template <typename Call>
int64_t atPath(Task* task, int64_t folder, const char* path, Effect effect, bool followsLink, Call call) {
    return inFolder(task, folder, effect, [=](int root) {
        Beneath place(root, path, followsLink);
        return place.error != 0 ? place.error : orError(call(place));
    });
}

bool isNamedPipe(const Beneath& place) {
    struct stat status{};
    return fstatat(place.folder(), place.name, &status, 0) == 0 && S_ISFIFO(status.st_mode);
}

/// Gives a descriptor. Opening a named pipe for writing waits for a reader; a reader waits in its first read.
int64_t openDescriptor(Task* task, int64_t folder, const char* path, int64_t flags, int64_t permissions) {
    Effect effect = (flags & (Writes | Creates | Truncates | Appends)) != 0 ? Effect::Changes : Effect::Looks;
    auto attempt = [=](const Beneath& place) {
        return openat(place.folder(), place.name, systemFlags(flags) | (place.refusesLink ? O_NOFOLLOW : 0),
                      static_cast<mode_t>(permissions));
    };
    for (int64_t pause = 0;;) {
        int64_t opened = atPath(task, folder, path, effect, (flags & Exclusive) == 0, attempt);
        if (opened != -ENXIO || atPath(task, folder, path, Effect::Looks, true, isNamedPipe) != 1) return opened;
        if (int64_t slept = backOff(task, pause, NoDeadline); slept < 0) return slept;
    }
}

/// They hold access control lists and security labels. One that this user may not read or set is left out.
void copyExtendedAttributes(int from, int to) {
    // The new file may have got a list from its folder, which the old one does not have.
    fremovexattr(to, "system.posix_acl_access");
    Buffer<char> names;
    names.resize(std::max<ssize_t>(flistxattr(from, nullptr, 0), 0));
    if (names.empty()) return;
    names.resize(std::max<ssize_t>(flistxattr(from, names.begin(), names.size()), 0));
    Buffer<char> value;
    for (const char* name = names.begin(); name < names.end(); name += std::strlen(name) + 1) {
        // These vouch for the old content.
        constexpr auto Stale = std::to_array<std::string_view>({"security.capability", "security.ima", "security.evm"});
        if (std::ranges::count(Stale, name) > 0) continue;
        value.resize(std::max<ssize_t>(fgetxattr(from, name, nullptr, 0), 0));
        if (ssize_t size = fgetxattr(from, name, value.begin(), value.size()); size >= 0)
            fsetxattr(to, name, value.begin(), size, 0);
    }
}

/// Gives 0, or -1 and an errno.
int copyAttributes(const Beneath& from, int to) {
    struct stat wanted{};
    struct stat present{};
    if (fstatat(from.folder(), from.name, &wanted, AT_SYMLINK_NOFOLLOW) != 0 || fstat(to, &present) != 0) return -1;
    bool hasOwner = present.st_uid == wanted.st_uid && present.st_gid == wanted.st_gid;
    if (!hasOwner && fchown(to, wanted.st_uid, wanted.st_gid) != 0) return -1;
    if (int source = openat(from.folder(), from.name, systemFlags(Reads) | O_NOFOLLOW); source >= 0) {
        copyExtendedAttributes(source, to);
        close(source);
    }
    // This comes last, since changing the owner clears the set-user-ID bit.
    return fchmod(to, wanted.st_mode & ALLPERMS);
}

} // namespace

int64_t jade_openPath(Task* task, int64_t folder, const char* path, int64_t flags, int64_t permissions) {
    // Once descriptors have run out, there would be none for the event loop.
    task->runtime().events.poller();
    Use parent(task, folder);
    int64_t opened = openDescriptor(task, folder, path, flags, permissions);
    if (opened < 0) return opened;
    auto* resource = create<Resource>(static_cast<int>(opened), Resource::Kind::File);
    resource->isReadOnly = (flags & ReadOnly) != 0 || (parent && parent->isReadOnly);
    resource->lease = parent ? parent->lease : 0;
    return task->runtime().resources.add(task, resource);
}

int64_t jade_pathStatus(Task* task, int64_t folder, const char* path, uint64_t followsLink, int64_t* out) {
    return atPath(task, folder, path, Effect::Looks, followsLink != 0, [=](const Beneath& place) {
        struct stat status{};
        int result = fstatat(place.folder(), place.name, &status, place.refusesLink ? AT_SYMLINK_NOFOLLOW : 0);
        out[0] = static_cast<uint8_t>(kindOf(status.st_mode));
        out[1] = status.st_size;
        out[2] = std::clamp<int64_t>(status.st_mtim.tv_sec, -9'000'000'000, 9'000'000'000) * 1'000'000'000 +
                 status.st_mtim.tv_nsec;
        out[3] = status.st_mode & ALLPERMS;
        return result;
    });
}

int64_t jade_makeFolder(Task* task, int64_t folder, const char* path) {
    return atPath(task, folder, path, Effect::Changes, false,
                  [](const Beneath& place) { return mkdirat(place.folder(), place.name, ACCESSPERMS); });
}

int64_t jade_removePath(Task* task, int64_t folder, const char* path, uint64_t isFolder) {
    return atPath(task, folder, path, Effect::Changes, false, [=](const Beneath& place) {
        return unlinkat(place.folder(), place.name, isFolder != 0 ? AT_REMOVEDIR : 0);
    });
}

int64_t jade_renamePath(Task* task, int64_t folder, const char* from, const char* to) {
    return inFolder(task, folder, Effect::Changes, [=](int root) {
        Beneath source(root, from, false);
        Beneath target(root, to, false);
        if (source.error != 0 || target.error != 0) return source.error != 0 ? source.error : target.error;
        return orError(renameat(source.folder(), source.name, target.folder(), target.name));
    });
}

int64_t jade_readLink(Task* task, int64_t folder, const char* path, char* out, int64_t capacity) {
    return atPath(task, folder, path, Effect::Looks, false,
                  [=](const Beneath& place) { return readlinkat(place.folder(), place.name, out, capacity); });
}

int64_t jade_workingFolder(Task* /*task*/, char* out, int64_t capacity) {
    return getcwd(out, capacity) ? static_cast<int64_t>(std::strlen(out)) : -errno;
}

int64_t jade_listFolder(Task* task, int64_t handle, char* out, int64_t capacity) {
    return onHandle(task, handle, Effect::Looks, [=](int descriptor) {
        // The system's entries are longer than ours, so they are rewritten in place.
        char* end = out;
        for (int64_t size = 1; end == out && size > 0;) {
            size = orError(getdents64(descriptor, out, capacity));
            if (size < 0) return size;
            for (const char* next = out; next < out + size;) {
                const auto* entry = reinterpret_cast<const dirent64*>(next);
                next += entry->d_reclen;
                std::string_view name = entry->d_name;
                if (name == "." || name == "..") continue;
                struct stat status{};
                status.st_mode = DTTOIF(entry->d_type);
                if (entry->d_type == DT_UNKNOWN) fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
                *end++ = kindOf(status.st_mode);
                end = std::copy_n(entry->d_name, name.size() + 1, end);
            }
        }
        return int64_t{end - out};
    });
}

int64_t jade_seekFile(Task* task, int64_t handle, int64_t offset, int64_t from) {
    Use use(task, handle);
    return use ? orError(lseek(use->descriptor, offset, static_cast<int>(from))) : -EBADF;
}

int64_t jade_syncFile(Task* task, int64_t handle) {
    return onHandle(task, handle, Effect::Looks, [](int descriptor) { return orError(fsync(descriptor)); });
}

int64_t jade_setPermissions(Task* task, int64_t handle, int64_t permissions) {
    return onHandle(task, handle, Effect::Changes,
                    [=](int descriptor) { return orError(fchmod(descriptor, static_cast<mode_t>(permissions))); });
}

int64_t jade_copyAttributes(Task* task, int64_t folder, const char* path, int64_t handle) {
    Use file(task, handle);
    if (!file) return -EBADF;
    return atPath(task, folder, path, Effect::Changes, false,
                  [to = file->descriptor](const Beneath& place) { return copyAttributes(place, to); });
}

} // namespace jade::rt
