// Names and paths. See names.h.

#include "frontend/check/forms/names.h"

#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/function_values.h"
#include "frontend/check/forms/local_functions.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Whether the one item of a list literal names a type, as in `[i64].filled(3, 0)`.
bool isItemType(BodyChecker& checker, NodeId item) {
    CompilerDB& db = checker.db;
    if (auto list = db.tree.tryAs<ast::List>(item))
        return !list->items.empty() && isItemType(checker, list->items.front());
    if (auto array = db.tree.tryAs<ast::Repeated>(item)) return isItemType(checker, array->item);
    if (auto bracket = db.tree.tryAs<ast::Bracket>(item)) return isItemType(checker, bracket->base);
    if (db[item].kind != NodeKind::Name || checker.scopes.lookup(db[item].text)) return false;
    DeclId named = db.names.lookup(checker.decl, db[item].text);
    return named && !db[named].isValue() && db[named].kind != DeclKind::Newtype;
}

} // namespace

ast::Applied splitConstructor(const SyntaxTree& tree, NodeId node) {
    auto literal = tree.tryAs<ast::StructLiteral>(node);
    return literal ? ast::Applied{literal->type, literal->fields} : ast::splitCall(tree, node);
}

DeclId expectedVariant(BodyChecker& checker, StringRef name, TypeId expected) {
    if (!expected || !checker.db.is(checker.solver.exposed(expected), DeclKind::Enum)) return {};
    return checker.db.decls.memberNamed(checker.shape(expected).decl, name);
}

bool isBareVariant(BodyChecker& checker, StringRef name) {
    CompilerDB& db = checker.db;
    DeclId other = checker.scopes.lookup(name) ? checker.decl : db.names.lookup(checker.decl, name);
    // The prelude's types and refinements have such names as `Timeout`, which programs give to variants too.
    return !other || (other != checker.decl && db[other].module && db.decls.isLibrary(other) &&
                      (!db[other].isValue() || db[other].modifiers.isTypefn));
}

std::optional<Entity> entityOf(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    const Node& syntax = db[node];
    if (auto bracket = db.tree.tryAs<ast::Bracket>(node)) {
        auto base = entityOf(checker, bracket->base);
        if (!base || !base->typeArguments.empty() || db[base->decl].kind == DeclKind::Constant) return std::nullopt;
        base->typeArguments = bracket->arguments;
        return base;
    }
    if (auto list = db.tree.tryAs<ast::List>(node);
        list && list->items.size() == 1 && isItemType(checker, list->items.front()))
        return Entity{db.items.list, checker.resolveType(node)};
    if (syntax.kind == NodeKind::Repeated && isItemType(checker, node))
        return Entity{db.items.array, checker.resolveType(node)};
    if (syntax.kind != NodeKind::Name && syntax.kind != NodeKind::Path) return std::nullopt;

    if (syntax.kind == NodeKind::Name) {
        if (checker.scopes.lookup(syntax.text)) return std::nullopt;
        // An expected variant wins over a type of the same name, since a type could not be the value here.
        DeclId variant = expectedVariant(checker, syntax.text, expected);
        DeclId other = db.names.lookup(checker.decl, syntax.text);
        bool isValue =
            other && db[other].isValue() && db[other].kind != DeclKind::Variant && !db[other].modifiers.isTypefn;
        if (variant && !isValue) return Entity{db.names.mention(syntax.range, variant)};
        if (other && syntax.text == "Self")
            return Entity{db.names.mention(syntax.range, other), db.signatures.typeOf(other)};
        if (other) return Entity{db.names.resolve(node, checker.decl)};
    }

    // This is a path, or an unknown name. The error for that suggests variables and variants too.
    offerNames(checker, node, expected);
    SmallVector<StringRef> others;
    for (VariableId variable : checker.scopes.visible()) others.push_back(checker.body[variable].name);
    if (expected && db.is(checker.solver.shallow(expected), DeclKind::Enum))
        llvm::append_range(others, db.decls.memberNames(checker.shape(expected).decl));
    return Entity{db.names.resolve(node, checker.decl, others)};
}

TypeId typeNamedBy(BodyChecker& checker, const Entity& entity, SourceRange range) {
    CompilerDB& db = checker.db;
    if (entity.type) return entity.type;
    const Decl& decl = db[entity.decl];
    if (decl.modifiers.isBroken) return Types::Error;
    if (decl.kind == DeclKind::Module || decl.isValue()) {
        Diagnostic& error = db.report(Diag::WrongKind, range, "a type", db.decls.describe(entity.decl), decl.name);
        if (decl.kind == DeclKind::Module) error.fix("reach into a module with `::`");
        return Types::Error;
    }
    Instance partial{entity.decl};
    if (decl.isInterface()) partial.args.push_back(Types::Unit);
    Instance instance = instantiate(checker, partial, entity.typeArguments, range);
    return decl.kind == DeclKind::Generic ? db.signatures.typeOf(entity.decl)
                                          : checker.types.substitute(db.signatures.typeOf(entity.decl), instance.args);
}

Instance instantiate(BodyChecker& checker, Instance partial, ArrayRef<NodeId> typeArguments, SourceRange range) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[partial.decl];
    ArrayRef<DeclId> generics = ArrayRef(decl.generics).drop_front(partial.args.size());
    if (typeArguments.size() > generics.size()) {
        db.report(Diag::TypeArgumentCount, range, decl.name, counted(generics.size(), "type argument"),
                  typeArguments.size());
        partial.args.resize(decl.generics.size(), Types::Error);
        return partial;
    }
    for (auto [node, generic] : llvm::zip(typeArguments, generics))
        partial.args.push_back(db.typeResolver.resolveArgument(node, checker.decl, generic));

    // The default of a type parameter is the fallback of its unknown.
    size_t given = partial.args.size();
    partial.args = checker.solver.freshArguments(partial.decl, range, partial.args);
    for (size_t position = given; position < decl.generics.size(); ++position) {
        DeclId generic = decl.generics[position];
        NodeId written = db[generic].node ? db.tree.as<ast::Generic>(db[generic].node).defaultType : NodeId();
        if (!written) continue;
        TypeId fallback = checker.types.substitute(
            db.typeResolver.resolveArgument(written, db[generic].parent, generic), partial.args);
        // No program can write a module as a type, so the callee can rely on this to say who has called it.
        if (db.is(fallback, LibraryItem::CallingModule)) fallback = checker.types.nominal(db[checker.decl].module);
        checker.solver.unknown(partial.args[position])->fallback = fallback;
    }
    return partial;
}

ExprId checkName(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.rangeOf(node);
    if (reportFunctionBeforeDef(checker, node)) return checker.error(range);
    auto entity = entityOf(checker, node, expected);
    if (!entity) {
        VariableId variable = checker.scopes.lookup(db[node].text);
        db.mentions.add(mentionOf(checker, variable, range));
        if (checker.body[variable].function) return localFunctionAsValue(checker, variable, range, expected);
        return checker.scopes.use(variable, range);
    }
    const Decl& decl = db[entity->decl];
    if (decl.modifiers.isBroken) return checker.error(range);
    if (decl.isValue())
        return declarationAsValue(checker, instantiate(checker, {entity->decl}, entity->typeArguments, range), range,
                                  expected);
    if (decl.kind == DeclKind::Newtype)
        return functionValue(checker, instantiate(checker, {entity->decl}, entity->typeArguments, range), range,
                             expected);
    Diagnostic& wrong =
        db.report(Diag::WrongKind, range, "a value", db.decls.describe(entity->decl), db.sources.text(range));
    if (decl.kind == DeclKind::Struct) wrong.fix("write `{} {{ ... }}`", decl.name);
    if (decl.kind == DeclKind::Generic) wrong.note("it stands for its descriptor only in meta code");
    return checker.error(range);
}

ExprId declarationAsValue(BodyChecker& checker, Instance instance, SourceRange range, TypeId expected) {
    const Decl& decl = checker.db[instance.decl];
    if (decl.kind == DeclKind::Variant && decl.members.empty())
        return buildCall(checker, instance, {}, range, expected);
    if (decl.kind != DeclKind::Constant) return functionValue(checker, instance, range, expected);
    for (const Obligation& obligation : checker.solver.obligationsOf(instance, range))
        checker.unknowns.oblige(obligation);
    TypeId type = checker.types.substitute(checker.db.signatures.typeOf(instance.decl), instance.args);
    return checker.body.add(type, range, EvaluateExpr{std::move(instance)});
}

} // namespace jade
