// Finds out what a package asks for, before any program uses it.
//
// It checks a made-up program that imports each of the package's modules, and hands the declarations to
// stdlib/jade/contexts/survey.jdl. As in any build, only the package's meta code runs.
#pragma once

#include "tools/driver/file_loader.h"
#include "tools/driver/session.h"

namespace jade::driver {

/// The package that asks, the verb and the subject of the entry that would allow it, and what it is for.
using PackageRequest = std::array<std::string, 4>;

class PackageSurvey {
public:
    struct Review {
        /// A line for each request.
        std::string requests;
        /// How to allow them. Empty if the manifest does so already.
        std::string advice;
    };

    /// `dependency` is one of the program's own.
    PackageSurvey(const packages::Graph& graph, const Dependency& dependency);

    /// Adds what the package asks for within the `Main` of the program in the working folder, where that compiles with
    /// the graph. The program's values and type arguments can bring about requests that the defaults do not.
    void addRequestsInProgram(packages::Graph graph);

    const std::vector<PackageRequest>& requests() const { return requests_; }
    /// The modules that have errors. No program can import them.
    ArrayRef<std::string> brokenModules() const { return brokenModules_; }
    /// Judges the requests that go beyond those of an earlier version.
    packages::Result<Review> review(ArrayRef<PackageRequest> earlier);

private:
    /// Null after an error in the modules.
    std::unique_ptr<Session> checked(ArrayRef<std::string> modules);
    /// False after an error in the modules.
    bool addRequestsIn(ArrayRef<std::string> modules);
    void addRequestsOfType(CompilerDB& db, DeclId type, ArrayRef<DeclId> offered);
    void addRequests(CompilerDB& db, ValueId list);

    FileLoader loader_;
    const Dependency& dependency_;
    std::vector<PackageRequest> requests_;
    std::vector<std::string> brokenModules_;
};

} // namespace jade::driver
