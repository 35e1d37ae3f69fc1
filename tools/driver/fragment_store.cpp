#include "tools/driver/fragment_store.h"

#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>

namespace jade::driver {
namespace {

/// A search goes through the packs one by one, so past this many the smaller ones are merged.
constexpr size_t MostPacks = 6;
/// Nothing leaves the library's packs, so past this size they start anew.
constexpr size_t MostLibraryBytes = size_t{128} << 20;

struct PackHeader {
    uint64_t entryCount;
    uint64_t checksumOfIndex;
};

} // namespace

std::string Pack::encode(const Contents& contents) {
    std::vector<Entry> index;
    std::string bytes(sizeof(PackHeader) + contents.size() * sizeof(Entry), '\0');
    size_t most = bytes.size();
    for (native::Fragment fragment : llvm::make_second_range(contents)) most += fragment->size;
    bytes.reserve(most);
    const char* previous = nullptr;
    for (auto [key, fragment] : contents) {
        bool isRepeated = std::exchange(previous, fragment.bytes().data()) == fragment.bytes().data();
        index.push_back({key, isRepeated ? index.back().offset : bytes.size()});
        if (!isRepeated) bytes += fragment.bytes();
    }
    std::ranges::sort(index, {}, &Entry::key);
    StringRef indexBytes(reinterpret_cast<const char*>(index.data()), index.size() * sizeof(Entry));
    PackHeader header{index.size(), llvm::xxh3_64bits(indexBytes)};
    std::memcpy(bytes.data(), &header, sizeof header);
    llvm::copy(indexBytes, bytes.begin() + sizeof header);
    return bytes;
}

std::optional<Pack> Pack::open(const Cache& cache, StringRef key) {
    Pack pack;
    pack.key_ = key;
    pack.file_ = cache.map(key);
    if (!pack.file_ || pack.size() < sizeof(PackHeader)) return std::nullopt;
    const auto& header = *reinterpret_cast<const PackHeader*>(pack.file_->getBufferStart());
    StringRef rest = pack.file_->getBuffer().drop_front(sizeof header);
    if (header.entryCount > rest.size() / sizeof(Entry) ||
        header.checksumOfIndex != llvm::xxh3_64bits(rest.take_front(header.entryCount * sizeof(Entry))))
        return std::nullopt;
    pack.index_ = {reinterpret_cast<const Entry*>(rest.data()), header.entryCount};
    return pack;
}

std::optional<native::Fragment> Pack::fragmentOf(const Entry& entry) const {
    return native::Fragment::check(file_->getBuffer().substr(entry.offset));
}

std::optional<native::Fragment> Pack::find(Hash key) const {
    const Entry* entry = std::ranges::lower_bound(index_, key, {}, &Entry::key);
    return entry != index_.end() && entry->key == key ? fragmentOf(*entry) : std::nullopt;
}

void Pack::appendAllTo(Contents& contents) const {
    // Fragments that are used together stay side by side.
    std::vector<Entry> entries = index_;
    std::ranges::sort(entries, {}, &Entry::offset);
    std::optional<native::Fragment> fragment;
    uint64_t offset = 0;
    for (const Entry& entry : entries) {
        if (std::exchange(offset, entry.offset) != entry.offset) fragment = fragmentOf(entry);
        if (fragment) contents.emplace_back(entry.key, *fragment);
    }
}

LibraryStore::LibraryStore(Cache& cache, std::string listKey) : cache_(cache), listKey_(std::move(listKey)) {
    Cache prepared(libraryFolder() + "/compiled", {});
    if (!llvm::sys::fs::equivalent(prepared.folder(), cache.folder())) openListed(prepared);
    preparedCount_ = packs_.size();
    if (preparedCount_ > 0) {
        // The user's packs build on just these.
        CacheKey key;
        for (const Pack& pack : packs_) key.add(pack.key());
        listKey_ = key.text();
    }
    openListed(cache);
}

void LibraryStore::openListed(const Cache& cache) {
    std::string list = cache.find(listKey_).value_or("");
    size_t size = 0;
    for (StringRef key : llvm::split(list, ' ')) {
        auto pack = key.empty() ? std::nullopt : Pack::open(cache, key);
        // The later packs may need this one.
        if (!pack) break;
        size += pack->size();
        packs_.push_back(std::move(*pack));
    }
    if (size > MostLibraryBytes) packs_.resize(preparedCount_);
}

std::optional<native::Fragment> LibraryStore::fragment(Hash id) const {
    for (const Pack& pack : packs_)
        if (auto found = pack.find(id)) return found;
    return std::nullopt;
}

void LibraryStore::add(Pack::Contents added) {
    if (added.empty()) return;
    // Merging stops at a pack that is larger than all after it, so each fragment is copied only a few times.
    size_t kept = packs_.size();
    for (size_t merged = 0; packs_.size() >= MostPacks && kept > preparedCount_; --kept) {
        if (kept < MostPacks - 1 && packs_[kept - 1].size() > 2 * merged) break;
        merged += packs_[kept - 1].size();
        packs_[kept - 1].appendAllTo(added);
    }
    std::string bytes = Pack::encode(added);
    llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
    CacheKey key;
    key.add(fmt::format("pack {} {}", hash.high64, hash.low64));

    std::vector<std::string> keys;
    for (const Pack& pack : ArrayRef(packs_).take_front(kept).drop_front(preparedCount_)) keys.push_back(pack.key());
    cache_.store(keys.emplace_back(key.text()), bytes);
    // Of two builds at once, the later one's list wins. Either list is complete in itself.
    cache_.store(listKey_, llvm::join(keys, " "));
}

void LibraryStore::forget() {
    packs_.clear();
    preparedCount_ = 0;
    cache_.store(listKey_, "");
}

} // namespace jade::driver
