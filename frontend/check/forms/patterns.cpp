// Patterns. See patterns.h.

#include "frontend/check/forms/patterns.h"

#include "frontend/base/text.h"
#include "frontend/check/forms/arrays.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/syntax/views.h"
#include "unicode_tables.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// Checks one whole pattern.
class PatternChecker {
public:
    PatternChecker(BodyChecker& checker, VariableKind kind) : checker_(checker), kind_(kind) {}

    PatternId checkSubpattern(NodeId node, TypeId type);
    /// Declares the names in a pattern whose error has been reported, so that their uses are not reported too.
    PatternId recover(NodeId node);

private:
    PatternId checkBindingPattern(NodeId node, TypeId type);
    PatternId checkTuplePattern(NodeId node, TypeId type);
    PatternId checkListPattern(NodeId node, TypeId type);
    PatternId checkAlternatives(NodeId node, TypeId type);
    PatternId checkConstructorPattern(NodeId node, TypeId type);
    PatternId checkFieldPatterns(NodeId node, DeclId owner, TypeId type);

    BodyChecker& checker_;
    /// The kind of each variable that the pattern declares.
    VariableKind kind_;
    /// The variables that the pattern has bound so far.
    SmallVector<VariableId> variables_;
    /// Inside a later alternative: the variables of the first one, which it has to bind again.
    SmallVector<VariableId> alternativeVariables_;
};

/// Whether a name in a pattern declares a variable, and does not name a variant or a constant.
bool isBindingName(const Node& node) {
    if (node.kind != NodeKind::Name) return false;
    uint32_t first = firstCharacter(node.text);
    return unicode::lowerCase(first) == first;
}

/// A pattern that compares the matched value with `value`, by `==`.
PatternId checkEqualityPattern(BodyChecker& checker, ExprId value, TypeId type) {
    SourceRange range = checker.body[value].range;
    VariableId subject = checker.scopes.declareHidden(type, range);
    ExprId condition =
        applyOperator(checker, Tok::EqualEqual, checker.scopes.use(subject, range), {.checked = value}, range);
    return checker.body.add(type, range, ConditionPattern{subject, condition, value});
}

/// Checks a literal, or one end of a range.
ExprId checkPatternBound(BodyChecker& checker, NodeId node, TypeId type) {
    ExprId value = checker.check(node);
    if (checker.solver.unify(checker.typeOf(value), type)) return value;
    reportMismatch(checker, checker.rangeOf(node), type, checker.typeOf(value));
    return checker.error(checker.rangeOf(node));
}

/// Checks a literal or a range. Scalars are matched directly, and other values by code that compares them.
PatternId checkValuePattern(BodyChecker& checker, NodeId node, TypeId type) {
    Body& body = checker.body;
    SourceRange range = checker.rangeOf(node);
    auto ends = checker.db.tree.tryAs<ast::Binary>(node);
    ExprId low = checkPatternBound(checker, ends ? ends->left : node, type);
    ExprId high = ends ? checkPatternBound(checker, ends->right, type) : low;
    bool excludesHigh = ends && ends->op == Tok::DotDot;
    auto isScalar = [&](ExprId end) { return body[end].is<NumberExpr>() || body[end].is<ErrorExpr>(); };
    if (isScalar(low) && isScalar(high)) return body.add(type, range, RangePattern{low, high, excludesHigh});
    if (!ends) return checkEqualityPattern(checker, low, type);

    VariableId subject = checker.scopes.declareHidden(type, range);
    auto compare = [&](Tok op, ExprId end) {
        return applyOperator(checker, op, checker.scopes.use(subject, range), {.checked = end}, range);
    };
    ExprId isAbove = compare(Tok::GreaterEqual, low);
    ExprId isBelow = compare(excludesHigh ? Tok::Less : Tok::LessEqual, high);
    ExprId condition = applyOperator(checker, Tok::AmpAmp, isAbove, {.checked = isBelow}, range);
    return body.add(type, range, ConditionPattern{subject, condition, high});
}

/// The type of the items that a list pattern finds in a value of this type. Absent, with an error, if it finds none.
TypeId itemTypeOf(BodyChecker& checker, TypeId type, TypeId item, SourceRange range) {
    TypeId known = checker.solver.shallow(type);
    TypeId list = checker.db.is(known, checker.db.items.array)
                      ? checker.db.library.arrayOf(item, checker.db[known].args[1])
                      : checker.db.library.listOf(item);
    if (checker.solver.shallow(type) == Types::Error) checker.solver.unify(item, Types::Error);
    if (checker.solver.unify(list, type)) return item;
    Diagnostic& error = reportMismatch(checker, range, type, list);
    if (checker.solver.shallow(type) == checker.db.library.strType()) error.fix("match its `chars()` or its `bytes()`");
    checker.solver.unify(item, Types::Error);
    return {};
}

/// `b"ab"` is the pattern `[b'a', b'b']`.
PatternId checkBytesPattern(BodyChecker& checker, const Node& literal, TypeId type) {
    Body& body = checker.body;
    TypeId whole = checker.solver.shallow(type);
    if (!itemTypeOf(checker, type, Types::U8, literal.range) ||
        (checker.db.is(whole, checker.db.items.array) &&
         !fitsArray(checker, whole, literal.text.size(), false, literal.range)))
        return body.add(Types::Error, literal.range, AnyPattern{});
    ListPattern pattern;
    for (uint8_t byte : literal.text.bytes()) {
        ExprId value = checker.number(Types::U8, byte, literal.range);
        pattern.parts.push_back(body.add(Types::U8, literal.range, RangePattern{value, value}));
    }
    return body.add(type, literal.range, std::move(pattern));
}

/// Adds the code that cuts the items for `..name` out of the matched list.
void addSlice(BodyChecker& checker, ListPattern& pattern, TypeId list, TypeId item) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.body[pattern.parts[*pattern.rest]].range;
    if (TypeId known = checker.solver.resolve(item); !db[known].hasVariables && !db.markers.isCopyable(known)) {
        db.report(Diag::RestOfMoveOnly, range, db.sources.text(range), checker.solver.show(known))
            .fix("write `..` without a name, and reach the other items by their indices");
        return;
    }
    pattern.subject = checker.scopes.declareHidden(list, range);
    Arguments arguments{{.checked = checker.scopes.use(pattern.subject, range)},
                        {.checked = checker.number(Types::I64, *pattern.rest, range)},
                        {.checked = checker.number(Types::I64, pattern.itemCount() - *pattern.rest, range)}};
    TypeId whole = checker.solver.shallow(list);
    Instance cut = db.is(whole, db.items.array)
                       ? Instance{db.library.item(LibraryItem::RestOfArray), TypeList(db[whole].args)}
                       : Instance{db.library.item(LibraryItem::RestOfList), {item}};
    pattern.slice = buildCall(checker, cut, arguments, range);
}

/// What the head of a pattern such as `Some(x)` or `Light.Red` names. Absent after an error.
std::optional<Instance> resolvePatternHead(BodyChecker& checker, NodeId head, TypeId type) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.rangeOf(head);
    auto member = db.tree.tryAs<ast::Member>(head);
    auto entity = member ? entityOf(checker, member->base) : entityOf(checker, head, type);
    if (!entity) {
        db.report(Diag::WrongKind, range, "a pattern", "variable", db.sources.text(range)).fix("compare it in a guard");
        return std::nullopt;
    }
    if (member) return staticMember(checker, *entity, member->name, range);
    if (db[entity->decl].isValue()) return instantiate(checker, {entity->decl}, {}, range);
    TypeId named = checker.solver.exposed(typeNamedBy(checker, *entity, range));
    if (named == Types::Error) return std::nullopt;
    return Instance{db[named].kind == TypeKind::Nominal ? db[named].decl : entity->decl, TypeList(db[named].args)};
}

PatternId PatternChecker::checkSubpattern(NodeId node, TypeId type) {
    const Node& syntax = checker_.db[node];
    if (syntax.kind == NodeKind::Name && syntax.text == "_") return checker_.body.add(type, syntax.range, AnyPattern{});
    if (isBindingName(syntax) && (checker_.solver.hidesRealType(type) || !expectedVariant(checker_, syntax.text, type)))
        return checkBindingPattern(node, type);
    switch (syntax.kind) {
    case NodeKind::Error: return recover(node);
    case NodeKind::Paren: return checkSubpattern(checker_.db.tree.as<ast::Paren>(node).inner, type);
    case NodeKind::Alternatives: return checkAlternatives(node, type);
    case NodeKind::Tuple: return checkTuplePattern(node, type);
    case NodeKind::List: return checkListPattern(node, type);
    case NodeKind::Literal:
        if (syntax.op == Tok::ByteString) return checkBytesPattern(checker_, syntax, type);
        [[fallthrough]];
    case NodeKind::Unary:
    case NodeKind::Binary: return checkValuePattern(checker_, node, type);
    default: return checkConstructorPattern(node, type);
    }
}

PatternId PatternChecker::checkBindingPattern(NodeId node, TypeId type) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    const Node& name = db[node];
    auto hasName = [&](VariableId variable) { return body[variable].name == name.text; };
    if (llvm::any_of(variables_, hasName)) db.report(Diag::DuplicateName, name.range, name.text);
    const auto* earlier = llvm::find_if(alternativeVariables_, hasName);
    VariableId variable =
        earlier != alternativeVariables_.end() ? *earlier : checker_.scopes.declare(name.text, type, name.range, kind_);
    if (!checker_.solver.unify(body[variable].type, type))
        reportMismatch(checker_, name.range, body[variable].type, type)
            .note("all alternatives must give `{}` the same type", name.text);
    db.mentions.add(mentionOf(checker_, variable, name.range));
    variables_.push_back(variable);
    return bindingPattern(checker_, variable);
}

PatternId PatternChecker::checkTuplePattern(NodeId node, TypeId type) {
    auto syntax = checker_.db.tree.as<ast::Tuple>(node);
    TypeList parts(llvm::map_range(syntax.items, [&](NodeId item) { return checker_.fresh(checker_.rangeOf(item)); }));
    if (TypeId tuple = checker_.types.make(TypeKind::Tuple, parts); !checker_.solver.unify(tuple, type)) {
        reportMismatch(checker_, syntax.range, type, tuple);
        return recover(node);
    }
    FieldsPattern pattern;
    for (auto [item, part] : llvm::zip(syntax.items, parts)) pattern.fields.push_back(checkSubpattern(item, part));
    return checker_.body.add(type, syntax.range, std::move(pattern));
}

PatternId PatternChecker::checkListPattern(NodeId node, TypeId type) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    auto syntax = db.tree.as<ast::List>(node);
    TypeId item = itemTypeOf(checker_, type, checker_.fresh(syntax.range), syntax.range);
    if (!item) return recover(node);

    ListPattern pattern;
    for (NodeId part : syntax.items) {
        auto rest = db.tree.tryAs<ast::Rest>(part);
        if (!rest) {
            pattern.parts.push_back(checkSubpattern(part, item));
            continue;
        }
        // The parser has reported a second `..`.
        if (!pattern.rest) pattern.rest = pattern.parts.size();
        bool isNamed = rest->inner && db[rest->inner].text != "_";
        TypeId slice = db.library.listOf(item);
        pattern.parts.push_back(isNamed ? checkBindingPattern(rest->inner, slice)
                                        : body.add(slice, rest->range, AnyPattern{}));
    }
    if (TypeId whole = checker_.solver.shallow(type);
        db.is(whole, db.items.array) &&
        !fitsArray(checker_, whole, pattern.itemCount(), pattern.rest.has_value(), syntax.range))
        return body.add(Types::Error, syntax.range, std::move(pattern));
    if (pattern.rest && body[pattern.parts[*pattern.rest]].is<BindPattern>()) addSlice(checker_, pattern, type, item);
    return body.add(type, syntax.range, std::move(pattern));
}

PatternId PatternChecker::checkAlternatives(NodeId node, TypeId type) {
    Body& body = checker_.body;
    AlternativesPattern pattern;
    llvm::SaveAndRestore outer(alternativeVariables_);
    size_t before = variables_.size();
    SmallVector<VariableId> first;
    for (NodeId alternative : checker_.db.tree.as<ast::Alternatives>(node).patterns) {
        variables_.truncate(before);
        pattern.alternatives.push_back(checkSubpattern(alternative, type));
        ArrayRef<VariableId> bound = ArrayRef(variables_).drop_front(before);
        if (pattern.alternatives.size() == 1) {
            first.assign(bound.begin(), bound.end());
            alternativeVariables_.append(first);
        }
        for (VariableId variable : llvm::concat<const VariableId>(first, bound))
            if (!llvm::is_contained(first, variable) || !llvm::is_contained(bound, variable))
                checker_.db.report(Diag::UnevenAlternatives, checker_.rangeOf(alternative), body[variable].name)
                    .label(body[variable].range, "bound here");
    }
    return body.add(type, checker_.rangeOf(node), std::move(pattern));
}

/// Checks a pattern that names a variant, a struct, a newtype or a constant.
PatternId PatternChecker::checkConstructorPattern(NodeId node, TypeId type) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    const Node& syntax = db[node];
    NodeId head = splitConstructor(db.tree, node).head;
    bool hasParts = head != node;
    SourceRange range = checker_.rangeOf(head);
    if (solver.unknown(type)) checker_.unknowns.solveObligations();
    if (solver.shallow(type) == Types::Error) return recover(node);

    std::optional<Instance> named = resolvePatternHead(checker_, head, type);
    if (!named) return recover(node);

    const Decl& decl = db[named->decl];
    if (decl.kind == DeclKind::Constant && !hasParts)
        return checkEqualityPattern(checker_, checker_.coerce(declarationAsValue(checker_, *named, range, type), type),
                                    type);
    bool fitsSyntax = syntax.kind == NodeKind::StructLiteral
                          ? decl.kind == DeclKind::Struct
                          : decl.kind == DeclKind::Variant || (decl.kind == DeclKind::Newtype && hasParts);
    TypeId own = checker_.types.substitute(db.signatures.typeOf(named->decl), named->args);
    if (!fitsSyntax) {
        db.report(Diag::WrongKind, range, syntax.kind == NodeKind::StructLiteral ? "a struct" : "a variant",
                  db.decls.describe(named->decl), decl.name);
        solver.unify(own, Types::Error);
        return recover(node);
    }
    if (!solver.unify(own, type)) {
        reportMismatch(checker_, range, type, own);
        return recover(node);
    }
    return checkFieldPatterns(node, named->decl, own);
}

/// Checks the parts of a pattern for `owner`, which is a variant, a struct or a newtype.
PatternId PatternChecker::checkFieldPatterns(NodeId node, DeclId owner, TypeId type) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    const Decl& decl = db[owner];
    SourceRange range = checker_.rangeOf(node);
    ArrayRef<NodeId> parts = splitConstructor(db.tree, node).arguments;
    uint32_t variant = decl.kind == DeclKind::Variant ? decl.index : 0;
    TypeList fields = db.signatures.fieldTypes(type, variant);
    auto isLabeled = [&](NodeId part) { return db[part].kind == NodeKind::Labeled; };
    // With labels, fields may be left out.
    bool fits = llvm::any_of(parts, isLabeled) ? parts.size() <= fields.size() : parts.size() == fields.size();
    if (!fits && decl.kind != DeclKind::Struct) {
        db.report(Diag::PatternArity, range, decl.name, counted(fields.size(), "field"), parts.size())
            .fix("write `{}{}`", decl.name,
                 fields.empty() ? "" : "(" + joined(fields, ", ", [](TypeId) { return "_"; }) + ")");
        return recover(node);
    }

    SmallVector<PatternId, 2> checked(fields.size());
    size_t slot = 0;
    for (NodeId part : parts) {
        if (auto labeled = db.tree.tryAs<ast::Labeled>(part)) {
            const Node& label = db[labeled->label];
            DeclId field = db.names.mention(label.range, db.decls.memberNamed(owner, label.text), true);
            if (!field && label.kind != NodeKind::Error)
                db.report(Diag::UnknownLabel, label.range, fmt::format("`{}`", decl.name), "field", label.text)
                    .suggest(label.text, db.decls.memberNames(owner));
            if (field) requireVisible(checker_, field, label.range);
            slot = field ? db[field].index : fields.size();
            part = labeled->value;
        }
        if (slot < fields.size() && checked[slot])
            db.report(Diag::GivenTwice, checker_.rangeOf(part), "field", db[decl.members[slot]].name);
        if (slot < fields.size())
            checked[slot] = checkSubpattern(part, fields[slot]);
        else
            recover(part);
        ++slot;
    }
    for (auto [part, field] : llvm::zip(checked, fields))
        if (!part) part = body.add(field, range, AnyPattern{});

    if (decl.kind == DeclKind::Variant) return body.add(type, range, VariantPattern{variant, std::move(checked)});
    return body.add(type, range, FieldsPattern{std::move(checked)});
}

PatternId PatternChecker::recover(NodeId node) {
    CompilerDB& db = checker_.db;
    const Node& syntax = db[node];
    if (isBindingName(syntax) && syntax.text != "_") checkBindingPattern(node, Types::Error);
    for (NodeId part : splitConstructor(db.tree, node).arguments) recover(part);
    if (auto tuple = db.tree.tryAs<ast::Tuple>(node))
        for (NodeId item : tuple->items) recover(item);
    if (auto list = db.tree.tryAs<ast::List>(node))
        for (NodeId item : list->items) recover(item);
    if (auto rest = db.tree.tryAs<ast::Rest>(node); rest && rest->inner) recover(rest->inner);
    if (auto labeled = db.tree.tryAs<ast::Labeled>(node)) recover(labeled->value);
    if (auto paren = db.tree.tryAs<ast::Paren>(node)) recover(paren->inner);
    if (auto alternatives = db.tree.tryAs<ast::Alternatives>(node)) recover(alternatives->patterns.front());
    return checker_.body.add(Types::Error, syntax.range, AnyPattern{});
}

} // namespace

PatternId bindingPattern(BodyChecker& checker, VariableId variable) {
    return checker.body.add(checker.body[variable].type, checker.body[variable].range, BindPattern{variable});
}

PatternId checkPattern(BodyChecker& checker, NodeId node, TypeId type, VariableKind kind) {
    return PatternChecker(checker, kind).checkSubpattern(node, type);
}

void declareNamesOfBrokenPattern(BodyChecker& checker, NodeId node) {
    PatternChecker(checker, VariableKind::Val).recover(node);
}

} // namespace jade
