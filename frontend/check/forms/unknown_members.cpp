// The errors for a member that is unknown, not imported or ambiguous. See unknown_members.h.

#include "frontend/check/forms/unknown_members.h"

#include "frontend/check/inference/mentions.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/syntax/edits.h"

#include <llvm/ADT/StringSet.h>

namespace jade {
namespace {

/// The names of all fields and members of a type, from which to suggest one.
SmallVector<StringRef> namesOfMembers(BodyChecker& checker, TypeId type) {
    CompilerDB& db = checker.db;
    const Type& info = db[type];
    SmallVector<StringRef> names(info.names);
    TypeList protocols = db.signatures.assumedProtocols(type);
    if (info.kind == TypeKind::Nominal) protocols.push_back(type);
    for (DeclId provide : db.provides.forSubject(type)) {
        llvm::append_range(names, db.decls.memberNames(provide));
        if (DeclId protocol =
                db.signatures.interfaceOf(provide) ? db[db.signatures.interfaceOf(provide)].decl : DeclId())
            llvm::append_range(names, db.decls.memberNames(protocol));
    }
    llvm::erase_if(names, [&](StringRef other) {
        return info.names.empty() && checker.solver.findMembers(type, other, checker.decl).empty();
    });
    for (TypeId owner : protocols)
        if (db[owner].decl) llvm::append_range(names, db.decls.memberNames(db[owner].decl));

    return names;
}

/// Suggests going through an `Option`, a `Result` or a field, if the value in there has a member named `word`.
void suggestHeldValue(BodyChecker& checker, Diagnostic& error, TypeId type, StringRef word) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    const Type& info = db[type];
    bool isWrapper = db.is(type, db.items.option) || db.is(type, db.items.result);
    if (isWrapper && !solver.unknown(info.args[0]) &&
        (db.decls.memberNamed(db[info.args[0]].decl, word) ||
         !solver.findMembers(info.args[0], word, checker.decl).empty())) {
        error.fixes.clear();
        error.repairs.clear();
        error.fix("it belongs to the `{}` that this may hold; take that out with `match`, `if val`, `?` or `unwrapOr`",
                  solver.show(info.args[0]));
    }
    if (!db.is(type, DeclKind::Struct) && !db.is(type, DeclKind::Newtype)) return;
    for (DeclId field : db[info.decl].members) {
        DeclId held = db[checker.types.substitute(db.signatures.typeOf(field), info.args)].decl;
        if (error.fixes.empty() && held && db.decls.isVisible(field, checker.decl) && db.decls.memberNamed(held, word))
            error.fix("write `.{}.{}`", db[field].name, word);
    }
}

/// Suggests `toList()` for a list's member on an iterator, and `iter()` for an iterator's member on a collection.
void suggestOtherSequence(BodyChecker& checker, Diagnostic& error, TypeId type, StringRef word) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    if (TypeId iterator = solver.iteratorOf(type)) {
        TypeId item = db[iterator].args[0];
        if (solver.isLazyIterator(type)) error.note("it is an iterator of `{}`", solver.show(item));
        if (word == "collect")
            error.fix("write `toList()`, `toSet()` or `toMap()`");
        else if (word == "skip" || word == "skipWhile")
            error.fix("write `drop{}`", word.drop_front(4));
        else if (error.fixes.empty() && !solver.findMembers(db.library.listOf(item), word, checker.decl).empty())
            error.fix("lists have it: write `.toList().{}`", word);
        return;
    }
    auto isForIterators = [&](DeclId provide) { return db.provides.extendsIterators(provide); };
    if (word != "iter" && llvm::any_of(db.provides.withMember(type, word), isForIterators) &&
        solver.mayProvide(type, db.items.iterable))
        error.fix("iterators have it: write `.iter().{}`", word);
}

/// If there is no fix yet, points to a provide or protocol that has a member named `word`, but does not apply here.
void suggestOtherOwner(BodyChecker& checker, Diagnostic& error, TypeId type, StringRef word) {
    CompilerDB& db = checker.db;
    for (DeclId provide : db.provides.withMember(type, word))
        if (error.fixes.empty() && db.boundaries().isInProgram(provide) && !db.boundaries().isInProgram(checker.decl))
            error.label(db[provide].range, "the program adds it here, for its own code only")
                .fix("declare the member in this package");
    for (DeclId id : db.decls.ids()) {
        if (db[id].kind != DeclKind::Protocol || !db.decls.memberNamed(id, word) || !error.fixes.empty()) continue;
        // The whole library is loaded, and most of its protocols mean nothing to this code.
        if (db.decls.isLibrary(id) && db.names.lookup(checker.decl, db[id].name) != id) continue;
        if (!db[id].modifiers.isPublic && !isInSamePackage(db, id, checker.decl))
            error.label(db[id].range, "this protocol has it, but is private to `{}`", packageOf(db, id))
                .fix("if other packages are to call it, declare `{}` as `pub` there", db[id].name);
        else if (db[type].kind == TypeKind::Param)
            error.fix("add the bound: `{}: {}`", db.printer.show(type), db[id].name);
        else
            error.fix("it belongs to `{}`, which `{}` does not provide", db[id].name, checker.solver.show(type));
    }
}

} // namespace

void reportAmbiguousMember(BodyChecker& checker, TypeId type, ArrayRef<Solver::Member> found, SourceRange range) {
    CompilerDB& db = checker.db;
    StringRef name = db[found[0].decl].name;
    bool isOfOnePackage =
        llvm::all_of(found, [&](Solver::Member other) { return isInSamePackage(db, other.decl, found[0].decl); });
    // Two members of one package for one type are reported where they are declared.
    if (isOfOnePackage && found[0].provide && !db[checker.solver.resolve(type)].hasVariables) return;

    Diagnostic& error = db.report(Diag::AmbiguousMember, range, checker.solver.show(type), name);
    if (isOfOnePackage || !found[0].isImported) {
        for (Solver::Member member : found) error.label(db[member.decl].range, "this is one");
        if (found[0].provide)
            error.fix("write the type out");
        else
            error.fix("name the protocol: `{}.{}(value)`", db[db[found[0].decl].parent].name, name);
        return;
    }

    std::set<std::string> imports;
    for (Solver::Member member : found) {
        error.label(db[member.decl].range, "this is the one of `{}`", packageOf(db, member.decl));
        std::string path = db.boundaries().importPathOf(member.decl, checker.decl);
        if (!path.empty()) imports.insert(fmt::format("import {}::{{{}}}", path, name));
    }
    for (const std::string& import : imports)
        error.fix("choose one for this module: `{}`", import)
            .repair(fmt::format("Add `{}`", import),
                    addImport(db.sources, db.tree, db.modules.syntaxOf(db[checker.decl].module), import));
    if (imports.size() < found.size())
        error.fix("to choose a package that is only passed on, import `{}` from the module that passes it on", name);
}

bool reportUnimportedMember(BodyChecker& checker, TypeId type, StringRef name, StringRef noun, SourceRange range) {
    CompilerDB& db = checker.db;
    SmallVector<DeclId> provides = checker.solver.findUnimportedMembers(type, name, checker.decl);
    if (provides.empty()) return false;
    auto pathOf = [&](DeclId provide) { return db.boundaries().importPathOf(provide, checker.decl); };
    std::ranges::stable_partition(provides, [&](DeclId provide) { return !pathOf(provide).empty(); });

    std::string first = pathOf(provides[0]);
    Diagnostic& error = db.report(Diag::UnimportedMember, range, checker.solver.show(type), noun, name,
                                  first.empty() ? packageOf(db, provides[0]) : StringRef(first))
                            .note("what a package adds to another's type is visible only where it is imported");
    llvm::StringSet<> advised;
    for (DeclId provide : provides) {
        error.label(db[provide].range, "it is added here");
        std::string path = pathOf(provide);
        StringRef package = packageOf(db, provide);
        if (!advised.insert(path.empty() ? package : StringRef(path)).second) continue;
        if (path.empty()) {
            error.fix("list the package `{}` in jade.toml with `jadec add`, and import it", package);
            continue;
        }
        // If the last name of the path is in use here, importing the member by its own name works too.
        bool isTaken = bool(db.names.lookup(db[checker.decl].module, StringRef(path).substr(path.rfind(':') + 1)));
        std::string import = isTaken ? fmt::format("import {}::{{{}}}", path, name) : "import " + path;
        error.fix("add `{}`", import)
            .repair(fmt::format("Add `{}`", import),
                    addImport(db.sources, db.tree, db.modules.syntaxOf(db[checker.decl].module), import));
    }
    return true;
}

void reportUnknownMember(BodyChecker& checker, TypeId type, NodeId name, StringRef noun) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    solver.defaultLiterals(type);
    type = solver.real(type);
    if (db[type].hasError) return;
    if (reportUnimportedMember(checker, type, db[name].text, noun, checker.rangeOf(name))) {
        solver.unify(type, Types::Error);
        return;
    }

    SmallVector<StringRef> names = namesOfMembers(checker, type);
    StringRef word = db[name].text;
    if (db.mentions.isCursor(word)) offerMembers(checker, type, names);
    Diagnostic& error =
        db.report(Diag::UnknownMember, checker.rangeOf(name), solver.show(type), noun, word).suggest(word, names);
    if (error.fixes.empty() && (word == "length" || word == "size")) error.fix("write `len()`");
    if (error.fixes.empty() && (word == "toString" || word == "to_string"))
        error.fix("write `show()`, or interpolate it");
    suggestHeldValue(checker, error, type, word);
    suggestOtherSequence(checker, error, type, word);
    suggestOtherOwner(checker, error, type, word);
    solver.unify(type, Types::Error);
}

} // namespace jade
