// Compares the parameter names of a function value with those of the function type that it is given to:
//
//     val move: (from: str, to: str) -> () = (to, from) => ...
//
// Arguments go by position, so that lambda would get the source in `to`. The names are no part of a type, which is
// why this pass follows the types as they are written, in a checked body.

#include "frontend/check/checks.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// A parameter of a lambda or of a `def`.
struct NamedParameter {
    StringRef name;
    SourceRange range;
};

class NameChecker {
public:
    NameChecker(CompilerDB& db, const Body& body) : db_(db), body_(body) {}

    void checkBody(DeclId owner, const DenseMap<VariableId, WrittenType>& variables) {
        variables_ = &variables;
        WrittenType result = typeWrittenFor(owner);
        checkValue(body_[Body::Outermost].code, result);
        for (const Expr& expr : body_.exprs) {
            if (const auto* exit = expr.tryAs<ReturnExpr>(); exit && exit->function == Body::Outermost)
                checkValue(exit->value, result);
            else if (const auto* binding = expr.tryAs<BindExpr>(); binding && body_[binding->pattern].is<BindPattern>())
                checkBinding(body_.as<BindPattern>(binding->pattern).variable, binding->value);
            else if (const auto* assignment = expr.tryAs<AssignExpr>())
                checkValue(assignment->value, typeWrittenFor(assignment->place));
            else if (const auto* call = expr.tryAs<CallValueExpr>())
                checkArgumentsOfValue(*call);
            else if ((expr.is<CallExpr>() || expr.is<AggregateExpr>()) && expr.instance())
                checkArguments(expr);
        }
    }

    /// The written type of a parameter, field or constant, or of a function's result.
    WrittenType typeWrittenFor(DeclId id) const {
        const Decl& decl = db_[id];
        bool hasType = llvm::is_contained(
            {DeclKind::Function, DeclKind::Parameter, DeclKind::Field, DeclKind::Constant}, decl.kind);
        return hasType && decl.node ? WrittenType{ast::declaredType(db_.tree, decl.node), id} : WrittenType();
    }

    void checkLambda(const Lambda& lambda, WrittenType written) {
        WrittenType type = expanded(written);
        auto function = db_.tree.tryAs<ast::FunctionType>(type.node);
        if (!function) return;
        ArrayRef<NodeId> inputs = function->parameters;
        SmallVector<NamedParameter> parameters = parametersOf(lambda, inputs.size());
        auto nameOf = [&](NodeId input) {
            auto labeled = db_.tree.tryAs<ast::Labeled>(input);
            return labeled ? db_[labeled->label].text.ltrim('_') : "";
        };
        for (auto [position, parameter] : llvm::enumerate(parameters)) {
            StringRef name = parameter.name.ltrim('_');
            const auto* namesake = llvm::find_if(inputs, [&](NodeId input) { return nameOf(input) == name; });
            if (name.empty() || namesake == inputs.end() || nameOf(inputs[position]) == name) continue;
            bool isInLambda = lambda.range.contains(parameter.range.begin);
            Diagnostic& error = db_.report(Diag::SwappedParameter, isInLambda ? parameter.range : lambda.range, name,
                                           position + 1, namesake - inputs.begin() + 1)
                                    .label(db_[*namesake].range, "the type has it here")
                                    .note("arguments are passed by position, not by name");
            std::string order =
                joined(inputs, ", ", [&](NodeId input) { return nameOf(input).empty() ? "_" : nameOf(input).str(); });
            if (isInLambda)
                error.fix("write the parameters in the order of the type: `({})`", order);
            else
                error.fix("reorder the parameters of `{}`, or call it from a lambda: `({}) => ...`",
                          db_.sources.text(lambda.range), order);
            return;
        }
        checkValue(lambda.code, {function->result, type.scope});
    }

private:
    void checkBinding(VariableId variable, ExprId value) {
        checkValue(value, variables_->lookup(variable));
        if (body_[variable].kind != VariableKind::Val || body_[variable].name.empty()) return;
        if (const auto* closure = body_[value].tryAs<LambdaExpr>()) lambdas_[variable] = closure->lambda;
        if (VariableId original = body_.variableOf(value)) lambdas_[variable] = lambdas_.lookup(original);
    }

    void checkArgumentsOfValue(const CallValueExpr& call) {
        WrittenType type = expanded(typeWrittenFor(call.function));
        auto function = db_.tree.tryAs<ast::FunctionType>(type.node);
        if (!function) return;
        for (auto [argument, input] : llvm::zip(call.arguments, function->parameters))
            checkValue(argument.value, {ast::withoutLabel(db_.tree, input), type.scope});
    }

    /// The last `count` parameters, since a slot's code takes its instance first. A `def` that is used as a value has
    /// become a lambda without names that calls it.
    SmallVector<NamedParameter> parametersOf(const Lambda& lambda, size_t count) const {
        SmallVector<NamedParameter> parameters;
        for (VariableId id : ArrayRef(lambda.parameters).take_back(count))
            parameters.push_back({body_[id].name, body_[id].range});
        const auto* call = body_[lambda.code].tryAs<CallExpr>();
        bool onlyForwards = call && db_[call->callee.decl].members.size() >= parameters.size() &&
                            llvm::all_of(parameters, [](const NamedParameter& each) { return each.name.empty(); });
        if (!onlyForwards) return parameters;
        for (auto [parameter, declared] : llvm::zip(parameters, db_[call->callee.decl].members))
            parameter = {db_[declared].name, db_[declared].range};
        return parameters;
    }

    /// The type inside parentheses, a refinement, an `inout` or an `own`. Absent for another form.
    NodeId wrappedType(NodeId node) const {
        if (auto paren = db_.tree.tryAs<ast::Paren>(node)) return paren->inner;
        if (auto refined = db_.tree.tryAs<ast::Refined>(node)) return refined->type;
        if (auto inout = db_.tree.tryAs<ast::Inout>(node)) return inout->inner;
        if (auto own = db_.tree.tryAs<ast::Own>(node)) return own->inner;
        return {};
    }

    /// Looks through parentheses, refinements and aliases.
    WrittenType expanded(WrittenType type) {
        while (type.node) {
            if (NodeId inner = wrappedType(type.node)) {
                type.node = inner;
                continue;
            }
            NodeId name = ast::splitBracket(db_.tree, type.node).head;
            DeclId named = db_[name].kind == NodeKind::Name   ? db_.names.lookup(type.scope, db_[name].text)
                           : db_[name].kind == NodeKind::Path ? db_.names.resolve(name, type.scope)
                                                              : DeclId();
            if (!named || db_[named].kind != DeclKind::Alias || db_[db_.signatures.typeOf(named)].hasError) break;
            type = {db_.decls.definitionOf(named), named};
        }
        return type;
    }

    /// One of the parts of `[T]`, `(A, B)` or `Name[A, B]`.
    WrittenType argumentOf(WrittenType written, size_t position) {
        WrittenType type = expanded(written);
        ArrayRef<NodeId> parts;
        if (auto bracket = db_.tree.tryAs<ast::Bracket>(type.node)) parts = bracket->arguments;
        if (auto list = db_.tree.tryAs<ast::List>(type.node)) parts = list->items;
        if (auto tuple = db_.tree.tryAs<ast::Tuple>(type.node)) parts = tuple->items;
        return position < parts.size() ? WrittenType{parts[position], type.scope} : WrittenType();
    }

    /// The written type of a field or parameter that is declared as a `T` of `Owner[T]`. `whole` is how that owner is
    /// written.
    WrittenType argumentFor(DeclId member, TypeId owner, WrittenType whole) {
        ArrayRef<TypeId> arguments = db_[db_.types.withoutMode(owner)].args;
        return argumentOf(whole, llvm::find(arguments, db_.signatures.typeOf(member)) - arguments.begin());
    }

    WrittenType fieldOf(WrittenType written, StringRef name) {
        WrittenType type = expanded(written);
        auto record = db_.tree.tryAs<ast::Record>(type.node);
        if (!record) return {};
        for (NodeId node : record->fields) {
            auto field = db_.tree.tryAs<ast::Labeled>(node);
            if (field && db_[field->label].text == name) return {field->value, type.scope};
        }
        return {};
    }

    WrittenType typeWrittenFor(ExprId place) {
        if (VariableId variable = body_.variableOf(place)) return variables_->lookup(variable);
        if (const auto* element = body_[place].tryAs<ElementExpr>())
            return argumentOf(typeWrittenFor(element->list), 0);
        const auto* field = body_[place].tryAs<FieldExpr>();
        if (!field) return {};
        TypeId owner = body_[field->base].type;
        if (db_.is(owner, DeclKind::Struct)) return typeWrittenFor(db_[db_[owner].decl].members[field->field]);
        return partOf(typeWrittenFor(field->base), owner, field->field);
    }

    /// A field of a tuple or a record.
    WrittenType partOf(WrittenType written, TypeId type, size_t position) {
        if (db_[type].kind == TypeKind::Record) return fieldOf(written, db_[type].names[position]);
        return db_[type].kind == TypeKind::Tuple ? argumentOf(written, position) : WrittenType();
    }

    void checkArguments(const Expr& call) {
        ArrayRef<DeclId> parameters = db_[call.instance()->decl].members;
        bool isMethod = call.is<CallExpr>() && db_.decls.hasSelf(call.instance()->decl);
        for (auto [operand, slot] : call.arguments()) {
            // In `handlers.push(lambda)`, the names are in the type of `handlers`.
            bool isItem = isMethod && slot > 0 && db_[db_.signatures.typeOf(parameters[slot])].kind == TypeKind::Param;
            checkValue(operand, isItem ? argumentFor(parameters[slot], db_.signatures.typeOf(parameters[0]),
                                                     typeWrittenFor(call.arguments().front().value))
                                       : typeWrittenFor(parameters[slot]));
        }
    }

    /// Finds the lambdas that a value can consist of.
    void checkValue(ExprId id, WrittenType type) {
        if (!type.node) return;
        const Expr& expr = body_[id];
        if (ExprId adapted = functionAdaptedBy(expr)) return checkValue(adapted, type);
        switch (expr.kind()) {
        case ExprKind::Lambda: return checkLambda(body_[expr.as<LambdaExpr>().lambda], type);
        case ExprKind::Variable:
            if (LambdaId lambda = lambdas_.lookup(body_.variableOf(id))) checkLambda(body_[lambda], type);
            return;
        case ExprKind::List:
            for (ExprId item : expr.as<ListExpr>().items) checkValue(item, argumentOf(type, 0));
            return;
        case ExprKind::Aggregate:
            for (auto [part, slot] : expr.as<AggregateExpr>().fields) {
                DeclId made = expr.as<AggregateExpr>().constructor.decl;
                checkValue(part, made ? argumentFor(db_[made].members[slot], db_.signatures.typeOf(made), type)
                                      : partOf(type, expr.type, slot));
            }
            return;
        default:
            for (ExprId result : expr.resultOperands()) checkValue(result, type);
        }
    }

    /// If the expression wraps a function in a lambda that widens or reorders its row: that function.
    ExprId functionAdaptedBy(const Expr& expr) const {
        ExprId binding;
        if (const auto* widen = expr.tryAs<WidenExpr>()) binding = widen->binding;
        if (const auto* sequence = expr.tryAs<SequenceExpr>(); sequence && expr.isReordered)
            binding = sequence->steps.front();
        return binding ? body_[binding].operands().front() : ExprId();
    }

    CompilerDB& db_;
    const Body& body_;
    const DenseMap<VariableId, WrittenType>* variables_ = nullptr;
    /// The `val`s so far that are bound to a lambda.
    DenseMap<VariableId, LambdaId> lambdas_;
};

} // namespace

NodeId typeNamedByConstructor(const SyntaxTree& tree, NodeId value) {
    auto call = tree.tryAs<ast::Call>(value);
    auto callee = call ? tree.tryAs<ast::Member>(call->callee) : std::nullopt;
    return callee && tree[callee->base].kind == NodeKind::Bracket ? callee->base : NodeId();
}

void checkParameterNames(CompilerDB& db, const Body& body, DeclId owner,
                         const DenseMap<VariableId, WrittenType>& variables) {
    if (body.lambdas.size() > 1) NameChecker(db, body).checkBody(owner, variables);
}

void checkParameterNamesOfSlot(CompilerDB& db, const Body& body, LambdaId code, DeclId slot) {
    NameChecker checker(db, body);
    checker.checkLambda(body[code], checker.typeWrittenFor(slot));
}

} // namespace jade
