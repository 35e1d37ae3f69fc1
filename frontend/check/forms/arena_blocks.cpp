// The `with` that opens an arena. See arena_blocks.h.

#include "frontend/check/forms/arena_blocks.h"

#include "frontend/check/checks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {

ExprId ArenaBlocks::checkArenaBlock(NodeId node, SourceRange range, llvm::function_ref<ExprId()> checkCode) {
    Body& body = checker_.body;
    auto syntax = checker_.db.tree.as<ast::Arena>(node);
    ExprId region = checker_.statement([&] {
        return buildCall(checker_,
                         {checker_.db.library.item(LibraryItem::OpenRegion), {checker_.resolveType(syntax.role)}}, {},
                         syntax.range);
    });
    ArenaBlock block{.firstExpr = ExprId(body.exprs.size()), .firstVariable = VariableId(body.variables.size())};
    ExprId code = checkCode();
    block.arena = body.add(checker_.typeOf(code), range, ArenaExpr{region, code, checker_.scopes.function()});
    blocks_.push_back(block);
    return block.arena;
}

void ArenaBlocks::checkEdges() const {
    for (ArenaBlock block : blocks_) checkArena(checker_.db, checker_.body, block);
}

} // namespace jade
