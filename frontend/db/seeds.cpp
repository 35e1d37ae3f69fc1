// Reads the *seeds*: the library's blueprints `Rings` and `MetaContext`. The compiler needs their settings before any
// JDL can run, so it takes them from the syntax, and they have to be written as plain literals.

#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

namespace jade {

NodeId Library::seedValue(LibraryItem blueprint, StringRef field) {
    DeclId owner = item(blueprint);
    DeclId found = db_.decls.memberNamed(owner, field);
    if (!found || !db_.decls.definitionOf(found))
        llvm::report_fatal_error("`" + db_[owner].name + "` lacks `" + field + "`");
    return db_.decls.definitionOf(found);
}

/// Each rule is a call with three strings: the namespace that it governs, the namespace that it forbids, and why.
StringRef Library::ringObstacle(StringRef module, StringRef used) {
    auto isWithin = [](StringRef path, StringRef space) {
        return path.consume_front(space) && (path.empty() || path.starts_with("::"));
    };
    // A dependency has the rights of the program, and no more.
    if (!isStandardModule(module)) module = "app";
    for (NodeId rule : db_.tree.as<ast::List>(seedValue(LibraryItem::Rings, "rules")).items) {
        ast::Nodes arguments = db_.tree.as<ast::Call>(rule).arguments;
        if (arguments.size() != 3) llvm::report_fatal_error("a rule of `Rings` does not have three arguments");
        StringRef governed = db_[arguments[0]].text;
        StringRef forbidden = db_[arguments[1]].text;
        if (isWithin(module, governed) && isWithin(used, forbidden)) return db_[arguments[2]].text;
    }
    return "";
}

uint64_t Library::metaLimit(StringRef name) {
    std::string digits = db_[seedValue(LibraryItem::MetaContext, name)].text.str();
    std::erase(digits, '_');
    uint64_t limit = 0;
    if (StringRef(digits).getAsInteger(10, limit)) llvm::report_fatal_error("`MetaContext." + name + "` is no number");
    return limit;
}

} // namespace jade
