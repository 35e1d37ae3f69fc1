// The dependencies between packages.

#include "frontend/db/packages.h"

#include <set>

namespace jade {

std::vector<Dependency> packagesBelow(const ModuleLoader& loader, StringRef package) {
    auto direct = [&](StringRef of) {
        return loader.dependenciesOf(of == RootPackage ? "" : of).value_or(ArrayRef<Dependency>());
    };
    std::vector<Dependency> found = direct(package).vec();
    std::set<std::string> expanded;
    for (size_t index = 0; index < found.size(); ++index)
        if (expanded.insert(found[index].package).second) llvm::append_range(found, direct(found[index].package));
    return found;
}

} // namespace jade
