#include "tools/driver/debug_objects.h"

#include "codegen/llvm/fragments/drafts.h"
#include "mir/lower/lower.h"
#include "mir/post_order.h"

namespace jade::driver {

using mir::Items;
using native::Fragment;

/// Finds or makes the fragment of each item that was lowered.
class DebugBuild::FragmentMaker {
public:
    FragmentMaker(DebugBuild& build, native::Units& units, ArrayRef<Items::Index> reachable)
        : build_(build), units_(units), reachable_(reachable), isOwn_(units.items.size()),
          isShared_(units.items.size()) {}

    /// The first fragment that differs from the one that the cache has, if any.
    std::string fault;

    /// Gives the jobs for the library functions whose code has to be generated.
    std::vector<Job> plan() {
        findOwn();
        findShared();
        std::vector<Missing> missing;
        for (Items::Index item : reachable_) {
            Missing wanted = lookUp(item);
            if (wanted.cached && !build_.verifies_)
                keep(wanted, *wanted.cached);
            else if (needsLlvm(item))
                missing.push_back(wanted);
            else
                add(wanted, native::outlineOf(units_, item).draft);
        }
        return batchesOf(missing);
    }

private:
    struct Missing {
        Items::Index item;
        std::optional<Fragment> cached;
        bool isInLibrary = false;
        Hash keyInProgram;
    };

    bool needsLlvm(Items::Index item) const {
        const mir::Function* function = units_.items.functionAt(item);
        return function && function->isLibrary;
    }

    /// An item is the program's own if it depends on the program, or refers to an item that does.
    void findOwn() {
        std::vector<SmallVector<Items::Index, 2>> users(units_.items.size());
        std::vector<Items::Index> pending;
        for (Items::Index item : units_.order()) {
            const mir::Function* function = units_.items.functionAt(item);
            const StableName& name = units_.nameOf(item);
            bool isKeptAsOwn = units_.isExternal(item) && build_.previous_.find(name.hash);
            if (!build_.sharesLibrary_ || name.namesProgram() || isKeptAsOwn ||
                (function && function->programRead != ProgramRead::None))
                pending.push_back(item);
            else
                units_.items.forEachUse(item, [&](Items::Index used) { users[used].push_back(item); });
        }
        while (!pending.empty()) {
            Items::Index item = pending.back();
            pending.pop_back();
            if (!isOwn_[item]) llvm::append_range(pending, users[item]);
            isOwn_[item] = true;
        }
    }

    /// The library's packs take what lowering can ask for by name, with its needs, but not the program's texts.
    void findShared() {
        std::vector<Items::Index> reached;
        for (Items::Index item : units_.order())
            if (!isOwn_[item] && units_.hasSourceName(item))
                mir::appendPostOrder(
                    item, [&](Items::Index user, auto visit) { units_.items.forEachUse(user, visit); }, isShared_,
                    reached);
        for (Items::Index item : reached) sharedIds_.insert(units_.nameOf(item).hash);
    }

    Missing lookUp(Items::Index item) {
        Hash id = units_.nameOf(item).hash;
        if (auto found = isOwn_[item] ? std::nullopt : build_.library_.fragment(id)) return {item, found, true};
        // Only code takes long enough to make that it is worth looking for.
        if (!needsLlvm(item)) return {.item = item, .keyInProgram = id};
        Hash key = units_.hashOf(item);
        return {item, build_.previousPack_ ? build_.previousPack_->find(key) : std::nullopt, false, key};
    }

    void keep(const Missing& wanted, Fragment fragment) {
        Lowered lowered{fragment, !wanted.isInLibrary && sharedIds_.contains(fragment->id)};
        if (!wanted.isInLibrary && !lowered.isNewToLibrary) lowered.keyInProgram = wanted.keyInProgram;
        build_.lowered_.try_emplace(fragment->id, lowered);
    }

    void add(const Missing& wanted, const native::FragmentDraft& draft) {
        Fragment fragment(build_.newFragments_.emplace_back(draft.encode()).data());
        if (wanted.cached && wanted.cached->bytes() != fragment.bytes() && fault.empty())
            fault = describeDifference(*wanted.cached, fragment);
        keep(wanted, fragment);
    }

    static std::string describeDifference(Fragment cached, Fragment fresh) {
        std::string parts;
        for (size_t part = 0; part < native::PartCount; ++part)
            if (cached[native::Part(part)] != fresh[native::Part(part)]) parts += fmt::format(" {}", part);
        return fmt::format("the fragment {} differs from the one that the cache has, in its parts{}",
                           fresh[native::Part::Symbol], parts.empty() ? " before the first" : parts);
    }

    /// A batch costs a few milliseconds whatever is in it, but a small one should still keep two cores busy.
    std::vector<Job> batchesOf(ArrayRef<Missing> missing) {
        constexpr size_t SmallestBatch = 600, LargestBatch = 5000;
        size_t total = 0;
        for (const Missing& wanted : missing) total += units_.weightOf(wanted.item);
        size_t most = std::clamp(total / 2, SmallestBatch, LargestBatch);

        std::vector<Job> jobs;
        while (!missing.empty()) {
            native::Unit batch{.isBatch = true};
            std::vector<native::Outline> outlines;
            std::vector<Missing> members;
            for (; !missing.empty() && batch.weight < most; missing = missing.drop_front()) {
                Items::Index item = members.emplace_back(missing.front()).item;
                batch.members.push_back(item);
                batch.weight += units_.weightOf(item);
                outlines.push_back(native::outlineOf(units_, item));
            }
            jobs.push_back({std::move(batch), [this, members = std::move(members),
                                               outlines = std::move(outlines)](std::string&& object) mutable {
                                native::fillInCode(object, outlines);
                                for (auto [wanted, outline] : llvm::zip(members, outlines)) add(wanted, outline.draft);
                                return fault;
                            }});
        }
        return jobs;
    }

    DebugBuild& build_;
    native::Units& units_;
    ArrayRef<Items::Index> reachable_;
    std::vector<bool> isOwn_;
    std::vector<bool> isShared_;
    DenseSet<Hash> sharedIds_;
};

DebugBuild::DebugBuild(CompilerDB& db, Cache& cache, const native::CodeOptions& code, Keys keys, bool verifies)
    : db_(db), cache_(cache), code_(code), keys_(std::move(keys)), verifies_(verifies),
      library_(cache, cacheKey("library", keys_.library)) {}

std::string DebugBuild::cacheKey(StringRef purpose, StringRef detail) const {
    CacheKey key;
    for (const std::string& part : {purpose.str(), describe(code_), detail.str()}) key.add(part);
    return key.text();
}

std::optional<Objects> DebugBuild::recall(StringRef summary) {
    SmallVector<StringRef> words;
    summary.split(words, ' ');
    Hash entry;
    if (words.size() < 2 || words[0].getAsInteger(10, entry.first) || words[1].getAsInteger(10, entry.second))
        return std::nullopt;
    auto objects = Objects::find(cache_, {words.begin() + 2, words.end()});
    auto own = Pack::open(cache_, cacheKey("fragments", keys_.version));
    if (!objects || !own) return std::nullopt;
    auto reached = native::Reached::from(
        entry, [&](Hash id) { return own->find(id).or_else([&] { return library_.fragment(id); }); });
    if (!reached) return std::nullopt;
    objects->bytes.insert(objects->bytes.begin(), native::join(*reached, code_));
    return objects;
}

mir::CompiledCode* DebugBuild::prepare() {
    sharesLibrary_ = !mir::providesForLibrary(db_);
    diagnosticsBeforeLowering_ = db_.diagnostics.sorted().size();
    record_.digest = SourceDigest::of(db_);

    std::string versions = cache_.find(cacheKey("versions", keys_.library + keys_.lineage)).value_or("");
    for (StringRef version : llvm::split(versions, ' ')) {
        if (!previousPack_ && !version.empty()) previousPack_ = Pack::open(cache_, cacheKey("fragments", version));
        if (previousPack_) earlierVersions_.push_back(version.str());
    }
    if (verifies_ || !sharesLibrary_) return nullptr;
    auto text = previousPack_ ? cache_.find(cacheKey("record", earlierVersions_[0])) : std::nullopt;
    if (auto record = BuildRecord::decode(text.value_or("")))
        previous_ = PreviousBuild(db_, record_.digest, std::move(*record), *previousPack_);
    return this;
}

std::optional<mir::Summary> DebugBuild::find(const StableName& name) {
    if (const Fragment* kept = previous_.use(name.hash)) return (*kept)->summary;
    if (name.namesProgram()) return std::nullopt;
    return library_.fragment(name.hash).transform([](Fragment found) { return found->summary; });
}

/// What was lowered for an external function need not be reachable, since the passes may remove the call of that.
DebugBuild::Reachable DebugBuild::findReachable(const native::Units& units) const {
    DenseMap<Hash, Items::Index> lowered;
    for (Items::Index item : units.order())
        if (!units.isExternal(item)) lowered.try_emplace(units.nameOf(item).hash, item);

    Reachable reachable;
    DenseSet<Hash> seen;
    for (std::vector<Hash> pending{units.nameOf(units.program.entry.index).hash}; !pending.empty();) {
        Hash id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second) continue;
        if (auto found = lowered.find(id); found != lowered.end()) {
            Items::Index item = reachable.lowered.emplace_back(found->second);
            units.items.forEachUse(item, [&](Items::Index used) { pending.push_back(units.nameOf(used).hash); });
            const mir::Function* function = units.items.functionAt(item);
            if (!function || function->isLibrary) continue;
            ModuleFunctions& module = reachable.modules[function->moduleHash];
            module.lowered.push_back(item);
            module.hash += id.first;
        } else if (const Fragment* kept = previous_.find(id)) {
            llvm::append_range(pending, kept->items<Hash>(native::Part::Needs));
            if ((*kept)->kind != native::FragmentHeader::Outside) continue;
            ModuleFunctions& module = reachable.modules[(*kept)->home];
            module.isWhollyLowered = false;
            module.hash += id.first;
        }
    }
    return reachable;
}

std::optional<std::map<uint64_t, Objects>> DebugBuild::findUnchangedUnits(const Reachable& reachable) {
    std::map<uint64_t, Objects> unchanged;
    std::vector<uint64_t> lacking;
    const auto& before = previous_.record().unitsByModule;
    for (const auto& [name, functions] : reachable.modules) {
        if (functions.isWhollyLowered) continue;
        auto units = before.find(name);
        bool isSame = units != before.end() && units->second.functions == functions.hash;
        if (auto objects = isSame ? Objects::find(cache_, units->second.cacheKeys) : std::nullopt)
            unchanged[name] = std::move(*objects);
        else
            lacking.push_back(name);
    }
    if (lacking.empty()) return unchanged;
    previous_.invalidate(lacking);
    return std::nullopt;
}

std::expected<std::optional<Objects>, std::string> DebugBuild::compile(mir::Program& program, Progress& progress) {
    progress.begin("divide");
    lowered_.clear();
    native::Units units(program, true);
    Reachable reachable = findReachable(units);
    auto unchanged = findUnchangedUnits(reachable);
    if (!unchanged) return std::nullopt;
    std::map<uint64_t, size_t> endsOfModules;
    for (const auto& [name, functions] : reachable.modules) {
        if (functions.isWhollyLowered) units.addModule(functions.lowered);
        endsOfModules[name] = units.all().size();
    }

    FragmentMaker maker(*this, units, reachable.lowered);
    std::vector<Job> batches = maker.plan();
    if (!maker.fault.empty()) return std::unexpected(maker.fault);
    auto compiled = Objects::compile(units, std::move(batches), code_, verifies_, cache_, progress);
    if (!compiled) return std::unexpected(compiled.error());

    progress.begin("join");
    auto reached = native::Reached::from(units.nameOf(program.entry.index).hash, [&](Hash id) {
        if (auto found = lowered_.find(id); found != lowered_.end()) return std::optional(found->second.fragment);
        const Fragment* kept = previous_.find(id);
        return kept ? std::optional(*kept) : library_.fragment(id);
    });
    if (!reached) {
        if (!program.hasExternals) return std::unexpected("a fragment is missing");
        // The cache has lost a fragment that an external function needs, so the caller lowers again and relies on less:
        // first without the previous build, and if there was none, without the library's fragments too.
        if (previous_.record().digest.modules.empty()) library_.forget();
        previous_ = {};
        return std::nullopt;
    }
    reached_ = std::move(*reached);

    // After the joined object and the root come the units of each module, wherever they have come from.
    Objects objects;
    objects.bytes.push_back(native::join(reached_, code_));
    auto takeFrom = [&](Objects& source, size_t begin, size_t end) {
        for (size_t unit = begin; unit < end; ++unit) {
            objects.keys.push_back(source.keys[unit]);
            objects.bytes.push_back(std::move(source.bytes[unit]));
        }
    };
    size_t next = 1;
    takeFrom(*compiled, 0, next);
    record_.unitsByModule.clear();
    for (auto [name, end] : endsOfModules) {
        auto first = static_cast<ptrdiff_t>(objects.keys.size());
        takeFrom(*compiled, std::exchange(next, end), end);
        if (auto kept = unchanged->find(name); kept != unchanged->end())
            takeFrom(kept->second, 0, kept->second.keys.size());
        record_.unitsByModule[name] = {reachable.modules[name].hash,
                                       {objects.keys.begin() + first, objects.keys.end()}};
    }
    return objects;
}

BuildRecord DebugBuild::recordOfThisBuild() {
    BuildRecord record = record_;
    // The code that was taken over still has the results of what has run for the previous build.
    record.evaluated = previous_.record().evaluated;
    for (DeclId decl : db_.meta.evaluated)
        if (db_[decl].kind == DeclKind::Function)
            record.evaluated[db_.stableNames.of(decl).hash.first] = record.digest.meaningOf(db_, decl);
    record.listed = previous_.record().listed;
    for (DeclId protocol : db_.meta.listedProtocols) {
        uint64_t name = db_.stableNames.of(protocol).hash.first;
        record.listed[name] = record.digest.providersOf(name);
    }
    return record;
}

std::vector<Linkage> DebugBuild::foreignCalls() const {
    std::vector<Linkage> calls;
    for (Fragment fragment : reached_.fragments) llvm::append_range(calls, native::foreignCallsOf(fragment));
    return calls;
}

std::string DebugBuild::store(const Objects& objects) {
    Pack::Contents shared;
    Pack::Contents own;
    for (Fragment fragment : reached_.fragments) {
        auto found = lowered_.find(fragment->id);
        if (found == lowered_.end() && !previous_.find(fragment->id)) continue;
        Lowered lowered =
            found != lowered_.end() ? found->second : Lowered{fragment, false, previous_.keyOf(fragment->id)};
        if (lowered.isNewToLibrary) shared.emplace_back(fragment->id, fragment);
        if (!lowered.keyInProgram) continue;
        own.emplace_back(fragment->id, fragment);
        if (*lowered.keyInProgram != fragment->id) own.emplace_back(*lowered.keyInProgram, fragment);
    }
    library_.add(std::move(shared));
    cache_.store(cacheKey("fragments", keys_.version), Pack::encode(own));
    // A warning that lowering has given would not come again for code that is taken over.
    bool isReusable = sharesLibrary_ && !db_.meta.declarationsReadAnything &&
                      db_.diagnostics.sorted().size() == diagnosticsBeforeLowering_;
    cache_.store(cacheKey("record", keys_.version), isReusable ? recordOfThisBuild().encode() : "");

    // The cache may lose the newest version's fragments before an older one's.
    constexpr size_t MostVersions = 4;
    std::erase(earlierVersions_, keys_.version);
    earlierVersions_.insert(earlierVersions_.begin(), keys_.version);
    cache_.store(cacheKey("versions", keys_.library + keys_.lineage),
                 llvm::join(ArrayRef(earlierVersions_).take_front(MostVersions), " "));

    Hash entry = reached_.fragments[0]->id;
    return fmt::format("{} {} {}", entry.first, entry.second, llvm::join(objects.keys, " "));
}

} // namespace jade::driver
