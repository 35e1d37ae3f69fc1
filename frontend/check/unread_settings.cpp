// Finds code that would silently get the default of a `Setting`.
//
// A setting is read when the blueprint that holds it starts. One in a constant or a variable is never read:
//
//     val Url: Setting[str] = Setting.of("DB_URL", "sqlite:dev.db")
//     type Main : blueprint { db: DbPoolSpec { connection: Url.value } }     // always "sqlite:dev.db"
#include "frontend/check/blueprint_values.h"
#include "frontend/check/setting_origins.h"

namespace jade {
namespace {

/// What code does with a setting, from the most harmless on.
enum class SettingUse : uint8_t {
    /// It prints the value, or asserts something of it. That may be the default in a blueprint that has not started.
    Looks,
    /// It puts the setting where the start of a blueprint does not find it.
    Hides,
    Computes,
};

struct UsedSetting {
    SourceRange range;
    SettingUse use;
    SettingOrigin origin;
};

class SettingUses {
public:
    SettingUses(CompilerDB& db, const Body& checked) : db_(db), checked_(checked), tracer_(db) {}

    /// The uses of settings in the body itself, and in the functions that it hands a setting to.
    const std::vector<UsedSetting>& in(const Body& body) {
        auto [entry, isNew] = known_.try_emplace(&body);
        if (!isNew) return entry->second;
        std::vector<UsedSetting> uses;
        for (uint32_t index = 0; index < body.exprs.size(); ++index) collect(body, ExprId(index), uses);
        // Repeats would multiply along a chain of calls.
        auto key = [](const UsedSetting& one) { return std::tie(one.range.begin, one.use, one.origin); };
        std::ranges::sort(uses, {}, key);
        uses.erase(std::ranges::unique(uses, {}, key).begin(), uses.end());
        return entry->second = std::move(uses);
    }

private:
    /// The value that an expression may use as a setting: the base of a field, the value that goes into a `dyn`, or the
    /// first argument of a call.
    static ExprId subjectOf(const Expr& expr) {
        if (const auto* field = expr.tryAs<FieldExpr>()) return field->base;
        if (const auto* conversion = expr.tryAs<ToDynExpr>()) return conversion->value;
        const auto* call = expr.tryAs<CallExpr>();
        return call && !call->arguments.empty() ? call->arguments.front().value : ExprId();
    }

    /// The function that an expression calls. Absent unless it is a call by name.
    static DeclId calleeOf(const Expr& expr) {
        return expr.is<CallExpr>() ? expr.as<CallExpr>().callee.decl : DeclId();
    }

    void collect(const Body& body, ExprId id, std::vector<UsedSetting>& uses) {
        const Expr& expr = body[id];
        ExprId subject = subjectOf(expr);
        if (!subject) return;
        auto add = [&](ExprId value, const SettingPath& path, SettingUse use, SourceRange range) {
            for (const SettingOrigin& origin : tracer_.originsOf(body, value, path))
                uses.push_back({range, use, origin});
        };
        if (takesValue(expr, body[subject].type)) {
            add(subject, {}, isLookedAt(body, id) ? SettingUse::Looks : SettingUse::Computes, expr.range);
        } else if (hidesOperand(expr) || revealsCapturedSecret(body, expr)) {
            add(subject, {}, SettingUse::Hides, body[subject].range);
        } else if (const Body* callee = calleeGivenSetting(body, expr)) {
            for (const UsedSetting& inner : in(*callee)) {
                ExprId argument =
                    inner.origin.parameter ? valueInSlot(expr.arguments(), *inner.origin.parameter) : ExprId();
                if (argument) add(argument, inner.origin.path, inner.use, body[argument].range);
            }
        }
    }

    /// If the expression hands a setting to a function of the program: that function's code.
    const Body* calleeGivenSetting(const Body& body, const Expr& call) {
        if (!calleeOf(call) || db_.decls.isLibrary(calleeOf(call))) return nullptr;
        auto isHolder = [&](ExprId argument) {
            if (!tracer_.holdsSetting(body[argument].type)) return false;
            // What the checked body only hands on from its parameters is followed when its callers are checked.
            auto isMade = [](const SettingOrigin& origin) { return !origin.parameter; };
            return &body != &checked_ || llvm::any_of(tracer_.originsOf(body, argument, {}), isMade);
        };
        return llvm::any_of(call.operands(), isHolder) ? codeRunBy(db_, *call.instance()) : nullptr;
    }

    /// Whether the expression takes the value of a setting, by `.value` or by showing it.
    bool takesValue(const Expr& expr, TypeId subjectType) {
        if (!isSetting(db_, subjectType)) return false;
        if (const auto* field = expr.tryAs<FieldExpr>())
            return db_.signatures.fieldName(subjectType, field->field) == "value";
        return isLook(expr) || (calleeOf(expr) && db_[calleeOf(expr)].parent == db_.items.display);
    }

    /// Whether the expression puts its operand into a `dyn`, or under a lock.
    bool hidesOperand(const Expr& expr) {
        if (!calleeOf(expr)) return expr.is<ToDynExpr>();
        const Decl& callee = db_[calleeOf(expr)];
        return callee.name == "new" && db_[callee.module].name == "jade::locks";
    }

    /// Whether the expression reveals a secret that a closure holds. The start of a blueprint does not look into one.
    bool revealsCapturedSecret(const Body& body, const Expr& expr) {
        if (!isLibraryDecl(db_, calleeOf(expr), SettingsModule, "reveal")) return false;
        VariableId root = body.variableOf(body.rootOf(subjectOf(expr)));
        auto capturesIt = [&](const Lambda& lambda) { return llvm::is_contained(lambda.captures, root); };
        return root && llvm::any_of(body.lambdas, capturesIt);
    }

    /// Whether the expression prints or asserts something.
    bool isLook(const Expr& expr) {
        if (!calleeOf(expr) || !db_.decls.isLibrary(calleeOf(expr))) return false;
        const Decl& callee = db_[calleeOf(expr)];
        StringRef module = db_[callee.module].name;
        return callee.name == "assert" || module == "jdl::internal::testing::assertions" || module == "jdl::console" ||
               module == "jade::console";
    }

    /// Whether the value leads to a `print` or an assertion, with only the library's pure functions on the way.
    bool isLookedAt(const Body& body, ExprId id) {
        for (; id; id = tracer_.parentOf(body, id)) {
            const Expr& expr = body[id];
            if (isLook(expr)) return true;
            if (expr.is<CallValueExpr>() || db_.blueprints.isBlueprint(expr.type)) return false;
            if (calleeOf(expr) && (!db_.decls.isLibrary(calleeOf(expr)) || !expr.needs().empty())) return false;
        }
        return false;
    }

    CompilerDB& db_;
    const Body& checked_;
    SettingTracer tracer_;
    std::map<const Body*, std::vector<UsedSetting>> known_;
};

} // namespace

void checkUnreadSettings(CompilerDB& db, const Body& body) {
    SettingUses uses(db, body);
    std::set<uint32_t> reported;
    for (const auto& [range, use, origin] : uses.in(body)) {
        if (origin.parameter || (origin.isInBlueprint && use != SettingUse::Computes)) continue;
        if (origin.isSecret && use != SettingUse::Hides) continue;
        if (!reported.insert(range.begin).second) continue;
        if (origin.isSecret) {
            db.report(Diag::UnreadSecret, range)
                .note("when a blueprint starts, it does not read a secret under a lock, in a `dyn` or in a closure")
                .fix("make the secret a field of the blueprint, and name that field where its text is needed");
            continue;
        }
        Diagnostic& error = db.report(Diag::UnreadSetting, range);
        if (origin.isInBlueprint) {
            error.note("this blueprint has not started, so its settings have not been read")
                .fix("take the value in a default or a slot of the blueprint, or from the handle that `run` gives");
            continue;
        }
        if (use == SettingUse::Hides)
            error.note("when a blueprint starts, it does not read a setting that is under a lock or in a `dyn`");
        else
            error.note(
                "a setting is read when the blueprint that holds it starts, and its other fields then follow it");
        error.fix("make the setting a field of the blueprint, and name that field in the default that needs the value");
    }
}

} // namespace jade
