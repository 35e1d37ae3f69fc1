#pragma once

#include "frontend/base/format.h"
#include "frontend/base/id.h"

#include <expected>
#include <vector>

// jade.toml and jade.lock as text. An error is one line that starts with its place.

namespace jade::driver::packages {

template <typename Value> using Result = std::expected<Value, std::string>;

template <typename... Args> std::unexpected<std::string> failure(fmt::format_string<Args...> text, Args&&... args) {
    return std::unexpected(fmt::format(text, std::forward<Args>(args)...));
}

constexpr StringRef ManifestName = "jade.toml";
constexpr StringRef LockName = "jade.lock";

/// Where a package comes from: a folder, or a repository with at most one of a tag, a branch and a commit.
struct Source {
    std::string path, git, tag, branch, rev;

    bool operator==(const Source&) const = default;
    /// Refuses all that git could take for an option or for a command to run.
    Result<void> check() const;
    /// The form for the lock file and for messages.
    Source withoutSecret() const;
    /// Its keys and values in TOML.
    std::string show(StringRef separator = ", ") const;
};

struct Requirement {
    std::string name;
    Source source;
    /// Such as `jade.toml:7`.
    std::string place;
    /// The entries of its `allow` list, as they are written.
    std::vector<std::string> allowed;
    /// Whether it has such a list, which may be empty.
    bool hasAllowList = false;
    /// How the manifest writes it: `a = { path = ... }`, `[dependencies.a]` or `a.path = ...`.
    enum class Layout : uint8_t { OneLine, Section, DottedKeys } layout = Layout::OneLine;
};

struct Manifest {
    std::string name;
    /// In the order of their names.
    std::vector<Requirement> dependencies;
};

/// What a git source has turned out to be.
struct Pin {
    std::string name;
    Source source;
    std::string commit;
    /// The SHA-256 of its files, in hexadecimal.
    std::string hash;

    bool operator==(const Pin&) const = default;
};

struct Policy {
    bool mayFetch = true;
    /// What to do if the lock file does not list just the git packages that are needed.
    enum class Lock : uint8_t { Update, Fail, Ignore } lock = Lock::Update;
    bool enforcesAllowLists = true;
    /// Is given each line that tells the user what is being fetched or changed.
    void (*announce)(StringRef line) = [](StringRef /*line*/) {};
};

Result<Manifest> parseManifest(StringRef text, StringRef path);
Result<std::vector<Pin>> parseLock(StringRef text, StringRef path);
std::string showLock(ArrayRef<Pin> pins);
/// The same manifest, comments and all, with a line for this dependency in place of any that it had.
Result<std::string> withDependency(StringRef text, StringRef path, const Requirement& added);

/// `my-app` gives `my_app`.
std::string nameFrom(StringRef folderName);
/// Whether imports can start with it.
Result<void> checkName(StringRef name);
std::string quoted(StringRef text);
/// A name as a key of TOML.
std::string keyFor(StringRef name);
/// The part of a URL that may be secret, with the `@` after it: a password, and for HTTP also the user's name, which is
/// often a token. Empty if there is none.
StringRef secretIn(StringRef url);
std::string withoutSecret(StringRef url);
/// Whether git takes this for a folder.
bool isFolderUrl(StringRef url);

} // namespace jade::driver::packages
