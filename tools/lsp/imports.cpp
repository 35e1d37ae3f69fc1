#include "tools/lsp/imports.h"

#include "frontend/syntax/edits.h"
#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/views.h"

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
        add(ast::declaredName(file.tree, item));
        auto import = file.tree.tryAs<ast::Import>(item);
        if (import && import->names.node)
            for (StringRef name : file.tree.namesBoundBy(item))
                if (!name.empty()) names.push_back(name.str());
    }
    return names;
}

} // namespace

std::string Importable::statement() const {
    return isModule ? "import " + module : fmt::format("import {}::{{{}}}", module, name);
}

Edit Importable::editOf(const CompilerDB& db, DeclId importer) const {
    const ParsedFile& syntax = db.modules.syntaxOf(importer);
    for (NodeId item : syntax.items) {
        if (isModule || db[item].kind != NodeKind::Import || db[item].modifiers.isPublic) continue;
        auto import = db.tree.as<ast::Import>(item);
        ast::Nodes segments = db.tree.as<ast::Path>(import.path).segments;
        if (!import.names.empty() && joined(segments, "::", [&](NodeId part) { return db[part].text; }) == module)
            return Edit::insertion(db[import.names.back()].range.end, ", " + name);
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
