#include "tools/jadec/options.h"

#include "frontend/base/text.h"
#include "frontend/diagnostics/diagnostics.h"
#include "tools/driver/file_loader.h"
#include "tools/jadec/command_table.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

namespace jade::driver {
namespace {

template <typename Syntax> SmallVector<StringRef> namesOf(ArrayRef<Syntax> table) {
    return llvm::to_vector(llvm::map_range(table, [](const Syntax& entry) { return entry.name; }));
}

std::unexpected<std::string> unknown(StringRef what, StringRef written, ArrayRef<StringRef> known) {
    Diagnostic hint;
    hint.suggest(written, known);
    return std::unexpected(
        fmt::format("unknown {} `{}`; {}", what, written, hint.fixes.empty() ? "see `jadec help`" : hint.fixes[0]));
}

/// What to do here, for the commands that Cargo or Go has and `jadec` has not.
StringRef adviceForCommand(StringRef word) {
    return llvm::StringSwitch<StringRef>(word)
        .Case("init", "`jadec new .` fills an empty folder, and `jadec add` writes a jade.toml where there is none")
        .Case("get", "`jadec add URL` adds a dependency")
        .Cases({"remove", "rm"}, "to remove a dependency, delete its line in jade.toml")
        .Case("install", "`jadec build --release -o ~/.local/bin/NAME` writes all that a program needs")
        .Cases({"vet", "clippy", "lint"}, "`jadec check` gives all the warnings")
        .Default("");
}

std::expected<void, std::string> apply(Options& options, const OptionSyntax& option, StringRef value) {
    auto choices = llvm::to_vector(llvm::split(option.choices, ' '));
    size_t choice = llvm::find(choices, value) - choices.begin();
    if (!option.choices.empty() && choice == choices.size())
        return std::unexpected(fmt::format("unknown value `{}` for {}; the known ones are: {}", value, option.name,
                                           llvm::join(choices, ", ")));
    if (option.name == "-o") options.output = value;
    if (option.name == "-L") options.libraryFolders.push_back(value.str());
    if (option.name == "--release") options.isRelease = true;
    if (option.name == "--target") options.code.target = &native::Targets[choice];
    if (option.name == "--cpu") options.code.cpu = value;
    if (option.name == "--emit") options.emit = static_cast<Emit>(choice);
    if (option.name == "--backend") options.backend = static_cast<Backend>(choice);
    if (option.name == "--message-format") options.isJson = value == "json";
    if (option.name == "--color") options.color = static_cast<Color>(choice);
    if (option.name == "--timings") options.showsTimings = true;
    if (option.name == "--std") options.isForStandardLibrary = true;
    if (option.name == "--verify") options.verifies = true;
    if (option.name == "--check") options.onlyChecks = true;
    if (option.name == "--format") options.format = value;
    if (option.name == "--watch") options.watches = true;
    if (option.name == "--template") options.templateName = value;
    if (option.name == "--offline") options.packagePolicy.mayFetch = false;
    if (option.name == "--locked") options.packagePolicy.lock = packages::Policy::Lock::Fail;
    if (option.name == "--git") options.added.source.git = value;
    if (option.name == "--tag") options.added.source.tag = value;
    if (option.name == "--branch") options.added.source.branch = value;
    if (option.name == "--rev") options.added.source.rev = value;
    if (option.name == "--path") options.added.source.path = value;
    if (uint64_t seed = 0; option.name == "--seed" && (value.getAsInteger(10, seed) || seed > INT64_MAX))
        return std::unexpected(fmt::format("--seed takes a number, not `{}`", value));
    if (option.commands == "test")
        options.testOptions.insert(options.testOptions.end(), {option.name.str(), value.str()});
    return {};
}

bool startsWithShebang(StringRef path) {
    if (!llvm::sys::fs::is_regular_file(path)) return false;
    auto start = llvm::MemoryBuffer::getFile(path);
    return start && (*start)->getBuffer().starts_with("#!");
}

/// Reads the option that `words` begins with, and its value.
std::expected<void, std::string> parseOption(Options& options, ArrayRef<char*>& words) {
    StringRef word = words.consume_front();
    auto [name, value] = word.split('=');
    const auto* option = llvm::find_if(knownOptions(), [&](const OptionSyntax& known) { return known.name == name; });
    if (option == knownOptions().end()) return unknown("option", name, namesOf(knownOptions()));
    StringRef command = knownCommands()[static_cast<size_t>(options.command)].name;
    if (!option->belongsTo(command)) return std::unexpected(fmt::format("`jadec {}` has no option {}", command, name));
    bool takesValue = !option->value.empty();
    if (takesValue && name == word && !words.empty()) value = words.consume_front();
    if (takesValue == value.empty())
        return std::unexpected(fmt::format("{} {}", name, takesValue ? "needs a value" : "takes no value"));
    return apply(options, *option, value);
}

/// The argument of `jadec add` is a name if an option gives the source, and otherwise the source.
std::expected<void, std::string> completeAdded(packages::Requirement& added, StringRef argument) {
    packages::Source& source = added.source;
    if (!source.git.empty() || !source.path.empty())
        added.name = argument;
    else if (!packages::isFolderUrl(argument) || argument.ends_with(".git") || source != packages::Source())
        source.git = argument;
    else if (llvm::sys::fs::is_directory(argument))
        source.path = argument;
    else
        return std::unexpected("`jadec add` needs a git URL, as in https://HOST/PATH, or a folder that exists; "
                               "there is no registry of names");
    if (auto checked = source.check(); !checked || added.name.empty()) return checked;
    return packages::checkName(added.name);
}

std::expected<void, std::string> checkArgument(Options& options, bool isGiven) {
    if (options.command == Command::Add) return completeAdded(options.added, isGiven ? options.path : "");
    const CommandSyntax& command = knownCommands()[static_cast<size_t>(options.command)];
    if (!command.choices.empty() && !llvm::is_contained(llvm::split(command.choices, ' '), options.path))
        return std::unexpected(
            fmt::format("`jadec {}` needs one of: {}", command.name, replaced(command.choices, " ", ", ")));
    if (!isGiven && !command.arguments.empty() && !command.arguments.starts_with("["))
        return std::unexpected(fmt::format("`jadec {}` needs a {}", command.name, command.arguments.lower()));
    return {};
}

/// In a folder further down, a command that needs a whole program means the project around it.
std::expected<void, std::string> findProgram(Options& options, bool isGiven) {
    namespace fs = llvm::sys::fs;
    using enum Command;
    if (!isGiven && llvm::is_contained({Build, Run, Debug, Check, Describe, Doc}, options.command) &&
        !options.isForStandardLibrary)
        options.path = packageAround(options.path).value_or(options.path);
    if (options.command == Run && !fs::exists(options.path) && !options.path.ends_with(".jdl") &&
        fs::exists("main.jdl"))
        return std::unexpected(fmt::format(
            "there is no file or folder `{0}`; to pass it to the program, write `jadec run -- {0}`", options.path));
    return {};
}

} // namespace

std::expected<Options, std::string> parseOptions(ArrayRef<char*> words) {
    Options options;
    if (words.empty()) return std::unexpected("no command given; see `jadec help`");
    StringRef first = words[0];
    SmallVector<StringRef> names = namesOf(knownCommands());
    const auto* command = llvm::find(names, first == "-h" || first == "--help" ? "help"
                                            : first == "--version"             ? "version"
                                                                               : first);
    // `#!/usr/bin/env jadec` puts the script first, and all that follows is for it.
    bool isScript = command == names.end() &&
                    (first.ends_with(".jdl") || (first.contains('/') && llvm::sys::fs::is_regular_file(first)));
    if (StringRef advice = adviceForCommand(first); !advice.empty())
        return std::unexpected(fmt::format("unknown command `{}`; {}", first, advice));
    if (command == names.end() && !isScript) return unknown("command", first, names);
    options.command = isScript ? Command::Run : static_cast<Command>(command - names.begin());
    if (options.command == Command::Help && words.size() > 1) options.path = words[1];
    if (options.command >= Command::Help) return options;
    options.packagePolicy.announce = announce;
    options.packagePolicy.enforcesAllowLists = options.command != Command::Describe;
    if (!isScript) words.consume_front();

    bool runs = options.command == Command::Run || options.command == Command::Debug;
    StringRef arguments = knownCommands()[static_cast<size_t>(options.command)].arguments;
    bool hasPath = false;
    while (!words.empty()) {
        StringRef word = words[0];
        if (runs && word == "--") {
            words.consume_front();
            break;
        }
        // `#!/usr/bin/env -S jadec run` puts the script's own options where jadec's could be.
        auto isWord = [&](const OptionSyntax& known) {
            return known.name == word.split('=').first && known.belongsTo("run");
        };
        if (runs && hasPath && llvm::none_of(knownOptions(), isWord) && startsWithShebang(options.path)) break;
        if (word == "-h" || word == "--help") return Options{{.path = first.str()}, {}, Command::Help};
        if (arguments.ends_with("...") && (word == "-" || !word.starts_with("-"))) {
            options.paths.emplace_back(words.consume_front());
            continue;
        }
        if (word.starts_with("-")) {
            if (auto parsed = parseOption(options, words); !parsed) return std::unexpected(parsed.error());
            continue;
        }
        if (runs && hasPath) break;
        if (hasPath || arguments.empty())
            return std::unexpected(fmt::format("unexpected argument `{}`; see `jadec help`", word));
        options.path = words.consume_front();
        hasPath = true;
        if (isScript) break;
    }
    if (auto checked = checkArgument(options, hasPath); !checked) return std::unexpected(checked.error());
    if (auto found = findProgram(options, hasPath); !found) return std::unexpected(found.error());
    options.arguments.assign(words.begin(), words.end());
    return options;
}

} // namespace jade::driver
