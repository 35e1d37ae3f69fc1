#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// The functions, statics and types of object of a finished program under one numbering, and what each refers to.
class Items {
public:
    using Index = uint32_t;
    struct Item {
        /// Function, Static or ObjectType.
        Operand::Kind kind;
        uint32_t id;
    };

    explicit Items(Program& program)
        : program(program), firstStatic_(program.functions.size()), firstType_(firstStatic_ + program.statics.size()),
          size_(firstType_ + program.objectCode.size()) {}

    Program& program;

    size_t size() const { return size_; }
    Index indexOf(Operand::Kind kind, uint64_t id) const {
        return id + (kind == Operand::Function ? 0 : kind == Operand::Static ? firstStatic_ : firstType_);
    }
    Item operator[](Index index) const {
        return index < firstStatic_ ? Item{Operand::Function, index}
               : index < firstType_ ? Item{Operand::Static, index - firstStatic_}
                                    : Item{Operand::ObjectType, index - firstType_};
    }
    /// Null if the item is no function.
    Function* functionAt(Index index) const {
        return index < firstStatic_ ? &program.functions[FunctionId(index)] : nullptr;
    }

    void forEachUse(Index user, llvm::function_ref<void(Index)> visit) const;
    void replaceUses(Index user, llvm::function_ref<Index(Index)> replace) const;
    /// The items that the entry reaches. Each comes after the items that it uses, except around a cycle.
    std::vector<Index> usedFirst() const;

private:
    Index firstStatic_, firstType_, size_;
};

} // namespace jade::mir
