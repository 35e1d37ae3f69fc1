// What an editor asks of the checker: what names mean, and what could stand at the cursor.

#include "frontend/check/body_checker.h"

namespace jade {
namespace {

/// Follows the scopes of code whose types are not known.
class Guesser {
public:
    /// `outside` says what a name means that the code does not bind itself.
    Guesser(CompilerDB& db, llvm::function_ref<Mention(NodeId)> outside) : db_(db), outside_(outside) {}

    void visit(NodeId node, bool isPattern = false) {
        if (!node) return;
        const Node& syntax = db_[node];
        auto [first, second, third, fourth] = syntax.parts<4>();
        size_t depth = bound_.size();
        switch (syntax.kind) {
        case NodeKind::Name: return visitName(node, isPattern);
        case NodeKind::Path: return visitPath(syntax);
        // What a member or a label means depends on a type.
        case NodeKind::Member: db_.mentions.guess({db_[second].range}); return visit(first);
        case NodeKind::Labeled:
            db_.mentions.guess({.range = db_[first].range, .isLabel = true});
            return visit(second, isPattern);
        case NodeKind::Parameter:
        case NodeKind::Binding:
        case NodeKind::Test:
            for (NodeId part : {second, third, fourth}) visit(part);
            return visit(first, true);
        case NodeKind::For:
        case NodeKind::Catch:
            visit(second);
            visit(first, true);
            visit(third);
            break;
        case NodeKind::Arm:
            for (NodeId part : syntax.children) visit(part, part == first);
            break;
        case NodeKind::With:
            for (NodeId binding : db_.tree.items(first))
                for (NodeId part : llvm::reverse(db_[binding].children)) visit(part, part == db_[binding].children[0]);
            visit(second);
            break;
        default:
            for (NodeId part : syntax.children) {
                visit(part, isPattern);
                if (syntax.kind == NodeKind::If && db_[part].kind == NodeKind::Block) unbindTo(depth);
            }
            if (isPattern || syntax.kind == NodeKind::Group) return;
        }
        unbindTo(depth);
    }

private:
    void visitName(NodeId node, bool isPattern) {
        const Node& name = db_[node];
        if (isPattern && !llvm::isUpper(name.text[0]))
            bound_.emplace_back(name.text, std::exchange(innermost_[name.text], &name));
        if (db_.mentions.isCursor(name.text))
            for (const auto& other : bound_) db_.mentions.offers.variables[other.first];
        const Node* own = innermost_.lookup(name.text);
        db_.mentions.guess(own ? Mention{name.range, own->range} : outside_(node));
    }

    void unbindTo(size_t depth) {
        for (; bound_.size() > depth; bound_.pop_back()) innermost_[bound_.back().first] = bound_.back().second;
    }

    void visitPath(const Node& path) {
        DeclId decl = outside_(path.children[0]).decl;
        db_.names.mention(db_[path.children[0]].range, decl);
        for (NodeId part : path.children.drop_front())
            if (decl && db_[decl].kind == DeclKind::Module)
                decl = db_.names.mention(db_[part].range, db_.names.lookup(decl, db_[part].text));
    }

    CompilerDB& db_;
    llvm::function_ref<Mention(NodeId)> outside_;
    /// The names that are in scope, each with the binding that it hides, if any.
    SmallVector<std::pair<StringRef, const Node*>> bound_;
    DenseMap<StringRef, const Node*> innermost_;
};

} // namespace

Mention BodyChecker::mentionOf(VariableId variable, SourceRange range) const {
    return {.range = range, .origin = body_[variable].origin, .body = &body_, .variable = variable};
}

void BodyChecker::guessMentions(NodeId node) {
    if (!db_.mentions.areKept && db_.decls.isLibrary(decl_)) return;
    Guesser(db_, [&](NodeId name) {
        const Node& syntax = db_[name];
        offerNames(name, {});
        if (VariableId variable = variables_.lookup(syntax.text)) return mentionOf(variable, syntax.range);
        DeclId decl = db_.names.lookup(decl_, syntax.text);
        return Mention{syntax.range, decl ? db_[decl].range : SourceRange(), decl};
    }).visit(node);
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
        if (db_.decls.isVisible(member, decl_)) offers.decls.try_emplace(db_[member].name, member);
    };
    TypeId owner = db_.is(type, LibraryItem::Running) ? info.args[0] : type;
    if (db_.blueprints.isBlueprint(owner))
        llvm::for_each(db_.blueprints.fieldsOf(db_[owner].decl), offer);
    else if (info.kind == TypeKind::Nominal)
        llvm::for_each(db_[info.decl].members, offer);
    for (StringRef name : names)
        for (Solver::Member member : solver_.findMembers(type, name, decl_)) offer(member.decl);
}

void BodyChecker::offerRefinements() {
    TypeId record = db_.library.type(LibraryItem::MetaRecord);
    TypeId descriptor = db_.meta.descriptorFor(subject_);
    for (StringRef name : db_.names.visibleNames(decl_)) {
        DeclId typefn = db_.names.lookup(decl_, name);
        if (!typefn || !db_[typefn].modifiers.isTypefn) continue;
        const Type& signature = db_[db_.signatures.typeOf(typefn)];
        if (signature.hasError || signature.result() != record) continue;
        if ((descriptor && fitsSubject(typefn, descriptor)) ||
            (db_[subject_].isDataType() && fitsSubject(typefn, db_.library.type(LibraryItem::TypeDescriptor))))
            db_.mentions.offers.decls[name] = typefn;
    }
}

} // namespace jade
