#include "tools/jadec/commands.h"
#include "tools/jadec/explain.h"
#include "tools/system/files.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

namespace jade::driver {
namespace {

using Codes = std::set<std::string>;

Codes codesIn(StringRef output) {
    Codes codes;
    SmallVector<StringRef> match;
    for (StringRef line : llvm::split(output, '\n'))
        if (llvm::Regex(R"((\[|"code":")([EWN][0-9]{4}))").match(line, &match)) codes.insert(match[2].str());
    return codes;
}

/// A folder in which the two blocks of an explanation are tried, one after the other.
class Example {
public:
    Example() { EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("jade-explain", folder_)); }
    Example(const Example&) = delete;
    Example& operator=(const Example&) = delete;
    ~Example() { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder_)); }

    /// Gives whether it has succeeded, and what the compiler has said.
    std::pair<bool, std::string> run(StringRef block) {
        auto [language, code] = block.split('\n');
        testing::internal::CaptureStdout();
        int status = language == "sh" ? runScript(code) : check(code);
        return {status == 0, testing::internal::GetCapturedStdout()};
    }

private:
    /// In this process. Lines of the form `// file: NAME` divide it into files.
    int check(StringRef code) {
        std::string files = code.starts_with("// file: ") ? code.str() : "// file: main.jdl\n" + code.str();
        for (StringRef file : llvm::drop_begin(llvm::split(files, "// file: ")))
            EXPECT_TRUE(writeFile((folder_ + "/" + file.split('\n').first).str(), file.split('\n').second));
        Options options;
        options.command = Command::Check;
        options.path = folder_.str();
        options.isJson = true;
        return execute(options, {});
    }

    int runScript(StringRef code) {
        std::string programs = llvm::sys::path::parent_path(llvm::sys::fs::getMainExecutable(nullptr, nullptr)).str();
        std::string script = fmt::format("exec 2>&1; cd '{0}'; export PATH='{1}':$PATH JADE_CACHE='{0}'/cache\n{2}",
                                         folder_.str(), programs, code);
        return std::system(script.c_str()); // NOLINT(bugprone-command-processor)
    }

    llvm::SmallString<128> folder_;
};

TEST(Explain, CoversEveryCodeInOrder) {
    std::vector<std::string> explained;
    for (const Explanation& explanation : explanations()) explained.push_back(explanation.code.str());
    std::vector<std::string> declared{
#define JADE_DIAGNOSTIC(code, name, message) #code,
#include "frontend/diagnostics/diagnostics.def"
    };
    EXPECT_EQ(explained, declared);
}

TEST(Explain, EachExampleGetsItsCodeAndEachFixGetsNone) {
    for (const Explanation& explanation : explanations()) {
        SCOPED_TRACE(explanation.code.str());
        auto parts = llvm::to_vector(llvm::split(explanation.text, "```"));
        ASSERT_EQ(parts.size(), 5U);
        Example example;
        std::string complaint = example.run(parts[1]).second;
        EXPECT_EQ(codesIn(complaint), Codes{explanation.code.str()}) << complaint;
        auto [isFixed, output] = example.run(parts[3]);
        EXPECT_TRUE(isFixed && codesIn(output).empty()) << output;
    }
}

} // namespace
} // namespace jade::driver
