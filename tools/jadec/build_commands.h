// The commands that compile a program. Each gives the exit status: jadec's own, or that of the program that it ran.
#pragma once

#include "tools/console/reporter.h"
#include "tools/driver/compilation.h"
#include "tools/jadec/options.h"
#include "tools/watch/hooks.h"

namespace jade::driver {

class BuildCommands {
public:
    BuildCommands(const Options& options, const Hooks& hooks);

    int build();
    int check();
    int describe();
    /// `run` and `debug`.
    int run();
    int test();

private:
    Compilation::Outcome<std::string> produce();
    std::string outputPath() const;
    int interpret();
    int runInJit(std::vector<char*> arguments);
    int runExecutable(std::vector<char*> arguments);

    const Options& options_;
    const Hooks& hooks_;
    Reporter reporter_;
    Compilation compilation_;
};

} // namespace jade::driver
