// What an editor asks of the checker. See mentions.h.

#include "frontend/check/inference/mentions.h"

#include "frontend/check/inference/name_stack.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/refinements.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Finds what the names mean in code that is not checked, such as a `meta if` in generic code. It has no types, so it
/// follows only the scopes.
class MentionGuesser {
public:
    /// `outside` says what a name means that the code does not bind itself.
    MentionGuesser(CompilerDB& db, llvm::function_ref<Mention(NodeId)> outside)
        : db_(db), tree_(db.tree), outside_(outside) {}

    /// In a pattern, a lower-case name declares a variable.
    void visit(NodeId node, bool isPattern = false) {
        if (!node) return;
        switch (tree_[node].kind) {
        case NodeKind::Name: return visitName(node, isPattern);
        case NodeKind::Path: return visitPath(tree_.as<ast::Path>(node));
        // What a member or a label means depends on a type, so only its place is noted.
        case NodeKind::Member: {
            auto member = tree_.as<ast::Member>(node);
            db_.mentions.guess({tree_[member.name].range});
            return visit(member.base);
        }
        case NodeKind::Labeled: {
            auto labeled = tree_.as<ast::Labeled>(node);
            db_.mentions.guess({.range = tree_[labeled.label].range, .isLabel = true});
            return visit(labeled.value, isPattern);
        }
        // These declare names for the rest of the enclosing scope.
        case NodeKind::Parameter: {
            auto parameter = tree_.as<ast::Parameter>(node);
            return visitDeclaration({parameter.type, parameter.defaultValue}, parameter.name);
        }
        case NodeKind::Binding: {
            auto binding = tree_.as<ast::Binding>(node);
            return visitDeclaration({binding.type, binding.value, binding.otherwise}, binding.pattern);
        }
        case NodeKind::Test: {
            auto test = tree_.as<ast::Test>(node);
            return visitDeclaration(test.value, test.pattern);
        }
        case NodeKind::Break:
        case NodeKind::Continue: return visitLabel(tree_.as<ast::Jump>(node).label);
        case NodeKind::Conditions:
            for (NodeId part : tree_.as<ast::Conditions>(node).parts) visit(part);
            return;
        default: break;
        }
        if (!isPattern && tree_[node].kind != NodeKind::Group) return visitScope(node);
        for (NodeId part : tree_.childrenOf(node)) visit(part, isPattern);
    }

private:
    using Names = NameStack<const Node*>;

    /// Visits a node whose names end with it.
    void visitScope(NodeId node) {
        Names::Block scope(names_);
        if (auto loop = tree_.tryAs<ast::For>(node)) {
            visitDeclaration(loop->subject, loop->pattern);
            visitLoopBody(loop->label, loop->body);
        } else if (auto rounds = tree_.tryAs<ast::While>(node)) {
            visit(rounds->condition);
            visitLoopBody(rounds->label, rounds->body);
        } else if (auto block = tree_.tryAs<ast::Block>(node)) {
            visitStatements(block->statements);
        } else if (auto function = tree_.tryAs<ast::Function>(node)) {
            for (NodeId part : tree_.childrenOf(node))
                if (part != function->name) visit(part);
        } else if (auto clause = tree_.tryAs<ast::Catch>(node)) {
            visitDeclaration(clause->type, clause->name);
            visit(clause->body);
        } else if (auto arm = tree_.tryAs<ast::Arm>(node)) {
            visit(arm->pattern, true);
            visit(arm->guard);
            visit(arm->body);
        } else if (auto with = tree_.tryAs<ast::With>(node)) {
            for (NodeId binding : with->bindings) {
                if (auto assign = tree_.tryAs<ast::Assign>(binding))
                    visitDeclaration(assign->value, assign->target);
                else
                    visit(binding);
            }
            visit(with->body);
        } else if (auto choice = tree_.tryAs<ast::If>(node)) {
            for (auto [condition, body] : choice->branches()) {
                Names::Block branch(names_);
                visit(condition);
                visit(body);
            }
            visit(choice->otherwise);
        } else {
            for (NodeId part : tree_.childrenOf(node)) visit(part);
        }
    }

    /// Local functions that follow each other see all of their names.
    void visitStatements(ArrayRef<NodeId> statements) {
        auto isFunction = [&](NodeId item) { return tree_[item].kind == NodeKind::Function; };
        for (auto [position, item] : llvm::enumerate(statements)) {
            if (position == 0 || !isFunction(statements[position - 1]))
                for (NodeId function : statements.drop_front(position).take_while(isFunction))
                    visit(ast::declaredName(tree_, function), true);
            visit(item);
        }
    }

    void visitLoopBody(NodeId label, NodeId body) {
        Names::Block scope(labels_);
        if (label) labels_.bind(tree_[label].text, &tree_[label]);
        visitLabel(label);
        visit(body);
    }

    void visitLabel(NodeId label) {
        if (!label) return;
        const Node* declaration = labels_.lookup(tree_[label].text);
        db_.mentions.guess({tree_[label].range, declaration ? declaration->range : SourceRange()});
    }

    /// `before` are the parts that do not yet see the names of the pattern.
    void visitDeclaration(ArrayRef<NodeId> before, NodeId pattern) {
        for (NodeId part : before) visit(part);
        visit(pattern, true);
    }

    void visitName(NodeId node, bool isPattern) {
        const Node& name = tree_[node];
        if (isPattern && !llvm::isUpper(name.text[0])) names_.bind(name.text, &name);
        if (db_.mentions.isCursor(name.text))
            for (StringRef other : names_.declared()) db_.mentions.offers.variables[other];
        const Node* declaration = names_.lookup(name.text);
        db_.mentions.guess(declaration ? Mention{name.range, declaration->range} : outside_(node));
    }

    void visitPath(const ast::Path& path) {
        DeclId decl = outside_(path.segments.front()).decl;
        db_.names.mention(tree_[path.segments.front()].range, decl);
        for (NodeId part : path.segments.drop_front())
            if (decl && db_[decl].kind == DeclKind::Module)
                decl = db_.names.mention(tree_[part].range, db_.names.lookup(decl, tree_[part].text));
    }

    CompilerDB& db_;
    const SyntaxTree& tree_;
    llvm::function_ref<Mention(NodeId)> outside_;
    /// For each name that the visited code has bound, the node that declares it.
    Names names_;
    /// Likewise for the labels of loops.
    Names labels_;
};

} // namespace

Mention mentionOf(BodyChecker& checker, VariableId variable, SourceRange range) {
    return {.range = range, .origin = checker.body[variable].origin, .body = &checker.body, .variable = variable};
}

void guessMentions(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    if (!db.mentions.areKept && db.decls.isLibrary(checker.decl)) return;
    MentionGuesser(db, [&](NodeId name) {
        const Node& syntax = db[name];
        offerNames(checker, name, {});
        if (VariableId variable = checker.scopes.lookup(syntax.text)) return mentionOf(checker, variable, syntax.range);
        DeclId decl = db.names.lookup(checker.decl, syntax.text);
        return Mention{syntax.range, decl ? db[decl].range : SourceRange(), decl};
    }).visit(node);
}

void offerNames(BodyChecker& checker, NodeId name, TypeId expected) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    if (!db.mentions.isCursor(db[name].text)) return;
    Mentions::Offers& offers = db.mentions.offers;
    for (VariableId variable : checker.scopes.visible()) {
        // A variable that stands for a field, or for a variable of other code, does not have the real type.
        bool isBorrowed = body[variable].origin.begin != body[variable].range.begin;
        offers.variables[body[variable].name] = isBorrowed ? "" : checker.solver.show(body[variable].type);
    }
    if (expected && db.is(checker.solver.shallow(expected), DeclKind::Enum))
        for (DeclId variant : db[checker.shape(expected).decl].members) offers.decls[db[variant].name] = variant;
}

void offerMembers(BodyChecker& checker, TypeId type, ArrayRef<StringRef> names) {
    CompilerDB& db = checker.db;
    Mentions::Offers& offers = db.mentions.offers;
    const Type& info = db[type];
    if (info.kind == TypeKind::Tuple || info.kind == TypeKind::Record) {
        for (auto [index, field] : llvm::enumerate(info.args))
            offers.fields[info.names.empty() ? db.tree.strings().save(std::to_string(index)) : info.names[index]] =
                checker.solver.show(field);
    }
    auto offer = [&](DeclId member) {
        if (db.decls.isVisible(member, checker.decl)) offers.decls.try_emplace(db[member].name, member);
    };
    TypeId owner = db.is(type, LibraryItem::Running) ? info.args[0] : type;
    if (db.blueprints.isBlueprint(owner))
        llvm::for_each(db.blueprints.fieldsOf(db[owner].decl), offer);
    else if (info.kind == TypeKind::Nominal)
        llvm::for_each(db[info.decl].members, offer);
    for (StringRef name : names)
        for (Solver::Member member : checker.solver.findMembers(type, name, checker.decl)) offer(member.decl);
}

void offerRefinements(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    TypeId record = db.library.type(LibraryItem::MetaRecord);
    TypeId descriptor = db.meta.descriptorFor(checker.refinement.subject);
    for (StringRef name : db.names.visibleNames(checker.decl)) {
        DeclId typefn = db.names.lookup(checker.decl, name);
        if (!typefn || !db[typefn].modifiers.isTypefn) continue;
        const Type& signature = db[db.signatures.typeOf(typefn)];
        if (signature.hasError || signature.result() != record) continue;
        if ((descriptor && fitsSubject(checker, typefn, descriptor)) ||
            (db[checker.refinement.subject].isDataType() &&
             fitsSubject(checker, typefn, db.library.type(LibraryItem::TypeDescriptor))))
            db.mentions.offers.decls[name] = typefn;
    }
}

} // namespace jade
