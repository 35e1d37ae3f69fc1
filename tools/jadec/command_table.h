#pragma once

#include "frontend/base/id.h"

// The one list of commands and options. The parser, the help, the manual page and the completions all read it.

namespace jade::driver {

struct CommandSyntax {
    StringRef name;
    StringRef arguments;
    StringRef summary;
    /// The values that its argument can have. Empty for any.
    StringRef choices;
};

struct OptionSyntax {
    StringRef name;
    /// What the help calls its value. Empty if it takes none.
    StringRef value;
    StringRef commands;
    StringRef summary;
    /// The values that it can have, in the order of its enum. Empty for any.
    StringRef choices;

    bool belongsTo(StringRef command) const;
};

/// In the order of `Command`.
ArrayRef<CommandSyntax> knownCommands();
ArrayRef<OptionSyntax> knownOptions();

} // namespace jade::driver
