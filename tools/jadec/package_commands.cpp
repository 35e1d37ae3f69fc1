// Joins the edits of tools/packages with the survey of what a package asks for.
#include "tools/jadec/package_commands.h"

#include "support/check.h"
#include "tools/jadec/package_survey.h"
#include "tools/packages/editing.h"

#include <llvm/Support/raw_ostream.h>

#include <set>

namespace jade::driver {
namespace {

using packages::Graph;

const Dependency* dependencyNamed(const Graph& graph, StringRef name) {
    auto program = graph.packages.find("app");
    if (program == graph.packages.end()) return nullptr;
    for (const Dependency& dependency : program->second.dependencies)
        if (dependency.name == name) return &dependency;
    return nullptr;
}

/// The folders of a dependency and of all that it depends on. A folder in the store is named by the hash of its files.
std::set<std::string> foldersBehind(const Graph& graph, const Dependency& dependency) {
    std::set<std::string> folders;
    for (SmallVector<const Dependency*> pending{&dependency}; !pending.empty();) {
        const Dependency* next = pending.pop_back_val();
        if (!folders.insert(next->folder).second) continue;
        for (const Dependency& used : graph.packages.at(next->package).dependencies) pending.push_back(&used);
    }
    return folders;
}

void warnOfBrokenModules(const PackageSurvey& survey) {
    for (const std::string& module : survey.brokenModules())
        llvm::errs() << fmt::format("jadec: warning: `{}` does not compile, so what it asks for is not known\n",
                                    module);
}

std::vector<PackageRequest> requestsOfLocked(const Graph& graph, const Dependency* dependency) {
    if (!dependency) return {};
    PackageSurvey survey(graph, *dependency);
    survey.addRequestsInProgram(graph);
    return survey.requests();
}

packages::Result<void> reviewUpdate(const Graph& before, const Graph& after) {
    std::vector<std::string> refused;
    for (const Dependency& dependency : after.packages.at("app").dependencies) {
        const Dependency* old = dependencyNamed(before, dependency.name);
        if (old && foldersBehind(before, *old) == foldersBehind(after, dependency)) continue;

        PackageSurvey survey(after, dependency);
        survey.addRequestsInProgram(after);
        warnOfBrokenModules(survey);
        if (survey.requests().empty()) continue;
        auto review = survey.review(requestsOfLocked(before, old));
        if (!review) return std::unexpected(review.error());
        if (review->requests.empty()) continue;
        llvm::errs() << fmt::format("The new version of {} also asks for:\n{}{}", dependency.name, review->requests,
                                    review->advice);
        if (!review->advice.empty()) refused.push_back(dependency.name);
    }
    if (refused.empty()) return {};
    return packages::failure("{} does not allow that for {}, so {} stays as it is", packages::ManifestName,
                             llvm::join(refused, " and "), packages::LockName);
}

} // namespace

packages::Result<void> addPackage(const Options& options) {
    auto added = packages::add(options.added, options.packagePolicy);
    if (!added) return std::unexpected(added.error());
    const Dependency* dependency = dependencyNamed(added->graph, added->name);
    JADE_CHECK(dependency, "the graph has the package that has been added");

    PackageSurvey survey(added->graph, *dependency);
    warnOfBrokenModules(survey);
    if (survey.requests().empty()) {
        if (survey.brokenModules().empty()) llvm::errs() << "It asks for no authority.\n";
        return {};
    }
    auto review = survey.review({});
    if (!review) return std::unexpected(review.error());
    llvm::errs() << fmt::format("It asks for:\n{}{}", review->requests, review->advice);
    return {};
}

packages::Result<void> updatePackages(const Options& options) {
    return packages::update(options.paths, options.packagePolicy, reviewUpdate);
}

} // namespace jade::driver
