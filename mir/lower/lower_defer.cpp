// `defer { ... }`. The block becomes a function, which the runtime calls as cleanup code. Its one argument is the
// address of a *frame* in the function around it. The frame has a word for each variable and handler that the block
// uses:
//
//     var step = 1                        step = 1
//     defer { print(step) }       =>      frame = (&step, console)
//     step = 2                            step = 2
//                                         shield main.defer1, &frame, &step, console
//
// The `shield` repeats what is in the frame, so that the passes see it used there.

#include "mir/lower/body_lowering.h"

namespace jade::mir {

TypeList BodyLowering::deferredServices(SupplyId supply) {
    TypeList services;
    // The supply of a computed row may have throws too, but the checker has made sure that the block needs none.
    for (TypeId entry : db_[db_.types.row(concrete(body_.supplies[supply]))].args)
        if (db_[entry].kind != TypeKind::Throw) services.push_back(entry);
    return services;
}

void BodyLowering::lowerDefer(const DeferExpr& deferred) {
    const Lambda& lambda = body_[deferred.function];
    SmallVector<Operand> words;
    for (VariableId variable : lambda.captures) {
        Slot slot = slotOf(variable);
        words.push_back(slot.cell ? Operand::read(slot.cell) : Operand::address(slot.place));
    }
    for (const Need& need : lambda.supplies) {
        EvidenceList supplied = supplies_.lookup(need.supply);
        for (TypeId service : deferredServices(need.supply)) {
            const auto* given = llvm::find_if(supplied, [&](const Evidence& one) { return one.entry == service; });
            JADE_CHECK(given != supplied.end(), "a supply has a handler for each of its services");
            words.push_back(given->value);
        }
    }

    Place frame = addLocal(program.types.tupleOf(TypeList(std::max<size_t>(words.size(), 1), Types::U64)));
    Instruction call{
        Op::Shield, {}, {Operand::of(specializer_.lambdaFor(instance_, deferred.function)), Operand::address(frame)}};
    for (auto [position, word] : llvm::enumerate(words)) {
        JADE_CHECK(layouts[word.type()].size <= sizeof(uint64_t), "an address or a handler fits in a word");
        assign(frame.part(word.type(), position * sizeof(uint64_t)), word);
        call.operands.push_back(word);
    }
    defer(std::move(call), Life::Scope);
}

void BodyLowering::openDeferFrame(const Lambda& lambda, const Operand& frame) {
    uint32_t count = 0;
    auto nextWord = [&](TypeId type) { return pointee(frame, type, count++ * sizeof(uint64_t)); };
    for (VariableId variable : lambda.captures) {
        TypeId type = concrete(body_[variable].type);
        name(variable, body_[variable].isCell ? slotInCell(nextWord(Types::Box), type)
                                              : Slot{pointee(Operand::read(nextWord(Types::Address)), type)});
    }
    for (const Need& need : lambda.supplies)
        for (TypeId service : deferredServices(need.supply))
            supplies_[need.supply].push_back({service, Operand::read(nextWord(service))});
}

} // namespace jade::mir
