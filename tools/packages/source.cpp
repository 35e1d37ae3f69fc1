// What names and sources are allowed, and how they are written.

#include "frontend/base/text.h"
#include "frontend/syntax/lone_file.h"
#include "tools/packages/manifest.h"

namespace jade::driver::packages {
namespace {

bool isControl(char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f'; }

bool isPlainText(StringRef text) { return llvm::none_of(text, isControl) && isUtf8(text); }

Result<void> checkUrl(StringRef url) {
    auto [scheme, rest] = url.split(':');
    bool isKnown = llvm::is_contained({"https", "http", "ssh", "git", "file"}, scheme);
    bool isHelper = !isFolderUrl(url) && (rest.starts_with(":") || (rest.starts_with("//") && !isKnown));
    if (url.starts_with("-") || url.contains("://-") || isHelper)
        return failure("{} is no git URL; use https://, ssh://, USER@HOST:PATH, file:// or a folder",
                       quoted(withoutSecret(url)));
    return {};
}

} // namespace

bool isFolderUrl(StringRef url) { return !url.split('/').first.contains(':'); }

StringRef secretIn(StringRef url) {
    auto [scheme, rest] = url.split("://");
    StringRef authority = rest.split('/').first;
    // A colon that starts no port shows a password with a `/` that its author has not escaped.
    StringRef port = authority.split(':').second;
    if (!authority.contains('@') && !authority.starts_with("[") && !llvm::all_of(port, llvm::isDigit)) authority = rest;
    StringRef login = authority.take_front(authority.rfind('@') + 1);
    return scheme.contains_insensitive("http") ? login : login.substr(login.find(':'));
}

std::string withoutSecret(StringRef url) {
    StringRef secret = secretIn(url);
    if (secret.empty()) return url.str();
    StringRef before = url.take_front(secret.begin() - url.begin());
    return fmt::format("{}{}{}", before, before.ends_with("://") ? "" : "@", url.substr(before.size() + secret.size()));
}

Source Source::withoutSecret() const {
    Source shown = *this;
    shown.git = packages::withoutSecret(git);
    return shown;
}

Result<void> Source::check() const {
    for (StringRef text : {path, git, tag, branch, rev})
        if (!isPlainText(text))
            return failure("{} has a control character, or is not UTF-8", quoted(packages::withoutSecret(text)));
    if (path.empty() == git.empty()) return failure("a dependency needs either `git` or `path`");
    auto revisions = llvm::count(std::array{tag.empty(), branch.empty(), rev.empty()}, false);
    if (revisions > 0 && git.empty()) return failure("`tag`, `branch` and `rev` are for a dependency with `git`");
    if (revisions > 1) return failure("a dependency takes only one of `tag`, `branch` and `rev`");
    for (StringRef name : {tag, branch})
        if (name.starts_with("-") || name.find_first_of(" ~^:?*[\\") != StringRef::npos || name.contains("..") ||
            name.contains("@{"))
            return failure("{} cannot be the name of a tag or branch", quoted(name));
    if (!rev.empty() && (rev.size() < 4 || !llvm::all_of(rev, llvm::isHexDigit)))
        return failure("`rev` is the hash of a commit, not {}; for a name, use `tag` or `branch`", quoted(rev));
    return checkUrl(git);
}

std::string Source::show(StringRef separator) const {
    std::vector<std::string> parts;
    for (auto [key, value] :
         {std::pair("path", &path), {"git", &git}, {"tag", &tag}, {"branch", &branch}, {"rev", &rev}})
        if (!value->empty()) parts.push_back(fmt::format("{} = {}", key, quoted(*value)));
    return llvm::join(parts, separator);
}

std::string nameFrom(StringRef folderName) {
    std::string name = folderName.str();
    std::ranges::replace_if(name, [](char letter) { return StringRef("-. ").contains(letter); }, '_');
    return name;
}

Result<void> checkName(StringRef name) {
    if (llvm::is_contained({"app", "jdl", "jade", "intrinsic"}, name))
        return failure("a package cannot be named `{0}`, since `{0}::` has a meaning already", name);
    SyntaxTree tree;
    Sources sources;
    const SourceFile& file = sources[sources.add({.text = isPlainText(name) ? name.str() : ""})];
    Token first = tokensOf(file, tree).front();
    if (first.kind == Tok::Name && first.text == name) return {};
    if (isWord(first.kind) && first.text == name)
        return failure("a package cannot be named `{}`: it is a keyword", name);
    return failure("a package cannot be named {}; use letters, digits and `_`, and start with a letter",
                   quoted(withoutSecret(name)));
}

std::string quoted(StringRef text) {
    auto escaped = [](char letter) {
        if (isControl(letter)) return fmt::format("\\u{:04x}", static_cast<int>(letter));
        return fmt::format("{}{}", letter == '"' || letter == '\\' ? "\\" : "", letter);
    };
    return "\"" + joined(text, "", escaped) + "\"";
}

std::string keyFor(StringRef name) { return llvm::isASCII(name) ? name.str() : quoted(name); }

} // namespace jade::driver::packages
