#include "tools/packages/git.h"

#include "frontend/base/text.h"
#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

namespace jade::driver::packages {
namespace {

constexpr uint64_t LargestPackage = 256 << 20;

std::vector<StringRef> environmentForGit() {
    // Within a hook, these would lead git to the user's own repository.
    constexpr auto Dropped = std::to_array<StringRef>({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                                       "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                                       "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH"});
    std::vector<StringRef> variables;
    for (char** variable = environ; *variable; ++variable)
        if (!llvm::is_contained(Dropped, StringRef(*variable).split('=').first)) variables.emplace_back(*variable);
    if (!std::getenv("GIT_ALLOW_PROTOCOL")) variables.emplace_back("GIT_ALLOW_PROTOCOL=https:http:ssh:git:file");
    return variables;
}

/// A bare clone.
class Repository {
public:
    Repository(std::string url, std::string scratch)
        : url_(std::move(url)), scratch_(std::move(scratch)), folder_(within(scratch_, "git")) {}

    /// It brings the branches and the tags.
    Result<std::string> clone() const {
        return run({"clone", "--quiet", "--bare", "--no-local", "--template=", "--", url_, folder_}, "");
    }

    Result<std::string> fetch(StringRef refspec) const {
        return ask({"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--", url_, refspec});
    }

    Result<std::string> ask(std::vector<StringRef> words, StringRef input = "") const {
        words.insert(words.begin(), {"--git-dir", folder_});
        return run(std::move(words), input);
    }

private:
    Result<std::string> run(std::vector<StringRef> words, StringRef input) const {
        auto program = llvm::sys::findProgramByName("git");
        if (!program) return failure("git is not on the PATH; install it");
        words.insert(words.begin(), {"git", "-c", "core.hooksPath=/dev/null", "--no-replace-objects"});
        std::array streams{within(scratch_, "in"), within(scratch_, "out"), within(scratch_, "err")};
        for (const std::string& stream : streams)
            if (auto written = writeFile(stream, &stream == streams.data() ? input : ""); !written)
                return std::unexpected(written.error());
        std::string problem;
        int status = llvm::sys::ExecuteAndWait(*program, words, environmentForGit(),
                                               {streams[0], streams[1], streams[2]}, 0, 0, &problem);
        auto output = llvm::MemoryBuffer::getFile(streams[status == 0 ? 1 : 2], false, false);
        if (!output) return failure("cannot read what git has written: {}", output.getError().message());
        if (status == 0) return (*output)->getBuffer().str();
        StringRef said = (*output)->getBuffer().trim().split("\n\n").first;
        return failure("git says: {}", said.empty() ? problem : censored(replaced(said, "\n", " ")));
    }

    /// Git repeats the URL in its messages, or a piece of the password that it has taken for a host or a path.
    std::string censored(std::string message) const {
        StringRef secret = secretIn(url_);
        if (secret.empty()) return message;
        message = replaced(message, secret, secret.starts_with(":") ? "@" : "");
        StringRef password = secret.drop_back().substr(secret.find(':') + 1);
        constexpr size_t ShortestWorthHiding = 4;
        for (StringRef piece : llvm::split(password, '/'))
            if (piece.size() >= ShortestWorthHiding) message = replaced(message, piece, "***");
        return message;
    }

    std::string url_;
    std::string scratch_;
    std::string folder_;
};

Result<std::string> findCommit(const Repository& repository, const Source& source) {
    auto [name, what] = !source.rev.empty()      ? std::pair(source.rev, "commit " + source.rev)
                        : !source.tag.empty()    ? std::pair("refs/tags/" + source.tag, "tag " + source.tag)
                        : !source.branch.empty() ? std::pair("refs/heads/" + source.branch, "branch " + source.branch)
                                                 : std::pair<std::string, std::string>("HEAD", "default branch");
    auto lookUp = [&]() -> std::optional<std::string> {
        auto found = repository.ask({"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
        // A branch may have a name that looks like a hash.
        if (!found || !StringRef(*found).starts_with_insensitive(source.rev)) return std::nullopt;
        return StringRef(*found).trim().str();
    };
    auto commit = lookUp();
    // A commit on no branch, such as that of a pull request, is not in the clone. Most servers give it for its whole
    // hash. Otherwise it has to be below one of their other references.
    if (!commit && !source.rev.empty() && repository.fetch(source.rev)) commit = lookUp();
    if (!commit && !source.rev.empty() && repository.fetch("+refs/*:refs/everything/*")) commit = lookUp();
    if (!commit) return failure("it has no {}", what);
    return *commit;
}

Result<std::vector<std::string>> listFiles(const Repository& repository, const std::string& commit) {
    auto listing = repository.ask({"ls-tree", "-r", "-z", "--long", commit});
    if (!listing) return std::unexpected(listing.error());
    std::vector<std::string> paths;
    uint64_t total = 0;
    for (StringRef entry : llvm::split(*listing, '\0')) {
        auto [facts, path] = entry.split('\t');
        uint64_t size = 0;
        // A submodule has no size.
        if (!isPartOfPackage(path) || facts.rsplit(' ').second.getAsInteger(10, size)) continue;
        total += size;
        if (total > LargestPackage) return failure("its sources are larger than {} MB", LargestPackage >> 20);
        paths.push_back(path.str());
    }
    return paths;
}

} // namespace

bool isPartOfPackage(StringRef path) {
    // That nothing hidden counts also rules out `..` and `.git`.
    auto isOdd = [](StringRef part) { return part.empty() || part.starts_with(".") || part.contains('\n'); };
    StringRef name = llvm::sys::path::filename(path);
    return llvm::none_of(llvm::split(path, '/'), isOdd) &&
           (name.ends_with(".jdl") || name == ManifestName || name == LockName);
}

Result<Snapshot> fetchSnapshot(const Source& source, const std::string& scratch) {
    Repository repository(source.git, scratch);
    if (auto cloned = repository.clone(); !cloned) return std::unexpected(cloned.error());
    auto commit = findCommit(repository, source);
    if (!commit) return std::unexpected(commit.error());
    auto paths = listFiles(repository, *commit);
    if (!paths) return std::unexpected(paths.error());

    // A symbolic link becomes a copy of the file that it leads to. Git follows it only within the commit.
    auto contents =
        repository.ask({"cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"},
                       joined(*paths, "", [&](StringRef path) { return fmt::format("{}:{}\n", *commit, path); }));
    if (!contents) return std::unexpected(contents.error());
    Snapshot snapshot{*commit};
    StringRef rest = *contents;
    for (const std::string& path : *paths) {
        size_t size = 0;
        if (!rest.consume_front("blob ") || rest.consumeInteger(10, size))
            return failure("the symbolic link {} leads to no file of the package", quoted(path));
        snapshot.files[path] = rest.substr(1, size);
        rest = rest.substr(size + 2);
    }
    return snapshot;
}

} // namespace jade::driver::packages
