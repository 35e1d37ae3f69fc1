// Overrides of a blueprint's fields, and the record of the paths that the user's code has set.
#include "frontend/check/blueprint_values.h"

#include "frontend/db/packages.h"

namespace jade {
namespace {

/// Whether a place can be evaluated once more without an effect: a variable, with fields and plain indices.
bool isRepeatable(const Body& body, ExprId id) {
    const Expr& expr = body[id];
    if (expr.isStep())
        return llvm::all_of(expr.operands(), [&](ExprId operand) { return isRepeatable(body, operand); });
    return expr.is<VariableExpr>() || expr.is<NumberExpr>() || expr.is<TextExpr>();
}

/// The name of the type whose default value the declaration is, or empty for other code. A package that overrides a
/// field of another package's blueprint is using that blueprint, and is not declaring a part of it.
StringRef typeWithDefault(const CompilerDB& db, DeclId decl) {
    if (db[decl].kind == DeclKind::Override) {
        DeclId field = db[decl].parent;
        return isInSamePackage(db, decl, field) ? db[db[field].parent].name : "";
    }
    return db[decl].kind == DeclKind::Field ? db[db[decl].parent].name : "";
}

/// The package that names the variable in a call to `of`. For the program's `Secret.of(mail::KeyName)`, that is `mail`.
StringRef writerOfName(const CompilerDB& db, const Body& body, const CallExpr& call, DeclId decl) {
    StringRef caller = packageOf(db, decl);
    ExprId name = valueInSlot(call.arguments, 0);
    if (!name || caller != RootPackage) return caller;
    for (const Expr& expr : body.exprs) {
        const Instance* used = expr.instance();
        if (used && isInDependency(db, used->decl) && body[name].range.contains(expr.range.begin))
            return packageOf(db, used->decl);
    }
    return caller;
}

} // namespace

bool isLibraryDecl(const CompilerDB& db, DeclId decl, StringRef module, StringRef name) {
    return decl && db[decl].name == name && db[decl].module && db[db[decl].module].name == module;
}

void markSettingOrigins(CompilerDB& db, Body& body, DeclId decl) {
    if (!db[decl].module) return;
    for (uint32_t index = 0, count = body.exprs.size(); index < count; ++index) {
        Expr& expr = body[ExprId(index)];
        auto* call = expr.tryAs<CallExpr>();
        if (!call || !isLibraryDecl(db, call->callee.decl, SettingsModule, "of")) continue;
        call->callee.decl = db.decls.memberNamed(db[call->callee.decl].parent, "writtenIn");
        for (StringRef text : {writerOfName(db, body, *call, decl), typeWithDefault(db, decl)}) {
            auto slot = static_cast<uint32_t>(call->arguments.size());
            call->arguments.push_back({body.add(db.library.strType(), expr.range, TextExpr{text}), slot});
        }
    }
}

ArrayRef<DeclId> overridesInForce(const CompilerDB& db, DeclId field) {
    ArrayRef<DeclId> all = db[field].members;
    auto lastWhole =
        llvm::find_if(llvm::reverse(all), [&](DeclId setting) { return db.blueprints.pathSetBy(setting).size() == 1; });
    return all.take_back(lastWhole - all.rbegin() + 1);
}

bool hasComputedOverride(CompilerDB& db, DeclId field) {
    return llvm::any_of(overridesInForce(db, field),
                        [&](DeclId setting) { return !db.blueprints.siblingsNamedBy(setting).empty(); });
}

std::string pathTextOf(const CompilerDB& db, DeclId setting) {
    return joined(db.blueprints.pathSetBy(setting), ".", [&](NodeId name) { return db[name].text; });
}

ExprId markAsSet(CompilerDB& db, Body& body, ExprId blueprint, TypeId type, StringRef path, SourceRange range) {
    TypeId texts = db.library.listOf(db.library.strType());
    // The list of paths is a hidden field after the declared ones.
    auto field = static_cast<uint32_t>(db.blueprints.fieldsOf(db[type].decl).size());
    auto list = [&] { return body.add(texts, range, FieldExpr{.base = blueprint, .field = field}); };
    ExprId text = body.add(db.library.strType(), range, TextExpr{db.tree.strings().save(path)});
    ExprId longer = body.add(
        texts, range,
        CallExpr{.callee = {db.library.item(LibraryItem::WithPath)}, .arguments = inSlotOrder({list(), text})});
    return body.add(Types::Unit, range, AssignExpr{.place = list(), .value = longer});
}

ExprId withChangesMarked(CompilerDB& db, Body& body, Solver& solver, ArrayRef<ExprId> places, ExprId change) {
    SourceRange range = body[change].range;
    SmallVector<ExprId, 2> steps;
    for (ExprId place : places) {
        // The names of the fields from the current step to the place. An index ends a path: all of its list is set.
        SmallVector<StringRef> names;
        for (ExprId step = place; body[step].isStep(); step = body[step].base()) {
            ExprId base = body[step].base();
            TypeId owner = solver.exposed(body[base].type);
            if (!body[step].is<FieldExpr>() || !db.is(owner, DeclKind::Struct)) {
                names.clear();
                continue;
            }
            names.insert(names.begin(), db[db[db[owner].decl].members[body.as<FieldExpr>(step).field]].name);
            if (db.blueprints.isBlueprint(owner) && isRepeatable(body, base))
                steps.push_back(markAsSet(db, body, base, owner, llvm::join(names, "."), range));
        }
    }
    if (steps.empty()) return change;
    return body.add(body[change].type, range, SequenceExpr{steps, change});
}

} // namespace jade
