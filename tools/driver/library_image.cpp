#include "tools/driver/library_image.h"

#include "frontend/frozen/preparation.h"
#include "tools/driver/cache.h"
#include "tools/driver/file_loader.h"
#include "tools/driver/image_file.h"
#include "tools/driver/image_heap.h"
#include "tools/driver/trial.h"

#include <csignal>
#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <sys/file.h>
#include <unistd.h>

namespace jade::driver {
namespace {

/// Each attempt finds more of the jobs that have to be left out. The library needs a few.
constexpr unsigned MostAttempts = 12;

size_t entriesIn(StringRef folder) {
    size_t count = 0;
    std::error_code error;
    for (llvm::sys::fs::directory_iterator entry(folder, error, false), end; entry != end && !error;
         entry.increment(error))
        ++count;
    return count;
}

/// Whether all that a detached layer owns lies in the image heap. Anything else would be missing in the next process.
/// The layer's destructor knows what it owns, so this runs that in a forked process, and watches what it gives back.
bool ownsOnlyImageMemory(LibraryLayer* layer) {
    auto resources = [] {
        return std::tuple(image_heap::foreignBlocksFreed(), entriesIn("/proc/self/fd"),
                          entriesIn("/proc/self/map_files"));
    };
    auto destroy = [&] {
        auto before = resources();
        delete layer;
        return TrialResult{resources() == before};
    };
    return Trial().run(destroy).isSound;
}

class ImageMaker {
public:
    explicit ImageMaker(const LibraryFiles& files) : files_(files) {
        CacheKey key;
        key.add(files.fingerprint);
        key_ = key.text();
    }

    std::optional<ImageFile> find() const { return ImageFile::open(path_, key_); }

    /// Makes the file, unless another process has made it meanwhile.
    std::optional<ImageFile> make() {
        if (access(folder_.c_str(), W_OK) != 0) return std::nullopt;
        Descriptor lock(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (llvm::sys::RetryAfterSignal(-1, flock, lock.number(), LOCK_EX) != 0) return std::nullopt;
        if (auto made = find()) return made;

        if (!fillInChildProcess()) ImageFile::write(path_, key_, nullptr, 0);
        return find();
    }

private:
    /// False if there can be no image for this key, so that later runs need not try.
    bool fillInChildProcess() {
        for (unsigned attempt = 0; attempt < MostAttempts; ++attempt) {
            TrialResult result = Trial().run([&] { return fillAndWrite(); });
            // A process that could not start or was killed says nothing about the library.
            if (!result.isSound)
                return !result.text.empty() ||
                       llvm::is_contained({SIGKILL, SIGTERM, SIGINT, SIGHUP}, result.crashSignal);
            if (result.text.empty()) return true;
            for (StringRef name : llvm::split(result.text, '\n')) leftOut_.insert(name.str());
        }
        return false;
    }

    /// Runs in a forked process. The result is sound unless the library is faulty, and lists the further jobs to leave
    /// out. If it lists none, the file has been written, as far as the system has allowed that.
    TrialResult fillAndWrite() const {
        // If the compiler crashes here, the session goes on without an image, and reports what it runs into itself.
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        if (!image_heap::reserve()) return {true};
        image_heap::isFilling = true;
        // The layer gets only arguments that lie in the image heap, so it cannot keep a pointer to another heap.
        LibraryFiles files = files_;
        FileLoader loader(folder_);
        auto* layer = new LibraryLayer(loader, files);
        std::set<std::string> spoilers = prepare(*layer);
        if (!spoilers.empty()) return {true, llvm::join(spoilers, "\n")};
        layer->detach();

        // Somebody may have saved a file of the library since the key was made.
        if (LibraryFiles::scan().fingerprint != files_.fingerprint) return {true};
        if (!layer->db.diagnostics.sorted().empty() || !ownsOnlyImageMemory(layer)) return {false};
        ImageFile::write(path_, key_, layer, image_heap::seal());
        return {true};
    }

    /// Gives the names of the jobs that should have been left out.
    std::set<std::string> prepare(LibraryLayer& layer) const {
        if (!layer.isLoaded) return {};
        Preparation preparation(layer.db, leftOut_);
        preparation.checkDeclarations();
        if (preparation.spoilers().empty() && layer.db.diagnostics.sorted().empty())
            layer.interpreter->compileAhead(preparation.functionsForMetaCode(), preparation);
        return preparation.spoilers();
    }

    const LibraryFiles& files_;
    std::string folder_ = libraryFolder();
    std::string path_ = within(folder_, "library.image");
    std::string key_;
    std::set<std::string> leftOut_;
};

} // namespace

void DestroyLayer::operator()(LibraryLayer* layer) const {
    if (!image_heap::contains(layer)) return delete layer;
    // The destructor frees what the program has added, which is in the ordinary heap.
    std::destroy_at(layer);
    image_heap::unmap();
}

std::expected<OwnedLayer, NoImage> mapLibraryImage(const LibraryFiles& files) {
    // Under `ulimit -v`, the program needs the addresses that the image heap would take.
    bool hasRoom = rt::addressSpace() / 16 >= image_heap::Bytes;
    if (&image_heap::IsSupported == nullptr || !hasRoom || files.modules.empty())
        return std::unexpected(NoImage::Unavailable);

    ImageMaker maker(files);
    std::optional<ImageFile> file = maker.find();
    if (!file) file = maker.make();
    if (file && !file->hasRoot()) return std::unexpected(NoImage::FaultyLibrary);
    void* root = file ? file->map() : nullptr;
    if (!root) return std::unexpected(NoImage::Unavailable);
    return OwnedLayer(static_cast<LibraryLayer*>(root));
}

} // namespace jade::driver
