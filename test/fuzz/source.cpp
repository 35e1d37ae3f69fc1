// The fast build of the source fuzzer. It prepares the library once, and compiles the texts in a *worker*: a forked
// copy of that state, from which only the coverage counters come back. A worker takes one text after the other, until
// a text leaves something behind that the next could see.

#include "test/fuzz/compiler.h"
#include "test/fuzz/finding.h"
#include "test/fuzz/mutator.h"

#include <csignal>
#include <ctime>
#include <llvm/Support/Errno.h>
#include <llvm/Support/xxhash.h>
#include <random>
#include <span>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The linker gives these names to the bounds of the section that holds a counter for each edge of the compiler.
extern char firstCounter asm("__start___sancov_cntrs");
extern char endOfCounters asm("__stop___sancov_cntrs");

namespace jade::fuzz {
namespace {

/// Some passes look at every declaration, so a worker gets slower with each text.
constexpr int MostTextsPerWorker = 100;

/// What a worker says about a text that it has survived.
struct Reply {
    /// In processor time.
    int64_t microseconds = 0;
    bool takesMore = false;
};

bool transmit(int socket, const void* data, size_t size) {
    return std::cmp_equal(llvm::sys::RetryAfterSignal(-1, ::send, socket, data, size, MSG_NOSIGNAL), size);
}

bool receive(int socket, void* data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = llvm::sys::RetryAfterSignal(-1, ::read, socket, static_cast<char*>(data) + done, size - done);
        if (count <= 0) return false;
        done += count;
    }
    return true;
}

class Workers {
public:
    Workers() {
        void* memory = mmap(nullptr, counters_.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) found("there is no memory for the counters");
        sharedCounters_ = static_cast<char*>(memory);
        compiler_.warmUp();
    }

    /// Gives the microseconds that it took. A crash is a finding only if it needs no earlier text.
    int64_t compile(StringRef text) {
        std::optional<Reply> reply = worker_ != 0 ? ask(text) : std::nullopt;
        if (!reply) {
            startWorker();
            reply = ask(text);
        }
        if (!reply) found("the compiler has crashed");
        std::copy_n(sharedCounters_, counters_.size(), counters_.begin());
        return reply->microseconds;
    }

private:
    /// Absent if the worker has crashed.
    std::optional<Reply> ask(StringRef text) {
        size_t size = text.size();
        std::string request = std::string(reinterpret_cast<const char*>(&size), sizeof size) + text.str();
        Reply reply;
        bool hasReplied = transmit(socket_, request.data(), request.size()) && receive(socket_, &reply, sizeof reply);
        if (!hasReplied || !reply.takesMore) {
            close(socket_);
            llvm::sys::RetryAfterSignal(-1, ::waitpid, std::exchange(worker_, 0), nullptr, 0);
        }
        return hasReplied ? std::optional(reply) : std::nullopt;
    }

    void startWorker() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) found("cannot make a socket");
        worker_ = fork();
        if (worker_ < 0) found("cannot fork");
        socket_ = ends[worker_ == 0 ? 1 : 0];
        close(ends[worker_ == 0 ? 0 : 1]);
        if (worker_ == 0) work();
    }

    [[noreturn]] void work() {
        // After a timeout, libFuzzer ends only its own process. And only that process knows which input to save.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGINT}) std::signal(signal, SIG_DFL);

        size_t size = 0;
        for (int count = 1; receive(socket_, &size, sizeof size); ++count) {
            std::string text(size, '\0');
            if (!receive(socket_, text.data(), size)) break;
            std::ranges::fill(counters_, 0);
            std::clock_t start = std::clock();
            compiler_.compile(text);
            std::ranges::copy(counters_, sharedCounters_);
            Reply reply{std::clock() - start, count < MostTextsPerWorker && compiler_.prepareForAnotherText()};
            if (!transmit(socket_, &reply, sizeof reply)) break;
        }
        _exit(0);
    }

    Compiler compiler_;
    std::span<char> counters_{&firstCounter, &endOfCounters};
    char* sharedCounters_ = nullptr;
    pid_t worker_ = 0;
    int socket_ = -1;
};

/// Gives each text of the corpus about the same processor time. One that takes ten times as long as a cheap one, such
/// as a server, keeps a tenth of its turns, and the others go to cheap texts.
class Schedule {
public:
    void noteCost(StringRef text, int64_t microseconds) {
        if (microseconds > CheapMicroseconds) dearTexts_[llvm::xxh3_64bits(text)] = microseconds;
    }

    StringRef choose(StringRef scheduled, unsigned seed) {
        std::mt19937 random(seed);
        auto dear = dearTexts_.find(llvm::xxh3_64bits(scheduled));
        if (dear == dearTexts_.end()) {
            if (cheapTexts_.size() < KeptCheapTexts)
                cheapTexts_.push_back(scheduled.str());
            else
                cheapTexts_[random() % KeptCheapTexts] = scheduled.str();
            return scheduled;
        }
        bool keepsTurn = cheapTexts_.empty() || std::cmp_less(random() % dear->second, CheapMicroseconds);
        return keepsTurn ? scheduled : StringRef(cheapTexts_[random() % cheapTexts_.size()]);
    }

private:
    static constexpr int64_t CheapMicroseconds = 1500;
    static constexpr size_t KeptCheapTexts = 1000;

    /// The microseconds that each took, by its hash.
    std::unordered_map<uint64_t, int64_t> dearTexts_;
    std::vector<std::string> cheapTexts_;
};

struct Fuzzer {
    Workers workers;
    Schedule schedule;
    /// Set by `--by-cost`. Without it, a run depends only on its seed.
    bool schedulesByCost = false;
};

Fuzzer& fuzzer() {
    static Fuzzer only;
    return only;
}

} // namespace

StringRef chooseSubject(StringRef scheduled, unsigned seed) {
    return fuzzer().schedulesByCost ? fuzzer().schedule.choose(scheduled, seed) : scheduled;
}

} // namespace jade::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    jade::fuzz::fuzzer().schedulesByCost =
        llvm::is_contained(llvm::ArrayRef(*arguments, *count), llvm::StringRef("--by-cost"));
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    jade::fuzz::Fuzzer& fuzzer = jade::fuzz::fuzzer();
    fuzzer.schedule.noteCost({data, size}, fuzzer.workers.compile({data, size}));
    return 0;
}
// NOLINTEND(readability-identifier-naming)
