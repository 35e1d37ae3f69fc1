// Declares thunks, runs each call of meta code once, and tells in an error which code has led to the failure.

#include "frontend/base/limits.h"
#include "frontend/check/check_body.h"

namespace jade {

bool Meta::mentions(DeclId thunk, DeclId generic) {
    const Body& body = db_.bodies.of(thunk);
    return (body.isTemplate && !db_[generic].modifiers.isRow) || llvm::any_of(body.exprs, [&](const Expr& expr) {
               return llvm::any_of(
                   llvm::concat<const TypeId>(ArrayRef(expr.type), expr.typeArguments()),
                   [&](TypeId type) { return db_.types.mentions(type, db_.signatures.typeOf(generic)); });
           });
}

SourceRange Meta::blamedFor(SourceRange range) const {
    if (causes_.empty() || !db_.sources.isLibrary(range.begin)) return range;
    for (const Diagnostic::Label& cause : llvm::reverse(causes_))
        if (!db_.sources.isLibrary(cause.range.begin)) return cause.range;
    return range ? range : causes_.back().range;
}

Diagnostic& Meta::withCauses(Diagnostic& diagnostic, SourceRange origin) const {
    constexpr size_t MostShown = 6;
    bool isMoved = origin.begin != diagnostic.range().begin;
    if (!isMoved && !diagnostic.isError()) return diagnostic;
    bool followsFromAll = isMoved || diagnostic.kind == Diag::Cycle || diagnostic.kind == Diag::MetaFailed;
    for (const Diagnostic::Label& cause : llvm::reverse(causes_)) {
        if ((!cause.range && !followsFromAll) || diagnostic.labels.size() > MostShown) break;
        auto isShown = [&](const Diagnostic::Label& label) { return label.range.begin == cause.range.begin; };
        if (db_.sources.isLibrary(cause.range.begin)) continue;
        if (llvm::none_of(diagnostic.labels, isShown))
            diagnostic.labels.push_back(cause);
        else if (isMoved && isShown(diagnostic.labels[0]) && origin)
            diagnostic.labels[0].text = cause.text;
    }
    return isMoved ? diagnostic.label(origin, "it fails here") : diagnostic;
}

TypeId Meta::metaEntry() { return db_.library.type(LibraryItem::MetaService); }

bool Meta::isMetaEntry(TypeId entry) const { return db_.is(entry, LibraryItem::MetaService); }

TypeId Meta::row() {
    return db_.types.row({metaEntry(), db_.types.make(TypeKind::Throw, db_.library.type(LibraryItem::DiagnosticSet))});
}

DeclId Meta::addThunk(NodeId node, DeclId scope, ThunkPurpose purpose) {
    BodyChecker* outer = purpose.isClosed ? nullptr : checkers.lookup(scope);
    // A type in a declaration is resolved more than once, and must come out the same.
    if (DeclId known = outer ? DeclId() : thunksOfDeclarations_.lookup(node)) return known;
    DeclId thunk = db_.decls.addUnnamed({.kind = DeclKind::Thunk,
                                         .name = "meta",
                                         .range = db_[node].range,
                                         .node = node,
                                         .parent = scope,
                                         .module = db_[scope].module,
                                         .generics = db_[scope].generics});
    db_.stableNames.nameGeneratedInCode(thunk, outer ? outer->typeArguments() : TypeList{Types::Never});
    if (!outer) thunksOfDeclarations_[node] = thunk;
    if (purpose.subject) subjects_[thunk] = purpose.subject;
    BodyChecker checker(db_, thunk, db_.bodies.add(thunk));
    checkThunkBody(checker, purpose, outer);
    return thunk;
}

TypeList Meta::argumentsFor(DeclId thunk) {
    BodyChecker* outer = checkers.lookup(db_[thunk].parent);
    TypeList args = outer ? TypeList(outer->typeArguments()) : TypeList(db_.signatures.ownArguments(thunk));
    // A template is specialised for its types, but its rows stay generic. A row that the thunk does not use is
    // replaced, so that it does not keep the thunk from being evaluated.
    for (auto [generic, arg] : llvm::zip(db_[thunk].generics, args))
        if (outer && db_[generic].modifiers.isRow && !mentions(thunk, generic)) arg = Types::EmptyRow;
    return args;
}

ValueId Meta::valueOf(const Instance& thunk) {
    const Decl& decl = db_[thunk.decl];
    Instance closed = thunk;

    for (auto [generic, arg] : llvm::zip(decl.generics, closed.args)) {
        bool isRow = db_[generic].modifiers.isRow;
        if (!isRow && !db_[arg].hasParams) continue;
        if (!mentions(thunk.decl, generic)) {
            arg = isRow ? Types::EmptyRow : Types::Unit;
        } else if (db_[arg].hasParams) {
            db_.report(Diag::NotWhileCompiling, decl.range, db_.printer.show(arg))
                .fix(fmt::runtime(isRow ? "ask about a row in a plain `meta` expression"
                                        : "pass the type itself to the typefn"));
            return {};
        }
    }
    Because cause(*this, decl.range, "needed to evaluate this");
    return call(closed, {});
}

ValueId Meta::call(const Instance& function, ArrayRef<ValueId> arguments) {
    if (llvm::is_contained(arguments, ValueId())) return {};
    auto [entry, isNew] = results_.try_emplace({function, db_.values.tuple(arguments)});
    Result& result = entry->second;
    noteProgramIsRead(programReadBy(function.decl));
    if (result.isComplete) return result.value;
    const Decl& decl = db_[function.decl];
    if (!isNew) {
        db_.report(Diag::Cycle, {}, decl.kind == DeclKind::Thunk ? db_.sources.text(decl.range) : decl.name)
            .note("meta code needs its own result");
        return {};
    }
    if (running_.size() >= limits::MetaDepth) {
        db_.report(Diag::MetaFailed, {},
                   fmt::format("more than {} evaluations wait for each other", limits::MetaDepth));
    } else {
        running_.push_back(function.decl);
        result.value = evaluator->call(function, arguments);
        running_.pop_back();
    }
    result.isComplete = true;
    return result.value;
}

void Meta::noteProgramIsRead(ProgramRead read) {
    if (read == ProgramRead::None) return;
    auto note = [&](DeclId reader) { readersOfProgram_[reader] = std::max(programReadBy(reader), read); };
    for (DeclId running : running_) {
        if (DeclId subject = subjects_.lookup(running)) note(subject);
        bool isDeclaration = db_[running].modifiers.isTypefn;
        // The value of a thunk becomes a part of the code around it.
        for (; db_[running].kind == DeclKind::Thunk; running = db_[running].parent) {
            note(running);
            isDeclaration |= thunksOfDeclarations_.lookup(db_[running].node) == running;
        }
        note(running);
        isDeclaration |= db_[running].kind == DeclKind::Constant && !db_.decls.isLibrary(running);
        declarationsReadAnything |= isDeclaration && read == ProgramRead::Anything;
    }
}

void Meta::runDeferred() {
    for (; !deferred_.empty(); deferred_.pop_front()) deferred_.front()();
}

void Meta::deferCall(const Instance& function, const Instance& argument, SourceRange cause) {
    deferred_.emplace_back([=, this] {
        Because because(*this, cause, "needed to check this");
        call(function, valueOf(argument));
    });
}

} // namespace jade
