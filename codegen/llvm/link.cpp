// Linking, by lld within this process.

#include "codegen/llvm/native.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

LLD_HAS_DRIVER(elf)

namespace jade::native {

ArrayRef<StringRef> linkInputs() {
    static constexpr std::array<StringRef, 10> Inputs{"crt1.o", "crti.o",   "crtbeginT.o", "libjade.a", "libm.a",
                                                      "libc.a", "libgcc.a", "libgcc_eh.a", "crtend.o",  "crtn.o"};
    return Inputs;
}

std::expected<std::string, std::string> link(StringRef object, StringRef targetFolder) {
    // lld reads and writes only files.
    llvm::SmallString<128> input;
    llvm::SmallString<128> output;
    std::error_code error = llvm::sys::fs::createTemporaryFile("jadec", "o", input);
    llvm::FileRemover inputRemover(input);
    if (!error) error = llvm::sys::fs::createTemporaryFile("jadec", "", output);
    llvm::FileRemover outputRemover(output);
    if (!error)
        error = llvm::errorToErrorCode(
            llvm::writeToOutput(input, [&](llvm::raw_ostream& out) { return out << object, llvm::Error::success(); }));
    if (error) return std::unexpected("cannot write a temporary file: " + error.message());

    std::vector<std::string> words{
        "ld.lld",      "-static", "--gc-sections",   "--eh-frame-hdr", "--threads=1", "--no-mmap-output-file", "-z",
        "noexecstack", "-o",      output.str().str()};
    for (StringRef name : linkInputs()) {
        if (name == "libjade.a") words.emplace_back(input);
        words.push_back(fmt::format("{}/{}", targetFolder, name));
    }
    std::string complaints;
    llvm::raw_string_ostream out(complaints);
    auto arguments = llvm::to_vector(llvm::map_range(words, [](const std::string& word) { return word.c_str(); }));
    if (lld::lldMain(arguments, out, out, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
        return std::unexpected(StringRef(complaints).trim().str());
    auto executable = llvm::MemoryBuffer::getFile(output);
    if (!executable) return std::unexpected("cannot read a temporary file: " + executable.getError().message());
    return (*executable)->getBuffer().str();
}

} // namespace jade::native
