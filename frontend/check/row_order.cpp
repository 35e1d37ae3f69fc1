// Finds the `swaps` of a generic body.
//
// A function takes one hidden argument for each entry of its row. If a specialisation makes two entries equal, as
// `Throw[A]` and `Throw[B]` are for A = B, only their order tells those arguments apart. Generic code may see a
// function type whose declaration has two such entries the other way round. A lambda puts that right for a function
// that is passed by itself, but not for one inside another value. Lowering refuses a specialisation that makes a swap's
// entries equal.

#include "frontend/check/checks.h"

namespace jade {
namespace {

class SwapFinder {
public:
    SwapFinder(CompilerDB& db, Body& body) : db_(db), body_(body) {}

    void visit(const Expr& expr) {
        if (const auto* field = expr.tryAs<FieldExpr>()) {
            const Type& base = db_[body_[field->base].type];
            if (base.kind == TypeKind::Nominal && isGeneric(base.args))
                search(db_.signatures.fieldTypes(db_.signatures.typeOf(base.decl), field->variant)[field->field],
                       base.args, expr);
        } else if (const auto* aggregate = expr.tryAs<AggregateExpr>()) {
            const Type& made = db_[expr.type];
            if (made.kind == TypeKind::Nominal && isGeneric(made.args))
                searchArguments(aggregate->fields,
                                db_.signatures.fieldTypes(db_.signatures.typeOf(made.decl), aggregate->variant),
                                made.args);
        } else if (const auto* evaluate = expr.tryAs<EvaluateExpr>()) {
            const Instance& definition = evaluate->definition;
            if (isGeneric(definition.args) && db_[definition.decl].kind != DeclKind::Thunk)
                search(db_.signatures.typeOf(definition.decl), definition.args, expr);
        } else if (const CallExpr* call = expr.namedCall(); call && isGeneric(call->callee.args)) {
            const Type& declared = db_[db_.signatures.typeOf(call->callee.decl)];
            searchArguments(call->arguments, declared.parameters(), call->callee.args);
            search(declared.result(), call->callee.args, expr);
        }
    }

    void visit(const Pattern& pattern) {
        const Type& subject = db_[pattern.type];
        bool hasParts = pattern.is<FieldsPattern>() || pattern.is<VariantPattern>();
        if (!hasParts || subject.kind != TypeKind::Nominal || !isGeneric(subject.args)) return;
        for (auto [part, declared] : llvm::zip(
                 pattern.parts(), db_.signatures.fieldTypes(db_.signatures.typeOf(subject.decl), pattern.variant())))
            if (!body_[part].is<AnyPattern>()) search(declared, subject.args, body_[part].range);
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

    void searchArguments(ArrayRef<BoundArgument> arguments, ArrayRef<TypeId> declared, ArrayRef<TypeId> args) {
        for (auto [value, slot] : arguments) search(declared[slot], args, body_[value]);
    }

    /// A lambda has put the row of a reordered function right, but not the rows in its parameters and result.
    void search(TypeId declared, ArrayRef<TypeId> args, const Expr& value) {
        value.isReordered ? searchParts(declared, args, value.range) : search(declared, args, value.range);
    }

    /// Notes the swaps in each function type within `declared`, when that is given these type arguments.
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
