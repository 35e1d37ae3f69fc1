// Variables, and the names of declarations.

#include "frontend/base/limits.h"
#include "frontend/check/body_checker.h"

namespace jade {

BodyChecker::NameScope::~NameScope() {
    for (auto& shadowed = checker_.shadowed_; shadowed.size() > depth_; shadowed.pop_back())
        checker_.variables_[shadowed.back().first] = shadowed.back().second;
}

VariableId BodyChecker::declare(StringRef name, TypeId type, SourceRange range, VariableKind kind) {
    if (db_[solver_.resolve(type)].isTooLarge()) {
        if (!db_[solver_.resolve(type)].hasError)
            db_.report(Diag::TypeTooLarge, range, limits::TypeWeight, limits::TypeDepth);
        type = Types::Error;
    }
    VariableId id = body_.variables.add({name, type, range, kind, lambda_, false, name.empty()});
    if (!name.empty() && name != "_") shadowed_.emplace_back(name, std::exchange(variables_[name], id));
    if (db_.mentions.areKept && !name.empty() && db_.sources.text(range) == name)
        db_.mentions.add(mentionOf(id, range));
    return id;
}

ExprId BodyChecker::use(VariableId variable, SourceRange range) {
    Variable& info = body_[variable];
    info.isUsed = true;
    if (VariableId instance = siblings_.lookup(variable))
        return checkRunningMember(use(instance, range), info.name, range);
    if (KeptId kept = keptConstants_.lookup(variable)) return constantFor(kept, range);
    if (auto known = knowns_.find(variable); known != knowns_.end()) {
        Expr value = known->second;
        value.range = range;
        if (value.kind != ExprKind::Error) return body_.exprs.add(std::move(value));
        db_.report(Diag::NotWhileCompiling, range, info.name)
            .note("meta code sees constants, type arguments, and names that `meta for` or `val name = meta ...` has "
                  "bound");
        return error(range);
    }
    for (LambdaId lambda = lambda_; lambda != info.owner; lambda = body_[lambda].parent) {
        if (!llvm::is_contained(body_[lambda].captures, variable)) body_[lambda].captures.push_back(variable);
        info.isCell = info.kind == VariableKind::Var;
    }
    ExprId id = add(ExprKind::Variable, info.type, range);
    body_[id].variable = variable;
    return id;
}

DeclId BodyChecker::expectedVariant(StringRef name, TypeId expected) {
    if (!expected || !db_.is(solver_.exposed(expected), DeclKind::Enum)) return {};
    return db_.decls.memberNamed(shape(expected).decl, name);
}

bool BodyChecker::isBareVariant(StringRef name) {
    DeclId other = variables_.lookup(name) ? decl_ : db_.names.lookup(decl_, name);
    // The prelude's types and refinements have such names as `Timeout`, which programs give to variants too.
    return !other || (other != decl_ && db_[other].module && db_.decls.isLibrary(other) &&
                      (!db_[other].isValue() || db_[other].modifiers.isTypefn));
}

std::optional<BodyChecker::Entity> BodyChecker::entityOf(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    if (syntax.kind == NodeKind::Bracket) {
        auto base = entityOf(syntax.children[0]);
        if (!base || !base->typeArguments.empty() || db_[base->decl].kind == DeclKind::Constant) return std::nullopt;
        base->typeArguments = syntax.children.drop_front();
        return base;
    }
    if (syntax.kind == NodeKind::List && syntax.children.size() == 1) {
        // `[i64].filled(3, 0)`
        NodeId head = syntax.children[0];
        while (!db_[head].children.empty() && (db_[head].kind == NodeKind::List || db_[head].kind == NodeKind::Bracket))
            head = db_[head].children[0];
        DeclId item = db_[head].kind == NodeKind::Name && !variables_.lookup(db_[head].text)
                          ? db_.names.lookup(decl_, db_[head].text)
                          : DeclId();
        if (item && !db_[item].isValue() && db_[item].kind != DeclKind::Newtype)
            return Entity{db_.items.list, resolveType(node)};
    }
    if (syntax.kind != NodeKind::Name && syntax.kind != NodeKind::Path) return std::nullopt;
    if (syntax.kind == NodeKind::Name) {
        if (variables_.lookup(syntax.text)) return std::nullopt;
        // A variant may share its name with a type, which then is no value anyway.
        DeclId variant = expectedVariant(syntax.text, expected);
        DeclId other = db_.names.lookup(decl_, syntax.text);
        bool isValue =
            other && db_[other].isValue() && db_[other].kind != DeclKind::Variant && !db_[other].modifiers.isTypefn;
        if (variant && !isValue) return Entity{db_.names.mention(syntax.range, variant)};
        if (other && syntax.text == "Self")
            return Entity{db_.names.mention(syntax.range, other), db_.signatures.typeOf(other)};
        if (other) return Entity{db_.names.resolve(node, decl_)};
    }
    offerNames(node, expected);
    SmallVector<StringRef> others;
    for (const auto& [name, variable] : variables_)
        if (variable) others.push_back(name);
    if (expected && db_.is(solver_.shallow(expected), DeclKind::Enum))
        llvm::append_range(others, db_.decls.memberNames(shape(expected).decl));
    return Entity{db_.names.resolve(node, decl_, others)};
}

/// Type arguments that are not written are inferred.
TypeId BodyChecker::typeNamedBy(const Entity& entity, SourceRange range) {
    if (entity.type) return entity.type;
    const Decl& decl = db_[entity.decl];
    if (decl.modifiers.isBroken) return Types::Error;
    if (decl.kind == DeclKind::Module || decl.isValue()) {
        Diagnostic& error = db_.report(Diag::WrongKind, range, "a type", db_.decls.describe(entity.decl), decl.name);
        if (decl.kind == DeclKind::Module) error.fix("reach into a module with `::`");
        return Types::Error;
    }
    Instance partial{entity.decl};
    if (decl.isInterface()) partial.args.push_back(Types::Unit);
    Instance instance = instantiate(partial, entity.typeArguments, range);
    return decl.kind == DeclKind::Generic ? db_.signatures.typeOf(entity.decl)
                                          : types_.substitute(db_.signatures.typeOf(entity.decl), instance.args);
}

Instance BodyChecker::instantiate(Instance partial, ArrayRef<NodeId> typeArguments, SourceRange range) {
    const Decl& decl = db_[partial.decl];
    ArrayRef<DeclId> generics = ArrayRef(decl.generics).drop_front(partial.args.size());
    if (typeArguments.size() > generics.size()) {
        db_.report(Diag::TypeArgumentCount, range, decl.name, counted(generics.size(), "type argument"),
                   typeArguments.size());
        partial.args.resize(decl.generics.size(), Types::Error);
        return partial;
    }
    for (auto [node, generic] : llvm::zip(typeArguments, generics))
        partial.args.push_back(db_.typeResolver.resolveArgument(node, decl_, generic));
    size_t given = partial.args.size();
    partial.args = solver_.freshArguments(partial.decl, range, partial.args);
    for (size_t position = given; position < decl.generics.size(); ++position) {
        DeclId generic = decl.generics[position];
        NodeId written = db_[generic].node ? db_[db_[generic].node].children[2] : NodeId();
        if (!written) continue;
        TypeId fallback =
            types_.substitute(db_.typeResolver.resolveArgument(written, db_[generic].parent, generic), partial.args);
        // No program can write a module as a type, so the callee can rely on this to say who has called it.
        if (db_.is(fallback, LibraryItem::CallingModule)) fallback = types_.nominal(db_[decl_].module);
        solver_.unknown(partial.args[position])->fallback = fallback;
    }
    return partial;
}

ExprId BodyChecker::checkName(NodeId node, TypeId expected) {
    SourceRange range = rangeOf(node);
    auto entity = entityOf(node, expected);
    if (!entity) {
        VariableId variable = variables_.lookup(db_[node].text);
        db_.mentions.add(mentionOf(variable, range));
        return use(variable, range);
    }
    const Decl& decl = db_[entity->decl];
    if (decl.modifiers.isBroken) return error(range);
    if (decl.isValue()) return valueOf(instantiate({entity->decl}, entity->typeArguments, range), range, expected);
    if (decl.kind == DeclKind::Newtype)
        return functionValue(instantiate({entity->decl}, entity->typeArguments, range), range, expected);
    Diagnostic& wrong =
        db_.report(Diag::WrongKind, range, "a value", db_.decls.describe(entity->decl), db_.sources.text(range));
    if (decl.kind == DeclKind::Struct) wrong.fix("write `{} {{ ... }}`", decl.name);
    if (decl.kind == DeclKind::Generic) wrong.note("it stands for its descriptor only in meta code");
    return error(range);
}

ExprId BodyChecker::valueOf(Instance instance, SourceRange range, TypeId expected) {
    const Decl& decl = db_[instance.decl];
    if (decl.kind == DeclKind::Variant && decl.members.empty()) return call(instance, {}, range, expected);
    if (decl.kind != DeclKind::Constant) return functionValue(instance, range, expected);
    for (const Obligation& obligation : solver_.obligationsOf(instance, range)) oblige(obligation);
    ExprId id = add(ExprKind::Evaluate, types_.substitute(db_.signatures.typeOf(instance.decl), instance.args), range);
    body_[id].instance = std::move(instance);
    return id;
}

} // namespace jade
