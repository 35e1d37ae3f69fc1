// From the syntax of a type to the type.

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"
#include "frontend/db/solver.h"

namespace jade {
namespace {

bool isNamed(NodeKind kind) { return kind == NodeKind::Name || kind == NodeKind::Path || kind == NodeKind::Bracket; }

/// Why a call through `dyn` cannot reach this function of a protocol, if it cannot.
std::optional<StringRef> obstacleToDispatch(CompilerDB& db, DeclId function) {
    const Decl& decl = db[function];
    if (!db.hasSelf(function)) return "has no `self`";
    if (decl.generics.size() > db[decl.parent].generics.size()) return "is generic";
    if (db[decl.members[0]].modifiers.isOwn) return "takes `own self`";
    const Type& signature = db[db.typeOf(function)];
    auto mentionsSelf = [&](TypeId type) { return db.types.mentions(type, db.typeOf(decl.generics[0])); };
    if (!signature.hasError && llvm::any_of(signature.args.drop_front(), mentionsSelf))
        return "takes or gives another `Self`";
    return std::nullopt;
}

/// After `dyn` and in a row, there is no `Self` that a default could stand for. Reports that one is needed.
bool lacksSelf(CompilerDB& db, NodeId node, TypeId interface) {
    const Type& info = db[interface];
    size_t written = db[node].kind == NodeKind::Bracket ? db[node].children.size() - 1 : 0;
    if (llvm::none_of(llvm::drop_begin(info.args, written), [&](TypeId arg) { return db[arg].hasError; })) return false;
    db.report(Diag::TypeArgumentCount, db[node].range, db[info.decl].name, counted(info.args.size(), "type argument"),
              written)
        .note("a default that names `Self` has no meaning here");
    return true;
}

} // namespace

TypeId CompilerDB::resolveType(NodeId node, DeclId scope) {
    TypeId type = resolveAnyType(node, scope);
    const Type& info = types[type];
    if (info.isTooLarge()) {
        // A chain of aliases is one mistake, however often it passes a limit.
        bool isInChain = typesInProgress_.size() > limits::TypeDepth && diagnostics.errorCount() > 0;
        if (!info.hasError && !isInChain)
            report(Diag::TypeTooLarge, tree[node].range, limits::TypeWeight, limits::TypeDepth);
        return Types::Error;
    }
    bool isTag = is(type, DeclKind::Tag) || info.kind == TypeKind::TagCase;
    bool isRow = info.kind == TypeKind::Row || (info.kind == TypeKind::Param && decls_[info.decl].modifiers.isRow);
    if (!isTag && !isRow && !is(type, DeclKind::Protocol) && !is(type, DeclKind::Service)) return type;

    StringRef written = sources.text(tree[node].range);
    Diagnostic& error = report(Diag::WrongKind, tree[node].range, "a type",
                               isRow   ? "row"
                               : isTag ? "tag"
                                       : describe(info.decl),
                               written);
    if (is(type, DeclKind::Protocol)) error.fix("write `dyn {0}`, or take a type parameter `T: {0}`", written);
    if (is(type, DeclKind::Service)) error.fix("list it in a row: `->{{{}}}`", written);
    if (isTag) error.note("a tag exists only as a type argument");
    return Types::Error;
}

TypeId CompilerDB::resolveAnyType(NodeId node, DeclId scope) {
    const Node& syntax = tree[node];
    auto resolve = [&](NodeId child) { return resolveType(child, scope); };
    if (isNamed(syntax.kind)) return resolveNamed(node, scope, Types::Error);
    switch (syntax.kind) {
    case NodeKind::Error: return Types::Error;
    case NodeKind::Paren: return resolve(syntax.children[0]);
    case NodeKind::Tuple: return types.make(TypeKind::Tuple, TypeList(llvm::map_range(syntax.children, resolve)));
    case NodeKind::FunctionType: return resolveFunctionType(node, scope);
    case NodeKind::Refined: return resolveRefined(node, scope);
    case NodeKind::DynType: return resolveDyn(node, scope);
    case NodeKind::Row: return resolveRow(node, scope);
    case NodeKind::Meta: {
        DeclId thunk = meta.addThunk(syntax.children[0], scope, {.expected = libraryType(LibraryItem::TypeDescriptor)});
        return resolveComputed(thunk, meta.argumentsFor(thunk), scope, syntax.range);
    }
    case NodeKind::List:
        if (syntax.children.size() != 1) break;
        return listOf(resolve(syntax.children[0]));
    case NodeKind::Record: {
        SmallVector<std::pair<StringRef, TypeId>> fields;
        for (NodeId field : syntax.children) {
            auto [label, type] = tree[field].parts<2>();
            if (llvm::is_contained(llvm::make_first_range(fields), tree[label].text))
                report(Diag::DuplicateName, tree[label].range, tree[label].text);
            else
                fields.emplace_back(tree[label].text, resolve(type));
        }
        return types.record(fields);
    }
    case NodeKind::Member: {
        auto [base, name] = syntax.parts<2>();
        TypeId tag = resolveAnyType(base, scope);
        if (tag == Types::Error) return tag;
        if (!is(tag, DeclKind::Tag)) break;
        if (DeclId tagCase = mention(tree[name].range, memberNamed(types[tag].decl, tree[name].text)))
            return typeOf(tagCase);
        report(Diag::UnknownMember, tree[name].range, show(tag), "case", tree[name].text)
            .suggest(tree[name].text, memberNames(types[tag].decl));
        return Types::Error;
    }
    default: break;
    }
    report(Diag::Expected, syntax.range, "a type", "an expression");
    return Types::Error;
}

TypeId CompilerDB::resolveNamed(NodeId node, DeclId scope, TypeId self) {
    const Node& syntax = tree[node];
    bool hasArguments = syntax.kind == NodeKind::Bracket;
    NodeId name = hasArguments ? syntax.children[0] : node;
    ArrayRef<NodeId> written = hasArguments ? syntax.children.drop_front() : ArrayRef<NodeId>();
    if (tree[name].kind != NodeKind::Name && tree[name].kind != NodeKind::Path) {
        report(Diag::Expected, syntax.range, "a type", "an expression");
        return Types::Error;
    }
    DeclId id = resolveName(name, scope);
    const Decl& decl = decls_[id];
    if (id == broken_) return Types::Error;
    if (decl.modifiers.isTypefn) {
        TypeId applied = resolveTypefn(node, scope, 0);
        return applied == Types::Error ? applied : resolveComputed(id, types[applied].args, scope, syntax.range);
    }
    if (decl.isValue() || decl.kind == DeclKind::Module) {
        report(Diag::WrongKind, tree[name].range, "a type", describe(id), decl.name);
        return Types::Error;
    }
    if (tree[name].text == "Self" && !hasArguments) return typeOf(id);

    ArrayRef<DeclId> generics = decl.generics;
    TypeList args;
    if (decl.isInterface()) args.push_back(self);
    size_t hidden = args.size();
    for (DeclId generic : generics.drop_front(hidden)) {
        size_t position = args.size() - hidden;
        NodeId fallback = tree[decls_[generic].node].children[2];
        if (position >= written.size() && !fallback) break;
        if (position < written.size()) {
            args.push_back(resolveArgument(written[position], scope, generic));
            continue;
        }
        if (llvm::is_contained(typesInProgress_, generic)) {
            reportCycle(generic);
            return Types::Error;
        }
        typesInProgress_.push_back(generic);
        TypeId byDefault = resolveArgument(fallback, id, generic);
        typesInProgress_.pop_back();
        for (DeclId unknown : generics.drop_front(args.size())) {
            if (!types.mentions(byDefault, typeOf(unknown))) continue;
            report(Diag::WrongKind, tree[fallback].range, "only earlier parameters in a default", "parameter",
                   decls_[unknown].name);
            return Types::Error;
        }
        args.push_back(types.substitute(byDefault, args));
    }
    if (args.size() < generics.size() || written.size() > generics.size() - hidden) {
        report(Diag::TypeArgumentCount, syntax.range, decl.name, counted(generics.size() - hidden, "type argument"),
               written.size())
            .label(decl.range, "declared here");
        return Types::Error;
    }
    if (args.size() > hidden && !decl.isInterface()) writtenInstances_.push_back({{id, args}, syntax.range});
    return decl.kind == DeclKind::Generic ? typeOf(id) : types.substitute(typeOf(id), args);
}

TypeId CompilerDB::resolveComputed(DeclId code, ArrayRef<TypeId> args, DeclId scope, SourceRange range) {
    TypeId result = types[types[typeOf(code)].result()].hasError ? Types::Error : types[typeOf(code)].result();
    if (result == Types::Error) return result;
    if (result != libraryType(LibraryItem::TypeDescriptor)) {
        report(Diag::InvalidTypefn, range, sources.text(range), "for a type")
            .note("it gives a `{}`, not a `Type`", show(result));
        return Types::Error;
    }
    Meta::Because cause(meta, range, "needed for this type");
    TypeId type = types.intern({.kind = TypeKind::Computed, .decl = code, .args = args});
    if (!types[type].hasParams && !types[type].hasVariables) return meta.compute(type, scope);
    if (decls_[code].kind == DeclKind::Thunk) meta.genericTypeThunks.insert(code);
    return type;
}

bool CompilerDB::looksLikeType(NodeId node, DeclId scope) {
    const Node& syntax = tree[node];
    switch (syntax.kind) {
    case NodeKind::Name:
    case NodeKind::Path: {
        DeclId named = syntax.kind == NodeKind::Name ? lookup(scope, syntax.text) : resolveName(node, scope);
        return named && (!decls_[named].isValue() || decls_[named].modifiers.isTypefn);
    }
    case NodeKind::List: return syntax.children.size() == 1 && looksLikeType(syntax.children[0], scope);
    case NodeKind::Paren:
    case NodeKind::Bracket: return looksLikeType(syntax.children[0], scope);
    case NodeKind::Labeled: return looksLikeType(syntax.children[1], scope);
    case NodeKind::Tuple:
    case NodeKind::Record:
        return llvm::all_of(syntax.children, [&](NodeId part) { return looksLikeType(part, scope); });
    default:
        return syntax.kind == NodeKind::FunctionType || syntax.kind == NodeKind::DynType ||
               syntax.kind == NodeKind::Refined;
    }
}

/// The brackets hold its type arguments, then its arguments. Those are kept as types too.
TypeId CompilerDB::resolveTypefn(NodeId node, DeclId scope, size_t skipped) {
    const Node& syntax = tree[node];
    bool hasArguments = syntax.kind == NodeKind::Bracket;
    DeclId id = resolveName(hasArguments ? syntax.children[0] : node, scope);
    const Decl& typefn = decls_[id];
    ArrayRef<NodeId> written = hasArguments ? syntax.children.drop_front() : ArrayRef<NodeId>();
    size_t count = typefn.generics.size() + typefn.members.size();
    if (written.size() + skipped != count || (skipped > 0 && !typefn.generics.empty())) {
        report(Diag::TypeArgumentCount, syntax.range, typefn.name,
               counted(count - std::min(count, skipped), "argument"), written.size())
            .label(typefn.range, "declared here");
        return Types::Error;
    }
    TypeList args;
    for (DeclId generic : typefn.generics) args.push_back(resolveArgument(written.consume_front(), scope, generic));
    if (!args.empty()) writtenInstances_.push_back({{id, args}, syntax.range});
    for (auto [argument, parameter] : llvm::zip(written, llvm::drop_begin(typefn.members, skipped))) {
        bool isType = looksLikeType(argument, scope) &&
                      (tree[argument].kind != NodeKind::List || meta.isDescriptor(typeOf(parameter)));
        if (isType) {
            args.push_back(resolveAnyType(argument, scope));
            continue;
        }
        DeclId thunk = meta.addThunk(argument, scope, {.expected = types.substitute(typeOf(parameter), args)});
        ValueId value = meta.valueOf({thunk, meta.argumentsFor(thunk)});
        args.push_back(value ? types.intern({.kind = TypeKind::Value, .number = value.index}) : Types::Error);
    }
    return llvm::is_contained(args, Types::Error) ? Types::Error : types.nominal(id, args);
}

TypeId CompilerDB::resolveBound(NodeId node, DeclId generic) {
    DeclId scope = decls_[generic].parent;
    bool isNegated = tree[node].op == Tok::Bang;
    NodeId bound = isNegated ? tree[node].children[0] : node;
    NodeId name = tree[bound].kind == NodeKind::Bracket ? tree[bound].children[0] : bound;
    bool isName = tree[name].kind == NodeKind::Name || tree[name].kind == NodeKind::Path;
    if (!isName || !decls_[resolveName(name, scope)].modifiers.isTypefn) {
        if (isNegated) report(Diag::InvalidBound, tree[node].range, "only a typefn can be negated with `!`");
        return isNegated ? Types::Error : resolveInterface(bound, scope, typeOf(generic));
    }
    Type predicate = types[resolveTypefn(bound, scope, 1)];
    if (predicate.hasError) return Types::Error;
    if (NodeId result = tree[decls_[predicate.decl].node].children[4];
        !result || resolveType(result, predicate.decl) != Types::Bool) {
        report(Diag::InvalidTypefn, tree[name].range, decls_[predicate.decl].name, "as a bound")
            .note("a bound takes a `Type` first, and gives a `bool`");
        return Types::Error;
    }
    predicate.number = isNegated ? 1 : 0;
    return types.intern(predicate);
}

TypeId CompilerDB::resolveArgument(NodeId node, DeclId scope, DeclId generic) {
    if (decls_[generic].modifiers.isRow) return resolveRow(node, scope);
    // The bounds are read from the syntax, since resolving them may be what asked for this argument.
    for (NodeId bound : tree.items(tree[decls_[generic].node].children[1])) {
        if (tree[bound].kind != NodeKind::Name && tree[bound].kind != NodeKind::Path) continue;
        DeclId tag = resolveName(bound, decls_[generic].parent);
        if (decls_[tag].kind != DeclKind::Tag) continue;
        DeclId tagCase = tree[node].kind == NodeKind::Name ? memberNamed(tag, tree[node].text) : DeclId();
        return tagCase ? typeOf(mention(tree[node].range, tagCase)) : resolveAnyType(node, scope);
    }
    return decls_[generic].modifiers.isPhantom ? resolveAnyType(node, scope) : resolveType(node, scope);
}

TypeId CompilerDB::resolveInterface(NodeId node, DeclId scope, TypeId self) {
    TypeId type = isNamed(tree[node].kind) ? resolveNamed(node, scope, self) : resolveAnyType(node, scope);
    if (type == Types::Error || is(type, DeclKind::Protocol) || is(type, DeclKind::Service) || is(type, DeclKind::Tag))
        return type;
    report(Diag::WrongKind, tree[node].range, "a protocol", "type", show(type));
    return Types::Error;
}

TypeId CompilerDB::resolveFunctionType(NodeId node, DeclId scope) {
    auto [group, row, result] = tree[node].parts<3>();
    TypeList parameters;
    for (NodeId parameter : tree.items(group)) {
        NodeKind kind = tree[parameter].kind;
        bool isWrapped = kind == NodeKind::Inout || kind == NodeKind::Own || kind == NodeKind::Labeled;
        TypeId type = resolveType(isWrapped ? tree[parameter].children.back() : parameter, scope);
        if (kind == NodeKind::Inout) type = types.make(TypeKind::Inout, type);
        if (kind == NodeKind::Own) type = types.make(TypeKind::Own, type);
        parameters.push_back(type);
    }
    return types.function(parameters, resolveType(result, scope), resolveRow(row, scope));
}

TypeId CompilerDB::resolveRefined(NodeId node, DeclId scope) {
    auto [inner, refinements] = tree[node].parts<2>();
    Type type = types[resolveType(inner, scope)];
    for (NodeId refinement : tree.items(refinements)) {
        Policies policies;
        applyRefinement({}, refinement, policies);
        type.isSend = policies.sharing >= Sharing::Send;
        if (type.kind == TypeKind::Function || type.kind == TypeKind::Dyn) continue;
        if (type.kind != TypeKind::Error)
            report(Diag::MisplacedRefinement, tree[refinement].range, "Share",
                   "declarations, function types and `dyn` types");
        return Types::Error;
    }
    return types.intern(type);
}

TypeId CompilerDB::resolveDyn(NodeId node, DeclId scope) {
    NodeId name = tree[node].children[0];
    TypeId protocol = resolveInterface(name, scope, Types::Error);
    if (protocol == Types::Error) return protocol;
    if (!is(protocol, DeclKind::Protocol)) {
        report(Diag::WrongKind, tree[name].range, "a protocol", describe(types[protocol].decl), show(protocol));
        return Types::Error;
    }
    if (lacksSelf(*this, name, protocol)) return Types::Error;
    writtenDyns_.emplace_back(types[protocol].decl, tree[node].range);
    return types.make(TypeKind::Dyn, protocol);
}

TypeId CompilerDB::resolveRow(NodeId node, DeclId scope) {
    if (!node) return Types::EmptyRow;
    const Node& syntax = tree[node];
    // In an expression's brackets, `{A}` was read as a block.
    bool isList = syntax.kind == NodeKind::Row || syntax.kind == NodeKind::Block;
    TypeList entries;
    if (syntax.op == Tok::OpenMetaRow) entries.push_back(meta.metaEntry());
    for (NodeId entry : isList ? syntax.children : ArrayRef(node))
        for (TypeId spread : types[types.row(resolveRowEntry(entry, scope))].args)
            if (!llvm::is_contained(entries, spread)) entries.push_back(spread);
    return types.row(entries);
}

TypeId CompilerDB::resolveRowEntry(NodeId node, DeclId scope) {
    const Node& syntax = tree[node];
    if (tree[syntax.kind == NodeKind::Bracket ? syntax.children[0] : node].text == "Throw") {
        if (syntax.children.size() == 2) return types.make(TypeKind::Throw, resolveType(syntax.children[1], scope));
        report(Diag::TypeArgumentCount, syntax.range, "Throw", "1 type argument",
               std::max<size_t>(syntax.children.size(), 1) - 1)
            .fix("write one `Throw[E]` for each type of error");
        return Types::Error;
    }
    TypeId type = resolveAnyType(node, scope);
    const Type& info = types[type];
    bool isRowParam =
        info.kind == TypeKind::Computed || (info.kind == TypeKind::Param && decls_[info.decl].modifiers.isRow);
    if (is(type, DeclKind::Service)) return lacksSelf(*this, node, type) ? Types::Error : type;
    if (type == Types::Error || isRowParam || info.kind == TypeKind::Row) return type;
    Diagnostic& error = report(Diag::WrongKind, syntax.range, "a service, a `Throw` or a row",
                               is(type, DeclKind::Protocol) ? "protocol" : "type", show(type));
    if (info.kind == TypeKind::Param)
        error.fix("declare it as `row {}`", show(type));
    else if (!is(type, DeclKind::Protocol))
        error.fix("to throw it, write `Throw[{}]`", show(type));
    return Types::Error;
}

void CompilerDB::checkWrittenBounds() {
    // Checking resolves further types, which join these lists.
    while (!writtenInstances_.empty()) {
        for (const auto& [instance, range] : std::exchange(writtenInstances_, {})) {
            if (sources.isLibrary(range.begin)) continue;
            Solver solver(*this);
            for (const Obligation& obligation : solver.obligationsOf(instance, range))
                if (solver.solve(obligation.type, obligation.bound) == Verdict::No) solver.reportUnmet(obligation);
        }
    }
    for (auto [protocol, range] : std::exchange(writtenDyns_, {})) {
        for (TypeId required : withRequirements(typeOf(protocol), Types::Error)) {
            for (DeclId function : decls_[types[required].decl].members) {
                auto obstacle = obstacleToDispatch(*this, function);
                if (!obstacle) continue;
                report(Diag::NotDispatchable, range, decls_[protocol].name)
                    .label(decls_[function].range, "`{}` {}", decls_[function].name, *obstacle)
                    .fix("take a type parameter `T: {}` instead", decls_[protocol].name);
            }
        }
    }
}

} // namespace jade
