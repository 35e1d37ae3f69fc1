// The compiler recurses as deeply as the source nests, so it runs on threads with large stacks.
#pragma once

#include "runtime-rt/address_space.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <pthread.h>

namespace jade::driver {

/// A thread with a large stack, which is joined at the end of its scope. Unlike `llvm::thread`, it may fail to start.
class DeepThread {
public:
    DeepThread(size_t stackBytes, llvm::function_ref<void()> work) : work_(work) {
        pthread_attr_t settings;
        pthread_attr_init(&settings);
        pthread_attr_setstacksize(&settings, rt::affordableStack(stackBytes));
        auto enter = [](void* self) -> void* { return static_cast<DeepThread*>(self)->work_(), nullptr; };
        hasStarted_ = pthread_create(&thread_, &settings, enter, this) == 0;
        pthread_attr_destroy(&settings);
    }
    DeepThread(const DeepThread&) = delete;
    DeepThread& operator=(const DeepThread&) = delete;
    ~DeepThread() {
        if (hasStarted_) pthread_join(thread_, nullptr);
    }

    bool hasStarted() const { return hasStarted_; }

private:
    llvm::function_ref<void()> work_;
    pthread_t thread_{};
    bool hasStarted_ = false;
};

/// Runs `work` on this thread while `other`, which must not recurse deeply, runs on a second one.
inline void runBeside(llvm::function_ref<void()> work, llvm::function_ref<void()> other) {
    DeepThread second(size_t{8} << 20, other);
    work();
    if (!second.hasStarted()) other();
}

} // namespace jade::driver
