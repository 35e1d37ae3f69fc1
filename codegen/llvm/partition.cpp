#include "codegen/llvm/partition.h"

#include <llvm/ADT/SetVector.h>

namespace jade::native {
namespace {

using mir::BlockId;
using mir::Function;
using mir::Items;
using mir::Op;
using mir::Operand;

// All of these are weights.
/// Up to this much code to optimise is not divided, so that LLVM sees all of it at once.
constexpr size_t LargestUndividedHot = 10'000;
constexpr size_t LargestUndividedCold = 4000;
/// A cluster that is heavier than this does not join its user.
constexpr size_t LargestJoining = 1200;
/// The same where the user is library code. That is often specialised for the program, and then changes with it.
constexpr size_t LargestJoiningLibrary = 400;
/// The limit for the copy of a static, or of a function that is called often.
constexpr size_t LargestCopy = 70;
/// The copies for a cluster may weigh twice as much as the cluster, and this.
constexpr size_t SpareCopies = 100;
/// Functions that are called often may take this much more.
constexpr size_t SpareCopiesForLoops = 900;

// The *cost* of code is its weight with a surcharge for the instructions that each become several branches.
constexpr size_t CostOfFastPath = 4;
/// The limit for the copy of a function that the library calls outside any loop. Saving a call gains little there.
constexpr size_t DearestCopyOutsideLoop = 90;

/// By their costs, how the clusters of one group are dealt out to units. Each unit takes a few milliseconds whatever is
/// in it.
struct UnitSizes {
    size_t usual;
    /// A cluster of this cost is a unit by itself.
    size_t alone;
};
constexpr UnitSizes ProgramSizes{.usual = 5000, .alone = SIZE_MAX};
constexpr UnitSizes LibrarySizes{.usual = 400, .alone = 200};
constexpr UnitSizes ColdSizes{.usual = 1000, .alone = 1000};

constexpr Items::Index NoUser = UINT32_MAX;
constexpr Items::Index SeveralUsers = UINT32_MAX - 1;

/// A guess at how often a piece of code runs. `Never` is for the ways to a failure.
enum class Frequency : uint8_t { Never, Plain, Often };

/// For each block of a function. Its blocks are in reverse postorder, so only a loop jumps backward.
std::vector<Frequency> frequenciesOf(const Function& function) {
    size_t count = function.blocks.size();
    auto endOf = [&](size_t block) -> const mir::Instruction& { return function.blocks[BlockId(block)].back(); };
    std::vector<Frequency> frequencies(count, Frequency::Never);
    size_t firstOfLoop = count;
    for (size_t block = count; block-- > 0;) {
        bool canSucceed = endOf(block).op == Op::Return;
        for (BlockId target : endOf(block).targets) {
            if (target.index <= block) firstOfLoop = std::min<size_t>(firstOfLoop, target.index);
            canSucceed |= target.index <= block || frequencies[target.index] != Frequency::Never;
        }
        if (canSucceed) frequencies[block] = block >= firstOfLoop ? Frequency::Often : Frequency::Plain;
    }
    return frequencies;
}

bool hasFastPath(const mir::Instruction& instruction) {
    return llvm::is_contained({Op::Retain, Op::Drop, Op::Share, Op::Allocate, Op::Unshare, Op::Reserve},
                              instruction.op);
}

/// The weight of the functions to optimise, and that of all other items.
std::pair<size_t, size_t> hotAndColdWeights(const Units& units) {
    std::pair<size_t, size_t> weights;
    for (Items::Index item : units.order()) {
        const Function* function = units.items.functionAt(item);
        (function && !function->isCold ? weights.first : weights.second) += units.weightOf(item);
    }
    return weights;
}

class Partitioner {
public:
    explicit Partitioner(const Units& units)
        : units_(units), items_(units.items), facts_(items_.size()),
          keepsHotInRoot_(hotAndColdWeights(units).first <= LargestUndividedHot) {}

    std::vector<Unit> run() {
        joinOnlyUsers();
        collectClusters();
        std::vector<Unit> made = dealOut();
        findExports(made);
        return made;
    }

private:
    struct Facts {
        /// The user that the item has joined, unless it is an anchor.
        Items::Index parent = NoUser;
        /// The weight of the item and of all that has joined it.
        size_t weight = 0;
        /// The same for the cost.
        size_t cost = 0;
        /// For a static: its weight with all the statics that it leads to, counted no further than a copy's limit.
        size_t deepWeight = 0;
        /// Whether a hot function makes an indirect call, itself or in a small function that it calls.
        bool callsIndirectly = false;
        /// In the order of `usesOf`: how often a hot function may call each item. Absent if it cannot.
        SmallVector<std::optional<Frequency>, 16> calls;
    };

    struct Cluster {
        Items::Index anchor;
        /// With the copies. The value is the highest frequency with which the item has been visited.
        DenseMap<Items::Index, Frequency> visited;
        std::vector<Items::Index> members;
        /// The weight of the copies of functions.
        size_t copiedWeight = 0;
        /// With the copies of functions.
        size_t cost = 0;
    };

    enum class Kind : uint8_t { Root, Program, Library, Cold };
    /// With the path of a source file.
    using Group = std::pair<Kind, StringRef>;

    bool isType(Items::Index item) const { return items_[item].kind == Operand::ObjectType; }

    StringRef pathOf(const Function& function) const {
        const Sources& sources = units_.program.sources;
        return function.location == 0 ? StringRef() : sources[sources.fileAt(function.location)].portablePath;
    }

    /// Fills in what `Facts` says about one item alone.
    void examine(Items::Index item) {
        Facts& facts = facts_[item];
        ArrayRef<Items::Index> uses = units_.usesOf(item);
        facts.weight = facts.cost = facts.deepWeight = units_.weightOf(item);
        facts.calls.resize(uses.size());
        for (Items::Index used : uses)
            if (items_[used].kind == Operand::Static)
                facts.deepWeight = std::min(facts.deepWeight + facts_[used].deepWeight, LargestCopy + 1);

        const Function* function = items_.functionAt(item);
        if (!function || function->isCold) return;
        llvm::SmallDenseMap<Items::Index, std::optional<Frequency>, 16> calls;
        std::optional<Frequency> indirectCalls;
        for (auto [block, frequency] : llvm::zip(function->blocks, frequenciesOf(*function))) {
            for (const mir::Instruction& instruction : block) {
                if (hasFastPath(instruction)) facts.cost += CostOfFastPath;
                // Any of the program's own functions may be the body of its inner loop.
                bool isOwn = !function->isLibrary ||
                             (instruction.op == Op::Call && !items_.functionAt(instruction.index)->isLibrary);
                std::optional<Frequency> here = isOwn ? Frequency::Often : frequency;
                if (instruction.op == Op::Call) calls[instruction.index] = std::max(calls[instruction.index], here);
                if (instruction.op == Op::CallIndirect) indirectCalls = std::max(indirectCalls, here);
            }
        }
        facts.callsIndirectly =
            indirectCalls || llvm::any_of(calls, [&](const auto& call) {
                return facts_[call.first].callsIndirectly && units_.weightOf(call.first) <= LargestCopy;
            });
        // Once LLVM has inlined, it may find that an indirect call goes to a closure that this function has made.
        for (auto [used, call] : llvm::zip(uses, facts.calls)) {
            if (!items_.functionAt(used)) continue;
            call = calls.lookup_or(used, indirectCalls);
            if (!call && facts.callsIndirectly && units_.weightOf(used) <= LargestCopy) call = Frequency::Plain;
        }
    }

    /// For each item, its only user, or `NoUser` or `SeveralUsers`. Hot code that only takes the address of a function
    /// could not inline it, and so does not count.
    std::vector<Items::Index> findOnlyUsers() const {
        std::vector<Items::Index> users(items_.size(), NoUser);
        for (Items::Index item : units_.order()) {
            const Function* function = items_.functionAt(item);
            for (auto [used, call] : llvm::zip(units_.usesOf(item), facts_[item].calls)) {
                bool takesAddress = function && !function->isCold && items_.functionAt(used) && !call;
                if (used != item && !takesAddress) users[used] = users[used] == NoUser ? item : SeveralUsers;
            }
        }
        return users;
    }

    bool mayJoin(Items::Index item, Items::Index user) const {
        const Function* used = items_.functionAt(item);
        const Function* caller = items_.functionAt(user);
        size_t weight = facts_[item].weight;
        if (!caller || isType(item)) return false;
        if (weight > (caller->isLibrary ? LargestJoiningLibrary : LargestJoining)) return false;
        // A small function with several users is better copied into each of them than made large.
        bool isCopyable = users_[user] == SeveralUsers && units_.weightOf(user) <= LargestCopy;
        if (isCopyable && facts_[user].weight + weight > LargestCopy) return false;
        if (!used) return weight > LargestCopy;
        if (used->isCold != caller->isCold) return false;
        // An edit to one module of the program should leave the units of the others as they are.
        return used->isLibrary || (!caller->isLibrary && pathOf(*used) == pathOf(*caller));
    }

    void joinOnlyUsers() {
        for (Items::Index item : units_.order()) examine(item);
        users_ = findOnlyUsers();
        std::vector<bool> isPlaced(items_.size());
        for (Items::Index item : units_.order()) {
            isPlaced[item] = true;
            Items::Index user = users_[item];
            // A user comes before its item only around a cycle.
            if (user >= SeveralUsers || isPlaced[user] || !mayJoin(item, user)) continue;
            facts_[item].parent = user;
            facts_[user].weight += facts_[item].weight;
            facts_[user].cost += facts_[item].cost;
        }
    }

    bool isWorthCopying(const Cluster& cluster, Items::Index user, Items::Index item, Frequency frequency) const {
        const Facts& facts = facts_[item];
        const Function* function = items_.functionAt(item);
        if (!function) {
            // The copy of one static must not bring a large structure with it.
            bool isPartOfCopy = !items_.functionAt(user) && user != cluster.anchor;
            return isPartOfCopy ? facts_[user].deepWeight <= LargestCopy : facts.weight <= LargestCopy;
        }
        if (function->isCold || facts.weight > LargestCopy || frequency == Frequency::Never) return false;
        size_t room = 2 * facts_[cluster.anchor].weight + SpareCopies;
        if (frequency == Frequency::Often) return cluster.copiedWeight + facts.weight <= room + SpareCopiesForLoops;
        return cluster.copiedWeight + facts.weight <= room && facts.cost <= DearestCopyOutsideLoop;
    }

    /// Makes an anchor's cluster, breadth first, so that the nearest callees get the room for copies.
    Cluster clusterOf(Items::Index anchor) const {
        Cluster cluster{anchor, {{anchor, Frequency::Plain}}, {anchor}, 0, facts_[anchor].cost};
        std::vector<Items::Index> pending{anchor};
        for (size_t next = 0; next < pending.size(); ++next) {
            Items::Index user = pending[next];
            bool isCalledOften = cluster.visited[user] == Frequency::Often;
            for (auto [item, call] : llvm::zip(units_.usesOf(user), facts_[user].calls)) {
                if (isType(item)) continue;
                Frequency frequency = call.value_or(Frequency::Never);
                if (isCalledOften && frequency == Frequency::Plain) frequency = Frequency::Often;
                if (auto known = cluster.visited.find(item); known != cluster.visited.end()) {
                    if (frequency == Frequency::Often && std::exchange(known->second, frequency) != frequency)
                        pending.push_back(item);
                    continue;
                }
                bool isCopy = facts_[item].parent != user;
                if (isCopy && !isWorthCopying(cluster, user, item, frequency)) continue;
                if (isCopy && items_.functionAt(item)) {
                    cluster.copiedWeight += facts_[item].weight;
                    cluster.cost += facts_[item].cost;
                }
                cluster.visited[item] = frequency;
                cluster.members.push_back(item);
                pending.push_back(item);
            }
        }
        return cluster;
    }

    /// Calls `visit` with each function that the root names: the entry, and the code of each type of object.
    void forEachUseOfRoot(llvm::function_ref<void(Items::Index)> visit) const {
        visit(units_.program.entry.index);
        for (Items::Index item : units_.order())
            if (isType(item)) llvm::for_each(units_.usesOf(item), visit);
    }

    /// An item of which all users have a copy needs no cluster of its own.
    void collectClusters() {
        llvm::SetVector<Items::Index> anchors;
        forEachUseOfRoot([&](Items::Index used) { anchors.insert(used); });
        for (size_t next = 0; next < anchors.size(); ++next) {
            const Cluster& cluster = clusters_.emplace_back(clusterOf(anchors[next]));
            for (Items::Index member : cluster.members)
                for (Items::Index used : units_.usesOf(member))
                    if (!isType(used) && !cluster.visited.contains(used)) anchors.insert(used);
        }
    }

    Group groupOf(Items::Index anchor) const {
        const Function* function = items_.functionAt(anchor);
        bool isHot = function && !function->isCold;
        if (keepsHotInRoot_ && (function ? isHot : facts_[anchor].weight <= LargestUndividedHot))
            return {Kind::Root, ""};
        if (!isHot) return {Kind::Cold, ""};
        return {function->isLibrary ? Kind::Library : Kind::Program, pathOf(*function)};
    }

    /// A number for an anchor that survives most edits. The program's functions keep their names while their code
    /// changes. For library code it is the other way round, since `mergeEqual` keeps any one of several names.
    uint64_t tagOf(Items::Index anchor, Kind kind) const {
        return kind == Kind::Program ? units_.identityOf(anchor) : units_.shapeOf(anchor).first;
    }

    /// Puts the clusters into units.
    std::vector<Unit> dealOut() {
        std::map<Group, std::vector<const Cluster*>> groups;
        for (const Cluster& cluster : clusters_) groups[groupOf(cluster.anchor)].push_back(&cluster);

        std::vector<Unit> made{{.isOptimised = keepsHotInRoot_, .isRoot = true}};
        homes_.resize(items_.size());
        for (auto& [group, clusters] : groups) {
            Kind kind = group.first;
            if (kind == Kind::Root) {
                fill(made, 0, clusters);
                continue;
            }
            std::ranges::stable_sort(clusters, {},
                                     [&](const Cluster* cluster) { return tagOf(cluster->anchor, kind); });
            for (ArrayRef<const Cluster*> part : partsOf(clusters, kind)) {
                if (part.empty()) continue;
                made.push_back({.isOptimised = kind != Kind::Cold});
                fill(made, made.size() - 1, part);
            }
        }
        return made;
    }

    /// The clusters of one group, unit by unit. Some parts may be empty.
    std::vector<std::vector<const Cluster*>> partsOf(ArrayRef<const Cluster*> clusters, Kind kind) const {
        UnitSizes sizes = kind == Kind::Program ? ProgramSizes : kind == Kind::Library ? LibrarySizes : ColdSizes;
        auto isAlone = [&](const Cluster* cluster) { return cluster->cost >= sizes.alone; };
        // The clusters of one of the program's modules share most of their copies.
        auto sizeOf = [&](const Cluster* cluster) {
            return kind == Kind::Program ? facts_[cluster->anchor].weight : cluster->cost;
        };
        size_t total = 0;
        for (const Cluster* cluster : clusters) total += isAlone(cluster) ? 0 : sizeOf(cluster);
        size_t sharedParts = std::bit_ceil(total / sizes.usual + 1);
        std::vector<std::vector<const Cluster*>> parts(sharedParts);
        for (const Cluster* cluster : clusters)
            (isAlone(cluster) ? parts.emplace_back() : parts[tagOf(cluster->anchor, kind) % sharedParts])
                .push_back(cluster);
        return parts;
    }

    void fill(std::vector<Unit>& made, size_t index, ArrayRef<const Cluster*> clusters) {
        Unit& unit = made[index];
        DenseSet<Items::Index> present;
        for (const Cluster* cluster : clusters) {
            homes_[cluster->anchor] = index;
            for (Items::Index member : llvm::reverse(cluster->members)) {
                if (!present.insert(member).second) continue;
                unit.members.push_back(member);
                unit.weight += units_.weightOf(member);
            }
        }
    }

    void findExports(std::vector<Unit>& made) const {
        for (Unit& unit : made) {
            llvm::SetVector<Items::Index> named(unit.members.begin(), unit.members.end());
            auto use = [&](Items::Index used) {
                if (named.insert(used) && !isType(used)) made[homes_[used]].exported.insert(used);
            };
            for (Items::Index member : unit.members) llvm::for_each(units_.usesOf(member), use);
            if (unit.isRoot)
                forEachUseOfRoot(use);
            else
                unit.placeholders.assign(named.begin(), named.end());
        }
    }

    const Units& units_;
    const Items& items_;
    std::vector<Facts> facts_;
    /// What `findOnlyUsers` has found.
    std::vector<Items::Index> users_;
    /// Only the cold code is taken out of the root.
    bool keepsHotInRoot_;
    std::vector<Cluster> clusters_;
    /// For each anchor, the position of the unit that defines its symbol.
    std::vector<size_t> homes_;
};

} // namespace

bool fitsOneUnit(const Units& units) {
    auto [hot, cold] = hotAndColdWeights(units);
    return hot <= LargestUndividedHot && cold <= LargestUndividedCold;
}

std::vector<Unit> partition(const Units& units) { return Partitioner(units).run(); }

} // namespace jade::native
