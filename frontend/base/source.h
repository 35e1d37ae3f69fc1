#pragma once

#include "frontend/base/id.h"

#include <deque>
#include <string>

namespace jade {

using FileId = Id<struct FileTag>;

/// Bytes in the one offset space that all files share. Offset 0 is in no file, so an empty range means "nowhere".
struct SourceRange {
    uint32_t begin = 0;
    uint32_t end = 0;

    explicit operator bool() const { return begin != 0; }
    bool contains(uint32_t offset) const { return begin <= offset && offset < end; }
    SourceRange to(SourceRange last) const { return {begin, last.end}; }
};

struct SourceFile {
    /// The path that diagnostics show.
    std::string path;
    /// The path that goes into executables. It does not depend on where the build ran.
    std::string portablePath;
    std::string text;
    bool isLibrary = false;
    /// The dependency that it belongs to. Empty for the program's own files and the standard library's.
    std::string package;
    uint32_t firstOffset = 0;
    std::vector<uint32_t> lineStarts;
    bool isAscii = false;
};

/// Lines and columns start at 1, and columns count characters.
struct SourcePosition {
    FileId file;
    uint32_t line = 0;
    uint32_t column = 0;
};

class Sources {
public:
    /// Takes a file's path, text and origin. A byte order mark is dropped.
    FileId add(SourceFile file);
    /// Changes the path that diagnostics show.
    void setPath(FileId file, std::string path) { files_[file].path = std::move(path); }

    const SourceFile& operator[](FileId id) const { return files_[id]; }
    auto ids() const { return files_.ids(); }
    FileId fileAt(uint32_t offset) const;
    SourcePosition position(uint32_t offset) const;
    bool isLibrary(uint32_t offset) const { return offset == 0 || files_[fileAt(offset)].isLibrary; }
    StringRef text(SourceRange range) const;
    /// A line without its line break.
    StringRef line(FileId file, uint32_t number) const;

private:
    IdVector<FileId, SourceFile, std::deque<SourceFile>> files_;
    std::vector<uint32_t> firstOffsets_;
    uint32_t nextOffset_ = 1;
};

} // namespace jade
