#include "frontend/format/format.h"
#include "tools/system/files.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <random>

namespace jade::test {
namespace {

/// Nothing for a text that does not parse.
std::optional<std::string> format(const std::string& text) {
    LoneFile file({"test.jdl", "test.jdl", text});
    if (!file.isSound()) return std::nullopt;
    auto result = formatted(file);
    EXPECT_TRUE(result) << result.error() << "\n" << text;
    return result.value_or("");
}

/// The tree without its positions, by other means than the formatter's own check.
std::string meaningOf(const std::string& text) {
    LoneFile file({"test.jdl", "test.jdl", text});
    std::string dump = file.tree.dump(file.syntax, file.sources);
    return joined(llvm::split(dump, '\n'), "\n", [](StringRef line) { return line.rsplit(" @").first; }) +
           counted(file.syntax.comments.size(), "comment");
}

/// Passes the space before each token and comment through `change`.
std::string respaced(const std::string& text, llvm::function_ref<std::string(StringRef)> change) {
    LoneFile file({"test.jdl", "test.jdl", text});
    std::vector<SourceRange> pieces = file.syntax.comments;
    bool followsSpec = false;
    for (const Token& token : tokensOf(file.file(), file.tree)) {
        // A space before the `}` would be part of the format spec.
        if (followsSpec)
            pieces.back().end = token.range.end;
        else if (token.kind != Tok::End)
            pieces.push_back(token.range);
        followsSpec = token.kind == Tok::FormatSpec;
    }
    std::ranges::sort(pieces, {}, &SourceRange::begin);
    std::string result;
    uint32_t end = 0;
    for (SourceRange piece : pieces) {
        if (end != 0) result += change(file.sources.text({end, piece.begin}));
        result += file.sources.text(piece);
        end = piece.end;
    }
    return result;
}

/// The files of the repository that parse, with their paths.
std::map<std::string, std::string> projectSources() {
    llvm::SmallString<128> library;
    EXPECT_FALSE(llvm::sys::fs::real_path(driver::libraryFolder() + "/stdlib", library));
    std::map<std::string, std::string> sources;
    for (StringRef folder : {"/stdlib", "/examples", "/bench", "/test"}) {
        std::error_code error;
        for (llvm::sys::fs::recursive_directory_iterator entry(llvm::sys::path::parent_path(library) + folder, error),
             end;
             entry != end && !error; entry.increment(error)) {
            if (!entry->path().ends_with(".jdl")) continue;
            SourceFile file = driver::readSource(entry->path(), "", false).value();
            if (LoneFile(file).isSound()) sources[file.path] = file.text;
        }
    }
    EXPECT_GT(sources.size(), 500U);
    return sources;
}

TEST(Format, KeepsTheMeaningOfEveryFileAndIgnoresItsSpacing) {
    std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    auto scramble = [&](StringRef space) {
        constexpr std::array Blanks{" ", "\t", "   ", " \t "};
        std::string scrambled = Blanks[random() % Blanks.size()];
        size_t breaks = space.count('\n');
        for (size_t left = breaks > 1 ? 2 + random() % 3 : breaks; left > 0; --left)
            scrambled += random() % 2 == 0 ? "\r\n" : "\n  ";
        return scrambled;
    };
    for (const auto& [path, text] : projectSources()) {
        SCOPED_TRACE(path);
        std::string once = format(text).value();
        EXPECT_EQ(meaningOf(once), meaningOf(text));
        EXPECT_EQ(format(once), once);
        EXPECT_EQ(format(respaced(text, scramble)), once);
    }
}

TEST(Format, IsStableWhereverLinesBreakAndCommentsStand) {
    std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    auto disturb = [&](StringRef space) {
        constexpr std::array Insertions{"\n", "\n\n", " // a\n", "\n// b\n", " /* c */ ", " /* d\n */ ", "\n/* e */ "};
        size_t choice = random() % (Insertions.size() * 3);
        if (choice < Insertions.size()) return Insertions[choice] + space.str();
        return choice == Insertions.size() && space.contains('\n') ? ";\n" : space.str();
    };
    // Most disturbances of a whole file would break it, so this takes one declaration at a time.
    size_t parsed = 0;
    for (const auto& [path, text] : projectSources()) {
        LoneFile file({path, path, text});
        for (NodeId item : file.syntax.items) {
            std::string disturbed = respaced(file.sources.text(file.tree[item].range).str(), disturb);
            std::optional<std::string> once = format(disturbed);
            parsed += once ? 1 : 0;
            ASSERT_TRUE(!once || format(*once) == once) << disturbed << "\nbecame\n" << *once;
        }
    }
    EXPECT_GT(parsed, 1000U);
}

TEST(Format, TakesFilesWithoutCode) {
    EXPECT_EQ(format(""), "");
    EXPECT_EQ(format("\xEF\xBB\xBF \r\n;\n"), "");
    EXPECT_EQ(format("\n\n  // only this  "), "// only this\n");
}

TEST(Format, KeepsTokensApart) {
    EXPECT_EQ(format("val A = 1 . 0"), "val A = 1 .0\n");
    EXPECT_EQ(format("val A = t . 0 . 1"), "val A = t.0.1\n");
    EXPECT_EQ(format("val A = 1 & {;a = 2}"), "val A = 1 & {; a = 2 }\n");
    EXPECT_EQ(format("val A = f[{ B, }]"), "val A = f[{B,}]\n");
    EXPECT_EQ(format("def f()->  {a:i64}=a< {a:1}"), "def f() -> { a: i64 } = a < { a: 1 }\n");
}

TEST(Format, KeepsTheValueOfARawString) {
    EXPECT_EQ(format("val A = \"\"\"\r\n\ta\r\r\n\t \r\n \r\n\t\"\"\""),
              "val A = \"\"\"\n    a\r\r\n     \n\n    \"\"\"\n");
    EXPECT_EQ(format("val A = \"\"\"a\n  b \"\"\"\""), "val A = \"\"\"a\n  b \"\"\"\"\n");
}

TEST(Format, TakesLongChains) {
    std::string sum = "val A = 1";
    for (int term = 0; term < 50'000; ++term) sum += "+1";
    EXPECT_EQ(format(sum).value().size(), 10U + 4 * 50'000);
}

} // namespace
} // namespace jade::test
