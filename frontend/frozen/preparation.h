// Does in advance the work on the standard library that is the same for every program.
//
// Some of that work turns out to depend on the program: the test runner, for one, lists the program's blueprints. A
// CompilerDB cannot take an answer back, so the work is divided into named *jobs*. A preparation notes the jobs that
// must not be done in advance, and its caller starts again with a new CompilerDB and leaves those jobs out.
#pragma once

#include "frontend/db/compiler_db.h"

#include <set>

namespace jade {

class Preparation {
public:
    /// `db` holds the whole library and no program. `leftOut` are the names of the jobs not to do.
    Preparation(CompilerDB& db, const std::set<std::string>& leftOut);
    Preparation(const Preparation&) = delete;
    Preparation& operator=(const Preparation&) = delete;
    ~Preparation();

    /// Checks each declaration as a job. Diagnostics stay in the CompilerDB, since they are faults of the library.
    void checkDeclarations();
    /// The functions of the library that the meta code of a program is likely to call.
    std::vector<Instance> functionsForMetaCode();
    /// Does a job that only saves time. If it reports a diagnostic, it has to be left out as well.
    void tryAhead(const std::string& name, llvm::function_ref<void()> job);

    /// The jobs that were done, but must not be. The CompilerDB is only fit for programs if there is none.
    const std::set<std::string>& spoilers() const { return spoilers_; }

private:
    void run(const std::string& name, llvm::function_ref<void()> job);
    std::string nameOfCheck(DeclId decl) const;

    CompilerDB& db_;
    const std::set<std::string>& leftOut_;
    std::set<std::string> spoilers_;
};

} // namespace jade
