#include "tools/lsp/features.h"

#include "frontend/format/format.h"

namespace jade::lsp {
namespace {

using Subject = Feature::Subject;

constexpr auto Features = std::to_array<Feature>({
    {DiagnoseMethod, "", diagnose, Subject::Workspace},
    {"textDocument/hover", "hoverProvider", hover},
    {"textDocument/definition", "definitionProvider", definition},
    {"textDocument/implementation", "implementationProvider", implementations},
    {"textDocument/documentHighlight", "documentHighlightProvider", highlights},
    {"textDocument/references", "referencesProvider", references},
    {"textDocument/prepareRename", "", prepareRename},
    {"textDocument/rename", "renameProvider", rename},
    {"textDocument/completion", "completionProvider", complete, Subject::Position, true},
    {"textDocument/signatureHelp", "signatureHelpProvider", signatureHelp},
    {"textDocument/codeAction", "codeActionProvider", quickFixes, Subject::Document},
    {"textDocument/formatting", "documentFormattingProvider", formatDocument, Subject::Document, true},
    {"textDocument/documentSymbol", "documentSymbolProvider", documentSymbols, Subject::Document, true},
    {"workspace/symbol", "workspaceSymbolProvider", workspaceSymbols, Subject::Workspace, true},
});

} // namespace

Request::Request(Analyses& all, const json::Value& parameters)
    : analyses(all), workspace(all.workspace), params(parameters),
      path(pathOf(at(params, {"textDocument", "uri"}).getAsString().value_or(""))),
      position(decode<Position>(at(params, {"position"})).value_or(Position())) {}

bool Feature::accepts(const json::Value& params) const {
    return (subject == Subject::Workspace || at(params, {"textDocument", "uri"}).getAsString()) &&
           (subject != Subject::Position || decode<Position>(at(params, {"position"})));
}

const Feature* featureFor(StringRef method) {
    const auto* found = llvm::find_if(Features, [&](const Feature& feature) { return feature.method == method; });
    return found == Features.end() ? nullptr : found;
}

json::Object capabilitiesOfFeatures() {
    json::Object all{
        {"renameProvider", json::Object{{"prepareProvider", true}}},
        {"completionProvider", json::Object{{"triggerCharacters", json::Array{".", ":", ">"}}}},
        {"signatureHelpProvider", json::Object{{"triggerCharacters", json::Array{"(", ","}}}},
    };
    for (const Feature& feature : Features)
        if (!feature.capability.empty()) all.try_emplace(feature.capability, true);
    return all;
}

Answer formatDocument(Request& request) {
    Lines lines(request.workspace.read(request.path).value_or(""));
    LoneFile file({request.path, request.path, lines.text()});
    if (!file.isSound()) return nullptr;
    auto text = formatted(file);
    if (!text) return std::unexpected(text.error());
    if (*text == lines.text()) return json::Array();
    Range whole({0, 0}, lines.positionOf(lines.text().size()));
    return json::Array{json::Object{{"range", whole}, {"newText", std::move(*text)}}};
}

} // namespace jade::lsp
