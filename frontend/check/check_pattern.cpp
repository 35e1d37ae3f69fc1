// Patterns.

#include "frontend/base/text.h"
#include "frontend/check/body_checker.h"
#include "unicode_tables.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// A name that binds, as opposed to one that names a variant or constant.
bool isBindingName(const Node& node) {
    if (node.kind != NodeKind::Name) return false;
    uint32_t first = firstCharacter(node.text);
    return unicode::lowerCase(first) == first;
}

} // namespace

PatternId BodyChecker::bindingPattern(VariableId variable) {
    const Variable& info = body_[variable];
    return body_.patterns.add(
        {.kind = PatternKind::Bind, .type = info.type, .range = info.range, .variable = variable});
}

PatternId BodyChecker::variantPattern(TypeId type, uint32_t index, ArrayRef<PatternId> parts, SourceRange range) {
    return body_.patterns.add({PatternKind::Variant, type, range, llvm::to_vector<2>(parts), index});
}

PatternId BodyChecker::checkPattern(NodeId node, TypeId type, VariableKind kind) {
    patternKind_ = kind;
    patternVariables_.clear();
    return checkSubpattern(node, type);
}

PatternId BodyChecker::checkSubpattern(NodeId node, TypeId type) {
    const Node& syntax = db_[node];
    Pattern pattern{.type = type, .range = syntax.range};
    if (syntax.kind == NodeKind::Name && syntax.text == "_") return body_.patterns.add(pattern);
    if (isBindingName(syntax) && (solver_.hidesRealType(type) || !expectedVariant(syntax.text, type)))
        return checkBindingPattern(node, type);
    switch (syntax.kind) {
    case NodeKind::Error: return failPattern(node);
    case NodeKind::Paren: return checkSubpattern(syntax.children[0], type);
    case NodeKind::Alternatives: return checkAlternatives(node, type);
    case NodeKind::Tuple: {
        TypeList parts(llvm::map_range(syntax.children, [&](NodeId part) { return fresh(rangeOf(part)); }));
        if (TypeId tuple = types_.make(TypeKind::Tuple, parts); !solver_.unify(tuple, type)) {
            reportMismatch(syntax.range, type, tuple);
            return failPattern(node);
        }
        pattern.kind = PatternKind::Fields;
        for (auto [part, partType] : llvm::zip(syntax.children, parts))
            pattern.parts.push_back(checkSubpattern(part, partType));
        return body_.patterns.add(pattern);
    }
    case NodeKind::Literal:
    case NodeKind::Unary:
    case NodeKind::Binary: break;
    default: return checkConstructorPattern(node, type);
    }

    bool isRange = syntax.kind == NodeKind::Binary;
    auto bound = [&](NodeId literal) {
        ExprId value = check(literal);
        if (solver_.unify(typeOf(value), type)) return value;
        reportMismatch(rangeOf(literal), type, typeOf(value));
        return error(rangeOf(literal));
    };
    pattern.kind = PatternKind::Range;
    pattern.low = bound(isRange ? syntax.children[0] : node);
    pattern.high = isRange ? bound(syntax.children[1]) : pattern.low;
    pattern.excludesHigh = isRange && syntax.op == Tok::DotDot;
    auto isNumber = [&](ExprId end) { return body_[end].kind <= ExprKind::Number; };
    if (isNumber(pattern.low) && isNumber(pattern.high)) return body_.patterns.add(pattern);
    if (!isRange) return checkEqualityPattern(pattern.low, type);

    pattern.kind = PatternKind::Condition;
    pattern.variable = hidden(type, syntax.range);
    auto compare = [&](Tok op, ExprId end) {
        return applyOperator(op, use(pattern.variable, syntax.range), {.checked = end}, syntax.range);
    };
    ExprId isAbove = compare(Tok::GreaterEqual, pattern.low);
    pattern.low = applyOperator(Tok::AmpAmp, isAbove,
                                {.checked = compare(pattern.excludesHigh ? Tok::Less : Tok::LessEqual, pattern.high)},
                                syntax.range);
    return body_.patterns.add(pattern);
}

PatternId BodyChecker::checkBindingPattern(NodeId node, TypeId type) {
    const Node& name = db_[node];
    auto hasName = [&](VariableId variable) { return body_[variable].name == name.text; };
    if (llvm::any_of(patternVariables_, hasName)) db_.report(Diag::DuplicateName, name.range, name.text);
    const auto* earlier = llvm::find_if(alternativeVariables_, hasName);
    VariableId variable =
        earlier != alternativeVariables_.end() ? *earlier : declare(name.text, type, name.range, patternKind_);
    if (!solver_.unify(body_[variable].type, type))
        reportMismatch(name.range, body_[variable].type, type)
            .note("all alternatives must give `{}` the same type", name.text);
    db_.mentions.add(mentionOf(variable, name.range));
    patternVariables_.push_back(variable);
    return bindingPattern(variable);
}

PatternId BodyChecker::checkAlternatives(NodeId node, TypeId type) {
    Pattern pattern{PatternKind::Alternatives, type, rangeOf(node)};
    llvm::SaveAndRestore outer(alternativeVariables_);
    size_t before = patternVariables_.size();
    SmallVector<VariableId> first;
    for (NodeId alternative : db_[node].children) {
        patternVariables_.truncate(before);
        pattern.parts.push_back(checkSubpattern(alternative, type));
        ArrayRef<VariableId> bound = ArrayRef(patternVariables_).drop_front(before);
        if (pattern.parts.size() == 1) {
            first.assign(bound.begin(), bound.end());
            alternativeVariables_.append(first);
        }
        for (VariableId variable : llvm::concat<const VariableId>(first, bound))
            if (!llvm::is_contained(first, variable) || !llvm::is_contained(bound, variable))
                db_.report(Diag::UnevenAlternatives, rangeOf(alternative), body_[variable].name)
                    .label(body_[variable].range, "bound here");
    }
    return body_.patterns.add(pattern);
}

/// A variant, struct, newtype or constant.
PatternId BodyChecker::checkConstructorPattern(NodeId node, TypeId type) {
    const Node& syntax = db_[node];
    bool hasParts = syntax.kind == NodeKind::Call || syntax.kind == NodeKind::StructLiteral;
    NodeId head = hasParts ? syntax.children[0] : node;
    SourceRange range = rangeOf(head);
    if (solver_.unknown(type)) solveObligations();
    if (solver_.shallow(type) == Types::Error) return failPattern(node);

    bool isMember = db_[head].kind == NodeKind::Member;
    auto entity = entityOf(isMember ? db_[head].children[0] : head, isMember ? TypeId() : type);
    std::optional<Instance> named;
    if (!entity)
        db_.report(Diag::WrongKind, range, "a pattern", "variable", db_.sources.text(range))
            .fix("compare it in a guard");
    else if (isMember)
        named = staticMember(*entity, db_[head].children[1], range);
    else if (db_[entity->decl].isValue())
        named = instantiate({entity->decl}, {}, range);
    else if (TypeId written = solver_.exposed(typeNamedBy(*entity, range)); written != Types::Error)
        named = Instance{db_[written].kind == TypeKind::Nominal ? db_[written].decl : entity->decl,
                         TypeList(db_[written].args)};
    if (!named) return failPattern(node);

    const Decl& decl = db_[named->decl];
    if (decl.kind == DeclKind::Constant && !hasParts)
        return checkEqualityPattern(coerce(valueOf(*named, range, type), type), type);
    bool fitsSyntax = syntax.kind == NodeKind::StructLiteral
                          ? decl.kind == DeclKind::Struct
                          : decl.kind == DeclKind::Variant || (decl.kind == DeclKind::Newtype && hasParts);
    TypeId own = types_.substitute(db_.signatures.typeOf(named->decl), named->args);
    if (!fitsSyntax) {
        db_.report(Diag::WrongKind, range, syntax.kind == NodeKind::StructLiteral ? "a struct" : "a variant",
                   db_.decls.describe(named->decl), decl.name);
        solver_.unify(own, Types::Error);
        return failPattern(node);
    }
    if (!solver_.unify(own, type)) {
        reportMismatch(range, type, own);
        return failPattern(node);
    }
    Pattern pattern{.kind = decl.kind == DeclKind::Variant ? PatternKind::Variant : PatternKind::Fields,
                    .type = own,
                    .range = syntax.range};
    pattern.index = decl.kind == DeclKind::Variant ? decl.index : 0;
    return checkFieldPatterns(node, named->decl, pattern, hasParts ? syntax.children.drop_front() : ArrayRef<NodeId>());
}

PatternId BodyChecker::checkFieldPatterns(NodeId node, DeclId owner, Pattern pattern, ArrayRef<NodeId> parts) {
    const Decl& decl = db_[owner];
    TypeList fields = db_.signatures.fieldTypes(pattern.type, pattern.index);
    auto isLabeled = [&](NodeId part) { return db_[part].kind == NodeKind::Labeled; };
    // With labels, fields may be left out.
    bool isComplete = decl.kind == DeclKind::Struct || llvm::any_of(parts, isLabeled) ? parts.size() <= fields.size()
                                                                                      : parts.size() == fields.size();
    if (!isComplete && decl.kind != DeclKind::Struct) {
        db_.report(Diag::PatternArity, pattern.range, decl.name, counted(fields.size(), "field"), parts.size())
            .fix("write `{}{}`", decl.name,
                 fields.empty() ? "" : "(" + joined(fields, ", ", [](TypeId) { return "_"; }) + ")");
        return failPattern(node);
    }
    pattern.parts.resize(fields.size());
    size_t slot = 0;
    for (NodeId part : parts) {
        if (isLabeled(part)) {
            const Node& label = db_[db_[part].children[0]];
            DeclId field = db_.names.mention(label.range, db_.decls.memberNamed(owner, label.text), true);
            if (!field && label.kind != NodeKind::Error)
                db_.report(Diag::UnknownLabel, label.range, fmt::format("`{}`", decl.name), "field", label.text)
                    .suggest(label.text, db_.decls.memberNames(owner));
            if (field) requireVisible(field, label.range);
            slot = field ? db_[field].index : fields.size();
            part = db_[part].children[1];
        }
        if (slot < fields.size() && pattern.parts[slot])
            db_.report(Diag::GivenTwice, rangeOf(part), "field", db_[decl.members[slot]].name);
        if (slot < fields.size())
            pattern.parts[slot] = checkSubpattern(part, fields[slot]);
        else
            failPattern(part);
        ++slot;
    }
    for (auto [part, field] : llvm::zip(pattern.parts, fields))
        if (!part) part = body_.patterns.add({PatternKind::Any, field, pattern.range});
    return body_.patterns.add(pattern);
}

PatternId BodyChecker::checkEqualityPattern(ExprId value, TypeId type) {
    SourceRange range = body_[value].range;
    VariableId subject = hidden(type, range);
    ExprId condition = applyOperator(Tok::EqualEqual, use(subject, range), {.checked = value}, range);
    return body_.patterns.add({.kind = PatternKind::Condition,
                               .type = type,
                               .range = range,
                               .variable = subject,
                               .low = condition,
                               .high = value});
}

/// Declares the names in a pattern that is wrong, so that their uses are not reported too.
PatternId BodyChecker::failPattern(NodeId node) {
    const Node& syntax = db_[node];
    if (isBindingName(syntax) && syntax.text != "_") checkBindingPattern(node, Types::Error);
    bool hasHead =
        syntax.kind == NodeKind::Call || syntax.kind == NodeKind::StructLiteral || syntax.kind == NodeKind::Labeled;
    if (hasHead || syntax.kind == NodeKind::Tuple || syntax.kind == NodeKind::Paren)
        for (NodeId part : syntax.children.drop_front(hasHead ? 1 : 0)) failPattern(part);
    if (syntax.kind == NodeKind::Alternatives) failPattern(syntax.children[0]);
    return body_.patterns.add({PatternKind::Any, Types::Error, syntax.range});
}

} // namespace jade
