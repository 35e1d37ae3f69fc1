// Follows a `Setting` backwards, from a use to where it was made: through variables, patterns, containers, lambdas and
// the program's own functions. Where the trail cannot be followed, nothing is found.
#pragma once

#include "frontend/check/body.h"

#include <map>
#include <set>

namespace jade {

bool isSetting(const CompilerDB& db, TypeId type);
bool isSecret(const CompilerDB& db, TypeId type);

/// The fields that lead from a value to a setting in it, the outermost last. Each is a struct's declaration, or none
/// for a tuple or record, and an index. Lists, maps and enums take no step. The empty path stands for any setting.
using SettingPath = std::vector<std::pair<DeclId, uint32_t>>;

struct SettingOrigin {
    /// If the setting is in a parameter of the body's function, at `path`. Otherwise `Setting.of` has made it.
    std::optional<uint32_t> parameter;
    SettingPath path;
    /// It has been put into a blueprint on the way, and that has not been started.
    bool isInBlueprint = false;
    /// `Secret.of` has made it. A secret is followed just as a setting is.
    bool isSecret = false;

    auto operator<=>(const SettingOrigin&) const = default;
};

using SettingOrigins = std::set<SettingOrigin>;

/// The checked code that a call or an evaluation runs, if it is the program's or the default of a field.
const Body* codeRunBy(CompilerDB& db, const Instance& callee);

/// Answers questions about any number of bodies, and remembers the answers.
class SettingTracer {
public:
    explicit SettingTracer(CompilerDB& db) : db_(db) {}

    /// Where the setting at `path` in the value of the expression may come from.
    SettingOrigins originsOf(const Body& body, ExprId id, const SettingPath& path);
    /// Whether a value of this type can have a setting in it.
    bool holdsSetting(TypeId type);
    /// The expression that has this one as an operand. The code of a lambda has none.
    ExprId parentOf(const Body& body, ExprId id);

private:
    SettingOrigins trace(const Body& body, ExprId id, SettingPath path);
    SettingOrigins traceVariable(const Body& body, ExprId use, const SettingPath& path);
    SettingOrigins traceParameter(const Body& body, VariableId variable, const SettingPath& path);
    SettingOrigins traceAggregate(const Body& body, const Expr& expr, SettingPath path);
    SettingOrigins traceCall(const Body& body, const Expr& call, const SettingPath& path);
    SettingOrigins traceResult(const Body& body, LambdaId lambda, const SettingPath& path);
    SettingOrigins traceAll(const Body& body, ArrayRef<ExprId> values, const SettingPath& path);
    ExprId lastOverwrite(const Body& body, ExprId use, const SettingPath& path);

    CompilerDB& db_;
    std::map<std::tuple<const Body*, ExprId, SettingPath>, SettingOrigins> known_;
    std::map<const Body*, std::vector<ExprId>> parents_;
    std::map<TypeId, bool> holders_;
    int depth_ = 0;
};

} // namespace jade
