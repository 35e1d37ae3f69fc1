// The library image: a LibraryLayer that is checked, has its meta code compiled, and is mapped from a file.
//
// The file is `lib/jade/library.image`. It is valid for one executable and one text of the library. A run that finds no
// valid file makes one, if it may write there. The image only saves time: a session gives the same results without it.
#pragma once

#include "tools/driver/library_layer.h"

namespace jade::driver {

enum class NoImage : uint8_t {
    /// This executable or this process cannot have one, or the file cannot be made.
    Unavailable,
    /// Making the image has failed, as it does if the library has errors or warnings.
    FaultyLibrary,
};

/// Destroys a layer, whether it is mapped or comes from `new`.
struct DestroyLayer {
    void operator()(LibraryLayer* layer) const;
};
using OwnedLayer = std::unique_ptr<LibraryLayer, DestroyLayer>;

/// The layer still has to be attached. A process can have only one mapped layer at a time.
std::expected<OwnedLayer, NoImage> mapLibraryImage(const LibraryFiles& files);

} // namespace jade::driver
