// A rename is tried out before it is offered: the edited program is checked, and each name must mean what it did.

#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/views.h"
#include "tools/lsp/features.h"

#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

struct Target {
    const Mention* mention = nullptr;
    Place symbol;
    std::string name;
    /// It is what an import calls something in this file, so only this file changes.
    bool isAlias = false;
};

/// What stands around the new name in place of the old one: `Point { x }` becomes `Point { new: x }`.
struct Change {
    std::string before, after;
};

std::string describe(const Analysis& analysis, uint32_t offset) {
    SourcePosition position = analysis.db.sources.position(offset);
    return fmt::format("{}:{}", llvm::sys::path::filename(analysis.db.sources[position.file].path), position.line);
}

/// The import whose path ends with the name of this module, if that is where it stands.
std::optional<ast::Import> importEndingWith(const Analysis& analysis, const Mention& mention) {
    const CompilerDB& db = analysis.db;
    if (!mention.decl || db[mention.decl].kind != DeclKind::Module) return std::nullopt;
    for (NodeId item : db.modules.syntaxOf(analysis.moduleOf(analysis.placeOf(mention.range.begin).path)).items)
        if (auto import = db.tree.tryAs<ast::Import>(item); import && db[import->path].range.end == mention.range.end)
            return import;
    return std::nullopt;
}

/// Whether an import binds other names than the last one of its path, which then only says where the file is.
bool namesOnlyTheFile(const std::optional<ast::Import>& import) {
    return import && (import->names.node || import->alias);
}

std::expected<Target, std::string> targetOf(Request& request, Analysis& analysis) {
    CompilerDB& db = analysis.db;
    const Mention* mention = analysis.mentionAt(analysis.offsetOf(request.path, request.position));
    if (mention && mention->expr)
        return std::unexpected("the fields of tuples and anonymous records cannot be renamed");
    std::optional<Place> symbol = mention ? analysis.symbolOf(*mention) : std::nullopt;
    if (!symbol) return std::unexpected("there is no name here whose meaning is known");
    StringRef name = db.sources.text(mention->range);
    auto refuse = [&](StringRef why) { return std::unexpected(fmt::format("`{}` {}", name, why)); };
    bool isAlias = mention->decl && db[mention->decl].name != name;
    if (name == "self" || name == "Self" || symbol->path.empty()) return refuse("is part of the language");
    if (namesOnlyTheFile(importEndingWith(analysis, *mention))) return refuse("is the name of a file");
    if (request.workspace.isLibrary(request.path) || (!isAlias && analysis.isForeign(analysis.offsetOf(*symbol))))
        return refuse("is declared in a library");
    if (!isAlias && db.sources.text(mention->origin) != name) return refuse("gets its name from the compiler");
    if (mention->decl && (mention->decl == db.modules.mainFunction() || mention->decl == db.modules.mainBlueprint()))
        return refuse("is where the program starts");
    return Target{mention, *symbol, name.str(), isAlias};
}

class Renaming {
public:
    Renaming(Request& request, const Target& target, StringRef newName)
        : request_(request), target_(target), newName_(newName) {}

    Answer run(Analysis& own) {
        DeclId decl = target_.mention->decl;
        isMember_ = decl && own.db[decl].parent && own.db[decl].parent != own.db[decl].module;
        std::vector<Program> programs =
            target_.isAlias ? std::vector{own.program()} : programsMentioning(request_, own, *target_.mention);
        std::vector<std::multiset<StringRef>> errors;
        for (const Program& program : programs) {
            std::optional<Analysis> other;
            Analysis& analysis = program == own.program() ? own : other.emplace(request_.workspace, program);
            collect(analysis);
            for (DeclId module : analysis.db.modules.programModules())
                if (uint32_t offset = uncheckedUse(analysis, module))
                    return std::unexpected(
                        fmt::format("cannot tell what `{}` means at {}, where the code has errors or "
                                    "depends on meta code",
                                    target_.name, describe(analysis, offset)));
            errors.emplace_back();
            for (const Diagnostic* diagnostic : analysis.db.diagnostics.sorted())
                errors.back().insert(diagnostic->code());
        }
        Workspace edited = request_.workspace;
        json::Object changes = applyTo(edited);
        for (auto [program, known] : llvm::zip(programs, errors)) {
            Analysis analysis(edited, program);
            if (auto clash = clashIn(analysis, known))
                return std::unexpected(fmt::format("cannot rename `{}` to `{}`: {}", target_.name, newName_, *clash));
        }
        return json::Object{{"changes", std::move(changes)}};
    }

private:
    bool isUse(Analysis& analysis, const Mention* mention, const Place& symbol, StringRef name) const {
        return mention && analysis.db.sources.text(mention->range) == name && analysis.symbolOf(*mention) == symbol &&
               (!target_.isAlias || analysis.placeOf(mention->range.begin).path == request_.path) &&
               !namesOnlyTheFile(importEndingWith(analysis, *mention));
    }

    void collect(Analysis& analysis) {
        for (const auto& [key, mention] : analysis.db.mentions.all) {
            if (!isUse(analysis, &mention, target_.symbol, target_.name)) continue;
            const Mention* twin = analysis.mentionAt(mention.range.begin, !mention.isLabel);
            bool isShorthand = twin && !isUse(analysis, twin, target_.symbol, target_.name);
            Change& change = changes_[analysis.placeOf(mention.range.begin)];
            if (isShorthand)
                change = mention.isLabel ? Change{"", ": " + target_.name} : Change{target_.name + ": ", ""};
            if (importEndingWith(analysis, mention)) change = {target_.name + " as ", ""};
        }
    }

    /// Where the old name stands in code that has not been checked, and so might be missed. 0 if it does nowhere.
    uint32_t uncheckedUse(Analysis& analysis, DeclId module) const {
        CompilerDB& db = analysis.db;
        const SourceFile& file = db.sources[db.modules.fileOf(module)];
        bool isLocal = !target_.mention->decl;
        if (!file.text.contains(target_.name) || ((isLocal || target_.isAlias) && file.path != request_.path)) return 0;
        // Each declaration reaches to the next, since the parser skips what follows an error.
        std::vector<uint32_t> starts{file.firstOffset};
        for (NodeId item : db.modules.syntaxOf(module).items) starts.push_back(db[item].range.begin);
        starts.push_back(file.firstOffset + file.text.size() + 1);
        std::vector<Token> tokens = tokensOf(file, db.tree);
        for (auto [index, token] : llvm::enumerate(llvm::drop_end(tokens))) {
            if (token.kind != Tok::Name || token.text != target_.name) continue;
            auto next = llvm::upper_bound(starts, token.range.begin);
            SourceRange item{next[-1], next[0] - 1};
            bool isOfType = (index > 0 && tokens[index - 1].kind == Tok::Dot) || tokens[index + 1].kind == Tok::Colon;
            if ((isOfType && !isMember_) || (isLocal && !item.contains(analysis.offsetOf(target_.symbol)))) continue;
            const Mention* mention = analysis.mentionAt(token.range.begin);
            bool isUnknown = mention ? !mention->origin && !mention->expr && isOfType : db.diagnostics.hasErrorIn(item);
            if (isUnknown) return token.range.begin;
        }
        return 0;
    }

    /// Gives the same edits as the protocol has them.
    json::Object applyTo(Workspace& edited) {
        std::map<std::string, Lines> originals;
        json::Object byUri;
        for (const auto& [place, change] : changes_) {
            std::string uri = request_.workspace.uriOf(place.path);
            if (!originals.contains(place.path)) {
                edited.documents[place.path] = {uri, 0, request_.workspace.read(place.path).value_or("")};
                originals.try_emplace(place.path, edited.documents[place.path].text);
                byUri[uri] = json::Array();
            }
            const Lines& lines = originals.at(place.path);
            std::string& text = edited.documents[place.path].text;
            std::string replacement = change.before + newName_.str() + change.after;
            size_t offset = place.offset + text.size() - lines.text().size();
            text.replace(lines.mark() + offset, target_.name.size(), replacement);
            Place moved{place.path, uint32_t(offset + change.before.size())};
            renamed_.insert(moved);
            if (place == target_.symbol && !target_.isAlias) newSymbol_ = moved;
            byUri.getArray(uri)->push_back(
                json::Object{{"range", lines.rangeInSource(place.offset, place.offset + target_.name.size())},
                             {"newText", replacement}});
        }
        return byUri;
    }

    std::optional<std::string> clashIn(Analysis& analysis, std::multiset<StringRef> knownErrors) {
        for (const Diagnostic* diagnostic : analysis.db.diagnostics.sorted()) {
            if (!diagnostic->isError() || knownErrors.extract(diagnostic->code())) continue;
            return diagnostic->message +
                   (diagnostic->range() ? ", at " + describe(analysis, diagnostic->range().begin) : "");
        }
        for (const auto& [key, mention] : analysis.db.mentions.all) {
            if (analysis.db.sources.text(mention.range) != newName_) continue;
            Place place = analysis.placeOf(mention.range.begin);
            // What an alias stands for is declared elsewhere.
            if (!newSymbol_ && renamed_.contains(place)) newSymbol_ = analysis.symbolOf(mention);
            auto isOurs = [&](bool isLabel) {
                return newSymbol_ &&
                       isUse(analysis, analysis.mentionAt(mention.range.begin, isLabel), *newSymbol_, newName_);
            };
            if ((isOurs(false) || isOurs(true)) != renamed_.contains(place))
                return fmt::format("the `{}` at {} would mean something else", newName_,
                                   describe(analysis, mention.range.begin));
        }
        return std::nullopt;
    }

    Request& request_;
    const Target& target_;
    StringRef newName_;
    /// It can follow a `.`, or be a label.
    bool isMember_ = false;
    std::map<Place, Change> changes_;
    /// In the edited files: where the new name stands, and where it is declared.
    std::set<Place> renamed_;
    std::optional<Place> newSymbol_;
};

} // namespace

Answer prepareRename(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    auto target = targetOf(request, analysis);
    if (!target) return std::unexpected(target.error());
    return json::Object{{"range", analysis.rangeOf(target->mention->range)}, {"placeholder", target->name}};
}

Answer rename(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    auto target = targetOf(request, analysis);
    if (!target) return std::unexpected(target.error());
    StringRef newName = at(request.params, {"newName"}).getAsString().value_or("");
    LoneFile word({"", "", newName.str()});
    Token first = tokensOf(word.file(), word.tree).front();
    if (first.kind != Tok::Name || first.text != newName)
        return std::unexpected(fmt::format(
            "`{}` is {}", newName, isWord(first.kind) && first.text == newName ? "a keyword" : "no valid name"));
    return Renaming(request, *target, newName).run(analysis);
}

} // namespace jade::lsp
