#pragma once

#include "codegen/llvm/target.h"
#include "mir/mir.h"

#include <expected>

// The native back end. This header keeps LLVM's own, which are slow to compile, from the rest of the compiler.

namespace jade::native {

/// `Adapters` is an object with only what the interpreter needs to call C.
enum class Output : uint8_t { LlvmIr, Assembly, Object, Adapters };

/// The name of the CPU that the options stand for, or why they stand for none.
std::expected<std::string, std::string> resolveCpu(const CodeOptions& options);

/// With `verifies`, an error is LLVM's complaint about the IR, and so a fault of the compiler.
std::expected<std::string, std::string> generate(mir::Program& program, const CodeOptions& options, Output output,
                                                 bool verifies);

/// The files in a target's folder that linking reads, in the order in which it reads them.
ArrayRef<StringRef> linkInputs();
/// Makes a static executable from an object, and gives its bytes.
std::expected<std::string, std::string> link(StringRef object, ArrayRef<std::string> archives, StringRef targetFolder);
/// Makes a shared library for this machine of all that is in the archives.
std::expected<std::string, std::string> linkShared(ArrayRef<std::string> archives);

/// Loads an object into this process, and while it is there calls `use` with the address of its `rt::ProgramInfo`, or
/// of its table of adapters. Gives what that gives.
std::expected<int, std::string> withLoaded(StringRef object, llvm::function_ref<int(const void*)> use);

} // namespace jade::native
