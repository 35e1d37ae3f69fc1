// The C libraries that a program calls.
#pragma once

#include "frontend/db/compiler_db.h"
#include "mir/mir.h"
#include "tools/driver/settings.h"

namespace jade::driver {

/// Finds the C libraries that a program's `extern def`s name, for an executable or for this process.
class CLibraries {
public:
    struct Found {
        std::string name;
        std::string path;
    };
    using List = std::vector<Found>;

    CLibraries(const BuildSettings& settings, StringRef programFolder, bool isForLoading);

    /// Reports each library that is missing, and each function that none of them has.
    List resolve(CompilerDB& db, const mir::Program& program) const;
    List resolve(CompilerDB& db, ArrayRef<mir::ForeignFunction> called) const;
    /// Loads the libraries into this process, for the JIT and the interpreter.
    static std::expected<void, std::string> load(const List& libraries);

    /// A text that changes when one of the libraries does. `recall` gives the list back, unless the text is out of
    /// date.
    static std::string describe(const List& libraries);
    std::optional<List> recall(StringRef description) const;

private:
    std::optional<Found> find(StringRef name) const;
    void reportMissing(CompilerDB& db, const Linkage::Library& library, SourceRange range) const;

    const native::Target& target_;
    bool isForLoading_;
    std::vector<std::string> folders_;
};

} // namespace jade::driver
