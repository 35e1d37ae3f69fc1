#include "tools/doc/entries.h"

#include "frontend/syntax/doc_comment.h"

namespace jade::driver::doc {
namespace {

/// The most bytes of a value that a signature shows.
constexpr size_t LongestValue = 80;

/// Scalars have no declaration to hold a comment.
std::string describeScalar(const Type& type) {
    if (type.kind == TypeKind::Bool) return "`true` or `false`.";
    if (type.kind == TypeKind::Char) return "One Unicode code point, other than a surrogate.";
    if (type.isFloat())
        return fmt::format("An IEEE 754 number of {} bits. It has the members of `Float`.", type.bitWidth());
    return fmt::format("{} integer of {} bits, which traps on overflow. It has the members of `Integer`.",
                       type.isSigned() ? "A signed" : "An unsigned", type.bitWidth());
}

/// The comment that begins the file, unless it is that of the first declaration.
std::string commentOfModule(const CompilerDB& db, DeclId module) {
    const ParsedFile& syntax = db.modules.syntaxOf(module);
    if (syntax.comments.empty()) return "";
    SourcePosition start = db.sources.position(syntax.comments[0].begin);
    uint32_t firstCode = syntax.items.empty() ? UINT32_MAX : db.sources.position(db[syntax.items[0]].range.begin).line;
    std::string text;
    uint32_t number = start.line;
    for (; number < firstCode && number <= db.sources[start.file].lineStarts.size(); ++number) {
        StringRef line = db.sources.line(start.file, number).trim();
        if (!line.consume_front("//")) break;
        line = line.ltrim("/!");
        line.consume_front(" ");
        (text += line) += '\n';
    }
    return number == firstCode && db[syntax.items[0]].kind != NodeKind::Import ? "" : text;
}

std::string commentOf(CompilerDB& db, DeclId decl) {
    if (db[decl].kind == DeclKind::Builtin) return describeScalar(db[db.signatures.typeOf(decl)]);
    if (db[decl].kind == DeclKind::Module) return commentOfModule(db, decl);
    return docComment(db.sources, db[db[decl].node].range.begin);
}

/// The source of a part of a declaration. Its later lines lose the indentation of its first.
std::string linked(const Catalog& catalog, DeclId decl, NodeId node, SourceRange range) {
    const Sources& sources = catalog.db.sources;
    std::map<uint32_t, std::pair<uint32_t, std::string>> links;
    catalog.forEachTypeName(node, range, decl, [&](SourceRange name, DeclId named) {
        if (std::string url = catalog.urlOf(named); !url.empty()) links[name.begin] = {name.end, url};
    });
    std::string html;
    uint32_t done = range.begin;
    auto copyUpTo = [&](uint32_t end) {
        if (end > done) html += escaped(sources.text({std::exchange(done, end), end}));
    };
    for (const auto& [begin, link] : links) {
        copyUpTo(begin);
        html += fmt::format(R"(<a href="{}">)", escaped(link.second));
        copyUpTo(link.first);
        html += "</a>";
    }
    copyUpTo(range.end);

    SourcePosition start = sources.position(range.begin);
    StringRef indentation = sources.line(start.file, start.line).take_while(llvm::isSpace);
    return joined(llvm::split(html, '\n'), "\n", [&](StringRef line) {
        line.consume_front(indentation);
        return line.rtrim('\r');
    });
}

} // namespace

Prose proseOf(const Catalog& catalog, DeclId decl) {
    CompilerDB& db = catalog.db;
    bool isScalar = db[decl].kind == DeclKind::Builtin;
    std::string comment = commentOf(db, decl);
    if (DeclId owner = db[decl].parent; comment.empty() && owner && db[owner].kind == DeclKind::Provide) {
        TypeId interface = db.signatures.interfaceOf(owner);
        DeclId requirement = interface ? db.decls.memberNamed(db[interface].decl, db[decl].name) : DeclId();
        if (requirement) return proseOf(catalog, requirement);
    }
    // A name in lower case is more likely a parameter's than a function's.
    return Prose::from(comment, [&](StringRef code) -> std::string {
        auto [name, member] = code.split('.');
        DeclId named = name.empty() || !llvm::isUpper(name[0])
                           ? DeclId()
                           : db.names.lookup(isScalar ? catalog.prelude : decl, name);
        std::string url = named && named != decl ? catalog.urlOf(named) : "";
        return url.empty() || member.empty() || url.contains('#') ? url : url + "#" + member.split('(').first.str();
    });
}

std::string signatureOf(const Catalog& catalog, DeclId decl) {
    CompilerDB& db = catalog.db;
    const Decl& info = db[decl];
    if (info.kind == DeclKind::Builtin) return "";
    std::string html = linked(catalog, decl, info.node, catalog.headerOf(decl));
    bool hasValue = info.kind == DeclKind::Constant || info.kind == DeclKind::Field;
    if (NodeId value = hasValue ? db.decls.definitionOf(decl) : NodeId()) {
        StringRef text = db.sources.text(db[value].range);
        html += " = " + (text.size() > LongestValue || text.contains('\n') ? "…" : escaped(text));
    }
    // Labels in `<{ }>` are for meta code, and not for callers.
    for (NodeId refinement : db.decls.refinementsOf(decl))
        if (db[refinement].kind != NodeKind::MetaRecord)
            html += " :&gt; " + linked(catalog, decl, refinement, db[refinement].range);
    return html;
}

} // namespace jade::driver::doc
