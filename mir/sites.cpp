#include "mir/sites.h"

namespace jade::mir {

uint32_t Sites::of(const Function& function, const Instruction& instruction) {
    const Sources& sources = program_.sources;
    if (instruction.location == 0 || function.isLibrary != sources.isLibrary(instruction.location)) return 0;
    // A release build gives only the innermost place in the program's own code, and a callee there has given that.
    bool callsOwnCode = instruction.op == Op::Call && !program_.functions[FunctionId(instruction.index)].isLibrary;
    if (program_.isRelease && (function.isLibrary || callsOwnCode)) return 0;

    auto [known, isNew] = known_.try_emplace({program_.isRelease ? nullptr : &function, instruction.location});
    if (!isNew) return known->second;
    SourcePosition position = sources.position(instruction.location);
    int32_t name = intern(program_.isRelease ? "" : function.name);
    int32_t file = intern(sources[position.file].portablePath);
    auto start = static_cast<int32_t>(llvm::alignTo(bytes_.size(), alignof(rt::Site)));
    rt::Site site{name - start, file - start, position.line, position.column, function.isLibrary};
    bytes_.resize(start + sizeof site);
    std::memcpy(&bytes_[start], &site, sizeof site);
    return known->second = start;
}

int32_t Sites::intern(StringRef text) {
    auto [known, isNew] = texts_.try_emplace(text, bytes_.size());
    if (isNew) llvm::append_range(bytes_, text);
    if (isNew) bytes_.push_back('\0');
    return known->second;
}

} // namespace jade::mir
