// The slow build of the source fuzzer. It compiles each text from nothing, as jadec does, and under the sanitizers.

#include "test/fuzz/compiler.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) { // NOLINT(readability-identifier-naming)
    jade::fuzz::Compiler().compile({data, size});
    return 0;
}
