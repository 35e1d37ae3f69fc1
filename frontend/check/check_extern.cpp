// `extern def`: its signature, and the code that stands in for its body.

#include "frontend/check/body_checker.h"

namespace jade {
namespace {

/// Reports a type that C has no counterpart of.
bool passesToC(CompilerDB& db, TypeId written, SourceRange range, bool isResult) {
    TypeId type = db.types.withoutMode(written);
    bool isBuffer = !isResult && db.is(type, db.items.list);
    bool isText = !isResult && written == db.library.strType();
    if (db[type].hasError || isText || (isResult && type == Types::Unit)) return true;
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

ExprId BodyChecker::checkExternCall(const Lambda& function) {
    // The code that a refinement wraps is a declaration within the written one.
    DeclId id = db_[db_[decl_].parent].kind == DeclKind::Function ? db_[decl_].parent : decl_;
    const Decl& decl = db_[id];
    size_t errorsBefore = db_.diagnostics.errorCount();
    auto reject = [&](StringRef rule) -> Diagnostic& { return db_.report(Diag::InvalidDeclaration, decl.range, rule); };
    TypeId foreign = db_.library.type(LibraryItem::Ffi);
    if (db_.decls.definitionOf(id))
        reject("an `extern def` has no body");
    else if (!decl.generics.empty())
        reject("an `extern def` is not generic");
    else if (!llvm::is_contained(db_[db_[db_.signatures.typeOf(id)].row()].args, foreign))
        reject(fmt::format("`{}` calls C, so its row needs `Ffi`", decl.name)).fix("write `->{{Ffi}}`");
    else if (auto linkage = db_.meta.linkageOf(id); linkage && linkage->libraries.empty())
        reject(fmt::format("`{}` does not say which library has it", decl.name))
            .fix("add `:> Link(\"NAME\")` for libNAME; the C library is `Link(\"c\")`");
    if (db_.diagnostics.errorCount() > errorsBefore) return error(decl.range);

    bool fits = passesToC(db_, body_.resultType, decl.range, true);
    ExprList operands;
    for (auto [parameter, type] : llvm::zip(function.parameters, db_[function.type].parameters())) {
        SourceRange range = body_[parameter].range;
        fits &= passesToC(db_, type, range, false);
        operands.push_back(use(parameter, range));
        if (type != db_.library.strType()) continue;
        // Its place is the library's, so that a trap in it points to the call of the `extern def`.
        DeclId terminated = db_.library.item(LibraryItem::Terminated);
        operands.back() = call({terminated}, {{.checked = operands.back()}}, db_[terminated].range);
    }
    if (!fits) return error(decl.range);
    ExprId made = add(ExprKind::CallC, body_.resultType, decl.range, operands);
    body_[made].instance = {id};
    return made;
}

} // namespace jade
