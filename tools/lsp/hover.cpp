#include "frontend/syntax/doc_comment.h"
#include "frontend/syntax/signature.h"
#include "frontend/syntax/views.h"
#include "tools/lsp/features.h"

namespace jade::lsp {
namespace {

constexpr size_t ShownMembers = 24;

/// What a reader in `module` can use of a type, a protocol or a service.
std::string membersOf(CompilerDB& db, DeclId id, DeclId module) {
    const Decl& decl = db[id];
    bool hasVariants = decl.kind == DeclKind::Enum || decl.kind == DeclKind::Tag;
    if (!hasVariants && decl.kind != DeclKind::Struct && !decl.isInterface()) return "";
    SmallVector<std::string> lines;
    for (DeclId member : decl.modifiers.isBlueprint ? db.blueprints.fieldsOf(id) : ArrayRef(decl.members))
        if (db.decls.isVisible(member, module)) lines.push_back((hasVariants ? "| " : "") + summaryOf(db, member));
    if (lines.size() > ShownMembers) {
        size_t more = lines.size() - ShownMembers;
        lines.truncate(ShownMembers);
        lines.push_back(fmt::format("// and {} more", more));
    }
    if (lines.empty()) return "";
    return fmt::format("{}\n    {}{}", hasVariants ? " =" : " {", llvm::join(lines, "\n    "),
                       hasVariants ? "" : "\n}");
}

std::string describeDeclaration(CompilerDB& db, DeclId id, DeclId module) {
    const Decl& decl = db[id];
    std::string text = summaryOf(db, id) + membersOf(db, id, module);
    for (NodeId refinement : db.decls.refinementsOf(id))
        text += fmt::format(" {}{}", db[refinement].kind == NodeKind::MetaRecord ? "" : ":> ",
                            db.sources.text(db[refinement].range));
    if (!decl.parent || decl.kind == DeclKind::Parameter) return text;
    if (decl.parent != decl.module) return fmt::format("// in {}\n{}", summaryOf(db, decl.parent), text);
    return decl.module == module ? text : fmt::format("// in {}\n{}", db[decl.module].name, text);
}

std::string describeVariable(Analysis& analysis, const Mention& mention) {
    if (LambdaId local = mention.variable ? (*mention.body)[mention.variable].function : LambdaId())
        return fmt::format("def {}: {}", analysis.db.sources.text(mention.range),
                           analysis.db.printer.show((*mention.body)[local].type));
    VariableKind kind = mention.variable ? (*mention.body)[mention.variable].kind : VariableKind::Parameter;
    constexpr std::array Words{"val ", "var ", "", "own ", "inout "};
    return fmt::format("{}{}: {}", Words[size_t(kind)], analysis.db.sources.text(mention.range),
                       analysis.db.printer.show(analysis.typeOf(mention)));
}

} // namespace

std::string summaryOf(CompilerDB& db, DeclId id) {
    const Decl& decl = db[id];
    if (decl.kind == DeclKind::Module) return "import " + decl.name.str();
    if (!decl.node || !db[decl.node].range) return decl.name.str();
    bool isUnwritten = (decl.kind == DeclKind::Constant && !ast::declaredType(db.tree, decl.node)) ||
                       (decl.kind == DeclKind::Field && !ast::declaredName(db.tree, decl.node));
    if (isUnwritten)
        return fmt::format("{}{}: {}", decl.kind == DeclKind::Constant ? "val " : "", decl.name,
                           db.printer.show(db.signatures.typeOf(id)));
    // The row of `main` is not written, but learnt from its body.
    if (const Type& type = db[id == db.modules.mainFunction() ? db.signatures.typeOf(id) : Types::Error];
        !type.hasError && type.row() != Types::EmptyRow)
        return fmt::format("def main() ->{} {}", db.printer.show(type.row()), db.printer.show(type.result()));
    return signatureOf(db.sources, db.tree, decl.node);
}

std::string documentationOf(Analysis& analysis, DeclId id) {
    NodeId node = analysis.db[id].node;
    std::string own = node ? docComment(analysis.db.sources, analysis.db[node].range.begin) : "";
    DeclId requirement = own.empty() ? analysis.requirementOf(id) : DeclId();
    return requirement ? documentationOf(analysis, requirement) : own;
}

json::Value markdown(StringRef text) { return json::Object{{"kind", "markdown"}, {"value", validText(text)}}; }

Answer hover(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    const Mention* mention = analysis.mentionAt(analysis.offsetOf(request.path, request.position));
    if (!mention || (!mention->decl && !mention->body)) return nullptr;
    bool isVariable = mention->body && (!mention->decl || analysis.db[mention->decl].kind == DeclKind::Parameter);
    std::string code = isVariable ? describeVariable(analysis, *mention)
                                  : describeDeclaration(analysis.db, mention->decl, analysis.moduleOf(request.path));
    std::string documentation = mention->decl ? documentationOf(analysis, mention->decl) : "";
    std::string text = fmt::format("```jdl\n{}\n```{}{}", code, documentation.empty() ? "" : "\n\n", documentation);
    return json::Object{{"contents", markdown(text)}, {"range", analysis.rangeOf(mention->range)}};
}

} // namespace jade::lsp
