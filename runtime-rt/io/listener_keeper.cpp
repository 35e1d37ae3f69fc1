// The program's end of its connection to the keeper, and the parts of the protocol that both ends use.

#include "runtime-rt/io/listener_keeper.h"

#include "runtime-rt/io/resources.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

namespace jade::rt {
namespace {

/// One answer of the keeper, in the form that `sendmsg` and `recvmsg` take.
struct KeeperAnswer {
    KeeperAnswer() = default;
    KeeperAnswer(const KeeperAnswer&) = delete;
    KeeperAnswer& operator=(const KeeperAnswer&) = delete;

    int error = 0;
    iovec data{&error, sizeof error};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

} // namespace

int64_t openListener(const sockaddr* address, socklen_t size) {
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) return orError(listener);

    constexpr int On = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &On, sizeof On);
    // Accepted streams inherit this option.
    if (address->sa_family != AF_UNIX) setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &On, sizeof On);

    int64_t result = orError(bind(listener, address, size));
    if (result == 0) result = orError(listen(listener, INT32_MAX));
    if (result < 0) close(listener);
    return result < 0 ? result : listener;
}

void answerKeeperRequest(int connection, int64_t listener) {
    KeeperAnswer answer;
    answer.error = listener < 0 ? static_cast<int>(-listener) : 0;
    if (listener > 0) {
        cmsghdr* rights = CMSG_FIRSTHDR(&answer.message);
        *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        auto descriptor = static_cast<int>(listener);
        std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    } else {
        answer.message.msg_controllen = 0;
    }
    sendmsg(connection, &answer.message, MSG_NOSIGNAL);
}

void ListenerKeeper::connect(int connection) {
    if (fcntl(connection, F_SETFD, FD_CLOEXEC) == 0) connection_ = connection;
}

int64_t ListenerKeeper::open(const sockaddr* address, socklen_t size) {
    KeeperRequest request{.kind = KeeperRequest::Kind::Open};
    std::memcpy(&request.address, address, size);
    int64_t listener = ask(request);
    // The kernel leaves the descriptor out of the answer if this process has no room for it.
    return listener == 0 ? -EMFILE : listener;
}

void ListenerKeeper::close(int listener) {
    KeeperRequest request{.kind = KeeperRequest::Kind::Close};
    socklen_t size = sizeof request.address;
    if (getsockname(listener, reinterpret_cast<sockaddr*>(&request.address), &size) == 0) ask(request);
}

/// Gives what the keeper has passed to `answerKeeperRequest`. It blocks the worker, but the keeper answers at once.
int64_t ListenerKeeper::ask(const KeeperRequest& request) {
    Guard guard(asking_);
    if (TEMP_FAILURE_RETRY(send(connection_, &request, sizeof request, MSG_NOSIGNAL)) < 0) return orError(-1);

    KeeperAnswer answer;
    int64_t received = orError(TEMP_FAILURE_RETRY(recvmsg(connection_, &answer.message, MSG_CMSG_CLOEXEC)));
    if (received <= 0) return received == 0 ? -EPIPE : received;
    const cmsghdr* rights = CMSG_FIRSTHDR(&answer.message);
    if (!rights) return -answer.error;
    int listener = 0;
    std::memcpy(&listener, CMSG_DATA(rights), sizeof listener);
    return listener;
}

} // namespace jade::rt
