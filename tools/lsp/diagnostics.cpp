// Diagnostics, and the fixes that come with them.

#include "frontend/base/limits.h"
#include "tools/lsp/features.h"
#include "tools/lsp/imports.h"

namespace jade::lsp {
namespace {

json::Value convert(Analysis& analysis, const Diagnostic& diagnostic, Range range) {
    constexpr int UnnecessaryCode = 1;
    std::string message = diagnostic.message;
    if (!diagnostic.labels[0].text.empty()) message += "\n" + diagnostic.labels[0].text;
    for (const std::string& note : diagnostic.notes) message += "\nnote: " + note;
    for (const std::string& fix : diagnostic.fixes) message += "\nfix: " + fix;
    json::Array related;
    for (const Diagnostic::Label& label : llvm::drop_begin(diagnostic.labels))
        related.push_back(
            json::Object{{"location", analysis.locationOf(label.range)}, {"message", validText(label.text)}});
    json::Object converted{{"range", range},
                           {"severity", diagnostic.isError()                 ? 1
                                        : diagnostic.severity() == "warning" ? 2
                                                                             : 3},
                           {"code", diagnostic.code()},
                           {"source", "jadec"},
                           {"message", validText(message)},
                           {"relatedInformation", std::move(related)}};
    if (diagnostic.kind == Diag::UnusedName || diagnostic.kind == Diag::Unreachable)
        converted["tags"] = json::Array{UnnecessaryCode};
    return converted;
}

/// Finds the range of the same text in the sources of another session. Absent if those lack the file.
SourceRange translate(SourceRange range, const Sources& from, const Sources& to) {
    if (!range) return {};
    const SourceFile& file = from[from.fileAt(range.begin)];
    for (FileId id : to.ids())
        if (to[id].path == file.path && to[id].text == file.text)
            return {range.begin - file.firstOffset + to[id].firstOffset,
                    range.end - file.firstOffset + to[id].firstOffset};
    return {};
}

Diagnostic translate(const Diagnostic& original, const Sources& from, const Sources& to) {
    Diagnostic copy = original;
    copy.labels = {{translate(original.range(), from, to), original.labels[0].text}};
    for (const Diagnostic::Label& label : llvm::drop_begin(original.labels))
        copy.label(translate(label.range, from, to), "{}", label.text);
    if (original.range() && !copy.range()) {
        SourcePosition place = from.position(original.range().begin);
        copy.note("this is in {}, line {}", from[place.file].path, place.line);
    }
    return copy;
}

/// The errors that `jadec check` finds in the files on the disk, and the sources that their ranges refer to.
struct SavedErrors {
    std::vector<Diagnostic> errors;
    Sources sources;
};

/// Some errors show only when the whole program is specialised. That takes longer, so it waits until all is saved.
SavedErrors errorsOnceSaved(Analyses& analyses, const std::string& entry) {
    const Workspace& workspace = analyses.workspace;
    for (const std::string& path : llvm::make_first_range(workspace.documents))
        if (analyses.entryFor(path) == entry && !workspace.isSaved(path)) return {};

    SavedErrors saved;
    analyses.forget();
    checkSavedProgram(entry, [&](const CompilerDB& whole) {
        for (const Diagnostic* reported : whole.diagnostics.sorted())
            if (reported->isError()) saved.errors.push_back(*reported);
        if (!saved.errors.empty()) saved.sources = whole.sources;
    });
    return saved;
}

std::vector<Diagnostic> diagnosticsOf(const Analysis& analysis, const SavedErrors& saved) {
    std::vector<Diagnostic> found;
    // A file that the program shares with another one may still be unsaved.
    if (analysis.db.diagnostics.errorCount() == 0 && analysis.isSaved())
        for (const Diagnostic& error : saved.errors)
            found.push_back(translate(error, saved.sources, analysis.db.sources));
    for (const Diagnostic* reported : analysis.db.diagnostics.sorted()) found.push_back(*reported);
    return found;
}

/// The quick fixes for a diagnostic: first the imports that would make an unknown name known, then the checker's fixes.
std::vector<Diagnostic::Repair> repairsOf(Request& request, Analysis& analysis, const Diagnostic& diagnostic) {
    DeclId module = analysis.moduleOf(request.path);
    if (diagnostic.kind != Diag::UnknownName || !module) return diagnostic.repairs;
    SourceRange range = diagnostic.range();
    StringRef name = analysis.db.sources.text(range);
    bool isModule = analysis.db.sources.text({range.end, range.end + 2}) == "::";
    std::vector<Diagnostic::Repair> repairs;
    for (const Importable& importable : importablesFor(analysis, module))
        if (importable.name == name && importable.isModule == isModule)
            repairs.push_back(
                {fmt::format("Add `{}`", importable.statement()), importable.editOf(analysis.db, module)});
    for (const Diagnostic::Repair& repair : diagnostic.repairs)
        if (std::ranges::count(repairs, repair.title, &Diagnostic::Repair::title) == 0) repairs.push_back(repair);
    return repairs;
}

} // namespace

Answer diagnose(Request& request) {
    const Workspace& workspace = request.workspace;
    std::map<std::string, json::Array> byPath;
    std::set<std::string> entries;
    for (const auto& [path, document] : workspace.documents) {
        byPath.try_emplace(path);
        const std::string& entry = request.analyses.entryFor(path);
        if (!entries.insert(entry).second) continue;
        SavedErrors saved = errorsOnceSaved(request.analyses, entry);
        Analysis& analysis = request.analyses.of(path);
        for (const Diagnostic& diagnostic : diagnosticsOf(analysis, saved)) {
            // A diagnostic without a place, as for a module that is not UTF-8, is shown at the top of an open file.
            SourceRange range = diagnostic.range();
            bool hasPlace = range && workspace.exists(analysis.placeOf(range.begin).path);
            json::Array& list = byPath[hasPlace ? analysis.placeOf(range.begin).path : path];
            json::Value converted = convert(analysis, diagnostic, hasPlace ? analysis.rangeOf(range) : Range());
            // Two programs may share a module.
            if (list.size() < limits::ShownErrors && !llvm::is_contained(list, converted))
                list.push_back(std::move(converted));
        }
    }
    json::Object byUri;
    for (auto& [path, list] : byPath) byUri[workspace.uriOf(path)] = std::move(list);
    return byUri;
}

Answer quickFixes(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    Range asked = decode<Range>(at(request.params, {"range"})).value_or(Range());
    const json::Array* kinds = at(request.params, {"context", "only"}).getAsArray();
    json::Array actions;
    if (kinds && !llvm::is_contained(*kinds, json::Value("quickfix"))) return actions;
    for (const Diagnostic* diagnostic : analysis.db.diagnostics.sorted()) {
        if (!diagnostic->range() || analysis.placeOf(diagnostic->range().begin).path != request.path) continue;
        // The cursor may be anywhere on the line.
        Range range = analysis.rangeOf(diagnostic->range());
        if (range.end.line < asked.start.line || range.start.line > asked.end.line) continue;
        std::vector<Diagnostic::Repair> repairs = repairsOf(request, analysis, *diagnostic);
        for (const auto& [title, edit] : repairs) {
            if (!edit.range || analysis.isForeign(edit.range.begin)) continue;
            json::Array edits{json::Object{{"range", analysis.rangeOf(edit.range)}, {"newText", edit.text}}};
            json::Object changes{{request.workspace.uriOf(analysis.placeOf(edit.range.begin).path), std::move(edits)}};
            actions.push_back(json::Object{{"title", title},
                                           {"kind", "quickfix"},
                                           {"diagnostics", json::Array{convert(analysis, *diagnostic, range)}},
                                           {"isPreferred", repairs.size() == 1},
                                           {"edit", json::Object{{"changes", std::move(changes)}}}});
        }
    }
    return actions;
}

} // namespace jade::lsp
