// What an editor asks of the checker: what names mean, and what could stand at the cursor.

#include "frontend/check/body_checker.h"

namespace jade {

Mention BodyChecker::mentionOf(VariableId variable, SourceRange range) const {
    return {.range = range, .origin = body_[variable].origin, .body = &body_, .variable = variable};
}

void BodyChecker::guessMentions(NodeId node) {
    Mentions& mentions = db_.mentions;
    for (SmallVector<NodeId> pending{node}; mentions.areKept && !pending.empty();) {
        NodeId next = pending.pop_back_val();
        const Node& syntax = db_[next];
        ArrayRef<NodeId> parts = syntax.children;
        // What these mean depends on a type.
        if (syntax.kind == NodeKind::Member) mentions.guess({.range = rangeOf(parts.consume_back())});
        if (syntax.kind == NodeKind::Labeled)
            mentions.guess({.range = rangeOf(parts.consume_front()), .isLabel = true});
        llvm::copy_if(parts, std::back_inserter(pending), [](NodeId child) { return bool(child); });
        if (syntax.kind != NodeKind::Name) continue;
        offerNames(next, {});
        VariableId variable = variables_.lookup(syntax.text);
        DeclId decl = variable ? DeclId() : db_.lookup(decl_, syntax.text);
        mentions.guess(variable ? mentionOf(variable, syntax.range)
                                : Mention{syntax.range, decl ? db_[decl].range : SourceRange(), decl});
    }
}

void BodyChecker::offerNames(NodeId name, TypeId expected) {
    if (!db_.mentions.isCursor(db_[name].text)) return;
    Mentions::Offers& offers = db_.mentions.offers;
    for (const auto& [word, variable] : variables_) {
        if (!variable) continue;
        bool isBorrowed = body_[variable].origin.begin != body_[variable].range.begin;
        offers.variables[body_[variable].name] = isBorrowed ? "" : solver_.show(body_[variable].type);
    }
    if (expected && db_.is(solver_.shallow(expected), DeclKind::Enum))
        for (DeclId variant : db_[shape(expected).decl].members) offers.decls[db_[variant].name] = variant;
}

void BodyChecker::offerMembers(TypeId type, ArrayRef<StringRef> names) {
    Mentions::Offers& offers = db_.mentions.offers;
    const Type& info = db_[type];
    if (info.kind == TypeKind::Tuple || info.kind == TypeKind::Record) {
        for (auto [index, field] : llvm::enumerate(info.args))
            offers.fields[info.names.empty() ? db_.tree.strings().save(std::to_string(index)) : info.names[index]] =
                solver_.show(field);
    }
    auto offer = [&](DeclId member) {
        if (db_.isVisible(member, decl_)) offers.decls.try_emplace(db_[member].name, member);
    };
    bool isRunning = info.kind == TypeKind::Nominal && db_[info.decl].name == "Running" && db_.isLibrary(info.decl);
    TypeId owner = isRunning ? info.args[0] : type;
    if (db_.isBlueprint(owner))
        llvm::for_each(db_.blueprintFields(db_[owner].decl), offer);
    else if (info.kind == TypeKind::Nominal)
        llvm::for_each(db_[info.decl].members, offer);
    for (StringRef name : names)
        for (Solver::Member member : solver_.findMembers(type, name, decl_)) offer(member.decl);
}

void BodyChecker::offerRefinements() {
    TypeId record = db_.typeOf(db_.meta.item("records", "MetaRecord"));
    TypeId descriptor = db_.meta.descriptorFor(subject_);
    for (StringRef name : db_.visibleNames(decl_)) {
        DeclId typefn = db_.lookup(decl_, name);
        if (!typefn || !db_[typefn].modifiers.isTypefn) continue;
        const Type& signature = db_[db_.typeOf(typefn)];
        if (signature.hasError || signature.result() != record) continue;
        if ((descriptor && fitsSubject(typefn, descriptor)) ||
            (db_[subject_].isDataType() && fitsSubject(typefn, db_.meta.descriptor("Type"))))
            db_.mentions.offers.decls[name] = typefn;
    }
}

} // namespace jade
