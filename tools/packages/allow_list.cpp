// The verbs that an `allow` list knows, and the form of what follows each.
#include "tools/packages/allow_list.h"

#include "support/check.h"

namespace jade::driver::packages {
namespace {

bool isAbsent(StringRef subject) { return subject.empty(); }

bool isPresent(StringRef subject) { return !subject.empty(); }

bool isAddress(StringRef subject) {
    auto [host, port] = subject.rsplit(':');
    uint16_t number = 0;
    bool isInBrackets = host.starts_with("[") && host.ends_with("]");
    return !host.empty() && host.find_first_of(isInBrackets ? " /@*" : " /@*:") == StringRef::npos &&
           (port == "*" || !port.getAsInteger(10, number));
}

bool isVariable(StringRef subject) { return !subject.empty() && !subject.drop_back().contains('*'); }

bool isRootService(StringRef subject) {
    return llvm::is_contained({"Env", "Ffi", "FileSystem", "Network", "Process"}, subject);
}

struct Verb {
    StringRef name;
    bool (*accepts)(StringRef subject);
    StringRef usage;
};

constexpr auto Verbs = std::to_array<Verb>({
    {"read", isPresent, "`read FOLDER`"},
    {"write", isPresent, "`write FOLDER`"},
    {"listen", isAddress, "`listen HOST:PORT` or `listen HOST:*`"},
    {"connect", isAddress, "`connect HOST:PORT` or `connect HOST:*`"},
    {"network", isAbsent, "`network` alone, or `listen` or `connect` with an address"},
    {"run", isPresent, "`run PROGRAM`"},
    {"processes", isAbsent, "`processes` alone, or `run PROGRAM`"},
    {"ffi", isAbsent, "`ffi` alone"},
    {"compiler", isAbsent, "`compiler` alone"},
    {"env", isVariable, "`env NAME` or `env PREFIX*`"},
    {"service", isRootService, "`service` with one of Env, Ffi, FileSystem, Network and Process"},
});

std::string adviceOnVerb(StringRef written) {
    auto names = llvm::to_vector(llvm::map_range(Verbs, [](const Verb& verb) { return verb.name; }));
    Diagnostic hint;
    hint.suggest(written, names);
    return hint.fixes.empty() ? "an entry starts with one of: " + llvm::join(names, ", ") : hint.fixes[0];
}

} // namespace

Result<AllowList::Entry> parseAllowEntry(StringRef text) {
    StringRef rest = text.trim(' ');
    StringRef package;
    if (auto [first, others] = rest.split(' '); first.size() > 1 && first.ends_with(":") && !others.empty()) {
        package = first.drop_back();
        rest = others.ltrim(' ');
    }
    auto [name, subject] = rest.split(' ');
    subject = subject.ltrim(' ');

    const Verb* verb = llvm::find_if(ArrayRef(Verbs), [&](const Verb& known) { return known.name == name; });
    if (verb == ArrayRef(Verbs).end()) {
        bool isVerb = llvm::any_of(Verbs, [&](const Verb& known) { return known.name == package; });
        return failure("{} cannot be allowed; {}", quoted(withoutSecret(text)),
                       isVerb ? fmt::format("leave out the `:` after `{}`", package) : adviceOnVerb(name));
    }
    if (!verb->accepts(subject))
        return failure("{} cannot be allowed; write {}", quoted(withoutSecret(text)), verb->usage);
    return AllowList::Entry{package.str(), name.str(), subject.str()};
}

AllowList allowListOf(const Requirement& requirement) {
    AllowList list;
    for (const std::string& text : requirement.allowed) {
        auto entry = parseAllowEntry(text);
        JADE_CHECK(entry.has_value(), "the entries of a manifest have been checked");
        list.entries.push_back(std::move(*entry));
    }

    std::string key = keyFor(requirement.name);
    StringRef action = requirement.hasAllowList ? "replace the list with" : "add";
    if (requirement.layout == Requirement::Layout::Section) {
        list.instruction = fmt::format("under `[dependencies.{}]` in {}, {}", key, ManifestName, action);
    } else if (requirement.layout == Requirement::Layout::DottedKeys) {
        list.instruction = fmt::format("under `[dependencies]` in {}, {}", ManifestName, action);
        list.textBefore = key + ".";
    } else if (!secretIn(requirement.source.git).empty()) {
        // The whole line would show the password.
        list.instruction = fmt::format("within the braces of `{}` in {}, {}", key, ManifestName, action);
    } else {
        list.instruction = fmt::format("in {}, change the line of `{}` to", ManifestName, key);
        list.textBefore = fmt::format("{} = {{ {}, ", key, requirement.source.show());
        list.textAfter = " }";
    }
    return list;
}

} // namespace jade::driver::packages
