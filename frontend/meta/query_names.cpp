// Answers the questions by which meta code checks names that are written as text, as in the rules of a constitution.

#include "frontend/db/packages.h"
#include "frontend/meta/query.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <set>

namespace jade {
namespace {

/// The services of modules that are not loaded, going by the lines that begin with `service` or `pub service`.
std::vector<std::string> servicesOnDisk(CompilerDB& db, std::vector<std::string> spaces) {
    // A lone file may lie in a folder that has all of a user's files below it.
    constexpr size_t MostNamespaces = 5'000;
    std::vector<std::string> services;
    for (size_t index = 0; index < std::min(spaces.size(), MostNamespaces); ++index) {
        std::string space = spaces[index];
        for (const std::string& name : db.modules.loader().namesWithin(space))
            spaces.push_back(fmt::format("{}::{}", space, name));
        if (!StringRef(space).contains("::") || db.modules.named(space)) continue;
        auto file = db.modules.loader().load(space);
        for (StringRef line : llvm::split(file ? StringRef(file->text) : "", '\n')) {
            line.consume_front("\xEF\xBB\xBF");
            line.consume_front("pub ");
            if (!line.consume_front("service ")) continue;
            StringRef name = line.take_until([](char c) { return StringRef(" [{\r").contains(c); });
            services.push_back(fmt::format("{}::{}", space, name));
        }
    }
    return services;
}

std::string fullNameOf(const CompilerDB& db, DeclId decl) {
    return fmt::format("{}::{}", db[db[decl].module].name, db[decl].name);
}

} // namespace

ValueId Query::texts(ArrayRef<std::string> all) {
    return values_.list(db_.library.strType(),
                        llvm::map_to_vector(all, [&](StringRef one) { return values_.text(one); }));
}

ValueId Query::namesWithin() { return texts(db_.modules.loader().namesWithin(textAt(0))); }

ValueId Query::packages() {
    SmallVector<ValueId> all;
    for (const Dependency& dependency : packagesBelow(db_.modules.loader(), textAt(0)))
        all.push_back(values_.tuple({values_.text(dependency.name), values_.text(dependency.package)}));
    return tuples({db_.library.strType(), db_.library.strType()}, all);
}

ValueId Query::packageFolder() {
    for (const Dependency& dependency : packagesBelow(db_.modules.loader(), RootPackage))
        if (dependency.package == textAt(0)) return values_.text(dependency.folder);
    return values_.text(db_.modules.loader().realProgramFolder());
}

ValueId Query::serviceMeant() {
    StringRef path = textAt(0);
    DeclId module = db_.modules.named(path);
    if (!module && path.starts_with("jdl::") && db_.modules.loader().load(path)) module = db_.library.module(path);
    StringRef name = textAt(1);
    bool isThere = module && (numberAt(2) != 0 || llvm::is_contained(db_.names.exportedNames(module), name));
    DeclId meant = isThere ? db_.names.lookup(module, name) : DeclId();
    if (meant && db_[meant].kind == DeclKind::Alias && db_.is(db_.signatures.typeOf(meant), DeclKind::Service))
        meant = db_[db_.signatures.typeOf(meant)].decl;
    return values_.text(meant && db_[meant].kind == DeclKind::Service ? fullNameOf(db_, meant) : "");
}

ValueId Query::services() {
    std::vector<std::string> all;
    if (numberAt(1) != 0) {
        std::vector<std::string> spaces{"jdl", "jade", textAt(0).str()};
        for (const Dependency& dependency : packagesBelow(db_.modules.loader(), textAt(0)))
            if (!llvm::is_contained(spaces, dependency.package)) spaces.push_back(dependency.package);
        all = servicesOnDisk(db_, std::move(spaces));
    }
    for (DeclId decl : db_.decls.ids())
        if (db_[decl].kind == DeclKind::Service) all.push_back(fullNameOf(db_, decl));
    llvm::sort(all);
    return texts(all);
}

ValueId Query::fieldsHolding() {
    SmallVector<DeclId> found;
    DeclId home = db_[db_[typeAt(0)].decl].module;
    // Asking for the type of each field can run meta code, which a program that cannot name the type is spared.
    bool isInReach = llvm::any_of(db_.mentions.named, [&](const auto& name) {
        return db_[name.second].module == home && !db_.sources.isLibrary(name.first.begin);
    });
    for (DeclId module : isInReach ? db_.modules.programModules() : SmallVector<DeclId>())
        for (DeclId owner : db_[module].members)
            for (DeclId field : db_[owner].kind == DeclKind::Struct ? ArrayRef(db_[owner].members) : ArrayRef<DeclId>())
                if (db_.types.mentions(db_.signatures.typeOf(field), typeAt(0))) found.push_back(field);
    return ids(found);
}

ValueId Query::isNamed() {
    DeclId decl = declAt(0);
    auto namesIt = [&](DeclId field) { return llvm::is_contained(db_.blueprints.siblingsNamedBy(field), decl); };
    if (db_[decl].kind == DeclKind::Field && db_[db_[decl].parent].modifiers.isBlueprint &&
        llvm::any_of(db_.blueprints.fieldsOf(db_[decl].parent), namesIt))
        return values_.truth(true);
    auto isInImport = [&](uint32_t offset) {
        return llvm::any_of(db_.modules.programModules(), [&](DeclId module) {
            return llvm::any_of(db_.modules.syntaxOf(module).items, [&](NodeId item) {
                return db_[item].kind == NodeKind::Import && db_[item].range.contains(offset);
            });
        });
    };
    return values_.truth(llvm::any_of(db_.mentions.named, [&](const auto& name) {
        return name.second == decl && name.first.begin != db_[decl].range.begin && !isInImport(name.first.begin);
    }));
}

ValueId Query::placeOfText() {
    const Decl& decl = db_[declAt(0)];
    const SourceFile& file = db_.sources[db_.modules.fileOf(decl.module)];
    if (!decl.node) return place({file.firstOffset, file.firstOffset});
    std::string literal = fmt::format("\"{}\"", textAt(1));
    size_t found = file.text.find(literal, db_[decl.node].range.begin - file.firstOffset);
    if (found == std::string::npos) found = file.text.find(literal);
    if (found == std::string::npos) return place(decl.range);
    auto begin = static_cast<uint32_t>(file.firstOffset + found);
    return place({begin, static_cast<uint32_t>(begin + literal.size())});
}

ValueId Query::suggestion() {
    auto candidates = llvm::map_to_vector(values_.itemsOf(argument(1)), [&](ValueId id) { return values_[id].bytes; });
    return values_.text(closestName(textAt(0), candidates));
}

} // namespace jade
