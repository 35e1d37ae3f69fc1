// Paths, and reading and writing whole files. An error is one line that names the path and the cause.
#pragma once

#include "frontend/base/format.h"
#include "frontend/base/source.h"
#include "tools/system/descriptors.h"

#include <expected>
#include <llvm/ADT/Twine.h>
#include <optional>

namespace jade::driver {

/// The toolchain's folder with the standard library and the targets: `../lib/jade`, seen from the executable.
std::string libraryFolder();
/// The folder with the runtime and the C library for one target.
std::string targetFolder(StringRef triple);
/// The folder for builds and fetched packages: `$JADE_CACHE`, else `$XDG_CACHE_HOME/jadec`, else `~/.cache/jadec`.
std::string cacheFolder();

/// The path of `name` in `folder`, without a leading `./`.
std::string within(StringRef folder, const llvm::Twine& name);
/// The absolute path without symbolic links. Absent if there is no such file.
std::optional<std::string> realPath(StringRef path);
/// Whether `path` exists and, with its symbolic links followed, lies outside `folder`, which must be a real path.
bool leadsOutOf(StringRef folder, StringRef path);

/// A text that differs after each change to a file, even one that keeps its size and its date. Empty if there is no
/// such file.
std::string versionOf(const std::string& path);

std::expected<SourceFile, std::string> readSource(const std::string& path, StringRef portablePath, bool isLibrary);

/// Writes the whole file or nothing, so that an earlier file stays as it was after a failure.
std::expected<void, std::string> writeFile(StringRef path, StringRef bytes, bool isExecutable = false);

/// A file without a name that has these bytes.
std::expected<Descriptor, std::string> fileInMemory(StringRef bytes);

/// Replaces a user's file, whose text is `old`, in one step. The file keeps its permissions, its owner and its links.
std::expected<void, std::string> replaceFile(StringRef path, StringRef old, StringRef text);
/// Creates a folder, and the missing folders above it.
std::expected<void, std::string> createFolder(StringRef path);

} // namespace jade::driver
