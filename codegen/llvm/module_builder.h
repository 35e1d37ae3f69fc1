// Builds the LLVM module for one unit: its declarations, its data, and the helpers that its functions share.
#pragma once

#include "codegen/llvm/units.h"
#include "mir/sites.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace jade::native {

class DebugInfo;

/// What the translations of all functions share: symbols, the calling convention, and what is known about memory.
class ModuleBuilder {
public:
    ModuleBuilder(const Units& units, const Unit& unit, llvm::Module& module, bool hasDebugInfo);
    ~ModuleBuilder();

    /// Translates the unit.
    void run();
    /// In place of `run`: adds only the adapters for C, as a table under the program's symbol.
    void addAdapterTable();

    const Units& units;
    mir::Program& program;
    llvm::Module& module;
    llvm::LLVMContext& context;
    llvm::PointerType* pointerType;
    /// In code that follows the ABI, each function has sites of its own.
    std::optional<mir::Sites> sites;
    std::unique_ptr<DebugInfo> debugInfo;

    /// The LLVM type for a type that has one leaf.
    llvm::Type* scalarType(TypeId type);
    llvm::Constant* constant(const mir::Operand& operand);
    /// The number in the header of an object of this type.
    llvm::Value* numberOf(llvm::IRBuilder<>& builder, mir::ObjectTypeId type);
    /// `signatureOfCall` serves to declare an external function, whose parameters are not known.
    llvm::Function* functionFor(mir::FunctionId id, llvm::FunctionType* signatureOfCall = nullptr);
    /// The address that the offsets from `sites` count from.
    llvm::Constant* siteTable() const { return siteTable_; }

    /// Whether a parameter is passed as its leaves, and not by its address.
    bool passesLeaves(TypeId type);
    /// Whether a result comes back beside the status, and not through a pointer.
    bool returnsLeaves(TypeId type);
    llvm::FunctionType* signature(ArrayRef<TypeId> parameters, TypeId result);

    /// Tells LLVM which other accesses this one cannot overlap. Without a `leaf`, it may touch any data.
    void describeAccess(llvm::Instruction* access, mir::Region region, llvm::Type* leaf);
    /// The weights for a branch whose first target is by far the likelier one, and for the opposite.
    llvm::MDNode* likely() const { return likely_; }
    llvm::MDNode* unlikely() const { return unlikely_; }

    // runtime_calls.cpp
    llvm::CallInst* callRuntime(llvm::IRBuilder<>& builder, StringRef name, llvm::Type* result,
                                ArrayRef<llvm::Value*> arguments);
    llvm::Value* callIntrinsic(llvm::IRBuilder<>& builder, Intrinsic intrinsic, bool hasResult,
                               ArrayRef<llvm::Value*> arguments);
    /// The fast paths, as small functions that a release build inlines. Each takes the task first.
    llvm::Function* counter(mir::Op op, bool mayBeImmediate);
    llvm::Function* allocator(mir::ObjectTypeId type);

private:
    llvm::Function* addFunction(llvm::FunctionType* type, const llvm::Twine& name);
    llvm::Function* adapterFor(size_t foreign);
    llvm::GlobalVariable* staticFor(mir::StaticId id);
    void defineStatic(mir::StaticId id);
    void setLinkage(llvm::GlobalValue& global, mir::Items::Index item);
    llvm::GlobalVariable* addData(llvm::Constant* value, const llvm::Twine& name);
    llvm::GlobalVariable* numberCellOf(mir::ObjectTypeId type);
    std::string symbolOf(mir::Items::Index item) const;
    bool hasPlaceholder(mir::ObjectTypeId type) const;
    llvm::Constant* placeholderInfoOf(mir::ObjectTypeId type);
    llvm::Value* loadFromHeaderCell(llvm::IRBuilder<>& builder, mir::ObjectTypeId type, llvm::Type* loaded,
                                    size_t offset);
    /// The first word of a new object.
    llvm::Value* headerOf(llvm::IRBuilder<>& builder, mir::ObjectTypeId type);
    llvm::GlobalVariable* addProgramInfo();
    void addMain(llvm::Constant* programInfo);
    void beginSites();
    void endSites();

    llvm::MDNode* likely_ = nullptr;
    llvm::MDNode* unlikely_ = nullptr;
    const Unit& unit_;
    DenseSet<mir::Items::Index> members_;
    /// The position of each item in the unit's `placeholders`.
    DenseMap<mir::Items::Index, size_t> placeholders_;
    DenseMap<mir::ObjectTypeId, llvm::GlobalVariable*> headerCells_;
    DenseMap<mir::ObjectTypeId, llvm::Function*> allocators_;
    llvm::GlobalVariable* siteTable_ = nullptr;
    DenseMap<mir::FunctionId, llvm::Function*> functions_;
    DenseMap<mir::StaticId, llvm::GlobalVariable*> statics_;
    DenseMap<size_t, llvm::Function*> adapters_;
    DenseMap<std::pair<int, llvm::Type*>, llvm::MDNode*> accessTags_;
};

/// Fills in the body of one function.
void translate(ModuleBuilder& module, mir::FunctionId function);

} // namespace jade::native
