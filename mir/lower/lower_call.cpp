// Calls, and what serves their rows: handlers and catches.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {
namespace {

/// Whether generic code compares or hashes a value of a type parameter. The program's own types can trap there, so the
/// library is ready to unwind at such a call, even while it changes a collection.
bool comparesGenericValue(CompilerDB& db, const Instance& generic) {
    DeclId owner = db[generic.decl].parent;
    if (db[owner].kind != DeclKind::Protocol) return false;
    bool compares = owner == db.items.equatable || owner == db.items.comparable || db[owner].name == "Hashable";
    return compares && db[generic.args[0]].kind == TypeKind::Param;
}

} // namespace

/// Whether an argument is a variable, or a field of one, that the other arguments leave as it is. Copied after those,
/// it can become a move even though they read it, or throw to code that does.
bool BodyLowering::canBeCopiedLate(ExprId argument, During call) {
    ExprId root = argument;
    while (body_[root].is<FieldExpr>() && !prepared_.contains(root)) root = body_[root].base();
    return body_[root].is<VariableExpr>() && !prepared_.contains(root) && layouts[typeOf(argument)].isCounted &&
           isStable(argument, call) && db_.markers.isCopyable(typeOf(root));
}

SmallVector<Operand> BodyLowering::argumentsOf(const Expr& call, llvm::function_ref<Passing(size_t)> passing) {
    ArrayRef<BoundArgument> given = call.arguments();
    // An intrinsic runs no code of the program's, but its other arguments may.
    const CallExpr* named = call.namedCall();
    bool isIntrinsic = named && db_.library.intrinsicOf(named->callee.decl);
    auto runsCode = [&](const BoundArgument& argument) { return body_[argument.value].runsCode; };
    During whole{call.range, !isIntrinsic || llvm::any_of(given, runsCode)};
    // The subscript of a place that is being entered was prepared with that place.
    bool isPrepared = call.is<SubscriptExpr>() && given.size() > 1 && prepared_.contains(given[1].value);
    SmallVector<Operand> arguments(given.size());
    SmallVector<ExprId> places;
    SmallVector<uint32_t> placeSlots;
    SmallVector<uint32_t> lateCopies;
    for (auto [operand, slot] : given) {
        if (passing(slot) == Passing::Owned && operand != given.back().value && canBeCopiedLate(operand, whole)) {
            arguments[slot] = view(operand);
            if (!arguments[slot].isConstant()) lateCopies.push_back(slot);
            continue;
        }
        if (Passing how = passing(slot); how != Passing::Inout) {
            Operand argument = how == Passing::Owned ? owned(operand, whole) : hold(operand, whole);
            arguments[slot] = how == Passing::Copied && !argument.isConstant() ? copy(argument.place) : argument;
            continue;
        }
        if (!isPrepared) prepare(operand, whole);
        places.push_back(operand);
        placeSlots.push_back(slot);
    }
    for (uint32_t slot : lateCopies) arguments[slot] = copy(arguments[slot].place);
    llvm::SaveAndRestore inOperation(operation_, isPrepared ? operation_ : call.range);
    for (auto [place, slot] : llvm::zip(enterForCall(places), placeSlots)) arguments[slot] = Operand::address(place);
    return arguments;
}

Operand BodyLowering::lowerCall(ExprId id, TypeId type) {
    const Expr& expr = body_[id];
    const CallExpr& call = *expr.namedCall();
    Target target = specializer_.targetOf(expr, instance_.args);
    EvidenceList evidence = evidenceFor(call.needs);
    // Sorting or hashing many references to one long string takes hours, in loops that cannot be left elsewhere.
    if (program.features.hasIsolation && function.isLibrary && comparesGenericValue(db_, call.callee) &&
        layouts[target.named.args[0]].isCounted)
        emitFallible({.op = Op::Poll, .index = std::to_underlying(rt::CheckKind::OnlyForTermination)});
    auto arguments = argumentsOf(expr, [&](size_t slot) { return specializer_.passingOf(target.instance, slot); });

    if (target.kind == Target::Kind::Operation)
        return specializer_.callOperation(*this, target.instance, arguments, evidence);
    if (std::optional<Intrinsic> intrinsic = target.intrinsic) {
        specializer_.request(target, expr.range);
        return lowerIntrinsic(*intrinsic, target.instance, arguments, evidence, type);
    }

    evidence = specializer_.forImplementation(target.named, evidence);
    if (call.arenasLeft > 0) return callOutsideArenas(expr, std::move(target), std::move(arguments), evidence);
    if (target.instance.decl == db_.items.drop && arguments[0].kind == Operand::Move &&
        !function.blocks[currentBlock()].empty())
        function.blocks[currentBlock()].back().isLetGo = true;
    return specializer_.call(*this, std::move(target), std::move(arguments), evidence, expr.range);
}

Operand BodyLowering::lowerCallValue(const Expr& expr) {
    const auto& call = expr.as<CallValueExpr>();
    Place closure = placeOf(hold(call.function, {expr.range}));
    auto arguments = argumentsOf(expr, [&](size_t slot) { return specializer_.passingOf(closure.type, slot, {}); });
    return specializer_.callValue(*this, closure, arguments, evidenceFor(call.needs));
}

void BodyLowering::lowerThrow(const ThrowExpr& thrown) {
    Operand error = value(thrown.error);
    checkStorable(error);
    EvidenceList catches = evidenceFor(thrown.need);
    JADE_CHECK(catches.size() == 1, "a throw has one catch");
    passToCatch(*this, error, catches[0].value);
    jump(unwindBlock());
}

void BodyLowering::lowerTry(const TryExpr& attempt, Place result) {
    SmallVector<std::pair<Place, BlockId>> handlers;
    BlockId done = addBlock();
    Mark outside = mark();
    for (ExprId clause : attempt.catches) {
        SupplyId supply = body_.as<CatchExpr>(clause).supply;
        TypeId entry = concrete(body_.supplies[supply]);
        Place slot = addErrorSlot(*this, db_[entry].args[0]);
        supplies_[supply] = {{entry, Operand::address(slot)}};
        catchInto(slot, handlers.emplace_back(slot, addBlock()).second);
    }
    lowerBranch(attempt.body, result);
    end(outside, Life::Scope);
    jump(done);

    for (auto [id, handler] : llvm::zip(attempt.catches, handlers)) {
        const auto& clause = body_.as<CatchExpr>(id);
        llvm::SaveAndRestore at(location, body_[id].range.begin);
        llvm::SaveAndRestore scope(scopeEnd_, body_[id].range.end);
        moveTo(handler.second);
        define(body_.as<BindPattern>(clause.pattern).variable, Operand::move(handler.first));
        lowerBranch(clause.body, result);
        end(outside, Life::Scope);
        jump(done);
    }
    moveTo(done);
}

void BodyLowering::bindHandler(const HandleExpr& handle, SourceRange range) {
    TypeId service = concrete(body_.supplies[handle.supply]);
    Mark statement = mark();
    SmallVector<Operand> held{value(handle.handler)};
    for (const Evidence& used : evidenceFor(handle.needs)) held.push_back(copy(used.value.place));
    Place record = recordFor(service, held, range);
    end(statement, Life::Statement);
    supplies_[handle.supply] = {{service, Operand::read(record)}};
}

Place BodyLowering::recordFor(TypeId service, ArrayRef<Operand> held, SourceRange use) {
    TypeList args = db_.types.withSubject(held[0].type(), service);
    bool isShared = db_.policies.of(args[0]).isShared;
    if (isShared) {
        specializer_.sharedHandlers.insert(args[0]);
        function.weakTargets.push_back(args[0]);
    }
    Operand identity;
    // The entry binds the root handlers, and no other. The library tells them by this number, which no other gets.
    if (instance_.decl == db_.modules.entryModule())
        identity = Operand::bits(Types::U64, UINT64_MAX);
    else if (program.features.hasHandlerIdentities)
        identity = isShared ? callRuntime(Intrinsic::weakHandle, Operand::read(placeOf(held[0])), Types::U64)
                            : callRuntime(Intrinsic::newIdentity, {}, Types::U64);
    return specializer_.makeRecord(*this, service, held, identity, [&](DeclId operation, ObjectTypeId object) {
        return specializer_.operationFor({operation, args}, object, use);
    });
}

void BodyLowering::lowerLend(const LendExpr& lend, Place result) {
    auto lenderOf = [&](ExprId id) {
        VariableId variable = body_.variableOf(id);
        return variable && body_[variable].kind == VariableKind::InoutParameter ? slotOf(variable).place : Place();
    };
    SmallVector<Operand> parts;
    for (ExprId id : lend.arguments) parts.push_back(lenderOf(id) ? copy(lenderOf(id), Operand::Take) : value(id));
    define(lend.tuple, build(concrete(body_[lend.tuple].type), 0, parts));
    for (auto [position, id] : llvm::enumerate(lend.arguments)) {
        Place part = fieldOf(slotOf(lend.tuple).place, position);
        if (lenderOf(id))
            defer({Op::Assign, lenderOf(id), {{layouts[part.type].isCounted ? Operand::Take : Operand::Read, part}}},
                  Life::Scope);
    }
    lowerBranch(lend.body, result);
}

} // namespace jade::mir
