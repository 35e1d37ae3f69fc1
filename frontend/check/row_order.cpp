// Where two entries of a row are specialised to the same one, only their order tells them apart. Generic code may see
// a function type whose declaration has two such entries the other way round.

#include "frontend/check/checks.h"

namespace jade {
namespace {

class SwapFinder {
public:
    SwapFinder(CompilerDB& db, Body& body) : db_(db), body_(body) {}

    void visit(const Expr& expr) {
        if (expr.kind == ExprKind::Field) {
            const Type& base = db_[body_[expr.operands[0]].type];
            if (base.kind == TypeKind::Nominal && isGeneric(base.args))
                search(db_.signatures.fieldTypes(db_.signatures.typeOf(base.decl), expr.bits)[expr.index], base.args,
                       expr);
            return;
        }
        if (expr.kind == ExprKind::Aggregate && db_[expr.type].kind == TypeKind::Nominal) {
            const Type& made = db_[expr.type];
            if (isGeneric(made.args))
                searchOperands(expr, db_.signatures.fieldTypes(db_.signatures.typeOf(made.decl), expr.index),
                               made.args);
            return;
        }
        if (!expr.instance.decl || !isGeneric(expr.instance.args) || db_[expr.instance.decl].kind == DeclKind::Thunk)
            return;
        TypeId declared = db_.signatures.typeOf(expr.instance.decl);
        if (expr.kind == ExprKind::Evaluate) return search(declared, expr.instance.args, expr);
        if (expr.kind != ExprKind::Call && expr.kind != ExprKind::Subscript) return;
        searchOperands(expr, db_[declared].parameters(), expr.instance.args);
        search(db_[declared].result(), expr.instance.args, expr);
    }

    void visit(const Pattern& pattern) {
        const Type& subject = db_[pattern.type];
        bool hasParts = pattern.kind == PatternKind::Fields || pattern.kind == PatternKind::Variant;
        if (!hasParts || subject.kind != TypeKind::Nominal || !isGeneric(subject.args)) return;
        for (auto [part, declared] :
             llvm::zip(pattern.parts, db_.signatures.fieldTypes(db_.signatures.typeOf(subject.decl), pattern.index)))
            if (body_[part].kind != PatternKind::Any) search(declared, subject.args, body_[part].range);
    }

    /// A method is called with the types that its protocol or service declares.
    void visitMethod(DeclId method) {
        DeclId provide = db_[method].parent;
        TypeId interface = db_[provide].kind == DeclKind::Provide ? db_.signatures.interfaceOf(provide) : TypeId();
        DeclId requirement = interface ? db_.decls.memberNamed(db_[interface].decl, db_[method].name) : DeclId();
        if (!requirement) return;
        TypeList args{db_.signatures.typeOf(provide)};
        llvm::append_range(args, db_[interface].args);
        llvm::append_range(args, llvm::drop_begin(db_.signatures.ownArguments(method), db_[provide].generics.size()));
        searchParts(db_.signatures.typeOf(requirement), args, db_[method].range);
    }

private:
    bool isGeneric(ArrayRef<TypeId> args) const {
        return llvm::any_of(args, [&](TypeId arg) { return db_[arg].hasParams; });
    }

    void searchOperands(const Expr& expr, ArrayRef<TypeId> declared, ArrayRef<TypeId> args) {
        for (auto [operand, slot] : llvm::zip(expr.operands, expr.slots)) search(declared[slot], args, body_[operand]);
    }

    void search(TypeId declared, ArrayRef<TypeId> args, const Expr& value) {
        value.isReordered ? searchParts(declared, args, value.range) : search(declared, args, value.range);
    }

    void search(TypeId declared, ArrayRef<TypeId> args, SourceRange range) {
        if (!db_[declared].hasParams) return;
        if (db_[declared].kind == TypeKind::Function && db_[db_[declared].row()].args.size() > 1)
            for (auto [first, second] : swappedPairs(db_.types, entriesInOrder(db_.types, declared, args)))
                body_.swaps.push_back({first, second, range});
        searchParts(declared, args, range);
    }

    void searchParts(TypeId declared, ArrayRef<TypeId> args, SourceRange range) {
        for (TypeId part : db_[declared].args) search(part, args, range);
    }

    CompilerDB& db_;
    Body& body_;
};

} // namespace

TypeList entriesInOrder(Types& types, TypeId function, ArrayRef<TypeId> args) {
    TypeList order;
    for (TypeId entry : types[types[function].row()].args)
        llvm::append_range(order, types[types.row(types.substitute(entry, args))].args);
    return order;
}

SmallVector<std::pair<TypeId, TypeId>> swappedPairs(const Types& types, ArrayRef<TypeId> order) {
    SmallVector<std::pair<TypeId, TypeId>> pairs;
    for (auto [position, first] : llvm::enumerate(order)) {
        for (TypeId second : order.drop_front(position + 1)) {
            bool isAlike = types[first].kind == TypeKind::Param || types[second].kind == TypeKind::Param ||
                           types[first].decl == types[second].decl;
            if (isAlike && (types[first].hasParams || types[second].hasParams) && types.precedes(second, first))
                pairs.emplace_back(first, second);
        }
    }
    return pairs;
}

void findSwaps(CompilerDB& db, Body& body, DeclId owner) {
    if (db[owner].generics.empty()) return;
    SwapFinder finder(db, body);
    for (const Expr& expr : body.exprs) finder.visit(expr);
    for (const Pattern& pattern : body.patterns) finder.visit(pattern);
    if (db[owner].kind == DeclKind::Function) finder.visitMethod(owner);
}

} // namespace jade
