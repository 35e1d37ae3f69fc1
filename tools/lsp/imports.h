#pragma once

#include "tools/lsp/analysis.h"

namespace jade::lsp {

/// A name that one more import would bring into a module.
struct Importable {
    std::string name;
    /// The module's path, as an import writes it.
    std::string module;
    /// Whether the name is the module's own, and not one that it exports.
    bool isModule = false;

    std::string statement() const;
    /// Adds the name to an import from the same module if there is one, and else the statement.
    Edit editOf(const CompilerDB& db, DeclId importer) const;
};

/// All such names in the dependencies, the program's own modules and the standard library. The modules are only parsed.
std::vector<Importable> importablesFor(Analysis& analysis, DeclId importer);

} // namespace jade::lsp
