#include "mir/sites.h"

namespace jade::mir {

uint32_t Sites::of(const Function& function, const Instruction& instruction) {
    const Sources& sources = program_.db.sources;
    if (instruction.location == 0 || function.isLibrary != sources.isLibrary(instruction.location)) return 0;
    // A release build gives only the innermost place in the program's own code, and a callee there has given that.
    bool callsOwnCode = instruction.op == Op::Call && !program_.functions[FunctionId(instruction.index)].isLibrary;
    if (program_.isRelease && (function.isLibrary || callsOwnCode)) return 0;

    uint32_t name = program_.isRelease ? 0 : intern(function.name);
    auto [known, isNew] = known_.try_emplace({name, instruction.location}, table_.size());
    if (isNew) {
        SourcePosition position = sources.position(instruction.location);
        table_.push_back(
            {name, intern(sources[position.file].portablePath), position.line, position.column, function.isLibrary});
    }
    return known->second;
}

uint32_t Sites::intern(StringRef text) {
    auto [known, isNew] = offsets_.try_emplace(text, strings_.size());
    if (isNew) strings_.append(text).push_back('\0');
    return known->second;
}

} // namespace jade::mir
