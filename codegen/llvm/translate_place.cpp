// Where locals live, and the moving of values between places.

#include "codegen/llvm/function_translator.h"

namespace jade::native {

using namespace mir;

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
            isChanged |= operand.kind == Operand::Address && !step.onlyReads && isIn(operand.place);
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
    if (operand.kind == Operand::ObjectType) return module_.numberOf(builder_, ObjectTypeId(operand.value));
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

} // namespace jade::native
