#include "tools/doc/pages.h"

#include "frontend/db/boundaries.h"
#include "tools/doc/entries.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/JSON.h>

namespace jade::driver::doc {
namespace {

constexpr std::string_view Style =
#include "doc_style.inc"
    ;
constexpr std::string_view Search =
#include "doc_search.inc"
    ;

constexpr std::string_view Frame = R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<link rel="stylesheet" href="style.css">
<link rel="icon" href="data:,">
<script defer src="names.js"></script>
<script defer src="search.js"></script>
</head>
<body>
<header><a href="index.html">{1}</a>
<input id="search" type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off"></header>
<div id="results" aria-live="polite" hidden></div>
<main>
{3}</main>
<nav>
{2}</nav>
</body>
</html>
)html";

/// The parts of a module's page, and the kinds of item that are in each.
constexpr std::array<std::pair<StringRef, StringRef>, 9> Sections{{{"Modules", "module"},
                                                                   {"Types", "type enum tag"},
                                                                   {"Protocols", "protocol"},
                                                                   {"Services", "service"},
                                                                   {"Rows", "row"},
                                                                   {"Blueprints", "blueprint"},
                                                                   {"Constants", "constant"},
                                                                   {"Functions", "function"},
                                                                   {"Refinements and other typefns", "typefn"}}};

std::string link(StringRef url, StringRef text) {
    return url.empty() ? escaped(text) : fmt::format(R"(<a href="{}">{}</a>)", escaped(url), escaped(text));
}

std::string section(StringRef heading, const std::string& html) {
    return html.empty() ? "" : fmt::format("<h2>{}</h2>\n{}", heading, html);
}

std::string row(StringRef url, StringRef name, const Prose& prose) {
    return fmt::format("<dt>{}</dt><dd>{}</dd>\n", link(url, name), prose.summaryHtml);
}

std::string table(const std::string& rows) { return rows.empty() ? "" : "<dl>\n" + rows + "</dl>\n"; }

class Site {
public:
    Site(const Catalog& catalog, StringRef title) : catalog_(catalog), db_(catalog.db), title_(title) {}

    std::map<std::string, std::string> render() {
        std::array<std::string, 2> links;
        std::array<std::string, 2> rows;
        for (const Catalog::Module& module : catalog_.modules) {
            std::string url = catalog_.urlOf(module.decl);
            size_t group = db_.decls.isLibrary(module.decl) ? 1 : 0;
            links[group] += link(url, db_[module.decl].name) + "\n";
            rows[group] += row(url, db_[module.decl].name, proseOf(catalog_, module.decl));
        }
        navigation_ = section("Modules", links[0]) + section("Standard library", links[1]);
        addPage("index.html", title_, "",
                section("Modules", table(rows[0])) + section("The standard library", table(rows[1])));
        for (const Catalog::Module& module : catalog_.modules) addModule(module);
        for (const auto& [decl, item] : catalog_.items)
            if (catalog_.hasPage(decl)) addItem(decl, item);

        llvm::raw_string_ostream(files_["names.js"])
            << "const names = " << llvm::json::Value(std::move(names_)) << ";\n";
        files_["style.css"] = Style;
        files_["search.js"] = Search;
        return std::move(files_);
    }

private:
    void addPage(const std::string& url, StringRef name, StringRef kind, const std::string& content) {
        std::string heading = fmt::format(R"(<h1><span class="kind">{}</span> {}</h1>)", kind, escaped(name));
        files_[url] = fmt::format(Frame, escaped(name == title_ ? name.str() : fmt::format("{} - {}", name, title_)),
                                  escaped(title_), navigation_, heading + "\n" + content);
    }

    /// search.js reads these.
    void addName(DeclId decl, const std::string& name, const std::string& url, const Prose& prose) {
        DeclId owner = db_[decl].parent;
        bool isMethod = owner && db_[owner].kind != DeclKind::Module && db_.decls.hasSelf(decl);
        bool isOwn = db_[decl].module && !db_.decls.isLibrary(decl);
        names_.push_back(llvm::json::Array{name, place_, isMethod ? "method" : db_.decls.describe(decl), url,
                                           prose.summaryText, isOwn});
    }

    /// With an `owner`, it can be searched for, as a member of that or by itself.
    std::string entry(DeclId decl, StringRef name, std::optional<StringRef> owner) {
        // Different provides may have members of one name.
        std::string anchor = name.str();
        for (size_t count = 2; !anchors_.insert(anchor).second; ++count) anchor = fmt::format("{}-{}", name, count);
        Prose prose = proseOf(catalog_, decl);
        if (owner) addName(decl, (owner->empty() ? "" : owner->str() + ".") + name.str(), url_ + "#" + anchor, prose);
        std::string alias =
            name == db_[decl].name ? "" : fmt::format("<p>Its name here is <code>{}</code>.</p>", escaped(name));
        return fmt::format("<section id=\"{}\"><pre>{}</pre>\n{}{}</section>\n", escaped(anchor),
                           signatureOf(catalog_, decl), alias, prose.html);
    }

    std::string members(DeclId decl, std::optional<StringRef> owner) {
        return joined(catalog_.membersOf(decl), "",
                      [&](DeclId member) { return entry(member, db_[member].name, owner); });
    }

    /// Says where members can be used that a package has added to another's type. Empty for the type's own.
    std::string visibilityOf(DeclId provide) {
        Boundaries& boundaries = db_.boundaries();
        if (db_.decls.isLibrary(provide) ||
            boundaries.ownerOf(provide) == boundaries.ownerOfHead(db_.signatures.typeOf(provide)))
            return "";
        return fmt::format("<p>Added by <code>{}</code>: visible in its package, and where that is imported.</p>\n",
                           db_[db_[provide].module].name);
    }

    /// Those of a protocol or service are folded, since that has the same functions.
    std::string provides(ArrayRef<DeclId> all, StringRef owner) {
        std::string own;
        std::string ofInterfaces;
        std::string previous;
        for (DeclId provide : all) {
            if (db_.signatures.interfaceOf(provide) || catalog_.membersOf(provide).empty()) continue;
            std::string header = signatureOf(catalog_, provide);
            header = fmt::format("<h3><code>{}</code></h3>\n{}", header, visibilityOf(provide));
            if (header != std::exchange(previous, header)) own += header;
            own += proseOf(catalog_, provide).html;
            own += members(provide, owner.empty() ? db_.printer.show(db_.signatures.typeOf(provide)) : owner.str());
        }
        for (DeclId provide : all) {
            if (!db_.signatures.interfaceOf(provide)) continue;
            std::string inside = members(provide, owner);
            for (DeclId inherited : catalog_.membersOf(db_[db_.signatures.interfaceOf(provide)].decl))
                if (!db_.decls.memberNamed(provide, db_[inherited].name))
                    inside += entry(inherited, db_[inherited].name, owner);
            ofInterfaces += fmt::format("<details><summary><code>{}</code></summary>\n{}{}</details>\n",
                                        signatureOf(catalog_, provide), proseOf(catalog_, provide).html, inside);
        }
        return section("Members", own) + section("Protocols and services", ofInterfaces);
    }

    void beginPage(DeclId decl, StringRef place) {
        url_ = catalog_.urlOf(decl);
        place_ = place;
        anchors_ = {"search", "results"};
    }

    void addModule(const Catalog::Module& module) {
        StringRef name = db_[module.decl].name;
        beginPage(module.decl, "");
        Prose prose = proseOf(catalog_, module.decl);
        addName(module.decl, name.str(), url_, prose);
        std::string html = prose.html;
        if (module.exports.empty()) html += "<p>It has no public names.</p>\n";
        for (auto [heading, kinds] : Sections) {
            std::string rows;
            std::string entries;
            for (auto [exported, decl] : module.exports) {
                if (!llvm::is_contained(llvm::split(kinds, ' '), db_.decls.describe(decl))) continue;
                if (catalog_.hasPage(decl)) {
                    rows += row(catalog_.urlOf(decl), exported, proseOf(catalog_, decl));
                    continue;
                }
                const Catalog::Item& item = catalog_.items.at(decl);
                place_ = placeOf(item);
                bool isHome = item.home == module.decl || exported != item.name;
                entries += entry(decl, exported, isHome ? std::optional<StringRef>("") : std::nullopt);
            }
            html += section(heading, table(rows) + entries);
        }
        place_ = name;
        addPage(url_, name, "module", html + provides(module.provides, ""));
    }

    StringRef placeOf(const Catalog::Item& item) const {
        return item.isInPrelude ? "prelude" : item.home ? db_[item.home].name : "";
    }

    void addItem(DeclId decl, const Catalog::Item& item) {
        beginPage(decl, placeOf(item));
        Prose prose = proseOf(catalog_, decl);
        addName(decl, item.name.str(), url_, prose);
        std::string origin = "No module exports it. Its values come from the functions that give them.";
        if (item.isInPrelude)
            origin = fmt::format("In the {}: it needs no import.", link(catalog_.urlOf(catalog_.prelude), "prelude"));
        else if (item.home)
            origin = fmt::format("<code>import {}::{{{}}}</code>", link(catalog_.urlOf(item.home), db_[item.home].name),
                                 escaped(item.name));
        std::string html = fmt::format("<p class=\"origin\">{}</p>\n", origin);
        if (std::string signature = signatureOf(catalog_, decl); !signature.empty())
            html += "<pre>" + signature + "</pre>\n";
        html += prose.html;

        DeclKind kind = db_[decl].kind;
        html += section(kind == DeclKind::Struct     ? "Fields"
                        : kind == DeclKind::Protocol ? "Functions"
                        : kind == DeclKind::Service  ? "Operations"
                                                     : "Variants",
                        members(decl, item.name));
        html += provides(item.provides, item.name);
        html += section(
            kind == DeclKind::Service ? "Handlers" : "Provided by", joined(item.providers, "", [&](DeclId provide) {
                return fmt::format("<p class=\"provider\"><code>{}</code></p>\n", signatureOf(catalog_, provide));
            }));
        addPage(url_, item.name, db_.decls.describe(decl), html);
    }

    const Catalog& catalog_;
    CompilerDB& db_;
    StringRef title_;
    std::string navigation_;
    std::map<std::string, std::string> files_;
    llvm::json::Array names_;

    // Of the current page.
    std::string url_;
    StringRef place_;
    llvm::StringSet<> anchors_;
};

} // namespace

std::map<std::string, std::string> renderSite(const Catalog& catalog, StringRef title) {
    return Site(catalog, title).render();
}

} // namespace jade::driver::doc
