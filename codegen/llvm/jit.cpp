// Running objects in the compiler's own process, against the runtime that is linked into it.

#include "codegen/llvm/module_builder.h"
#include "codegen/llvm/native.h"
#include "runtime-rt/intrinsics.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

namespace jade::native {
namespace {

namespace orc = llvm::orc;

void forEachRuntimeFunction(llvm::function_ref<void(StringRef, orc::ExecutorAddr)> visit) {
#define JADE_SYMBOL(name) visit("jade_" #name, orc::ExecutorAddr::fromPtr(&rt::jade_##name));
#define JADE_RUNTIME(number, name, signature) JADE_SYMBOL(name)
#include "runtime-rt/intrinsics.def"
    JADE_SYMBOL(main)
    JADE_SYMBOL(allocate)
    JADE_SYMBOL(destroy)
    JADE_SYMBOL(retain)
    JADE_SYMBOL(share)
    JADE_SYMBOL(retainAny)
    JADE_SYMBOL(dropAny)
    JADE_SYMBOL(shareAny)
    JADE_SYMBOL(checkpoint)
    JADE_SYMBOL(unshare)
    JADE_SYMBOL(reserve)
    JADE_SYMBOL(noteChange)
    JADE_SYMBOL(collectCycles)
    JADE_SYMBOL(trap)
    JADE_SYMBOL(trace)
    JADE_SYMBOL(shield)
#undef JADE_SYMBOL
}

orc::SymbolMap runtimeSymbols(orc::ExecutionSession& session) {
    orc::SymbolMap symbols;
    forEachRuntimeFunction([&](StringRef name, orc::ExecutorAddr address) {
        symbols[session.intern(name)] = {address, llvm::JITSymbolFlags::Exported};
    });
    return symbols;
}

llvm::Expected<orc::ExecutorSymbolDef> load(orc::ObjectLinkingLayer& linker, ArrayRef<std::string> objects) {
    orc::ExecutionSession& session = linker.getExecutionSession();
    orc::JITDylib& library = session.createBareJITDylib("program");
    // LLVM itself calls the C library, for `memcpy`, `floor` and the like.
    auto cLibrary = orc::DynamicLibrarySearchGenerator::GetForCurrentProcess('\0');
    if (!cLibrary) return cLibrary.takeError();
    library.addGenerator(std::move(*cLibrary));
    if (llvm::Error error = library.define(orc::absoluteSymbols(runtimeSymbols(session)))) return error;
    for (const std::string& object : objects)
        if (llvm::Error error = linker.add(library, llvm::MemoryBuffer::getMemBuffer(object, "", false))) return error;
    return session.lookup({&library}, ProgramSymbol);
}

struct Loaded {
    explicit Loaded(std::unique_ptr<orc::ExecutorProcessControl> process) : session(std::move(process)) {}
    Loaded(const Loaded&) = delete;
    Loaded& operator=(const Loaded&) = delete;
    ~Loaded() { llvm::consumeError(session.endSession()); }

    orc::ExecutionSession session;
    orc::ObjectLinkingLayer linker{session};
};

} // namespace

std::vector<StringRef> runtimeFunctions() {
    std::vector<StringRef> names;
    forEachRuntimeFunction([&](StringRef name, orc::ExecutorAddr /*address*/) { names.push_back(name); });
    return names;
}

std::expected<std::shared_ptr<const void>, std::string> keepLoaded(ArrayRef<std::string> objects) {
    auto process = orc::SelfExecutorProcessControl::Create();
    if (!process) return std::unexpected(llvm::toString(process.takeError()));
    auto loaded = std::make_shared<Loaded>(std::move(*process));
    auto program = load(loaded->linker, objects);
    if (!program) return std::unexpected(llvm::toString(program.takeError()));
    return std::shared_ptr<const void>(loaded, program->getAddress().toPtr<const void*>());
}

std::expected<int, std::string> withLoaded(ArrayRef<std::string> objects, llvm::function_ref<int(const void*)> use) {
    auto program = keepLoaded(objects);
    if (!program) return std::unexpected(program.error());
    return use(program->get());
}

} // namespace jade::native
