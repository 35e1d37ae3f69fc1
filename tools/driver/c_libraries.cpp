#include "tools/driver/c_libraries.h"

#include "codegen/llvm/native.h"
#include "tools/system/files.h"

#include <dlfcn.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Object/Archive.h>
#include <llvm/Support/FileSystem.h>
#include <sys/mman.h>
#include <unistd.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

/// Every program is linked with the C library, which includes these.
bool isPartOfLibc(StringRef name) { return llvm::is_contained({"c", "m", "dl", "pthread", "rt", "util"}, name); }

bool isElf(const std::string& path) {
    auto start = llvm::MemoryBuffer::getFileSlice(path, 4, 0);
    return start && (*start)->getBuffer() == "\177ELF";
}

void forEachSymbol(const std::string& path, llvm::function_ref<void(StringRef)> visit) {
    auto bytes = llvm::MemoryBuffer::getFile(path, false, false);
    if (!bytes) return;
    auto archive = llvm::object::Archive::create(**bytes);
    if (!archive) return llvm::consumeError(archive.takeError());
    for (const llvm::object::Archive::Symbol& symbol : (*archive)->symbols()) visit(symbol.getName());
}

std::expected<void, std::string> openShared(const std::string& path) {
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) return {};
    return std::unexpected(dlerror()); // NOLINT(concurrency-mt-unsafe): it is per thread
}

} // namespace

CLibraries::CLibraries(const BuildSettings& settings, StringRef programFolder, bool isForLoading)
    : target_(*settings.code.target), isForLoading_(isForLoading), folders_(settings.libraryFolders) {
    bool isHost = &target_ == &native::hostTarget();
    auto add = [&](StringRef folder, bool fits = true) {
        if (fits && !folder.empty()) folders_.push_back(folder.str());
    };
    add(fmt::format("{}/lib/{}", programFolder, target_.triple));
    add(fmt::format("{}/lib", programFolder), isHost);
    if (const char* variable = std::getenv("LIBRARY_PATH"))
        for (StringRef folder : llvm::split(variable, ':')) add(folder, isHost);
    add(targetFolder(target_.triple), !isForLoading);
    add("/usr/local/lib", isHost);
    for (StringRef pattern : {"/usr/local/lib/{}", "/usr/lib/{}", "/usr/{}/lib"})
        add(fmt::format(fmt::runtime(pattern.str()), target_.triple));
    for (StringRef folder : {"/usr/lib64", "/usr/lib"}) add(folder, isHost);
    // The toolchain's own archives come last for loading, since an archive first has to be linked, which takes time.
    add(targetFolder(target_.triple), isForLoading);
}

std::optional<CLibraries::Found> CLibraries::find(StringRef name) const {
    for (const std::string& folder : folders_) {
        std::string stem = fmt::format("{}/lib{}", folder, name);
        if (isForLoading_ && isElf(stem + ".so")) return Found{name.str(), stem + ".so"};
        if (fs::is_regular_file(stem + ".a")) return Found{name.str(), stem + ".a"};
    }
    return std::nullopt;
}

void CLibraries::reportMissing(CompilerDB& db, const Linkage::Library& library, SourceRange range) const {
    std::string package = library.package.empty() ? fmt::format("lib{}-dev", library.name) : library.package.str();
    bool isHost = &target_ == &native::hostTarget();
    Diagnostic& error = db.report(Diag::MissingLibrary, range, library.name, target_.triple);
    error.note("executables are static, so it needs lib{}.a", library.name);
    error.fix("install the package {}{}{}, or name the library's folder with `-L`",
              library.package.empty() ? "that has it, on Debian probably " : "", package,
              isHost ? "" : fmt::format(":{0} (after `dpkg --add-architecture {0}`)", target_.debianName));
}

CLibraries::List CLibraries::resolve(CompilerDB& db, const mir::Program& program) const {
    std::vector<mir::ForeignFunction> called;
    for (size_t index : program.calledForeignFunctions()) called.push_back(program.foreignFunctions[index]);
    return resolve(db, called);
}

CLibraries::List CLibraries::resolve(CompilerDB& db, ArrayRef<mir::ForeignFunction> called) const {
    List libraries;
    llvm::StringSet<> names;
    llvm::StringSet<> missing;
    for (const mir::ForeignFunction& function : called) {
        missing.insert(function.linkage.symbol);
        for (const Linkage::Library& library : function.linkage.libraries) {
            if (isPartOfLibc(library.name) || !names.insert(library.name).second) continue;
            if (auto found = find(library.name))
                libraries.push_back(std::move(*found));
            else
                reportMissing(db, library, function.use);
        }
    }
    if (called.empty() || db.diagnostics.errorCount() > 0) return libraries;

    if (!isForLoading_) {
        auto markAsFound = [&](StringRef symbol) { missing.erase(symbol); };
        for (const Found& library : libraries) forEachSymbol(library.path, markAsFound);
        for (StringRef own : {"/libc.a", "/libm.a"})
            forEachSymbol(targetFolder(target_.triple) + own.str(), markAsFound);
    } else if (auto loaded = load(libraries); !loaded) {
        db.report(Diag::UnusableLibrary, called[0].use, loaded.error());
        return libraries;
    }
    for (const mir::ForeignFunction& function : called) {
        const Linkage& linkage = function.linkage;
        if (isForLoading_ ? !dlsym(RTLD_DEFAULT, linkage.symbol.str().c_str()) : missing.contains(linkage.symbol))
            db.report(Diag::MissingSymbol, function.use, linkage.libraries[0].name, linkage.symbol)
                .note("a macro or an inline function in a C header is not in the library")
                .fix("if its name in C is another, write `Link(\"{}\", symbol: \"NAME\")`", linkage.libraries[0].name);
    }
    return libraries;
}

std::expected<void, std::string> CLibraries::load(const List& libraries) {
    std::vector<std::string> archives;
    // A library is named after the libraries that need it, so loading goes backward.
    for (const Found& library : llvm::reverse(libraries)) {
        if (StringRef(library.path).ends_with(".a"))
            archives.push_back(library.path);
        else if (auto opened = openShared(library.path); !opened)
            return opened;
    }
    if (archives.empty()) return {};
    auto shared = native::linkShared(archives);
    if (!shared) return std::unexpected(shared.error());
    // The file stays open, so that no later library gets the same path.
    int file = memfd_create("libraries", MFD_CLOEXEC);
    if (file < 0 || write(file, shared->data(), shared->size()) != std::ssize(*shared))
        return std::unexpected(llvm::errnoAsErrorCode().message());
    return openShared(fmt::format("/proc/self/fd/{}", file));
}

std::string CLibraries::describe(const List& libraries) {
    return joined(libraries, "", [](const Found& found) {
        return fmt::format("{} {} {}\n", found.name, versionOf(found.path), found.path);
    });
}

std::optional<CLibraries::List> CLibraries::recall(StringRef description) const {
    List libraries;
    for (StringRef line : llvm::split(description, '\n'))
        if (auto found = line.empty() ? std::nullopt : find(line.split(' ').first)) libraries.push_back(*found);
    return describe(libraries) == description ? std::optional(libraries) : std::nullopt;
}

} // namespace jade::driver
