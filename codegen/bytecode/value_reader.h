#pragma once

#include "codegen/bytecode/machine.h"
#include "mir/lower/specializer.h"

#include <map>

namespace jade::bytecode {

/// Turns what lies in the interpreter's memory into a compile-time value.
class ValueReader {
public:
    ValueReader(Machine& machine, const mir::Specializer& specializer)
        : machine_(machine), specializer_(specializer), db_(specializer.db()), layouts_(machine.program.layouts) {}

    /// What the value holds that no compile-time value can, if anything.
    std::string obstacle;

    ValueId read(TypeId type, const char* value);

private:
    ValueId readBoxed(TypeId type, const char* value);
    ValueId readText(const rt::Text& text);
    ValueId readItems(TypeId type, const char* first, int64_t count);
    SmallVector<ValueId> readFields(const mir::Fields& fields, const char* base);
    /// The fields of a closure's or `dyn` value's object.
    SmallVector<ValueId> readHeld(const char* pointer);

    Machine& machine_;
    const mir::Specializer& specializer_;
    CompilerDB& db_;
    mir::Layouts& layouts_;
    DenseMap<std::pair<uint64_t, TypeId>, ValueId> objects_;
    std::map<std::pair<uint64_t, const rt::List*>, ValueId> texts_;
    unsigned depth_ = 0;
};

} // namespace jade::bytecode
