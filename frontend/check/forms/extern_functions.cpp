// An `extern def`. See extern_functions.h.

#include "frontend/check/forms/extern_functions.h"

#include "frontend/check/forms/calls.h"
#include "frontend/check/inference/scopes.h"

namespace jade {
namespace {

/// Whether C has a counterpart of a parameter's or a result's type. Reports an error if not.
bool passesToC(CompilerDB& db, TypeId written, SourceRange range, bool isResult) {
    TypeId type = db.types.withoutMode(written);
    bool isBuffer = !isResult && db.is(type, db.items.list);
    bool isText = !isResult && written == db.library.strType();
    if (db[type].hasError || isText || (isResult && type == Types::Unit)) return true;
    if (db.is(type, db.items.array) && !db.types.isInout(written)) {
        db.report(Diag::NotForC, range, db.printer.show(type), isResult ? "come from" : "go to")
            .note("C passes no array by value")
            .fix("make it an `inout` parameter, which C gets as a pointer, or a field of a struct");
        return false;
    }
    TypeId value = isBuffer ? db[type].args[0] : type;
    TypeId obstacle = db.markers.obstacleToC(value);
    if (!obstacle) return true;

    Diagnostic& error = db.report(Diag::NotForC, range, db.printer.show(type), isResult ? "come from" : "go to");
    if (obstacle != type) error.note("it holds a `{}`", db.printer.show(obstacle));
    if (obstacle == Types::Char)
        error.fix("write `u8` for C's `char`, or `u32` for a code point");
    else if (db[obstacle].kind == TypeKind::Function)
        error.note("C cannot call back into JDL");
    else if (db.is(obstacle, DeclKind::Enum))
        error.fix("write `i32` for a C enum, and a `Pointer` for what may be null");
    else if (obstacle == db.library.strType() || db.is(obstacle, db.items.list))
        error.fix(fmt::runtime(isResult || obstacle != type ? "use a `Pointer`, from `jdl::ffi`"
                                                            : "let C fill an `inout [u8]`"));
    else
        error.note("C takes numbers, `bool`, `Pointer`s, and structs of one or more of those");
    return false;
}

} // namespace

ExprId checkExternCall(BodyChecker& checker, const Lambda& function) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    // If refinements wrap the function, this is their inner copy of it, and its parent is the written declaration.
    DeclId id = db[db[checker.decl].parent].kind == DeclKind::Function ? db[checker.decl].parent : checker.decl;
    const Decl& decl = db[id];
    size_t errorsBefore = db.diagnostics.errorCount();
    auto reject = [&](StringRef rule) -> Diagnostic& { return db.report(Diag::InvalidDeclaration, decl.range, rule); };
    TypeId foreign = db.library.type(LibraryItem::Ffi);
    if (db.decls.definitionOf(id))
        reject("an `extern def` has no body");
    else if (!decl.generics.empty())
        reject("an `extern def` is not generic");
    else if (!llvm::is_contained(db[db[db.signatures.typeOf(id)].row()].args, foreign))
        reject(fmt::format("`{}` calls C, so its row needs `Ffi`", decl.name)).fix("write `->{{Ffi}}`");
    else if (auto linkage = db.meta.linkageOf(id); linkage && linkage->libraries.empty())
        reject(fmt::format("`{}` does not say which library has it", decl.name))
            .fix("add `:> Link(\"NAME\")` for libNAME; the C library is `Link(\"c\")`");
    if (db.diagnostics.errorCount() > errorsBefore) return checker.error(decl.range);

    bool fits = passesToC(db, body.resultType, decl.range, true);
    CallCExpr made{id};
    for (auto [parameter, type] : llvm::zip(function.parameters, db[function.type].parameters())) {
        SourceRange range = body[parameter].range;
        fits &= passesToC(db, type, range, false);
        made.arguments.push_back(checker.scopes.use(parameter, range));
        if (type != db.library.strType()) continue;
        // The conversion gets a range in the library, so that a trap in it points to the caller of the `extern def`.
        DeclId terminated = db.library.item(LibraryItem::Terminated);
        made.arguments.back() =
            buildCall(checker, {terminated}, {{.checked = made.arguments.back()}}, db[terminated].range);
    }
    if (!fits) return checker.error(decl.range);
    return body.add(body.resultType, decl.range, std::move(made));
}

} // namespace jade
