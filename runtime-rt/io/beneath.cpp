#include "runtime-rt/io/beneath.h"

#include "runtime-rt/io/resources.h"

#include <climits>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

namespace jade::rt {

Beneath::Beneath(int root, const char* path, bool followsLastLink)
    : refusesLink(root != AT_FDCWD || !followsLastLink), root_(root) {
    if (root == AT_FDCWD) {
        name = path;
        return;
    }
    rest_.append({path, std::strlen(path) + 1});
    error = *path == '\0' ? -ENOENT : walk(followsLastLink);
}

Beneath::~Beneath() {
    for (int folder : folders_) close(folder);
}

int64_t Beneath::walk(bool followsLastLink) {
    constexpr int MostLinks = 40;
    int links = 0;
    for (char* next = rest_.begin(); *next != '\0';) {
        if (rest_[0] == '/') return -EXDEV;
        char* step = next;
        size_t length = std::strcspn(step, "/");
        next += length + std::strspn(step + length, "/");
        bool isLast = *next == '\0';
        step[length] = '\0';
        if (std::string_view(step) == "..") {
            if (folders_.empty()) return -EXDEV;
            close(folders_.pop());
        }
        if (std::string_view(step) == "." || std::string_view(step) == "..") continue;

        Buffer<char> target;
        target.resize(PATH_MAX);
        ssize_t size = isLast && !followsLastLink ? -1 : readlinkat(folder(), step, target.begin(), target.size());
        if (size >= 0) {
            if (++links > MostLinks) return -ELOOP;
            target.resize(size);
            target.push('/');
            target.append({next, std::strlen(next) + 1});
            rest_ = std::move(target);
            next = rest_.begin();
        } else if (isLast) {
            name = step;
        } else {
            int64_t opened = orError(openat(folder(), step, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
            if (opened < 0) return opened;
            folders_.push(static_cast<int>(opened));
        }
    }
    return 0;
}

} // namespace jade::rt
