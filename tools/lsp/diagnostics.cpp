// Diagnostics, and the fixes that come with them.

#include "frontend/base/limits.h"
#include "tools/lsp/features.h"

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

} // namespace

Answer diagnose(Request& request) {
    const Workspace& workspace = request.workspace;
    std::map<std::string, json::Array> byPath;
    std::set<std::string> entries;
    for (const auto& [path, document] : workspace.documents) {
        byPath.try_emplace(path);
        const std::string& entry = request.analyses.entryFor(path);
        if (!entries.insert(entry).second) continue;
        Analysis& analysis = request.analyses.of(path);
        for (const Diagnostic* diagnostic : analysis.db.diagnostics.sorted()) {
            // One that has no place, such as a module that is not UTF-8, is shown at the top of an open file.
            SourceRange range = diagnostic->range();
            bool hasPlace = range && workspace.exists(analysis.placeOf(range.begin).path);
            json::Array& list = byPath[hasPlace ? analysis.placeOf(range.begin).path : path];
            json::Value converted = convert(analysis, *diagnostic, hasPlace ? analysis.rangeOf(range) : Range());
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
        for (const auto& [title, edit] : diagnostic->repairs) {
            if (!edit.range || analysis.isForeign(edit.range.begin)) continue;
            json::Array edits{json::Object{{"range", analysis.rangeOf(edit.range)}, {"newText", edit.text}}};
            json::Object changes{{request.workspace.uriOf(analysis.placeOf(edit.range.begin).path), std::move(edits)}};
            actions.push_back(json::Object{{"title", title},
                                           {"kind", "quickfix"},
                                           {"diagnostics", json::Array{convert(analysis, *diagnostic, range)}},
                                           {"isPreferred", diagnostic->repairs.size() == 1},
                                           {"edit", json::Object{{"changes", std::move(changes)}}}});
        }
    }
    return actions;
}

} // namespace jade::lsp
