#include "tools/lsp/imports.h"

#include "frontend/syntax/edits.h"
#include "frontend/syntax/lone_file.h"

namespace jade::lsp {
namespace {

std::vector<std::string> exportsOf(SourceFile source) {
    LoneFile file(std::move(source));
    std::vector<std::string> names;
    auto add = [&](NodeId name) {
        if (name && !file.tree[name].text.empty()) names.push_back(file.tree[name].text.str());
    };
    for (NodeId item : file.syntax.items) {
        const Node& node = file.tree[item];
        if (!node.modifiers.isPublic || node.modifiers.isBroken || node.kind == NodeKind::Provide) continue;
        auto [name, imported] = node.parts<2>();
        if (node.kind != NodeKind::Import) {
            add(name);
            continue;
        }
        for (NodeId one : file.tree.items(imported)) {
            auto [original, alias] = file.tree[one].parts<2>();
            add(alias ? alias : original);
        }
    }
    return names;
}

} // namespace

std::string Importable::statement() const {
    return isModule ? "import " + module : fmt::format("import {}::{{{}}}", module, name);
}

Edit Importable::editOf(const CompilerDB& db, DeclId importer) const {
    const ParsedFile& syntax = db.syntaxOf(importer);
    for (NodeId item : syntax.items) {
        if (isModule || db[item].kind != NodeKind::Import || db[item].modifiers.isPublic) continue;
        auto [path, group] = db[item].parts<2>();
        ArrayRef<NodeId> names = db.tree.items(group);
        if (!names.empty() && joined(db[path].children, "::", [&](NodeId part) { return db[part].text; }) == module)
            return Edit::insertion(db[names.back()].range.end, ", " + name);
    }
    return addImport(db.sources, db.tree, syntax, statement());
}

std::vector<Importable> importablesFor(Analysis& analysis, DeclId importer) {
    std::vector<Importable> found;
    auto offer = [&](const std::string& module, StringRef written) {
        auto source = analysis.load(module);
        if (!source || module == analysis.db[importer].name) return;
        std::vector<std::string> names = exportsOf(std::move(*source));
        if (!names.empty()) found.push_back({written.substr(written.rfind(':') + 1).str(), written.str(), true});
        for (std::string& name : names) found.push_back({std::move(name), written.str()});
    };
    for (const Dependency& dependency : analysis.dependenciesOf("").value_or(ArrayRef<Dependency>()))
        offer(dependency.package + "::lib", dependency.name);
    for (const std::string& module : importableModules(analysis.program().entry)) offer(module, module);
    return found;
}

} // namespace jade::lsp
