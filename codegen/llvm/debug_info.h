#pragma once

#include "codegen/llvm/units.h"

#include <llvm/IR/DIBuilder.h>

namespace jade::native {

/// DWARF for functions, lines, variables and types. It describes a string or list so that gdb shows its contents.
class DebugInfo {
public:
    DebugInfo(const Units& units, const Unit& unit, llvm::Module& module);

    /// Adds all that is said of a function's variables. `described` has the types that are in the hash already.
    static void fingerprintVariables(const Units& units, const mir::Function& function, DenseSet<TypeId>& described,
                                     mir::Fingerprint& hash);

    /// Describes a function and its variables, whose addresses are in `locals`.
    void begin(const mir::Function& function, llvm::BasicBlock& entry, ArrayRef<llvm::Value*> locals);
    /// For an offset in the function that was begun last.
    llvm::DILocation* locate(uint32_t offset);
    void finish() { builder_.finalize(); }

private:
    struct Scope {
        SourceRange range;
        llvm::DILocalScope* node;
        size_t parent;
    };

    llvm::DIFile* fileOf(FileId file);
    size_t scopeAt(uint32_t offset) const;
    llvm::DIType* describe(TypeId type);
    llvm::DIType* describeList(llvm::DIType* item);
    llvm::DIType* describeText();
    llvm::DIType* describeArray(llvm::DIType* item, uint64_t bits, ArrayRef<uint64_t> length, ArrayRef<uint64_t> items,
                                ArrayRef<uint64_t> isPresent);
    llvm::DIType* describeComposite(TypeId type);
    llvm::DIType* describeVariants(TypeId type, llvm::DICompositeType* whole, uint64_t size);
    llvm::DINodeArray membersOf(TypeId type, unsigned variant, llvm::DIScope* owner);

    const Units& units_;
    mir::Program& program_;
    const mir::TypeView& types_;
    llvm::DIBuilder builder_;
    /// For a batch: the one file that all its functions claim to be in. Joining gives each its real file.
    llvm::DIFile* fileOfBatch_ = nullptr;
    DenseMap<TypeId, llvm::TypedTrackingMDRef<llvm::DIType>> described_;
    /// Sorted by their beginnings. The first is the whole function.
    std::vector<Scope> scopes_;
};

} // namespace jade::native
