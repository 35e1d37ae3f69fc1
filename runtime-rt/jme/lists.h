// The storage of lists: growing, copying on write, cutting without a copy, and sharing only what has changed.
//
// A list is cut in one of two ways. Its only holder *trims* it: the other items are dropped, and `itemsOffset` moves
// past those at the front. Any other holder gets a ListView. A change of a view copies its items, unless nothing else
// holds the view or its owner; then the owner is trimmed, and takes the view's place.
//
// The items of a list that has gone to another task are all shared. If its only holder then changed it in the usual
// way, the next send would have to look at every item again. So a long list keeps its negative count, which brings each
// change here, and gets a *change log*. The log ends when the list is shared again, or after so many changes that these
// have paid for a look at every item.
#pragma once

#include "runtime-rt/abi.h"

namespace jade::rt {

inline List*& ownerOf(List* view) { return reinterpret_cast<ListView*>(view)->owner; }

/// The bytes that were allocated for a list or a view.
size_t sizeOfList(List* list, const TypeInfo& type);

/// `jade_unshare` for a list.
List* unshareList(Task* task, List* list, int64_t index);

// These two end the change log of a list that has one.
/// The caller sees to it that the list is freed, or counts plainly.
void discardChangeLog(List* list);
void shareChangedItems(Task* task, List* list);

} // namespace jade::rt
