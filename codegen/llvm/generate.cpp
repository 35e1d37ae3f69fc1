// From MIR to machine code: sets up the target machine, and takes a unit through translation, the optimiser and the
// emitter.

#include "codegen/llvm/module_builder.h"
#include "codegen/llvm/native.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

namespace jade::native {
namespace {

llvm::Triple tripleOf(const Target& target) { return llvm::Triple(llvm::Triple::normalize(target.triple)); }

/// Sets up the one LLVM back end that the target needs.
const llvm::Target& backEndFor(const Target& target) {
#define JADE_INITIALISE(name)                                                                                          \
    (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), LLVMInitialize##name##TargetMC(),             \
     LLVMInitialize##name##AsmPrinter())
    llvm::Triple triple = tripleOf(target);
    triple.isX86() ? JADE_INITIALISE(X86) : triple.isAArch64() ? JADE_INITIALISE(AArch64) : JADE_INITIALISE(RISCV);
#undef JADE_INITIALISE
    std::string error;
    return *llvm::TargetRegistry::lookupTarget(triple, error);
}

std::string featuresOf(const CodeOptions& options) {
    if (options.cpu != "native") return options.target->features.str();
    std::vector<std::string> features;
    for (const auto& [name, isPresent] : llvm::sys::getHostCPUFeatures())
        features.push_back((isPresent ? "+" : "-") + name.str());
    llvm::sort(features);
    return llvm::join(features, ",");
}

std::unique_ptr<llvm::TargetMachine> machineFor(const CodeOptions& options, const Unit& unit) {
    llvm::TargetOptions settings;
    settings.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    settings.FunctionSections = settings.DataSections = unit.isBatch;
    settings.UniqueSectionNames = false;
    settings.MCOptions.ABIName = options.target->abi;
    return std::unique_ptr<llvm::TargetMachine>(
        backEndFor(*options.target)
            .createTargetMachine(tripleOf(*options.target), resolveCpu(options).value_or(""), featuresOf(options),
                                 settings, options.isForJit ? llvm::Reloc::PIC_ : llvm::Reloc::Static, std::nullopt,
                                 unit.isOptimised ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PipelineTuningOptions tuning;
    tuning.SLPVectorization = true;
    llvm::PassBuilder passes(&machine, tuning);
    passes.registerModuleAnalyses(modules);
    passes.registerCGSCCAnalyses(components);
    passes.registerFunctionAnalyses(functions);
    passes.registerLoopAnalyses(loops);
    passes.crossRegisterProxies(loops, functions, components, modules);
    passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3).run(module, modules);
}

} // namespace

std::expected<std::string, std::string> resolveCpu(const CodeOptions& options) {
    const Target& target = *options.target;
    if (options.cpu.empty()) return target.baselineCpu.str();
    if (options.cpu == "native" && &target != &hostTarget())
        return std::unexpected(fmt::format("`--cpu native` means this machine, which is no {}", target.triple));
    if (options.cpu == "native") return llvm::sys::getHostCPUName().str();

    std::unique_ptr<llvm::MCSubtargetInfo> baseline(backEndFor(target).createMCSubtargetInfo(tripleOf(target), "", ""));
    SmallVector<StringRef> known;
    for (const llvm::SubtargetSubTypeKV& cpu : baseline->getAllProcessorDescriptions()) {
        std::unique_ptr<llvm::MCSubtargetInfo> info(
            backEndFor(target).createMCSubtargetInfo(tripleOf(target), cpu.Key, ""));
        if (tripleOf(target).isAArch64() || info->checkFeatures("+64bit")) known.push_back(cpu.Key);
    }
    if (llvm::is_contained(known, options.cpu)) return options.cpu;
    return std::unexpected(fmt::format("unknown CPU `{}` for {}; the known ones are: native, {}", options.cpu,
                                       target.triple, llvm::join(known, ", ")));
}

std::expected<std::string, std::string> Generator::generate(const Unit& unit, Output output) {
    const mir::Program& program = units_.program;
    llvm::LLVMContext context;
    context.setDiscardValueNames(output != Output::LlvmIr);
    std::unique_lock reading(programLock_);
    auto& idle = idleMachines_[{unit.isOptimised, unit.isBatch}];
    if (idle.empty()) idle.push_back(machineFor(options_, unit));
    std::shared_ptr<llvm::TargetMachine> machine = std::move(idle.back());
    idle.pop_back();
    llvm::Module module(unit.placeholders.empty() ? program.sources[units_.fileOf(unit)].portablePath : "", context);
    module.setTargetTriple(machine->getTargetTriple());
    module.setDataLayout(machine->createDataLayout());
    if (!options_.isForJit) module.setUwtable(llvm::UWTableKind::Sync);
    {
        ModuleBuilder builder(units_, unit, module, !program.isRelease && !options_.isForJit);
        output == Output::Adapters ? builder.addAdapterTable() : builder.run();
    }
    // An executable is static, so nothing in it has to be reached through a table.
    for (llvm::GlobalValue& global : module.global_values())
        if (!options_.isForJit) global.setDSOLocal(true);
    reading.unlock();

    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream out(bytes);
    if (verifies_ && llvm::verifyModule(module, &out)) return std::unexpected(bytes.str().str());
    if (unit.isOptimised) optimise(module, *machine);
    if (output == Output::LlvmIr) {
        module.print(out, nullptr);
    } else {
        llvm::legacy::PassManager passes;
        machine->addPassesToEmitFile(passes, out, nullptr,
                                     output == Output::Assembly ? llvm::CodeGenFileType::AssemblyFile
                                                                : llvm::CodeGenFileType::ObjectFile);
        passes.run(module);
    }
    reading.lock();
    idle.push_back(std::move(machine));
    return bytes.str().str();
}

} // namespace jade::native
