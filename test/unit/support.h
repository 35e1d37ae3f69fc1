#pragma once

#include "frontend/check/checks.h"
#include "mir/lower/lower.h"
#include "mir/passes/passes.h"
#include "tools/driver/file_loader.h"

#include "codegen/bytecode/meta_machine.h"
#include <gtest/gtest.h>

namespace jade::test {

/// A program of one file, checked and lowered against the real standard library.
struct Lowered {
    explicit Lowered(const std::string& source) : db(loader) {
        db.meta.evaluator = bytecode::makeMetaEvaluator(db);
        EXPECT_TRUE(db.modules.load("app::main", {"main.jdl", "main.jdl", source}));
        checkProgram(db, false);
        if (db.diagnostics.errorCount() == 0) program = mir::lower(db, false);
    }

    void runPasses() const {
        mir::runPasses(*program, [](StringRef /*pass*/, llvm::function_ref<void()> run) { run(); });
    }
    mir::Function& function(StringRef name) const {
        return *llvm::find_if(program->functions, [&](const mir::Function& other) { return other.name == name; });
    }
    TypeId type(StringRef name) { return db.signatures.typeOf(db.names.lookup(db.modules.entryModule(), name)); }

    driver::FileLoader loader{"."};
    CompilerDB db;
    std::unique_ptr<mir::Program> program;
};

} // namespace jade::test
