#include "tools/watch/kept_listeners.h"

#include "runtime-rt/io/listener_keeper.h"

#include <algorithm>
#include <array>
#include <netinet/in.h>
#include <span>

namespace jade::driver {
namespace {

/// The bytes that an address does not use are zero on both sides of the connection.
bool areSame(const sockaddr_storage& a, const sockaddr_storage& b) {
    return std::ranges::equal(std::as_bytes(std::span(&a, 1)), std::as_bytes(std::span(&b, 1)));
}

/// The port is in the same place for IPv4 and IPv6.
in_port_t portOf(const sockaddr_storage& address) { return reinterpret_cast<const sockaddr_in&>(address).sin_port; }

} // namespace

Descriptor KeptListeners::connectNextProgram() {
    std::array ends{-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    nextConnection_ = Descriptor(ends[0]);
    return Descriptor(ends[1]);
}

void KeptListeners::programHasEnded() {
    connection_ = Descriptor();
    for (Listener& listener : listeners_) listener.isClaimed = false;
    // Nothing would answer the clients of a program that has ended by itself.
    if (!std::exchange(isReplacing_, false)) closeUnclaimed();
}

void KeptListeners::answerRequests() {
    while (connection_.number() >= 0) {
        rt::KeeperRequest request;
        ssize_t size = recv(connection_.number(), &request, sizeof request, MSG_DONTWAIT);
        if (size == 0) connection_ = Descriptor();
        if (size <= 0) return;

        bool opens = request.kind == rt::KeeperRequest::Kind::Open;
        if (!opens) close(request.address);
        rt::answerKeeperRequest(connection_.number(), opens ? open(request.address) : 0);
    }
}

bool KeptListeners::hasUnclaimed() const { return !std::ranges::all_of(listeners_, &Listener::isClaimed); }

void KeptListeners::closeUnclaimed() {
    std::erase_if(listeners_, [](const Listener& listener) { return !listener.isClaimed; });
}

int64_t KeptListeners::open(const sockaddr_storage& address) {
    for (Listener& listener : listeners_) {
        if (listener.isClaimed || !areSame(listener.requested, address)) continue;
        listener.isClaimed = true;
        return listener.socket.number();
    }

    // An edit may have changed the host and left the port.
    std::erase_if(listeners_,
                  [&](const Listener& old) { return !old.isClaimed && portOf(old.bound) == portOf(address); });
    int64_t opened = rt::openListener(reinterpret_cast<const sockaddr*>(&address), sizeof address);
    if (opened < 0) return opened;

    Listener& listener = listeners_.emplace_back(Descriptor(static_cast<int>(opened)), address);
    socklen_t size = sizeof listener.bound;
    getsockname(listener.socket.number(), reinterpret_cast<sockaddr*>(&listener.bound), &size);
    return opened;
}

void KeptListeners::close(const sockaddr_storage& bound) {
    auto found = std::ranges::find_if(listeners_, [&](const Listener& each) { return areSame(each.bound, bound); });
    if (found == listeners_.end()) return;
    if (isReplacing_)
        found->isClaimed = false;
    else
        listeners_.erase(found);
}

} // namespace jade::driver
