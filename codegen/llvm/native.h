#pragma once

#include "codegen/llvm/target.h"
#include "mir/mir.h"

#include <expected>

// The native back end. This header keeps LLVM's own, which are slow to compile, from the rest of the compiler.

namespace jade::native {

enum class Output : uint8_t { LlvmIr, Assembly, Object };

/// The name of the CPU that the options stand for, or why they stand for none.
std::expected<std::string, std::string> resolveCpu(const CodeOptions& options);

/// With `verifies`, an error is LLVM's complaint about the IR, and so a fault of the compiler.
std::expected<std::string, std::string> generate(mir::Program& program, const CodeOptions& options, Output output,
                                                 bool verifies);

/// The files in a target's folder that linking reads, in the order in which it reads them.
ArrayRef<StringRef> linkInputs();
/// Makes a static executable from an object, and gives its bytes.
std::expected<std::string, std::string> link(StringRef object, StringRef targetFolder);

/// Loads an object into this process and runs it. Gives its exit status.
std::expected<int, std::string> runInProcess(StringRef object, std::vector<char*> arguments);

} // namespace jade::native
