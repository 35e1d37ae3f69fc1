// What follows a `.`: fields, getters, and the members of a type.

#include "frontend/check/body_checker.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/syntax/edits.h"

namespace jade {

ExprId BodyChecker::checkMember(NodeId node, TypeId expected) {
    auto [base, name] = db_[node].parts<2>();
    SourceRange range = rangeOf(node);
    if (auto owner = entityOf(base); owner && !db_[owner->decl].isValue()) {
        auto member = staticMember(*owner, name, range);
        if (!member) return error(range);
        Instance instance = instantiate(*member, {}, range);
        bool isStaticGetter = db_[member->decl].modifiers.isGetter && !db_.decls.hasSelf(member->decl);
        return isStaticGetter ? call(instance, {}, range, expected) : valueOf(instance, range, expected);
    }

    ExprId value = check(base);
    TypeId type = revealForMember(value, db_[name].text, rangeOf(base));
    if (type == Types::Error || db_[name].kind == NodeKind::Error) return error(range);
    if (ExprId field = checkField(value, name, range)) return field;
    auto member = findMember(type, db_[name].text, rangeOf(name));
    if (!member) {
        reportUnknownMember(type, name, "field");
        return error(range);
    }
    const Decl& decl = db_[member->decl];
    if (decl.modifiers.isGetter && db_.decls.hasSelf(member->decl))
        return call(instantiate(*member, {}, range), {{.checked = value, .isImplicit = true}}, range, expected);
    if (db_.decls.hasSelf(member->decl))
        db_.report(Diag::MethodNotCalled, rangeOf(name), decl.name)
            .fix("write `{}(...)`", decl.name)
            .replaceWith(decl.name.str() + "()");
    else
        db_.report(Diag::StaticOnValue, rangeOf(name), decl.name).fix("write `{}.{}`", solver_.show(type), decl.name);
    return error(range);
}

/// Absent if the value has no field of this name.
ExprId BodyChecker::checkField(ExprId base, NodeId name, SourceRange range) {
    TypeId type = typeOf(base);
    const Type& info = db_[type];
    StringRef word = db_[name].text;
    if (ExprId member = checkRunningMember(base, word, range)) {
        db_.names.mention(rangeOf(name), db_.decls.memberNamed(shape(info.args[0]).decl, word));
        return member;
    }
    size_t index = 0;
    TypeId fieldType;
    TypeId declared = Types::Unit;
    if (info.kind == TypeKind::Tuple || info.kind == TypeKind::Record) {
        if (info.kind == TypeKind::Record)
            index = llvm::find(info.names, word) - info.names.begin();
        else if (word.getAsInteger(10, index))
            return {};
        if (index >= info.args.size()) return {};
        fieldType = info.args[index];
    } else {
        DeclId field = db_.is(type, DeclKind::Struct) || db_.is(type, DeclKind::Newtype)
                           ? db_.decls.memberNamed(info.decl, word)
                           : DeclId();
        if (!field) return {};
        // A private field may share its name with a method or getter that shows it.
        if (!db_.decls.isVisible(field, decl_) && !solver_.findMembers(type, word, decl_).empty()) return {};
        requireVisible(field, rangeOf(name));
        index = db_[db_.names.mention(rangeOf(name), field)].index;
        declared = db_.signatures.typeOf(field);
        fieldType = solver_.computed(types_.substitute(declared, info.args));
    }
    if (body_[base].kind == ExprKind::Known && db_[ValueId(body_[base].bits)].parts.size() > index)
        return knownValue(db_[ValueId(body_[base].bits)].parts[index], range);
    ExprId id = add(ExprKind::Field, fieldType, range, base);
    body_[id].index = index;
    if (!info.decl) db_.mentions.add({.range = rangeOf(name), .body = &body_, .expr = id});
    return reorder(id, declared, info.args, false);
}

std::optional<Instance> BodyChecker::findMember(TypeId type, StringRef name, SourceRange range) {
    auto found = solver_.findMembers(type, name, decl_);
    if (!solver_.realArguments.empty() && (found.empty() || !found[0].isUsable))
        found = solver_.findMembers(solver_.real(type), name, decl_);
    if (found.size() > 1) {
        solver_.defaultLiterals(type);
        found = solver_.findMembers(type, name, decl_);
        if (found.empty()) found = solver_.findMembers(solver_.real(type), name, decl_);
    }
    if (found.empty()) return std::nullopt;
    if (found.size() > 1) reportAmbiguousMember(type, found, range);
    DeclId member = found[0].decl;
    if (db_.mentions.areKept && db_.sources.text(range) == name) db_.names.mention(range, member);
    requireVisible(member, range);
    if (NodeId dropMethod = db_.policies.of(solver_.shallow(type)).dropMethod;
        dropMethod && db_[dropMethod].text == name && isInSamePackage(db_, member, shape(type).decl))
        db_.report(Diag::DropCalledByHand, range, name).fix("write `drop(value)` to end the value early");
    return solver_.instantiateMember(type, found[0], range);
}

void BodyChecker::reportAmbiguousMember(TypeId type, ArrayRef<Solver::Member> found, SourceRange range) {
    StringRef name = db_[found[0].decl].name;
    bool isOfOnePackage =
        llvm::all_of(found, [&](Solver::Member other) { return isInSamePackage(db_, other.decl, found[0].decl); });
    // Two members of one package for one type are reported where they are declared.
    if (isOfOnePackage && found[0].provide && !db_[solver_.resolve(type)].hasVariables) return;

    Diagnostic& error = db_.report(Diag::AmbiguousMember, range, solver_.show(type), name);
    if (isOfOnePackage || !found[0].isImported) {
        for (Solver::Member member : found) error.label(db_[member.decl].range, "this is one");
        if (found[0].provide)
            error.fix("write the type out");
        else
            error.fix("name the protocol: `{}.{}(value)`", db_[db_[found[0].decl].parent].name, name);
        return;
    }

    std::set<std::string> imports;
    for (Solver::Member member : found) {
        error.label(db_[member.decl].range, "this is the one of `{}`", packageOf(db_, member.decl));
        std::string path = db_.boundaries().importPathOf(member.decl, decl_);
        if (!path.empty()) imports.insert(fmt::format("import {}::{{{}}}", path, name));
    }
    for (const std::string& import : imports)
        error.fix("choose one for this module: `{}`", import)
            .repair(fmt::format("Add `{}`", import),
                    addImport(db_.sources, db_.tree, db_.modules.syntaxOf(db_[decl_].module), import));
    if (imports.size() < found.size())
        error.fix("to choose a package that is only passed on, import `{}` from the module that passes it on", name);
}

bool BodyChecker::reportUnimportedMember(TypeId type, StringRef name, StringRef noun, SourceRange range) {
    SmallVector<DeclId> provides = solver_.findUnimportedMembers(type, name, decl_);
    if (provides.empty()) return false;
    auto pathOf = [&](DeclId provide) { return db_.boundaries().importPathOf(provide, decl_); };
    std::ranges::stable_partition(provides, [&](DeclId provide) { return !pathOf(provide).empty(); });

    std::string first = pathOf(provides[0]);
    Diagnostic& error = db_.report(Diag::UnimportedMember, range, solver_.show(type), noun, name,
                                   first.empty() ? packageOf(db_, provides[0]) : StringRef(first))
                            .note("what a package adds to another's type is visible only where it is imported");
    llvm::StringSet<> advised;
    for (DeclId provide : provides) {
        error.label(db_[provide].range, "it is added here");
        std::string path = pathOf(provide);
        StringRef package = packageOf(db_, provide);
        if (!advised.insert(path.empty() ? package : StringRef(path)).second) continue;
        if (path.empty()) {
            error.fix("list the package `{}` in jade.toml with `jadec add`, and import it", package);
            continue;
        }
        // The last name of the path may be taken, and the member's own name then does as well.
        bool isTaken = bool(db_.names.lookup(db_[decl_].module, StringRef(path).substr(path.rfind(':') + 1)));
        std::string import = isTaken ? fmt::format("import {}::{{{}}}", path, name) : "import " + path;
        error.fix("add `{}`", import)
            .repair(fmt::format("Add `{}`", import),
                    addImport(db_.sources, db_.tree, db_.modules.syntaxOf(db_[decl_].module), import));
    }
    return true;
}

std::optional<Instance> BodyChecker::staticMember(const Entity& owner, NodeId name, SourceRange range) {
    StringRef word = db_[name].text;
    TypeId type = ownerOfMember(typeNamedBy(owner, range), word);
    if (type == Types::Error || db_[name].kind == NodeKind::Error) return std::nullopt;
    const Type& info = db_[type];
    db_.mentions.offers.areStatic |= db_.mentions.isCursor(word);
    if (db_.is(type, DeclKind::Tag)) {
        db_.report(Diag::WrongKind, range, "a value", "tag", db_.sources.text(range))
            .note("a tag exists only as a type argument");
        return std::nullopt;
    }
    bool isInterface = info.kind == TypeKind::Nominal && db_[info.decl].isInterface();
    if (DeclId member =
            isInterface || db_.is(type, DeclKind::Enum) ? db_.decls.memberNamed(info.decl, word) : DeclId()) {
        Instance instance{db_.names.mention(rangeOf(name), member), TypeList(info.args)};
        if (!isInterface) return instance;
        // With no `Self` in a function's signature, the provide without a subject is meant.
        instance.args.insert(instance.args.begin(), db_.is(type, DeclKind::Service) ? Types::Unit : fresh(range));
        if (auto* self = solver_.unknown(instance.args[0])) self->fallback = Types::Unit;
        return instance;
    }
    auto member = isInterface ? std::nullopt : findMember(type, word, rangeOf(name));
    // A bound would give any generic code the members of a protocol.
    DeclId holder = member ? db_[member->decl].parent : DeclId();
    bool isInherent = holder && db_[holder].kind == DeclKind::Provide && !db_.signatures.interfaceOf(holder);
    if (isInherent && !mayUse(owner, type, range)) return std::nullopt;
    if (!member)
        reportUnknownMember(type, name,
                            db_.is(type, DeclKind::Service) ? "operation"
                            : db_.is(type, DeclKind::Enum)  ? "variant"
                                                            : "member");
    return member;
}

void BodyChecker::requireVisible(DeclId member, SourceRange range) {
    if (!db_.decls.isVisible(member, decl_))
        db_.report(Diag::Private, range, db_[member].name, db_[db_[member].module].name);
}

void BodyChecker::reportUnknownMember(TypeId type, NodeId name, StringRef noun) {
    solver_.defaultLiterals(type);
    type = solver_.real(type);
    const Type& info = db_[type];
    if (info.hasError) return;
    if (reportUnimportedMember(type, db_[name].text, noun, rangeOf(name))) {
        solver_.unify(type, Types::Error);
        return;
    }
    SmallVector<StringRef> names(info.names);
    TypeList protocols = db_.signatures.assumedProtocols(type);
    if (info.kind == TypeKind::Nominal) protocols.push_back(type);
    for (DeclId provide : db_.provides.forSubject(type)) {
        llvm::append_range(names, db_.decls.memberNames(provide));
        if (DeclId protocol =
                db_.signatures.interfaceOf(provide) ? db_[db_.signatures.interfaceOf(provide)].decl : DeclId())
            llvm::append_range(names, db_.decls.memberNames(protocol));
    }
    llvm::erase_if(
        names, [&](StringRef other) { return info.names.empty() && solver_.findMembers(type, other, decl_).empty(); });
    for (TypeId owner : protocols)
        if (db_[owner].decl) llvm::append_range(names, db_.decls.memberNames(db_[owner].decl));

    StringRef word = db_[name].text;
    if (db_.mentions.isCursor(word)) offerMembers(type, names);
    Diagnostic& error =
        db_.report(Diag::UnknownMember, rangeOf(name), solver_.show(type), noun, word).suggest(word, names);
    if (error.fixes.empty() && (word == "length" || word == "size")) error.fix("write `len()`");
    if (error.fixes.empty() && (word == "toString" || word == "to_string"))
        error.fix("write `show()`, or interpolate it");
    bool isWrapper = db_.is(type, db_.items.option) || db_.is(type, db_.items.result);
    if (isWrapper && !solver_.unknown(info.args[0]) &&
        (db_.decls.memberNamed(db_[info.args[0]].decl, word) ||
         !solver_.findMembers(info.args[0], word, decl_).empty())) {
        error.fixes.clear();
        error.repairs.clear();
        error.fix("it belongs to the `{}` that this may hold; take that out with `match`, `if val`, `?` or `unwrapOr`",
                  solver_.show(info.args[0]));
    }
    for (DeclId field : db_.is(type, DeclKind::Struct) || db_.is(type, DeclKind::Newtype)
                            ? ArrayRef(db_[info.decl].members)
                            : ArrayRef<DeclId>()) {
        DeclId held = db_[types_.substitute(db_.signatures.typeOf(field), info.args)].decl;
        if (error.fixes.empty() && held && db_.decls.isVisible(field, decl_) && db_.decls.memberNamed(held, word))
            error.fix("write `.{}.{}`", db_[field].name, word);
    }
    for (DeclId provide : db_.provides.withMember(type, word))
        if (error.fixes.empty() && db_.boundaries().isInProgram(provide) && !db_.boundaries().isInProgram(decl_))
            error.label(db_[provide].range, "the program adds it here, for its own code only")
                .fix("declare the member in this package");
    for (DeclId id : db_.decls.ids()) {
        if (db_[id].kind != DeclKind::Protocol || !db_.decls.memberNamed(id, word) || !error.fixes.empty()) continue;
        // The whole library is loaded, and most of its protocols mean nothing to this code.
        if (db_.decls.isLibrary(id) && db_.names.lookup(decl_, db_[id].name) != id) continue;
        if (!db_[id].modifiers.isPublic && !isInSamePackage(db_, id, decl_))
            error.label(db_[id].range, "this protocol has it, but is private to `{}`", packageOf(db_, id))
                .fix("if other packages are to call it, declare `{}` as `pub` there", db_[id].name);
        else if (info.kind == TypeKind::Param)
            error.fix("add the bound: `{}: {}`", db_.printer.show(type), db_[id].name);
        else
            error.fix("it belongs to `{}`, which `{}` does not provide", db_[id].name, solver_.show(type));
    }
    solver_.unify(type, Types::Error);
}

} // namespace jade
