#include "tools/packages/graph.h"

#include "tools/packages/allow_list.h"
#include "tools/packages/store.h"
#include "tools/system/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver::packages {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

std::string from(StringRef folder, StringRef path) {
    return paths::is_absolute(path) ? path.str() : within(folder, path);
}

bool isLocal(StringRef url) { return isFolderUrl(url) || url.starts_with("file:"); }

bool isRelative(StringRef url) { return isFolderUrl(url) && paths::is_relative(url); }

/// The same for the usual ways to write the URL of one repository.
std::string identityOf(StringRef url) {
    url.consume_front("file://");
    std::string whole = isFolderUrl(url) ? realPath(url).value_or(url.str()) : withoutSecret(url);
    url = StringRef(whole).rtrim('/');
    if (!isFolderUrl(url)) url.consume_back(".git");
    return url.str();
}

bool isSameRevision(const Source& one, const Source& other) {
    return std::tie(one.tag, one.branch, one.rev) == std::tie(other.tag, other.branch, other.rev);
}

/// Goes breadth first, so the program's own manifest chooses names and revisions before any other.
class Resolver {
public:
    Resolver(ArrayRef<Pin> pins, Policy policy, const Observer& observe)
        : locked_(pins), policy_(policy), observe_(observe) {}

    Result<Graph> run(StringRef folder, const Manifest& manifest) {
        Location root{realPath(folder).value_or(folder.str())};
        graph_.packages["app"].folder = root.folder;
        byFolder_[root.folder] = "app";
        for (pending_.push_back({"app", root, manifest}); !pending_.empty(); pending_.pop_front())
            for (const Requirement& requirement : pending_.front().manifest.dependencies)
                if (auto added = add(pending_.front(), requirement); !added)
                    return failure("{}: cannot get `{}`: {}", requirement.place, requirement.name, added.error());
        if (auto checked = checkAllowedPackages(manifest); !checked) return std::unexpected(checked.error());
        std::ranges::stable_sort(graph_.pins, {}, &Pin::name);
        return std::move(graph_);
    }

private:
    struct Location {
        std::string folder;
        /// For what has come from git: the folder of the whole commit, and the URL without its secret.
        std::string checkout, url;
    };
    struct User {
        std::string package;
        Location location;
        Manifest manifest;
    };
    struct Repository {
        Requirement first;
        bool isChosenByProgram;
        Location location;
    };

    /// An entry such as `csv: read data` has to name a package. Only the program can repair its manifest, and so only
    /// that is checked.
    Result<void> checkAllowedPackages(const Manifest& manifest) const {
        auto names = llvm::to_vector_of<StringRef>(llvm::make_first_range(graph_.packages));
        for (const Requirement& requirement : manifest.dependencies)
            for (const AllowList::Entry& entry : allowListOf(requirement).entries) {
                if (entry.package.empty() || graph_.packages.contains(entry.package)) continue;
                Diagnostic hint;
                hint.suggest(entry.package, names);
                return failure("{}: `allow` names the package `{}`, which the program does not have; {}",
                               requirement.place, entry.package,
                               hint.fixes.empty() ? "remove that entry" : hint.fixes[0]);
            }
        return {};
    }

    Result<void> add(const User& user, const Requirement& requirement) {
        auto location = requirement.source.git.empty() ? locateFolder(user, requirement.source.path)
                                                       : locateRepository(user, requirement);
        if (!location) return std::unexpected(location.error());
        auto [known, isNew] = byFolder_.try_emplace(location->folder, requirement.name);
        std::string& package = known->second;
        if (isNew && graph_.packages.contains(package)) package += "@" + user.package;
        graph_.packages[user.package].dependencies.push_back(
            {requirement.name, package, location->folder, allowListOf(requirement)});
        if (!isNew) return {};

        graph_.packages[package].folder = location->folder;
        std::string path = within(location->folder, ManifestName);
        if (observe_) observe_(path);
        if (leadsOutOf(location->folder, path)) return failure("{} leads out of the package", path);
        // The name of a folder in the store says nothing.
        auto manifest =
            loadManifest(location->folder, location->url.empty() ? path : within("@" + package, ManifestName));
        if (!manifest) return std::unexpected(manifest.error());
        pending_.push_back({package, std::move(*location), std::move(*manifest)});
        return {};
    }

    Result<Location> locateFolder(const User& user, StringRef written) const {
        Location location = user.location;
        std::string path = from(location.folder, written);
        if (observe_) observe_(within(path, ManifestName));
        auto folder = realPath(path);
        if (!location.url.empty() && (!folder || leadsOutOf(location.checkout, path)))
            return failure("{} is no folder within {}; a package from git cannot depend on another", written,
                           location.url);
        if (!folder || !fs::is_directory(*folder)) return failure("there is no folder {}", path);
        location.folder = *folder;
        return location;
    }

    Result<Location> locateRepository(const User& user, const Requirement& requirement) {
        Source source = requirement.source;
        StringRef usersUrl = user.location.url;
        if (!usersUrl.empty() && (isRelative(source.git) || (isLocal(source.git) && !isLocal(usersUrl))))
            return failure("a package from {} cannot depend on the local repository {}", usersUrl, source.git);
        if (isRelative(source.git)) source.git = within(user.location.folder, source.git);

        std::string identity = identityOf(source.git);
        if (auto known = repositories_.find(identity); known != repositories_.end()) {
            const auto& [first, isChosenByProgram, location] = known->second;
            if (isSameRevision(first.source, source) || (isChosenByProgram && user.package != "app")) return location;
            return failure("it is `{}` here, but `{}` at {}; a program has one revision of a repository, so choose it "
                           "in the program's own {}",
                           requirement.source.withoutSecret().show(), first.source.withoutSecret().show(), first.place,
                           ManifestName);
        }
        auto pin = obtain(requirement, source);
        if (!pin) return std::unexpected(pin.error());
        graph_.pins.push_back({requirement.name, requirement.source.withoutSecret(), pin->commit, pin->hash});
        std::string folder = realPath(folderOf(*pin)).value_or("");
        Location location{folder, folder, withoutSecret(source.git)};
        repositories_.emplace(identity, Repository{requirement, user.package == "app", location});
        return location;
    }

    /// `source` is that of the requirement, with a URL that does not depend on the current folder.
    Result<Pin> obtain(const Requirement& requirement, Source source) const {
        const Pin* locked = llvm::find_if(locked_, [&](const Pin& pin) {
            bool isSame = isRelative(pin.source.git)
                              ? pin.name == requirement.name && pin.source.git == requirement.source.git
                              : identityOf(pin.source.git) == identityOf(source.git);
            return isSame && isSameRevision(pin.source, source);
        });
        bool isLocked = locked != locked_.end();
        if (isLocked && isStored(*locked)) return *locked;
        if (!policy_.mayFetch)
            return failure("{}; run `jadec check` once, without --offline, to fetch it",
                           !isLocked ? fmt::format("it is not in {}", LockName)
                           : fs::exists(folderOf(*locked))
                               ? fmt::format("its copy in {} has been changed", folderOf(*locked))
                               : "it is not in the cache");

        std::string shownUrl = withoutSecret(requirement.source.git);
        policy_.announce(fmt::format("jadec: fetching {} from {}", requirement.name, shownUrl));
        if (isLocked) source = {.git = source.git, .rev = locked->commit};
        auto fetched = fetch(source);
        if (!fetched) return failure("{}: {}", shownUrl, fetched.error());
        if (isLocked && fetched->hash != locked->hash)
            return failure("the files of the commit {} have the hash {}, but {} has {}; if you trust them, run "
                           "`jadec update {}`",
                           locked->commit, fetched->hash, LockName, locked->hash, requirement.name);
        return fetched;
    }

    ArrayRef<Pin> locked_;
    Policy policy_;
    const Observer& observe_;
    Graph graph_;
    std::deque<User> pending_;
    std::map<std::string, std::string> byFolder_;
    std::map<std::string, Repository> repositories_;
};

} // namespace

Result<std::string> readManifest(StringRef folder) {
    std::string path = within(folder, ManifestName);
    if (!fs::exists(path)) return "";
    auto file = readSource(path, path, false);
    if (!file) return std::unexpected(file.error());
    return std::move(file->text);
}

Result<Manifest> loadManifest(StringRef folder, StringRef shownPath) {
    auto text = readManifest(folder);
    return text ? parseManifest(*text, shownPath) : std::unexpected(text.error());
}

Result<std::vector<Pin>> readLock(StringRef folder) {
    std::string path = within(folder, LockName);
    if (!fs::exists(path)) return {};
    auto file = readSource(path, path, false);
    if (!file) return std::unexpected(file.error());
    return parseLock(file->text, path);
}

Result<void> writeLock(StringRef folder, ArrayRef<Pin> pins) {
    std::string path = within(folder, LockName);
    if (pins.empty() && !fs::exists(path)) return {};
    return writeFile(realPath(path).value_or(path), showLock(pins));
}

Result<Graph> resolve(StringRef folder, const Manifest& manifest, ArrayRef<Pin> pins, Policy policy,
                      const Observer& observe) {
    return Resolver(pins, policy, observe).run(folder, manifest);
}

Result<Graph> resolveFolder(StringRef folder, Policy policy, const Observer& observe) {
    std::string path = within(folder, ManifestName);
    if (observe) observe(path);
    if (!fs::exists(path)) return {};
    auto manifest = loadManifest(folder, path);
    if (!manifest) return std::unexpected(manifest.error());

    // The observer hears of it last, since writing it is no reason to build again.
    llvm::scope_exit observeLock([&] {
        if (observe) observe(within(folder, LockName));
    });
    auto pins = readLock(folder);
    if (!pins) return std::unexpected(pins.error());
    auto graph = resolve(folder, *manifest, *pins, policy, observe);
    if (!graph || graph->pins == *pins || policy.lock == Policy::Lock::Ignore) return graph;
    if (policy.lock == Policy::Lock::Fail) {
        // A lock file that differs only by a password in a URL still matches.
        for (Pin& pin : *pins) pin.source = pin.source.withoutSecret();
        if (graph->pins == *pins) return graph;
        return failure("{} does not match {}; run `jadec check` without --locked, and commit it",
                       within(folder, LockName), ManifestName);
    }
    if (auto written = writeLock(folder, graph->pins); !written) return std::unexpected(written.error());
    return graph;
}

} // namespace jade::driver::packages
