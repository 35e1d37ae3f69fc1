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
    if (pattern.kind == PatternKind::Bind && pattern.variable == variable) return path;
    for (auto [index, part] : llvm::enumerate(pattern.parts)) {
        auto found = pathThrough(db, body, part, variable, path);
        if (found && pattern.kind == PatternKind::Fields) stepInto(db, pattern.type, index, *found);
        if (found) return found;
    }
    return std::nullopt;
}

/// If `place` is the variable or a part of it that holds the setting at `path`: the rest of the path, within the place.
std::optional<SettingPath> pathWithin(const CompilerDB& db, const Body& body, ExprId place, VariableId variable,
                                      SettingPath path) {
    SettingPath steps;
    for (; Body::isStep(body[place].kind); place = body[place].operands[0])
        if (body[place].kind == ExprKind::Field)
            stepInto(db, body[body[place].operands[0]].type, body[place].index, steps);
    if (body[place].kind != ExprKind::Variable || body[place].variable != variable) return std::nullopt;
    for (; !steps.empty() && !path.empty(); steps.pop_back(), path.pop_back())
        if (steps.back() != path.back()) return std::nullopt;
    return path;
}

/// The lambda that an argument is, if it is one.
LambdaId lambdaGivenAs(const Body& body, ExprId argument) {
    if (body[argument].kind == ExprKind::Widen) argument = body[body[argument].operands[0]].operands[0];
    return body[argument].kind == ExprKind::Lambda ? body[argument].lambda : LambdaId();
}

} // namespace

bool isSetting(const CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Nominal && isLibraryDecl(db, db[type].decl, SettingsModule, "Setting");
}

bool isSecret(const CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Nominal && isLibraryDecl(db, db[type].decl, SettingsModule, "Secret");
}

const Body* codeRunBy(CompilerDB& db, const Expr& call) {
    DeclId decl = call.instance.decl;
    DeclKind kind = db[decl].kind;
    if (kind == DeclKind::Thunk || (db.decls.isLibrary(decl) && kind != DeclKind::Field)) return nullptr;
    if (kind == DeclKind::Function && db[db[decl].parent].isInterface()) {
        auto isOpen = [&](TypeId arg) {
            return db[arg].hasParams || db[arg].hasComputed || db[arg].kind == TypeKind::Dyn;
        };
        if (db[db[decl].parent].kind == DeclKind::Service || llvm::any_of(call.instance.args, isOpen)) return nullptr;
        decl = db.provides.implementationOf(call.instance).decl;
    }
    if (!decl || !db.decls.definitionOf(decl)) return nullptr;
    const Body& code = db.bodies.of(decl);
    return code.isSound ? &code : nullptr;
}

ExprId argumentFor(const Expr& call, uint32_t parameter) {
    for (auto [argument, slot] : llvm::zip(call.operands, call.slots))
        if (slot == parameter) return argument;
    return {};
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
        for (ExprId operand : body[ExprId(index)].operands)
            if (operand) entry->second[operand.index] = ExprId(index);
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
    ArrayRef<ExprId> operands = expr.operands;
    switch (expr.kind) {
    case ExprKind::Variable: return traceVariable(body, id, path);
    case ExprKind::Call:
    case ExprKind::Evaluate: return traceCall(body, expr, path);
    case ExprKind::Field:
        stepInto(db_, body[operands[0]].type, expr.index, path);
        return originsOf(body, operands[0], path);
    case ExprKind::Element:
    case ExprKind::Subscript:
    case ExprKind::Arm:
    case ExprKind::Catch: return originsOf(body, operands[0], path);
    case ExprKind::Block: return expr.hasValue ? originsOf(body, operands.back(), path) : SettingOrigins();
    case ExprKind::Sequence:
    case ExprKind::Handle:
    case ExprKind::Scope: return originsOf(body, operands.back(), path);
    case ExprKind::Match: return traceAll(body, operands.drop_front(), path);
    case ExprKind::List:
    case ExprKind::If:
    case ExprKind::Try: return traceAll(body, operands, path);
    case ExprKind::Aggregate: {
        SettingPath own;
        stepInto(db_, expr.type, path.empty() ? 0 : path.back().second, own);
        if (own.empty() || path.empty() || own.back() != path.back()) return traceAll(body, operands, path);
        path.pop_back();
        SettingOrigins origins;
        for (SettingOrigin origin : originsOf(body, argumentFor(expr, own.back().second), path)) {
            origin.isInBlueprint |= db_.blueprints.isBlueprint(expr.type);
            origins.insert(std::move(origin));
        }
        return origins;
    }
    default: return {};
    }
}

/// The last assignment that surely replaces the setting before the variable is used. What came before does not count.
ExprId SettingTracer::lastOverwrite(const Body& body, ExprId use, const SettingPath& path) {
    for (ExprId inner = use, outer; (outer = parentOf(body, inner)); inner = outer) {
        if (body[outer].kind != ExprKind::Block) continue;
        auto earlier = ArrayRef(body[outer].operands).take_until([&](ExprId step) { return step == inner; });
        for (ExprId step : llvm::reverse(earlier)) {
            while (body[step].kind == ExprKind::Sequence) step = body[step].operands.back();
            if (body[step].kind != ExprKind::Assign) continue;
            ExprId place = body[step].operands[0];
            bool leavesOthers = path.empty() && Body::isStep(body[place].kind);
            if (!leavesOthers && pathWithin(db_, body, place, body[use].variable, path)) return step;
        }
    }
    return {};
}

SettingOrigins SettingTracer::traceVariable(const Body& body, ExprId use, const SettingPath& path) {
    VariableId variable = body[use].variable;
    ExprId overwrite = lastOverwrite(body, use, path);
    SettingOrigins origins = overwrite ? SettingOrigins() : traceParameter(body, variable, path);
    for (uint32_t index = overwrite ? overwrite.index : 0; index < body.exprs.size(); ++index) {
        const Expr& expr = body[ExprId(index)];
        if (auto bound = expr.pattern ? pathThrough(db_, body, expr.pattern, variable, path) : std::nullopt) {
            ExprId binder = expr.kind == ExprKind::Arm ? parentOf(body, ExprId(index)) : ExprId(index);
            if (binder && expr.kind != ExprKind::Catch)
                origins.merge(originsOf(body, body[binder].operands[0], *bound));
        }
        // Such as `push`.
        bool mayStore = expr.kind == ExprKind::Call && expr.operands.size() > 1 &&
                        isContainerFunction(db_, expr.instance.decl) &&
                        db_.types.isInout(db_[db_.signatures.typeOf(expr.instance.decl)].args[0]);
        if (expr.kind != ExprKind::Assign && !mayStore) continue;
        if (auto rest = pathWithin(db_, body, expr.operands[0], variable, path))
            origins.merge(traceAll(body, ArrayRef(expr.operands).drop_front(), *rest));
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
    auto namesOwner = [&](const Expr& function) {
        return function.kind == ExprKind::Variable && llvm::any_of(body.exprs, [&](const Expr& binding) {
                   return binding.kind == ExprKind::Bind && isOwner(binding.operands[0]) &&
                          body[binding.pattern].variable == function.variable;
               });
    };
    SettingOrigins origins;
    for (const Expr& call : body.exprs) {
        if (call.kind == ExprKind::Call && isContainerFunction(db_, call.instance.decl) &&
            llvm::any_of(call.operands, isOwner))
            origins.merge(traceAll(body, call.operands, path));
        if (call.kind == ExprKind::CallValue && position + 1 < call.operands.size() &&
            namesOwner(body[call.operands[0]]))
            origins.merge(originsOf(body, call.operands[position + 1], path));
    }
    return origins;
}

SettingOrigins SettingTracer::traceResult(const Body& body, LambdaId lambda, const SettingPath& path) {
    SettingOrigins origins = originsOf(body, body[lambda].code, path);
    for (const Expr& expr : body.exprs)
        if (expr.kind == ExprKind::Return && expr.lambda == lambda) origins.merge(traceAll(body, expr.operands, path));
    return origins;
}

SettingOrigins SettingTracer::traceCall(const Body& body, const Expr& call, const SettingPath& path) {
    DeclId callee = call.instance.decl;
    if (isLibraryDecl(db_, callee, SettingsModule, "of") || isLibraryDecl(db_, callee, SettingsModule, "writtenIn"))
        return {SettingOrigin{.isSecret = isSecret(db_, call.type)}};
    if (isContainerFunction(db_, callee)) {
        // The function that `map` or the like is given decides what comes out. It may start a blueprint.
        for (ExprId argument : call.operands) {
            const Type& type = db_[body[argument].type];
            if (type.kind != TypeKind::Function || !holdsSetting(type.result())) continue;
            LambdaId lambda = lambdaGivenAs(body, argument);
            return lambda ? traceResult(body, lambda, path) : SettingOrigins();
        }
        return traceAll(body, call.operands, path);
    }
    const Body* code = codeRunBy(db_, call);
    SettingOrigins origins;
    for (const SettingOrigin& inner : code ? traceResult(*code, Body::Outermost, path) : SettingOrigins()) {
        if (!inner.parameter) origins.insert(inner);
        ExprId argument = inner.parameter ? argumentFor(call, *inner.parameter) : ExprId();
        for (SettingOrigin outer : originsOf(body, argument, inner.path)) {
            outer.isInBlueprint |= inner.isInBlueprint;
            origins.insert(std::move(outer));
        }
    }
    return origins;
}

} // namespace jade
