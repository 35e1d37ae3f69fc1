#include "tools/driver/debug_link.h"

#include "codegen/llvm/native.h"
#include "tools/system/files.h"

namespace jade::driver {
namespace {

void addFile(CacheKey& key, const std::string& path) {
    key.add(path);
    key.add(versionOf(path));
}

std::expected<Descriptor, std::string> prelinkedFor(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                                    StringRef targetFolder, Cache& cache) {
    std::vector<std::string> symbols = native::symbolsFromC(objects);
    CacheKey key;
    key.add("prelinked " + llvm::join(symbols, " "));
    for (const std::string& archive : archives) addFile(key, archive);
    for (StringRef name : native::linkInputs()) addFile(key, within(targetFolder, name));
    std::string name = key.text();
    if (auto cached = cache.open(name)) return std::move(*cached);

    auto prelinked = native::prelink(symbols, archives, targetFolder);
    if (!prelinked) return std::unexpected(prelinked.error());
    cache.store(name, *prelinked);
    return fileInMemory(*prelinked);
}

} // namespace

std::expected<std::string, std::string> linkDebugBuild(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                                       StringRef targetFolder, Cache cache, Progress& progress) {
    // The C library alone is linked quickly.
    if (archives.empty()) return native::link(objects, archives, targetFolder);

    if (auto prelinked = prelinkedFor(objects, archives, targetFolder, cache)) {
        if (auto linked = native::linkPrelinked(objects, prelinked->number(), targetFolder)) {
            progress.remark("with prelinked C libraries");
            return linked;
        }
    }
    // A plain link leaves out more dead code, which may be what has failed. Otherwise, its error names the archives.
    return native::link(objects, archives, targetFolder);
}

} // namespace jade::driver
