// Linking, by lld within this process.

#include "codegen/llvm/native.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>

LLD_HAS_DRIVER(elf)

namespace jade::native {
namespace {

/// lld reads and writes only files.
class TemporaryFile {
public:
    std::expected<void, std::string> create(const std::function<llvm::Error(llvm::raw_ostream&)>& write = {}) {
        std::error_code error = llvm::sys::fs::createTemporaryFile("jadec", "o", path_);
        remover_.setFile(path_);
        llvm::sys::RemoveFileOnSignal(path_);
        if (!error && write) {
            llvm::raw_fd_ostream out(path_, error);
            if (!error) error = llvm::errorToErrorCode(write(out));
            out.flush();
            if (!error) error = out.error();
            out.clear_error();
        }
        if (!error) return {};
        llvm::SmallString<128> folder;
        llvm::sys::path::system_temp_directory(true, folder);
        return std::unexpected(fmt::format("cannot write a temporary file in {}: {}", folder.str(), error.message()));
    }
    std::string path() const { return path_.str().str(); }

private:
    llvm::SmallString<128> path_;
    llvm::FileRemover remover_;
};

std::expected<std::string, std::string> runLinker(ArrayRef<std::string> words) {
    TemporaryFile output;
    if (auto created = output.create(); !created) return std::unexpected(created.error());
    std::string path = output.path();
    // A mapped output ends in SIGBUS on a full disk. In LLVM 22, the option that avoids one has the opposite name.
    std::vector arguments{"ld.lld", "--eh-frame-hdr", "--threads=1", "--mmap-output-file",
                          "-z",     "noexecstack",    "-o",          path.c_str()};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    std::string complaints;
    llvm::raw_string_ostream out(complaints);
    if (lld::lldMain(arguments, out, out, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
        return std::unexpected(StringRef(complaints).trim().str());
    auto linked = llvm::MemoryBuffer::getFile(path);
    if (!linked) return std::unexpected("cannot read a temporary file: " + linked.getError().message());
    return (*linked)->getBuffer().str();
}

} // namespace

ArrayRef<StringRef> linkInputs() {
    static constexpr std::array<StringRef, 10> Inputs{"crt1.o", "crti.o",   "crtbeginT.o", "libjade.a", "libm.a",
                                                      "libc.a", "libgcc.a", "libgcc_eh.a", "crtend.o",  "crtn.o"};
    return Inputs;
}

std::expected<std::string, std::string> link(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                             StringRef targetFolder) {
    std::vector<llvm::NewArchiveMember> members;
    for (const std::string& object : objects) members.emplace_back(llvm::MemoryBufferRef(object, "unit.o"));
    TemporaryFile input;
    auto created = input.create([&](llvm::raw_ostream& out) {
        return llvm::writeArchiveToStream(out, members, llvm::SymtabWritingMode::NoSymtab, llvm::object::Archive::K_GNU,
                                          true, false);
    });
    if (!created) return std::unexpected(created.error());
    std::vector<std::string> words{"-static", "--gc-sections", "-O0"};
    for (StringRef name : linkInputs()) {
        if (name == "libjade.a") words.insert(words.end(), {"--whole-archive", input.path(), "--no-whole-archive"});
        if (name == "libm.a") llvm::append_range(words, archives);
        words.push_back(fmt::format("{}/{}", targetFolder, name));
    }
    return runLinker(words);
}

std::expected<std::string, std::string> linkShared(ArrayRef<std::string> archives) {
    std::vector<std::string> words{"-shared", "-Bsymbolic", "--whole-archive"};
    llvm::append_range(words, archives);
    return runLinker(words);
}

} // namespace jade::native
