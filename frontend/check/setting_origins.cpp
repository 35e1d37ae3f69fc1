// Follows a `Setting` backwards, from a use to where it was made.
#include "frontend/check/setting_origins.h"

#include "frontend/check/blueprint_values.h"

#include <llvm/ADT/SetVector.h>

namespace jade {
namespace {

/// Whether the function is one of the library's on lists, maps, options and the like. Those pass a setting on unread.
bool isContainerFunction(const CompilerDB& db, DeclId function) {
    return llvm::is_contained<StringRef>(
        {"jade::core", "jdl::lists", "jdl::maps", "jdl::options", "jdl::queries", "jdl::sorting"},
        db[db[function].module].name);
}

/// Adds the step into a field of a value of this type.
void stepInto(const CompilerDB& db, TypeId owner, uint32_t field, SettingPath& path) {
    if (db[owner].kind == TypeKind::Tuple || db[owner].kind == TypeKind::Record) path.emplace_back(DeclId(), field);
    if (db.is(owner, DeclKind::Struct)) path.emplace_back(db[owner].decl, field);
}

/// The path from a pattern's subject to the setting at `path` in one of its variables, if it binds that.
std::optional<SettingPath> pathThrough(const CompilerDB& db, const Body& body, PatternId id, VariableId variable,
                                       const SettingPath& path) {
    const Pattern& pattern = body[id];
    if (pattern.is<BindPattern>() && pattern.as<BindPattern>().variable == variable) return path;
    for (auto [index, part] : llvm::enumerate(pattern.parts())) {
        auto found = pathThrough(db, body, part, variable, path);
        if (found && pattern.is<FieldsPattern>()) stepInto(db, pattern.type, index, *found);
        if (found) return found;
    }
    return std::nullopt;
}

/// If `place` is the variable or a part of it that holds the setting at `path`: the rest of the path, within the place.
std::optional<SettingPath> pathWithin(const CompilerDB& db, const Body& body, ExprId place, VariableId variable,
                                      SettingPath path) {
    SettingPath steps;
    for (; body[place].isStep(); place = body[place].base())
        if (const auto* field = body[place].tryAs<FieldExpr>())
            stepInto(db, body[field->base].type, field->field, steps);
    if (body.variableOf(place) != variable) return std::nullopt;
    for (; !steps.empty() && !path.empty(); steps.pop_back(), path.pop_back())
        if (steps.back() != path.back()) return std::nullopt;
    return path;
}

/// The lambda that an argument is, if it is one.
LambdaId lambdaGivenAs(const Body& body, ExprId argument) {
    if (const auto* widen = body[argument].tryAs<WidenExpr>()) argument = body.as<BindExpr>(widen->binding).value;
    const auto* closure = body[argument].tryAs<LambdaExpr>();
    return closure ? closure->lambda : LambdaId();
}

/// Whether a call can put its further arguments into its first one, as `push` does.
bool mayStoreInReceiver(CompilerDB& db, const Expr& expr) {
    const auto* call = expr.tryAs<CallExpr>();
    return call && call->arguments.size() > 1 && isContainerFunction(db, call->callee.decl) &&
           db.types.isInout(db[db.signatures.typeOf(call->callee.decl)].args[0]);
}

} // namespace

bool isSetting(const CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Nominal && isLibraryDecl(db, db[type].decl, SettingsModule, "Setting");
}

bool isSecret(const CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Nominal && isLibraryDecl(db, db[type].decl, SettingsModule, "Secret");
}

const Body* codeRunBy(CompilerDB& db, const Instance& callee) {
    DeclId decl = callee.decl;
    DeclKind kind = db[decl].kind;
    if (kind == DeclKind::Thunk || (db.decls.isLibrary(decl) && kind != DeclKind::Field)) return nullptr;
    if (kind == DeclKind::Function && db[db[decl].parent].isInterface()) {
        auto isOpen = [&](TypeId arg) {
            return db[arg].hasParams || db[arg].hasComputed || db[arg].kind == TypeKind::Dyn;
        };
        if (db[db[decl].parent].kind == DeclKind::Service || llvm::any_of(callee.args, isOpen)) return nullptr;
        decl = db.provides.implementationOf(callee).decl;
    }
    if (!decl || !db.decls.definitionOf(decl)) return nullptr;
    const Body& code = db.bodies.of(decl);
    return code.isSound ? &code : nullptr;
}

bool SettingTracer::holdsSetting(TypeId type) {
    if (db_[type].isScalar()) return false;
    auto [entry, isNew] = holders_.try_emplace(type, false);
    // A generic type may hold ever larger ones.
    constexpr size_t MostTypes = 256;
    llvm::SmallSetVector<uint32_t, 16> seen;
    if (isNew) seen.insert(type.index);
    for (size_t next = 0; next < std::min(seen.size(), MostTypes); ++next) {
        TypeId held(seen[next]);
        if (isSetting(db_, held) || isSecret(db_, held)) return entry->second = true;
        if (db_[held].kind == TypeKind::Function) continue;
        auto add = [&](ArrayRef<TypeId> parts) {
            for (TypeId part : parts) seen.insert(part.index);
        };
        add(db_[held].args);
        DeclId decl = db_[held].kind == TypeKind::Nominal ? db_[held].decl : DeclId();
        if (!decl || !db_[decl].isDataType() || (db_.decls.isLibrary(decl) && !db_.blueprints.isBlueprint(held)))
            continue;
        size_t variants = db_[decl].kind == DeclKind::Enum ? db_[decl].members.size() : 1;
        for (size_t variant = 0; variant < variants; ++variant) add(db_.signatures.fieldTypes(held, variant));
    }
    return entry->second;
}

ExprId SettingTracer::parentOf(const Body& body, ExprId id) {
    auto [entry, isNew] = parents_.try_emplace(&body, body.exprs.size());
    for (uint32_t index = 0; isNew && index < body.exprs.size(); ++index)
        for (ExprId operand : body[ExprId(index)].operands()) entry->second[operand.index] = ExprId(index);
    return entry->second[id.index];
}

SettingOrigins SettingTracer::originsOf(const Body& body, ExprId id, const SettingPath& path) {
    // A loop can lead ever deeper into a recursive type.
    constexpr int Deepest = 256;
    constexpr size_t LongestPath = 8;
    if (!id || depth_ > Deepest || path.size() > LongestPath) return {};
    // While it is being worked out, the answer is empty, which ends a cycle.
    auto [entry, isNew] = known_.try_emplace({&body, id, path});
    if (!isNew) return entry->second;
    ++depth_;
    entry->second = trace(body, id, path);
    --depth_;
    return entry->second;
}

SettingOrigins SettingTracer::traceAll(const Body& body, ArrayRef<ExprId> values, const SettingPath& path) {
    SettingOrigins origins;
    for (ExprId value : values) origins.merge(originsOf(body, value, path));
    return origins;
}

SettingOrigins SettingTracer::trace(const Body& body, ExprId id, SettingPath path) {
    const Expr& expr = body[id];
    if (!db_[expr.type].hasParams && !holdsSetting(expr.type)) return {};
    switch (expr.kind()) {
    case ExprKind::Variable: return traceVariable(body, id, path);
    case ExprKind::Call:
    case ExprKind::Evaluate: return traceCall(body, expr, path);
    case ExprKind::Field:
        stepInto(db_, body[expr.base()].type, expr.as<FieldExpr>().field, path);
        return originsOf(body, expr.base(), path);
    case ExprKind::Element:
    case ExprKind::Subscript: return originsOf(body, expr.base(), path);
    case ExprKind::List: return traceAll(body, expr.as<ListExpr>().items, path);
    case ExprKind::Aggregate: return traceAggregate(body, expr, std::move(path));
    default: return traceAll(body, expr.resultOperands(), path);
    }
}

/// If the path leads into one field of the new value, only that field is followed. Otherwise all are.
SettingOrigins SettingTracer::traceAggregate(const Body& body, const Expr& expr, SettingPath path) {
    SettingPath step;
    stepInto(db_, expr.type, path.empty() ? 0 : path.back().second, step);
    if (step.empty() || path.empty() || step.back() != path.back()) return traceAll(body, expr.operands(), path);
    path.pop_back();
    SettingOrigins origins;
    for (SettingOrigin origin : originsOf(body, valueInSlot(expr.arguments(), step.back().second), path)) {
        origin.isInBlueprint |= db_.blueprints.isBlueprint(expr.type);
        origins.insert(std::move(origin));
    }
    return origins;
}

/// The last assignment that surely replaces the setting before the variable is used. What came before does not count.
ExprId SettingTracer::lastOverwrite(const Body& body, ExprId use, const SettingPath& path) {
    for (ExprId inner = use, outer; (outer = parentOf(body, inner)); inner = outer) {
        const auto* block = body[outer].tryAs<BlockExpr>();
        if (!block) continue;
        auto earlier = ArrayRef(block->statements).take_until([&](ExprId step) { return step == inner; });
        for (ExprId step : llvm::reverse(earlier)) {
            while (const auto* sequence = body[step].tryAs<SequenceExpr>()) step = sequence->value;
            if (!body[step].is<AssignExpr>()) continue;
            ExprId place = body.as<AssignExpr>(step).place;
            bool leavesOthers = path.empty() && body[place].isStep();
            if (!leavesOthers && pathWithin(db_, body, place, body.variableOf(use), path)) return step;
        }
    }
    return {};
}

SettingOrigins SettingTracer::traceVariable(const Body& body, ExprId use, const SettingPath& path) {
    VariableId variable = body.variableOf(use);
    ExprId overwrite = lastOverwrite(body, use, path);
    SettingOrigins origins = overwrite ? SettingOrigins() : traceParameter(body, variable, path);
    for (uint32_t index = overwrite ? overwrite.index : 0; index < body.exprs.size(); ++index) {
        const Expr& expr = body[ExprId(index)];
        if (auto bound = expr.pattern() ? pathThrough(db_, body, expr.pattern(), variable, path) : std::nullopt) {
            // The value that a pattern is matched against is the first operand. A `catch` has none.
            ExprId binder = expr.is<ArmExpr>() ? parentOf(body, ExprId(index)) : ExprId(index);
            if (binder && !expr.is<CatchExpr>())
                origins.merge(originsOf(body, body[binder].operands().front(), *bound));
        }
        if (!expr.is<AssignExpr>() && !mayStoreInReceiver(db_, expr)) continue;
        // Both put their further operands into the place that is their first.
        auto operands = expr.operands();
        if (auto rest = pathWithin(db_, body, operands.front(), variable, path))
            origins.merge(traceAll(body, ArrayRef(operands).drop_front(), *rest));
    }
    return origins;
}

/// A lambda gets its arguments from the container function that it is given to, or from a call of its own.
SettingOrigins SettingTracer::traceParameter(const Body& body, VariableId variable, const SettingPath& path) {
    LambdaId owner = body[variable].owner;
    const auto* found = llvm::find(body[owner].parameters, variable);
    if (found == body[owner].parameters.end()) return {};
    auto position = static_cast<uint32_t>(found - body[owner].parameters.begin());
    if (owner == Body::Outermost) return {{.parameter = position, .path = path}};

    auto isOwner = [&](ExprId argument) { return lambdaGivenAs(body, argument) == owner; };
    auto namesOwner = [&](ExprId function) {
        VariableId name = body.variableOf(function);
        return name && llvm::any_of(body.exprs, [&](const Expr& expr) {
                   const auto* binding = expr.tryAs<BindExpr>();
                   const auto* bound = binding ? body[binding->pattern].tryAs<BindPattern>() : nullptr;
                   return bound && bound->variable == name && isOwner(binding->value);
               });
    };
    SettingOrigins origins;
    for (const Expr& expr : body.exprs) {
        const auto* named = expr.tryAs<CallExpr>();
        if (named && isContainerFunction(db_, named->callee.decl) && llvm::any_of(expr.operands(), isOwner))
            origins.merge(traceAll(body, expr.operands(), path));
        const auto* indirect = expr.tryAs<CallValueExpr>();
        if (indirect && position < indirect->arguments.size() && namesOwner(indirect->function))
            origins.merge(originsOf(body, indirect->arguments[position].value, path));
    }
    return origins;
}

SettingOrigins SettingTracer::traceResult(const Body& body, LambdaId lambda, const SettingPath& path) {
    SettingOrigins origins = originsOf(body, body[lambda].code, path);
    for (const Expr& expr : body.exprs)
        if (const auto* exit = expr.tryAs<ReturnExpr>(); exit && exit->function == lambda)
            origins.merge(originsOf(body, exit->value, path));
    return origins;
}

SettingOrigins SettingTracer::traceCall(const Body& body, const Expr& call, const SettingPath& path) {
    DeclId callee = call.instance()->decl;
    if (isLibraryDecl(db_, callee, SettingsModule, "of") || isLibraryDecl(db_, callee, SettingsModule, "writtenIn"))
        return {SettingOrigin{.isSecret = isSecret(db_, call.type)}};
    if (isContainerFunction(db_, callee)) {
        // The function that `map` or the like is given decides what comes out. It may start a blueprint.
        for (ExprId argument : call.operands()) {
            const Type& type = db_[body[argument].type];
            if (type.kind != TypeKind::Function || !holdsSetting(type.result())) continue;
            LambdaId lambda = lambdaGivenAs(body, argument);
            return lambda ? traceResult(body, lambda, path) : SettingOrigins();
        }
        return traceAll(body, call.operands(), path);
    }
    const Body* code = codeRunBy(db_, *call.instance());
    SettingOrigins origins;
    for (const SettingOrigin& inner : code ? traceResult(*code, Body::Outermost, path) : SettingOrigins()) {
        if (!inner.parameter) origins.insert(inner);
        ExprId argument = inner.parameter ? valueInSlot(call.arguments(), *inner.parameter) : ExprId();
        for (SettingOrigin outer : originsOf(body, argument, inner.path)) {
            outer.isInBlueprint |= inner.isInBlueprint;
            origins.insert(std::move(outer));
        }
    }
    return origins;
}

} // namespace jade
