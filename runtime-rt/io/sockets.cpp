// TCP, UDP and Unix sockets.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <arpa/inet.h>
#include <cstdio>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

namespace jade::rt {

union SocketAddress {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    sockaddr_un local;
    std::array<char, 128> bytes;

    socklen_t size() const {
        return any.sa_family == AF_INET ? sizeof v4 : any.sa_family == AF_INET6 ? sizeof v6 : sizeof local;
    }
};

namespace {

enum Role : uint8_t { Connects, Listens, Datagrams };

constexpr int64_t Millisecond = 1'000'000;

void enable(int descriptor, int level, int option) {
    int yes = 1;
    setsockopt(descriptor, level, option, &yes, sizeof yes);
}

/// Waits a little longer each time. 0 means that it is worth trying again.
int64_t backOff(Task* task, int64_t& pause, int64_t deadline) {
    int64_t now = jade_monotonicTime(task);
    if (now >= deadline) return TimedOut;
    pause = std::clamp(2 * pause, Millisecond, 200 * Millisecond);
    return jade_sleepUntil(task, std::min(deadline, now + pause));
}

int64_t connectTo(Task* task, int64_t handle, const SocketAddress* address, int64_t deadline) {
    Use use(task, handle);
    for (int64_t pause = 0;;) {
        // Asking again tells how an attempt that is under way has gone.
        int64_t result = orError(connect(use->descriptor, &address->any, address->size()));
        if (result == -EINPROGRESS || result == -EALREADY || result == -EINTR)
            result = use->await(task, Direction::Write, deadline);
        // A Unix socket whose listener is behind says so, and not when it has caught up.
        else if (result == -EAGAIN)
            result = backOff(task, pause, deadline);
        else
            return result == -EISCONN ? 0 : result;
        if (result < 0) return result;
    }
}

int64_t lookUp(const char* host, int64_t port, std::span<SocketAddress> out) {
    addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (int error = getaddrinfo(host, nullptr, &hints, &found); error != 0)
        return error == EAI_SYSTEM                                              ? orError(-1)
               : error == EAI_AGAIN || error == EAI_FAIL || error == EAI_MEMORY ? -EAGAIN
                                                                                : -ENOENT;
    size_t count = 0;
    for (addrinfo* entry = found; entry && count < out.size(); entry = entry->ai_next) {
        SocketAddress& address = out[count++] = {.bytes = {}};
        std::memcpy(&address, entry->ai_addr, entry->ai_addrlen);
        (entry->ai_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port) = htons(port);
    }
    freeaddrinfo(found);
    return static_cast<int64_t>(count);
}

} // namespace

int64_t jade_lookUpName(Task* task, const char* host, int64_t port, SocketAddress* out, int64_t mostAddresses) {
    auto call = [=] { return lookUp(host, port, {out, static_cast<size_t>(mostAddresses)}); };
    in6_addr numeric{};
    bool isNumeric = inet_pton(AF_INET, host, &numeric) == 1 || inet_pton(AF_INET6, host, &numeric) == 1;
    return isNumeric ? call() : task->runtime().blocking.run(task, call);
}

int64_t jade_unixAddress(Task* /*task*/, const char* path, SocketAddress* out) {
    *out = {.bytes = {}};
    size_t length = std::strlen(path);
    if (length == 0 || length >= sizeof out->local.sun_path) return length == 0 ? -ENOENT : -ENAMETOOLONG;
    out->local.sun_family = AF_UNIX;
    std::copy_n(path, length, out->local.sun_path);
    return 0;
}

int64_t jade_addressText(Task* /*task*/, const SocketAddress* address, char* out) {
    constexpr size_t Room = sizeof(SocketAddress);
    int family = address->any.sa_family;
    if (family != AF_INET && family != AF_INET6)
        return std::snprintf(out, Room, "%.*s", int{sizeof address->local.sun_path}, address->local.sun_path);
    std::array<char, INET6_ADDRSTRLEN> host{};
    inet_ntop(family, family == AF_INET ? static_cast<const void*>(&address->v4.sin_addr) : &address->v6.sin6_addr,
              host.data(), host.size());
    return std::snprintf(out, Room, family == AF_INET ? "%s:%u" : "[%s]:%u", host.data(),
                         ntohs(family == AF_INET ? address->v4.sin_port : address->v6.sin6_port));
}

int64_t jade_openSocket(Task* task, const SocketAddress* address, int64_t role, int64_t deadline) {
    Resources& resources = task->runtime().resources;
    // Once descriptors have run out, there would be none for the event loop.
    task->runtime().events.poller();
    int64_t opened = orError(socket(address->any.sa_family,
                                    (role == Datagrams ? SOCK_DGRAM : SOCK_STREAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (opened < 0) return opened;
    auto descriptor = static_cast<int>(opened);
    int64_t handle = resources.add(task, create<Resource>(descriptor, Resource::Kind::Socket));
    if (handle < 0) return handle;

    // Accepted streams inherit these.
    if (role != Datagrams && address->any.sa_family != AF_UNIX) enable(descriptor, IPPROTO_TCP, TCP_NODELAY);
    if (role == Listens) enable(descriptor, SOL_SOCKET, SO_REUSEADDR);
    int64_t result = role == Connects ? connectTo(task, handle, address, deadline)
                                      : orError(bind(descriptor, &address->any, address->size()));
    if (result == 0 && role == Listens) result = orError(listen(descriptor, INT32_MAX));
    if (result < 0) resources.close(task, handle);
    return result < 0 ? result : handle;
}

int64_t jade_acceptStream(Task* task, int64_t handle, int64_t deadline) {
    for (int64_t pause = 0;;) {
        int64_t result = Use(task, handle).retry(Direction::Read, deadline, [](int listener) {
            int64_t accepted = orError(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
            // These are about the one connection, and the next may be fine.
            constexpr std::array Passing{ECONNABORTED, EPROTO, ENETDOWN, ENETUNREACH, EHOSTDOWN, EHOSTUNREACH, ENONET};
            return std::ranges::count(Passing, -accepted) > 0 ? -EINTR : accepted;
        });
        if (result >= 0) {
            auto* stream = create<Resource>(static_cast<int>(result), Resource::Kind::Socket);
            if (Use listener{task, handle}) stream->lease = listener->lease;
            return task->runtime().resources.add(task, stream);
        }
        if (result == -EMFILE || result == -ENFILE || result == -ENOBUFS || result == -ENOMEM)
            result = backOff(task, pause, deadline);
        if (result < 0) return result;
    }
}

int64_t jade_socketAddress(Task* task, int64_t handle, uint64_t ofPeer, SocketAddress* out) {
    Use use(task, handle);
    *out = {.bytes = {}};
    socklen_t size = sizeof *out;
    return use ? orError((ofPeer != 0 ? getpeername : getsockname)(use->descriptor, &out->any, &size)) : -EBADF;
}

int64_t jade_endWriting(Task* task, int64_t handle) {
    Use use(task, handle);
    return use ? orError(shutdown(use->descriptor, SHUT_WR)) : -EBADF;
}

int64_t jade_awaitHangUp(Task* task, int64_t handle, int64_t deadline) {
    Use use(task, handle);
    int64_t result = use ? use->await(task, Direction::HangUp, deadline) : 0;
    return result == -EBADF ? 0 : result;
}

int64_t jade_sendDatagram(Task* task, int64_t handle, const char* bytes, int64_t count, const SocketAddress* to,
                          int64_t deadline) {
    return Use(task, handle).retry(Direction::Write, deadline, [&](int descriptor) {
        return orError(sendto(descriptor, bytes, count, 0, &to->any, to->size()));
    });
}

int64_t jade_receiveDatagram(Task* task, int64_t handle, char* out, int64_t capacity, SocketAddress* from,
                             int64_t deadline) {
    return Use(task, handle).retry(Direction::Read, deadline, [&](int descriptor) {
        *from = {.bytes = {}};
        socklen_t size = sizeof *from;
        return orError(recvfrom(descriptor, out, capacity, 0, &from->any, &size));
    });
}

} // namespace jade::rt
