// What a debug build can take over from the previous build of the same program, without lowering it again.
#pragma once

#include "tools/driver/fragment_store.h"
#include "tools/driver/source_digest.h"

namespace jade::driver {

/// What a build leaves for the next one, beside its fragments. Modules and functions go by the first words of their
/// stable names.
struct BuildRecord {
    struct Units {
        /// A hash of the set of the module's functions that the program has reached.
        uint64_t functions = 0;
        std::vector<std::string> cacheKeys;
    };

    SourceDigest digest;
    /// For each function that has run while compiling, its `SourceDigest::meaningOf`. Its result may be in any code.
    std::map<uint64_t, uint64_t> evaluated;
    /// For each protocol whose provides meta code has listed, its `SourceDigest::providersOf`.
    std::map<uint64_t, uint64_t> listed;
    std::map<uint64_t, Units> unitsByModule;

    std::string encode() const;
    static std::optional<BuildRecord> decode(StringRef text);
};

/// The fragments of the previous build that the edits since have left as they are.
///
/// A fragment that is still valid may need one that is not. If that is a function without generics, lowering can start
/// again from its declaration. Any other is found only by lowering its users, so those count as changed too.
class PreviousBuild {
public:
    /// Nothing is valid.
    PreviousBuild() = default;
    PreviousBuild(CompilerDB& db, const SourceDigest& digest, BuildRecord record, const Pack& pack);

    /// Null unless the fragment is valid.
    const native::Fragment* find(Hash id) const;
    /// The same, for a fragment that this build is going to use. It notes the changed functions that it leads to.
    const native::Fragment* use(Hash id);
    /// Those functions, each once.
    std::vector<DeclId> takeNeeded() { return std::exchange(needed_, {}); }

    /// Has all functions of these modules lowered again, and forgets what has been used.
    void invalidate(ArrayRef<uint64_t> modules);
    const BuildRecord& record() const { return record_; }
    /// The key under which the previous build has stored a fragment, beside its id.
    Hash keyOf(Hash id) const { return nodes_[positions_.at(id)].key; }

private:
    struct Node {
        native::Fragment fragment;
        Hash key;
        SmallVector<uint32_t, 2> users;
        bool isValid = true;
        bool isUsed = false;
    };

    bool hasEvaluatedChange(const SourceDigest& digest);
    /// The function without generics that has this stable name, if any.
    DeclId declarationOf(const Node& node);
    void invalidateNode(uint32_t position, std::vector<uint32_t>& pending);
    void propagate(std::vector<uint32_t> pending);

    CompilerDB* db_ = nullptr;
    BuildRecord record_;
    DenseMap<uint64_t, DeclId> modules_;
    std::vector<Node> nodes_;
    DenseMap<Hash, uint32_t> positions_;
    /// The valid functions of each module. They are invalidated together, as they are compiled together.
    DenseMap<uint64_t, std::vector<uint32_t>> functionsByModule_;
    DenseSet<uint64_t> indexedModules_;
    DenseMap<Hash, DeclId> declarations_;
    std::vector<DeclId> needed_;
};

} // namespace jade::driver
