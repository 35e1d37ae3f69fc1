// Compares the parameter names of a function value with those of the function type that it is given to:
//
//     val move: (from: str, to: str) -> () = (to, from) => ...
//
// Arguments go by position, so that lambda would get the source in `to`. The names are no part of a type, which is
// why this pass follows the types as they are written, in a checked body.

#include "frontend/check/checks.h"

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
            if (expr.kind == ExprKind::Return && expr.lambda == Body::Outermost)
                checkValue(expr.operands[0], result);
            else if (expr.kind == ExprKind::Bind && body_[expr.pattern].kind == PatternKind::Bind)
                checkBinding(body_[expr.pattern].variable, expr.operands[0]);
            else if (expr.kind == ExprKind::Assign)
                checkValue(expr.operands[1], typeWrittenFor(expr.operands[0]));
            else if ((expr.kind == ExprKind::Call || expr.kind == ExprKind::Aggregate) && expr.instance.decl)
                checkArguments(expr);
            else if (expr.kind == ExprKind::CallValue)
                checkArgumentsOfValue(expr);
        }
    }

    /// The written type of a parameter, field or constant, or of a function's result.
    WrittenType typeWrittenFor(DeclId id) const {
        const Decl& decl = db_[id];
        if (decl.kind == DeclKind::Function) return {db_[decl.node].children[4], id};
        bool hasType =
            decl.kind == DeclKind::Parameter || decl.kind == DeclKind::Field || decl.kind == DeclKind::Constant;
        return hasType && decl.node ? WrittenType{db_[decl.node].parts<2>()[1], id} : WrittenType();
    }

    void checkLambda(const Lambda& lambda, WrittenType written) {
        WrittenType type = expanded(written);
        if (!type.node || db_[type.node].kind != NodeKind::FunctionType) return;
        ArrayRef<NodeId> inputs = db_.tree.items(db_[type.node].children[0]);
        SmallVector<NamedParameter> parameters = parametersOf(lambda, inputs.size());
        auto nameOf = [&](NodeId input) {
            return db_[input].kind == NodeKind::Labeled ? db_[db_[input].children[0]].text.ltrim('_') : "";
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
        checkValue(lambda.code, {db_[type.node].children[2], type.scope});
    }

private:
    void checkBinding(VariableId variable, ExprId value) {
        checkValue(value, variables_->lookup(variable));
        if (body_[variable].kind != VariableKind::Val || body_[variable].name.empty()) return;
        const Expr& expr = body_[value];
        if (expr.kind == ExprKind::Lambda) lambdas_[variable] = expr.lambda;
        if (expr.kind == ExprKind::Variable) lambdas_[variable] = lambdas_.lookup(expr.variable);
    }

    void checkArgumentsOfValue(const Expr& call) {
        WrittenType function = expanded(typeWrittenFor(call.operands[0]));
        if (!function.node || db_[function.node].kind != NodeKind::FunctionType) return;
        ArrayRef<NodeId> inputs = db_.tree.items(db_[function.node].children[0]);
        for (auto [operand, input] : llvm::zip(llvm::drop_begin(call.operands), inputs))
            checkValue(operand,
                       {db_[input].kind == NodeKind::Labeled ? db_[input].children[1] : input, function.scope});
    }

    /// The last `count` parameters, since a slot's code takes its instance first. A `def` that is used as a value has
    /// become a lambda without names that calls it.
    SmallVector<NamedParameter> parametersOf(const Lambda& lambda, size_t count) const {
        SmallVector<NamedParameter> parameters;
        for (VariableId id : ArrayRef(lambda.parameters).take_back(count))
            parameters.push_back({body_[id].name, body_[id].range});
        const Expr& code = body_[lambda.code];
        bool onlyForwards = code.kind == ExprKind::Call &&
                            db_[code.instance.decl].members.size() >= parameters.size() &&
                            llvm::all_of(parameters, [](const NamedParameter& each) { return each.name.empty(); });
        if (!onlyForwards) return parameters;
        for (auto [parameter, declared] : llvm::zip(parameters, db_[code.instance.decl].members))
            parameter = {db_[declared].name, db_[declared].range};
        return parameters;
    }

    /// Looks through parentheses, refinements and aliases.
    WrittenType expanded(WrittenType type) {
        while (type.node) {
            const Node& syntax = db_[type.node];
            if (syntax.kind == NodeKind::Paren || syntax.kind == NodeKind::Refined || syntax.kind == NodeKind::Inout ||
                syntax.kind == NodeKind::Own) {
                type.node = syntax.children[0];
                continue;
            }
            NodeId name = syntax.kind == NodeKind::Bracket ? syntax.children[0] : type.node;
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
        if (!type.node) return {};
        const Node& syntax = db_[type.node];
        if (syntax.kind == NodeKind::Bracket) ++position;
        bool hasParts =
            syntax.kind == NodeKind::Bracket || syntax.kind == NodeKind::List || syntax.kind == NodeKind::Tuple;
        return hasParts && position < syntax.children.size() ? WrittenType{syntax.children[position], type.scope}
                                                             : WrittenType();
    }

    /// What is written for a field or parameter of the type `T`, where `whole` is written for the `Owner[T]` that has
    /// it.
    WrittenType argumentFor(DeclId member, TypeId owner, WrittenType whole) {
        ArrayRef<TypeId> arguments = db_[db_.types.withoutMode(owner)].args;
        return argumentOf(whole, llvm::find(arguments, db_.signatures.typeOf(member)) - arguments.begin());
    }

    WrittenType fieldOf(WrittenType written, StringRef name) {
        WrittenType type = expanded(written);
        if (!type.node || db_[type.node].kind != NodeKind::Record) return {};
        for (NodeId field : db_[type.node].children)
            if (db_[db_[field].children[0]].text == name) return {db_[field].children[1], type.scope};
        return {};
    }

    WrittenType typeWrittenFor(ExprId place) {
        const Expr& expr = body_[place];
        if (expr.kind == ExprKind::Variable) return variables_->lookup(expr.variable);
        if (expr.kind == ExprKind::Element) return argumentOf(typeWrittenFor(expr.operands[0]), 0);
        if (expr.kind != ExprKind::Field) return {};
        TypeId owner = body_[expr.operands[0]].type;
        if (db_.is(owner, DeclKind::Struct)) return typeWrittenFor(db_[db_[owner].decl].members[expr.index]);
        return partOf(typeWrittenFor(expr.operands[0]), owner, expr.index);
    }

    /// A field of a tuple or a record.
    WrittenType partOf(WrittenType written, TypeId type, size_t position) {
        if (db_[type].kind == TypeKind::Record) return fieldOf(written, db_[type].names[position]);
        return db_[type].kind == TypeKind::Tuple ? argumentOf(written, position) : WrittenType();
    }

    void checkArguments(const Expr& call) {
        ArrayRef<DeclId> parameters = db_[call.instance.decl].members;
        bool isMethod = call.kind == ExprKind::Call && db_.decls.hasSelf(call.instance.decl);
        for (auto [operand, slot] : llvm::zip(call.operands, call.slots)) {
            // In `handlers.push(lambda)`, the names are in the type of `handlers`.
            bool isItem = isMethod && slot > 0 && db_[db_.signatures.typeOf(parameters[slot])].kind == TypeKind::Param;
            checkValue(operand, isItem ? argumentFor(parameters[slot], db_.signatures.typeOf(parameters[0]),
                                                     typeWrittenFor(call.operands[0]))
                                       : typeWrittenFor(parameters[slot]));
        }
    }

    /// Finds the lambdas that a value can consist of.
    void checkValue(ExprId id, WrittenType type) {
        if (!type.node) return;
        const Expr& expr = body_[id];
        ArrayRef<ExprId> operands = expr.operands;
        switch (expr.kind) {
        case ExprKind::Lambda: return checkLambda(body_[expr.lambda], type);
        case ExprKind::Variable:
            if (LambdaId lambda = lambdas_.lookup(expr.variable)) checkLambda(body_[lambda], type);
            return;
        // These two hand a function to a lambda that adapts its row.
        case ExprKind::Widen: return checkValue(body_[operands[0]].operands[0], type);
        case ExprKind::Sequence:
            return checkValue(expr.isReordered ? body_[operands[0]].operands[0] : operands.back(), type);
        case ExprKind::Block:
        case ExprKind::Handle:
        case ExprKind::Scope:
            if (!operands.empty()) checkValue(operands.back(), type);
            return;
        case ExprKind::Arm:
        case ExprKind::Catch: return checkValue(operands[0], type);
        case ExprKind::Match: operands = operands.drop_front(); [[fallthrough]];
        case ExprKind::If:
        case ExprKind::Try:
            for (ExprId branch : operands) checkValue(branch, type);
            return;
        case ExprKind::List:
            for (ExprId item : operands) checkValue(item, argumentOf(type, 0));
            return;
        case ExprKind::Aggregate:
            for (auto [part, slot] : llvm::zip(operands, expr.slots)) {
                DeclId made = expr.instance.decl;
                checkValue(part, made ? argumentFor(db_[made].members[slot], db_.signatures.typeOf(made), type)
                                      : partOf(type, expr.type, slot));
            }
            return;
        default: return;
        }
    }

    CompilerDB& db_;
    const Body& body_;
    const DenseMap<VariableId, WrittenType>* variables_ = nullptr;
    /// The `val`s so far that are bound to a lambda.
    DenseMap<VariableId, LambdaId> lambdas_;
};

} // namespace

NodeId typeNamedByConstructor(const SyntaxTree& tree, NodeId value) {
    if (tree[value].kind != NodeKind::Call) return {};
    const Node& callee = tree[tree[value].children[0]];
    if (callee.kind != NodeKind::Member || tree[callee.children[0]].kind != NodeKind::Bracket) return {};
    return callee.children[0];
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
