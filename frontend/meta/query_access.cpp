// What the library asks before it reads or builds a value for one of its callers.

#include "frontend/meta/access.h"
#include "frontend/meta/query.h"

namespace jade {

/// Takes a field, and gives the type that has declared it. That is not its owner if a specialisation has inherited it.
ValueId Query::declarer() { return id(access::declarerOf(db_, db_[declAt(0)].parent, declAt(0))); }

/// Takes a declared type, and a declaration in the caller's module or none. Gives whether the type is public, or one
/// that generic code there may build.
ValueId Query::mayName() {
    DeclId type = declAt(0);
    DeclId caller = declAt(1);
    return values_.truth(db_[type].modifiers.isPublic || (caller && access::mayUseArgument(db_, type, caller)));
}

} // namespace jade
