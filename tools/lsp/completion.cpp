// The word at the cursor is replaced by a name that means nothing, and the checker says what it had looked for.

#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/views.h"
#include "tools/lsp/features.h"
#include "tools/lsp/imports.h"

#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

using Kind = llvm::lsp::CompletionItemKind;

/// With a capital, so that a pattern does not bind it.
constexpr StringRef Cursor = "The_name_at_the_cursor";
constexpr StringRef DeclarationWords = "def extern import newtype protocol provide pub row service tag type typefn val";
constexpr StringRef MemberWords = "def get private val";
constexpr StringRef StatementWords =
    "break catch continue def defer else false for if match meta return throw true try val var while with";

bool isWordByte(char byte) { return llvm::isAlnum(byte) || byte == '_' || !llvm::isASCII(byte); }

Kind kindOf(const CompilerDB& db, DeclId id) {
    switch (db[id].kind) {
    case DeclKind::Module: return Kind::Module;
    case DeclKind::Enum:
    case DeclKind::Tag: return Kind::Enum;
    case DeclKind::Variant: return Kind::EnumMember;
    case DeclKind::Protocol:
    case DeclKind::Service: return Kind::Interface;
    case DeclKind::Function:
        return db[id].modifiers.isGetter ? Kind::Property : db.decls.hasSelf(id) ? Kind::Method : Kind::Function;
    case DeclKind::Constant: return Kind::Constant;
    case DeclKind::Field:
    case DeclKind::Parameter: return Kind::Field;
    case DeclKind::Generic: return Kind::TypeParameter;
    default: return Kind::Struct;
    }
}

class Completion {
public:
    Completion(Request& request, Analysis& analysis, DeclId module, uint32_t offset, StringRef typed)
        : request_(request), analysis_(analysis), db_(analysis.db), offers_(db_.mentions.offers), scope_(module),
          module_(module), offset_(offset), typed_(typed) {
        for (NodeId node = nodeAtCursor(db_.modules.syntaxOf(module).items); node;
             node = nodeAtCursor(db_.tree.childrenOf(node)))
            path_.push_back(node);
        // The last match is the innermost, since members are declared after their owners.
        for (DeclId id : db_.decls.ids())
            if (db_[id].kind <= DeclKind::Field && db_[id].node && llvm::is_contained(path_, db_[id].node) &&
                db_[db_[id].parent].kind != DeclKind::Function)
                scope_ = id;
    }

    json::Array run() {
        std::vector<Token> tokens = tokensOf(db_.sources[db_.sources.fileAt(offset_)], db_.tree);
        auto token = llvm::find_if(tokens, [&](const Token& other) { return other.range.begin == offset_; });
        // Else it is in a comment or a string.
        if (token != tokens.end() && token->kind == Tok::Name)
            offer(token == tokens.begin() ? Tok::End : token[-1].kind);
        return std::move(items_);
    }

private:
    NodeId nodeAtCursor(const auto& candidates) const {
        for (NodeId node : candidates)
            if (db_[node].range.contains(offset_)) return node;
        return {};
    }

    /// The node that many levels above the cursor. Absent above a top-level declaration.
    NodeId idAbove(size_t levels) const { return levels < path_.size() ? path_[path_.size() - 1 - levels] : NodeId(); }
    const Node& above(size_t levels) const { return idAbove(levels) ? db_[idAbove(levels)] : nothing_; }

    /// Whether the user is making a name up, so that there is nothing to offer.
    bool isAtNewName() const {
        NodeId parent = idAbove(1);
        if (auto binding = db_.tree.tryAs<ast::Binding>(parent)) return binding->pattern == idAbove(0);
        if (auto loop = db_.tree.tryAs<ast::For>(parent)) return loop->pattern == idAbove(0);
        if (auto clause = db_.tree.tryAs<ast::Catch>(parent)) return clause->name == idAbove(0);
        return above(1).kind == NodeKind::Import || above(1).kind == NodeKind::ImportedName ||
               ast::declaredName(db_.tree, parent) == idAbove(0);
    }

    void offer(Tok before) {
        const Node& parent = above(1);
        if (before == Tok::Dot) return offerMembers();
        if (before == Tok::Refine) return offerRefinements();
        if (above(0).text != Cursor) {
            DeclKind around = db_[scope_].kind;
            if (around == DeclKind::Provide || db_[scope_].isInterface()) return addWords(MemberWords);
            return path_.empty() ? addWords(DeclarationWords) : offerNames(true);
        }
        if (above(2).kind == NodeKind::Import && parent.kind == NodeKind::Path) return offerModules();
        if (auto item = db_.tree.tryAs<ast::ImportedName>(idAbove(1)); item && item->name == idAbove(0))
            return offerExports(db_.modules.named(db_.modules.pathAt(db_.tree.as<ast::Import>(idAbove(3)).path)));
        if (auto path = db_.tree.tryAs<ast::Path>(idAbove(1)); path && before == Tok::ColonColon)
            return offerExports(db_.names.lookup(scope_, db_[path->segments.front()].text));
        if (isAtNewName()) return;
        if (auto labeled = db_.tree.tryAs<ast::Labeled>(idAbove(1)); labeled && labeled->label == idAbove(0))
            return offerLabels(idAbove(2));
        if (parent.kind == NodeKind::Call && llvm::is_contained(db_.decls.refinementsOf(scope_), idAbove(1)) &&
            db_.policies.isPolicy(idAbove(1)))
            return addWords(llvm::join(db_.policies.choicesOf(idAbove(1)), " "));
        offerNames(!isInType());
        if (auto call = db_.tree.tryAs<ast::Call>(idAbove(1)); call && call->callee != idAbove(0))
            offerLabels(call->node);
    }

    bool isInType() const {
        for (size_t levels = 1; levels < path_.size(); ++levels) {
            NodeId node = idAbove(levels);
            NodeId part = idAbove(levels - 1);
            switch (db_[node].kind) {
            case NodeKind::Meta: return false;
            case NodeKind::Row:
            case NodeKind::FunctionType:
            case NodeKind::DynType:
            case NodeKind::Generic:
            case NodeKind::Arena:
            case NodeKind::Provide:
            case NodeKind::Alias: return true;
            case NodeKind::Function:
            case NodeKind::Parameter:
            case NodeKind::Field:
            case NodeKind::Constant: return part == ast::declaredType(db_.tree, node);
            case NodeKind::Protocol: return part == db_.tree.as<ast::Protocol>(node).required.node;
            case NodeKind::Binding: return part == db_.tree.as<ast::Binding>(node).type;
            case NodeKind::Cast: return part == db_.tree.as<ast::Cast>(node).type;
            case NodeKind::Catch: return part == db_.tree.as<ast::Catch>(node).type;
            default: break;
            }
        }
        return false;
    }

    void offerNames(bool withValues) {
        for (const auto& [name, type] : offers_.variables) add(name, Kind::Variable, type);
        for (const auto& [name, variant] : offers_.decls) add(name, variant);
        bool isInRow = above(1).kind == NodeKind::Row;
        // The program's own names come before the library's.
        for (bool isLibrary : {false, true}) {
            SmallVector<StringRef> names = db_.names.visibleNames(scope_);
            names.push_back("Self");
            llvm::sort(names);
            for (StringRef name : names) {
                DeclId id = db_.names.lookup(scope_, name);
                if (!id || (!db_[id].module || db_.decls.isLibrary(id)) != isLibrary) continue;
                const Decl& decl = db_[id];
                bool fitsRow = decl.kind == DeclKind::Service || decl.kind == DeclKind::Module || decl.modifiers.isRow;
                if (isInRow ? fitsRow : withValues || !decl.isValue()) add(name, id);
            }
        }
        addWords(isInRow ? "Throw" : withValues ? StatementWords : "dyn");
        offerImportables(withValues);
    }

    /// Names that an import would bring in are too many to offer all. An editor asks at a word's first letter, and
    /// narrows that list itself.
    void offerImportables(bool withValues) {
        if (typed_.empty()) return;
        for (const Importable& importable : importablesFor(analysis_, module_)) {
            StringRef name = importable.name;
            bool fits = withValues || importable.isModule || !llvm::isLower(name[0]);
            if (!fits || !name.starts_with_insensitive(typed_.take_front()) || names_.contains(name.str()) ||
                db_.names.lookup(scope_, name))
                continue;
            json::Object item =
                itemFor(name, importable.isModule ? Kind::Module : Kind::Reference, importable.statement());
            Edit edit = importable.editOf(db_, module_);
            item["additionalTextEdits"] =
                json::Array{json::Object{{"range", analysis_.rangeOf(edit.range)}, {"newText", validText(edit.text)}}};
            items_.push_back(std::move(item));
        }
    }

    void offerMembers() {
        for (const auto& [name, type] : offers_.fields) add(name, Kind::Field, type);
        for (bool areFields : {true, false}) {
            for (const auto& [name, member] : offers_.decls) {
                bool isField = db_[member].kind == DeclKind::Field;
                if (isField == areFields && offers_.areStatic != (isField || db_.decls.hasSelf(member)))
                    add(name, member);
            }
        }
    }

    void offerRefinements() {
        bool isOfType = above(2).kind == NodeKind::Refined;
        for (const auto& [name, typefn] : offers_.decls) add(name, typefn);
        for (StringRef policy : db_.policies.namesFitting(isOfType ? DeclId() : scope_))
            if (isOfType || policy != "Drop" || !db_[scope_].modifiers.isBlueprint)
                add(policy, Kind::Keyword, "policy");
    }

    /// The fields or parameters that a literal, pattern or call has not named yet.
    void offerLabels(NodeId node) {
        auto [head, arguments] = ast::splitCall(db_.tree, node);
        if (auto literal = db_.tree.tryAs<ast::StructLiteral>(node)) {
            head = literal->type;
            arguments = literal->fields;
        }
        if (head == node) return;
        const Mention* callee = analysis_.mentionAt(db_[ast::splitBracket(db_.tree, head).head].range.end - 1);
        DeclId owner = callee ? callee->decl : DeclId();
        if (owner && (db_[owner].kind == DeclKind::Alias || db_[owner].kind == DeclKind::Provide))
            owner = db_[db_.signatures.typeOf(owner)].decl;
        if (!owner || db_[owner].kind == DeclKind::Module || callee->body) return;
        ArrayRef<DeclId> members =
            db_[owner].modifiers.isBlueprint ? db_.blueprints.fieldsOf(owner) : ArrayRef(db_[owner].members);
        bool hasSubject = db_.decls.hasSelf(owner) || (db_[owner].modifiers.isTypefn && !members.empty());
        for (DeclId member : members.drop_front(hasSubject ? 1 : 0)) {
            auto namesIt = [&](NodeId given) {
                auto labeled = db_.tree.tryAs<ast::Labeled>(given);
                return labeled && db_[labeled->label].text == db_[member].name;
            };
            if (db_[member].name.empty() || !db_.decls.isVisible(member, scope_) || llvm::any_of(arguments, namesIt))
                continue;
            add(db_[member].name.str() + (above(1).kind == NodeKind::Call ? ":" : ""), member);
        }
    }

    void offerExports(DeclId module) {
        if (!module || db_[module].kind != DeclKind::Module) return;
        SmallVector<StringRef> names = db_.names.exportedNames(module);
        llvm::sort(names);
        for (StringRef name : names) add(name, db_.names.lookup(module, name));
    }

    void offerModules() {
        ArrayRef<NodeId> written =
            db_.tree.as<ast::Path>(idAbove(1)).segments.take_until([&](NodeId part) { return part == path_.back(); });
        std::string folder = request_.workspace.stemOf(
            analysis_.program().entry, joined(written, "::", [&](NodeId part) { return db_[part].text; }));
        if (written.empty()) addWords("app jdl", Kind::Module);
        for (const Dependency& dependency : analysis_.dependenciesOf("").value_or(ArrayRef<Dependency>())) {
            if (written.empty())
                add(dependency.name, Kind::Module);
            else if (dependency.name == db_[written[0]].text)
                folder = dependency.folder + "/" +
                         joined(written.drop_front(), "/", [&](NodeId part) { return db_[part].text; });
        }
        if (written.empty()) return;
        folder = StringRef(folder).rtrim('/');
        for (StringRef file : request_.workspace.filesIn(folder))
            if (file != request_.path)
                add(llvm::sys::path::stem(file.drop_front(folder.size() + 1).split('/').first), Kind::Module);
    }

    void addWords(StringRef words, Kind kind = Kind::Keyword) {
        for (StringRef word : llvm::split(words, ' ')) add(word, kind);
    }

    void add(StringRef name, DeclId id) {
        if (id && !db_[id].modifiers.isBroken)
            add(name, kindOf(db_, id), summaryOf(db_, id), documentationOf(analysis_, id));
    }

    /// The first that is added under a name hides the others, and the list keeps its order.
    void add(StringRef name, Kind kind, StringRef detail = "", StringRef documentation = "") {
        if (name.empty() || name == Cursor || !names_.insert(name.str()).second) return;
        json::Object item = itemFor(name, kind, detail);
        if (!documentation.empty()) item["documentation"] = markdown(documentation);
        items_.push_back(std::move(item));
    }

    json::Object itemFor(StringRef name, Kind kind, StringRef detail) const {
        json::Object item{
            {"label", validText(name)}, {"kind", int(kind)}, {"sortText", fmt::format("{:05}", items_.size())}};
        if (!detail.empty()) item["detail"] = validText(detail);
        return item;
    }

    Request& request_;
    Analysis& analysis_;
    CompilerDB& db_;
    /// A copy, since looking names up may check more code.
    Mentions::Offers offers_;
    DeclId scope_;
    DeclId module_;
    uint32_t offset_;
    /// The start of the word, up to the cursor.
    StringRef typed_;
    /// From a declaration down to the cursor.
    SmallVector<NodeId> path_;
    Node nothing_;
    std::set<std::string> names_;
    json::Array items_;
};

} // namespace

Answer complete(Request& request) {
    Lines lines(request.workspace.read(request.path).value_or(""));
    StringRef text = StringRef(lines.text()).drop_front(lines.mark());
    StringRef before = text.take_front(lines.offsetInSource(request.position));
    StringRef after = text.drop_front(before.size());
    size_t typed = llvm::find_if_not(llvm::reverse(before), isWordByte) - before.rbegin();
    if (typed > 0) after = after.drop_while(isWordByte);
    StringRef word = before.take_back(typed);
    bool isNumber = typed > 0 && llvm::isDigit(word[0]);
    before = before.drop_back(typed);
    bool isTriggered = at(request.params, {"context", "triggerCharacter"}).getAsString().has_value();
    bool followsTrigger =
        (before.ends_with(".") && !before.ends_with("..")) || before.ends_with("::") || before.ends_with(":>");
    if (isNumber || (isTriggered && !followsTrigger)) return json::Array();

    // An import that is not complete is not loaded.
    StringRef line = before.drop_front(before.rfind('\n') + 1);
    bool isOpenImport =
        line.contains("::{") && !line.contains('}') && after.take_front(after.find('\n')).trim().empty();
    Workspace edited = request.workspace;
    edited.documents[request.path].text = (before + Cursor + (isOpenImport ? "}" : " ") + after).str();
    request.analyses.forget();
    Analysis analysis(edited, request.analyses.programFor(request.path), Cursor);
    DeclId module = analysis.moduleOf(request.path);
    if (!module) return json::Array();
    return Completion(request, analysis, module, analysis.offsetOf({request.path, uint32_t(before.size())}), word)
        .run();
}

} // namespace jade::lsp
