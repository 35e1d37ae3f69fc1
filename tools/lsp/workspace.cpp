#include "tools/lsp/workspace.h"

#include "frontend/base/limits.h"
#include "tools/driver/library_files.h"
#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;
using llvm::lsp::URIForFile;

StringRef uriIn(const json::Value& document) { return at(document, {"uri"}).getAsString().value_or(""); }

std::optional<std::string> readFromDisk(const std::string& path) {
    fs::file_status status;
    if (fs::status(path, status) || !fs::is_regular_file(status) || status.getSize() > limits::SourceFileBytes)
        return std::nullopt;
    auto buffer = llvm::MemoryBuffer::getFile(path, false, false, true);
    if (!buffer) return std::nullopt;
    StringRef text = (*buffer)->getBuffer();
    text.consume_front(ByteOrderMark);
    return text.str();
}

} // namespace

std::string pathOf(StringRef uri) {
    auto file = llvm::expectedToOptional(URIForFile::fromURI(uri));
    if (!file) return fmt::format("/dev/null/{:x}/main.jdl", size_t(llvm::hash_value(uri)));
    llvm::SmallString<128> path(file->file());
    paths::remove_dots(path, true);
    return path.str().str();
}

Workspace::Workspace() : standardLibrary(driver::standardLibraryFolder()) {
    standardLibrary = driver::realPath(standardLibrary).value_or(standardLibrary);
}

void Workspace::addFolder(const json::Value& uri) {
    if (auto text = uri.getAsString()) folders.insert(pathOf(*text));
}

void Workspace::open(const json::Value& document) {
    if (auto text = at(document, {"text"}).getAsString(); text && !uriIn(document).empty())
        documents[pathOf(uriIn(document))] = {uriIn(document).str(),
                                              at(document, {"version"}).getAsInteger().value_or(0), text->str()};
}

void Workspace::change(const json::Value& document, const json::Array& changes) {
    auto found = documents.find(pathOf(uriIn(document)));
    if (found == documents.end()) return;
    Document& changed = found->second;
    changed.version = at(document, {"version"}).getAsInteger().value_or(changed.version);
    for (const json::Value& change : changes) {
        auto text = at(change, {"text"}).getAsString();
        auto range = decode<Range>(at(change, {"range"}));
        if (text && !range) changed.text = *text;
        if (!text || !range) continue;
        Lines lines(changed.text);
        size_t begin = lines.offsetOf(range->start);
        changed.text.replace(begin, std::max(begin, lines.offsetOf(range->end)) - begin, *text);
    }
}

void Workspace::close(const json::Value& document) { documents.erase(pathOf(uriIn(document))); }

const Document* Workspace::find(const std::string& path) const {
    auto found = documents.find(path);
    return found == documents.end() ? nullptr : &found->second;
}

std::string Workspace::uriOf(const std::string& path) const {
    if (const Document* document = find(path)) return document->uri;
    auto uri = llvm::expectedToOptional(URIForFile::fromFile(path));
    return uri ? uri->uri().str() : "";
}

bool Workspace::exists(const std::string& path) const { return find(path) || fs::is_regular_file(path); }

std::optional<std::string> Workspace::read(const std::string& path) const {
    if (const Document* document = find(path)) return document->text;
    return readFromDisk(path);
}

bool Workspace::isSaved(const std::string& path) const {
    const Document* document = find(path);
    if (!document) return true;
    StringRef text = document->text;
    text.consume_front(ByteOrderMark);
    return readFromDisk(path) == text.str();
}

std::set<std::string> Workspace::filesIn(const std::string& folder) const {
    std::set<std::string> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error, false), end; entry != end; entry.increment(error)) {
        StringRef name = paths::filename(entry->path());
        if (error || name.starts_with(".") || name == "node_modules")
            entry.no_push();
        else if (name.ends_with(".jdl"))
            files.insert(entry->path());
    }
    for (const auto& [path, document] : documents)
        if (path.starts_with(folder + "/")) files.insert(path);
    return files;
}

} // namespace jade::lsp
