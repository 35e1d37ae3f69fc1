#include "tools/packages/manifest.h"

#include "frontend/base/text.h"
#include "frontend/diagnostics/diagnostics.h"
#include "tools/packages/allow_list.h"

#include <llvm/Support/ConvertUTF.h>

// Some of its assertions fail on wrong input, which it goes on to report.
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace jade::driver::packages {
namespace {

constexpr int64_t LockVersion = 1;
constexpr StringRef HashPrefix = "sha256:";
/// The parser recurses for each part of a dotted key.
constexpr size_t LargestFile = 1 << 18;

using Fields = std::vector<std::pair<StringRef, std::string*>>;

std::string placeOf(const toml::source_region& region) {
    return fmt::format("{}:{}", region.path ? *region.path : "", region.begin.line);
}

Result<toml::table> parse(StringRef text, StringRef path) {
    if (text.size() > LargestFile) return failure("{} is larger than {} KB", path, LargestFile >> 10);
    toml::parse_result parsed = toml::parse(std::string_view(text), std::string_view(path));
    if (!parsed) return failure("{}: {}", placeOf(parsed.error().source()), parsed.error().description());
    return std::move(parsed).table();
}

Result<void> checkKeys(const toml::table& table, ArrayRef<StringRef> known) {
    for (const auto& [key, value] : table) {
        if (llvm::is_contained(known, StringRef(key.str()))) continue;
        Diagnostic hint;
        hint.suggest(key.str(), known);
        return failure("{}: unknown key {}; {}", placeOf(key.source()), quoted(key.str()),
                       hint.fixes.empty() ? "the known ones are: " + llvm::join(known, ", ") : hint.fixes[0]);
    }
    return {};
}

/// `otherKeys` may be there too, and are left to the caller.
Result<void> readFields(const toml::node& node, const Fields& fields, ArrayRef<StringRef> otherKeys) {
    const toml::table* table = node.as_table();
    if (!table) return failure("{}: a table is expected here", placeOf(node.source()));
    auto keys = llvm::to_vector(llvm::make_first_range(fields));
    llvm::append_range(keys, otherKeys);
    if (auto known = checkKeys(*table, keys); !known) return known;
    for (auto [key, field] : fields) {
        const toml::node* value = table->get(std::string_view(key));
        if (!value) continue;
        *field = value->value_exact<std::string>().value_or("");
        if (field->empty())
            return failure("{}: `{}` has to be a text that is not empty", placeOf(value->source()), key);
    }
    return {};
}

Result<void> readOrigin(const toml::node& node, Source& source, Fields fields, ArrayRef<StringRef> otherKeys = {}) {
    fields.insert(fields.end(),
                  {{"git", &source.git}, {"tag", &source.tag}, {"branch", &source.branch}, {"rev", &source.rev}});
    if (auto read = readFields(node, fields, otherKeys); !read) return read;
    if (auto checked = source.check(); !checked) return failure("{}: {}", placeOf(node.source()), checked.error());
    return {};
}

/// Where the line after this one starts. The first is 1.
size_t offsetAfterLine(StringRef text, size_t line) {
    StringRef rest = text;
    for (; line > 0; --line) rest = rest.split('\n').second;
    return text.size() - rest.size();
}

Result<std::vector<std::string>> readAllowList(const toml::node& node) {
    const toml::array* items = node.as_array();
    if (!items || !llvm::all_of(*items, [](const toml::node& item) { return item.is_string(); }))
        return failure(R"({}: `allow` has to be a list of texts, such as `["read data", "env API_KEY"]`)",
                       placeOf(node.source()));
    std::vector<std::string> entries;
    for (const toml::node& item : *items) {
        entries.push_back(item.value_or(std::string()));
        if (auto entry = parseAllowEntry(entries.back()); !entry)
            return failure("{}: {}", placeOf(item.source()), entry.error());
    }
    return entries;
}

Requirement::Layout layoutOf(const toml::table& table, StringRef manifestText) {
    if (table.is_inline()) return Requirement::Layout::OneLine;
    StringRef line = manifestText.substr(offsetAfterLine(manifestText, table.source().begin.line - 1));
    return line.ltrim().starts_with("[") ? Requirement::Layout::Section : Requirement::Layout::DottedKeys;
}

Result<Requirement> readRequirement(StringRef name, const toml::node& node, StringRef manifestText) {
    Requirement requirement{name.str(), {}, placeOf(node.source())};
    if (auto checked = checkName(name); !checked) return failure("{}: {}", requirement.place, checked.error());
    if (!node.is_table())
        return failure(R"({0}: there is no registry of versions; write `{1} = {{ git = "URL", tag = "TAG" }}` or )"
                       R"(`{1} = {{ path = "FOLDER" }}`)",
                       requirement.place, name);
    auto read = readOrigin(node, requirement.source, {{"path", &requirement.source.path}}, {"allow"});
    if (!read) return std::unexpected(read.error());
    requirement.layout = layoutOf(*node.as_table(), manifestText);
    if (const toml::node* list = node.as_table()->get("allow")) {
        auto entries = readAllowList(*list);
        if (!entries) return std::unexpected(entries.error());
        requirement.allowed = std::move(*entries);
        requirement.hasAllowList = true;
    }
    return requirement;
}

bool isHash(StringRef text, size_t digits) { return text.size() == digits && llvm::all_of(text, llvm::isHexDigit); }

Result<Pin> readPin(const toml::node& node) {
    Pin pin;
    std::string written;
    auto read = readOrigin(node, pin.source, {{"name", &pin.name}, {"commit", &pin.commit}, {"hash", &written}});
    if (!read) return std::unexpected(read.error());
    StringRef hash = written;
    if (!hash.consume_front(HashPrefix) || !isHash(hash, 64) || !(isHash(pin.commit, 40) || isHash(pin.commit, 64)))
        return failure("{}: the commit or the hash of this package is damaged", placeOf(node.source()));
    pin.hash = hash;
    return pin;
}

} // namespace

Result<Manifest> parseManifest(StringRef text, StringRef path) {
    auto root = parse(text, path);
    if (!root) return std::unexpected(root.error());
    if (auto known = checkKeys(*root, {"package", "dependencies"}); !known) return std::unexpected(known.error());
    for (const auto& [key, value] : *root)
        if (!value.is_table())
            return failure("{}: write `[{}]`, on a line of its own", placeOf(key.source()), key.str());

    Manifest manifest{(*root)["package"]["name"].value_or(std::string())};
    const toml::table* dependencies = (*root)["dependencies"].as_table();
    if (!dependencies) return manifest;
    for (const auto& [name, node] : *dependencies) {
        auto requirement = readRequirement(name.str(), node, text);
        if (!requirement) return std::unexpected(requirement.error());
        manifest.dependencies.push_back(std::move(*requirement));
    }
    return manifest;
}

Result<std::vector<Pin>> parseLock(StringRef text, StringRef path) {
    auto damaged = [](StringRef cause) { return failure("{}; restore the file, or run `jadec update`", cause); };
    auto root = parse(text, path);
    if (!root) return damaged(root.error());
    auto version = (*root)["version"].value_exact<int64_t>();
    if (version > LockVersion)
        return failure("{} has the format {}, and this jadec knows only {}; install a newer one", path, *version,
                       LockVersion);
    if (version != LockVersion) return damaged(fmt::format("{} lacks `version = {}`", path, LockVersion));
    if (auto known = checkKeys(*root, {"version", "package"}); !known) return damaged(known.error());

    std::vector<Pin> pins;
    if (!root->contains("package")) return pins;
    const toml::array* entries = (*root)["package"].as_array();
    if (!entries) return damaged(fmt::format("{}: `package` has to be a list", path));
    for (const toml::node& entry : *entries) {
        auto pin = readPin(entry);
        if (!pin) return damaged(pin.error());
        pins.push_back(std::move(*pin));
    }
    return pins;
}

std::string showLock(ArrayRef<Pin> pins) {
    std::string text = fmt::format(
        "# jadec writes this file. Commit it, and change it with `jadec update`.\nversion = {}\n", LockVersion);
    for (const Pin& pin : pins)
        text += fmt::format("\n[[package]]\nname = {}\n{}\ncommit = \"{}\"\nhash = \"{}{}\"\n", quoted(pin.name),
                            pin.source.show("\n"), pin.commit, HashPrefix, pin.hash);
    return text;
}

Result<std::string> withDependency(StringRef text, StringRef path, const Requirement& added) {
    auto root = parse(text, path);
    if (!root) return std::unexpected(root.error());
    StringRef lineBreak = text.contains("\r\n") ? "\r\n" : "\n";
    std::string list = added.allowed.empty() ? "" : fmt::format(", allow = [{}]", joined(added.allowed, ", ", quoted));
    std::string line = fmt::format("{} = {{ {}{} }}", keyFor(added.name), added.source.show(), list);
    std::string edited = text.str() + (text.empty() || text.ends_with("\n") ? "" : lineBreak.str());

    const toml::table* table = (*root)["dependencies"].as_table();
    const toml::table* old = table ? table->get_as<toml::table>(added.name) : nullptr;
    if (old && old->is_inline()) {
        size_t start = offsetAfterLine(edited, old->source().begin.line - 1);
        // Columns count characters.
        size_t end = offsetAfterLine(edited, old->source().end.line - 1);
        for (size_t column = 1; column < old->source().end.column && end < edited.size(); ++column)
            end += llvm::getNumBytesForUTF8(edited[end]);
        edited.replace(start, end - start, line);
    } else if (table && StringRef(edited)
                            .substr(offsetAfterLine(edited, table->source().begin.line - 1))
                            .take_until([](char letter) { return letter == '.' || letter == '\n'; })
                            .contains(']')) {
        // It has a header of its own, and not only those of `[dependencies.NAME]`.
        size_t last = table->source().begin.line;
        for (const auto& [name, node] : *table)
            if (node.is_table() && node.as_table()->is_inline()) last = std::max<size_t>(last, node.source().end.line);
        edited.insert(offsetAfterLine(edited, last), line + lineBreak.str());
    } else {
        edited += fmt::format("{0}[dependencies]{1}{2}{1}", edited.empty() ? "" : lineBreak, lineBreak, line);
    }

    auto before = parseManifest(text, path);
    auto after = parseManifest(edited, path);
    if (!before) return std::unexpected(before.error());
    auto isAdded = [&](const Requirement& one) { return one.name == added.name && one.source == added.source; };
    if (after && llvm::any_of(after->dependencies, isAdded) &&
        after->dependencies.size() == before->dependencies.size() + (old ? 0 : 1))
        return edited;
    return failure("{} is written in a way that `jadec add` cannot edit; under `[dependencies]`, write `{}`", path,
                   line);
}

} // namespace jade::driver::packages
