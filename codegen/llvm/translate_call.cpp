// Calls and returns.

#include "codegen/llvm/function_translator.h"

namespace jade::native {

using namespace mir;

void FunctionTranslator::translateCall(const Instruction& call) {
    ArrayRef<Operand> operands = call.operands;
    llvm::Value* callee = call.op == Op::Call ? nullptr : scalar(operands.consume_front());
    TypeList parameters;
    Values arguments{task_};
    for (const Operand& operand : operands) {
        parameters.push_back(operand.type());
        module_.passesLeaves(operand.type()) ? arguments.append(leavesOf(operand))
                                             : arguments.push_back(addressOf(operand.place));
    }
    bool returnsLeaves = module_.returnsLeaves(call.result.type);
    if (!returnsLeaves) arguments.push_back(addressOf(call.result));
    llvm::Value* site = call.failure ? noteSite(call) : nullptr;
    llvm::FunctionType* signature = module_.signature(parameters, call.result.type);
    if (!callee) callee = module_.functionFor(FunctionId(call.index), signature);
    llvm::CallInst* outcome = builder_.CreateCall(signature, callee, arguments);
    // LLVM cannot see into cold code, so it is told that the way to such a failure is seldom taken.
    const Function* known = call.op == Op::Call ? &module_.program.functions[FunctionId(call.index)] : nullptr;
    if (known && known->isCold && known->result == Types::Never) outcome->addFnAttr(llvm::Attribute::Cold);

    if (call.failure) {
        llvm::Value* status = outcome->getType()->isStructTy() ? builder_.CreateExtractValue(outcome, 0) : outcome;
        llvm::BasicBlock* succeeded = addNextBlock();
        llvm::BasicBlock* failed = site ? addBlock() : blocks_[call.failure.index];
        // No call that can fail is made while the status is needed.
        store(Function::Status, status);
        builder_.CreateCondBr(builder_.CreateIsNull(status), succeeded, failed, module_.likely());
        if (site) {
            builder_.SetInsertPoint(failed);
            module_.callRuntime(builder_, "trace", builder_.getVoidTy(), {task_, site, status})
                ->addFnAttr(llvm::Attribute::Cold);
            builder_.CreateBr(blocks_[call.failure.index]);
        }
        builder_.SetInsertPoint(succeeded);
    }
    Values leaves;
    while (returnsLeaves && leaves.size() < layouts_[call.result.type].leaves.size())
        leaves.push_back(builder_.CreateExtractValue(outcome, leaves.size() + 1));
    storeLeaves(call.result, leaves);
}

void FunctionTranslator::translateRuntimeCall(const Instruction& call) {
    Values words{task_};
    for (const Operand& operand : call.operands) {
        llvm::Value* value = scalar(operand);
        words.push_back(value->getType()->isDoubleTy() ? builder_.CreateBitCast(value, builder_.getInt64Ty()) : value);
    }
    llvm::Value* result = module_.callIntrinsic(builder_, static_cast<Intrinsic>(call.index), bool(call.result), words);
    if (call.result) store(call.result, builder_.CreateBitOrPointerCast(result, module_.scalarType(call.result.type)));
}

void FunctionTranslator::translateReturn(const Instruction& instruction) {
    bool succeeds = instruction.op == Op::Return;
    llvm::Value* outcome = succeeds ? llvm::Constant::getNullValue(module_.pointerType) : load(Function::Status);
    if (succeeds && !module_.returnsLeaves(function_.result))
        copyOut(code_->getArg(code_->arg_size() - 1), instruction.operands[0]);
    if (!succeeds && isOptimised_) builder_.CreateAssumption(builder_.CreateIsNotNull(outcome));
    if (!succeeds && lastSite_) {
        llvm::Value* site =
            builder_.CreatePtrAdd(module_.siteTable(), builder_.CreateLoad(builder_.getInt64Ty(), lastSite_));
        module_.callRuntime(builder_, "trace", builder_.getVoidTy(), {task_, site, outcome});
    }
    if (exitValues_.empty()) {
        builder_.CreateRet(outcome);
        return;
    }
    Values values = succeeds ? leavesOf(instruction.operands[0]) : Values();
    values.insert(values.begin(), outcome);
    for (auto [position, phi] : llvm::enumerate(exitValues_))
        phi->addIncoming(position < values.size() ? values[position] : llvm::UndefValue::get(phi->getType()),
                         builder_.GetInsertBlock());
    builder_.CreateBr(exitValues_[0]->getParent());
}

/// The status and the result are joined one by one. Were they joined as a struct, LLVM would not see, once it has
/// inlined the function, which way out leads to which branch of the caller.
void FunctionTranslator::addExit() {
    auto* joined = llvm::dyn_cast<llvm::StructType>(code_->getReturnType());
    if (!joined) return;
    llvm::IRBuilder<> exit(addBlock());
    for (llvm::Type* part : joined->elements()) exitValues_.push_back(exit.CreatePHI(part, 2));
    llvm::Value* outcome = llvm::PoisonValue::get(joined);
    for (auto [position, phi] : llvm::enumerate(exitValues_)) outcome = exit.CreateInsertValue(outcome, phi, position);
    exit.CreateRet(outcome);
}

} // namespace jade::native
