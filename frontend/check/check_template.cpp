// What the code of a template sees of its real type arguments.
//
// A template is generic code with `meta if`, `meta for` or `.[...]`. It is checked again for each set of type
// arguments, since only then is it known which code it has. Its type parameters stay opaque in that check, so whatever
// has a meaning in plain generic code has the same meaning here:
//
//     def name[T: Named](x: T) -> str = meta if T == Item { x.label() + x.code } else { "" }
//
// `x.label()` is the method of `Named`, even if `Item` has its own. Only where the opaque type would give an error, as
// for `x.code`, is the real type *revealed*. The solver does that for unification and for bounds, and the functions
// here for all that takes a type apart. Outside the meta constructs, the first check has already reported such errors.

#include "frontend/check/body_checker.h"

namespace jade {

TypeId BodyChecker::reveal(ExprId value, SourceRange range) {
    TypeId type = known(typeOf(value), range);
    return solver_.hidesRealType(type) ? body_[value].type = solver_.exposed(type) : type;
}

TypeId BodyChecker::revealUnless(ExprId value, llvm::function_ref<bool(TypeId)> suffices) {
    TypeId type = typeOf(value);
    if (solver_.realArguments.empty() || !db_[solver_.resolve(type)].hasParams || suffices(type)) return type;
    return body_[value].type = solver_.real(type);
}

TypeId BodyChecker::ownerOfMember(TypeId type, StringRef name) {
    if (!solver_.hidesRealType(type)) return type;
    auto found = solver_.findMembers(type, name, decl_);
    return !found.empty() && found[0].isUsable ? type : solver_.exposed(type);
}

TypeId BodyChecker::revealForMember(ExprId value, StringRef name, SourceRange range) {
    TypeId type = known(typeOf(value), range);
    return ownerOfMember(type, name) == type ? type : reveal(value, range);
}

TypeId BodyChecker::revealForOperator(ExprId value, Tok op) {
    if (!isNumber(typeOf(value))) known(typeOf(value), body_[value].range);
    DeclId protocol = protocolFor(op);
    return revealUnless(value, [&](TypeId type) {
        return !solver_.hidesRealType(type) || isBuiltIn(op, type) || (protocol && solver_.mayProvide(type, protocol));
    });
}

TypeId BodyChecker::revealForLoop(ExprId value, SourceRange range) {
    known(typeOf(value), range);
    return revealUnless(value, [&](TypeId type) {
        return db_.is(type, db_.items.list) || solver_.mayProvide(type, db_.items.iterator) ||
               solver_.mayProvide(type, db_.items.iterable);
    });
}

void BodyChecker::checkFinishedTree(bool isTyped) {
    if (isTyped) findSwaps(db_, body_, decl_);

    // A value moves if its opaque type says so, and a default of a protocol first tries to do without copies of `Self`.
    bool hasMoves = false;
    bool isDefault = isProtocolDefault(db_, decl_);
    if (isTyped && (isDefault || !solver_.realArguments.empty())) {
        TypeList args = db_.signatures.ownArguments(decl_);
        // The parameter of `Option` stands in for any type that is not Copyable.
        TypeId moveOnly = db_.signatures.ownArguments(db_.items.option)[0];
        if (isDefault) args[0] = moveOnly;
        std::optional<SourceRange> fault = tryMoves(db_, body_, args);
        hasMoves = !fault;
        if (isDefault && fault && !solver_.realArguments.empty()) {
            // The fault may lie with another parameter, whose real type allows what the code does.
            args = solver_.realArguments;
            args[0] = moveOnly;
            fault = tryMoves(db_, body_, args);
            hasMoves = !fault;
        }
        if (isDefault) body_.copyOfSelf = fault;
    }
    if (!solver_.realArguments.empty()) writeRealTypes();

    checkCoverage(db_, body_);
    if (isTyped && !hasMoves) checkMoves(db_, body_);
    for (Variable& variable : body_.variables) llvm::sort(variable.changes);
    for (ArenaBlock block : arenas_)
        if (isTyped) checkArena(db_, body_, block);
}

/// The types of lambdas stay opaque, since they give the order of row entries that the real types make equal.
void BodyChecker::writeRealTypes() {
    auto makeReal = [&](TypeId& type) { type = solver_.real(type); };
    for (Expr& expr : body_.exprs) {
        makeReal(expr.type);
        for (Need& need : expr.needs) makeReal(need.entry);
    }
    for (Pattern& pattern : body_.patterns) makeReal(pattern.type);
    for (Variable& variable : body_.variables) makeReal(variable.type);
    llvm::for_each(body_.supplies, makeReal);

    // Lowering finds the parameter for a supply by its entry, so that has to be spelt as in the lambda's row.
    for (Lambda& lambda : body_.lambdas) {
        if (db_[lambda.type].kind != TypeKind::Function) continue;
        ArrayRef<TypeId> row = db_[db_[lambda.type].row()].args;
        for (Need& need : lambda.supplies) {
            if (llvm::is_contained(row, need.entry)) continue;
            const auto* same =
                llvm::find_if(row, [&](TypeId entry) { return solver_.real(entry) == solver_.real(need.entry); });
            if (same != row.end()) need.entry = *same;
        }
    }
}

std::optional<SourceRange> tryMoves(CompilerDB& db, Body& body, ArrayRef<TypeId> args) {
    std::vector<std::pair<TypeId*, TypeId>> originals;
    auto replace = [&](TypeId& type) {
        if (db[type].hasParams) originals.emplace_back(&type, std::exchange(type, db.types.substitute(type, args)));
        // The answer may need meta code, whose errors must not be lost among those of the trial.
        db.markers.isCopyable(type);
    };
    for (Expr& expr : body.exprs) replace(expr.type);
    for (Pattern& pattern : body.patterns) replace(pattern.type);
    std::vector<size_t> changeCounts;
    for (Variable& variable : body.variables) {
        replace(variable.type);
        changeCounts.push_back(variable.changes.size());
    }

    Diagnostics trial;
    std::swap(trial, db.diagnostics);
    checkMoves(db, body);
    std::swap(trial, db.diagnostics);
    for (auto [place, type] : originals) *place = type;
    if (trial.errorCount() == 0) return std::nullopt;

    for (Expr& expr : body.exprs) expr.isMoved = false;
    for (auto [variable, count] : llvm::zip(body.variables, changeCounts)) variable.changes.truncate(count);
    return trial.sorted().front()->range();
}

} // namespace jade
