#include "tools/driver/library_layer.h"

namespace jade::driver {

LibraryLayer::LibraryLayer(ModuleLoader& loader, const LibraryFiles& files, const Mentions& mentions) : db(loader) {
    auto evaluator = bytecode::makeMetaEvaluator(db);
    interpreter = evaluator.get();
    db.meta.evaluator = std::move(evaluator);
    db.mentions = mentions;
    // All modules are loaded, in one order, so that what a program means never depends on which of them it imports.
    isLoaded = db.modules.load("jdl::<library>", {.isLibrary = true}, files.modules);
}

void LibraryLayer::moveSourcesTo(StringRef folder) {
    for (FileId file : db.sources.ids())
        if (StringRef below = db.sources[file].portablePath; below.consume_front("stdlib"))
            db.sources.setPath(file, (folder + below).str());
}

void LibraryLayer::detach() {
    db.modules.replaceLoader(nullptr);
    // Only the names in a program are ever looked for.
    db.mentions = Mentions();
    interpreter->suspend();
    moveSourcesTo("");
}

void LibraryLayer::attach(ModuleLoader& loader, StringRef folder) {
    db.modules.replaceLoader(&loader);
    moveSourcesTo(folder);
}

} // namespace jade::driver
