// Answers the questions about packages: what their manifests allow, and which of them has written what.

#include "frontend/db/packages.h"
#include "frontend/meta/query.h"
#include "frontend/meta/value_authors.h"

namespace jade {

ValueId Query::dependencies() {
    TypeId text = db_.library.strType();
    TypeId threeTexts = db_.types.make(TypeKind::Tuple, TypeList{text, text, text});
    auto texts = [&](StringRef first, StringRef second, StringRef third) {
        return values_.tuple({values_.text(first), values_.text(second), values_.text(third)});
    };
    SmallVector<ValueId> all;
    SmallVector<StringRef> users{RootPackage};
    for (size_t next = 0; next < users.size(); ++next) {
        StringRef user = users[next];
        auto listed = db_.modules.loader().dependenciesOf(user == RootPackage ? "" : user);
        for (const Dependency& dependency : listed.value_or(ArrayRef<Dependency>())) {
            const AllowList& list = dependency.allowList;
            SmallVector<ValueId> entries;
            for (const auto& [package, verb, subject] : list.entries) entries.push_back(texts(package, verb, subject));
            all.push_back(values_.tuple(
                {values_.text(user), values_.text(dependency.package), values_.list(threeTexts, entries),
                 texts(list.instruction, list.textBefore, list.textAfter), values_.truth(list.isEnforced)}));
            if (!llvm::is_contained(users, dependency.package)) users.push_back(dependency.package);
        }
    }
    return tuples({text, text, db_.library.listOf(threeTexts), threeTexts, Types::Bool}, all);
}

ValueId Query::valueAuthors() {
    SmallVector<ValueId> pairs;
    auto list = [&](this auto& self, const ValueAuthors& value, const std::string& path) -> void {
        for (StringRef package : value.packages)
            pairs.push_back(values_.tuple({values_.text(path), values_.text(package)}));
        for (const auto& [name, field] : value.fields) self(field, fmt::format("{}.{}", path, name));
    };
    list(authorsOfDefault(db_, typeAt(0)), "");
    return tuples({db_.library.strType(), db_.library.strType()}, pairs);
}

ValueId Query::suppliedTypes() {
    SmallVector<ValueId> pairs;
    for (auto [type, package] : typesFromDependencies(db_))
        pairs.push_back(values_.tuple({id(type), values_.text(package)}));
    return tuples({Types::I64, db_.library.strType()}, pairs);
}

ValueId Query::providingPackages() {
    meta_.listedProtocols.insert(declAt(0));
    auto mayBe = [&](TypeId written, TypeId actual) {
        return db_[written].kind == TypeKind::Param || db_[written].decl == db_[actual].decl;
    };
    SmallVector<ValueId> packages;
    for (DeclId provide : db_.provides.ofInterface(declAt(0))) {
        if (!isInDependency(db_, provide)) continue;
        ArrayRef<TypeId> args = db_[db_.signatures.interfaceOf(provide)].args;
        if (!args.empty() && mayBe(args[0], typeAt(1)) && mayBe(db_.signatures.typeOf(provide), typeAt(2)))
            packages.push_back(values_.text(packageOf(db_, provide)));
    }
    return values_.list(db_.library.strType(), packages);
}

ValueId Query::askingPackage() {
    SourceRange cause = meta_.blamedFor({});
    StringRef package = cause ? StringRef(db_.sources[db_.sources.fileAt(cause.begin)].package) : "";
    return values_.text(package.empty() ? RootPackage : package);
}

ValueId Query::hasMainFunction() {
    return values_.truth(db_.modules.mainFunction() && !db_.modules.isForTests() && !db_.inputs);
}

} // namespace jade
