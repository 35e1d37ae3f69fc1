// Resolves the length of an array, which becomes a type of the kind Value.

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The value of a plain decimal literal.
std::optional<int64_t> decimalIn(const Node& syntax) {
    int64_t value = 0;
    if (syntax.op != Tok::Integer || syntax.text.getAsInteger(10, value)) return std::nullopt;
    return value;
}

/// The value of an `i64` constant that is defined by such a literal.
std::optional<int64_t> decimalOfConstant(CompilerDB& db, DeclId constant) {
    if (db[constant].kind != DeclKind::Constant || db[db[constant].parent].kind != DeclKind::Module)
        return std::nullopt;
    NodeId definition = db.decls.definitionOf(constant);
    auto value = definition ? decimalIn(db[definition]) : std::nullopt;
    NodeId written = value ? db.tree.as<ast::Constant>(db[constant].node).type : NodeId();
    return !written || db.signatures.typeOf(constant) == Types::I64 ? value : std::nullopt;
}

} // namespace

TypeId TypeResolver::resolveLength(NodeId node, DeclId scope) {
    const Node& syntax = db_[node];
    if (syntax.kind == NodeKind::Error) return Types::Error;

    // The usual lengths are read from the syntax, so they start no meta code and may stand in a provide's header.
    std::optional<int64_t> count = decimalIn(syntax);
    if (DeclId named = syntax.kind == NodeKind::Name ? db_.names.lookup(scope, syntax.text) : DeclId()) {
        if (db_[named].kind == DeclKind::Generic) return db_.signatures.typeOf(db_.names.resolve(node, scope));
        count = decimalOfConstant(db_, named);
        if (count) db_.names.resolve(node, scope);
    }
    if (!count) {
        DeclId thunk = db_.meta.addThunk(node, scope, {.expected = Types::I64, .isClosed = true});
        if (llvm::any_of(db_[scope].generics, [&](DeclId generic) { return db_.meta.mentions(thunk, generic); })) {
            db_.report(Diag::NotImplemented, syntax.range, "a length that is computed from a type parameter")
                .fix("give the length a `phantom` parameter of its own, or use a list");
            return Types::Error;
        }
        ValueId value = db_.meta.valueOf({thunk, db_.meta.argumentsFor(thunk)});
        if (!value) return Types::Error;
        count = static_cast<int64_t>(db_[value].bits);
    }

    if (*count >= 0 && std::cmp_less_equal(*count, limits::ValueBytes)) return db_.library.lengthType(*count);
    Diagnostic& error = db_.report(Diag::InvalidArrayLength, syntax.range, fmt::to_string(*count))
                            .note("an array has from 0 to {} items", limits::ValueBytes);
    if (*count > 0) error.fix("use a list, such as `List.filled({}, item)`", db_.sources.text(syntax.range));
    return Types::Error;
}

} // namespace jade
