#include "frontend/syntax/edits.h"

#include "frontend/syntax/views.h"

namespace jade {
namespace {

StringRef textBefore(const Sources& sources, uint32_t offset) {
    return sources.text({sources[sources.fileAt(offset)].firstOffset, offset});
}

StringRef lineBreakOf(const Sources& sources, uint32_t offset) {
    return StringRef(sources[sources.fileAt(offset)].text).detectEOL() == "\r\n" ? "\r\n" : "\n";
}

} // namespace

Edit appendItem(const Sources& sources, SourceRange braces, StringRef item, char separator) {
    uint32_t closer = braces.end - 1;
    StringRef before = textBefore(sources, closer);
    StringRef code = before.rtrim(" \t");
    StringRef space = before.drop_front(code.size());
    auto end = static_cast<uint32_t>(closer - space.size());
    if (code.ends_with("\n")) return {{end, end}, fmt::format("{}    {}{}", space, item, lineBreakOf(sources, end))};
    bool isSeparated = StringRef("{,;").contains(code.back());
    return {{end, closer}, fmt::format("{} {} ", isSeparated ? "" : std::string(1, separator), item)};
}

Edit addRowEntry(const SyntaxTree& tree, NodeId function, StringRef entry) {
    auto header = tree.as<ast::Function>(function);
    if (auto row = tree.tryAs<ast::Row>(header.row)) {
        if (row->entries.empty()) return Edit::insertion(row->range.end - 1, entry.str());
        return Edit::insertion(tree[row->entries.back()].range.end, fmt::format(", {}", entry));
    }
    uint32_t end = tree[header.parameters.node].range.end;
    if (!header.result) return Edit::insertion(end, fmt::format(" ->{{{}}} ()", entry));
    return {{end, tree[header.result].range.begin}, fmt::format(" ->{{{}}} ", entry)};
}

Edit addImport(const Sources& sources, const SyntaxTree& tree, const ParsedFile& file, StringRef import) {
    const Node& first = tree[file.items.front()];
    uint32_t place = first.range.begin;
    // The comments right above the first declaration belong to it.
    for (SourceRange comment : llvm::reverse(file.comments)) {
        if (comment.end > place || first.kind == NodeKind::Import) continue;
        if (sources.text({comment.end, place}).count('\n') > 1 || sources.text(comment).starts_with("#!")) break;
        place = comment.begin;
    }
    StringRef lineBreak = lineBreakOf(sources, place);
    return Edit::insertion(place,
                           fmt::format("{}{}{}", import, lineBreak, first.kind == NodeKind::Import ? "" : lineBreak));
}

Edit removeImport(const Sources& sources, const SyntaxTree& tree, const ParsedFile& file, uint32_t end) {
    auto import =
        tree.as<ast::Import>(*llvm::find_if(file.items, [&](NodeId item) { return tree[item].range.end >= end; }));
    ArrayRef<NodeId> names = import.names;
    if (names.size() <= 1) {
        StringRef after = sources.text({import.range.end, import.range.end + 2});
        uint32_t lineBreak = after == "\r\n" ? 2 : uint32_t(after.starts_with("\n"));
        return {{import.range.begin, import.range.end + lineBreak}, ""};
    }
    const NodeId* name = llvm::find_if(names, [&](NodeId other) { return tree[other].range.end >= end; });
    if (name == names.begin()) return {{tree[name[0]].range.begin, tree[name[1]].range.begin}, ""};
    return {{tree[name[-1]].range.end, tree[name[0]].range.end}, ""};
}

} // namespace jade
