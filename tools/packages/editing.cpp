#include "tools/packages/editing.h"

#include "tools/packages/graph.h"
#include "tools/packages/store.h"
#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>

namespace jade::driver::packages {
namespace {

namespace fs = llvm::sys::fs;

constexpr StringRef Here = ".";
constexpr size_t ShortCommit = 10;

std::unexpected<std::string> noProject() {
    return failure("there is no {} here; go to the folder of a project, or make one with `jadec new`", ManifestName);
}

/// The one in its manifest, or else that of its folder or repository.
Result<std::string> ownNameOf(const Source& source, StringRef folder) {
    auto manifest = loadManifest(folder, within(source.path + withoutSecret(source.git), ManifestName));
    if (!manifest) return std::unexpected(manifest.error());
    std::string origin = source.git.empty() ? realPath(folder).value_or(source.path) : withoutSecret(source.git);
    StringRef last = StringRef(origin).rtrim('/');
    last = last.substr(last.find_last_of("/:") + 1);
    last.consume_back(".git");
    std::string name = nameFrom(manifest->name.empty() ? last : manifest->name);
    if (auto checked = checkName(name); !checked)
        return failure("{}; name it yourself, with `jadec add NAME --{} ...`", checked.error(),
                       source.git.empty() ? "path" : "git");
    return name;
}

/// It may have to be fetched for that, and is then pinned.
Result<std::string> findName(const Source& source, std::vector<Pin>& pins, Policy policy) {
    if (source.git.empty()) return ownNameOf(source, source.path);
    Source shown = source.withoutSecret();
    const auto* known =
        llvm::find_if(ArrayRef(pins), [&](const Pin& pin) { return pin.source.withoutSecret() == shown; });
    if (known != ArrayRef(pins).end()) return known->name;
    if (!policy.mayFetch) return failure("{} is not in {}, and cannot be fetched with --offline", shown.git, LockName);
    policy.announce(fmt::format("jadec: fetching {}", shown.git));
    auto pin = fetch(source);
    if (!pin) return failure("cannot get {}: {}", shown.git, pin.error());
    auto name = ownNameOf(source, folderOf(*pin));
    if (name) pins.push_back({*name, shown, pin->commit, pin->hash});
    return name;
}

void reportChanges(ArrayRef<Pin> before, ArrayRef<Pin> after, Policy policy) {
    for (const Pin& pin : after) {
        const Pin* old =
            llvm::find_if(before, [&](const Pin& other) { return withoutSecret(other.source.git) == pin.source.git; });
        if (old == before.end())
            policy.announce(fmt::format("Locked {} at {}.", pin.name, pin.commit.substr(0, ShortCommit)));
        else if (old->commit != pin.commit)
            policy.announce(fmt::format("Moved {} from {} to {}.", pin.name, old->commit.substr(0, ShortCommit),
                                        pin.commit.substr(0, ShortCommit)));
    }
}

bool hasSameOrigin(const Source& one, const Source& other) {
    return withoutSecret(one.git) == withoutSecret(other.git) && one.path == other.path;
}

/// The packages as the lock file has them, also where the manifest has come to name another revision.
Graph lockedGraph(Manifest manifest, ArrayRef<Pin> pins, Policy policy) {
    auto pinOf = [&](const Requirement& requirement) {
        return llvm::find_if(pins, [&](const Pin& pin) { return hasSameOrigin(pin.source, requirement.source); });
    };
    std::erase_if(manifest.dependencies, [&](const Requirement& requirement) {
        return !requirement.source.git.empty() && pinOf(requirement) == pins.end();
    });
    for (Requirement& requirement : manifest.dependencies) {
        requirement.allowed.clear();
        if (requirement.source.git.empty()) continue;
        const Source& locked = pinOf(requirement)->source;
        requirement.source = {
            .git = requirement.source.git, .tag = locked.tag, .branch = locked.branch, .rev = locked.rev};
    }
    return resolve(Here, manifest, pins, policy).value_or(Graph());
}

} // namespace

Result<Added> add(Requirement added, Policy policy) {
    if (llvm::none_of(std::array<StringRef, 3>{ManifestName, "main.jdl", "lib.jdl"},
                      [](StringRef name) { return fs::exists(name); }))
        return noProject();
    auto text = readManifest(Here);
    auto manifest = text ? parseManifest(*text, ManifestName) : std::unexpected(text.error());
    if (!manifest) return std::unexpected(manifest.error());
    auto locked = readLock(Here);
    if (!locked) return std::unexpected(locked.error());

    std::vector<Pin> pins = *locked;
    if (!added.source.path.empty() && fs::equivalent(added.source.path, Here))
        return failure("a package cannot depend on itself; its own modules are under `app::`");
    if (added.name.empty()) {
        auto name = findName(added.source, pins, policy);
        if (!name) return std::unexpected(name.error());
        added.name = *name;
        for (const Requirement& other : manifest->dependencies)
            if (other.name == added.name && !hasSameOrigin(other.source, added.source))
                return failure("{}: there is a dependency `{}` already; to replace it or to choose another name, use "
                               "`jadec add NAME --{} ...`",
                               other.place, other.name, added.source.git.empty() ? "path" : "git");
    }
    // Another revision keeps what has been allowed. Another package under the same name starts with nothing.
    for (const Requirement& other : manifest->dependencies)
        if (other.name == added.name && hasSameOrigin(other.source, added.source)) added.allowed = other.allowed;
    // The manifest is committed, so a password serves only for this fetch.
    Requirement recorded = added;
    recorded.source = added.source.withoutSecret();
    auto edited = withDependency(*text, ManifestName, recorded);
    manifest = edited ? parseManifest(*edited, ManifestName) : std::unexpected(edited.error());
    if (!manifest) return std::unexpected(manifest.error());
    // That line is not in the file yet.
    for (Requirement& requirement : manifest->dependencies)
        if (requirement.name == added.name) {
            requirement.place = ManifestName;
            requirement.source = added.source;
        }
    auto graph = resolve(Here, *manifest, pins, policy);
    if (!graph) return std::unexpected(graph.error());

    auto written =
        fs::exists(ManifestName) ? replaceFile(ManifestName, *text, *edited) : writeFile(ManifestName, *edited);
    if (written) written = writeLock(Here, graph->pins);
    if (!written) return std::unexpected(written.error());
    reportChanges(*locked, graph->pins, policy);
    if (recorded.source != added.source)
        policy.announce(fmt::format("The login in the URL is not written to {}. To fetch {} again, git needs it from a "
                                    "credential helper; see `git help credentials`.",
                                    ManifestName, added.name));
    policy.announce(fmt::format("Added {0}. Use it with `import {0}`.", added.name));
    return Added{added.name, std::move(*graph)};
}

Result<void> update(ArrayRef<std::string> names, Policy policy, UpdateReview review) {
    if (!fs::exists(ManifestName)) return noProject();
    auto manifest = loadManifest(Here, ManifestName);
    if (!manifest) return std::unexpected(manifest.error());
    // Updating all is the way to get rid of a damaged lock file.
    auto locked = readLock(Here);
    if (!locked && !names.empty()) return std::unexpected(locked.error());
    std::vector<Pin> before = locked.value_or(std::vector<Pin>());

    std::vector<Pin> kept = before;
    std::erase_if(kept, [&](const Pin& pin) { return names.empty() || llvm::is_contained(names, pin.name); });
    auto graph = resolve(Here, *manifest, kept, policy);
    if (!graph) return std::unexpected(graph.error());
    for (const std::string& name : names)
        if (llvm::none_of(graph->pins, [&](const Pin& pin) { return pin.name == name; }))
            return failure("no git dependency is named `{}`", name);
    if (locked && graph->pins == before) {
        policy.announce("Nothing has changed.");
        return {};
    }
    if (auto approved = review(lockedGraph(*manifest, before, policy), *graph); !approved) return approved;
    auto written = writeLock(Here, graph->pins);
    if (written) reportChanges(before, graph->pins, policy);
    return written;
}

} // namespace jade::driver::packages
