// Linking, by lld within this process.

#include "codegen/llvm/native.h"

#include <fcntl.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/Errno.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace jade::native {
namespace {

/// The most that Linux allows by default.
constexpr int PipeBytes = 1 << 20;

/// lld reads and writes only files. It is given descriptors instead, by their paths in /proc, so that nothing goes
/// through the disk, and nothing is left behind.
class OpenFile {
public:
    explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() { close(descriptor_); }

    int descriptor() const { return descriptor_; }
    std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

private:
    int descriptor_;
};

/// Gives the bytes of the output, or what has gone wrong.
std::expected<std::string, std::string> runLinker(ArrayRef<std::string> words) {
    std::array ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::unexpected(llvm::errnoAsErrorCode().message());
    OpenFile readingEnd(ends[0]);
    std::optional<OpenFile> writingEnd(std::in_place, ends[1]);
    fcntl(ends[1], F_SETPIPE_SZ, PipeBytes);

    std::string output;
    std::jthread reader([&] {
        std::vector<char> part(PipeBytes);
        for (ssize_t size = 0; (size = llvm::sys::RetryAfterSignal(-1, read, ends[0], part.data(), part.size())) > 0;)
            output.append(part.data(), size);
    });

    std::string outputPath = writingEnd->path();
    std::vector arguments{"ld.lld", "--eh-frame-hdr", "--threads=1", "-z", "noexecstack", "-o", outputPath.c_str()};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    std::string complaints;
    llvm::raw_string_ostream out(complaints);
    int status = lld::lldMain(arguments, out, out, {{lld::Gnu, &lld::elf::link}}).retCode;

    writingEnd.reset();
    reader.join();
    if (status != 0) return std::unexpected(StringRef(complaints).trim().str());
    return output;
}

std::error_code writeArchive(const OpenFile& file, ArrayRef<std::string> objects) {
    if (file.descriptor() < 0) return llvm::errnoAsErrorCode();
    std::vector<llvm::NewArchiveMember> members;
    for (const std::string& object : objects) members.emplace_back(llvm::MemoryBufferRef(object, "unit.o"));

    llvm::raw_fd_ostream out(file.descriptor(), false);
    std::error_code error = llvm::errorToErrorCode(llvm::writeArchiveToStream(
        out, members, llvm::SymtabWritingMode::NoSymtab, llvm::object::Archive::K_GNU, true, false));
    out.flush();
    if (!error) error = out.error();
    out.clear_error();
    return error;
}

} // namespace

ArrayRef<StringRef> linkInputs() {
    static constexpr std::array<StringRef, 10> Inputs{"crt1.o", "crti.o",   "crtbeginT.o", "libjade.a", "libm.a",
                                                      "libc.a", "libgcc.a", "libgcc_eh.a", "crtend.o",  "crtn.o"};
    return Inputs;
}

std::expected<std::string, std::string> link(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                             StringRef targetFolder) {
    OpenFile units(memfd_create("units", MFD_CLOEXEC));
    if (std::error_code error = writeArchive(units, objects)) return std::unexpected(error.message());

    std::vector<std::string> words{"-static", "--gc-sections", "-O0"};
    for (StringRef name : linkInputs()) {
        if (name == "libjade.a") words.insert(words.end(), {"--whole-archive", units.path(), "--no-whole-archive"});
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
