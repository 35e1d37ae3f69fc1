// Runs a JDL program once for each input, which it gets as its standard input. Any status but 0 is a finding.

#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming)

/// The program's `main`, by another name.
extern "C" int fuzzedMain(int argumentCount, char** arguments);

extern "C" int LLVMFuzzerInitialize(int* /*argumentCount*/, char*** /*arguments*/) {
    if (dup2(memfd_create("input", 0), STDIN_FILENO) < 0) std::abort();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    auto length = static_cast<off_t>(size);
    bool isInPlace = ftruncate(STDIN_FILENO, length) == 0 && pwrite(STDIN_FILENO, data, size, 0) == length &&
                     lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
    if (!isInPlace || fuzzedMain(0, nullptr) != 0) std::abort();
    return 0;
}

// NOLINTEND(readability-identifier-naming)
