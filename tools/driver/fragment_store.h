// Where the build cache keeps the fragments of debug builds.
//
// A program reaches thousands of fragments, which is too many for a file each, so they are kept in *packs*. What
// depends only on the toolchain goes into the library's packs, which all programs share. A list names those packs, and
// each needs only itself and the ones before it. All other fragments of a program go into a pack of its own.
//
// The toolchain has a build cache of its own, which is filled when it is built. The packs from there come first.
#pragma once

#include "codegen/llvm/fragments/fragment.h"
#include "tools/driver/cache.h"

namespace jade::driver {

/// Fragments with a sorted index. It is mapped, so only the fragments that are asked for are read and checked.
class Pack {
public:
    /// Fragments, each under a key. One fragment may come under several keys in a row.
    using Contents = std::vector<std::pair<Hash, native::Fragment>>;

    static std::string encode(const Contents& contents);
    /// Absent if the cache lacks it, or its index is damaged.
    static std::optional<Pack> open(const Cache& cache, StringRef key);

    const std::string& key() const { return key_; }
    size_t size() const { return file_->getBufferSize(); }
    /// A damaged fragment counts as missing.
    std::optional<native::Fragment> find(Hash key) const;
    void appendAllTo(Contents& contents) const;

private:
    struct Entry {
        Hash key;
        uint64_t offset;
    };

    std::optional<native::Fragment> fragmentOf(const Entry& entry) const;

    std::string key_;
    std::unique_ptr<llvm::MemoryBuffer> file_;
    ArrayRef<Entry> index_;
};

/// The library's packs, for one toolchain and one kind of machine code.
class LibraryStore {
public:
    LibraryStore(Cache& cache, std::string listKey);

    std::optional<native::Fragment> fragment(Hash id) const;
    /// Adds fragments that need only each other and those that are here. Later builds see them.
    void add(Pack::Contents added);
    /// After a fragment has turned out to be missing or damaged: starts again with none.
    void forget();

private:
    void openListed(const Cache& cache);

    Cache& cache_;
    std::string listKey_;
    /// The first `preparedCount_` packs have come with the toolchain.
    size_t preparedCount_ = 0;
    std::vector<Pack> packs_;
};

} // namespace jade::driver
