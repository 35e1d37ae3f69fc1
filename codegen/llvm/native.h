#pragma once

#include "codegen/llvm/target.h"
#include "codegen/llvm/units.h"

#include <expected>
#include <map>
#include <mutex>

// The native back end. This header keeps LLVM's own, which are slow to compile, from the rest of the compiler.

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace jade::native {

/// `Adapters` is an object with only what the interpreter needs to call C.
enum class Output : uint8_t { LlvmIr, Assembly, Object, Adapters };

/// The name of the CPU that the options stand for, or why they stand for none.
std::expected<std::string, std::string> resolveCpu(const CodeOptions& options);

/// Makes machine code of a program's units. Several threads may use it at once.
class Generator {
public:
    Generator(const Units& units, const CodeOptions& options, bool verifies)
        : units_(units), options_(options), verifies_(verifies) {}

    /// With `verifies`, an error is LLVM's complaint about the IR, and so a fault of the compiler.
    std::expected<std::string, std::string> generate(const Unit& unit, Output output);

private:
    const Units& units_;
    const CodeOptions& options_;
    bool verifies_;
    /// Held while the program is read, since that fills tables in it. It also guards `idleMachines_`.
    std::mutex programLock_;
    /// Setting a machine up takes longer than compiling a small unit. The key is a unit's `isOptimised` and `isBatch`.
    std::map<std::pair<bool, bool>, std::vector<std::shared_ptr<llvm::TargetMachine>>> idleMachines_;
};

/// The files in a target's folder that linking reads, in the order in which it reads them.
ArrayRef<StringRef> linkInputs();
/// Makes a static executable, and gives its bytes.
std::expected<std::string, std::string> link(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                             StringRef targetFolder);
/// The names of the runtime's functions that generated code can call.
std::vector<StringRef> runtimeFunctions();
/// The symbols that the objects need from C libraries, sorted.
std::vector<std::string> symbolsFromC(ArrayRef<std::string> objects);
/// Makes one object of the parts of the archives, and of the C library, that these symbols and the runtime need.
std::expected<std::string, std::string> prelink(ArrayRef<std::string> symbols, ArrayRef<std::string> archives,
                                                StringRef targetFolder);
/// As `link`, with an open file that `prelink` has made for the `symbolsFromC` of these objects.
std::expected<std::string, std::string> linkPrelinked(ArrayRef<std::string> objects, int prelinked,
                                                      StringRef targetFolder);
/// Makes a shared library for this machine of all that is in the archives.
std::expected<std::string, std::string> linkShared(ArrayRef<std::string> archives);

/// Loads objects into this process, and while they are there calls `use` with the address of the `rt::ProgramInfo`, or
/// of the table of adapters. Gives what that gives.
std::expected<int, std::string> withLoaded(ArrayRef<std::string> objects, llvm::function_ref<int(const void*)> use);
/// The same, but they stay for as long as the pointer is held.
std::expected<std::shared_ptr<const void>, std::string> keepLoaded(ArrayRef<std::string> objects);

} // namespace jade::native
