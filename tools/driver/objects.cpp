#include "tools/driver/objects.h"

#include "tools/system/deep_thread.h"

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
    Objects objects;
    std::string options = describe(code);
    size_t cached = 0;
    for (auto [index, unit] : llvm::enumerate(units.all())) {
        CacheKey key;
        auto [high, low] = units.hashOf(unit);
        key.add(fmt::format("unit {} {} {}", options, high, low));
        objects.keys.push_back(key.text());
        objects.bytes.push_back(cache.find(objects.keys.back()).value_or(""));
        if (!verifies && !objects.bytes.back().empty()) {
            ++cached;
            continue;
        }
        jobs.push_back({unit, [&, index](std::string&& made) -> std::string {
                            std::string& bytes = objects.bytes[index];
                            if (!bytes.empty() && bytes != made)
                                return "a unit differs from the one that the cache has as " + objects.keys[index];
                            if (bytes.empty()) cache.store(objects.keys[index], bytes = std::move(made));
                            return "";
                        }});
    }
    // Jobs are taken from the back, the slowest first, so that no core is left alone with one at the end.
    std::ranges::sort(jobs, {}, [](const Job& job) { return std::pair(job.unit.isOptimised, job.unit.weight); });

    progress.begin("generate");
    native::Generator generator(units, code, verifies);
    size_t count = jobs.size();
    size_t done = 0;
    auto showProgress = [&] {
        progress.remark(fmt::format("{} of {} units, and {} from the cache", done, count, cached));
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
    return objects;
}

} // namespace jade::driver
