// The interface through which the front end gets source files and learns about packages.
//
// The front end does no I/O of its own. The driver implements this interface over the file system, and tests implement
// it over strings.
#pragma once

#include "frontend/base/source.h"

#include <expected>
#include <string>

namespace jade {

/// Whether a module path is the standard library's. The paths of the program start with `app::`, and those of a
/// dependency with the name of its package.
inline bool isStandardModule(StringRef path) {
    return path.starts_with("jade::") || path.starts_with("jdl::") || !path.contains(':');
}

/// What a manifest allows a dependency to ask for. The front end only hands it to the library, which judges requests.
struct AllowList {
    /// `csv: read data` has the package `csv`, the verb `read` and the subject `data`. Only the verb is never empty.
    struct Entry {
        std::string package, verb, subject;
    };

    std::vector<Entry> entries;
    /// For an error that shows a longer list: how to edit the manifest, and what stands around `allow = [...]` there.
    std::string instruction, textBefore, textAfter;
    /// `jadec describe` only warns of what the list lacks, so that one can look at a request before allowing it.
    bool isEnforced = true;
};

/// A package that another package may import.
struct Dependency {
    /// The first name in an import of this package.
    std::string name;
    /// The first name in the paths of its modules. It equals `name` unless two packages of the program share a name.
    std::string package;
    std::string folder;
    AllowList allowList;
};

class ModuleLoader {
public:
    virtual ~ModuleLoader() = default;
    /// The file of a module such as `app::store::users`, or why there is none.
    virtual std::expected<SourceFile, std::string> load(StringRef modulePath) = 0;
    virtual bool exists(StringRef modulePath) const = 0;
    /// The direct dependencies of a package, or why they are not known. An empty name stands for the program.
    virtual std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const = 0;
    /// The sorted names of the modules and folders directly within a namespace, such as `app` or `jdl::http`.
    virtual std::vector<std::string> namesWithin(StringRef /*space*/) const { return {}; }
    /// The absolute path of the folder of `app::`, without symbolic links. Empty if there is none.
    virtual std::string realProgramFolder() const { return ""; }
};

} // namespace jade
