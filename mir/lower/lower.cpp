#include "mir/lower/lower.h"

#include "frontend/db/packages.h"
#include "mir/lower/specializer.h"

namespace jade::mir {
namespace {

using Roots = llvm::function_ref<void(Specializer&)>;

/// A debug build assumes every feature, so it is lowered once.
std::unique_ptr<Program> lowerForDebug(CompilerDB& db, Roots addRoots, CompiledCode* compiled) {
    auto program = std::make_unique<Program>(viewOfTypes(db), db.sources, false, Features::all());
    program->hasCycles = true;
    Specializer specializer(db, *program, Specializer::Mode::Whole, compiled);
    addRoots(specializer);
    specializer.lowerAll();
    specializer.completeExternals();
    if (db.diagnostics.errorCount() > 0) return nullptr;
    program->weakTargets.emplace();
    for (const Function& function : program->functions) program->weakTargets->insert_range(function.weakTargets);
    return program;
}

/// A release build assumes no feature. If the program turns out to have one, it is lowered again with that.
std::unique_ptr<Program> lowerForRelease(CompilerDB& db, Roots addRoots) {
    Features assumed;
    while (true) {
        auto program = std::make_unique<Program>(viewOfTypes(db), db.sources, true, assumed);
        Specializer specializer(db, *program);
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
    for (DeclId id : db.decls.ids())
        if (db[id].kind == DeclKind::Constant && db[id].generics.empty() && packageOf(db, id) == RootPackage)
            specializer.constantFor({id}, db[id].range);
}

} // namespace

std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease, CompiledCode* compiled) {
    auto addRoots = [&](Specializer& specializer) { addProgram(db, specializer); };
    return isRelease ? lowerForRelease(db, addRoots) : lowerForDebug(db, addRoots, compiled);
}

bool providesForLibrary(CompilerDB& db) {
    for (DeclId module : db.modules.programModules()) {
        for (DeclId item : db[module].members) {
            TypeId interface = db[item].kind == DeclKind::Provide ? db.signatures.interfaceOf(item) : TypeId();
            if (interface && !db.stableNames.of(interface).namesProgram() &&
                !db.stableNames.of(db.signatures.typeOf(item)).namesProgram())
                return true;
        }
    }
    return false;
}

std::unique_ptr<Program> survey(CompilerDB& db) {
    auto program = std::make_unique<Program>(viewOfTypes(db), db.sources, false, Features());
    Specializer specializer(db, *program, Specializer::Mode::Survey);
    addProgram(db, specializer);
    specializer.lowerAll();
    return db.diagnostics.errorCount() == 0 ? std::move(program) : nullptr;
}

std::unique_ptr<Program> lowerConstantsOf(CompilerDB& db, const Program& surveyed) {
    auto addRoots = [&](Specializer& specializer) {
        specializer.addEntry(false);
        for (const Constant& constant : surveyed.constants)
            if (!db.decls.isLibrary(constant.instance.decl) || !constant.instance.args.empty())
                specializer.constantFor(constant.instance, constant.range);
    };
    return lowerForDebug(db, addRoots, nullptr);
}

} // namespace jade::mir
