// What encloses the code that is being checked. See scopes.h.

#include "frontend/check/inference/scopes.h"

#include "frontend/base/limits.h"
#include "frontend/check/blueprints/blueprint_state.h"
#include "frontend/check/blueprints/slots.h"
#include "frontend/check/forms/prompt.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/meta_code/meta_control.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {

VariableId Scopes::declare(StringRef name, TypeId type, SourceRange range, VariableKind kind) {
    CompilerDB& db = checker_.db;
    if (db[checker_.solver.resolve(type)].isTooLarge()) {
        if (!db[checker_.solver.resolve(type)].hasError)
            db.report(Diag::TypeTooLarge, range, limits::TypeWeight, limits::TypeDepth);
        type = Types::Error;
    }
    VariableId id = checker_.body.variables.add(
        {.name = name, .type = type, .range = range, .kind = kind, .owner = function_, .isUsed = name.empty()});
    if (!name.empty() && name != "_") names_.bind(name, id);
    if (db.mentions.areKept && !name.empty() && db.sources.text(range) == name)
        db.mentions.add(mentionOf(checker_, id, range));
    return id;
}

ExprId Scopes::use(VariableId variable, SourceRange range) {
    Body& body = checker_.body;
    Variable& info = body[variable];
    info.isUsed = true;

    // Some names only look like variables.
    if (VariableId instance = checker_.blueprints.instanceOfSibling.lookup(variable))
        return checkRunningMember(checker_, use(instance, range), info.name, range);
    if (checker_.prompt.standsForKept(variable)) return checker_.prompt.useAsConstant(variable, range);
    if (checker_.metaCode.values.contains(variable)) return useCompileTimeName(checker_, variable, range);

    for (LambdaId lambda = function_; lambda != info.owner; lambda = body[lambda].parent) {
        if (!llvm::is_contained(body[lambda].captures, variable)) body[lambda].captures.push_back(variable);
        info.isCell = info.kind == VariableKind::Var;
    }
    return body.add(info.type, range, VariableExpr{variable});
}

void Scopes::withinFunction(LambdaId function, llvm::function_ref<void()> check) {
    llvm::SaveAndRestore inFunction(function_, function);
    llvm::SaveAndRestore<Loop*> outsideLoops(loop_, nullptr);
    Block scope(*this);
    check();
}

ExprId Scopes::withinLoop(Loop& loop, llvm::function_ref<ExprId()> check) {
    loop.outer = loop_;
    llvm::SaveAndRestore<Loop*> inLoop(loop_, &loop);
    return check();
}

} // namespace jade
