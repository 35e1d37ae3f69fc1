// The life of the server: it keeps the open files, and hands all else to a worker.

#include "tools/lsp/server.h"

#include "tools/lsp/features.h"
#include "tools/lsp/worker.h"

#include <csignal>
#include <llvm/Support/Errno.h>
#include <poll.h>
#include <unistd.h>

namespace jade::lsp {
namespace {

using llvm::lsp::ErrorCode;
using namespace std::chrono_literals;

constexpr auto Patience = 120s;

/// Waits for the first descriptor that can be read. Absent once the time is up.
std::optional<int> firstReadable(ArrayRef<int> descriptors, std::chrono::milliseconds time) {
    SmallVector<pollfd> watched;
    for (int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
    llvm::sys::RetryAfterSignal(-1, poll, watched.data(), watched.size(), static_cast<int>(time.count()));
    const auto* ready = llvm::find_if(watched, [](const pollfd& one) { return one.revents != 0; });
    return ready == watched.end() ? std::nullopt : std::optional(ready->fd);
}

StringRef methodOf(const json::Value& message) { return at(message, {"method"}).getAsString().value_or(""); }

class Server {
public:
    explicit Server(int output) : client_(dup(STDIN_FILENO), output) {}

    int run() {
        while (true) {
            while (!client_.hasEnded() && firstReadable(client_.descriptor(), 0ms)) receive();
            if (!inbox_.empty()) {
                json::Value message = std::move(inbox_.front());
                inbox_.pop_front();
                if (methodOf(message) == "exit") break;
                handle(message);
            } else if (client_.hasEnded()) {
                break;
            } else if (!isStale_) {
                receive();
            } else {
                // The check starts at once after a keystroke, and the next keystroke ends it.
                publishDiagnostics([] { return true; });
            }
        }
        return state_ == State::ShutDown ? 0 : 1;
    }

private:
    enum class State : uint8_t { New, Running, ShutDown };

    void receive() {
        auto message = client_.receive();
        if (message)
            inbox_.push_back(std::move(*message));
        else if (!client_.hasEnded())
            client_.refuse(nullptr, ErrorCode::ParseError, message.error());
    }

    void handle(const json::Value& message) {
        StringRef method = methodOf(message);
        const json::Value& id = at(message, {"id"});
        const json::Value& params = at(message, {"params"});
        if (method.empty()) return client_.refuse(id, ErrorCode::InvalidRequest, "the message has no method");
        if (id.getAsNull()) return state_ == State::Running ? notice(method, params) : void();
        if (state_ == State::New && method == "initialize") return initialize(id, params);
        if (state_ == State::New) return client_.refuse(id, ErrorCode::ServerNotInitialized, "send `initialize` first");
        if (state_ == State::ShutDown || method == "initialize")
            return client_.refuse(id, ErrorCode::InvalidRequest, "it is too late for this request");
        if (method != "shutdown") return answer(id, method, params);
        if (isStale_) publishDiagnostics([] { return false; });
        state_ = State::ShutDown;
        dropWorker();
        client_.reply(id, nullptr);
    }

    void initialize(const json::Value& id, const json::Value& params) {
        state_ = State::Running;
        if (const json::Array* folders = at(params, {"workspaceFolders"}).getAsArray())
            for (const json::Value& folder : *folders) workspace_.addFolder(at(folder, {"uri"}));
        workspace_.addFolder(at(params, {"rootUri"}));
        json::Object capabilities = capabilitiesOfFeatures();
        capabilities["positionEncoding"] = "utf-16";
        capabilities["textDocumentSync"] = json::Object{{"openClose", true}, {"change", 1}, {"save", true}};
        client_.reply(id, json::Object{{"capabilities", std::move(capabilities)},
                                       {"serverInfo", json::Object{{"name", "jadec"}, {"version", JADE_VERSION}}}});
    }

    void notice(StringRef method, const json::Value& params) {
        const json::Value& document = at(params, {"textDocument"});
        const json::Array* changes = at(params, {"contentChanges"}).getAsArray();
        if (method == "textDocument/didOpen")
            workspace_.open(document);
        else if (method == "textDocument/didChange" && changes)
            workspace_.change(document, *changes);
        else if (method == "textDocument/didClose")
            workspace_.close(document);
        else if (method != "textDocument/didSave" && method != "workspace/didChangeWatchedFiles")
            return;
        // The system takes some milliseconds to free a worker's memory, and the next check need not wait for that.
        if (worker_) {
            worker_->kill();
            killedWorker_ = std::move(worker_);
        }
        isChecking_ = false;
        isStale_ = true;
    }

    void answer(const json::Value& id, StringRef method, const json::Value& params) {
        const Feature* feature = method == DiagnoseMethod ? nullptr : featureFor(method);
        if (!feature) return client_.refuse(id, ErrorCode::MethodNotFound, fmt::format("unknown method `{}`", method));
        if (!feature->accepts(params))
            return client_.refuse(id, ErrorCode::InvalidParams, "the request lacks its document or its position");
        auto isCancelled = [&] {
            return llvm::any_of(inbox_, [&](const json::Value& later) {
                return methodOf(later) == "$/cancelRequest" && at(later, {"params", "id"}) == id;
            });
        };
        // The worker takes one question at a time, and most need the analysis that the diagnostics make.
        if (isStale_ && !feature->isUrgent && !isCancelled()) publishDiagnostics(isCancelled);
        if (isCancelled()) return client_.refuse(id, ErrorCode::RequestCancelled, "cancelled");
        if (isChecking_) dropWorker();
        auto asked = ask(method, params);
        auto result = asked ? awaitAnswer(isCancelled) : std::optional<Answer>(std::unexpected(asked.error()));
        if (!result) dropWorker();
        if (!result) return client_.refuse(id, ErrorCode::RequestCancelled, "cancelled");
        if (*result) return client_.reply(id, std::move(**result));
        client_.refuse(id, worker_ ? ErrorCode::RequestFailed : ErrorCode::InternalError, result->error());
    }

    void dropWorker() {
        worker_.reset();
        killedWorker_.reset();
        isChecking_ = false;
    }

    std::expected<void, std::string> ask(StringRef method, const json::Value& params) {
        if (!worker_) {
            auto started = Worker::start(workspace_);
            if (!started) return std::unexpected(started.error());
            worker_ = std::move(*started);
        }
        worker_->channel().notify(method, params);
        return {};
    }

    /// Waits for the worker's answer, and reads the client's messages meanwhile. Gives up if `stops` holds after one.
    std::optional<Answer> awaitAnswer(llvm::function_ref<bool()> stops) {
        auto deadline = std::chrono::steady_clock::now() + Patience;
        int worker = worker_->channel().descriptor();
        std::optional<int> ready;
        while (true) {
            auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
            ready = firstReadable({worker, client_.hasEnded() ? -1 : client_.descriptor()}, std::max(left, 0ms));
            if (ready != client_.descriptor()) break;
            receive();
            if (stops()) return std::nullopt;
        }
        killedWorker_.reset();
        bool isInTime = ready.has_value();
        Answer message = isInTime ? worker_->channel().receive() : std::unexpected("");
        if (!message) {
            dropWorker();
            return std::unexpected(isInTime ? "the analysis has failed; `jadec check` may tell why"
                                            : "the analysis has taken too long, and was stopped");
        }
        if (auto error = at(*message, {"error", "message"}).getAsString()) return std::unexpected(error->str());
        return Answer(at(*message, {"result"}));
    }

    /// If `stops` ends the wait, the worker goes on checking, and the next call takes the worker's answer.
    void publishDiagnostics(llvm::function_ref<bool()> stops) {
        auto asked = isChecking_ ? std::expected<void, std::string>() : ask(DiagnoseMethod, nullptr);
        isChecking_ = asked.has_value();
        auto answer = asked ? awaitAnswer(stops) : std::optional<Answer>(std::unexpected(asked.error()));
        if (!answer) return;
        Answer& files = *answer;
        isChecking_ = isStale_ = false;
        // The published diagnostics describe an older text, so they are withdrawn after a failure too.
        if (!files)
            client_.notify("window/showMessage", json::Object{{"type", 1}, {"message", "jadec: " + files.error()}});
        json::Object byUri = files ? std::move(*files->getAsObject()) : json::Object();
        for (const std::string& uri : std::exchange(urisWithDiagnostics_, {})) byUri.try_emplace(uri, json::Array());
        for (auto& [uri, diagnostics] : byUri) {
            if (!diagnostics.getAsArray()->empty()) urisWithDiagnostics_.push_back(uri.str());
            json::Object params{{"uri", uri.str()}, {"diagnostics", std::move(diagnostics)}};
            if (const Document* document = workspace_.find(pathOf(uri))) params["version"] = document->version;
            client_.notify("textDocument/publishDiagnostics", std::move(params));
        }
    }

    Workspace workspace_;
    Channel client_;
    std::deque<json::Value> inbox_;
    std::unique_ptr<Worker> worker_, killedWorker_;
    State state_ = State::New;
    /// The published diagnostics are out of date.
    bool isStale_ = false;
    /// The worker has been asked for new diagnostics, and has not answered yet.
    bool isChecking_ = false;
    std::vector<std::string> urisWithDiagnostics_;
};

} // namespace

int serve() {
    std::signal(SIGPIPE, SIG_IGN);
    // Standard output carries the protocol, so nothing else may be printed there.
    int output = dup(STDOUT_FILENO);
    std::ignore = std::freopen("/dev/null", "w", stdout);
    return Server(output).run();
}

} // namespace jade::lsp
