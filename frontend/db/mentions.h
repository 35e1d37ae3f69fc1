#pragma once

#include "frontend/base/source.h"
#include "frontend/db/types.h"

#include <map>

namespace jade {

struct Body;

/// What one name in the source stands for.
struct Mention {
    SourceRange range;
    /// Where that is declared. Nowhere for the field of a tuple or record, and for a name that was not checked.
    SourceRange origin;
    DeclId decl;
    /// For a variable or such a field: the code, and the variable or the expression in it.
    const Body* body = nullptr;
    Id<struct VariableTag> variable;
    Id<struct ExprTag> expr;
    /// It names a field or parameter before its value. In `Point { x }`, one name is both the label and the value.
    bool isLabel = false;
};

/// What the checker learns about names, for an editor. A build keeps only `named`.
struct Mentions {
    /// What could be written in place of the name at `cursor`.
    struct Offers {
        /// Variables, and fields that have no declaration, each with its type.
        std::map<StringRef, std::string> variables, fields;
        /// Members, the variants of the expected type, or refinements, each under the name that it has here.
        std::map<StringRef, DeclId> decls;
        /// The members are those of a type, not of a value.
        bool areStatic = false;
    };

    bool areKept = false;
    /// The text of a name that stands where the user is typing. Empty if there is none.
    StringRef cursor;
    Offers offers;
    /// By their offset, and whether they are labels.
    std::map<std::pair<uint32_t, bool>, Mention> all;

    /// Each name that has stood for a declaration, in the order of checking and perhaps more than once. It lacks the
    /// names of methods, which the checked code has. Constitutions are judged by it.
    std::vector<std::pair<SourceRange, DeclId>> named;

    bool isCursor(StringRef name) const { return !cursor.empty() && name == cursor; }
    void add(const Mention& mention) {
        if (mention.decl && mention.range) named.emplace_back(mention.range, mention.decl);
        if (areKept && mention.range) all[{mention.range.begin, mention.isLabel}] = mention;
    }
    /// For code that is not checked, or not yet.
    void guess(const Mention& mention) {
        if (mention.decl && mention.range) named.emplace_back(mention.range, mention.decl);
        if (areKept && mention.range) all.try_emplace({mention.range.begin, mention.isLabel}, mention);
    }
};

} // namespace jade
