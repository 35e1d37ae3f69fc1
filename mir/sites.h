#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// The places that a trap's report can name, as the runtime reads them.
class Sites {
public:
    explicit Sites(const Program& program) : program_(program) {}

    /// What a failing instruction tells the runtime; 0 if that is nothing.
    uint32_t of(const Function& function, const Instruction& instruction);

    ArrayRef<rt::Site> table() const { return table_; }
    const std::string& strings() const { return strings_; }

private:
    uint32_t intern(StringRef text);

    const Program& program_;
    std::vector<rt::Site> table_{{}};
    std::string strings_;
    llvm::StringMap<uint32_t> offsets_;
    DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> known_;
};

} // namespace jade::mir
