#include "tools/driver/objects.h"

#include "codegen/llvm/placeholders.h"

#include "tools/system/deep_thread.h"
#include "tools/system/files.h"

#include <deque>
#include <llvm/Support/Threading.h>

namespace jade::driver {
namespace {

/// LLVM recurses over long chains of instructions.
constexpr unsigned StackBytes = 256U << 20;

/// Runs `work` on this thread and on others, as far as there are cores and tasks for them.
void onAllCores(size_t tasks, llvm::function_ref<void()> work) {
    std::deque<DeepThread> helpers;
    size_t threads = std::min<size_t>(tasks, llvm::hardware_concurrency().compute_thread_count());
    while (helpers.size() + 1 < threads) helpers.emplace_back(StackBytes, work);
    work();
}

/// Finds the objects of a program's units in the caches, and makes jobs for the others.
///
/// A unit with placeholders has two entries in the cache. One is its finished object. The other is the object as LLVM
/// has made it, which all units with the same code share, and which may also have come with the toolchain.
class UnitPlanner {
public:
    UnitPlanner(native::Units& units, const native::CodeOptions& code, bool verifies, Cache& cache)
        : units_(units), options_(describe(code)), verifies_(verifies), cache_(cache),
          toolchainCache_(libraryFolder() + "/compiled", {}) {}

    /// The objects are complete once the jobs that this adds have been finished.
    void plan(std::vector<Job>& jobs) {
        for (auto [index, unit] : llvm::enumerate(units_.all())) {
            objects.keys.push_back(keyOf("unit", units_.hashOf(unit)));
            objects.bytes.push_back(cache_.find(objects.keys.back()).value_or(""));
            if (!verifies_ && !objects.bytes.back().empty())
                ++cachedCount;
            else if (unit.placeholders.empty())
                jobs.push_back({unit, [this, index](std::string&& made) { return keep(index, std::move(made)); }});
            else
                sharers_[keyOf("code", units_.hashWithPlaceholders(unit))].push_back(index);
        }
        for (const auto& [key, indices] : sharers_) planShared(key, indices, jobs);
    }

    Objects objects;
    size_t cachedCount = 0;

private:
    std::string keyOf(StringRef kind, Hash hash) const {
        CacheKey key;
        key.add(fmt::format("{} {} {} {}", kind, options_, hash.first, hash.second));
        return key.text();
    }

    static std::string differsFrom(StringRef key) {
        return fmt::format("a unit differs from the one that the cache has as {}", key);
    }

    /// Takes the finished object of a unit. Returns what `Job::finish` does.
    std::string keep(size_t index, std::string&& made) {
        std::string& bytes = objects.bytes[index];
        if (bytes.empty())
            cache_.store(objects.keys[index], bytes = std::move(made));
        else if (bytes != made)
            return differsFrom(objects.keys[index]);
        return "";
    }

    std::string fillAndKeep(ArrayRef<size_t> indices, const std::string& shared) {
        for (size_t index : indices) {
            std::string fault = keep(index, native::fillPlaceholders(units_, units_.all()[index], shared));
            if (!fault.empty()) return fault;
        }
        return "";
    }

    /// For units whose code is equal but for what their placeholders stand for.
    void planShared(StringRef key, ArrayRef<size_t> indices, std::vector<Job>& jobs) {
        std::optional<std::string> known = toolchainCache_.find(key).or_else([&] { return cache_.find(key); });
        if (known && !verifies_) {
            fillAndKeep(indices, *known);
            cachedCount += indices.size();
            return;
        }
        jobs.push_back({units_.all()[indices[0]], [this, key, indices, known](std::string&& made) {
                            if (known && *known != made) return differsFrom(key);
                            if (!known) cache_.store(key, made);
                            return fillAndKeep(indices, made);
                        }});
    }

    native::Units& units_;
    std::string options_;
    bool verifies_;
    Cache& cache_;
    const Cache toolchainCache_;
    /// By the key of an object with placeholders: the positions of the units that need it.
    std::map<std::string, std::vector<size_t>> sharers_;
};

} // namespace

std::string describe(const native::CodeOptions& code) {
    return fmt::format("{} {} {} {}", code.target->triple, code.isForJit, code.cpu,
                       native::resolveCpu(code).value_or(""));
}

std::optional<Objects> Objects::find(Cache& cache, std::vector<std::string> keys) {
    Objects objects{std::move(keys)};
    for (const std::string& key : objects.keys) {
        auto found = cache.find(key);
        if (!found) return std::nullopt;
        objects.bytes.push_back(std::move(*found));
    }
    return objects;
}

std::expected<Objects, std::string> Objects::compile(native::Units& units, std::vector<Job> jobs,
                                                     const native::CodeOptions& code, bool verifies, Cache& cache,
                                                     Progress& progress) {
    UnitPlanner planner(units, code, verifies, cache);
    planner.plan(jobs);
    // Jobs are taken from the back, the slowest first, so that no core is left alone with one at the end.
    std::ranges::sort(jobs, {}, [](const Job& job) { return std::pair(job.unit.isOptimised, job.unit.weight); });

    progress.begin("generate");
    native::Generator generator(units, code, verifies);
    size_t count = jobs.size();
    size_t done = 0;
    auto showProgress = [&] {
        progress.remark(fmt::format("{} of {} units, and {} from the cache", done, count, planner.cachedCount));
    };
    showProgress();
    std::string fault;
    std::mutex lock;
    onAllCores(count, [&] {
        for (std::unique_lock held(lock); !jobs.empty() && fault.empty(); ++done, showProgress()) {
            Job job = std::move(jobs.back());
            jobs.pop_back();
            held.unlock();
            auto made = generator.generate(job.unit, native::Output::Object);
            held.lock();
            if (fault.empty()) fault = made ? job.finish(std::move(*made)) : "invalid LLVM IR: " + made.error();
        }
    });
    if (!fault.empty()) return std::unexpected(fault);
    return std::move(planner.objects);
}

} // namespace jade::driver
