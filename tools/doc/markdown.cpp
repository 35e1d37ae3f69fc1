#include "tools/doc/markdown.h"

#include <cmark-gfm-core-extensions.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace jade::driver::doc {
namespace {

template <auto Free> using Deleter = std::integral_constant<decltype(Free), Free>;

std::string taken(char* text) { return std::unique_ptr<char, Deleter<&std::free>>(text).get(); }

std::vector<cmark_node*> nodesIn(cmark_node* root) {
    std::vector<cmark_node*> nodes;
    std::unique_ptr<cmark_iter, Deleter<&cmark_iter_free>> walk(cmark_iter_new(root));
    while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE)
        if (cmark_iter_get_event_type(walk.get()) == CMARK_EVENT_ENTER)
            nodes.push_back(cmark_iter_get_node(walk.get()));
    return nodes;
}

void replace(cmark_node* old, cmark_node* fresh) {
    cmark_node_replace(old, fresh);
    cmark_node_free(old);
}

cmark_node* newLink(const char* url) {
    cmark_node* link = cmark_node_new(CMARK_NODE_LINK);
    cmark_node_set_url(link, url);
    return link;
}

void adapt(cmark_node* node, llvm::function_ref<std::string(StringRef)> urlOf) {
    cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_HTML_INLINE || type == CMARK_NODE_HTML_BLOCK) {
        cmark_node* text = cmark_node_new(CMARK_NODE_TEXT);
        cmark_node_set_literal(text, cmark_node_get_literal(node));
        cmark_node* whole = type == CMARK_NODE_HTML_INLINE ? text : cmark_node_new(CMARK_NODE_PARAGRAPH);
        if (whole != text) cmark_node_append_child(whole, text);
        replace(node, whole);
    } else if (type == CMARK_NODE_IMAGE) {
        cmark_node* link = newLink(cmark_node_get_url(node));
        while (cmark_node* part = cmark_node_first_child(node)) cmark_node_append_child(link, part);
        replace(node, link);
    } else if (type == CMARK_NODE_HEADING) {
        // The page has the first two levels.
        cmark_node_set_heading_level(node, std::min(cmark_node_get_heading_level(node) + 2, 6));
    } else if (type == CMARK_NODE_CODE && cmark_node_get_type(cmark_node_parent(node)) != CMARK_NODE_LINK) {
        std::string url = urlOf(cmark_node_get_literal(node));
        if (url.empty()) return;
        cmark_node* link = newLink(url.c_str());
        cmark_node_replace(node, link);
        cmark_node_append_child(link, node);
    }
}

} // namespace

std::string escaped(StringRef text) {
    std::string html;
    llvm::raw_string_ostream out(html);
    llvm::printHTMLEscaped(text, out);
    return html;
}

Prose Prose::from(StringRef markdown, llvm::function_ref<std::string(StringRef)> urlOf) {
    cmark_gfm_core_extensions_ensure_registered();
    std::unique_ptr<cmark_parser, Deleter<&cmark_parser_free>> parser(cmark_parser_new(CMARK_OPT_DEFAULT));
    for (const char* name : {"table", "autolink", "strikethrough"})
        cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
    cmark_parser_feed(parser.get(), markdown.data(), markdown.size());
    std::unique_ptr<cmark_node, Deleter<&cmark_node_free>> root(cmark_parser_finish(parser.get()));
    for (cmark_node* node : nodesIn(root.get())) adapt(node, urlOf);

    // By default, the library drops links to `javascript:` and its kin.
    auto htmlOf = [&](cmark_node* node) {
        return taken(cmark_render_html(node, CMARK_OPT_DEFAULT, cmark_parser_get_syntax_extensions(parser.get())));
    };
    cmark_node* first = cmark_node_first_child(root.get());
    while (first && cmark_node_get_type(first) != CMARK_NODE_PARAGRAPH) first = cmark_node_next(first);
    if (!first) return {htmlOf(root.get())};
    return {htmlOf(root.get()), htmlOf(first),
            StringRef(taken(cmark_render_plaintext(first, CMARK_OPT_NOBREAKS, 0))).trim().str()};
}

} // namespace jade::driver::doc
