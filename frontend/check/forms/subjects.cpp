// The subject of a `match`, a test or a `for`. See subjects.h.

#include "frontend/check/forms/subjects.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/forms/mutation.h"
#include "frontend/check/forms/write_backs.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Decides for each variable of a pattern on `&place` whether it may be changed. A pattern may change no more than an
/// assignment to a field, or of a whole new variant, could.
class BindingLender {
public:
    BindingLender(BodyChecker& checker, ExprId place) : checker_(checker), db_(checker.db), place_(place) {}

    /// What lies on the way from the subject to a part of the pattern.
    struct Path {
        /// Empty if the part may be changed.
        StringRef readOnlyBecause;
        bool isInAlternative = false;
        /// The way leads through an alternative, and then through a `var` field of a shared object.
        bool isLockedByAlternative = false;
    };

    void visit(PatternId id, Path path) {
        const Pattern& pattern = checker_.body[id];
        if (const auto* name = pattern.tryAs<BindPattern>()) return bind(name->variable, pattern.range, path);
        for (auto [position, part] : llvm::enumerate(pattern.parts())) visit(part, stepInto(pattern, position, path));
    }

private:
    void bind(VariableId id, SourceRange range, Path path) {
        Variable& variable = checker_.body[id];
        // Each alternative locks other fields, and the code after them could not know which to unlock.
        if (path.isLockedByAlternative)
            db_.report(Diag::SharedInAlternative, range, variable.name)
                .fix("give each alternative an arm of its own")
                .fix("or bind the whole object, and change the field through it");
        if (variable.readOnlyBecause.empty()) variable.readOnlyBecause = path.readOnlyBecause;
        variable.kind = variable.readOnlyBecause.empty() ? VariableKind::InoutParameter : VariableKind::Val;
        variable.subject = place_;
    }

    Path stepInto(const Pattern& pattern, size_t position, Path path) {
        if (pattern.is<AlternativesPattern>()) {
            path.isInAlternative = true;
            return path;
        }
        if (const auto* list = pattern.tryAs<ListPattern>()) {
            if (list->rest == position) path.readOnlyBecause = "the name after `..` is a list of its own";
            return path;
        }
        TypeId owner = checker_.solver.exposed(pattern.type);
        if (db_[owner].kind != TypeKind::Nominal) return path;

        if (std::string reason = whyReadOnly(owner, pattern.variant(), position); !reason.empty()) {
            path.readOnlyBecause = db_.tree.strings().save(reason);
        } else if (db_.policies.of(owner).isShared) {
            // A `var` field of a shared object may be changed through any name of the object.
            path.readOnlyBecause = {};
            path.isLockedByAlternative |= path.isInAlternative;
        }
        return path;
    }

    /// Why a field of a struct, a newtype or a variant may not be changed even if its owner may. Empty if it may.
    std::string whyReadOnly(TypeId owner, uint32_t variant, size_t position) {
        DeclId type = db_[owner].decl;
        StringRef name = db_[type].name;
        if (db_.blueprints.isBlueprint(owner)) return "a pattern does not set the fields of a blueprint";

        DeclId field = db_[db_.is(owner, DeclKind::Enum) ? db_[type].members[variant] : type].members[position];
        if (db_.is(owner, DeclKind::Struct))
            return db_[field].modifiers.isVar
                       ? ""
                       : fmt::format("the field `{}` of `{}` is not marked `var`", db_[field].name, name);

        const Policies& policies = db_.policies.of(owner);
        if (policies.isShared) return fmt::format("a `{}` is a shared object, and has no `var` fields", name);
        bool mayBuild = db_.decls.isInSameModule(type, checker_.decl) ||
                        (!policies.isFactory && db_.decls.isVisible(field, checker_.decl));
        return mayBuild ? "" : fmt::format("only `{}` may make a `{}`", db_[db_[type].module].name, name);
    }

    BodyChecker& checker_;
    CompilerDB& db_;
    ExprId place_;
};

} // namespace

Subject checkSubject(BodyChecker& checker, NodeId node) {
    auto lent = checker.db.tree.tryAs<ast::Inout>(node);
    return lent ? lendPlace(checker, checker.check(lent->inner)) : Subject{checker.check(node)};
}

Subject lendPlace(BodyChecker& checker, ExprId place) {
    checker.body.lendsPlaces = true;
    refuseStoredItem(checker, place);
    return {makeMutable(checker, place, checker.body[place].range), true};
}

void bindToSubject(BodyChecker& checker, PatternId pattern, Subject subject) {
    Body& body = checker.body;
    if (subject.isInout) return BindingLender(checker, subject.value).visit(pattern, {});
    if (body.variableOf(body.rootOf(subject.value)))
        body.forEachBinding(pattern, [&](VariableId variable) { body[variable].subject = subject.value; });
}

ExprId withSubjectMarked(BodyChecker& checker, Subject subject, ExprId code) {
    if (!subject.isInout || checker.db.decls.isLibrary(checker.decl)) return code;
    return withChangesMarked(checker.db, checker.body, checker.solver, subject.value, code);
}

} // namespace jade
