#include "mir/lower/lower.h"

#include "frontend/db/packages.h"
#include "mir/lower/specializer.h"

namespace jade::mir {
namespace {

/// If the program turns out to have a feature, it is lowered again with that.
std::unique_ptr<Program> lowerFrom(CompilerDB& db, bool isRelease, llvm::function_ref<void(Specializer&)> addRoots) {
    Features assumed;
    while (true) {
        auto program = std::make_unique<Program>(db, isRelease, assumed);
        Specializer specializer(*program);
        addRoots(specializer);
        specializer.lowerAll();
        if (db.diagnostics.errorCount() > 0) return nullptr;
        Features& found = specializer.found;
        // A shared handler is known by its weak handle, which is never used again.
        if (found.hasHandlerIdentities) found.observers.weakTargets.insert_range(specializer.sharedHandlers);
        if (assumed.covers(found)) {
            specializer.settleCycles();
            return program;
        }
        assumed.add(found);
    }
}

void addProgram(CompilerDB& db, Specializer& specializer) {
    specializer.addEntry(true);
    // The program's constants are computed for their errors. Those of a dependency only if the program uses them.
    for (DeclId id : db.decls())
        if (db[id].kind == DeclKind::Constant && db[id].generics.empty() && packageOf(db, id) == RootPackage)
            specializer.constantFor({id}, db[id].range);
}

} // namespace

std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease) {
    return lowerFrom(db, isRelease, [&](Specializer& specializer) { addProgram(db, specializer); });
}

std::unique_ptr<Program> survey(CompilerDB& db) {
    auto program = std::make_unique<Program>(db, false, Features());
    Specializer specializer(*program, Specializer::Mode::Survey);
    addProgram(db, specializer);
    specializer.lowerAll();
    return db.diagnostics.errorCount() == 0 ? std::move(program) : nullptr;
}

std::unique_ptr<Program> lowerConstantsOf(const Program& surveyed) {
    CompilerDB& db = surveyed.db;
    return lowerFrom(db, false, [&](Specializer& specializer) {
        specializer.addEntry(false);
        for (const Constant& constant : surveyed.constants)
            if (!db.isLibrary(constant.instance.decl) || !constant.instance.args.empty())
                specializer.constantFor(constant.instance, constant.range);
    });
}

} // namespace jade::mir
