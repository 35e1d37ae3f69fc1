// The machine code of a debug build, made from what the cache has and from the little that an edit has changed.
#pragma once

#include "codegen/llvm/fragments/join.h"
#include "tools/driver/objects.h"
#include "tools/driver/previous_build.h"

namespace jade::driver {

/// One debug build. Its first object is joined from fragments, and the others are the units of the program's modules.
class DebugBuild : public mir::CompiledCode {
public:
    struct Keys {
        /// Tells the toolchains apart.
        std::string library;
        /// Is the same for each version of the program, so that a build finds what the one before has left.
        std::string lineage;
        /// The cache key of this version of the program.
        std::string version;
    };

    /// With `verifies`, it compiles everything, and compares that with what the cache has.
    DebugBuild(CompilerDB& db, Cache& cache, const native::CodeOptions& code, Keys keys, bool verifies);

    /// Makes the objects without lowering, from the text that `store` has given. Absent if the cache has lost a part.
    std::optional<Objects> recall(StringRef summary);

    /// Finds out what has changed since the previous build. Gives what lowering can leave out, or null.
    mir::CompiledCode* prepare();
    /// An error is a fault of the compiler. The result is absent if lowering has left out something that is needed
    /// after all. Then the program has to be lowered again, and less is left out.
    std::expected<std::optional<Objects>, std::string> compile(mir::Program& program, Progress& progress);
    /// After `compile`: the C functions that the objects call.
    std::vector<Linkage> foreignCalls() const;
    /// After `compile`: stores the new fragments. Gives one line for `recall`.
    std::string store(const Objects& objects);

    std::optional<mir::Summary> find(const StableName& name) override;
    std::vector<DeclId> takeNeeded() override { return previous_.takeNeeded(); }

private:
    class FragmentMaker;
    /// A fragment of one of the items that were lowered.
    struct Lowered {
        native::Fragment fragment;
        /// It belongs into the library's packs, and is not there yet.
        bool isNewToLibrary = false;
        /// Unless it is in the library's packs: the key under which the next version of the program looks for it.
        std::optional<Hash> keyInProgram;
    };
    /// The functions of one of the program's modules that the entry reaches.
    struct ModuleFunctions {
        std::vector<mir::Items::Index> lowered;
        bool isWhollyLowered = true;
        /// As in BuildRecord::Units.
        uint64_t hash = 0;
    };
    struct Reachable {
        std::vector<mir::Items::Index> lowered;
        /// By the first word of the module's stable name.
        std::map<uint64_t, ModuleFunctions> modules;
    };

    std::string cacheKey(StringRef purpose, StringRef detail) const;
    Reachable findReachable(const native::Units& units) const;
    /// The objects of the modules that have not been lowered. Absent if one of those has to be lowered after all.
    std::optional<std::map<uint64_t, Objects>> findUnchangedUnits(const Reachable& reachable);
    BuildRecord recordOfThisBuild();

    CompilerDB& db_;
    Cache& cache_;
    const native::CodeOptions& code_;
    Keys keys_;
    bool verifies_;
    /// Whether the program's version of the library's code is that of every other program.
    bool sharesLibrary_ = true;
    size_t diagnosticsBeforeLowering_ = 0;

    LibraryStore library_;
    /// The versions of the program that were built last, newest first, and the fragments of the newest.
    std::vector<std::string> earlierVersions_;
    std::optional<Pack> previousPack_;
    PreviousBuild previous_;

    BuildRecord record_;
    std::deque<std::string> newFragments_;
    DenseMap<Hash, Lowered> lowered_;
    native::Reached reached_;
};

} // namespace jade::driver
