#include "codegen/llvm/fragments/fragment.h"

#include <llvm/Support/xxhash.h>

namespace jade::native {
namespace {

static_assert(sizeof(FragmentHeader) == 72 + sizeof(FragmentHeader::ends) && sizeof(Relocation) == 16 &&
                  std::has_unique_object_representations_v<mir::Summary>,
              "there is no padding, so equal fragments have equal bytes");

uint64_t checksumOf(StringRef fragment) { return llvm::xxh3_64bits(fragment.drop_front(sizeof(uint64_t))); }

} // namespace

std::string FragmentDraft::encode() const {
    FragmentHeader complete = header;
    std::string bytes(sizeof complete, '\0');
    for (auto [part, end] : llvm::zip(parts, complete.ends)) {
        end = (bytes += part).size();
        bytes.resize(llvm::alignTo(end, sizeof(uint64_t)));
    }
    complete.size = bytes.size();
    std::memcpy(bytes.data(), static_cast<const void*>(&complete), sizeof complete);
    uint64_t checksum = checksumOf(bytes);
    std::memcpy(bytes.data(), &checksum, sizeof checksum);
    return bytes;
}

std::optional<Fragment> Fragment::check(StringRef bytes) {
    if (bytes.size() < sizeof(FragmentHeader)) return std::nullopt;
    Fragment fragment(bytes.begin());
    bool isWhole = fragment->size >= sizeof(FragmentHeader) && fragment->size <= bytes.size();
    return isWhole && fragment->checksum == checksumOf(fragment.bytes()) ? std::optional(fragment) : std::nullopt;
}

} // namespace jade::native
