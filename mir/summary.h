#pragma once

#include "frontend/db/stable_names.h"

// A debug build does not lower the functions whose machine code is in the build cache. The passes learn what
// they need to know about a call of one from its summary, which is kept with that code. See docs/abi.md.

namespace jade::mir {

/// Something that a function can do, by itself or in the functions that it calls.
enum class Effect : uint8_t {
    /// It can let go of an object that its caller can see.
    Releases,
    ChecksLock,
    CollectsCycles,
    /// It can loop or recurse.
    TakesLong,
    /// It can run the program's code: by a direct call, through a pointer, or as a `Drop` method.
    CallsBack,
    /// It can fail before the passes add their checks.
    FailsAsWritten,
};

/// Plain bytes, so that it can be stored as it is.
struct Summary {
    /// A bit for each `inout` parameter that the function may change, and for each that it may leave half changed.
    uint32_t writtenParameters = 0;
    uint32_t halfWrittenParameters = 0;
    uint16_t effects = 0;
    bool canFail = true;
    /// The inliner needs the function's MIR, so it is lowered even if its machine code is at hand.
    bool isNeededByInliner = false;

    bool has(Effect effect) const { return (effects >> static_cast<unsigned>(effect) & 1) != 0; }
    void add(Effect effect) { effects |= 1U << static_cast<unsigned>(effect); }
};

/// The functions and types of object that an earlier build has compiled, and that are still the same.
class CompiledCode {
public:
    virtual ~CompiledCode() = default;
    /// Absent if it has to be lowered. The summary of a type says nothing.
    virtual std::optional<Summary> find(const StableName& name) = 0;
    /// The changed functions that are called by what `find` has found since the last call. They have no generics.
    virtual std::vector<DeclId> takeNeeded() = 0;
};

} // namespace jade::mir
