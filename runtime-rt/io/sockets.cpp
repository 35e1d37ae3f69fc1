// TCP, UDP and Unix sockets.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <arpa/inet.h>
#include <charconv>
#include <cstdio>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <tuple>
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

enum Role : uint8_t { Connects, Listens, Datagrams, DatagramsToPeer };

void setOption(int descriptor, int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
}

void enable(int descriptor, int level, int option) { setOption(descriptor, level, option, 1); }

/// Probes an idle connection, so that no router forgets it and a peer that is gone shows within two minutes.
void keepAlive(int descriptor) {
    enable(descriptor, SOL_SOCKET, SO_KEEPALIVE);
    setOption(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 30);
    setOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    setOption(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 9);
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

int64_t listenOn(Task* task, const SocketAddress* address) {
    Resources& resources = task->runtime().resources;
    // A Unix socket is not kept, since each program makes its path anew.
    bool isKept = resources.keeper.isConnected() && address->any.sa_family != AF_UNIX;
    int64_t opened =
        isKept ? resources.keeper.open(&address->any, address->size()) : openListener(&address->any, address->size());
    if (opened < 0) return opened;
    auto* listener = create<Resource>(static_cast<int>(opened), Resource::Kind::Socket);
    listener->isKept = isKept;
    return resources.add(task, listener);
}

/// The zone of an IPv6 address is the name or the number of an interface. 0 is none.
uint32_t zoneNamed(const char* name) {
    uint32_t number = 0;
    const char* end = name + std::strlen(name);
    return std::from_chars(name, end, number).ptr == end ? number : if_nametoindex(name);
}

} // namespace

/// It must not call `getaddrinfo`, which in a static executable loads modules that are built for the host's C library.
uint64_t jade_parseAddress(Task* /*task*/, const char* host, int64_t port, SocketAddress* out) {
    *out = {.bytes = {}};
    // `inet_aton` also takes short forms such as `0` and `127.1`, but would ignore all after a space.
    if (host[std::strcspn(host, " \t\n\v\f\r")] == '\0' && inet_aton(host, &out->v4.sin_addr) != 0) {
        out->v4.sin_family = AF_INET;
        out->v4.sin_port = htons(port);
        return 1;
    }
    std::array<char, INET6_ADDRSTRLEN> address{};
    size_t length = std::strcspn(host, "%");
    if (length >= address.size()) return 0;
    std::copy_n(host, length, address.data());
    if (inet_pton(AF_INET6, address.data(), &out->v6.sin6_addr) != 1) return 0;
    out->v6.sin6_family = AF_INET6;
    out->v6.sin6_port = htons(port);
    if (host[length] == '\0') return 1;
    out->v6.sin6_scope_id = zoneNamed(host + length + 1);
    return out->v6.sin6_scope_id != 0 ? 1 : 0;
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
    if (role == Listens) return listenOn(task, address);

    bool isStream = role == Connects;
    int64_t opened = orError(
        socket(address->any.sa_family, (isStream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (opened < 0) return opened;
    auto descriptor = static_cast<int>(opened);
    // The event loop would take a stream that has not begun to connect for one that has hung up. `connectTo` asks
    // again.
    if (role == Connects) std::ignore = connect(descriptor, &address->any, address->size());
    int64_t handle = resources.add(task, create<Resource>(descriptor, Resource::Kind::Socket));
    if (handle < 0) return handle;

    if (isStream && address->any.sa_family != AF_UNIX) {
        enable(descriptor, IPPROTO_TCP, TCP_NODELAY);
        keepAlive(descriptor);
    }
    int64_t result = role == Connects || role == DatagramsToPeer
                         ? connectTo(task, handle, address, deadline)
                         : orError(bind(descriptor, &address->any, address->size()));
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

int64_t jade_awaitInput(Task* task, int64_t handle, int64_t deadline) {
    Use use(task, handle);
    return use ? use->await(task, Direction::Read, deadline) : -EBADF;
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
