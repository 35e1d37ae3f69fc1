// The blocks of a function, its traps, and the dispatch over instructions.

#include "codegen/llvm/debug_info.h"
#include "codegen/llvm/function_translator.h"

namespace jade::native {

using namespace mir;

void translate(ModuleBuilder& module, FunctionId function) { FunctionTranslator(module, function).run(); }

FunctionTranslator::FunctionTranslator(ModuleBuilder& module, FunctionId id)
    : module_(module), layouts_(module.program.layouts), function_(module.program.functions[id]),
      code_(module.functionFor(id)), builder_(module.context), task_(code_->getArg(0)),
      isOptimised_(module.program.isRelease && !function_.isCold), isTemporary_(function_.locals.size()),
      locals_(function_.locals.size()) {}

void FunctionTranslator::run() {
    builder_.SetInsertPoint(addBlock());
    findTemporaries();
    addLocals();
    if (!isOptimised_) lastSite_ = builder_.CreateAlloca(builder_.getInt64Ty());

    DebugInfo* debugInfo = function_.location != 0 ? module_.debugInfo.get() : nullptr;
    if (debugInfo) debugInfo->begin(function_, *builder_.GetInsertBlock(), locals_);
    for (size_t block = 0; block < function_.blocks.size(); ++block) blocks_.push_back(addBlock());
    addExit();
    builder_.CreateBr(blocks_[0]);
    for (auto [block, code] : llvm::zip(function_.blocks, blocks_)) {
        builder_.SetInsertPoint(code);
        for (const Instruction& instruction : block) {
            if (debugInfo) builder_.SetCurrentDebugLocation(debugInfo->locate(instruction.location));
            translate(instruction);
        }
    }
}

llvm::BasicBlock* FunctionTranslator::addBlock() { return llvm::BasicBlock::Create(module_.context, "", code_); }

llvm::BasicBlock* FunctionTranslator::addNextBlock() {
    return llvm::BasicBlock::Create(module_.context, "", code_, builder_.GetInsertBlock()->getNextNode());
}

llvm::Value* FunctionTranslator::noteSite(const Instruction& instruction) {
    uint32_t offset = module_.sites->of(function_, instruction);
    if (lastSite_) builder_.CreateStore(builder_.getInt64(offset), lastSite_);
    if (lastSite_ || offset == 0) return nullptr;
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), module_.siteTable(), offset);
}

void FunctionTranslator::fail(const Instruction& instruction, llvm::Value* trap, llvm::Value* first,
                              llvm::Value* second) {
    auto word = [&](llvm::Value* value) {
        return value ? builder_.CreateBitOrPointerCast(value, builder_.getInt64Ty())
                     : llvm::UndefValue::get(builder_.getInt64Ty());
    };
    llvm::Value* site = noteSite(instruction);
    if (!site) site = llvm::Constant::getNullValue(module_.pointerType);
    module_.callRuntime(builder_, "trap", builder_.getVoidTy(), {task_, site, trap, word(first), word(second)})
        ->addFnAttr(llvm::Attribute::Cold);
    store(Function::Status, module_.constant(Operand::bits(Types::Address, rt::Trapped)));
    builder_.CreateBr(blocks_[instruction.failure.index]);
}

void FunctionTranslator::trapIf(llvm::Value* condition, const Instruction& instruction, rt::Trap trap,
                                llvm::Value* first, llvm::Value* second) {
    llvm::BasicBlock* passes = addNextBlock();
    llvm::BasicBlock* fails = addBlock();
    builder_.CreateCondBr(condition, fails, passes, module_.unlikely());
    builder_.SetInsertPoint(fails);
    fail(instruction, builder_.getInt32(static_cast<uint32_t>(trap)), first, second);
    builder_.SetInsertPoint(passes);
}

void FunctionTranslator::translateCount(const Instruction& instruction) {
    Values arguments{task_, scalar(instruction.operands[0])};
    if (isOptimised_)
        builder_.CreateCall(module_.counter(instruction.op, instruction.index != 0), arguments);
    else
        module_.callRuntime(builder_, nameOf(instruction.op).str() + "Any", builder_.getVoidTy(), arguments);
}

void FunctionTranslator::translate(const Instruction& instruction) {
    ArrayRef<Operand> operands = instruction.operands;
    auto target = [&](size_t position) { return blocks_[instruction.targets[position].index]; };
    switch (instruction.op) {
    case Op::Assign:
    case Op::Zero: return translateAssign(instruction);
    case Op::Share:
    case Op::Retain:
    case Op::Drop: return translateCount(instruction);
    case Op::Allocate: {
        ObjectTypeId type(instruction.index);
        return store(instruction.result, isOptimised_ ? builder_.CreateCall(module_.allocator(type), task_)
                                                      : module_.callRuntime(builder_, "allocate", module_.pointerType,
                                                                            {task_, module_.numberOf(builder_, type)}));
    }
    case Op::Unshare: return translateUnshare(instruction);
    case Op::Reserve: return translateReserve(instruction);
    case Op::Element: return store(instruction.result, element(instruction));
    case Op::Advance: {
        llvm::Value* address = scalar(operands[0]);
        return store(instruction.result, advance(address, scalar(operands[1]), instruction.index));
    }
    case Op::MoveBytes: return translateMoveBytes(instruction);
    case Op::NoteChange: {
        llvm::CallInst* isDue =
            module_.callRuntime(builder_, "noteChange", builder_.getInt64Ty(), {task_, scalar(operands[0])});
        return store(instruction.result, builder_.CreateTrunc(isDue, builder_.getInt8Ty()));
    }
    case Op::CollectCycles:
        module_.callRuntime(builder_, "collectCycles", builder_.getVoidTy(), {task_})->addFnAttr(llvm::Attribute::Cold);
        return;
    case Op::Compare: return store(instruction.result, builder_.CreateZExt(compare(instruction), builder_.getInt8Ty()));
    case Op::Convert: return store(instruction.result, convert(operands[0], instruction.result.type));
    case Op::Call:
    case Op::CallIndirect: return translateCall(instruction);
    case Op::CallRuntime: return translateRuntimeCall(instruction);
    case Op::Shield:
        module_.callRuntime(builder_, "shield", builder_.getVoidTy(),
                            {task_, scalar(operands[0]), scalar(operands[1])});
        return;
    case Op::Poll:
    case Op::CheckStack: return checkpoint(instruction);
    case Op::Guard: {
        if (!instruction.trapShowsOperands()) return trapIf(compare(instruction, true), instruction, instruction.trap);
        Values shown{scalar(operands[0]), scalar(operands[1])};
        return trapIf(compare(instruction, true), instruction, instruction.trap, shown[0], shown[1]);
    }
    case Op::Jump: builder_.CreateBr(target(0)); return;
    case Op::Branch:
        builder_.CreateCondBr(compare(instruction), target(0), target(1),
                              instruction.isLikely ? module_.likely() : nullptr);
        return;
    case Op::Switch: {
        llvm::Value* index = scalar(operands[0]);
        llvm::SwitchInst* choice = builder_.CreateSwitch(index, target(0));
        for (size_t position = 1; position < instruction.targets.size(); ++position)
            choice->addCase(builder_.getIntN(index->getType()->getIntegerBitWidth(), position), target(position));
        return;
    }
    case Op::Trap:
        return fail(instruction, builder_.getInt32(static_cast<uint32_t>(instruction.trap)), scalar(operands[0]));
    case Op::Return:
    case Op::Fail: return translateReturn(instruction);
    case Op::Unreachable:
        // Code that is not optimised gains nothing from the promise, so it stops here if that is broken.
        if (!isOptimised_) builder_.CreateIntrinsic(llvm::Intrinsic::trap, {});
        builder_.CreateUnreachable();
        return;
    default:
        return store(instruction.result, module_.program.types[operands[0].type()].isFloat()
                                             ? floatArithmetic(instruction)
                                             : arithmetic(instruction));
    }
}

} // namespace jade::native
