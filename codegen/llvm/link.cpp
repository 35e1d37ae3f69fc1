// Linking, by lld within this process.

#include "codegen/llvm/native.h"

#include <elf.h>
#include <fcntl.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/Errno.h>
#include <set>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace jade::native {
namespace {

/// The most that Linux allows by default.
constexpr int PipeBytes = 1 << 20;
/// Room for most outputs. Only the pages that are written cost anything.
constexpr size_t UsualOutputBytes = size_t{24} << 20;
constexpr StringRef Runtime = "libjade.a";
/// It is part of a prelinked object, which would otherwise take some of its symbols from the C library.
constexpr StringRef StartFile = "crt1.o";

std::string pathOf(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// lld reads and writes only files. It is given descriptors instead, by their paths in /proc, so that nothing goes
/// through the disk, and nothing is left behind.
class OpenFile {
public:
    explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() { close(descriptor_); }

    int descriptor() const { return descriptor_; }
    std::string path() const { return pathOf(descriptor_); }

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
        output.reserve(UsualOutputBytes);
        for (ssize_t size = 1; size > 0;) {
            size_t start = output.size();
            output.resize_and_overwrite(start + PipeBytes, [&](char* bytes, size_t /*room*/) {
                size = llvm::sys::RetryAfterSignal(-1, read, ends[0], bytes + start, PipeBytes);
                return start + std::max<ssize_t>(size, 0);
            });
        }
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

/// The tables of a relocatable ELF object that LLVM or the toolchain has made.
template <typename Entry> ArrayRef<Entry> tableIn(StringRef object, size_t offset, size_t count) {
    JADE_CHECK(offset + count * sizeof(Entry) <= object.size(), "a table lies within its object");
    return {reinterpret_cast<const Entry*>(object.data() + offset), count};
}

ArrayRef<Elf64_Shdr> sectionsOf(StringRef object) {
    const Elf64_Ehdr& header = tableIn<Elf64_Ehdr>(object, 0, 1)[0];
    // With very many sections, the first one holds their number.
    size_t count = header.e_shnum != 0 ? header.e_shnum : tableIn<Elf64_Shdr>(object, header.e_shoff, 1)[0].sh_size;
    return tableIn<Elf64_Shdr>(object, header.e_shoff, count);
}

template <typename Entry> ArrayRef<Entry> entriesOf(StringRef object, const Elf64_Shdr& section) {
    return tableIn<Entry>(object, section.sh_offset, section.sh_size / sizeof(Entry));
}

using SymbolVisitor = llvm::function_ref<void(StringRef name, const Elf64_Sym&)>;

/// Visits the symbols that are not local.
void forEachSymbol(StringRef object, SymbolVisitor visit) {
    ArrayRef<Elf64_Shdr> sections = sectionsOf(object);
    for (const Elf64_Shdr& table : sections)
        if (table.sh_type == SHT_SYMTAB)
            for (const Elf64_Sym& symbol : entriesOf<Elf64_Sym>(object, table).drop_front(table.sh_info))
                visit(object.data() + sections[table.sh_link].sh_offset + symbol.st_name, symbol);
}

/// Visits the symbols of the runtime, and of the start files that are not prelinked.
llvm::Error forEachSymbolOfToolchain(StringRef targetFolder, SymbolVisitor visit) {
    for (StringRef name : linkInputs()) {
        if (name == StartFile || (name.ends_with(".a") && name != Runtime)) continue;
        auto file = llvm::MemoryBuffer::getFile(targetFolder + "/" + name, false, false);
        if (!file) return llvm::errorCodeToError(file.getError());
        if (name != Runtime) {
            forEachSymbol((*file)->getBuffer(), visit);
            continue;
        }
        auto archive = llvm::object::Archive::create(**file);
        if (!archive) return archive.takeError();
        llvm::Error error = llvm::Error::success();
        // A member is copied, since it need not be aligned.
        for (auto member = (*archive)->child_begin(error); member != (*archive)->child_end(); ++member)
            forEachSymbol(llvm::cantFail(member->getBuffer()).str(), visit);
        if (error) return error;
    }
    return llvm::Error::success();
}

/// lld aligns each object's part of `.eh_frame` with zeros, which a later link would take for the end of the section.
/// This makes them part of the record before, where they are instructions that do nothing.
void closeGapsInFrames(std::string& object) {
    namespace endian = llvm::support::endian;
    ArrayRef<Elf64_Shdr> sections = sectionsOf(object);
    uint32_t names = tableIn<Elf64_Ehdr>(object, 0, 1)[0].e_shstrndx;
    if (names == SHN_XINDEX) names = sections[0].sh_link;
    for (const Elf64_Shdr& section : sections) {
        if (StringRef(&object[sections[names].sh_offset + section.sh_name]) != ".eh_frame") continue;
        char* previous = nullptr;
        for (size_t offset = 0; offset + sizeof(uint32_t) <= section.sh_size;) {
            char* record = &object[section.sh_offset + offset];
            uint32_t length = endian::read32le(record);
            if (length != 0)
                previous = record;
            else if (previous)
                endian::write32le(previous, endian::read32le(previous) + sizeof length);
            offset += sizeof length + length;
        }
    }
}

bool isThreadLocal(const Elf64_Rela& relocation) {
    return ELF64_R_TYPE(relocation.r_info) == R_X86_64_TLSGD || ELF64_R_TYPE(relocation.r_info) == R_X86_64_TLSLD;
}

/// Most relocations of a prelinked object are calls within one section. On x86-64, this fills those in and removes
/// them, so that no later link has to look at them.
void resolveInnerCalls(std::string& object) {
    if (tableIn<Elf64_Ehdr>(object, 0, 1)[0].e_machine != EM_X86_64) return;
    ArrayRef<Elf64_Shdr> sections = sectionsOf(object);
    for (const Elf64_Shdr& table : sections) {
        if (table.sh_type != SHT_RELA || table.sh_info >= SHN_LORESERVE) continue;
        const Elf64_Shdr& code = sections[table.sh_info];
        if ((code.sh_flags & SHF_EXECINSTR) == 0) continue;
        ArrayRef<Elf64_Sym> symbols = entriesOf<Elf64_Sym>(object, sections[table.sh_link]);

        uint64_t keptBytes = 0;
        for (Elf64_Rela relocation : entriesOf<Elf64_Rela>(object, table)) {
            const Elf64_Sym& target = symbols[ELF64_R_SYM(relocation.r_info)];
            // The linker may rewrite a call of `__tls_get_addr` together with the relocation before it.
            bool isCall =
                ELF64_R_TYPE(relocation.r_info) == R_X86_64_PLT32 && ELF64_ST_TYPE(target.st_info) == STT_FUNC &&
                ELF64_ST_BIND(target.st_info) != STB_WEAK &&
                (keptBytes == 0 ||
                 !isThreadLocal(tableIn<Elf64_Rela>(object, table.sh_offset + keptBytes - sizeof relocation, 1)[0]));
            if (isCall && target.st_shndx == table.sh_info) {
                llvm::support::endian::write32le(&object[code.sh_offset + relocation.r_offset],
                                                 target.st_value + relocation.r_addend - relocation.r_offset);
            } else {
                std::memcpy(&object[table.sh_offset + keptBytes], &relocation, sizeof relocation);
                keptBytes += sizeof relocation;
            }
        }
        llvm::support::endian::write64le(&object[reinterpret_cast<const char*>(&table.sh_size) - object.data()],
                                         keptBytes);
    }
}

/// Links the objects and the runtime. `libraries` are the words for all that comes from C.
std::expected<std::string, std::string> linkWith(ArrayRef<std::string> objects, ArrayRef<std::string> libraries,
                                                 StringRef targetFolder, bool isPrelinked) {
    OpenFile units(memfd_create("units", MFD_CLOEXEC));
    if (std::error_code error = writeArchive(units, objects)) return std::unexpected(error.message());

    std::vector<std::string> words{"-static", "--gc-sections", "-O0"};
    for (StringRef name : linkInputs()) {
        if (name == StartFile && isPrelinked) continue;
        if (name == Runtime) words.insert(words.end(), {"--whole-archive", units.path(), "--no-whole-archive"});
        if (name == Runtime || !name.ends_with(".a")) words.push_back(fmt::format("{}/{}", targetFolder, name));
        if (name == Runtime) llvm::append_range(words, libraries);
    }
    return runLinker(words);
}

/// The archives, followed by the C library and the C compiler's own.
std::vector<std::string> withSystemArchives(ArrayRef<std::string> archives, StringRef targetFolder) {
    std::vector<std::string> all = archives;
    for (StringRef name : linkInputs())
        if (name.ends_with(".a") && name != Runtime) all.push_back(fmt::format("{}/{}", targetFolder, name));
    return all;
}

} // namespace

ArrayRef<StringRef> linkInputs() {
    static constexpr std::array<StringRef, 10> Inputs{StartFile, "crti.o",   "crtbeginT.o", Runtime,    "libm.a",
                                                      "libc.a",  "libgcc.a", "libgcc_eh.a", "crtend.o", "crtn.o"};
    return Inputs;
}

std::expected<std::string, std::string> link(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                             StringRef targetFolder) {
    return linkWith(objects, withSystemArchives(archives, targetFolder), targetFolder, false);
}

std::vector<std::string> symbolsFromC(ArrayRef<std::string> objects) {
    DenseSet<StringRef> defined;
    DenseSet<StringRef> used;
    for (const std::string& object : objects)
        forEachSymbol(object, [&](StringRef name, const Elf64_Sym& symbol) {
            (symbol.st_shndx == SHN_UNDEF ? used : defined).insert(name);
        });
    defined.insert_range(runtimeFunctions());
    std::vector<std::string> symbols;
    for (StringRef name : used)
        if (!defined.contains(name)) symbols.push_back(name.str());
    llvm::sort(symbols);
    return symbols;
}

std::expected<std::string, std::string> prelink(ArrayRef<std::string> symbols, ArrayRef<std::string> archives,
                                                StringRef targetFolder) {
    std::set<std::string> needs(symbols.begin(), symbols.end());
    std::set<std::string, std::less<>> defined;
    llvm::Error error = forEachSymbolOfToolchain(targetFolder, [&](StringRef name, const Elf64_Sym& symbol) {
        if (symbol.st_shndx != SHN_UNDEF)
            defined.insert(name.str());
        else if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK)
            needs.insert(name.str());
    });
    if (error) return std::unexpected(llvm::toString(std::move(error)));

    std::vector<std::string> words{"--relocatable", "-O0", fmt::format("{}/{}", targetFolder, StartFile)};
    for (const std::string& name : needs) words.insert(words.end(), {"--undefined", name});
    llvm::append_range(words, withSystemArchives(archives, targetFolder));
    auto object = runLinker(words);
    if (!object) return object;

    // The C library has its own `__dso_handle`, for example, which has to give way to that of a start file.
    forEachSymbol(*object, [&](StringRef name, const Elf64_Sym& symbol) {
        if (symbol.st_shndx != SHN_UNDEF && defined.contains(std::string_view(name)))
            (*object)[reinterpret_cast<const char*>(&symbol.st_info) - object->data()] =
                ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    });
    closeGapsInFrames(*object);
    resolveInnerCalls(*object);
    return object;
}

std::expected<std::string, std::string> linkPrelinked(ArrayRef<std::string> objects, int prelinked,
                                                      StringRef targetFolder) {
    return linkWith(objects, pathOf(prelinked), targetFolder, true);
}

std::expected<std::string, std::string> linkShared(ArrayRef<std::string> archives) {
    std::vector<std::string> words{"-shared", "-Bsymbolic", "--whole-archive"};
    llvm::append_range(words, archives);
    return runLinker(words);
}

} // namespace jade::native
