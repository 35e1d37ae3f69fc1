#include "mir/items.h"

#include "mir/post_order.h"

namespace jade::mir {

void Items::replaceUses(Index user, llvm::function_ref<Index(Index)> replace) const {
    auto use = [&](Operand::Kind kind, auto& id) { id = (*this)[replace(indexOf(kind, id))].id; };
    auto useOperand = [&](Operand& operand) {
        if (operand.isItem()) use(operand.kind, operand.value);
    };
    auto [kind, id] = (*this)[user];
    if (kind == Operand::Function) {
        program.functions[FunctionId(id)].forEachInstruction([&](Instruction& instruction) {
            if (auto named = instruction.kindOfIndex()) use(*named, instruction.index);
            llvm::for_each(instruction.operands, useOperand);
        });
    } else if (kind == Operand::Static) {
        Static& data = program.statics[StaticId(id)];
        if (data.object) use(Operand::ObjectType, data.object.index);
        for (Static::Pointer& pointer : data.pointers) useOperand(pointer.target);
    } else {
        ObjectCode& code = program.objectCode[ObjectTypeId(id)];
        for (FunctionId* function :
             {&code.retainParts, &code.dropParts, &code.close, &code.shareParts, &code.relocateParts})
            if (*function) use(Operand::Function, function->index);
    }
}

void Items::forEachUse(Index user, llvm::function_ref<void(Index)> visit) const {
    replaceUses(user, [&](Index used) {
        visit(used);
        return used;
    });
}

std::vector<Items::Index> Items::usedFirst() const {
    std::vector<Index> order;
    std::vector<bool> isSeen(size());
    for (FunctionId root : llvm::concat<FunctionId>(llvm::MutableArrayRef(program.entry), program.calledByExternals))
        appendPostOrder<Index>(root.index, [&](Index item, auto visit) { forEachUse(item, visit); }, isSeen, order);
    return order;
}

} // namespace jade::mir
