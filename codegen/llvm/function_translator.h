#pragma once

#include "codegen/llvm/module_builder.h"

namespace jade::native {

/// Translates one function. Most locals are allocas, which a release build turns into registers.
///
/// Code that is not optimised is made short, since that is what makes its build quick: it calls the runtime in place of
/// fast paths, and tells it of a failure's site once, on the way out.
class FunctionTranslator {
public:
    FunctionTranslator(ModuleBuilder& module, mir::FunctionId id);
    void run();

private:
    using Values = SmallVector<llvm::Value*, 4>;

    // translate_place.cpp
    void findTemporaries();
    bool staysWithCaller(mir::LocalId id) const;
    void addLocals();
    llvm::Value* addressOf(mir::Place place);
    llvm::Value* load(mir::Place place, bool isShared = false);
    void store(mir::Place place, llvm::Value* value, bool isShared = false);
    /// For an operand of one leaf.
    llvm::Value* scalar(const mir::Operand& operand);
    Values leavesOf(const mir::Operand& operand);
    void storeLeaves(mir::Place place, ArrayRef<llvm::Value*> leaves);
    /// Copies to an address that is known to overlap nothing.
    void copyOut(llvm::Value* to, const mir::Operand& from);
    void translateAssign(const mir::Instruction& instruction);

    // translate_function.cpp
    void translate(const mir::Instruction& instruction);
    llvm::BasicBlock* addBlock();
    /// One that lies right after the current one, for the path that is usually taken.
    llvm::BasicBlock* addNextBlock();
    /// The argument that tells the runtime where an instruction has failed. Null if it need not, or is told later.
    llvm::Value* noteSite(const mir::Instruction& instruction);
    void translateCount(const mir::Instruction& instruction);
    void fail(const mir::Instruction& instruction, llvm::Value* trap, llvm::Value* first = nullptr,
              llvm::Value* second = nullptr);
    /// Traps if the condition holds.
    void trapIf(llvm::Value* condition, const mir::Instruction& instruction, rt::Trap trap,
                llvm::Value* first = nullptr, llvm::Value* second = nullptr);

    // translate_call.cpp
    void translateCall(const mir::Instruction& call);
    void translateRuntimeCall(const mir::Instruction& call);
    void translateReturn(const mir::Instruction& instruction);
    void addExit();

    // translate_operation.cpp
    llvm::Value* compare(const mir::Instruction& instruction, bool isNegated = false);
    llvm::Value* arithmetic(const mir::Instruction& instruction);
    llvm::Value* floatArithmetic(const mir::Instruction& instruction);
    llvm::Value* convert(const mir::Operand& from, TypeId to);
    llvm::Value* headerField(llvm::Value* object, size_t offset, llvm::Value* stored = nullptr);
    void makeWritable(mir::Place holder, llvm::Value* object, llvm::Value* isWritable,
                      llvm::function_ref<llvm::Value*()> slowPath);
    void translateUnshare(const mir::Instruction& instruction);
    void translateReserve(const mir::Instruction& instruction);
    llvm::Value* element(const mir::Instruction& instruction);
    llvm::Value* advance(llvm::Value* address, llvm::Value* count, uint32_t itemSize);
    void translateMoveBytes(const mir::Instruction& instruction);
    void checkpoint(const mir::Instruction& instruction);

    ModuleBuilder& module_;
    mir::Layouts& layouts_;
    const mir::Function& function_;
    llvm::Function* code_;
    llvm::IRBuilder<> builder_;
    llvm::Value* task_;
    bool isOptimised_;
    /// Unless it is optimised: holds the offset of the site that may be about to fail.
    llvm::Value* lastSite_ = nullptr;
    /// A temporary is a scalar that is set once and used within one block. It needs no alloca.
    std::vector<bool> isTemporary_;
    /// The address of each, or the value of a temporary.
    std::vector<llvm::Value*> locals_;
    std::vector<llvm::BasicBlock*> blocks_;
    SmallVector<llvm::PHINode*> exitValues_;
};

} // namespace jade::native
