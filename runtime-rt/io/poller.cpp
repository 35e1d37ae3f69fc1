#include "runtime-rt/io/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace jade::rt {

Poller::~Poller() {
    for (int descriptor : {epoll_, alarm_})
        if (descriptor >= 0) close(descriptor);
}

bool Poller::open() {
    epoll_ = epoll_create1(EPOLL_CLOEXEC);
    alarm_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    epoll_event event{EPOLLIN, {.u64 = 0}};
    return epoll_ctl(epoll_, EPOLL_CTL_ADD, alarm_, &event) == 0;
}

bool Poller::add(int descriptor, uint64_t key) const {
    epoll_event event{EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.u64 = key}};
    return epoll_ctl(epoll_, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

void Poller::remove(int descriptor) const { epoll_ctl(epoll_, EPOLL_CTL_DEL, descriptor, nullptr); }

void Poller::wait(int milliseconds, EventBatch& batch) const {
    std::array<epoll_event, EventBatch::Capacity> events;
    int count = epoll_wait(epoll_, events.data(), events.size(), milliseconds);
    for (int index = 0; index < count; ++index) {
        uint32_t flags = events[index].events;
        uint64_t key = events[index].data.u64;
        bool isBroken = (flags & (EPOLLERR | EPOLLHUP)) != 0;
        eventfd_t interrupts = 0;
        if (key != 0)
            batch.events[batch.count++] = {key, isBroken || (flags & (EPOLLIN | EPOLLRDHUP)) != 0,
                                           isBroken || (flags & EPOLLOUT) != 0, isBroken || (flags & EPOLLRDHUP) != 0};
        else if (milliseconds != 0)
            eventfd_read(alarm_, &interrupts);
    }
}

void Poller::interrupt() const { eventfd_write(alarm_, 1); }

} // namespace jade::rt
