// Changes to the items of a type that is indexed through `subscript` and `subscriptSet`. Such an item has no address,
// so it is read into a hidden variable, changed there, and written back:
//
//     grid[row()].push(next())      =>      val key = row(); val argument = next()
//                                           var item = grid.subscript(key)
//                                           item.push(argument)
//                                           grid.subscriptSet(key, item)
//
// `makeMutable` lets such an item pass as a place. So all code that changes what it returns has to use a `WriteBacks`,
// or call `refuseStoredItem`.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The `subscriptSet` through which an expression `base[keys]` is changed. Absent for any other expression, and for the
/// collections of the library that give the place of an item.
DeclId setterOf(BodyChecker& checker, ExprId item);

/// Reports an error if a place that is lent for longer than one operation lies in such an item.
void refuseStoredItem(BodyChecker& checker, ExprId place);

/// The steps around one assignment or call.
class WriteBacks {
public:
    explicit WriteBacks(BodyChecker& checker) : checker_(checker) {}

    /// Makes the target of an assignment start from a hidden variable, if it lies in a stored item.
    void prepareAssignment(ExprId& place, ExprId& value);
    /// Does the same for each `inout` argument of a call.
    void prepareCall(BoundArguments& arguments, ArrayRef<TypeId> parameters);
    /// The operation with the steps before and after it. It stays as it is if it changes no stored item.
    ExprId around(ExprId operation);

private:
    void takeOutItem(ExprId& place);
    void computeFirst(ExprId& value);
    void replaceRoot(ExprId& place, ExprId root);
    ExprId repeat(ExprId place);

    BodyChecker& checker_;
    /// The keys and the other operands. They come before the `reads_`, since they may change the items themselves.
    ExprList operands_;
    ExprList reads_;
    /// In the order of the `reads_`. They run last first, so an item is complete before the one that holds it is
    /// stored.
    ExprList writes_;
};

} // namespace jade
