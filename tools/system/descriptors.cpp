#include "tools/system/descriptors.h"

#include <array>
#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <tuple>
#include <unistd.h>

namespace jade::driver {

Descriptor::~Descriptor() {
    if (number_ >= 0) close(number_);
}

Pipe Pipe::open() {
    std::array ends{-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void Pipe::send() const { llvm::sys::RetryAfterSignal(-1, ::write, writingEnd.number(), "", 1); }

void Pipe::receive() const {
    char byte = 0;
    llvm::sys::RetryAfterSignal(-1, ::read, readingEnd.number(), &byte, 1);
}

} // namespace jade::driver
