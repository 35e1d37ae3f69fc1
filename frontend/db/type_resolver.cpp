// Resolves written types, rows and bounds, and checks the bounds of their arguments later.

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"
#include "frontend/db/solver.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

bool isNamed(NodeKind kind) { return kind == NodeKind::Name || kind == NodeKind::Path || kind == NodeKind::Bracket; }

/// Why a call through `dyn` cannot reach this function of a protocol, if it cannot.
std::optional<StringRef> obstacleToDispatch(CompilerDB& db, DeclId function) {
    const Decl& decl = db[function];
    if (!db.decls.hasSelf(function)) return "has no `self`";
    if (decl.generics.size() > db[decl.parent].generics.size()) return "is generic";
    if (db[decl.members[0]].modifiers.isOwn) return "takes `own self`";
    const Type& signature = db[db.signatures.typeOf(function)];
    auto mentionsSelf = [&](TypeId type) { return db.types.mentions(type, db.signatures.typeOf(decl.generics[0])); };
    if (!signature.hasError && llvm::any_of(signature.args.drop_front(), mentionsSelf))
        return "takes or gives another `Self`";
    return std::nullopt;
}

/// After `dyn` and in a row, there is no `Self`. Reports an argument that is left out although its default names
/// `Self`.
bool lacksSelf(CompilerDB& db, NodeId node, TypeId interface) {
    const Type& info = db[interface];
    size_t written = ast::splitBracket(db.tree, node).arguments.size();
    if (llvm::none_of(llvm::drop_begin(info.args, written), [&](TypeId arg) { return db[arg].hasError; })) return false;
    db.report(Diag::TypeArgumentCount, db[node].range, db[info.decl].name, counted(info.args.size(), "type argument"),
              written)
        .note("a default that names `Self` has no meaning here");
    return true;
}

/// The type in a parameter of a function type, without its `inout`, its `own` or its label.
NodeId typeInParameter(const SyntaxTree& tree, NodeId parameter) {
    if (auto inout = tree.tryAs<ast::Inout>(parameter)) return inout->inner;
    if (auto own = tree.tryAs<ast::Own>(parameter)) return own->inner;
    return ast::withoutLabel(tree, parameter);
}

} // namespace

TypeId TypeResolver::resolveType(NodeId node, DeclId scope) {
    TypeId type = resolveAnyType(node, scope);
    const Type& info = db_[type];
    if (info.isTooLarge()) {
        // A chain of aliases is one mistake, however often it passes a limit.
        bool isInChain = db_.signatures.depth() > limits::TypeDepth && db_.diagnostics.errorCount() > 0;
        if (!info.hasError && !isInChain)
            db_.report(Diag::TypeTooLarge, db_[node].range, limits::TypeWeight, limits::TypeDepth);
        return Types::Error;
    }
    bool isTag = db_.is(type, DeclKind::Tag) || info.kind == TypeKind::TagCase;
    bool isRow = info.kind == TypeKind::Row || (info.kind == TypeKind::Param && db_[info.decl].modifiers.isRow);
    if (!isTag && !isRow && !db_.is(type, DeclKind::Protocol) && !db_.is(type, DeclKind::Service)) return type;

    StringRef written = db_.sources.text(db_[node].range);
    Diagnostic& error = db_.report(Diag::WrongKind, db_[node].range, "a type",
                                   isRow   ? "row"
                                   : isTag ? "tag"
                                           : db_.decls.describe(info.decl),
                                   written);
    if (db_.is(type, DeclKind::Protocol)) error.fix("write `dyn {0}`, or take a type parameter `T: {0}`", written);
    if (db_.is(type, DeclKind::Service)) error.fix("list it in a row: `->{{{}}}`", written);
    if (isTag) error.note("a tag exists only as a type argument");
    return Types::Error;
}

TypeId TypeResolver::resolveAnyType(NodeId node, DeclId scope) {
    const Node& syntax = db_[node];
    auto resolve = [&](NodeId child) { return resolveType(child, scope); };
    if (isNamed(syntax.kind)) return resolveNamed(node, scope, Types::Error);
    switch (syntax.kind) {
    case NodeKind::Error: return Types::Error;
    case NodeKind::Paren: return resolve(db_.tree.as<ast::Paren>(node).inner);
    case NodeKind::Tuple:
        return db_.types.make(TypeKind::Tuple, TypeList(llvm::map_range(db_.tree.as<ast::Tuple>(node).items, resolve)));
    case NodeKind::FunctionType: return resolveFunctionType(node, scope);
    case NodeKind::Refined: return resolveRefined(node, scope);
    case NodeKind::DynType: return resolveDyn(node, scope);
    case NodeKind::Row: return resolveRow(node, scope);
    case NodeKind::Meta: {
        DeclId thunk = db_.meta.addThunk(db_.tree.as<ast::Meta>(node).inner, scope,
                                         {.expected = db_.library.type(LibraryItem::TypeDescriptor)});
        return resolveComputed(thunk, db_.meta.argumentsFor(thunk), scope, syntax.range);
    }
    case NodeKind::List: {
        ast::Nodes items = db_.tree.as<ast::List>(node).items;
        if (items.size() != 1) break;
        return db_.library.listOf(resolve(items[0]));
    }
    case NodeKind::Repeated: {
        auto array = db_.tree.as<ast::Repeated>(node);
        TypeId item = resolve(array.item);
        TypeId length = resolveLength(array.count, scope);
        return length == Types::Error ? length : db_.library.arrayOf(item, length);
    }
    case NodeKind::Record: {
        SmallVector<std::pair<StringRef, TypeId>> fields;
        for (NodeId item : db_.tree.as<ast::Record>(node).fields) {
            auto field = db_.tree.as<ast::Labeled>(item);
            const Node& label = db_[field.label];
            if (llvm::is_contained(llvm::make_first_range(fields), label.text))
                db_.report(Diag::DuplicateName, label.range, label.text);
            else
                fields.emplace_back(label.text, resolve(field.value));
        }
        return db_.types.record(fields);
    }
    case NodeKind::Member: {
        auto member = db_.tree.as<ast::Member>(node);
        NodeId name = member.name;
        TypeId tag = resolveAnyType(member.base, scope);
        if (tag == Types::Error) return tag;
        if (!db_.is(tag, DeclKind::Tag)) break;
        if (DeclId tagCase = db_.names.mention(db_[name].range, db_.decls.memberNamed(db_[tag].decl, db_[name].text)))
            return db_.signatures.typeOf(tagCase);
        db_.report(Diag::UnknownMember, db_[name].range, db_.printer.show(tag), "case", db_[name].text)
            .suggest(db_[name].text, db_.decls.memberNames(db_[tag].decl));
        return Types::Error;
    }
    default: break;
    }
    db_.report(Diag::Expected, syntax.range, "a type", "an expression");
    return Types::Error;
}

TypeId TypeResolver::resolveNamed(NodeId node, DeclId scope, TypeId self) {
    const Node& syntax = db_[node];
    auto [name, written] = ast::splitBracket(db_.tree, node);
    if (db_[name].kind != NodeKind::Name && db_[name].kind != NodeKind::Path) {
        db_.report(Diag::Expected, syntax.range, "a type", "an expression");
        return Types::Error;
    }
    DeclId id = db_.names.resolve(name, scope);
    const Decl& decl = db_[id];
    if (id == Declarations::Broken) return Types::Error;
    if (decl.modifiers.isTypefn) {
        TypeId applied = resolveTypefn(node, scope, 0);
        return applied == Types::Error ? applied : resolveComputed(id, db_[applied].args, scope, syntax.range);
    }
    if (decl.isValue() || decl.kind == DeclKind::Module) {
        db_.report(Diag::WrongKind, db_[name].range, "a type", db_.decls.describe(id), decl.name);
        return Types::Error;
    }
    if (db_[name].text == "Self" && name == node) return db_.signatures.typeOf(id);

    ArrayRef<DeclId> generics = decl.generics;
    TypeList args;
    if (decl.isInterface()) args.push_back(self);
    size_t hidden = args.size();
    for (DeclId generic : generics.drop_front(hidden)) {
        size_t position = args.size() - hidden;
        if (position < written.size()) {
            args.push_back(resolveArgument(written[position], scope, generic));
            continue;
        }
        if (!db_.decls.definitionOf(generic)) break;
        TypeId byDefault = resolveDefault(id, generic, args);
        if (!byDefault) return Types::Error;
        args.push_back(byDefault);
    }
    if (args.size() < generics.size() || written.size() > generics.size() - hidden) {
        db_.report(Diag::TypeArgumentCount, syntax.range, decl.name, counted(generics.size() - hidden, "type argument"),
                   written.size())
            .label(decl.range, "declared here");
        return Types::Error;
    }
    if (args.size() > hidden && !decl.isInterface()) writtenInstances_.push_back({{id, args}, syntax.range});
    return decl.kind == DeclKind::Generic ? db_.signatures.typeOf(id)
                                          : db_.types.substitute(db_.signatures.typeOf(id), args);
}

/// The default of a generic of `owner`, given the arguments before it. Absent if the default itself is not allowed.
TypeId TypeResolver::resolveDefault(DeclId owner, DeclId generic, ArrayRef<TypeId> earlier) {
    NodeId written = db_.decls.definitionOf(generic);
    TypeId type = db_.signatures.guardAgainstCycle(generic, [&] { return resolveArgument(written, owner, generic); });
    if (!type) return {};
    for (DeclId later : llvm::drop_begin(db_[owner].generics, earlier.size())) {
        if (!db_.types.mentions(type, db_.signatures.typeOf(later))) continue;
        db_.report(Diag::WrongKind, db_[written].range, "only earlier parameters in a default", "parameter",
                   db_[later].name);
        return {};
    }
    return db_.types.substitute(type, earlier);
}

/// The type that a typefn or a `meta` expression gives. While its arguments are generic, that is a Computed type.
TypeId TypeResolver::resolveComputed(DeclId code, ArrayRef<TypeId> args, DeclId scope, SourceRange range) {
    TypeId result = db_[db_.signatures.typeOf(code)].result();
    if (db_[result].hasError) return Types::Error;
    if (result != db_.library.type(LibraryItem::TypeDescriptor)) {
        db_.report(Diag::InvalidTypefn, range, db_.sources.text(range), "for a type")
            .note("it gives a `{}`, not a `Type`", db_.printer.show(result));
        return Types::Error;
    }
    Meta::Because cause(db_.meta, range, "needed for this type");
    TypeId type = db_.types.intern({.kind = TypeKind::Computed, .decl = code, .args = args});
    if (!db_[type].hasParams && !db_[type].hasVariables) return db_.meta.compute(type, scope);
    if (db_[code].kind == DeclKind::Thunk) db_.meta.genericTypeThunks.insert(code);
    return type;
}

/// Whether an argument of a typefn is written as a type. Any other is evaluated as an expression.
bool TypeResolver::looksLikeType(NodeId node, DeclId scope) {
    const Node& syntax = db_[node];
    auto isType = [&](NodeId part) { return looksLikeType(part, scope); };
    switch (syntax.kind) {
    case NodeKind::Name:
    case NodeKind::Path: {
        DeclId named =
            syntax.kind == NodeKind::Name ? db_.names.lookup(scope, syntax.text) : db_.names.resolve(node, scope);
        return named && (!db_[named].isValue() || db_[named].modifiers.isTypefn);
    }
    case NodeKind::List: {
        ast::Nodes items = db_.tree.as<ast::List>(node).items;
        return items.size() == 1 && isType(items[0]);
    }
    case NodeKind::Repeated: return isType(db_.tree.as<ast::Repeated>(node).item);
    case NodeKind::Paren: return isType(db_.tree.as<ast::Paren>(node).inner);
    case NodeKind::Bracket: return isType(db_.tree.as<ast::Bracket>(node).base);
    case NodeKind::Labeled: return isType(db_.tree.as<ast::Labeled>(node).value);
    case NodeKind::Tuple: return llvm::all_of(db_.tree.as<ast::Tuple>(node).items, isType);
    case NodeKind::Record: return llvm::all_of(db_.tree.as<ast::Record>(node).fields, isType);
    default:
        return syntax.kind == NodeKind::FunctionType || syntax.kind == NodeKind::DynType ||
               syntax.kind == NodeKind::Refined;
    }
}

/// The brackets hold the typefn's type arguments, and then its ordinary arguments. The result has both as TypeIds: a
/// value among them becomes a type of the kind Value.
TypeId TypeResolver::resolveTypefn(NodeId node, DeclId scope, size_t skipped) {
    const Node& syntax = db_[node];
    auto [name, written] = ast::splitBracket(db_.tree, node);
    DeclId id = db_.names.resolve(name, scope);
    const Decl& typefn = db_[id];
    size_t count = typefn.generics.size() + typefn.members.size();
    if (written.size() + skipped != count || (skipped > 0 && !typefn.generics.empty())) {
        db_.report(Diag::TypeArgumentCount, syntax.range, typefn.name,
                   counted(count - std::min(count, skipped), "argument"), written.size())
            .label(typefn.range, "declared here");
        return Types::Error;
    }
    TypeList args;
    for (DeclId generic : typefn.generics) args.push_back(resolveArgument(written.consume_front(), scope, generic));
    if (!args.empty()) writtenInstances_.push_back({{id, args}, syntax.range});
    for (auto [argument, parameter] : llvm::zip(written, llvm::drop_begin(typefn.members, skipped))) {
        bool isType = looksLikeType(argument, scope) &&
                      (db_[argument].kind != NodeKind::List || db_.meta.isDescriptor(db_.signatures.typeOf(parameter)));
        if (isType) {
            args.push_back(resolveAnyType(argument, scope));
            continue;
        }
        DeclId thunk = db_.meta.addThunk(argument, scope,
                                         {.expected = db_.types.substitute(db_.signatures.typeOf(parameter), args)});
        ValueId value = db_.meta.valueOf({thunk, db_.meta.argumentsFor(thunk)});
        args.push_back(value ? db_.types.intern({.kind = TypeKind::Value, .number = value.index}) : Types::Error);
    }
    return llvm::is_contained(args, Types::Error) ? Types::Error : db_.types.nominal(id, args);
}

TypeId TypeResolver::resolveBound(NodeId node, DeclId generic) {
    DeclId scope = db_[generic].parent;
    bool isNegated = db_[node].op == Tok::Bang;
    NodeId bound = isNegated ? db_.tree.as<ast::Unary>(node).operand : node;
    NodeId name = ast::splitBracket(db_.tree, bound).head;
    bool isName = db_[name].kind == NodeKind::Name || db_[name].kind == NodeKind::Path;
    if (!isName || !db_[db_.names.resolve(name, scope)].modifiers.isTypefn) {
        if (isNegated) db_.report(Diag::InvalidBound, db_[node].range, "only a typefn can be negated with `!`");
        return isNegated ? Types::Error : resolveInterface(bound, scope, db_.signatures.typeOf(generic));
    }
    Type predicate = db_[resolveTypefn(bound, scope, 1)];
    if (predicate.hasError) return Types::Error;
    if (NodeId result = db_.tree.as<ast::Function>(db_[predicate.decl].node).result;
        !result || resolveType(result, predicate.decl) != Types::Bool) {
        db_.report(Diag::InvalidTypefn, db_[name].range, db_[predicate.decl].name, "as a bound")
            .note("a bound takes a `Type` first, and gives a `bool`");
        return Types::Error;
    }
    predicate.number = isNegated ? 1 : 0;
    return db_.types.intern(predicate);
}

TypeId TypeResolver::resolveArgument(NodeId node, DeclId scope, DeclId generic) {
    if (db_[generic].modifiers.isRow) return resolveRow(node, scope);
    // The bounds are read from the syntax, since resolving them may be what asked for this argument.
    for (NodeId bound : db_.tree.as<ast::Generic>(db_[generic].node).bounds) {
        if (db_[bound].kind != NodeKind::Name && db_[bound].kind != NodeKind::Path) continue;
        DeclId tag = db_.names.resolve(bound, db_[generic].parent);
        if (db_[tag].kind != DeclKind::Tag) continue;
        DeclId tagCase = db_[node].kind == NodeKind::Name ? db_.decls.memberNamed(tag, db_[node].text) : DeclId();
        return tagCase ? db_.signatures.typeOf(db_.names.mention(db_[node].range, tagCase))
                       : resolveAnyType(node, scope);
    }
    if (!db_[generic].modifiers.isPhantom) return resolveType(node, scope);
    DeclId named = db_[node].kind == NodeKind::Name ? db_.names.lookup(scope, db_[node].text) : DeclId();
    bool isLength = db_[node].op == Tok::Integer || (named && db_[named].kind == DeclKind::Constant);
    return isLength ? resolveLength(node, scope) : resolveAnyType(node, scope);
}

TypeId TypeResolver::resolveInterface(NodeId node, DeclId scope, TypeId self) {
    TypeId type = isNamed(db_[node].kind) ? resolveNamed(node, scope, self) : resolveAnyType(node, scope);
    if (type == Types::Error || db_.is(type, DeclKind::Protocol) || db_.is(type, DeclKind::Service) ||
        db_.is(type, DeclKind::Tag))
        return type;
    db_.report(Diag::WrongKind, db_[node].range, "a protocol", "type", db_.printer.show(type));
    return Types::Error;
}

TypeId TypeResolver::resolveFunctionType(NodeId node, DeclId scope) {
    auto function = db_.tree.as<ast::FunctionType>(node);
    TypeList parameters;
    for (NodeId parameter : function.parameters) {
        NodeKind kind = db_[parameter].kind;
        TypeId type = resolveType(typeInParameter(db_.tree, parameter), scope);
        if (kind == NodeKind::Inout) type = db_.types.make(TypeKind::Inout, type);
        if (kind == NodeKind::Own) type = db_.types.make(TypeKind::Own, type);
        parameters.push_back(type);
    }
    return db_.types.function(parameters, resolveType(function.result, scope), resolveRow(function.row, scope));
}

TypeId TypeResolver::resolveRefined(NodeId node, DeclId scope) {
    auto refined = db_.tree.as<ast::Refined>(node);
    Type type = db_[resolveType(refined.type, scope)];
    for (NodeId refinement : refined.refinements) {
        Policies policies;
        db_.policies.apply({}, refinement, policies);
        type.isSend = policies.sharing >= Sharing::Send;
        if (type.kind == TypeKind::Function || type.kind == TypeKind::Dyn) continue;
        if (type.kind != TypeKind::Error)
            db_.report(Diag::MisplacedRefinement, db_[refinement].range, "Share",
                       "declarations, function types and `dyn` types");
        return Types::Error;
    }
    return db_.types.intern(type);
}

TypeId TypeResolver::resolveDyn(NodeId node, DeclId scope) {
    NodeId name = db_.tree.as<ast::DynType>(node).protocol;
    TypeId protocol = resolveInterface(name, scope, Types::Error);
    if (protocol == Types::Error) return protocol;
    if (!db_.is(protocol, DeclKind::Protocol)) {
        db_.report(Diag::WrongKind, db_[name].range, "a protocol", db_.decls.describe(db_[protocol].decl),
                   db_.printer.show(protocol));
        return Types::Error;
    }
    if (lacksSelf(db_, name, protocol)) return Types::Error;
    writtenDyns_.emplace_back(db_[protocol].decl, db_[node].range);
    return db_.types.make(TypeKind::Dyn, protocol);
}

TypeId TypeResolver::resolveRow(NodeId node, DeclId scope) {
    if (!node) return Types::EmptyRow;
    ast::Nodes written = node;
    if (auto row = db_.tree.tryAs<ast::Row>(node)) written = row->entries;
    // In an expression's brackets, the parser has read `{A}` as a block.
    if (auto block = db_.tree.tryAs<ast::Block>(node)) written = block->statements;

    TypeList entries;
    if (db_[node].op == Tok::OpenMetaRow) entries.push_back(db_.meta.metaEntry());
    for (NodeId entry : written)
        for (TypeId spread : db_[db_.types.row(resolveRowEntry(entry, scope))].args)
            if (!llvm::is_contained(entries, spread)) entries.push_back(spread);
    return db_.types.row(entries);
}

TypeId TypeResolver::resolveRowEntry(NodeId node, DeclId scope) {
    const Node& syntax = db_[node];
    if (auto [head, arguments] = ast::splitBracket(db_.tree, node); db_[head].text == "Throw") {
        if (arguments.size() == 1) return db_.types.make(TypeKind::Throw, resolveType(arguments[0], scope));
        db_.report(Diag::TypeArgumentCount, syntax.range, "Throw", "1 type argument", arguments.size())
            .fix("write one `Throw[E]` for each type of error");
        return Types::Error;
    }
    TypeId type = resolveAnyType(node, scope);
    const Type& info = db_[type];
    bool isRowParam =
        info.kind == TypeKind::Computed || (info.kind == TypeKind::Param && db_[info.decl].modifiers.isRow);
    if (db_.is(type, DeclKind::Service)) return lacksSelf(db_, node, type) ? Types::Error : type;
    if (type == Types::Error || isRowParam || info.kind == TypeKind::Row) return type;
    Diagnostic& error = db_.report(Diag::WrongKind, syntax.range, "a service, a `Throw` or a row",
                                   db_.is(type, DeclKind::Protocol) ? "protocol" : "type", db_.printer.show(type));
    if (info.kind == TypeKind::Param)
        error.fix("declare it as `row {}`", db_.printer.show(type));
    else if (!db_.is(type, DeclKind::Protocol))
        error.fix("to throw it, write `Throw[{}]`", db_.printer.show(type));
    return Types::Error;
}

void TypeResolver::checkWrittenBounds() {
    // Checking resolves further types, which join these lists.
    while (!writtenInstances_.empty()) {
        for (const auto& [instance, range] : std::exchange(writtenInstances_, {})) {
            if (db_.sources.isLibrary(range.begin)) continue;
            Solver solver(db_);
            for (const Obligation& obligation : solver.obligationsOf(instance, range))
                if (solver.solve(obligation.type, obligation.bound) == Verdict::No) solver.reportUnmet(obligation);
        }
    }
    for (auto [protocol, range] : std::exchange(writtenDyns_, {})) {
        for (TypeId required : db_.signatures.withRequirements(db_.signatures.typeOf(protocol), Types::Error)) {
            for (DeclId function : db_[db_[required].decl].members) {
                auto obstacle = obstacleToDispatch(db_, function);
                if (!obstacle) continue;
                db_.report(Diag::NotDispatchable, range, db_[protocol].name)
                    .label(db_[function].range, "`{}` {}", db_[function].name, *obstacle)
                    .fix("take a type parameter `T: {}` instead", db_[protocol].name);
            }
        }
    }
}

} // namespace jade
