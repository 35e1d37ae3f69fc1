#pragma once

#include "mir/builder.h"

namespace jade::mir {

/// A Builder that knows what must be undone on each way out: the values to drop, the `exit`s to call, the locks.
class ScopedBuilder : public Builder {
public:
    using Builder::Builder;

    /// How long an owned local lives.
    enum class Life : uint8_t {
        Operation, // until the operation that it is an operand of
        Statement,
        Scope,
    };
    /// A height of the stack of cleanups.
    using Mark = size_t;

    Mark mark() const { return cleanups_.size(); }
    /// Has a local that was just set dropped when its life ends, unless it is moved before.
    void keep(Place local, Life life);
    /// Keeps a new value as a temporary, and gives the operand that moves it.
    Operand temporary(Place local);
    /// A new holder of the value in a place.
    Operand copy(Place place, Operand::Kind how = Operand::Copy);
    void defer(Instruction undo, Life life);
    /// Until the scope ends, a failure whose status is this place's address goes to `handler`.
    void catchInto(Place slot, BlockId handler);

    /// Appends an instruction. What it moves is no longer dropped here.
    void emit(Instruction instruction);
    /// Likewise, and gives it its failure edge.
    void emitFallible(Instruction instruction);
    void store(Place to, const Operand& from) { emit({Op::Assign, to, {from}}); }
    Operand callRuntime(Intrinsic intrinsic, ArrayRef<Operand> arguments, TypeId type = Types::Unit);
    Operand allocate(TypeId type, const Fields& object, ArrayRef<Operand> fields);
    void guard(Comparison comparison, const Operand& a, const Operand& b, rt::Trap trap);

    /// Undoes and forgets what lies above the mark and lives no longer than `life`, but not `result`.
    void end(Mark mark, Life life, const Operand& result = {});
    /// Goes to a block outside the scopes above the mark.
    void leave(Mark mark, BlockId target);
    /// A block that does so.
    BlockId exitTo(Mark mark, BlockId target);
    /// Where a failure goes from here.
    BlockId unwindBlock();
    void leaveFunction(const Operand& result);

private:
    struct Cleanup {
        Instruction undo;
        Life life = Life::Scope;
        /// For a catch.
        BlockId handler;
        /// Blocks that do this and all below it, once a failure or a `return` has needed them.
        BlockId onFailure;
        BlockId onReturn;
        /// Likewise for a `break` or `continue`, by its target: they do all down to its mark.
        llvm::SmallDenseMap<BlockId, BlockId, 2> onLeave;
    };

    void forget(size_t position);
    BlockId chain(llvm::function_ref<BlockId&(Cleanup&)> link, Mark mark, BlockId last, bool catches = false);

    std::vector<Cleanup> cleanups_;
    Place result_;
    BlockId failBlock_;
    BlockId returnBlock_;
};

} // namespace jade::mir
