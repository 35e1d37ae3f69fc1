#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Takes a freshly lowered program to the form that the back ends read, but for its constants.
/// `around` is given the name of each pass, and runs it.
void runPasses(Program& program, llvm::function_ref<void(StringRef, llvm::function_ref<void()>)> around);

/// The same for one function of a program that is still growing, with the passes that need no view of the whole.
void runPassesAlone(Program& program, Function& function);

/// Folds constants, and removes copies, jumps and blocks that do nothing.
void simplify(Program& program, Function& function);
void simplifyAll(Program& program);
/// Only the part of that which tidies blocks.
void removeDeadBlocks(Program& program, Function& function);
/// Has the action of a lock say, when it fails, whether it may have changed the guarded value.
void trackLockWrites(Program& program);
/// Inlines the adaptors, the `next` methods and the end of each chain of iterators into the function that builds it.
void inlineChains(Program& program);
/// Inlines the small functions of the standard library, so that the passes below see what they do.
void inlineLibrary(Program& program);
/// Whether a type is a struct or tuple with a closure among its fields, or among those of the structs within it.
bool isStructWithClosure(Program& program, TypeId type);
/// Removes the overflow checks of arithmetic on the counters of loops with constant bounds.
void boundCounters(Program& program);
/// Gives each field of a local struct that holds a closure a local of its own, so that the passes can follow the
/// closure.
void splitStructs(Program& program);
/// Lends the items of a list to the steps of an inlined chain, in place of copying them.
void borrowItems(Program& program);
/// Makes calls of known closures and handlers direct, in copies of the functions that they are passed to.
void bindCode(Program& program);
/// Turns a copy into a move where the original is never used again.
void moveLastUses(Program& program);
void moveLastUsesIn(Program& program, Function& function, llvm::function_ref<bool(TypeId)> isSeenAfterTrap);
/// Borrows the parameters that are handed over, but only read.
void borrowParameters(Program& program);
/// Turns a copy into a borrow where the original stays as it is for as long as the copy is used.
void borrowCopies(Program& program);
/// Keeps the captures of closures that do not escape in the frame.
void stackClosures(Program& program);
/// Keeps only those locks that some code can run into, and spells them out.
void resolveLocks(Program& program);
void spellOutLocks(Function& function);
/// Calls the cycle collector only where quick tests cannot tell that there is nothing to do.
void guardCycleCalls(Program& program);
/// Checks the stack in enough functions that every recursion passes a check.
void insertStackChecks(Program& program);
void addStackCheck(Function& function);
/// Removes the failure edges of calls that cannot fail.
void pruneFailures(Program& program);
/// Spells copies, moves and drops out as plain assignments and the counting of single pointers.
void expandOwnership(Program& program);
void expandOwnershipIn(Program& program, Function& function);
/// After that: has what reads a copy read its original, within a block.
void forwardCopies(Function& function);
/// Has counted inner loops poll less often.
void chunkLoops(Program& program);
/// Rearranges inner loops so that LLVM can hoist their checks.
void splitLoops(Program& program);
/// Gives each loop of an inlined chain a single edge back to its start. `simplify` undoes that.
void joinLatches(Program& program);
void joinLatchesIn(Program& program, Function& function);
/// Marks the library functions as cold that only cold ones reach.
void spreadCold(Program& program);
/// Empties the functions that nothing reaches.
void removeUnused(Program& program);
/// Replaces each Evaluate by the constant's computed value.
void substituteConstants(Program& program);
/// For native code only, since objects no longer tell exactly what they hold: keeps one of all that has equal code.
void mergeEqual(Program& program);

} // namespace jade::mir
