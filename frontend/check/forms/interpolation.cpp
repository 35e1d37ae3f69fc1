// String interpolation and format specs. See interpolation.h.

#include "frontend/check/forms/interpolation.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/syntax/format_spec.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The function of the library that formats a value of this type.
LibraryItem formatterFor(BodyChecker& checker, TypeId type) {
    CompilerDB& db = checker.db;
    if (isNumberType(checker, type, db.items.integer)) return LibraryItem::AppendInteger;
    if (isNumberType(checker, type, db.items.floating)) return LibraryItem::AppendFloat;
    if (type == db.library.strType()) return LibraryItem::AppendText;
    bool isOpen = db[type].kind == TypeKind::Param || checker.solver.unknown(type);
    return isOpen ? LibraryItem::AppendGeneric : LibraryItem::AppendShown;
}

/// Why a spec does not fit the values of a formatter, if it does not.
std::optional<FormatSpecError> misfitOf(const FormatSpec& spec, LibraryItem formatter) {
    bool isInteger = formatter == LibraryItem::AppendInteger;
    bool isNumber = isInteger || formatter == LibraryItem::AppendFloat;
    const char* howToGetNumber = formatter == LibraryItem::AppendGeneric
                                     ? "give the value's type the bound `Integer` or `Float`, or write its type"
                                     : "format a number in it, or leave that part out";
    auto onlyFor = [&](char part, StringRef values) {
        return FormatSpecError{fmt::format("`{}` is only for {}", part, values), howToGetNumber};
    };

    if (spec.hasRadix() && !isInteger) return onlyFor(spec.notation, "integers");
    if (isInteger && spec.precision && spec.notation != 'e')
        return FormatSpecError{"an integer has no decimals", "convert it with `as f64`, or leave the precision out"};
    if (isNumber) return std::nullopt;
    if (spec.notation == 'e') return onlyFor('e', "numbers");
    if (spec.hasPlus) return onlyFor('+', "numbers");
    if (spec.hasCommas) return onlyFor(',', "numbers");
    if (spec.padsWithZeros)
        return FormatSpecError{"`0` is only for numbers", fmt::format("to fill with zeros, write `0>{}`", spec.width)};
    if (spec.precision && formatter != LibraryItem::AppendText)
        return FormatSpecError{"a precision is only for floats and text", "to cut its text, format `value.show()`"};
    return std::nullopt;
}

/// Builds the library's `Spec`. The arguments are in the order of its fields.
ExprId buildSpec(BodyChecker& checker, const FormatSpec& spec, SourceRange range) {
    auto field = [&](TypeId type, uint64_t value) { return Argument{.checked = checker.number(type, value, range)}; };
    char align = spec.padsWithZeros && spec.align == FormatSpec::Unsaid ? '0' : spec.align;
    Arguments fields{field(Types::Char, spec.fill.value_or(spec.padsWithZeros ? '0' : ' ')),
                     field(Types::Char, align),
                     field(Types::Bool, spec.hasPlus ? 1 : 0),
                     field(Types::Bool, spec.hasPrefix ? 1 : 0),
                     field(Types::I64, spec.width),
                     field(Types::Bool, spec.hasCommas ? 1 : 0),
                     field(Types::I64, spec.precision ? int64_t{*spec.precision} : -1),
                     field(Types::Char, spec.notation)};
    return buildCall(checker, {checker.db.library.item(LibraryItem::FormatSpec)}, fields, range);
}

/// Checks `value:spec`, and returns the step that appends it to `out`.
ExprId checkFormatted(BodyChecker& checker, const ast::Formatted& syntax, Argument out) {
    CompilerDB& db = checker.db;
    ExprId value = checker.check(syntax.value);
    const Node& written = db[syntax.spec];
    auto spec = parseFormatSpec(written.text);
    if (!spec) {
        db.report(Diag::InvalidFormatSpec, written.range, written.text, spec.error().reason)
            .fix("{}", spec.error().fix);
        return checker.error(syntax.range);
    }
    if (checker.typeOf(value) == Types::Error) return checker.error(syntax.range);

    TypeId type =
        revealUnless(checker, value, [&](TypeId opaque) { return !misfitOf(*spec, formatterFor(checker, opaque)); });
    LibraryItem formatter = formatterFor(checker, type);
    if (auto misfit = misfitOf(*spec, formatter)) {
        db.report(Diag::UnfitFormatSpec, written.range, written.text, checker.solver.show(type))
            .note("{}", misfit->reason)
            .fix("{}", misfit->fix);
        return checker.error(syntax.range);
    }
    if (written.text == "?") return callProtocol(checker, db.items.display, "quoteInto", value, {out}, syntax.range);
    return buildCall(checker, instantiate(checker, {db.library.item(formatter)}, {}, syntax.range),
                     {{.checked = value}, {.checked = buildSpec(checker, *spec, written.range)}, out}, syntax.range);
}

} // namespace

ExprId checkInterpolation(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    constexpr size_t BytesPerValue = 8;
    constexpr size_t BytesPerText = 16;
    auto syntax = db.tree.as<ast::Interpolation>(node);
    VariableId out = checker.scopes.declareHidden(db.library.strType(), syntax.range, VariableKind::Var);
    auto target = [&] { return Argument{.checked = checker.scopes.use(out, syntax.range), .isImplicit = true}; };
    ExprId guess = checker.number(Types::I64, 0, syntax.range);
    ExprList steps{bindVariable(checker, out, checker.text("", syntax.range))};
    steps.push_back(buildCall(checker, {db.items.reserveBytes}, {target(), {.checked = guess}}, syntax.range));

    for (NodeId part : syntax.parts) {
        if (db[part].op == Tok::String && db[part].text.empty()) continue;
        size_t bytes = BytesPerValue;
        if (auto formatted = db.tree.tryAs<ast::Formatted>(part)) {
            steps.push_back(checkFormatted(checker, *formatted, target()));
        } else {
            ExprId shown = checker.check(part);
            if (checker.typeOf(shown) == db.library.strType())
                bytes = db[part].op == Tok::String ? db[part].text.size() : BytesPerText;
            steps.push_back(
                callProtocol(checker, db.items.display, "showInto", shown, {target()}, checker.rangeOf(part)));
        }
        checker.body.as<NumberExpr>(guess).integer += bytes;
    }
    steps.push_back(checker.scopes.use(out, syntax.range));
    return checker.sequence(steps, syntax.range);
}

} // namespace jade
