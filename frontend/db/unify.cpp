// Unknown types and their unification.

#include "frontend/db/solver.h"

#include "frontend/base/limits.h"
#include "support/check.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {

TypeId Solver::fresh(Unknown kind, SourceRange origin, DeclId generic) {
    variables_.push_back({.kind = kind, .level = level, .origin = origin, .generic = generic});
    return variable(variables_.size() - 1);
}

TypeList Solver::freshArguments(DeclId decl, SourceRange origin, TypeList args) {
    for (DeclId generic : ArrayRef(db_[decl].generics).drop_front(args.size()))
        args.push_back(fresh(db_[generic].modifiers.isRow ? Unknown::Row : Unknown::Any, origin, generic));
    return args;
}

Solver::Variable* Solver::unknown(TypeId type) {
    const Type& info = db_[shallow(type)];
    return info.kind == TypeKind::Variable ? &variables_[info.number] : nullptr;
}

TypeId Solver::resolve(TypeId type) {
    TypeId top = shallow(type);
    if (!db_[top].hasVariables || db_[top].kind == TypeKind::Variable) return top;
    TypeId whole = db_.types.mapArgs(top, [&](TypeId arg) { return resolve(arg); });
    if (top == type || !db_[whole].isTooLarge()) return whole;
    // In `twice(twice(...))`, each unknown is two of the next. That has to end here, or each level doubles the time.
    Variable& variable = variables_[db_[type].number];
    if (!variable.origin) return whole;
    if (!db_[whole].hasError) db_.report(Diag::TypeTooLarge, variable.origin, limits::TypeWeight, limits::TypeDepth);
    return variable.value = Types::Error;
}

TypeList Solver::resolveAll(ArrayRef<TypeId> types) {
    return TypeList(llvm::map_range(types, [&](TypeId type) { return resolve(type); }));
}

Solver::Variable& Solver::change(uint32_t number) {
    trail_.push_back({number, variables_[number].kind, variables_[number].level});
    return variables_[number];
}

void Solver::rollBack(Snapshot to) {
    for (; trail_.size() > to.changes; trail_.pop_back()) {
        Variable& variable = variables_[trail_.back().number];
        variable.kind = trail_.back().kind;
        variable.level = trail_.back().level;
        variable.value = {};
    }
    variables_.truncate(to.variables);
}

TypeId Solver::real(TypeId type) {
    type = resolve(type);
    return realArguments.empty() ? type : db_.types.substitute(type, realArguments);
}

TypeId Solver::exposed(TypeId type) {
    type = shallow(type);
    if (realArguments.empty()) return type;
    return db_[type].kind == TypeKind::Param || db_[type].kind == TypeKind::Computed ? real(type) : type;
}

bool Solver::unify(TypeId a, TypeId b) {
    if (unifyOpaquely(a, b)) return true;
    llvm::SaveAndRestore revealing(mayReveal_, true);
    return !realArguments.empty() && unifyOrRollBack(a, b);
}

bool Solver::unifyOpaquely(TypeId a, TypeId b) {
    llvm::SaveAndRestore revealing(mayReveal_, false);
    return unifyOrRollBack(a, b);
}

bool Solver::couldUnify(TypeId a, TypeId b) {
    Snapshot before = snapshot();
    bool could = unifyOpaquely(a, b);
    rollBack(before);
    return could;
}

bool Solver::couldHaveUnified(TypeId earlier, TypeId other) {
    Snapshot before = snapshot();
    DenseMap<TypeId, TypeId> copies;
    auto reopened = [&](this auto& self, TypeId part) -> TypeId {
        if (db_[part].kind != TypeKind::Variable) return db_[part].hasVariables ? db_.types.mapArgs(part, self) : part;
        if (!copies.contains(part)) copies[part] = fresh(variables_[db_[part].number].kind, {});
        return copies[part];
    };
    bool could = unifyOpaquely(reopened(earlier), other);
    rollBack(before);
    return could;
}

bool Solver::unifyOrRollBack(TypeId a, TypeId b) {
    Snapshot before = snapshot();
    if (unifyParts(a, b)) return true;
    rollBack(before);
    return false;
}

bool Solver::unifyParts(TypeId a, TypeId b) {
    a = shallow(a);
    b = shallow(b);
    if (a == b) return true;
    const Type& first = db_[a];
    const Type& second = db_[b];
    if (first.kind == TypeKind::Row || second.kind == TypeKind::Row)
        return mayReveal_ ? unifyOpaquely(a, b) || unifyRows(real(a), real(b)) : unifyRows(a, b);
    // The younger of two unknowns points to the older, which keeps chains short.
    if (first.kind == TypeKind::Variable && (second.kind != TypeKind::Variable || first.number > second.number))
        return assign(a, b);
    if (second.kind == TypeKind::Variable) return assign(b, a);
    if (a == Types::Error || b == Types::Error) {
        for (TypeId arg : llvm::concat<const TypeId>(first.args, second.args))
            if (db_[arg].hasVariables) unifyParts(arg, Types::Error);
        return true;
    }
    if (mayReveal_ && (hidesRealType(a) || hidesRealType(b)))
        return unifyOpaquely(a, b) || unifyParts(exposed(a), exposed(b));
    if (first.kind != second.kind || first.decl != second.decl || first.number != second.number ||
        first.isSend != second.isSend || first.names != second.names || first.args.size() != second.args.size())
        return false;
    return llvm::all_of(llvm::zip(first.args, second.args),
                        [&](auto pair) { return unifyParts(std::get<0>(pair), std::get<1>(pair)); });
}

bool Solver::assign(TypeId variable, TypeId value) {
    uint32_t number = db_[variable].number;
    JADE_CHECK(!variables_[number].value, "an unknown is given only one value");
    Unknown kind = variables_[number].kind;
    // `inout` and `own` belong to a parameter, so `(T) -> ()` does not fit `(inout i64) -> ()`.
    if (db_.types.withoutMode(value) != value) return false;
    if (db_[value].kind == TypeKind::Variable) {
        Variable& other = change(db_[value].number);
        other.kind = std::max(other.kind, kind);
        if (!other.fallback) other.fallback = variables_[number].fallback;
        llvm::append_range(other.entries, variables_[number].entries);
    } else if (value != Types::Error && (kind == Unknown::Integer || kind == Unknown::Float)) {
        bool fitsInteger =
            kind == Unknown::Integer && !db_[value].hasVariables && db_.markers.has(value, db_.items.integer);
        if (!fitsInteger && (db_[value].hasVariables || !db_.markers.has(value, db_.items.floating)))
            return mayReveal_ && hidesRealType(value) && assign(variable, exposed(value));
    }
    value = resolve(value);
    if (db_[value].isTooLarge() && db_[value].hasVariables) return false;
    if (!adopt(value, number)) return false;
    change(number).value = value;
    return true;
}

/// Lowers the level of each unknown within a type to that of `variable`, which is about to become this type. False if
/// `variable` itself occurs in the type.
bool Solver::adopt(TypeId type, uint32_t variable) {
    const Type& info = db_[type];
    if (!info.hasVariables) return true;
    if (info.kind != TypeKind::Variable)
        return llvm::all_of(info.args, [&](TypeId arg) { return adopt(arg, variable); });
    if (variables_[info.number].level > variables_[variable].level)
        change(info.number).level = variables_[variable].level;
    return info.number != variable;
}

bool Solver::unifyRows(TypeId a, TypeId b) {
    auto split = [&](TypeId row) {
        RowParts side;
        for (TypeId entry : db_[db_.types.row(resolve(row))].args) {
            if (db_[entry].kind != TypeKind::Variable)
                side.named.push_back(entry);
            else if (!side.open)
                side.open = entry;
            else
                closeRow(entry);
        }
        return side;
    };
    RowParts first = split(a);
    RowParts second = split(b);
    bool hasError = llvm::is_contained(first.named, Types::Error) || llvm::is_contained(second.named, Types::Error);
    if (!pairEntries(first, second)) return hasError;
    if (first.open && second.open && first.named.empty() && second.named.empty())
        return unifyParts(first.open, second.open);

    // An open row becomes the entries that are left on the other side. Those must include all that it has gathered.
    auto absorbs = [&](TypeId open, ArrayRef<TypeId> rest) {
        if (!open || !unknown(open)) return rest.empty();
        auto isCovered = [&](const auto& gathered) {
            return llvm::any_of(rest, [&](TypeId entry) { return unifyOrRollBack(entry, gathered.first); });
        };
        return llvm::all_of(unknown(open)->entries, isCovered) && unknown(open) &&
               assign(shallow(open), db_.types.row(rest));
    };
    return (absorbs(first.open, second.named) && absorbs(second.open, first.named)) || hasError;
}

/// Unifies and removes the entries that belong together. Fails where that would depend on the order of the entries.
bool Solver::pairEntries(RowParts& first, RowParts& second) {
    auto remove = [](RowParts& side, TypeId entry) { side.named.erase(llvm::find(side.named, entry)); };
    auto partnersOf = [&](TypeId entry, const RowParts& side) {
        TypeList partners;
        for (TypeId other : side.named)
            if (!llvm::is_contained(partners, other) && couldUnify(entry, other)) partners.push_back(other);
        return partners;
    };
    for (TypeId entry : TypeList(first.named)) {
        if (!llvm::is_contained(second.named, entry)) continue;
        remove(first, entry);
        remove(second, entry);
    }

    std::optional<Ambiguity> undecided;
    auto pairOne = [&](RowParts& own, RowParts& other) {
        for (TypeId entry : own.named) {
            TypeList partners = partnersOf(entry, other);
            if (partners.size() > 1) undecided = {resolve(entry), partners};
            // An open row could take the entry too, and leave its partner to a rival.
            if (partners.size() != 1 || (other.open && partnersOf(partners[0], own).size() > 1)) continue;
            unifyOpaquely(entry, partners[0]);
            remove(own, entry);
            remove(other, partners[0]);
            return true;
        }
        return false;
    };
    while (pairOne(first, second) || pairOne(second, first)) undecided.reset();
    if (undecided) ambiguousRows = undecided;
    return !undecided;
}

void Solver::closeRow(TypeId row) {
    Variable* open = unknown(row);
    if (!open || open->kind != Unknown::Row) return;
    TypeList entries;
    for (TypeId entry : llvm::make_first_range(open->entries))
        if (!llvm::is_contained(entries, resolve(entry))) entries.push_back(resolve(entry));
    assign(shallow(row), db_.types.row(entries));
}

void Solver::defaultLiterals(TypeId type) {
    const Variable* literal = unknown(type);
    if (literal && literal->kind == Unknown::Integer) unify(type, Types::I64);
    if (literal && literal->kind == Unknown::Float) unify(type, Types::F64);
    if (db_[shallow(type)].hasVariables)
        for (TypeId arg : db_[shallow(type)].args) defaultLiterals(arg);
}

TypeId Solver::computed(TypeId type) {
    if (!db_[type].hasComputed) return type;
    if (db_[type].kind == TypeKind::Computed) defaultLiterals(type);
    return resolve(db_.types.mapArgs(type, [&](TypeId arg) { return computed(arg); }));
}

TypeId Solver::withDefaultLiterals(TypeId type) {
    Snapshot before = snapshot();
    defaultLiterals(type);
    TypeId defaulted = resolve(type);
    rollBack(before);
    return defaulted;
}

TypeId Solver::withoutUnknowns(TypeId type) {
    if (db_[type].kind == TypeKind::Variable) return Types::Error;
    return db_[type].hasVariables ? db_.types.mapArgs(type, [&](TypeId arg) { return withoutUnknowns(arg); }) : type;
}

bool Solver::areAlike(TypeId a, TypeId b) {
    return withoutUnknowns(real(withDefaultLiterals(a))) == withoutUnknowns(real(withDefaultLiterals(b)));
}

std::string Solver::show(TypeId type) { return db_.printer.show(real(withDefaultLiterals(type))); }

} // namespace jade
