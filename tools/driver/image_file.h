// The file that holds the image heap (see `image_heap.h`).
#pragma once

#include "frontend/base/id.h"
#include "tools/system/descriptors.h"

#include <optional>
#include <string>

namespace jade::driver {

/// A file appears whole or not at all, and is never changed afterwards, so a process that has mapped it is safe.
class ImageFile {
public:
    /// Writes the first `used` bytes of the image heap. `key` must cover the executable, whose addresses are in them.
    /// With a null `root`, the file only records that there can be no image for this key. A failure leaves no file.
    static void write(const std::string& path, StringRef key, const void* root, size_t used);
    /// Absent if the file is missing or cut short, or was written with another key.
    static std::optional<ImageFile> open(const std::string& path, StringRef key);

    bool hasRoot() const { return header_.root != 0; }
    /// Maps the heap copy-on-write, and gives its root object. Null if this process has mapped an image already.
    void* map() const;

private:
    /// A part of the heap that is not all zeros. The runs follow each other in the file.
    struct Run {
        uint32_t offset;
        uint32_t bytes;
    };
    struct Header {
        std::array<char, 64> key;
        uint64_t root;
        uint64_t fileBytes;
        /// Those that are not needed are empty.
        std::array<Run, 256> runs;
    };

    ImageFile(Descriptor file, const Header& header) : file_(std::move(file)), header_(header) {}

    Descriptor file_;
    Header header_;
};

} // namespace jade::driver
