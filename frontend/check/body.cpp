// What all kinds of checked expressions and patterns have in common.

#include "frontend/check/body.h"

namespace jade {

BoundArguments inSlotOrder(ArrayRef<ExprId> values) {
    BoundArguments arguments;
    for (ExprId value : values) arguments.push_back({value, static_cast<uint32_t>(arguments.size())});
    return arguments;
}

ExprId valueInSlot(ArrayRef<BoundArgument> arguments, uint32_t slot) {
    for (const BoundArgument& argument : arguments)
        if (argument.slot == slot) return argument.value;
    return {};
}

namespace {

/// Collects operands from the fields of a payload, and leaves out those that are absent.
class OperandList {
public:
    template <class... Fields> static SmallVector<ExprId, 6> of(const Fields&... fields) {
        SmallVector<ExprId, 6> operands;
        (append(operands, fields), ...);
        return operands;
    }

private:
    using List = llvm::SmallVectorImpl<ExprId>;

    static void append(List& operands, ExprId id) {
        if (id) operands.push_back(id);
    }
    static void append(List& operands, ArrayRef<ExprId> ids) { llvm::append_range(operands, ids); }
    static void append(List& operands, ArrayRef<BoundArgument> arguments) {
        for (const BoundArgument& argument : arguments) append(operands, argument.value);
    }
    static void append(List& operands, ArrayRef<IfExpr::Branch> branches) {
        for (const IfExpr::Branch& branch : branches) operands.append({branch.condition, branch.body});
    }
};

} // namespace

SmallVector<ExprId, 6> Expr::operands() const {
    switch (kind()) {
    case ExprKind::Error:
    case ExprKind::Number:
    case ExprKind::Text:
    case ExprKind::Known:
    case ExprKind::Variable:
    case ExprKind::Lambda:
    case ExprKind::Break:
    case ExprKind::Continue: return {};
    case ExprKind::Evaluate: return OperandList::of(as<EvaluateExpr>().siblings);
    case ExprKind::Aggregate: return OperandList::of(as<AggregateExpr>().fields);
    case ExprKind::List: return OperandList::of(as<ListExpr>().items);
    case ExprKind::Call: return OperandList::of(as<CallExpr>().arguments);
    case ExprKind::CallC: return OperandList::of(as<CallCExpr>().arguments);
    case ExprKind::CallValue: return OperandList::of(as<CallValueExpr>().function, as<CallValueExpr>().arguments);
    case ExprKind::Field: return OperandList::of(as<FieldExpr>().base);
    case ExprKind::Element: return OperandList::of(as<ElementExpr>().list, as<ElementExpr>().position);
    case ExprKind::Subscript: return OperandList::of(as<SubscriptExpr>().accessor.arguments);
    case ExprKind::Unary: return OperandList::of(as<UnaryExpr>().operand);
    case ExprKind::Binary: return OperandList::of(as<BinaryExpr>().left, as<BinaryExpr>().right);
    case ExprKind::Cast: return OperandList::of(as<CastExpr>().value);
    case ExprKind::ToDyn: return OperandList::of(as<ToDynExpr>().value);
    case ExprKind::Widen: return OperandList::of(as<WidenExpr>().binding, as<WidenExpr>().adapter);
    case ExprKind::Absurd: return OperandList::of(as<AbsurdExpr>().value);
    case ExprKind::Sequence: return OperandList::of(as<SequenceExpr>().steps, as<SequenceExpr>().value);
    case ExprKind::Block: return OperandList::of(as<BlockExpr>().statements, as<BlockExpr>().value);
    case ExprKind::Bind: return OperandList::of(as<BindExpr>().value, as<BindExpr>().otherwise);
    case ExprKind::Test: return OperandList::of(as<TestExpr>().subject);
    case ExprKind::Conditions: return OperandList::of(as<ConditionsExpr>().parts);
    case ExprKind::Assign: return OperandList::of(as<AssignExpr>().place, as<AssignExpr>().value);
    case ExprKind::If: return OperandList::of(as<IfExpr>().branches, as<IfExpr>().otherwise);
    case ExprKind::While: return OperandList::of(as<WhileExpr>().condition, as<WhileExpr>().body);
    case ExprKind::ForRange:
        return OperandList::of(as<ForRangeExpr>().from, as<ForRangeExpr>().to, as<ForRangeExpr>().body);
    case ExprKind::ForList: return OperandList::of(as<ForListExpr>().list, as<ForListExpr>().body);
    case ExprKind::Match: return OperandList::of(as<MatchExpr>().subject, as<MatchExpr>().arms);
    case ExprKind::Arm: return OperandList::of(as<ArmExpr>().guard, as<ArmExpr>().body);
    case ExprKind::Try: return OperandList::of(as<TryExpr>().body, as<TryExpr>().catches);
    case ExprKind::Catch: return OperandList::of(as<CatchExpr>().body);
    case ExprKind::Handle: return OperandList::of(as<HandleExpr>().handler, as<HandleExpr>().body);
    case ExprKind::Scope: return OperandList::of(as<ScopeExpr>().value, as<ScopeExpr>().body);
    case ExprKind::Defer: return OperandList::of(as<DeferExpr>().body);
    case ExprKind::Arena: return OperandList::of(as<ArenaExpr>().region, as<ArenaExpr>().body);
    case ExprKind::Lend: return OperandList::of(as<LendExpr>().arguments, as<LendExpr>().body);
    case ExprKind::Return: return OperandList::of(as<ReturnExpr>().value);
    case ExprKind::Throw: return OperandList::of(as<ThrowExpr>().error);
    }
    JADE_UNREACHABLE("an expression has a kind");
}

SmallVector<ExprId, 6> Expr::resultOperands() const {
    switch (kind()) {
    case ExprKind::Sequence: return {as<SequenceExpr>().value};
    case ExprKind::Block: return OperandList::of(as<BlockExpr>().value);
    case ExprKind::Match: return OperandList::of(as<MatchExpr>().arms);
    case ExprKind::Arm: return {as<ArmExpr>().body};
    case ExprKind::Try: return operands();
    case ExprKind::Catch: return {as<CatchExpr>().body};
    case ExprKind::Handle: return {as<HandleExpr>().body};
    case ExprKind::Scope: return {as<ScopeExpr>().body};
    case ExprKind::Lend: return {as<LendExpr>().body};
    case ExprKind::If: {
        SmallVector<ExprId, 6> results;
        for (const IfExpr::Branch& branch : as<IfExpr>().branches) results.push_back(branch.body);
        if (ExprId otherwise = as<IfExpr>().otherwise) results.push_back(otherwise);
        return results;
    }
    default: return {};
    }
}

ArrayRef<BoundArgument> Expr::arguments() const {
    if (const CallExpr* call = namedCall()) return call->arguments;
    if (const auto* call = tryAs<CallValueExpr>()) return call->arguments;
    if (const auto* aggregate = tryAs<AggregateExpr>()) return aggregate->fields;
    if (const auto* evaluate = tryAs<EvaluateExpr>()) return evaluate->siblings;
    return {};
}

const Instance* Expr::instance() const {
    const Instance* named = nullptr;
    if (const CallExpr* call = namedCall()) named = &call->callee;
    if (const auto* evaluate = tryAs<EvaluateExpr>()) named = &evaluate->definition;
    if (const auto* aggregate = tryAs<AggregateExpr>()) named = &aggregate->constructor;
    if (const auto* scope = tryAs<ScopeExpr>()) named = &scope->exit;
    return named && named->decl ? named : nullptr;
}

ArrayRef<Need> Expr::needs() const {
    if (const CallExpr* call = namedCall()) return call->needs;
    if (const auto* call = tryAs<CallValueExpr>()) return call->needs;
    if (const auto* handle = tryAs<HandleExpr>()) return handle->needs;
    if (const auto* arena = tryAs<ArenaExpr>()) return arena->outerNeeds;
    if (const auto* thrown = tryAs<ThrowExpr>()) return thrown->need;
    return {};
}

llvm::MutableArrayRef<Need> Expr::needs() {
    ArrayRef<Need> all = std::as_const(*this).needs();
    return {const_cast<Need*>(all.data()), all.size()};
}

PatternId Expr::pattern() const {
    if (const auto* bind = tryAs<BindExpr>()) return bind->pattern;
    if (const auto* test = tryAs<TestExpr>()) return test->pattern;
    if (const auto* loop = tryAs<ForRangeExpr>()) return loop->pattern;
    if (const auto* loop = tryAs<ForListExpr>()) return loop->pattern;
    if (const auto* arm = tryAs<ArmExpr>()) return arm->pattern;
    if (const auto* clause = tryAs<CatchExpr>()) return clause->pattern;
    return {};
}

const CallExpr* Expr::namedCall() const {
    if (const auto* subscript = tryAs<SubscriptExpr>()) return &subscript->accessor;
    return tryAs<CallExpr>();
}

ExprId Expr::base() const {
    if (const auto* field = tryAs<FieldExpr>()) return field->base;
    if (const auto* element = tryAs<ElementExpr>()) return element->list;
    return as<SubscriptExpr>().accessor.arguments.front().value;
}

void Expr::setBase(ExprId base) {
    if (auto* field = tryAs<FieldExpr>())
        field->base = base;
    else if (auto* element = tryAs<ElementExpr>())
        element->list = base;
    else
        as<SubscriptExpr>().accessor.arguments.front().value = base;
}

ArrayRef<PatternId> Pattern::parts() const {
    switch (kind()) {
    case PatternKind::Any:
    case PatternKind::Bind:
    case PatternKind::Range:
    case PatternKind::Condition: return {};
    case PatternKind::Fields: return as<FieldsPattern>().fields;
    case PatternKind::Variant: return as<VariantPattern>().fields;
    case PatternKind::List: return as<ListPattern>().parts;
    case PatternKind::Alternatives: return as<AlternativesPattern>().alternatives;
    }
    JADE_UNREACHABLE("a pattern has a kind");
}

ExprId Body::add(TypeId type, SourceRange range, ExprPayload payload) {
    return exprs.add({{std::move(payload)}, type, range});
}

PatternId Body::add(TypeId type, SourceRange range, PatternPayload payload) {
    return patterns.add({{std::move(payload)}, type, range});
}

ExprId Body::rootOf(ExprId place) const {
    while (exprs[place].isStep()) place = exprs[place].base();
    return place;
}

void Body::forEachBinding(PatternId id, llvm::function_ref<void(VariableId)> visit) const {
    const Pattern& pattern = patterns[id];
    if (const auto* bind = pattern.tryAs<BindPattern>()) visit(bind->variable);
    // All alternatives bind the same variables, so the first is enough.
    ArrayRef<PatternId> parts = pattern.is<AlternativesPattern>() ? pattern.parts().take_front() : pattern.parts();
    for (PatternId part : parts) forEachBinding(part, visit);
}

bool Body::anyBinding(PatternId id, llvm::function_ref<bool(const Variable&)> test) const {
    bool isFound = false;
    forEachBinding(id, [&](VariableId variable) { isFound |= test(variables[variable]); });
    return isFound;
}

} // namespace jade
