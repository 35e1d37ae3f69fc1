#include "tools/jadec/manuals.h"

#include "frontend/base/format.h"
#include "frontend/base/text.h"
#include "tools/jadec/command_table.h"

namespace jade::driver {
namespace {

std::string withChoices(StringRef summary, StringRef choices) {
    return choices.empty() ? summary.str() : fmt::format("{}: {}", summary, replaced(choices, " ", ", "));
}

std::vector<OptionSyntax> optionsOf(const CommandSyntax& command) {
    std::vector<OptionSyntax> options;
    llvm::copy_if(knownOptions(), std::back_inserter(options),
                  [&](const OptionSyntax& option) { return option.belongsTo(command.name); });
    return options;
}

std::string optionNames(const CommandSyntax& command) {
    return joined(optionsOf(command), " ", [](const OptionSyntax& option) { return option.name; });
}

/// Goes by what the help calls the value.
bool isPath(StringRef value) {
    return llvm::any_of(std::array{"PATH", "FILE", "FOLDER", "OUT"},
                        [&](StringRef word) { return value.contains(word); });
}

std::string bashCompletions() {
    auto action = [](StringRef value, StringRef choices) {
        return !choices.empty() ? fmt::format("words='{}'", choices) : isPath(value) ? "files=yes" : ":";
    };
    std::string commands;
    for (const CommandSyntax& command : knownCommands())
        commands += fmt::format("        {}) options='--help {}'; {} ;;\n", command.name, optionNames(command),
                                action(command.arguments, command.choices));
    std::string values;
    for (const OptionSyntax& option : knownOptions())
        if (!option.value.empty())
            values +=
                fmt::format("        {}) words= files=; {} ;;\n", option.name, action(option.value, option.choices));
    return fmt::format(R"bash(_jadec() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words= options= files=
    # Bash splits `--emit=asm` into three words.
    [[ $current == = ]] && current=
    [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    if ((COMP_CWORD == 1)); then
        words='{}' options='--help --version'
    else
        case ${{COMP_WORDS[1]}} in
{}        esac
        case $previous in
{}        esac
    fi
    [[ $current == -* ]] && words=$options files=
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ -z $files ]] || compopt -o default
}}
complete -F _jadec jadec
)bash",
                       joined(knownCommands(), " ", [](const CommandSyntax& command) { return command.name; }),
                       commands, values);
}

std::string zshCompletions() {
    auto action = [](StringRef value, StringRef choices) {
        return !choices.empty() ? fmt::format("({})", choices) : isPath(value) ? "_files" : " ";
    };
    std::string text = "#compdef jadec\n\nif ((CURRENT == 2)); then\n    local -a names=(\n";
    for (const CommandSyntax& command : knownCommands())
        text += fmt::format("        '{}:{}'\n", command.name, command.summary);
    text += "    )\n    _describe command names\n    return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in\n";
    for (const CommandSyntax& command : knownCommands()) {
        text += fmt::format("{})\n    _arguments -S '--help[list the commands and options]'", command.name);
        for (const OptionSyntax& option : optionsOf(command)) {
            bool isFlag = option.value.empty();
            text +=
                fmt::format(" \\\n        '{}{}[{}]{}'", option.name,
                            !isFlag && option.name.starts_with("--") ? "=" : "", option.summary,
                            isFlag ? "" : fmt::format(":{}:{}", option.value, action(option.value, option.choices)));
        }
        if (!command.arguments.empty())
            text += fmt::format(" \\\n        '*:argument:{}'", action(command.arguments, command.choices));
        text += "\n    ;;\n";
    }
    return text + "esac\n";
}

std::string fishCompletions() {
    auto action = [](StringRef value, StringRef choices) {
        return !choices.empty() ? fmt::format(" -f -a '{}'", choices) : isPath(value) ? " -F" : " -f";
    };
    std::string text = "complete -c jadec -n __fish_use_subcommand -f\n";
    for (const CommandSyntax& command : knownCommands()) {
        text +=
            fmt::format("complete -c jadec -n __fish_use_subcommand -a {} -d '{}'\n", command.name, command.summary);
        // With -F here, files would be offered as the value of every option too.
        if (!isPath(command.arguments))
            text += fmt::format("complete -c jadec -n '__fish_seen_subcommand_from {}'{}\n", command.name,
                                action(command.arguments, command.choices));
    }
    for (const OptionSyntax& option : knownOptions())
        text += fmt::format("complete -c jadec -n '__fish_seen_subcommand_from {}' {} {}{} -d '{}'\n", option.commands,
                            option.name.starts_with("--") ? "-l" : "-s", option.name.ltrim('-'),
                            option.value.empty() ? "" : " -r" + action(option.value, option.choices), option.summary);
    return text;
}

} // namespace

std::string usage(StringRef topic) {
    auto line = [](StringRef name, StringRef rest, const std::string& summary, int width) {
        return fmt::format("  {:<{}}{}\n", fmt::format("{} {}", name, rest), width, summary);
    };
    auto commandLine = [&](const CommandSyntax& command) {
        return line("jadec " + command.name.str(), command.arguments, withChoices(command.summary, command.choices),
                    34);
    };
    auto optionLines = [&](ArrayRef<OptionSyntax> options) {
        return (options.empty() ? "" : "\nOptions:\n") + joined(options, "", [&](const OptionSyntax& option) {
                   return line(option.name, option.value, withChoices(option.summary, option.choices), 23);
               });
    };
    for (const CommandSyntax& command : knownCommands())
        if (command.name == topic) return "Usage:\n" + commandLine(command) + optionLines(optionsOf(command));
    return fmt::format("jadec compiles JDL, the language of Jade.\n\nUsage:\n{}{}\n"
                       "PATH is a .jdl file, or a folder with a main.jdl. The default is the current folder.\n{}",
                       joined(knownCommands(), "", commandLine),
                       line("jadec", "SCRIPT [ARGS]", "run a file that starts with #!", 34),
                       optionLines(knownOptions()));
}

std::string manualPage() {
    auto entry = [](StringRef name, StringRef rest, const std::string& summary, const std::string& more) {
        std::string text = fmt::format(".TP\n\\fB{}\\fR {}\n{}{}.\n{}", name, rest, llvm::toUpper(summary[0]),
                                       summary.substr(1), more);
        return replaced(text, "-", "\\-");
    };
    std::string commands = joined(knownCommands(), "", [&](const CommandSyntax& command) {
        std::string options = replaced(optionNames(command), " ", ", ");
        return entry(command.name, command.arguments, withChoices(command.summary, command.choices),
                     options.empty() ? "" : fmt::format(".br\nOptions: {}.\n", options));
    });
    std::string options = joined(knownOptions(), "", [&](const OptionSyntax& option) {
        return entry(option.name, option.value, withChoices(option.summary, option.choices), "");
    });
    return fmt::format(R"(.TH JADEC 1 "" "Jade {}" "User Commands"
.nh
.ad l
.SH NAME
jadec \- compiler and tools for JDL, the language of Jade
.SH SYNOPSIS
\fBjadec\fR COMMAND [OPTIONS] [ARGUMENTS]
.br
\fBjadec\fR SCRIPT [ARGS]
.SH DESCRIPTION
\fBjadec\fR builds static Linux executables, and needs no C toolchain for that.
PATH is a .jdl file, or a folder with a main.jdl. The default is the current folder.
.SH COMMANDS
{}.SH OPTIONS
{}.SH EXIT STATUS
0; 1 for errors in the program or its files; 2 for a wrong call; 70 for a fault of the compiler.
\fBrun\fR exits with the status of the program.
.SH ENVIRONMENT
.TP
.B JADE_CACHE
The folder for compiled code and fetched packages. The default is $XDG_CACHE_HOME/jadec, else \(ti/.cache/jadec.
.TP
.B JADE_WORKERS
The number of threads that run the tasks of a program.
.TP
.B NO_COLOR
Turns off colours.
.SH FILES
.TP
.B jade.toml
Lists the dependencies of the sources beside it.
.TP
.B jade.lock
Has the commit and the content hash of each git dependency.
.SH SEE ALSO
The guides in share/doc/jade/docs, below the prefix where \fBjadec\fR is installed.
)",
                       JADE_VERSION, commands, options);
}

std::string completionsFor(StringRef shell) {
    return shell == "bash" ? bashCompletions() : shell == "zsh" ? zshCompletions() : fishCompletions();
}

} // namespace jade::driver
