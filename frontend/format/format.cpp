#include "frontend/format/format.h"

#include "frontend/format/layout.h"

namespace jade {
namespace {

/// The first place in `before` whose node is not the same in `after`.
std::optional<SourceRange> firstDifference(const LoneFile& before, const LoneFile& after) {
    if (before.syntax.items.size() != after.syntax.items.size()) return SourceRange{1, 1};
    for (auto [old, now] : llvm::zip(before.syntax.items, after.syntax.items))
        if (NodeId changed = before.tree.firstDifference(old, after.tree, now)) return before.tree[changed].range;
    return std::nullopt;
}

std::vector<std::string> commentsOf(const LoneFile& file) {
    std::vector<std::string> comments;
    comments.reserve(file.syntax.comments.size());
    for (SourceRange range : file.syntax.comments) comments.push_back(tidyComment(file.sources.text(range)));
    return comments;
}

} // namespace

std::expected<std::string, std::string> formatted(LoneFile& file) {
    const std::string& path = file.file().path;
    std::string text = layOut(file);
    if (text == file.file().text) return text;

    LoneFile result({path, path, text});
    if (!result.isSound())
        return std::unexpected(
            fmt::format("formatting would break {}: {}", path, result.diagnostics.sorted()[0]->message));
    if (auto place = firstDifference(file, result))
        return std::unexpected(fmt::format("formatting would change the meaning of {}:{}", path,
                                           file.sources.position(place->begin).line));
    if (commentsOf(file) != commentsOf(result))
        return std::unexpected(fmt::format("formatting would change a comment in {}", path));
    return text;
}

} // namespace jade
