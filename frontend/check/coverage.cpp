// Whether patterns cover every value, by the usefulness algorithm of Maranget's "Warnings for pattern matching".

#include "frontend/base/limits.h"
#include "frontend/check/checks.h"
#include "frontend/syntax/edits.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

using Wide = __int128;
/// The patterns that are left of one arm, last first. An absent one matches anything.
using Row = SmallVector<PatternId, 4>;
/// A value that no row matches, as one text for each column, last first.
using Witness = SmallVector<std::string>;

/// The values from `low` to `high`: of an integer, the indices of variants, or the lengths of a list. A tuple or struct
/// is its one variant.
struct Constructor {
    Wide low = 0;
    Wide high = 0;
};

constexpr Wide LongestList = INT64_MAX;

/// Makes one example of a missing case, which may stand for lists of many lengths: `[_, ..]` becomes `[_]`.
std::string withoutRests(std::string text) {
    for (StringRef rest : {", ..", ".., "})
        for (size_t at = text.find(rest); at != std::string::npos; at = text.find(rest, at))
            text.erase(at, rest.size());
    return text;
}

class Coverage {
public:
    Coverage(CompilerDB& db, const Body& body) : db_(db), body_(body) {}

    void checkMatch(const MatchExpr& match, SourceRange range) {
        if (match.isIrrefutable)
            return checkIrrefutable(body_[match.arms.front()].pattern(),
                                    "bind a name, and test it with `if val` or `match`");
        TypeId type = body_[match.subject].type;
        std::vector<Row> rows;
        for (ExprId id : match.arms) {
            const auto& arm = body_.as<ArmExpr>(id);
            if (!isSound(arm.pattern)) return;
            if (!db_.sources.isLibrary(body_[id].range.begin) && !isReachable(rows, arm.pattern, type)) {
                Diagnostic& warning = db_.report(Diag::Unreachable, body_[arm.pattern].range, "arm")
                                          .note("the arms before it match all that it does");
                if (const Pattern& last = body_[rows.empty() ? arm.pattern : rows.back()[0]]; last.is<BindPattern>())
                    warning.label(last.range, "a lower-case name matches anything; compare with a variable in a guard");
            }
            if (!arm.guard) rows.push_back({arm.pattern});
        }
        if (db_[type].hasError) return;
        steps_ = 0;
        auto missing = findUnmatched(rows, {PatternId()}, {type});
        SourceRange header{range.begin, body_[match.subject].range.end};
        if (steps_ > limits::MatchSteps) {
            db_.report(Diag::MatchTooComplex, header).fix("split it into nested matches");
        } else if (missing) {
            Diagnostic& error = db_.report(Diag::NotExhaustive, header, withoutRests(missing->back()));
            if (rows.size() < match.arms.size()) error.note("an arm with a guard covers nothing");
            error.fix("add an arm `{} => ...`", missing->back())
                .repair(fmt::format("Add an arm for `{}`", missing->back()),
                        appendItem(db_.sources, range, missing->back() + R"( => trap("not implemented"))", ','));
        }
    }

    void checkIrrefutable(PatternId pattern, StringRef fix) {
        const Pattern& info = body_[pattern];
        if (info.is<BindPattern>() || !isSound(pattern)) return;
        steps_ = 0;
        if (auto missing = findUnmatched({{pattern}}, {PatternId()}, {info.type}))
            db_.report(Diag::RefutablePattern, info.range, withoutRests(missing->back())).fix("{}", fix);
    }

    void checkRange(const Pattern& pattern) {
        const auto* bounds = pattern.tryAs<RangePattern>();
        if (!bounds || !domainOf(pattern.type) || !body_[bounds->low].is<NumberExpr>()) return;
        if (Constructor range = constructorOf(pattern); range.low > range.high)
            db_.report(Diag::EmptyRange, pattern.range);
    }

private:
    /// Whether a pattern is free of errors.
    bool isSound(PatternId id) const {
        const Pattern& pattern = body_[id];
        auto hasError = [&](ExprId part) { return db_[body_[part].type].hasError; };
        if (const auto* bounds = pattern.tryAs<RangePattern>();
            bounds && (hasError(bounds->low) || hasError(bounds->high)))
            return false;
        if (const auto* test = pattern.tryAs<ConditionPattern>();
            test && (hasError(test->condition) || hasError(test->comparand)))
            return false;
        return !db_[pattern.type].hasError &&
               llvm::all_of(pattern.parts(), [&](PatternId part) { return isSound(part); });
    }

    /// A warning is not worth much work, so all arms of a match share a small budget.
    bool isReachable(const std::vector<Row>& rows, PatternId pattern, TypeId type) {
        if (rows.empty()) steps_ = limits::MatchSteps - limits::MatchSteps / 20;
        return steps_ > limits::MatchSteps || findUnmatched(rows, {pattern}, {type}) || steps_ > limits::MatchSteps;
    }

    /// Absent if the type is no array, or if its length is a type parameter.
    std::optional<uint64_t> arrayLengthOf(TypeId type) const {
        return db_.is(type, db_.items.array) ? db_.library.countOf(db_[type].args[1]) : std::nullopt;
    }

    /// The lengths that the values of a type can have, if list patterns match that type.
    std::optional<Constructor> lengthsOf(TypeId type) const {
        if (auto count = arrayLengthOf(type)) return Constructor{*count, *count};
        return db_.library.hasItems(type) ? std::optional(Constructor{0, LongestList}) : std::nullopt;
    }

    /// All values of a type. Absent where they cannot be listed, as for strings and floats.
    std::optional<Constructor> domainOf(TypeId type) const {
        const Type& info = db_[type];
        if (info.kind == TypeKind::Never) return Constructor{0, -1};
        if (info.kind == TypeKind::Bool) return Constructor{0, 1};
        if (info.kind == TypeKind::Char) return Constructor{0, 0x10FFFF};
        if (info.isSigned()) return Constructor{llvm::minIntN(info.bitWidth()), llvm::maxIntN(info.bitWidth())};
        if (info.isInteger()) return Constructor{0, llvm::maxUIntN(info.bitWidth())};
        if (db_.is(type, DeclKind::Enum)) return Constructor{0, Wide(db_[info.decl].members.size()) - 1};
        if (auto lengths = lengthsOf(type)) return lengths;
        bool hasFields =
            info.kind == TypeKind::Tuple || (info.kind == TypeKind::Nominal && type != db_.library.strType());
        return hasFields ? std::optional(Constructor{}) : std::nullopt;
    }

    Constructor constructorOf(const Pattern& pattern) const {
        if (const auto* list = pattern.tryAs<ListPattern>())
            return {list->itemCount(), list->rest ? LongestList : Wide(list->itemCount())};
        const auto* bounds = pattern.tryAs<RangePattern>();
        if (!bounds) return {pattern.variant(), pattern.variant()};
        auto value = [&](ExprId bound) {
            // A bound with an error counts as 0.
            const auto* number = body_[bound].tryAs<NumberExpr>();
            uint64_t integer = number ? number->integer : 0;
            return db_[pattern.type].isSigned() ? Wide(static_cast<int64_t>(integer)) : Wide(integer);
        };
        return {value(bounds->low), value(bounds->high) - Wide(bounds->excludesHigh)};
    }

    bool isWildcard(PatternId id) const { return !id || body_[id].is<AnyPattern>() || body_[id].is<BindPattern>(); }
    /// Whether the pattern matches some values, but nothing can be said about which.
    bool isOpaque(PatternId id) const {
        return !isWildcard(id) && (body_[id].is<ConditionPattern>() || !domainOf(body_[id].type));
    }

    /// Adds a row for each alternative of the row's first pattern. An opaque pattern covers nothing, and adds none.
    void addExpanded(std::vector<Row>& rows, Row row) {
        ++steps_;
        if (isWildcard(row.back()) || !body_[row.back()].is<AlternativesPattern>()) {
            if (!isOpaque(row.back())) rows.push_back(std::move(row));
            return;
        }
        for (PatternId alternative : body_[row.back()].parts()) {
            row.back() = alternative;
            addExpanded(rows, row);
        }
    }

    /// Cuts a range wherever a row's first pattern begins or ends.
    SmallVector<Constructor> split(Constructor whole, const std::vector<Row>& rows, TypeId type) const {
        constexpr Constructor Surrogates{0xD800, 0xDFFF};
        SmallVector<Wide> cuts{whole.low, whole.high + 1};
        if (type == Types::Char) cuts.append({Surrogates.low, Surrogates.high + 1});
        for (const Row& row : rows)
            if (!isWildcard(row.back()))
                cuts.append({constructorOf(body_[row.back()]).low, constructorOf(body_[row.back()]).high + 1});
        llvm::sort(cuts);
        SmallVector<Constructor> pieces;
        for (auto [from, to] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
            bool isSurrogate = type == Types::Char && from >= Surrogates.low && from <= Surrogates.high;
            if (from < to && from >= whole.low && from <= whole.high && !isSurrogate) pieces.push_back({from, to - 1});
        }
        return pieces;
    }

    /// The ends of a list that some patterns look at. All lists from the length `alikeFrom` on match as one of that
    /// length does, since no pattern tells them apart by their length or by the items in their middle.
    struct ListEnds {
        size_t front = 0;
        size_t back = 0;
        size_t alikeFrom = 0;
    };

    ListEnds endsOf(const std::vector<Row>& rows, PatternId wanted) const {
        ListEnds ends;
        auto add = [&](PatternId id) {
            if (isWildcard(id)) return;
            const auto& list = body_.as<ListPattern>(id);
            if (list.rest) {
                ends.front = std::max<size_t>(ends.front, *list.rest);
                ends.back = std::max(ends.back, list.itemCount() - *list.rest);
            }
            ends.alikeFrom = std::max({ends.alikeFrom, ends.front + ends.back, list.rest ? 0 : list.itemCount() + 1});
        };
        add(wanted);
        for (const Row& row : rows) add(row.back());
        return ends;
    }

    /// Each length by itself, up to the lengths that are all alike.
    static SmallVector<Constructor> splitLengths(Constructor whole, ListEnds ends) {
        SmallVector<Constructor> pieces;
        Wide length = whole.low;
        for (; length < Wide(ends.alikeFrom) && length <= whole.high; ++length) pieces.push_back({length, length});
        if (length <= whole.high) pieces.push_back({length, whole.high});
        return pieces;
    }

    /// What is left of a row if the value is made by this constructor.
    std::optional<Row> specialize(Row row, Constructor constructor, size_t arity) {
        steps_ += row.size();
        PatternId head = row.pop_back_val();
        if (isWildcard(head)) {
            row.append(arity, PatternId());
            return row;
        }
        if (Constructor own = constructorOf(body_[head]); constructor.low < own.low || constructor.high > own.high)
            return std::nullopt;
        size_t outer = row.size();
        llvm::append_range(row, llvm::reverse(body_[head].parts()));
        if (const auto* list = body_[head].tryAs<ListPattern>(); list && list->rest) {
            auto* rest = row.erase(row.begin() + outer + (list->itemCount() - *list->rest));
            row.insert(rest, arity - list->itemCount(), PatternId());
        }
        return row;
    }

    /// If there are several `lengths`, a `..` comes before the items that patterns count from the back.
    static std::string showList(Constructor lengths, ListEnds ends, Witness& parts) {
        SmallVector<std::string> items;
        for (Wide count = 0; count < lengths.low; ++count) items.push_back(parts.pop_back_val());
        if (lengths.high > lengths.low) items.insert(items.end() - ends.back, "..");
        return "[" + llvm::join(items, ", ") + "]";
    }

    std::string show(TypeId type, Wide value, Witness& parts, size_t arity) const {
        const Type& info = db_[type];
        if (info.kind == TypeKind::Bool) return value != 0 ? "true" : "false";
        if (info.kind == TypeKind::Char) return value > ' ' && value < '~' ? fmt::format("'{}'", char(value)) : "_";
        if (info.isInteger()) return fmt::to_string(value);
        bool isStruct = db_.is(type, DeclKind::Struct);
        std::string inner = joined(llvm::seq(arity), ", ", [&](size_t field) {
            return isStruct ? fmt::format("{}: {}", db_[db_[info.decl].members[field]].name, parts.pop_back_val())
                            : parts.pop_back_val();
        });
        if (info.kind == TypeKind::Tuple) return "(" + inner + ")";
        StringRef name = db_[db_.is(type, DeclKind::Enum) ? db_[info.decl].members[size_t(value)] : info.decl].name;
        return isStruct     ? fmt::format("{} {{ {} }}", name, inner)
               : arity == 0 ? name.str()
                            : fmt::format("{}({})", name, inner);
    }

    /// A value that `wanted` matches and none of the rows does.
    std::optional<Witness> findUnmatched(const std::vector<Row>& given, Row wanted, TypeList types) {
        auto matchesAll = [&](const Row& row) {
            return llvm::all_of(row, [&](PatternId part) { return isWildcard(part); });
        };
        if (steps_ > limits::MatchSteps || llvm::any_of(given, matchesAll)) return std::nullopt;
        if (wanted.empty()) return Witness();
        if (PatternId head = wanted.back(); !isWildcard(head) && body_[head].is<AlternativesPattern>()) {
            for (PatternId alternative : body_[head].parts()) {
                wanted.back() = alternative;
                if (auto witness = findUnmatched(given, wanted, types)) return witness;
            }
            return std::nullopt;
        }
        if (isOpaque(wanted.back())) wanted.back() = {};
        std::vector<Row> rows;
        for (const Row& row : given) addExpanded(rows, row);

        TypeId type = types.pop_back_val();
        bool isLookedAt =
            !isWildcard(wanted.back()) || llvm::any_of(rows, [&](const Row& row) { return !isWildcard(row.back()); });
        bool isListed = isLookedAt || type == Types::Never ||
                        (rows.empty() && wanted.size() == 1 && db_.is(type, DeclKind::Enum) && !hasDescended_);
        llvm::SaveAndRestore descended(hasDescended_, true);
        SmallVector<Constructor> pieces{{}};
        bool isList = isListed && lengthsOf(type);
        ListEnds ends = isList ? endsOf(rows, wanted.back()) : ListEnds();
        if (isListed) {
            Constructor whole = isWildcard(wanted.back()) ? *domainOf(type) : constructorOf(body_[wanted.back()]);
            pieces = isList ? splitLengths(whole, ends) : split(whole, rows, type);
            // The items in the middle of a long array, which no pattern looks at, get no columns.
            if (auto count = arrayLengthOf(type)) pieces = {{std::min<Wide>(*count, ends.alikeFrom), *count}};
        }
        for (Constructor piece : pieces) {
            // The variants within one piece are matched alike, but one of them may be impossible to build.
            while (db_.is(type, DeclKind::Enum) && piece.low < piece.high &&
                   llvm::is_contained(db_.signatures.fieldTypes(type, unsigned(piece.low)), Types::Never))
                ++piece.low;
            TypeList fields;
            if (isList)
                fields.assign(size_t(piece.low), db_[type].args[0]);
            else if (isListed && !db_[type].isScalar())
                fields = db_.signatures.fieldTypes(type, unsigned(piece.low));
            std::vector<Row> remaining;
            for (const Row& row : rows)
                if (auto rest = specialize(row, piece, fields.size())) remaining.push_back(std::move(*rest));
            TypeList inner = types;
            llvm::append_range(inner, llvm::reverse(fields));
            auto witness = findUnmatched(remaining, specialize(wanted, piece, fields.size()).value_or(Row()), inner);
            if (!witness) continue;
            bool isUnbounded = db_[type].isInteger() && piece.low < 0 && piece.low == domainOf(type)->low;
            if (isList)
                witness->push_back(showList(piece, ends, *witness));
            else
                witness->push_back(isListed && !isUnbounded ? show(type, piece.low, *witness, fields.size()) : "_");
            return witness;
        }
        return std::nullopt;
    }

    CompilerDB& db_;
    const Body& body_;
    uint64_t steps_ = 0;
    /// Whether the search is past the outermost value. Only a missing variant of that one is shown by its name.
    bool hasDescended_ = false;
};

} // namespace

void checkCoverage(CompilerDB& db, const Body& body) {
    constexpr StringRef FixInBinding = "add `else { ... }`, or use `if val` or `match`";
    constexpr StringRef FixInLoop = "bind a name, and test it in the loop with `if val`";
    Coverage coverage(db, body);
    for (const Pattern& pattern : body.patterns) coverage.checkRange(pattern);
    for (const Expr& expr : body.exprs) {
        if (const auto* match = expr.tryAs<MatchExpr>()) coverage.checkMatch(*match, expr.range);
        if (const auto* binding = expr.tryAs<BindExpr>(); binding && !binding->otherwise)
            coverage.checkIrrefutable(binding->pattern, FixInBinding);
        if (expr.is<ForRangeExpr>() || expr.is<ForListExpr>()) coverage.checkIrrefutable(expr.pattern(), FixInLoop);
        if (const auto* test = expr.tryAs<TestExpr>(); test && test->isForLoop)
            coverage.checkIrrefutable(body.as<VariantPattern>(test->pattern).fields.front(), FixInLoop);
    }
}

} // namespace jade
