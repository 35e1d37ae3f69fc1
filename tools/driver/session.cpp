#include "tools/driver/session.h"

#include "frontend/check/checks.h"
#include "tools/driver/image_heap.h"

namespace jade::driver {

Session::Session(ModuleLoader& loader, Roots roots, SessionOptions options)
    : loader_(loader), roots_(std::move(roots)), options_(std::move(options)) {
    const char* refusal = std::getenv("JADE_NO_LIBRARY_IMAGE");
    load(options_.mayUseImage && !(refusal && *refusal != '\0'));
}

bool Session::usesImage() const { return image_heap::contains(library_.get()); }

void Session::load(bool mayUseImage) {
    library_.reset();
    auto mapped = mayUseImage ? mapLibraryImage(files_) : std::unexpected(NoImage::Unavailable);
    if (mapped) {
        library_ = std::move(*mapped);
        library_->attach(loader_, options_.libraryFolder);
        db().mentions = options_.mentions;
    } else {
        library_.reset(new LibraryLayer(loader_, files_, options_.mentions));
        hasFaultyLibrary_ = mapped.error() == NoImage::FaultyLibrary;
    }
    firstOfProgram_ = DeclId(db().decls.size());
    isLoaded_ = library_->isLoaded && db().modules.load(roots_.entryModule, roots_.entry, roots_.tests);
}

void Session::check(bool withLibrary) {
    if (!isLoaded_) return;
    withLibrary &= hasFaultyLibrary_;
    checkProgram(db(), withLibrary, withLibrary ? DeclId(0) : firstOfProgram_);
    if (!db().libraryReads.missesProvide(db(), firstOfProgram_)) return;

    // The image holds an answer that is wrong for this program, so the library's part is worked out again.
    load(false);
    check();
}

} // namespace jade::driver
