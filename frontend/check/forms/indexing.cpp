// Indexing, as in `base[keys]`. See indexing.h.

#include "frontend/check/forms/indexing.h"

#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/unknown_members.h"
#include "frontend/check/inference/templates.h"
#include "frontend/syntax/views.h"

namespace jade {

ExprId checkBracket(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    if (entityOf(checker, node)) return checkName(checker, node, expected);
    auto syntax = db.tree.as<ast::Bracket>(node);
    ExprId base = checker.check(syntax.base);
    auto labeled = db.tree.tryAs<ast::Labeled>(syntax.arguments.empty() ? NodeId() : syntax.arguments.back());
    StringRef label = labeled ? db[labeled->label].text : "";
    return buildSubscript(checker, base, "subscript", label, writtenArguments(syntax.arguments), syntax.range);
}

ExprId buildSubscript(BodyChecker& checker, ExprId base, StringRef accessor, StringRef label, Arguments keys,
                      SourceRange range) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    std::string name = accessor.str() + label.take_front().upper() + label.substr(1).str();
    TypeId type = revealForMember(checker, base, name, body[base].range);
    if (type == Types::Error) return abandonCall(checker, keys, range);
    if (db.library.hasItems(type) && keys.size() == 1 && label.empty()) {
        if (Tok op = keys[0].node ? db[keys[0].node].op : Tok::End; op == Tok::DotDot || op == Tok::DotDotEqual) {
            db.report(Diag::NotIndexable, range, checker.solver.show(type), "indexed by a range")
                .fix("use `slice(from, to)`");
            return checker.error(range);
        }
        ExprId position = checkArgument(checker, keys[0], Types::I64);
        return body.add(db[type].args[0], range, ElementExpr{base, position});
    }

    auto member = findMember(checker, type, name, range);
    bool isMethod = member && db.decls.hasSelf(member->decl);
    // The pointer is followed unchecked, so only the library may give one for the place of the value.
    bool givesPlace = isMethod && db.decls.isLibrary(member->decl) &&
                      db.is(db[db.signatures.typeOf(member->decl)].result(), db.items.pointer);
    if (!member && reportUnimportedMember(checker, type, name, "method", range))
        return abandonCall(checker, keys, range);
    if (!isMethod || (accessor == "subscriptPlace" && !givesPlace)) {
        Diagnostic& error = db.report(Diag::NotIndexable, range, checker.solver.show(type),
                                      accessor == "subscript" ? "indexed like this" : "changed through this index");
        if (db[type].kind == TypeKind::Nominal && !db.decls.isLibrary(db[type].decl) && label.empty())
            error.fix("provide `{}[Key, Item]` for it", accessor == "subscript" ? "Index" : "IndexSet");
        if (type == db.library.strType()) error.fix("use `byteAt(i)`, `chars()[i]` or `slice(from, to)`");
        if (db[type].kind == TypeKind::Tuple) error.fix("write `.0`, `.1` and so on");
        return abandonCall(checker, keys, range);
    }

    keys.insert(keys.begin(), {.checked = base, .isImplicit = true});
    ExprId id = buildCall(checker, instantiate(checker, *member, {}, range), keys, range);
    Expr& expr = body[id];
    if (expr.operands().empty()) return checker.error(range);
    auto* made = expr.tryAs<CallExpr>();
    if (!made) return id;
    made->indexLabel = label;
    if (!givesPlace || !db.is(checker.typeOf(id), db.items.pointer)) return id;
    SubscriptExpr place{std::move(*made)};
    expr.payload = std::move(place);
    expr.type = checker.shape(expr.type).args[0];
    return id;
}

const CallExpr* indexingCall(const Expr& expr) {
    const CallExpr* accessor = expr.namedCall();
    return accessor && accessor->indexLabel ? accessor : nullptr;
}

Arguments keysOfSubscript(const CallExpr& accessor) {
    Arguments keys;
    for (const BoundArgument& key : llvm::drop_begin(accessor.arguments)) keys.push_back({.checked = key.value});
    return keys;
}

} // namespace jade
