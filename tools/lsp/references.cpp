// From a name to its declaration, and to its other uses.

#include "frontend/syntax/views.h"
#include "tools/lsp/features.h"

#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

bool staysInItsFile(const CompilerDB& db, const Mention& mention) {
    if (!mention.decl) return true;
    const Decl& decl = db[mention.decl];
    return decl.kind == DeclKind::Generic || decl.modifiers.isPrivate ||
           (decl.parent && decl.parent == decl.module && !decl.modifiers.isPublic);
}

using Filter = llvm::function_ref<bool(const Analysis&, const Mention&)>;

/// The mentions, in all programs, of what is at the cursor.
json::Value locationsOf(Request& request, Filter isWanted) {
    Analysis& own = request.analyses.of(request.path);
    const Mention* asked = own.mentionAt(own.offsetOf(request.path, request.position));
    std::optional<Place> symbol = asked ? own.symbolOf(*asked) : std::nullopt;
    if (!symbol) return nullptr;
    std::map<Place, json::Value> found;
    for (const Program& program : programsMentioning(request, own, *asked)) {
        std::optional<Analysis> other;
        Analysis& analysis = program == own.program() ? own : other.emplace(request.workspace, program);
        for (const auto& [key, mention] : analysis.db.mentions.all) {
            if (analysis.symbolOf(mention) != symbol || !isWanted(analysis, mention)) continue;
            // Which of the library's own uses are known is a matter of chance.
            Place place = analysis.placeOf(mention.range.begin);
            if (place == symbol || place.path == request.path || !analysis.db.sources.isLibrary(mention.range.begin))
                found.try_emplace(place, analysis.locationOf(mention.range));
        }
    }
    return json::Array(llvm::make_second_range(found));
}

bool isDeclaration(const Mention& mention) { return mention.range.begin == mention.origin.begin; }

} // namespace

std::vector<Program> programsMentioning(Request& request, Analysis& analysis, const Mention& mention) {
    std::vector<Program> programs{analysis.program()};
    if (staysInItsFile(analysis.db, mention) || request.workspace.isLibrary(request.path)) return programs;
    const std::string& entry = analysis.program().entry;
    StringRef folder = llvm::sys::path::parent_path(entry);
    StringRef name = analysis.db[mention.decl].name;
    if (name.contains("::")) name = name.rsplit("::").second;
    // A folder may hold several programs that share modules, and modules that none of them imports.
    Program unimported{folder.str() + "/main.jdl"};
    for (const std::string& path : request.workspace.filesIn(folder.str())) {
        std::string text = request.workspace.read(path).value_or("");
        if (analysis.moduleOf(path) || !text.contains(name) || !text.contains("app::")) continue;
        const std::string& own = request.analyses.entryFor(path);
        if (llvm::sys::path::parent_path(own) != folder) continue;
        if (own == path && own != unimported.entry)
            programs.push_back({path});
        else
            unimported.modules.insert(request.workspace.moduleFor(entry, path));
    }
    if (unimported.entry == entry)
        programs[0].modules.merge(unimported.modules);
    else if (!unimported.modules.empty())
        programs.push_back(unimported);
    return programs;
}

Answer definition(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    uint32_t offset = analysis.offsetOf(request.path, request.position);
    json::Array locations;
    for (bool isLabel : {false, true}) {
        const Mention* mention = analysis.mentionAt(offset, isLabel);
        if (!mention) continue;
        DeclId requirement = isDeclaration(*mention) ? analysis.requirementOf(mention->decl) : DeclId();
        SourceRange origin = requirement ? analysis.db[requirement].range : analysis.originOf(*mention);
        if (origin && request.workspace.exists(analysis.placeOf(origin.begin).path))
            locations.push_back(analysis.locationOf(origin));
    }
    return locations;
}

Answer implementations(Request& request) {
    return locationsOf(request, [](const Analysis& analysis, const Mention& mention) {
        const CompilerDB& db = analysis.db;
        if (!mention.decl || !db[mention.decl].parent) return false;
        if (isDeclaration(mention)) return db[db[mention.decl].parent].kind == DeclKind::Provide;
        // A protocol, service or type in the header of a provide.
        return llvm::any_of(db.decls.ids(), [&](DeclId id) {
            if (db[id].kind != DeclKind::Provide) return false;
            NodeId subject = db.tree.as<ast::Provide>(db[id].node).subject;
            return db[id].range.begin == mention.range.begin || db[subject].range.begin == mention.range.begin;
        });
    });
}

Answer highlights(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    const Mention* asked = analysis.mentionAt(analysis.offsetOf(request.path, request.position));
    std::optional<Place> symbol = asked ? analysis.symbolOf(*asked) : std::nullopt;
    if (!symbol) return nullptr;
    const Sources& sources = analysis.db.sources;
    json::Array found;
    for (const auto& [key, mention] : analysis.db.mentions.all)
        if (sources.fileAt(mention.range.begin) == sources.fileAt(asked->range.begin) &&
            analysis.symbolOf(mention) == symbol)
            found.push_back(json::Object{{"range", analysis.rangeOf(mention.range)}});
    return found;
}

Answer references(Request& request) {
    bool withDeclarations = at(request.params, {"context", "includeDeclaration"}).getAsBoolean().value_or(true);
    return locationsOf(request, [&](const Analysis& /*analysis*/, const Mention& mention) {
        return withDeclarations || !isDeclaration(mention);
    });
}

} // namespace jade::lsp
