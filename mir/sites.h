#pragma once

#include "mir/mir.h"

#include <llvm/ADT/StringMap.h>

namespace jade::mir {

/// The places that a trap's report can name, as the runtime reads them: `rt::Site`s among their texts.
class Sites {
public:
    explicit Sites(const Program& program) : program_(program), bytes_(sizeof(rt::Site)) {}

    /// The offset of what a failing instruction tells the runtime. The site at 0 stands for no place.
    uint32_t of(const Function& function, const Instruction& instruction);

    const std::vector<char>& bytes() const { return bytes_; }

private:
    int32_t intern(StringRef text);

    const Program& program_;
    std::vector<char> bytes_;
    llvm::StringMap<int32_t> texts_;
    DenseMap<std::pair<const Function*, uint32_t>, uint32_t> known_;
};

} // namespace jade::mir
