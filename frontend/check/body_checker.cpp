// The parts of the `BodyChecker`, and the dispatch from each kind of syntax to the function that checks it.

#include "frontend/check/body_checker.h"

#include "frontend/check/blueprints/blueprint_state.h"
#include "frontend/check/blueprints/prechecks.h"
#include "frontend/check/forms/arena_blocks.h"
#include "frontend/check/forms/arrays.h"
#include "frontend/check/forms/assignment.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/defers.h"
#include "frontend/check/forms/effects.h"
#include "frontend/check/forms/indexing.h"
#include "frontend/check/forms/interpolation.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/forms/literals.h"
#include "frontend/check/forms/loops.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/forms/prompt.h"
#include "frontend/check/forms/returns.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/row_supplies.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/check/meta_code/descriptors.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/check/meta_code/refinements.h"
#include "frontend/check/meta_code/reflection.h"
#include "frontend/syntax/views.h"

namespace jade {

struct BodyChecker::Concerns {
    explicit Concerns(BodyChecker& checker)
        : scopes(checker), unknowns(checker), supplies(checker), prechecks(checker), prompt(checker), arenas(checker) {}

    Scopes scopes;
    Unknowns unknowns;
    RowSupplies supplies;
    MetaCodeState metaCode;
    RefinementState refinement;
    BlueprintState blueprints;
    Prechecks prechecks;
    PromptState prompt;
    ArenaBlocks arenas;
};

BodyChecker::BodyChecker(CompilerDB& db, DeclId decl, Body& body, TypeList specialisation)
    : concerns_(std::make_unique<Concerns>(*this)), db(db), types(db.types), decl(decl), body(body), solver(db, decl),
      scopes(concerns_->scopes), unknowns(concerns_->unknowns), supplies(concerns_->supplies),
      metaCode(concerns_->metaCode), refinement(concerns_->refinement), blueprints(concerns_->blueprints),
      prechecks(concerns_->prechecks), prompt(concerns_->prompt), arenas(concerns_->arenas) {
    solver.realArguments = std::move(specialisation);
}

BodyChecker::~BodyChecker() = default;

ExprId BodyChecker::check(NodeId node, TypeId expected) {
    if (ExprId descriptor = metaCode.isMetaFunction ? checkDescriptor(*this, node, expected) : ExprId())
        return descriptor;
    const Node& syntax = db[node];
    switch (syntax.kind) {
    case NodeKind::Error: return error(syntax.range);
    case NodeKind::Name:
    case NodeKind::Path: return checkName(*this, node, expected);
    case NodeKind::Literal: return checkLiteral(*this, node, false, syntax.range);
    case NodeKind::Interpolation: return checkInterpolation(*this, node);
    case NodeKind::Paren: return check(db.tree.as<ast::Paren>(node).inner, expected);
    case NodeKind::Tuple: return checkTuple(*this, node, expected);
    case NodeKind::List: return checkList(*this, node, expected);
    case NodeKind::Repeated: return checkRepeated(*this, node, expected);
    case NodeKind::Record: return checkRecord(*this, node, expected);
    case NodeKind::StructLiteral: return checkStructLiteral(*this, node, expected);
    case NodeKind::Member: return checkMember(*this, node, expected);
    case NodeKind::Call: return checkCall(*this, node, expected);
    case NodeKind::Bracket: return checkBracket(*this, node, expected);
    case NodeKind::Propagate: return checkPropagate(*this, node);
    case NodeKind::Unary: return checkUnary(*this, node, expected);
    case NodeKind::Binary: return checkBinary(*this, node, expected);
    case NodeKind::Cast: return checkCast(*this, node);
    case NodeKind::Assign: return checkAssignment(*this, node);
    case NodeKind::Lambda: return checkLambda(*this, node, expected);
    case NodeKind::Block: return checkBlock(*this, node, expected);
    case NodeKind::Binding: return checkBinding(*this, node);
    case NodeKind::Defer: return checkDefer(*this, node);
    case NodeKind::If: return checkIf(*this, node, expected);
    case NodeKind::While: return checkWhile(*this, node);
    case NodeKind::For: return checkFor(*this, node);
    case NodeKind::Match: return checkMatch(*this, node, expected);
    case NodeKind::Try: return checkTry(*this, node, expected);
    case NodeKind::With: return checkWith(*this, node, expected);
    case NodeKind::Meta: return checkMeta(*this, node, expected);
    case NodeKind::MetaMember: return checkMetaMember(*this, node);
    case NodeKind::MetaRecord: return checkMetaRecord(*this, node);
    case NodeKind::Throw: return checkThrow(*this, node);
    case NodeKind::Return: return checkReturn(*this, node);
    case NodeKind::Break:
    case NodeKind::Continue: return checkLoopJump(*this, node);
    default: break;
    }
    StringRef found = syntax.kind == NodeKind::Labeled ? "a label" : syntax.kind == NodeKind::Inout ? "`&`" : "a type";
    db.report(Diag::Expected, syntax.range, "a value", found);
    return error(syntax.range);
}

ExprId BodyChecker::coerce(ExprId value, TypeId expected) { return convertImplicitly(*this, value, expected); }

ExprId BodyChecker::statement(llvm::function_ref<ExprId()> check) { return unknowns.settleAfter(check); }

TypeId BodyChecker::currentResult() const { return db[body[scopes.function()].type].result(); }

ExprId BodyChecker::block(ArrayRef<ExprId> items, bool hasValue, SourceRange range) {
    if (hasValue)
        return body.add(typeOf(items.back()), range, BlockExpr{llvm::to_vector<2>(items.drop_back()), items.back()});
    bool diverges = llvm::any_of(items, [&](ExprId item) { return typeOf(item) == Types::Never; });
    return body.add(diverges ? Types::Never : Types::Unit, range, BlockExpr{llvm::to_vector<2>(items)});
}

ExprId BodyChecker::sequence(ArrayRef<ExprId> steps, SourceRange range) {
    return body.add(typeOf(steps.back()), range, SequenceExpr{llvm::to_vector<2>(steps.drop_back()), steps.back()});
}

std::string BodyChecker::quoted(SourceRange range) const {
    constexpr size_t Longest = 40;
    StringRef source = db.sources.text(range);
    return source.size() > Longest || source.contains('\n') ? "this" : fmt::format("`{}`", source);
}

} // namespace jade
