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

std::expected<Objects, std::string> Objects::compile(mir::Program& program, const native::CodeOptions& code,
                                                     bool verifies, Cache& cache, Progress& progress) {
    progress.begin("divide");
    native::Units units(program, true);
    const std::vector<native::Unit>& all = units.all();
    Objects objects;
    std::vector<size_t> missing;
    std::string options = describe(code);
    for (const native::Unit& unit : all) {
        CacheKey key;
        auto [high, low] = units.hashOf(unit);
        key.add(fmt::format("unit {} {} {}", options, high, low));
        objects.keys.push_back(key.text());
        objects.bytes.push_back(cache.find(objects.keys.back()).value_or(""));
        if (verifies || objects.bytes.back().empty()) missing.push_back(objects.bytes.size() - 1);
    }
    // They are taken from the back, the slowest first, so that no core is left alone with one at the end.
    llvm::sort(missing, [&](size_t a, size_t b) {
        return std::pair(all[a].isOptimised, all[a].weight) < std::pair(all[b].isOptimised, all[b].weight);
    });

    progress.begin("generate");
    native::Generator generator(units, code, verifies);
    size_t count = missing.size();
    size_t done = 0;
    auto showProgress = [&] {
        progress.remark(fmt::format("{} of {} units, and {} from the cache", done, count, all.size() - count));
    };
    showProgress();
    std::string fault;
    std::mutex lock;
    onAllCores(count, [&] {
        for (std::unique_lock held(lock); !missing.empty() && fault.empty(); ++done, showProgress()) {
            size_t index = missing.back();
            missing.pop_back();
            held.unlock();
            auto made = generator.generate(all[index], native::Output::Object);
            held.lock();
            std::string& bytes = objects.bytes[index];
            if (!made)
                fault = "invalid LLVM IR: " + made.error();
            else if (bytes.empty())
                cache.store(objects.keys[index], bytes = std::move(*made));
            else if (bytes != *made)
                fault = fmt::format("a unit differs from the one that the cache has as {}", objects.keys[index]);
        }
    });
    if (!fault.empty()) return std::unexpected(fault);
    return objects;
}

} // namespace jade::driver
