// Takes the same steps as the construction of a blueprint (check/blueprints/), but computes for each field the set of
// packages that have a say in its value, in place of that value.
#include "frontend/meta/value_authors.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/db/packages.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/SetVector.h>

namespace jade {
namespace {

using PackageSet = std::set<StringRef>;
using FieldAuthors = std::map<StringRef, ValueAuthors>;

void addEverywhere(ValueAuthors& value, const PackageSet& packages) {
    value.packages.insert(packages.begin(), packages.end());
    for (auto& [name, field] : value.fields) addEverywhere(field, packages);
}

void collectAuthors(const ValueAuthors& value, PackageSet& found) {
    found.insert(value.packages.begin(), value.packages.end());
    for (const auto& [name, field] : value.fields) collectAuthors(field, found);
}

bool hasCode(const CompilerDB& db, DeclId decl) {
    constexpr std::array Kinds{DeclKind::Function, DeclKind::Constant, DeclKind::Field, DeclKind::Parameter,
                               DeclKind::Override};
    return db[decl].kind == DeclKind::Thunk ||
           (llvm::is_contained(Kinds, db[decl].kind) && db.decls.definitionOf(decl));
}

/// Collects the dependencies whose declarations an expression uses, also by way of its own package's functions.
class UsedPackages {
public:
    UsedPackages(CompilerDB& db, DeclId writer, PackageSet& found) : db_(db), writer_(writer), found_(found) {}

    void addExpression(SourceRange range) {
        for (const Expr& expr : db_.bodies.of(writer_).exprs)
            if (range.contains(expr.range.begin)) add(expr);
        while (!pending_.empty())
            for (const Expr& expr : db_.bodies.of(pending_.pop_back_val()).exprs) add(expr);
    }

private:
    void add(const Expr& expr) {
        add(expr.type);
        for (TypeId argument : expr.typeArguments()) add(argument);
        DeclId used = expr.instance() ? expr.instance()->decl : DeclId();
        if (!used || isSlot(used) || !seenDecls_.insert(used).second) return;
        if (isInDependency(db_, used)) found_.insert(packageOf(db_, used));
        if (hasCode(db_, used) && isInSamePackage(db_, used, writer_)) pending_.push_back(used);
    }

    void add(TypeId type) {
        if (!type || !seenTypes_.insert(type).second) return;
        DeclId named = db_[type].decl;
        if (named && isInDependency(db_, named)) found_.insert(packageOf(db_, named));
        for (TypeId argument : db_[type].args) add(argument);
    }

    /// A slot runs only once the blueprint has started, so it has no say in a request.
    bool isSlot(DeclId decl) {
        return db_[decl].kind == DeclKind::Field && db_.blueprints.signatureOfSlot(db_.signatures.typeOf(decl));
    }

    CompilerDB& db_;
    DeclId writer_;
    PackageSet& found_;
    SmallVector<DeclId> pending_;
    DenseSet<DeclId> seenDecls_;
    DenseSet<TypeId> seenTypes_;
};

class AuthorFinder {
public:
    explicit AuthorFinder(CompilerDB& db) : db_(db) {}

    /// `builders` have written the construction, and so have chosen the default for each field that is not `given`.
    ValueAuthors construct(TypeId type, const PackageSet& builders, FieldAuthors given = {}) {
        ValueAuthors value{builders, std::move(given)};
        if (!db_.blueprints.isBlueprint(type) || llvm::is_contained(constructing_, type)) return value;
        constructing_.push_back(type);
        for (DeclId field : db_.blueprints.fieldsOf(db_[type].decl)) complete(value, type, field);
        constructing_.pop_back();
        for (DeclId layer = db_[type].decl; layer; layer = db_.blueprints.baseOf(layer))
            value.packages.merge(authorOf(layer));
        return value;
    }

private:
    /// A field's default or an override, with the authors of the fields that it may name.
    struct Code {
        DeclId decl;
        const FieldAuthors& siblings;
    };

    PackageSet authorOf(DeclId decl) const {
        return isInDependency(db_, decl) ? PackageSet{packageOf(db_, decl)} : PackageSet{};
    }

    /// Absent for a slot, and for a name that is no field of a blueprint.
    TypeId typeOfField(TypeId owner, StringRef name) {
        DeclId field = db_.blueprints.isBlueprint(owner) ? db_.decls.memberNamed(db_[owner].decl, name) : DeclId();
        if (!field || db_[field].kind != DeclKind::Field) return {};
        TypeId type = db_.types.substitute(db_.signatures.typeOf(field), db_[owner].args);
        return db_.blueprints.signatureOfSlot(type) ? TypeId() : type;
    }

    /// Adds the authors of the field's default to `value`, after those of the siblings that it names.
    void complete(ValueAuthors& value, TypeId owner, DeclId field) {
        TypeId type = typeOfField(owner, db_[field].name);
        if (!type || !value.fields.try_emplace(db_[field].name).second) return;
        auto codeOf = [&](DeclId decl) {
            for (DeclId sibling : db_.blueprints.siblingsNamedBy(decl)) complete(value, owner, sibling);
            return Code{decl, value.fields};
        };

        ArrayRef<DeclId> overrides = overridesInForce(db_, field);
        DeclId first = !overrides.empty() && db_.blueprints.pathSetBy(overrides[0]).size() == 1
                           ? overrides.consume_front()
                           : field;
        NodeId written = db_.decls.definitionOf(first);
        ValueAuthors found = written ? evaluate(written, type, codeOf(first)) : construct(type, authorOf(field));

        // To specialise a blueprint is to choose all of its defaults.
        addEverywhere(found, value.packages);
        for (DeclId layer = db_[owner].decl; layer && !isInSamePackage(db_, layer, first);
             layer = db_.blueprints.baseOf(layer))
            addEverywhere(found, authorOf(layer));

        for (DeclId setting : overrides)
            assign(found, type, db_.blueprints.pathSetBy(setting).drop_front(), db_.decls.definitionOf(setting),
                   codeOf(setting));
        value.fields[db_[field].name] = std::move(found);
    }

    /// A construction and a profile are followed field by field. Any other expression is one piece.
    ValueAuthors evaluate(NodeId node, TypeId type, const Code& code) {
        if (auto literal = db_.tree.tryAs<ast::StructLiteral>(node); literal && db_.blueprints.isBlueprint(type)) {
            FieldAuthors given;
            for (NodeId labeled : literal->fields) {
                auto field = db_.tree.as<ast::Labeled>(labeled);
                StringRef name = db_[field.label].text;
                if (TypeId held = typeOfField(type, name)) given[name] = evaluate(field.value, held, code);
            }
            return construct(type, authorOf(code.decl), std::move(given));
        }
        auto binary = db_.tree.tryAs<ast::Binary>(node);
        if (auto profile = binary ? db_.tree.tryAs<ast::Profile>(binary->right) : std::nullopt) {
            ValueAuthors value = evaluate(binary->left, type, code);
            for (NodeId written : profile->settings) {
                auto setting = db_.tree.as<ast::Assign>(written);
                assign(value, type, db_.tree.as<ast::Path>(setting.target).segments, setting.value, code);
            }
            return value;
        }
        ValueAuthors value = construct(type, {});
        addEverywhere(value, authorsOfExpression(node, code));
        return value;
    }

    PackageSet authorsOfExpression(NodeId node, const Code& code) {
        PackageSet found = authorOf(code.decl);
        SourceRange range = db_[node].range;
        if (!db_.decls.isLibrary(code.decl)) UsedPackages(db_, code.decl, found).addExpression(range);
        const Body& body = db_.bodies.of(code.decl);
        for (const Expr& expr : body.exprs) {
            const auto* use = expr.tryAs<VariableExpr>();
            if (!use || !range.contains(expr.range.begin)) continue;
            auto sibling = code.siblings.find(body[use->variable].name);
            if (sibling != code.siblings.end()) collectAuthors(sibling->second, found);
        }
        return found;
    }

    /// Follows `path = node` in a profile or a specialisation.
    void assign(ValueAuthors& value, TypeId type, ArrayRef<NodeId> path, NodeId node, const Code& code) {
        if (path.empty()) {
            value = evaluate(node, type, code);
        } else if (!db_.blueprints.isBlueprint(type)) {
            value.packages.merge(authorsOfExpression(node, code));
        } else if (TypeId held = typeOfField(type, db_[path[0]].text)) {
            assign(value.fields[db_[path[0]].text], held, path.drop_front(), node, code);
            addToDependents(value, db_[type].decl, db_[path[0]].text, authorsOfExpression(node, code));
        }
    }

    /// Once the settings are read, the defaults that name a changed field may be computed again.
    void addToDependents(ValueAuthors& value, DeclId blueprint, StringRef changed, const PackageSet& authors) {
        SmallVector<DeclId> reached{db_.decls.memberNamed(blueprint, changed)};
        for (size_t next = 0; next < reached.size() && !authors.empty(); ++next) {
            auto namesIt = [&](DeclId code) {
                return llvm::is_contained(db_.blueprints.siblingsNamedBy(code), reached[next]);
            };
            for (DeclId field : db_.blueprints.fieldsOf(blueprint)) {
                if (llvm::is_contained(reached, field)) continue;
                if (!namesIt(field) && llvm::none_of(db_[field].members, namesIt)) continue;
                reached.push_back(field);
                addEverywhere(value.fields[db_[field].name], authors);
            }
        }
    }

    CompilerDB& db_;
    /// A blueprint that holds itself is reported elsewhere.
    SmallVector<TypeId> constructing_;
};

/// Collects the types that the declarations of dependencies hand to the code that uses them.
class SuppliedTypes {
public:
    explicit SuppliedTypes(CompilerDB& db) : db_(db) {}

    /// Looks at the code of a declaration of the program, and at that of its members.
    void addCodeOf(DeclId decl) {
        if (hasCode(db_, decl))
            for (const Expr& expr : db_.bodies.of(decl).exprs) addExpression(expr);
        for (DeclId member : llvm::to_vector(db_[decl].members)) addCodeOf(member);
    }

    std::vector<std::pair<DeclId, StringRef>> take() { return found_.takeVector(); }

private:
    void addExpression(const Expr& expr) {
        DeclId blueprint = expr.type && db_.blueprints.isBlueprint(expr.type) ? db_[expr.type].decl : DeclId();
        if (blueprint && isInDependency(db_, blueprint)) found_.insert({blueprint, packageOf(db_, blueprint)});
        DeclId used = expr.instance() ? expr.instance()->decl : DeclId();
        if (!used || !isInDependency(db_, used) || !seenDecls_.insert(used).second) return;
        StringRef package = packageOf(db_, used);
        DeclKind kind = db_[used].kind;
        if (kind == DeclKind::Constant || kind == DeclKind::Field) addType(db_.signatures.typeOf(used), package);
        if (kind != DeclKind::Function) return;
        TypeId function = db_.signatures.typeOf(used);
        if (db_[function].kind != TypeKind::Function) return;
        addType(db_[function].result(), package);
        // A function also hands values over by changing an argument, or by calling one.
        for (TypeId parameter : db_[function].parameters())
            if (db_.types.isInout(parameter) || db_[parameter].kind == TypeKind::Function) addType(parameter, package);
    }

    void addType(TypeId type, StringRef package) {
        if (!type || !seenTypes_.insert({type, package}).second) return;
        for (TypeId argument : db_[type].args) addType(argument, package);
        if (db_[type].kind != TypeKind::Nominal) return;
        DeclId named = db_[type].decl;
        found_.insert({named, package});
        if (isInDependency(db_, named) && db_[named].isDataType() && !db_.blueprints.isBlueprint(type))
            addFields(named, package);
    }

    void addFields(DeclId owner, StringRef package) {
        for (DeclId member : llvm::to_vector(db_[owner].members)) {
            if (db_[member].kind == DeclKind::Field) addType(db_.signatures.typeOf(member), package);
            if (db_[member].kind == DeclKind::Variant) addFields(member, package);
        }
    }

    CompilerDB& db_;
    llvm::SetVector<std::pair<DeclId, StringRef>, std::vector<std::pair<DeclId, StringRef>>> found_;
    DenseSet<DeclId> seenDecls_;
    DenseSet<std::pair<TypeId, StringRef>> seenTypes_;
};

} // namespace

std::vector<std::pair<DeclId, StringRef>> typesFromDependencies(CompilerDB& db) {
    SuppliedTypes supplied(db);
    for (DeclId module : db.modules.programModules())
        if (packageOf(db, module) == RootPackage) supplied.addCodeOf(module);
    return supplied.take();
}

ValueAuthors authorsOfDefault(CompilerDB& db, TypeId blueprint) { return AuthorFinder(db).construct(blueprint, {}); }

} // namespace jade
