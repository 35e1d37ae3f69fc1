// Which program a file belongs to. A build is told its entry file; an editor has to find it.

#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/views.h"
#include "tools/lsp/workspace.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

/// `a::b` for `folder/a/b.jdl`. Empty for a path outside the folder.
std::string modulePath(StringRef folder, StringRef path) {
    path.consume_back(".jdl");
    if (!path.consume_front(folder.rtrim('/')) || !path.consume_front("/")) return "";
    return replaced(path, "/", "::");
}

std::string within(StringRef folder, const llvm::Twine& name) { return (folder.rtrim('/') + "/" + name).str(); }

/// Whether a declaration is the function `main` or the blueprint `Main`.
bool isEntry(const SyntaxTree& tree, NodeId item) {
    NodeId name = ast::declaredName(tree, item);
    if (!name) return false;
    if (tree[item].kind == NodeKind::Function) return tree[name].text == "main";
    return (tree[item].modifiers.isBlueprint || tree[item].kind == NodeKind::Newtype) && tree[name].text == "Main";
}

} // namespace

bool Workspace::isLibrary(StringRef path) const { return path.starts_with(standardLibrary + "/"); }

std::string Workspace::moduleFor(StringRef entry, StringRef path) const {
    if (isLibrary(path)) return modulePath(standardLibrary, path);
    return "app::" + (path == entry ? paths::stem(entry).str() : modulePath(paths::parent_path(entry), path));
}

std::string Workspace::stemOf(StringRef entry, StringRef module) const {
    auto [ring, rest] = module.split("::");
    return within(ring == "app" ? paths::parent_path(entry) : standardLibrary,
                  replaced(ring == "app" ? rest : module, "::", "/"));
}

std::string Workspace::entryFor(const std::string& path) const {
    if (isLibrary(path)) return "/dev/null/main.jdl";
    LoneFile file({path, path, read(path).value_or("")});
    std::vector<std::string> imports;
    for (NodeId item : file.syntax.items) {
        if (isEntry(file.tree, item)) return path;
        auto import = file.tree.tryAs<ast::Import>(item);
        ast::Nodes segments = import ? file.tree.as<ast::Path>(import->path).segments : ast::Nodes();
        if (segments.size() > 1 && file.tree[segments.front()].text == "app")
            imports.push_back(joined(segments.drop_front(), "/", [&](NodeId part) { return file.tree[part].text; }));
    }
    return path.ends_with(".jdl") ? within(rootFor(path, imports), "main.jdl") : path;
}

std::string Workspace::rootFor(const std::string& path, ArrayRef<std::string> imports) const {
    SmallVector<StringRef> outward;
    for (StringRef folder = paths::parent_path(path); !folder.empty(); folder = paths::parent_path(folder)) {
        outward.push_back(folder);
        if (fs::exists(within(folder, ".git"))) break;
    }
    auto isMarked = [&](StringRef folder) {
        return exists(within(folder, "main.jdl")) || exists(within(folder, "jade.toml"));
    };
    auto holdsImports = [&](StringRef folder) {
        return llvm::any_of(imports,
                            [&](const std::string& import) { return exists(within(folder, import + ".jdl")); });
    };
    // A `main.jdl` further up may belong to another program, so the folder must also hold the file's imports.
    const auto* marked = llvm::find_if(outward, isMarked);
    const auto* holder = llvm::find_if(outward, holdsImports);
    if (marked != outward.end() && (holder == outward.end() || holdsImports(*marked))) return marked->str();
    if (holder != outward.end()) return holder->str();

    for (StringRef folder : outward) {
        std::string import = "import app::" + modulePath(folder, paths::parent_path(path)) + "::";
        std::error_code error;
        for (fs::directory_iterator entry(folder, error), end; entry != end && !error; entry.increment(error))
            if (entry->path().ends_with(".jdl") && read(entry->path()).value_or("").contains(import))
                return folder.str();
    }
    return outward.front().str();
}

} // namespace jade::lsp
