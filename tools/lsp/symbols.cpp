// Outlines, which need only the syntax.

#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/signature.h"
#include "frontend/syntax/views.h"
#include "tools/lsp/features.h"

namespace jade::lsp {
namespace {

using llvm::lsp::SymbolKind;

constexpr size_t ShownSymbols = 500;

std::optional<SymbolKind> kindOf(const Node& node, bool isMember) {
    switch (node.kind) {
    case NodeKind::Function:
        return node.modifiers.isGetter ? SymbolKind::Property : isMember ? SymbolKind::Method : SymbolKind::Function;
    case NodeKind::Constant: return SymbolKind::Constant;
    case NodeKind::Struct:
    case NodeKind::Newtype: return SymbolKind::Struct;
    case NodeKind::Alias: return SymbolKind::TypeParameter;
    case NodeKind::Enum:
    case NodeKind::Tag: return SymbolKind::Enum;
    case NodeKind::Protocol:
    case NodeKind::Service: return SymbolKind::Interface;
    case NodeKind::Provide: return SymbolKind::Object;
    case NodeKind::Field: return SymbolKind::Field;
    case NodeKind::Variant: return SymbolKind::EnumMember;
    default: return std::nullopt;
    }
}

class Outline {
public:
    Outline(const Workspace& workspace, const std::string& path)
        : lines_(workspace.read(path).value_or("")), file_({path, path, lines_.text()}) {}

    json::Array symbols() const { return symbolsOf(file_.syntax.items, false); }

private:
    Range rangeOf(const Node& node) const {
        return lines_.rangeInSource(node.range.begin - file_.file().firstOffset,
                                    node.range.end - file_.file().firstOffset);
    }

    json::Array symbolsOf(ArrayRef<NodeId> items, bool areMembers) const {
        json::Array symbols;
        for (NodeId item : items) {
            const Node& node = file_.tree[item];
            std::optional<SymbolKind> kind = kindOf(node, areMembers);
            if (!kind) continue;
            auto provide = file_.tree.tryAs<ast::Provide>(item);
            NodeId name = provide ? provide->subject : ast::declaredName(file_.tree, item);
            if (!name || file_.tree[name].kind == NodeKind::Error) continue;
            std::string signature = signatureOf(file_.sources, file_.tree, item);
            auto type = file_.tree.tryAs<ast::TypeDeclaration>(item);
            ast::Group members = provide ? provide->members : ast::Group();
            if (type) members = type->members;
            symbols.push_back(json::Object{{"name", provide ? signature : file_.tree[name].text.str()},
                                           {"detail", provide ? "" : signature},
                                           {"kind", int(*kind)},
                                           {"range", rangeOf(node)},
                                           {"selectionRange", rangeOf(file_.tree[name])},
                                           {"children", symbolsOf(members, true)}});
        }
        return symbols;
    }

    Lines lines_;
    LoneFile file_;
};

/// The letters of the query stand in the name in that order, in either case.
bool matches(StringRef name, StringRef query) {
    for (char letter : name)
        if (!query.empty() && llvm::toLower(letter) == llvm::toLower(query[0])) query = query.drop_front();
    return query.empty();
}

void addMatches(const json::Array& symbols, StringRef query, const std::string& uri, StringRef container,
                json::Array& found) {
    for (const json::Value& symbol : symbols) {
        StringRef name = *at(symbol, {"name"}).getAsString();
        if (at(symbol, {"kind"}) != int(SymbolKind::Object) && matches(name, query) && found.size() < ShownSymbols)
            found.push_back(
                json::Object{{"name", name.str()},
                             {"kind", at(symbol, {"kind"})},
                             {"containerName", container.str()},
                             {"location", json::Object{{"uri", uri}, {"range", at(symbol, {"selectionRange"})}}}});
        addMatches(*at(symbol, {"children"}).getAsArray(), query, uri, name, found);
    }
}

} // namespace

Answer documentSymbols(Request& request) { return Outline(request.workspace, request.path).symbols(); }

Answer workspaceSymbols(Request& request) {
    const Workspace& workspace = request.workspace;
    std::set<std::string> paths;
    for (const auto& [path, document] : workspace.documents) paths.insert(path);
    for (const std::string& folder : workspace.folders) paths.merge(workspace.filesIn(folder));
    StringRef query = at(request.params, {"query"}).getAsString().value_or("");
    json::Array found;
    for (const std::string& path : paths)
        if (found.size() < ShownSymbols)
            addMatches(Outline(workspace, path).symbols(), query, workspace.uriOf(path), "", found);
    return found;
}

} // namespace jade::lsp
