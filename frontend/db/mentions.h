// The record of what each name in the source stands for. The language server navigates and completes with it, and
// constitutions are judged by it.
#pragma once

#include "frontend/base/source.h"
#include "frontend/db/types.h"

#include <map>

namespace jade {

struct Body;

/// What one name in the source stands for.
struct Mention {
    SourceRange range;
    /// The place of its declaration. Absent for the field of a tuple or record, and for a name that was not checked.
    SourceRange origin;
    DeclId decl;
    /// For a variable, or the field of a tuple or record: the body, and the variable or the expression in that body.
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

    /// Whether `all` is filled. Only the language server needs it.
    bool areKept = false;
    /// The text of a name that stands where the user is typing. Empty if there is none.
    StringRef cursor;
    Offers offers;
    /// Every mention, by its offset and by whether it is a label.
    std::map<std::pair<uint32_t, bool>, Mention> all;

    /// Each name that has stood for a declaration, in the order of checking and perhaps more than once. It lacks the
    /// names of methods, which the checked code has. Constitutions are judged by it.
    std::vector<std::pair<SourceRange, DeclId>> named;

    bool isCursor(StringRef name) const { return !cursor.empty() && name == cursor; }
    void add(const Mention& mention) {
        if (mention.decl && mention.range) named.emplace_back(mention.range, mention.decl);
        if (areKept && mention.range) all[{mention.range.begin, mention.isLabel}] = mention;
    }
    /// Like `add`, for a name in code that is not checked, or not yet. It replaces no mention that is known.
    void guess(const Mention& mention) {
        if (mention.decl && mention.range) named.emplace_back(mention.range, mention.decl);
        if (areKept && mention.range) all.try_emplace({mention.range.begin, mention.isLabel}, mention);
    }
};

} // namespace jade
