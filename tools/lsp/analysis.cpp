#include "tools/lsp/analysis.h"

#include "frontend/check/checks.h"
#include "frontend/syntax/views.h"
#include "tools/packages/store.h"

#include <llvm/Support/Path.h>

namespace jade::lsp {
namespace {

/// The program is loaded as for its tests, so that it needs no `main` and may have modules that nothing imports.
driver::Roots rootsOf(const Workspace& workspace, const Program& program) {
    const std::string& entry = program.entry;
    return {workspace.moduleFor(entry, entry),
            {entry, entry, workspace.read(entry).value_or("")},
            std::vector(program.modules.begin(), program.modules.end())};
}

driver::SessionOptions optionsFor(const Workspace& workspace, const Program& program, StringRef cursor) {
    // The image has the library as it is on the disk, and does not record what the names in it mean.
    auto isEditedLibraryFile = [&](const std::string& path) {
        return workspace.isLibrary(path) && !workspace.isSaved(path);
    };
    bool needsOwnLibrary = llvm::any_of(program.modules, isStandardModule) ||
                           llvm::any_of(llvm::make_first_range(workspace.documents), isEditedLibraryFile);
    return {{.areKept = true, .cursor = cursor}, workspace.standardLibrary, !needsOwnLibrary};
}

CompilerDB& checked(driver::Session& session) {
    session.check();
    return session.db();
}

} // namespace

DocumentLoader::DocumentLoader(const Workspace& workspace, const std::string& entry)
    : workspace_(workspace), entry_(entry), disk_(loaderFor(entry)) {
    std::string folder = llvm::sys::path::parent_path(entry).str();
    for (const std::string& path : {entry, folder + "/jade.toml", folder + "/jade.lock"})
        stamps_[path] = driver::versionOf(path);
}

std::expected<SourceFile, std::string> DocumentLoader::load(StringRef modulePath) {
    auto file = disk_.load(modulePath);
    bool isOwn = modulePath.starts_with("app::");
    bool isStandard = modulePath.starts_with("jdl::") || modulePath.starts_with("jade::");
    std::string path = isOwn || isStandard || !file ? workspace_.stemOf(entry_, modulePath) + ".jdl" : file->path;
    if (!isStandard) stamps_[path] = driver::versionOf(path);
    const Document* document = workspace_.find(path);
    if (document && !file) file = SourceFile{.portablePath = path, .isLibrary = !isOwn};
    if (document) file->text = document->text;
    if (file) file->path = path;
    return file;
}

bool DocumentLoader::exists(StringRef modulePath) const {
    return disk_.exists(modulePath) || workspace_.find(workspace_.stemOf(entry_, modulePath) + ".jdl");
}

bool DocumentLoader::isCurrent() const {
    // A build may meanwhile have fetched a missing dependency.
    if (!dependenciesOf("") && loaderFor(entry_).dependenciesOf("")) return false;
    return llvm::all_of(stamps_, [](const auto& file) { return driver::versionOf(file.first) == file.second; });
}

Analysis::Analysis(const Workspace& workspace, Program program, StringRef cursor)
    : workspace_(workspace), program_(std::move(program)), loader_(workspace, program_.entry),
      session_(loader_, rootsOf(workspace, program_), optionsFor(workspace, program_, cursor)), db(checked(session_)) {
    if (!session_.isLoaded()) return;
    for (const std::string& name : program_.modules)
        if (DeclId module = db.modules.named(name); module && db[module].module && db.decls.isLibrary(module))
            checkLibraryModule(db, module);
    mentionDeclarations();
}

/// The checker notes only the names that it has to resolve, so this adds the names that declare something.
void Analysis::mentionDeclarations() {
    DenseMap<uint32_t, DeclId> declared;
    auto mention = [&](DeclId id) {
        const Decl& decl = db[id];
        if (decl.name.empty() || db.sources.text(decl.range) != decl.name) return;
        declared.try_emplace(decl.range.begin, id);
        db.mentions.guess({decl.range, decl.range, id});
    };
    // Of the library's many declarations, a request about the program can only lead to those that it uses.
    DeclId first = llvm::any_of(program_.modules, isStandardModule) ? DeclId(0) : session_.firstOfProgram();
    DenseSet<DeclId> used;
    for (const auto& [key, known] : db.mentions.all)
        if (known.decl && known.decl < first) used.insert(known.decl);
    llvm::for_each(used, mention);
    llvm::for_each(llvm::drop_begin(db.decls.ids(), first.index), mention);

    for (auto& [key, known] : db.mentions.all)
        if (known.variable) known.decl = declared.lookup(known.origin.begin);
    for (DeclId id : llvm::drop_begin(db.decls.ids(), first.index)) {
        for (NodeId item :
             db[id].kind == DeclKind::Module ? ArrayRef(db.modules.syntaxOf(id).items) : ArrayRef<NodeId>()) {
            if (auto import = db.tree.tryAs<ast::Import>(item))
                db.names.mention(db[ast::lastName(db.tree, import->path)].range,
                                 db.modules.named(db.modules.pathAt(import->path)));
        }
    }
}

bool Analysis::isForeign(uint32_t offset) const {
    if (db.sources.isLibrary(offset)) return true;
    const SourceFile& file = db.sources[db.sources.fileAt(offset)];
    return !file.package.empty() || file.path.starts_with(driver::packages::storeFolder() + "/");
}

bool Analysis::isSaved() const {
    return llvm::all_of(llvm::make_first_range(workspace_.documents),
                        [&](const std::string& path) { return !moduleOf(path) || workspace_.isSaved(path); });
}

DeclId Analysis::moduleOf(const std::string& path) const {
    DeclId module = db.modules.named(workspace_.moduleFor(program_.entry, path));
    if (module) return db[module].kind == DeclKind::Module ? module : DeclId();
    // The name of a dependency's module does not follow from its path.
    for (DeclId other : db.modules.programModules())
        if (db.sources[db.modules.fileOf(other)].path == path) return other;
    return {};
}

uint32_t Analysis::offsetOf(const Place& place) const {
    DeclId module = moduleOf(place.path);
    return module ? db.sources[db.modules.fileOf(module)].firstOffset + place.offset : 0;
}

uint32_t Analysis::offsetOf(const std::string& path, Position position) {
    DeclId module = moduleOf(path);
    return module ? offsetOf({path, uint32_t(linesOf(db.modules.fileOf(module)).offsetInSource(position))}) : 0;
}

Place Analysis::placeOf(uint32_t offset) const {
    const SourceFile& file = db.sources[db.sources.fileAt(offset)];
    return {file.path, offset - file.firstOffset};
}

const Lines& Analysis::linesOf(FileId file) {
    if (auto known = lines_.find(file); known != lines_.end()) return known->second;
    const Document* document = workspace_.find(db.sources[file].path);
    return lines_.try_emplace(file, document ? document->text : db.sources[file].text).first->second;
}

Range Analysis::rangeOf(SourceRange range) {
    FileId file = db.sources.fileAt(range.begin);
    uint32_t first = db.sources[file].firstOffset;
    return linesOf(file).rangeInSource(range.begin - first, range.end - first);
}

json::Value Analysis::locationOf(SourceRange range) {
    return json::Object{{"uri", workspace_.uriOf(placeOf(range.begin).path)}, {"range", rangeOf(range)}};
}

const Mention* Analysis::mentionAt(uint32_t offset, bool isLabel) const {
    auto next = db.mentions.all.upper_bound({offset, true});
    if (next == db.mentions.all.begin()) return nullptr;
    auto found = db.mentions.all.find({std::prev(next)->first.first, isLabel});
    return found != db.mentions.all.end() && offset <= found->second.range.end ? &found->second : nullptr;
}

const Mention* Analysis::mentionAt(uint32_t offset) const {
    const Mention* value = mentionAt(offset, false);
    return value ? value : mentionAt(offset, true);
}

SourceRange Analysis::originOf(const Mention& mention) const {
    if (!mention.decl || db[mention.decl].kind != DeclKind::Module) return mention.origin;
    uint32_t start = db.sources[db.modules.fileOf(mention.decl)].firstOffset;
    return {start, start};
}

DeclId Analysis::requirementOf(DeclId decl) {
    DeclId owner = decl ? db[decl].parent : DeclId();
    TypeId interface = owner && db[owner].kind == DeclKind::Provide ? db.signatures.interfaceOf(owner) : TypeId();
    return interface && db[decl].kind == DeclKind::Function ? db.decls.memberNamed(db[interface].decl, db[decl].name)
                                                            : DeclId();
}

std::optional<Place> Analysis::symbolOf(const Mention& mention) {
    DeclId requirement = requirementOf(mention.decl);
    SourceRange origin = requirement ? db[requirement].range : originOf(mention);
    if (origin) return placeOf(origin.begin);
    // The scalar types have no source, so their kind stands in for a place.
    if (mention.decl && db[mention.decl].kind == DeclKind::Builtin) return Place{"", db[mention.decl].index};
    return std::nullopt;
}

TypeId Analysis::typeOf(const Mention& mention) const {
    if (mention.expr) return (*mention.body)[mention.expr].type;
    const Mention* declaration = mentionAt(mention.origin.begin, false);
    const Mention& variable = declaration && declaration->variable ? *declaration : mention;
    return variable.variable ? (*variable.body)[variable.variable].type : TypeId();
}

const std::string& Analyses::entryFor(const std::string& path) {
    auto [known, isNew] = entries_.try_emplace(path);
    if (isNew) known->second = workspace.entryFor(path);
    return known->second;
}

Program Analyses::programFor(const std::string& path) {
    Program program{entryFor(path)};
    program.modules.insert(workspace.moduleFor(program.entry, path));
    for (const auto& [other, document] : workspace.documents)
        if (entryFor(other) == program.entry) program.modules.insert(workspace.moduleFor(program.entry, other));
    return program;
}

Analysis& Analyses::of(const std::string& path) {
    Program program = programFor(path);
    if (latest_ && latest_->program() == program && latest_->isCurrent()) return *latest_;
    return latest_.emplace(workspace, std::move(program));
}

} // namespace jade::lsp
