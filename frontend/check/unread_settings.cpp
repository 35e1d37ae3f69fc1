// Finds code that would silently get the default of a `Setting`.
//
// A setting is read when the blueprint that holds it starts. One in a constant or a local `val` is never read:
//
//     val Url: Setting[str] = Setting.of("DB_URL", "sqlite:dev.db")
//     type Main : blueprint { db: DbPoolSpec { connection: Url.value } }     // always "sqlite:dev.db"
#include "frontend/check/blueprint_values.h"

namespace jade {
namespace {

bool isSetting(const CompilerDB& db, TypeId type) {
    DeclId decl = db[type].kind == TypeKind::Nominal ? db[type].decl : DeclId();
    return decl && db[decl].name == "Setting" && db.isLibrary(decl);
}

/// Whether the expression calls the function of `Setting` with this name.
bool makesSetting(const CompilerDB& db, const Expr& expr, StringRef function) {
    return expr.kind == ExprKind::Call && isSetting(db, expr.type) && db.isLibrary(expr.instance.decl) &&
           db[expr.instance.decl].name == function;
}

/// Whether the expression is the construction of a blueprint or a profile, which begin by binding a hidden variable.
bool buildsBlueprint(CompilerDB& db, const Body& body, const Expr& expr) {
    if (expr.kind != ExprKind::Block || !db.isBlueprint(expr.type) || expr.operands.empty()) return false;
    const Expr& first = body[expr.operands[0]];
    return first.kind == ExprKind::Bind && body[first.pattern].kind == PatternKind::Bind &&
           body[body[first.pattern].variable].name.empty();
}

/// What is known of the place that a setting comes from.
enum class Origin : uint8_t {
    /// It may have been read, or no variable can change it.
    Unknown,
    /// It is in no blueprint.
    Loose,
    /// It is in a blueprint that has not been started.
    Unstarted,
};

/// The value that a `val` is bound to, if that is all of the value and not a part.
ExprId valueBoundTo(const Body& body, VariableId variable) {
    if (body[variable].kind != VariableKind::Val) return {};
    for (const Expr& expr : body.exprs)
        if (expr.kind == ExprKind::Bind && body[expr.pattern].kind == PatternKind::Bind &&
            body[expr.pattern].variable == variable)
            return expr.operands[0];
    return {};
}

bool holdsFixedSetting(const CompilerDB& db, const Body& body, SourceRange range) {
    return llvm::any_of(body.exprs, [&](const Expr& expr) {
        return makesSetting(db, expr, "fixed") && expr.range.begin >= range.begin && expr.range.end <= range.end;
    });
}

/// The body of the program's constant or function that the expression evaluates, if that has been checked.
const Body* codeRunBy(CompilerDB& db, const Expr& expr) {
    if (expr.kind != ExprKind::Evaluate && expr.kind != ExprKind::Call) return nullptr;
    DeclId decl = expr.instance.decl;
    bool isCode = db[decl].kind == DeclKind::Constant || db[decl].kind == DeclKind::Function;
    if (!isCode || db.isLibrary(decl) || !db.definitionOf(decl)) return nullptr;
    const Body& code = db.bodyOf(decl);
    return code.isSound ? &code : nullptr;
}

/// `depth` counts the steps that have been followed. Constants and functions may form a cycle.
Origin originOf(CompilerDB& db, const Body& body, ExprId id, int depth = 0) {
    constexpr int Deepest = 32;
    if (!id || depth > Deepest) return Origin::Unknown;
    const Expr& expr = body[body.rootOf(id)];
    if (makesSetting(db, expr, "of")) return Origin::Loose;
    if (expr.kind == ExprKind::Variable) return originOf(db, body, valueBoundTo(body, expr.variable), depth + 1);
    if (const Body* code = codeRunBy(db, expr)) return originOf(db, *code, (*code)[Body::Outermost].code, depth + 1);
    if (holdsFixedSetting(db, body, expr.range)) return Origin::Unknown;
    if (buildsBlueprint(db, body, expr)) {
        // A profile is as new as the blueprint that it copies. A construction may be given what another has read.
        ExprId last = expr.operands.back();
        return body[last].kind == ExprKind::Aggregate
                   ? Origin::Unstarted
                   : originOf(db, body, body[expr.operands[0]].operands[0], depth + 1);
    }
    if (expr.kind == ExprKind::Block && expr.hasValue) return originOf(db, body, expr.operands.back(), depth + 1);
    bool isLiteral = expr.kind == ExprKind::Aggregate || expr.kind == ExprKind::List;
    auto isLoose = [&](ExprId part) { return originOf(db, body, part, depth + 1) == Origin::Loose; };
    return isLiteral && llvm::any_of(expr.operands, isLoose) ? Origin::Loose : Origin::Unknown;
}

/// Whether the expression takes the value of its first operand, a setting: by `.value`, or by showing it.
bool takesValue(CompilerDB& db, const Body& body, const Expr& expr) {
    if (expr.operands.empty() || !isSetting(db, body[expr.operands[0]].type)) return false;
    if (expr.kind == ExprKind::Field) return db.fieldName(body[expr.operands[0]].type, expr.index) == "value";
    return expr.kind == ExprKind::Call && db[expr.instance.decl].parent == db.items.display;
}

bool isInsideBlueprint(CompilerDB& db, const Body& body, SourceRange range) {
    return llvm::any_of(body.exprs, [&](const Expr& outer) {
        return outer.range.begin < range.begin && outer.range.end >= range.end && buildsBlueprint(db, body, outer);
    });
}

/// Whether the callee computes a field of a blueprint from the setting that it gets as this parameter.
bool configuresWith(CompilerDB& db, const Expr& call, uint32_t slot) {
    const Body* callee = codeRunBy(db, call);
    if (!callee) return false;
    return llvm::any_of(callee->exprs, [&](const Expr& expr) {
        return takesValue(db, *callee, expr) &&
               (*callee)[expr.operands[0]].variable == (*callee)[Body::Outermost].parameters[slot] &&
               isInsideBlueprint(db, *callee, expr.range);
    });
}

void report(CompilerDB& db, SourceRange range) {
    db.report(Diag::UnreadSetting, range)
        .note("a setting is read when the blueprint that holds it starts, and its other fields then follow it")
        .fix("make the setting a field of the blueprint, and name that field in the default that needs the value");
}

} // namespace

void checkUnreadSettings(CompilerDB& db, const Body& body, DeclId owner) {
    bool isDefault = db[owner].kind == DeclKind::Override || db[owner].kind == DeclKind::Field;
    for (const Expr& expr : body.exprs) {
        if (takesValue(db, body, expr)) {
            // Code may look at the default in a blueprint, as long as it does not configure another with it.
            Origin origin = originOf(db, body, expr.operands[0]);
            if (origin == Origin::Loose ||
                (origin == Origin::Unstarted && (isDefault || isInsideBlueprint(db, body, expr.range))))
                report(db, expr.range);
        } else if (expr.kind == ExprKind::Call) {
            for (auto [argument, slot] : llvm::zip(expr.operands, expr.slots))
                if (isSetting(db, body[argument].type) && originOf(db, body, argument) != Origin::Unknown &&
                    configuresWith(db, expr, slot))
                    report(db, body[argument].range);
        }
    }
}

} // namespace jade
