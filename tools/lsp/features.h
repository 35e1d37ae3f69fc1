#pragma once

#include "tools/lsp/analysis.h"

namespace jade::lsp {

/// An error is for the user to read.
using Answer = std::expected<json::Value, std::string>;

struct Request {
    Request(Analyses& all, const json::Value& parameters);

    Analyses& analyses;
    const Workspace& workspace;
    const json::Value& params;
    /// The document and the position of the request, where its parameters have them.
    std::string path;
    Position position;
};

/// A request that the worker answers.
struct Feature {
    enum class Subject : uint8_t { Workspace, Document, Position };

    StringRef method;
    /// The feature's key among the server's capabilities.
    StringRef capability;
    Answer (*answer)(Request&);
    Subject subject = Subject::Position;
    /// The request is answered before pending diagnostics, since it does not use their analysis.
    bool isUrgent = false;

    bool accepts(const json::Value& params) const;
};

/// The server's own question to the worker. The answer has a list of diagnostics for each URI.
constexpr StringRef DiagnoseMethod = "diagnose";

// features.cpp
const Feature* featureFor(StringRef method);
json::Object capabilitiesOfFeatures();
Answer formatDocument(Request& request);

// diagnostics.cpp
Answer diagnose(Request& request);
Answer quickFixes(Request& request);

// hover.cpp
Answer hover(Request& request);
/// The signature of a declaration, as one line of JDL.
std::string summaryOf(CompilerDB& db, DeclId id);
/// A function of a provide that has no documentation has that of the function that it implements.
std::string documentationOf(Analysis& analysis, DeclId id);
json::Value markdown(StringRef text);

// references.cpp
Answer definition(Request& request);
Answer implementations(Request& request);
Answer highlights(Request& request);
Answer references(Request& request);
/// Programs that together hold every file in which the name could mean what it does here.
std::vector<Program> programsMentioning(Request& request, Analysis& analysis, const Mention& mention);

// rename.cpp
Answer prepareRename(Request& request);
Answer rename(Request& request);

Answer complete(Request& request);
Answer signatureHelp(Request& request);

// symbols.cpp
Answer documentSymbols(Request& request);
Answer workspaceSymbols(Request& request);

} // namespace jade::lsp
