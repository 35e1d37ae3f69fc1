// Operations on numbers and on lists.

#include "codegen/llvm/function_translator.h"

#include <llvm/TargetParser/Triple.h>

namespace jade::native {

using namespace mir;

llvm::Value* FunctionTranslator::compare(const Instruction& instruction, bool isNegated) {
    using enum llvm::CmpInst::Predicate;
    static constexpr std::array Floats{FCMP_OEQ, FCMP_UNE, FCMP_OLT, FCMP_OLE, FCMP_OGT, FCMP_OGE};
    static constexpr std::array Signed{ICMP_EQ, ICMP_NE, ICMP_SLT, ICMP_SLE, ICMP_SGT, ICMP_SGE};
    static constexpr std::array Unsigned{ICMP_EQ, ICMP_NE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
    const Type& type = module_.program.types[instruction.operands[0].type()];
    llvm::Value* a = scalar(instruction.operands[0]);
    llvm::Value* b = scalar(instruction.operands[1]);
    auto predicate = (type.isFloat()    ? Floats
                      : type.isSigned() ? Signed
                                        : Unsigned)[static_cast<size_t>(instruction.comparison)];
    return builder_.CreateCmp(isNegated ? llvm::CmpInst::getInversePredicate(predicate) : predicate, a, b);
}

llvm::Value* FunctionTranslator::arithmetic(const Instruction& instruction) {
    namespace intrinsics = llvm::Intrinsic;
    bool isSigned = module_.program.types[instruction.operands[0].type()].isSigned();
    llvm::Value* a = scalar(instruction.operands[0]);
    llvm::Value* b = instruction.operands.size() > 1 ? scalar(instruction.operands[1]) : nullptr;
    llvm::Type* type = a->getType();
    auto checked = [&](llvm::Instruction::BinaryOps wrapping, intrinsics::ID ifSigned, intrinsics::ID ifUnsigned) {
        if (!instruction.failure) return builder_.CreateBinOp(wrapping, a, b);
        llvm::Value* pair = builder_.CreateIntrinsic(isSigned ? ifSigned : ifUnsigned, {type}, {a, b});
        llvm::Value* result = builder_.CreateExtractValue(pair, 0);
        trapIf(builder_.CreateExtractValue(pair, 1), instruction, rt::Trap::Overflow);
        return result;
    };
    auto isMinusOne = [&] { return builder_.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(type)); };
    switch (instruction.op) {
    case Op::Add:
        return checked(llvm::Instruction::Add, intrinsics::sadd_with_overflow, intrinsics::uadd_with_overflow);
    case Op::Sub:
        return checked(llvm::Instruction::Sub, intrinsics::ssub_with_overflow, intrinsics::usub_with_overflow);
    case Op::Mul:
        return checked(llvm::Instruction::Mul, intrinsics::smul_with_overflow, intrinsics::umul_with_overflow);
    case Op::Div:
        if (instruction.failure) {
            llvm::Value* isLowest =
                builder_.CreateICmpEQ(a, builder_.getInt(llvm::APInt::getSignedMinValue(type->getIntegerBitWidth())));
            trapIf(builder_.CreateAnd(isLowest, isMinusOne()), instruction, rt::Trap::Overflow);
        }
        return isSigned ? builder_.CreateSDiv(a, b) : builder_.CreateUDiv(a, b);
    case Op::Rem:
        return isSigned
                   ? builder_.CreateSRem(a, builder_.CreateSelect(isMinusOne(), llvm::ConstantInt::get(type, 1), b))
                   : builder_.CreateURem(a, b);
    case Op::And: return builder_.CreateAnd(a, b);
    case Op::Or: return builder_.CreateOr(a, b);
    case Op::Xor: return builder_.CreateXor(a, b);
    case Op::ShiftLeft: return builder_.CreateShl(a, b);
    case Op::ShiftRight: return isSigned ? builder_.CreateAShr(a, b) : builder_.CreateLShr(a, b);
    case Op::Increment: return builder_.CreateAdd(a, llvm::ConstantInt::get(type, 1), "", !isSigned, isSigned);
    case Op::CountOnes: return builder_.CreateUnaryIntrinsic(intrinsics::ctpop, a);
    case Op::LeadingZeros: return builder_.CreateBinaryIntrinsic(intrinsics::ctlz, a, builder_.getFalse());
    case Op::TrailingZeros: return builder_.CreateBinaryIntrinsic(intrinsics::cttz, a, builder_.getFalse());
    case Op::MultiplyHigh: {
        llvm::Value* wide = builder_.CreateZExt(a, builder_.getInt128Ty());
        return builder_.CreateTrunc(
            builder_.CreateLShr(builder_.CreateMul(wide, builder_.CreateZExt(b, wide->getType())), 64), type);
    }
    default: JADE_UNREACHABLE("the passes leave no other instruction");
    }
}

llvm::Value* FunctionTranslator::floatArithmetic(const Instruction& instruction) {
    using enum llvm::Instruction::BinaryOps;
    namespace intrinsics = llvm::Intrinsic;
    static constexpr std::array Binary{FAdd, FSub, FMul, FDiv, FRem};
    static constexpr std::array Unary{intrinsics::sqrt, intrinsics::fabs,  intrinsics::floor,
                                      intrinsics::ceil, intrinsics::round, intrinsics::trunc};
    auto since = [&](Op first) { return static_cast<size_t>(instruction.op) - static_cast<size_t>(first); };
    llvm::Value* a = scalar(instruction.operands[0]);
    if (instruction.op <= Op::Rem)
        return builder_.CreateBinOp(Binary[since(Op::Add)], a, scalar(instruction.operands[1]));
    return instruction.op == Op::Negate ? builder_.CreateFNeg(a)
                                        : builder_.CreateUnaryIntrinsic(Unary[since(Op::Sqrt)], a);
}

llvm::Value* FunctionTranslator::convert(const Operand& from, TypeId to) {
    const mir::TypeView& types = module_.program.types;
    llvm::Value* value = scalar(from);
    llvm::Type* type = module_.scalarType(to);
    return builder_.CreateCast(
        llvm::CastInst::getCastOpcode(value, types[from.type()].isSigned(), type, types[to].isSigned()), value, type);
}

/// Loads or stores the count, or a field of a list's header. Only the runtime changes the capacity and the offset.
llvm::Value* FunctionTranslator::headerField(llvm::Value* object, size_t offset, llvm::Value* stored) {
    bool isCount = offset == offsetof(rt::Object, count);
    llvm::Value* address = builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), object, offset);
    auto* access = stored ? static_cast<llvm::Instruction*>(builder_.CreateStore(stored, address))
                          : builder_.CreateLoad(builder_.getIntNTy(isCount ? 32 : 64), address);
    Region region = isCount ? Region::Count : offset == offsetof(rt::List, length) ? Region::Length : Region::Header;
    module_.describeAccess(access, region, nullptr);
    return access;
}

/// Replaces the object in `holder` by what `slowPath` gives, unless it has one holder and `isWritable` holds.
void FunctionTranslator::makeWritable(Place holder, llvm::Value* object, llvm::Value* isWritable,
                                      llvm::function_ref<llvm::Value*()> slowPath) {
    Program& program = module_.program;
    llvm::Value* isUnique =
        builder_.CreateICmpEQ(headerField(object, offsetof(rt::Object, count)), builder_.getInt32(1));
    llvm::BasicBlock* done = addNextBlock();
    llvm::BasicBlock* slow = addBlock();
    builder_.CreateCondBr(isWritable ? builder_.CreateAnd(isUnique, isWritable) : isUnique, done, slow,
                          module_.likely());

    builder_.SetInsertPoint(slow);
    bool isList = program.types.isList(holder.type);
    llvm::Value* length = isList ? headerField(object, offsetof(rt::List, length)) : nullptr;
    llvm::Value* writable = slowPath();
    // These stores change nothing, but from them LLVM knows the count and the length on both paths.
    if (!isList || !program.mayLogChanges(holder.type))
        headerField(writable, offsetof(rt::Object, count), builder_.getInt32(1));
    if (isList) headerField(writable, offsetof(rt::List, length), length);
    store(holder, writable);
    builder_.CreateBr(done);
    builder_.SetInsertPoint(done);
}

void FunctionTranslator::translateUnshare(const Instruction& instruction) {
    Program& program = module_.program;
    TypeId type = instruction.result.type;
    bool isList = program.types.isList(type);
    llvm::Value* object = load(instruction.result);
    llvm::Value* index = instruction.operands.empty() || !program.mayLogChanges(type) ? builder_.getInt64(rt::AnyItem)
                                                                                      : scalar(instruction.operands[0]);
    auto unshared = [&] {
        return module_.callRuntime(builder_, "unshare", module_.pointerType, {task_, object, index});
    };
    if (!isOptimised_) return store(instruction.result, unshared());

    llvm::Value* isNoView = isList && program.mayBeNarrowed(type)
                                ? builder_.CreateICmpNE(headerField(object, offsetof(rt::List, capacity)),
                                                        builder_.getInt64(rt::List::ViewCapacity))
                                : nullptr;
    makeWritable(instruction.result, object, isNoView, unshared);
}

void FunctionTranslator::translateReserve(const Instruction& instruction) {
    llvm::Value* list = load(instruction.result);
    llvm::Value* extra = scalar(instruction.operands[0]);
    auto reserved = [&] {
        llvm::Value* type = module_.numberOf(builder_, ObjectTypeId(instruction.index));
        llvm::Value* grown = module_.callRuntime(builder_, "reserve", module_.pointerType, {task_, list, extra, type});
        trapIf(builder_.CreateIsNull(grown), instruction, rt::Trap::OutOfMemory);
        return grown;
    };
    if (!isOptimised_) return store(instruction.result, reserved());

    llvm::Value* length = headerField(list, offsetof(rt::List, length));
    llvm::Value* room = builder_.CreateNSWSub(headerField(list, offsetof(rt::List, capacity)), length);
    makeWritable(instruction.result, list, builder_.CreateICmpSLE(extra, room), reserved);
}

llvm::Value* FunctionTranslator::element(const Instruction& instruction) {
    llvm::Value* list = scalar(instruction.operands[0]);
    llvm::Value* index = scalar(instruction.operands[1]);
    // The offset is loaded before the check, so that LLVM can hoist the load out of a loop.
    llvm::Value* items = module_.program.mayBeNarrowed(instruction.operands[0].type())
                             ? builder_.CreatePtrAdd(list, headerField(list, offsetof(rt::List, itemsOffset)))
                             : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), list, sizeof(rt::List));
    if (instruction.failure) {
        llvm::Value* length = headerField(list, offsetof(rt::List, length));
        trapIf(builder_.CreateICmpUGE(index, length), instruction, rt::Trap::Index, index, length);
    }
    return advance(items, index, instruction.index);
}

llvm::Value* FunctionTranslator::advance(llvm::Value* address, llvm::Value* count, uint32_t itemSize) {
    return builder_.CreateInBoundsGEP(llvm::ArrayType::get(builder_.getInt8Ty(), itemSize), address, count);
}

void FunctionTranslator::translateMoveBytes(const Instruction& instruction) {
    ArrayRef<Operand> operands = instruction.operands;
    Values values{scalar(operands[0]), scalar(operands[1]), scalar(operands[2])};
    if (operands[2].kind != Operand::Bits || operands[2].value != sizeof(uint64_t))
        return module_.describeAccess(builder_.CreateMemMove(values[0], {}, values[1], {}, values[2]), Region::Data,
                                      nullptr);
    llvm::LoadInst* word = builder_.CreateAlignedLoad(builder_.getInt64Ty(), values[1], llvm::Align(1));
    module_.describeAccess(word, Region::Data, nullptr);
    module_.describeAccess(builder_.CreateAlignedStore(word, values[0], llvm::Align(1)), Region::Data, nullptr);
}

void FunctionTranslator::checkpoint(const Instruction& instruction) {
    llvm::LLVMContext& context = module_.context;
    // A loop does not use up stack, so there only a limit that another thread has raised matters.
    llvm::Value* frame = builder_.getInt64(rt::LoopFrame);
    if (instruction.op == Op::CheckStack) {
        auto* name = llvm::MDNode::get(
            context, llvm::MDString::get(context, module_.module.getTargetTriple().isX86() ? "rsp" : "sp"));
        frame = builder_.CreateIntrinsic(llvm::Intrinsic::read_register, {builder_.getInt64Ty()},
                                         {llvm::MetadataAsValue::get(context, name)});
    }
    static_assert(offsetof(rt::TaskHeader, stackLimit) == 0);
    llvm::LoadInst* limit = builder_.CreateLoad(builder_.getInt64Ty(), task_, module_.program.features.polls());
    module_.describeAccess(limit, Region::Task, nullptr);
    llvm::BasicBlock* done = addNextBlock();
    llvm::BasicBlock* slow = addBlock();
    builder_.CreateCondBr(builder_.CreateICmpUGE(frame, limit), done, slow, module_.likely());

    builder_.SetInsertPoint(slow);
    llvm::CallInst* trap =
        module_.callRuntime(builder_, "checkpoint", builder_.getInt32Ty(),
                            {task_, frame, builder_.getInt32(std::to_underlying(instruction.checkKind()))});
    // Other tasks may run meanwhile, but none can touch what this one reads or writes without a call.
    module_.describeAccess(trap, Region::Task, nullptr);
    trap->addFnAttr(llvm::Attribute::Cold);
    llvm::BasicBlock* fails = instruction.failure ? addBlock() : done;
    builder_.CreateCondBr(builder_.CreateIsNull(trap), done, fails);
    builder_.SetInsertPoint(fails);
    if (instruction.failure) fail(instruction, trap);
    builder_.SetInsertPoint(done);
}

} // namespace jade::native
