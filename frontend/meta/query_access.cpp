// Answers the questions that the library asks before it reads or builds a value for one of its callers.

#include "frontend/meta/access.h"
#include "frontend/meta/query.h"

namespace jade {

ValueId Query::declarer() { return id(access::declarerOf(db_, db_[declAt(0)].parent, declAt(0))); }

ValueId Query::mayName() {
    DeclId type = declAt(0);
    DeclId caller = declAt(1);
    return values_.truth(db_[type].modifiers.isPublic || (caller && access::mayUseArgument(db_, type, caller)));
}

} // namespace jade
