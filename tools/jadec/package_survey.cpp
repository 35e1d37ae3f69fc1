// Loads the modules of a package, and calls the library's survey for what they offer.
#include "tools/jadec/package_survey.h"

#include "frontend/base/text.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

constexpr StringRef SurveyModule = "jade::contexts::survey";
/// No file can lie beside it, so the made-up program has no constitution that could forbid its imports.
constexpr StringRef EntryInNoFolder = "/dev/null/main.jdl";

/// Whether an import can spell this path within a package.
bool isImportable(StringRef path) {
    return llvm::all_of(path, [](char letter) {
        return llvm::isAlnum(letter) || letter == '_' || letter == '/' || !llvm::isASCII(letter);
    });
}

/// The modules in a package's folder, as the program would import them, without its tests and programs.
std::vector<std::string> modulesOf(const Dependency& dependency) {
    namespace fs = llvm::sys::fs;
    std::vector<std::string> modules;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(dependency.folder, error, false), end; entry != end && !error;
         entry.increment(error)) {
        StringRef path = StringRef(entry->path()).drop_front(dependency.folder.size()).ltrim('/');
        bool isFolder = entry->type() == fs::file_type::directory_file;
        StringRef name = llvm::sys::path::filename(path);
        bool isModule = !isFolder && name != "main.jdl" && !name.ends_with("_test.jdl");
        if (name.starts_with(".") || (isFolder && isPackage(entry->path())))
            entry.no_push();
        else if (isModule && path.consume_back(".jdl") && isImportable(path))
            modules.push_back(fmt::format("{}::{}", dependency.name, replaced(path, "/", "::")));
    }
    llvm::sort(modules);
    return modules;
}

/// The declarations of the package's modules, and those of other packages that it exports again.
llvm::SetVector<DeclId> offeredBy(CompilerDB& db, StringRef package) {
    llvm::SetVector<DeclId> found;
    for (DeclId module : db.modules.programModules())
        if (packageOf(db, module) == package) found.insert(module);
    for (size_t next = 0; next < found.size(); ++next) {
        DeclId module = found[next];
        if (db[module].kind != DeclKind::Module) continue;
        found.insert_range(db[module].members);
        for (NodeId item : db.modules.syntaxOf(module).items) {
            if (db[item].kind != NodeKind::Import || !db[item].modifiers.isPublic) continue;
            for (StringRef name : db.tree.namesBoundBy(item))
                if (DeclId exported = db.names.lookup(module, name); exported && isInDependency(db, exported))
                    found.insert(exported);
        }
    }
    return found;
}

/// The type with arguments that fit its bounds: text, a number, or else one of the `offered` types. Absent if none do.
TypeId exampleOf(CompilerDB& db, DeclId type, ArrayRef<DeclId> offered) {
    TypeList candidates{db.library.strType(), Types::I64};
    for (DeclId decl : offered)
        if (db[decl].isDataType() && db[decl].generics.empty()) candidates.push_back(db.signatures.typeOf(decl));
    TypeList arguments(db[type].generics.size(), db.library.strType());
    for (size_t index = 0; index < arguments.size(); ++index) {
        DeclId generic = db[type].generics[index];
        if (db[generic].modifiers.isRow) {
            arguments[index] = Types::EmptyRow;
            continue;
        }
        auto fits = [&](TypeId candidate) {
            arguments[index] = candidate;
            return llvm::all_of(db.signatures.boundsOf(generic), [&](TypeId bound) {
                return !db.markers.isPredicate(bound) &&
                       Solver(db, type).solve(candidate, db.types.substitute(bound, arguments)) != Verdict::No;
            });
        };
        if (llvm::none_of(candidates, fits)) return {};
    }
    return db.types.substitute(db.signatures.typeOf(type), arguments);
}

ValueId asValue(CompilerDB& db, ArrayRef<PackageRequest> requests) {
    TypeId type = db.types.make(TypeKind::Tuple, TypeList(std::tuple_size_v<PackageRequest>, db.library.strType()));
    SmallVector<ValueId> items;
    for (const PackageRequest& request : requests)
        items.push_back(
            db.values.tuple(llvm::map_to_vector(request, [&](StringRef part) { return db.values.text(part); })));
    return db.values.list(type, items);
}

} // namespace

PackageSurvey::PackageSurvey(const packages::Graph& graph, const Dependency& dependency)
    : loader_(EntryInNoFolder), dependency_(dependency) {
    loader_.usePackages(graph);
    std::vector<std::string> modules = modulesOf(dependency);
    if (addRequestsIn(modules)) return;
    // A program can still use the modules that do not import a broken one.
    for (const std::string& module : modules)
        if (!addRequestsIn(module)) brokenModules_.push_back(module);
}

std::unique_ptr<Session> PackageSurvey::checked(ArrayRef<std::string> modules) {
    std::string text = "def main() {}\n";
    for (auto [number, module] : llvm::enumerate(modules))
        text += fmt::format("import {} as module{}\n", module, number);
    auto session = std::make_unique<Session>(loader_, Roots{"app::main", {"main.jdl", "main.jdl", text}});
    if (!session->isLoaded()) return nullptr;
    session->check();
    return session->db().diagnostics.errorCount() == 0 ? std::move(session) : nullptr;
}

bool PackageSurvey::addRequestsIn(ArrayRef<std::string> modules) {
    // No meta code runs after an error, so the types behind one that fails get a new session.
    for (size_t next = 0; auto session = checked(modules);) {
        CompilerDB& db = session->db();
        llvm::SetVector<DeclId> offered = offeredBy(db, dependency_.package);
        auto numbers =
            llvm::map_to_vector(offered, [&](DeclId decl) { return db.values.integer(db.meta.numbering.of(decl)); });
        std::array arguments{db.values.text(dependency_.package), db.values.list(Types::I64, numbers)};
        addRequests(db, db.meta.call({db.library.item(SurveyModule, "requestsInRows")}, arguments));
        ValueId list = db.meta.call({db.library.item(SurveyModule, "typesToSurvey")}, arguments[1]);
        if (!list) return false;

        SmallVector<ValueId> types = db.values.itemsOf(list);
        for (; next < types.size() && db.diagnostics.errorCount() == 0; ++next)
            addRequestsOfType(db, db.meta.numbering.decl(static_cast<int64_t>(db[types[next]].bits)),
                              offered.getArrayRef());
        if (next == types.size()) return true;
    }
    return false;
}

void PackageSurvey::addRequestsOfType(CompilerDB& db, DeclId type, ArrayRef<DeclId> offered) {
    ValueId found;
    if (TypeId example = exampleOf(db, type, offered))
        found = db.meta.call({db.library.item(SurveyModule, "requestsOfType"), {example}}, {});
    if (found)
        addRequests(db, found);
    else
        requests_.push_back({dependency_.package, "", "", fmt::format("`{}`", db[type].name)});
}

void PackageSurvey::addRequestsInProgram(packages::Graph graph) {
    for (auto& [name, package] : graph.packages)
        for (Dependency& dependency : package.dependencies) dependency.allowList.isEnforced = false;
    FileLoader loader(".");
    loader.usePackages(std::move(graph));
    auto entry = loader.loadEntry();
    if (!entry) return;
    Session session(loader, Roots{loader.entryModule(), std::move(*entry)});
    if (!session.isLoaded()) return;
    session.check();
    CompilerDB& db = session.db();
    // A program that does not compile gets nothing. Its requests are checked by the build that follows its repair.
    if (db.diagnostics.errorCount() > 0 || !db.modules.mainBlueprint()) return;
    Instance survey{db.library.item(SurveyModule, "requestsInMain"),
                    {db.signatures.typeOf(db.modules.mainBlueprint())}};
    addRequests(db, db.meta.call(survey, {db.values.text(dependency_.package)}));
}

void PackageSurvey::addRequests(CompilerDB& db, ValueId list) {
    for (ValueId item : list ? db.values.itemsOf(list) : SmallVector<ValueId>()) {
        PackageRequest request;
        for (auto [text, part] : llvm::zip_equal(request, db[item].parts)) text = db[part].bytes;
        if (!llvm::is_contained(requests_, request)) requests_.push_back(std::move(request));
    }
}

packages::Result<PackageSurvey::Review> PackageSurvey::review(ArrayRef<PackageRequest> earlier) {
    auto unknown = packages::failure("cannot tell what `{}` asks for; run `jadec check`", dependency_.name);
    auto session = checked({});
    if (!session) return unknown;
    CompilerDB& db = session->db();
    ValueId answer = db.meta.call({db.library.item(SurveyModule, "review")},
                                  {db.values.text(dependency_.package), asValue(db, requests_), asValue(db, earlier)});
    if (!answer) return unknown;
    return Review{db[db[answer].parts[0]].bytes.str(), db[db[answer].parts[1]].bytes.str()};
}

} // namespace jade::driver
