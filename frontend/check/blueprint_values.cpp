// Overrides of a blueprint's fields, and the record of the paths that the user's code has set.
#include "frontend/check/blueprint_values.h"

#include "frontend/db/packages.h"

namespace jade {
namespace {

/// Whether a place can be evaluated once more without an effect: a variable, with fields and plain indices.
bool isRepeatable(const Body& body, ExprId id) {
    const Expr& expr = body[id];
    if (Body::isStep(expr.kind))
        return llvm::all_of(expr.operands, [&](ExprId operand) { return isRepeatable(body, operand); });
    return expr.kind == ExprKind::Variable || expr.kind == ExprKind::Number || expr.kind == ExprKind::Text;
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
StringRef writerOfName(const CompilerDB& db, const Body& body, const Expr& call, DeclId decl) {
    StringRef caller = packageOf(db, decl);
    for (auto [operand, slot] : llvm::zip(call.operands, call.slots)) {
        if (slot != 0 || caller != RootPackage) continue;
        for (const Expr& expr : body.exprs)
            if (expr.instance.decl && isInDependency(db, expr.instance.decl) &&
                body[operand].range.contains(expr.range.begin))
                return packageOf(db, expr.instance.decl);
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
        Expr& call = body[ExprId(index)];
        if (call.kind != ExprKind::Call || !isLibraryDecl(db, call.instance.decl, SettingsModule, "of")) continue;
        call.instance.decl = db.decls.memberNamed(db[call.instance.decl].parent, "writtenIn");
        for (StringRef text : {writerOfName(db, body, call, decl), typeWithDefault(db, decl)}) {
            call.slots.push_back(call.operands.size());
            call.operands.push_back(body.exprs.add(
                {.kind = ExprKind::Text, .type = db.library.strType(), .range = call.range, .text = text}));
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
    auto list = [&] {
        auto index = static_cast<uint32_t>(db.blueprints.fieldsOf(db[type].decl).size());
        return body.exprs.add(
            {.kind = ExprKind::Field, .type = texts, .range = range, .operands = {blueprint}, .index = index});
    };
    ExprId text = body.exprs.add(
        {.kind = ExprKind::Text, .type = db.library.strType(), .range = range, .text = db.tree.strings().save(path)});
    ExprId longer = body.exprs.add({.kind = ExprKind::Call,
                                    .type = texts,
                                    .range = range,
                                    .operands = {list(), text},
                                    .slots = {0, 1},
                                    .instance = {db.library.item(LibraryItem::WithPath)}});
    return body.exprs.add({.kind = ExprKind::Assign,
                           .type = Types::Unit,
                           .range = range,
                           .operands = {list(), longer},
                           .op = Tok::Equal});
}

ExprId withChangesMarked(CompilerDB& db, Body& body, Solver& solver, ArrayRef<ExprId> places, ExprId change) {
    SourceRange range = body[change].range;
    SmallVector<ExprId, 2> steps;
    for (ExprId place : places) {
        // The names of the fields from the current step to the place. An index ends a path: all of its list is set.
        SmallVector<StringRef> names;
        for (ExprId step = place; Body::isStep(body[step].kind); step = body[step].operands[0]) {
            ExprId base = body[step].operands[0];
            TypeId owner = solver.exposed(body[base].type);
            if (body[step].kind != ExprKind::Field || !db.is(owner, DeclKind::Struct)) {
                names.clear();
                continue;
            }
            names.insert(names.begin(), db[db[db[owner].decl].members[body[step].index]].name);
            if (db.blueprints.isBlueprint(owner) && isRepeatable(body, base))
                steps.push_back(markAsSet(db, body, base, owner, llvm::join(names, "."), range));
        }
    }
    if (steps.empty()) return change;
    steps.push_back(change);
    return body.exprs.add(
        {.kind = ExprKind::Sequence, .type = body[change].type, .range = range, .operands = steps, .hasValue = true});
}

} // namespace jade
