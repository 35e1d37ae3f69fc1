// Calls into the runtime, and the fast paths that usually make them unnecessary.

#include "codegen/llvm/module_builder.h"

namespace jade::native {

using namespace mir;

llvm::CallInst* ModuleBuilder::callRuntime(llvm::IRBuilder<>& builder, StringRef name, llvm::Type* result,
                                           ArrayRef<llvm::Value*> arguments) {
    auto types = llvm::to_vector(llvm::map_range(arguments, [](llvm::Value* argument) { return argument->getType(); }));
    llvm::CallInst* call = builder.CreateCall(
        module.getOrInsertFunction(("jade_" + name).str(), llvm::FunctionType::get(result, types, false)), arguments);
    call->setDoesNotThrow();
    // RISC-V's convention leaves it to the caller to extend what is shorter than a register.
    for (auto [position, type] : llvm::enumerate(types))
        if (type->isIntegerTy(32)) call->addParamAttr(position, llvm::Attribute::SExt);
    return call;
}

llvm::Value* ModuleBuilder::callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, bool hasResult,
                                          ArrayRef<llvm::Value*> arguments) {
    auto call = [&](StringRef name, bool isPure) {
        llvm::CallInst* made =
            callRuntime(builder, name, hasResult ? builder.getInt64Ty() : builder.getVoidTy(), arguments);
        if (isPure) made->setDoesNotAccessMemory();
        if (isPure) made->addFnAttr(llvm::Attribute::WillReturn);
        return made;
    };
    switch (intrinsic) {
#define JADE_RUNTIME(number, name, signature)                                                                          \
    case Intrinsic::name: return call(#name, false);
#define JADE_PURE(number, name, signature)                                                                             \
    case Intrinsic::name: return call(#name, true);
#include "runtime-rt/intrinsics.def"
    default: JADE_UNREACHABLE("lowering has turned the other intrinsics into instructions");
    }
}

llvm::Function* ModuleBuilder::counter(Op op, bool mayBeImmediate) {
    std::string name = fmt::format("jade::{}{}", nameOf(op), mayBeImmediate ? "Variant" : "");
    if (llvm::Function* known = module.getFunction(name)) return known;
    llvm::IRBuilder<> builder(context);
    llvm::Function* function =
        addFunction(llvm::FunctionType::get(builder.getVoidTy(), {pointerType, pointerType}, false), name);
    function->addFnAttr(llvm::Attribute::InlineHint);
    auto block = [&] { return llvm::BasicBlock::Create(context, "", function); };
    llvm::Value* object = function->getArg(1);
    builder.SetInsertPoint(block());
    llvm::BasicBlock* done = block();
    auto goOnIf = [&](llvm::Value* condition, llvm::BasicBlock* otherwise) {
        llvm::BasicBlock* next = block();
        builder.CreateCondBr(condition, next, otherwise);
        builder.SetInsertPoint(next);
    };

    // The comparison is signed, since the bytes of a short string are negative as a pointer.
    goOnIf(builder.CreateICmpSGT(object,
                                 constant(Operand::bits(Types::Address, mayBeImmediate ? rt::LargestImmediate : 0))),
           done);
    llvm::LoadInst* count = builder.CreateLoad(builder.getInt32Ty(), object);
    describeAccess(count, Region::Count, nullptr);
    bool hasSlowPath = op == Op::Drop || (op == Op::Retain && program.features.hasTasks);
    llvm::BasicBlock* slow = hasSlowPath ? block() : done;
    llvm::Value* hasWork = builder.CreateICmpSGT(count, builder.getInt32(op == Op::Drop ? 1 : 0));
    if (op == Op::Share) {
        // A list with a change log has a negative count, and yet items that are not shared.
        llvm::Value* info =
            builder.CreateLoad(builder.getInt32Ty(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), object,
                                                                                        offsetof(rt::Object, info)));
        hasWork =
            builder.CreateOr(hasWork, builder.CreateIsNotNull(builder.CreateAnd(info, rt::Object::IsSpecialList)));
    }
    goOnIf(hasWork, slow);
    if (op == Op::Share)
        callRuntime(builder, "share", builder.getVoidTy(), {function->getArg(0), object});
    else
        describeAccess(
            builder.CreateStore(builder.CreateAdd(count, builder.getInt32(op == Op::Retain ? 1 : UINT32_MAX)), object),
            Region::Count, nullptr);
    builder.CreateBr(done);
    if (hasSlowPath) {
        builder.SetInsertPoint(slow);
        goOnIf(builder.CreateIsNotNull(count), done);
        llvm::CallInst* call = callRuntime(builder, op == Op::Drop ? "destroy" : "retain", builder.getVoidTy(),
                                           {function->getArg(0), object});
        if (op == Op::Retain) describeAccess(call, Region::Count, nullptr);
        builder.CreateBr(done);
    }
    builder.SetInsertPoint(done);
    builder.CreateRetVoid();
    return function;
}

llvm::Function* ModuleBuilder::allocator(ObjectTypeId type) {
    llvm::Function*& function = allocators_[type];
    if (function) return function;
    function = addFunction(llvm::FunctionType::get(pointerType, {pointerType}, false), "jade::allocate");
    function->addFnAttr(llvm::Attribute::InlineHint);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", function));
    llvm::Value* task = function->getArg(0);
    bool recordsOwner = (program.traitsOf(type) & rt::TypeInfo::RecordsOwner) != 0;
    if (uint32_t size = program.layouts[type].size; size <= rt::LargestCell && !recordsOwner) {
        auto* fast = llvm::BasicBlock::Create(context, "", function);
        auto* slow = llvm::BasicBlock::Create(context, "", function);
        auto fieldOfTask = [&](size_t offset) {
            return builder.CreateLoad(pointerType,
                                      builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), task, offset));
        };
        if (program.features.hasContexts) {
            auto* inContext = llvm::BasicBlock::Create(context, "", function);
            auto* unmetered = llvm::BasicBlock::Create(context, "", function);
            llvm::Value* current = fieldOfTask(offsetof(rt::TaskHeader, context));
            builder.CreateCondBr(builder.CreateIsNull(current), unmetered, inContext);
            builder.SetInsertPoint(inContext);
            builder.CreateCondBr(builder.CreateIsNull(builder.CreateLoad(pointerType, current)), unmetered, slow,
                                 likely());
            builder.SetInsertPoint(unmetered);
        }
        llvm::Value* lists = fieldOfTask(offsetof(rt::TaskHeader, freeCells));
        llvm::Value* firstWord = headerOf(builder, type);
        if (program.traitsOf(type) & rt::TypeInfo::IsPlaced) {
            llvm::Value* region = fieldOfTask(offsetof(rt::TaskHeader, region));
            llvm::Value* isInArena = builder.CreateIsNotNull(region);
            lists = builder.CreateSelect(isInArena, region, lists);
            auto inRegion = std::bit_cast<uint64_t>(rt::Object{0, rt::Object::InRegion});
            firstWord = builder.CreateSelect(isInArena, builder.CreateOr(firstWord, inRegion), firstWord);
        }
        llvm::Value* list = builder.CreateConstInBoundsGEP1_64(pointerType, lists, size / rt::CellGranule);
        llvm::Value* cell = builder.CreateLoad(pointerType, list);
        builder.CreateCondBr(builder.CreateIsNotNull(cell), fast, slow, likely());
        builder.SetInsertPoint(fast);
        builder.CreateStore(builder.CreateLoad(pointerType, cell), list);
        builder.CreateStore(firstWord, cell);
        builder.CreateRet(cell);
        builder.SetInsertPoint(slow);
    }
    llvm::CallInst* object = callRuntime(builder, "allocate", pointerType, {task, numberOf(builder, type)});
    object->addRetAttr(llvm::Attribute::NonNull);
    builder.CreateRet(object);
    return function;
}

} // namespace jade::native
