#include "tools/driver/session.h"

#include "codegen/bytecode/meta_machine.h"

namespace jade::driver {

Session::Session(ModuleLoader& loader, Roots roots, const Mentions& mentions)
    : db_(std::make_unique<CompilerDB>(loader)) {
    db_->meta.evaluator = bytecode::makeMetaEvaluator(*db_);
    db_->mentions = mentions;
    isLoaded_ = db_->load(roots.entryModule, std::move(roots.entry), roots.tests);
}

} // namespace jade::driver
