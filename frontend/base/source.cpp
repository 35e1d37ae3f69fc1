#include "frontend/base/source.h"
#include "frontend/base/text.h"

#include <llvm/ADT/StringExtras.h>

namespace jade {

FileId Sources::add(SourceFile file) {
    if (file.text.starts_with(ByteOrderMark)) file.text.erase(0, ByteOrderMark.size());
    file.firstOffset = nextOffset_;
    firstOffsets_.push_back(nextOffset_);
    // The end of a file is a position of its own.
    nextOffset_ += file.text.size() + 1;
    file.isAscii = llvm::isASCII(file.text);
    file.lineStarts = {0};
    for (size_t at = file.text.find('\n'); at != std::string::npos; at = file.text.find('\n', at + 1))
        file.lineStarts.push_back(at + 1);
    return files_.add(std::move(file));
}

FileId Sources::fileAt(uint32_t offset) const {
    return FileId(llvm::upper_bound(firstOffsets_, offset) - firstOffsets_.begin() - 1);
}

SourcePosition Sources::position(uint32_t offset) const {
    FileId id = fileAt(offset);
    const SourceFile& file = files_[id];
    uint32_t local = offset - file.firstOffset;
    auto line = static_cast<uint32_t>(llvm::upper_bound(file.lineStarts, local) - file.lineStarts.begin());
    StringRef before = StringRef(file.text).slice(file.lineStarts[line - 1], local);
    auto characters =
        file.isAscii ? std::ssize(before) : llvm::count_if(before, [](char byte) { return (byte & 0xC0) != 0x80; });
    return {id, line, static_cast<uint32_t>(characters + 1)};
}

StringRef Sources::text(SourceRange range) const {
    if (!range) return "";
    const SourceFile& file = files_[fileAt(range.begin)];
    return StringRef(file.text).slice(range.begin - file.firstOffset, range.end - file.firstOffset);
}

StringRef Sources::line(FileId file, uint32_t number) const {
    StringRef rest = StringRef(files_[file].text).drop_front(files_[file].lineStarts[number - 1]);
    return rest.take_front(rest.find('\n')).rtrim('\r');
}

} // namespace jade
