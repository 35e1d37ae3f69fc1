// The two blueprints that are needed before any JDL can run. They are written as plain literals, and only read.
#include "frontend/db/compiler_db.h"

namespace jade {

NodeId CompilerDB::seedValue(LibraryItem blueprint, StringRef field) {
    DeclId owner = libraryItem(blueprint);
    DeclId found = memberNamed(owner, field);
    if (!found || !definitionOf(found)) llvm::report_fatal_error("`" + decls_[owner].name + "` lacks `" + field + "`");
    return definitionOf(found);
}

/// Each rule is a call with three strings: the namespace that it is for, the one that this may not use, and why.
StringRef CompilerDB::ringObstacle(StringRef module, StringRef used) {
    auto isWithin = [](StringRef path, StringRef space) {
        return path.consume_front(space) && (path.empty() || path.starts_with("::"));
    };
    // A dependency has the rights of the program, and no more.
    if (!isStandardModule(module)) module = "app";
    for (NodeId rule : tree[seedValue(LibraryItem::Rings, "rules")].children) {
        auto [callee, user, target, reason] = tree[rule].parts<4>();
        if (isWithin(module, tree[user].text) && isWithin(used, tree[target].text)) return tree[reason].text;
    }
    return "";
}

uint64_t CompilerDB::metaLimit(StringRef name) {
    std::string digits = tree[seedValue(LibraryItem::MetaContext, name)].text.str();
    std::erase(digits, '_');
    uint64_t limit = 0;
    if (StringRef(digits).getAsInteger(10, limit)) llvm::report_fatal_error("`MetaContext." + name + "` is no number");
    return limit;
}

} // namespace jade
