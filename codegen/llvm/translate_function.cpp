// Locals, the moving of values, control flow and calls.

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

void FunctionTranslator::findTemporaries() {
    std::vector<const Block*> setIn(function_.locals.size());
    std::vector<bool> needsMemory(function_.locals.size());
    needsMemory[Function::Status.local.index] = true;
    for (LocalId parameter : function_.parameters) needsMemory[parameter.index] = true;
    for (const NamedPlace& name : function_.names)
        if (!function_.isLibrary) needsMemory[name.place.local.index] = true;
    auto fits = [&](Place place) {
        const Layout& layout = layouts_[function_.locals[place.local].type];
        if (layout.leaves.size() != 1 || layout.leaves[0].offset != 0) return false;
        llvm::Type* held = module_.scalarType(layout.leaves[0].type);
        if (place.isIndirect) return held->isPointerTy();
        return place.offset == 0 && layouts_[place.type].leaves.size() == 1 &&
               layouts_[place.type].leaves[0].offset == 0 && module_.scalarType(place.type) == held;
    };
    for (const Block& block : function_.blocks) {
        auto read = [&](Place place, bool isLent) {
            if (setIn[place.local.index] != &block || isLent || !fits(place)) needsMemory[place.local.index] = true;
        };
        for (const Instruction& step : block) {
            for (const Operand& operand : step.operands)
                if (operand.place) read(operand.place, operand.kind == Operand::Address && !operand.place.isIndirect);
            if (!step.result) continue;
            bool isCall = step.op == Op::Call || step.op == Op::CallIndirect;
            bool isLent = step.updatesResult() || (isCall && !module_.returnsLeaves(step.result.type));
            if (!step.result.isIndirect) isLent |= std::exchange(setIn[step.result.local.index], &block) != nullptr;
            read(step.result, isLent && !step.result.isIndirect);
        }
    }
    needsMemory.flip();
    isTemporary_ = std::move(needsMemory);
}

/// A large argument comes as the address of the caller's value, which the caller may go on using.
bool FunctionTranslator::staysWithCaller(LocalId id) const {
    if (module_.passesLeaves(function_.locals[id].type) || !llvm::is_contained(function_.parameters, id)) return false;
    bool isChanged = false;
    auto isIn = [&](Place place) { return place && place.local == id && !place.isIndirect; };
    function_.forEachInstruction([&](const Instruction& step) {
        isChanged |= isIn(step.result);
        for (const Operand& operand : step.operands)
            isChanged |= operand.kind == Operand::Address && isIn(operand.place);
    });
    return !isChanged;
}

void FunctionTranslator::addLocals() {
    for (LocalId id : function_.usedLocals()) {
        TypeId type = function_.locals[id].type;
        if (isTemporary_[id.index] || staysWithCaller(id)) continue;
        const Layout& layout = layouts_[type];
        llvm::Type* storage = layout.leaves.size() == 1 ? module_.scalarType(type)
                                                        : llvm::ArrayType::get(builder_.getInt8Ty(), layout.size);
        locals_[id.index] =
            layout.size == 0
                ? task_
                : builder_.Insert(new llvm::AllocaInst(storage, 0, nullptr, llvm::Align(layout.alignment)));
    }
    llvm::Argument* argument = code_->arg_begin() + 1;
    for (LocalId id : function_.parameters) {
        const Local& local = function_.locals[id];
        if (local.pointee && layouts_[local.pointee].size > 0) {
            argument->addAttr(llvm::Attribute::NoAlias);
            argument->addAttr(
                llvm::Attribute::getWithDereferenceableBytes(module_.context, layouts_[local.pointee].size));
        }
        const Layout& layout = layouts_[local.type];
        if (module_.passesLeaves(local.type)) {
            Values leaves;
            while (leaves.size() < layout.leaves.size()) leaves.push_back(argument++);
            storeLeaves(function_.whole(id), leaves);
        } else if (llvm::Value* own = locals_[id.index]) {
            llvm::Align alignment(layout.alignment);
            builder_.CreateMemCpy(own, alignment, argument++, alignment, layout.size);
        } else {
            locals_[id.index] = argument++;
        }
    }
}

llvm::Value* FunctionTranslator::addressOf(Place place) {
    llvm::Value* base = locals_[place.local.index];
    if (place.isIndirect && !isTemporary_[place.local.index]) base = builder_.CreateLoad(module_.pointerType, base);
    return place.offset == 0 ? base : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base, place.offset);
}

llvm::Value* FunctionTranslator::load(Place place, bool isShared) {
    if (!place.isIndirect && isTemporary_[place.local.index]) return locals_[place.local.index];
    llvm::LoadInst* value = builder_.CreateLoad(module_.scalarType(place.type), addressOf(place));
    if (place.isIndirect) module_.describeAccess(value, place.region, isShared ? nullptr : value->getType());
    return value;
}

void FunctionTranslator::store(Place place, llvm::Value* value, bool isShared) {
    if (!place.isIndirect && isTemporary_[place.local.index]) {
        locals_[place.local.index] = builder_.CreateBitOrPointerCast(value, module_.scalarType(place.type));
        return;
    }
    llvm::StoreInst* access = builder_.CreateStore(value, addressOf(place));
    if (place.isIndirect) module_.describeAccess(access, place.region, isShared ? nullptr : value->getType());
}

llvm::Value* FunctionTranslator::scalar(const Operand& operand) {
    if (operand.isConstant()) return module_.constant(operand);
    return operand.kind == Operand::Address ? addressOf(operand.place) : load(operand.place);
}

FunctionTranslator::Values FunctionTranslator::leavesOf(const Operand& operand) {
    Values leaves;
    for (const Leaf& leaf : layouts_[operand.type()].leaves)
        leaves.push_back(operand.kind == Operand::Read ? load(operand.place.part(leaf.type, leaf.offset), leaf.isShared)
                                                       : scalar(operand));
    return leaves;
}

void FunctionTranslator::storeLeaves(Place place, ArrayRef<llvm::Value*> leaves) {
    for (auto [leaf, value] : llvm::zip(layouts_[place.type].leaves, leaves))
        store(place.part(leaf.type, leaf.offset), value, leaf.isShared);
}

void FunctionTranslator::copyOut(llvm::Value* to, const Operand& from) {
    const Layout& layout = layouts_[from.type()];
    if (!layout.hasLeaves)
        builder_.CreateMemCpy(to, llvm::Align(layout.alignment), addressOf(from.place), llvm::Align(layout.alignment),
                              layout.size);
    for (auto [leaf, value] : llvm::zip(layout.leaves, leavesOf(from)))
        builder_.CreateStore(
            value, leaf.offset == 0 ? to : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), to, leaf.offset));
}

void FunctionTranslator::translateAssign(const Instruction& instruction) {
    const Layout& layout = layouts_[instruction.result.type];
    bool isZero = instruction.op == Op::Zero;
    if (layout.hasLeaves) {
        auto zeroOf = [&](const Leaf& leaf) -> llvm::Value* {
            return llvm::Constant::getNullValue(module_.scalarType(leaf.type));
        };
        return storeLeaves(instruction.result,
                           isZero ? Values(llvm::map_range(layout.leaves, zeroOf)) : leavesOf(instruction.operands[0]));
    }
    llvm::Align alignment(layout.alignment);
    llvm::Value* to = addressOf(instruction.result);
    llvm::CallInst* call =
        isZero ? builder_.CreateMemSet(to, builder_.getInt8(0), layout.size, alignment)
               : builder_.CreateMemCpy(to, alignment, addressOf(instruction.operands[0].place), alignment, layout.size);
    module_.describeAccess(call, Region::Data, nullptr);
}

llvm::Value* FunctionTranslator::noteSite(const Instruction& instruction) {
    uint32_t offset = module_.sites.of(function_, instruction);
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
    auto* passes = llvm::BasicBlock::Create(module_.context, "", code_, builder_.GetInsertBlock()->getNextNode());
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

void FunctionTranslator::translateCall(const Instruction& call) {
    ArrayRef<Operand> operands = call.operands;
    llvm::Value* callee =
        call.op == Op::Call ? module_.functionFor(FunctionId(call.index)) : scalar(operands.consume_front());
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
    llvm::Value* outcome = builder_.CreateCall(module_.signature(parameters, call.result.type), callee, arguments);

    if (call.failure) {
        llvm::Value* status = outcome->getType()->isStructTy() ? builder_.CreateExtractValue(outcome, 0) : outcome;
        auto* succeeded =
            llvm::BasicBlock::Create(module_.context, "", code_, builder_.GetInsertBlock()->getNextNode());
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
        return store(instruction.result, isOptimised_
                                             ? builder_.CreateCall(module_.allocator(type), task_)
                                             : module_.callRuntime(builder_, "allocate", module_.pointerType,
                                                                   {task_, module_.constant(Operand::of(type))}));
    }
    case Op::Unshare: return translateUnshare(instruction);
    case Op::Reserve: return translateReserve(instruction);
    case Op::Element: return store(instruction.result, element(instruction));
    case Op::MoveBytes: {
        Values values{scalar(operands[0]), scalar(operands[1]), scalar(operands[2])};
        return module_.describeAccess(builder_.CreateMemMove(values[0], {}, values[1], {}, values[2]), Region::Data,
                                      nullptr);
    }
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
    case Op::Guard:
        if (instruction.trap != rt::Trap::Shift)
            return trapIf(compare(instruction, true), instruction, instruction.trap);
        return trapIf(compare(instruction, true), instruction, instruction.trap, scalar(operands[0]),
                      module_.constant(operands[1]));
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
    case Op::Unreachable: builder_.CreateUnreachable(); return;
    default:
        return store(instruction.result, module_.program.db[operands[0].type()].isFloat() ? floatArithmetic(instruction)
                                                                                          : arithmetic(instruction));
    }
}

} // namespace jade::native
