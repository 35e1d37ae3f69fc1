// The check of a whole program. The CompilerDB reports an error only when it is asked about the faulty declaration, so
// this file asks for the type and the body of each. It also checks the rules for declarations that no query covers.

#include "frontend/base/limits.h"
#include "frontend/check/checks.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/StringSet.h>

namespace jade {
namespace {

class DeclarationChecker {
public:
    explicit DeclarationChecker(CompilerDB& db) : db_(db) {}

    void check(DeclId id) {
        const Decl& decl = db_[id];
        for (DeclId outer = id; outer; outer = db_[outer].parent)
            if (db_[outer].modifiers.isBroken) return;
        if (decl.kind == DeclKind::Thunk) return checkThunk(id);
        // A declaration that meta code has made has no syntax to check.
        if (decl.node && db_[decl.node].kind == NodeKind::Group) return;
        db_.signatures.typeOf(id);
        if (!db_.decls.refinementsOf(id).empty() && db_.policies.of(id).hasRecord) db_.meta.recordOf(id);
        if (decl.isDataType()) checkDataType(id);
        switch (decl.kind) {
        case DeclKind::Generic: std::ignore = db_.signatures.boundsOf(id); break;
        case DeclKind::Protocol:
            db_.signatures.withRequirements(db_.signatures.typeOf(id), db_.signatures.typeOf(decl.generics[0]));
            break;
        case DeclKind::Provide: checkProvide(db_, id); break;
        case DeclKind::Function: checkFunction(id); break;
        case DeclKind::Constant:
            if (db_[decl.parent].isInterface()) return reject(id, "a protocol or service holds only functions");
            db_.bodies.of(id);
            break;
        case DeclKind::Alias:
            if (db_[db_.tree.as<ast::Alias>(decl.node).target].kind == NodeKind::Record)
                reject(id, fmt::format("an alias cannot name a record; write `type {} : struct {{ ... }}`", decl.name));
            break;
        case DeclKind::Variant:
            if (db_[decl.parent].kind == DeclKind::Tag && !decl.members.empty())
                reject(id, "a tag's cases have no payload");
            break;
        case DeclKind::Override:
        case DeclKind::Field:
        case DeclKind::Parameter:
            if (db_.decls.definitionOf(id) && decl.modifiers.isInout)
                reject(id, "an `inout` parameter has no default");
            else if (db_.decls.definitionOf(id))
                db_.bodies.of(id);
            break;
        default: break;
        }
    }

    void checkMain() {
        DeclId id = db_.modules.mainFunction();
        if (DeclId blueprint = db_.modules.mainBlueprint()) {
            if (id)
                db_.report(Diag::TwoEntries, db_[id].range)
                    .label(db_[blueprint].range, "the other entry")
                    .note("a program has exactly one entry");
            if (!db_[blueprint].generics.empty()) reject(blueprint, "`Main` cannot be generic");
            return;
        }
        if (!id) {
            uint32_t start = db_.sources[db_.modules.entryFile()].firstOffset;
            if (db_.diagnostics.errorCount() == 0 && !db_.modules.isForTests())
                db_.report(Diag::MissingMain, {start, start})
                    .fix("add `def main() {{ ... }}`, or a blueprint named `Main`");
            return;
        }
        const Decl& main = db_[id];
        if (db_[db_.signatures.typeOf(id)].hasError) return;
        TypeId result = db_[db_.signatures.typeOf(id)].result();
        auto row = db_.tree.tryAs<ast::Row>(db_.tree.as<ast::Function>(main.node).row);
        if (row && !row->entries.empty())
            db_.report(Diag::InvalidMain, row->range, "an empty row")
                .note("it runs in the root context, which binds the standard services");
        else if (!main.members.empty() || !main.generics.empty())
            db_.report(Diag::InvalidMain, main.range, "no parameters").fix("read the arguments with `Env.args()`");
        else
            checkResultOfMain(result, main.range);
    }

    void checkResultOfMain(TypeId result, SourceRange range) {
        bool isResult = db_.is(result, db_.items.result);
        TypeId status = isResult ? db_[result].args[0] : result;
        if (status != Types::Unit && status != Types::I32)
            db_.report(Diag::InvalidMain, range, "the result `i32`, or none")
                .note("it may also return a `Result[(), E]` or a `Result[i32, E]`");
        else if (isResult &&
                 Solver(db_).solve(db_[result].args[1], db_.signatures.typeOf(db_.items.display)) == Verdict::No)
            db_.report(Diag::InvalidMain, range, "an error type that can be printed")
                .fix("provide `Display` for `{}`", db_.printer.show(db_[result].args[1]));
    }

    bool isWellFormed(DeclId id) {
        size_t errorsBefore = db_.diagnostics.errorCount();
        const Decl& decl = db_[id];
        if (decl.modifiers.isBroken) return false;
        if (decl.isDataType()) checkShape(id);
        if (decl.kind == DeclKind::Provide) checkMembersOfProvide(db_, id);
        auto hasError = [&](DeclId member) {
            return db_[member].kind == DeclKind::Function && db_[db_.signatures.typeOf(member)].hasError;
        };
        if (decl.isDataType() && db_.policies.of(id).dropMethod) {
            DeclId method = db_.provides.dropMethodOf(db_.signatures.typeOf(id)).decl;
            if (!method || hasError(method)) return false;
        }
        return llvm::none_of(decl.members, hasError) && db_.diagnostics.errorCount() == errorsBefore;
    }

private:
    /// Evaluates a thunk. A thunk that depends on type arguments is evaluated later, for each specialisation.
    void checkThunk(DeclId id) {
        if (!db_.decls.hasTypeParameters(id) && db_.bodies.of(id).isSound)
            db_.meta.valueOf({id, db_.signatures.ownArguments(id)});
    }

    void reject(DeclId id, const std::string& rule) { db_.report(Diag::InvalidDeclaration, db_[id].range, rule); }

    void checkFunction(DeclId id) {
        const Decl& decl = db_[id];
        const Decl& owner = db_[decl.parent];
        bool hasBody = bool(db_.decls.definitionOf(id));
        if (decl.modifiers.isGetter && decl.members.size() > size_t(db_.decls.hasSelf(id)))
            reject(id, "a getter has no parameters but `self`");
        if (owner.kind == DeclKind::Service) {
            if (hasBody) return reject(id, "an operation has no body; its handlers do");
            if (decl.generics.size() > owner.generics.size()) return reject(id, "an operation is not generic");
            for (TypeId entry : db_[db_[db_.signatures.typeOf(id)].row()].args)
                if (db_[entry].kind != TypeKind::Throw && !db_[entry].hasError)
                    reject(id, fmt::format("an operation's row holds only `Throw`; list `{}` on the handler's method",
                                           db_.printer.show(entry)));
        }
        if (hasBody || decl.modifiers.isExtern)
            db_.bodies.of(id);
        else if (!owner.isInterface() && !db_.library.intrinsicOf(id))
            reject(id, fmt::format("`{}` has no body", decl.name));
    }

    void checkShape(DeclId id) {
        const Decl& decl = db_[id];
        if (!hasTooDeepType_ && heightOf(db_.signatures.typeOf(id), 0) > limits::Nesting) {
            db_.report(Diag::NestedTooDeeply, decl.range, limits::Nesting)
                .note("it holds a struct, which holds another, and so on");
            hasTooDeepType_ = true;
        }
        if (decl.kind != DeclKind::Enum && !hasTooDeepType_ && db_.signatures.holdsItself(id))
            db_.report(Diag::EndlessType, decl.range, decl.name)
                .note("no value of it can be built, since that would need another first; see `jadec explain E0306`")
                .fix(
                    fmt::runtime(decl.modifiers.isBlueprint
                                     ? "break the cycle: a sub-blueprint has to start before the one that depends on it"
                                     : "hold it in an `Option`, a list or an enum, which can end the chain"));
        if (NodeId method = db_.policies.of(id).dropMethod) checkDropMethod(db_.signatures.typeOf(id), db_[method]);
    }

    void checkDataType(DeclId id) {
        const Decl& decl = db_[id];
        const Policies& policies = db_.policies.of(id);
        checkShape(id);
        if (decl.modifiers.isBlueprint && (policies.isShared || policies.dropMethod))
            reject(id, "a blueprint is a description, so it is neither `Own(Shared)` nor has it a `Drop` method");
        for (DeclId member : decl.members) {
            for (DeclId field : decl.kind == DeclKind::Enum ? db_[member].members : ArrayRef(member)) {
                for (DeclId generic : decl.generics)
                    if (db_[generic].modifiers.isPhantom && uses(db_.signatures.typeOf(field), generic))
                        db_.report(Diag::InvalidDeclaration, db_[field].range,
                                   fmt::format("no field can use the phantom type `{}`", db_[generic].name))
                            .note("a phantom argument has no say in whether the type is `Copyable`, `Send` or `Plain`")
                            .fix("remove `phantom`; `{}: ?Copyable` takes every type of values", db_[generic].name);
                if (policies.sharing < Sharing::Send) continue;
                if (policies.isShared && policies.sharing == Sharing::Sync && db_[field].modifiers.isVar)
                    reject(field,
                           fmt::format("a `Share(Sync)` object has no `var` fields, but `{}` is one", db_[field].name));
                if (!db_[db_.signatures.typeOf(field)].hasParams &&
                    !db_.markers.has(db_.signatures.typeOf(field), db_.items.send))
                    reject(field, fmt::format("`{}` is declared `Send`, but holds a `{}`, which is not", decl.name,
                                              db_.printer.show(db_.signatures.typeOf(field))));
            }
        }
    }

    /// Whether a type has a phantom parameter anywhere but as the argument for another phantom parameter.
    bool uses(TypeId type, DeclId phantom) {
        const Type& info = db_[type];
        if (!info.hasParams || info.kind == TypeKind::Param) return type == db_.signatures.typeOf(phantom);
        if (info.kind == TypeKind::Computed && db_[info.decl].kind == DeclKind::Thunk) {
            for (auto [generic, arg] : llvm::zip(db_[info.decl].generics, info.args))
                if (db_.meta.mentions(info.decl, generic) && uses(arg, phantom)) return true;
            return false;
        }
        ArrayRef<DeclId> generics = info.kind == TypeKind::Nominal
                                        ? ArrayRef(db_[info.decl].generics).take_back(info.args.size())
                                        : ArrayRef<DeclId>();
        for (auto [position, arg] : llvm::enumerate(info.args))
            if ((generics.empty() || !db_[generics[position]].modifiers.isPhantom) && uses(arg, phantom)) return true;
        return false;
    }

    /// How deeply structs and tuples are nested in a type, counted up to the limit. With generics, each declaration can
    /// double that depth.
    unsigned heightOf(TypeId type, unsigned depth) {
        constexpr size_t MostTypes = 1'000'000;
        const Type& info = db_[type];
        bool hasFields = info.kind == TypeKind::Tuple || info.kind == TypeKind::Record ||
                         db_.is(type, DeclKind::Struct) || db_.is(type, DeclKind::Newtype);
        if (!hasFields || info.isTooLarge() || heights_.size() > MostTypes) return 0;
        if (depth > limits::Nesting) return depth;
        // A cycle has an error of its own.
        if (auto [known, isNew] = heights_.try_emplace(type, 0); !isNew) return known->second;
        unsigned height = 0;
        for (TypeId field : db_.signatures.fieldTypes(type))
            if (height <= limits::Nesting) height = std::max(height, heightOf(field, depth + 1));
        return heights_[type] = height + 1;
    }

    void checkDropMethod(TypeId type, const Node& name) {
        Instance method = db_.provides.dropMethodOf(type);
        db_.names.mention(name.range, method.decl);
        TypeId wanted = db_.types.function(db_.types.make(TypeKind::Inout, type), Types::Unit, Types::EmptyRow);
        TypeId actual =
            method.decl ? db_.types.substitute(db_.signatures.typeOf(method.decl), method.args) : Types::Unit;
        if (db_[actual].hasError && (!method.decl || db_[db_.signatures.typeOf(method.decl)].hasError)) return;
        if (actual == wanted && db_.decls.hasSelf(method.decl)) return;
        Diagnostic& error = db_.report(Diag::InvalidDropMethod, method.decl ? db_[method.decl].range : name.range,
                                       db_.printer.show(type), name.text);
        if (db_[actual].kind == TypeKind::Function && db_[actual].row() != Types::EmptyRow)
            error.note("a drop runs anywhere, so its row is empty; it needs `{}`", db_.printer.show(db_[actual].row()));
    }

    CompilerDB& db_;
    DenseMap<TypeId, unsigned> heights_;
    bool hasTooDeepType_ = false;
};

/// A constitution that is saved under another name than `constitution.jdl` is read only if something imports it.
void reportUnreadConstitutions(CompilerDB& db) {
    llvm::StringSet<> folders;
    for (DeclId module : db.modules.programModules()) {
        if (isInDependency(db, module)) continue;
        for (StringRef folder = db[module].name; folder.contains("::");) {
            folder = folder.rsplit("::").first;
            if (!folders.insert(folder).second) break;
            for (StringRef name : {"constitutions", "Constitution"}) {
                std::string path = fmt::format("{}::{}", folder, name);
                if (db.modules.named(path) || !db.modules.loader().exists(path)) continue;
                auto file = db.modules.loader().load(path);
                if (!file || !StringRef(file->text).contains("jdl::constitution")) continue;
                db.report(Diag::DeadConstitution, {}, fmt::format("nothing reads the rules in {}", file->path))
                    .fix("name the file `constitution.jdl`");
            }
        }
    }
}

/// A dependency's manifest may list the program's folder. The program's modules may provide anything, so only the
/// program decides which of them are loaded.
void checkImportsOfProgram(CompilerDB& db) {
    for (const auto& [range, module] : db.boundaries().importsThatExtendProgram())
        db.report(Diag::ModuleNotFound, range, module)
            .note("a dependency may import only those modules of the program that the program imports too")
            .fix("write `import {}` in the program, or move the module into a package that both list", module);
}

bool mayHoldRules(const CompilerDB& db, DeclId module) {
    return db[module].name.ends_with("::constitution") ||
           llvm::any_of(db.modules.syntaxOf(module).items, [&](NodeId item) {
               auto import = db.tree.tryAs<ast::Import>(item);
               return import && db.modules.pathAt(import->path) == "jdl::constitution";
           });
}

/// Runs the library's check of constitutions, unless the program has none. Constitutions do not apply in the REPL.
void checkConstitutions(CompilerDB& db) {
    if (db.inputs) return;
    reportUnreadConstitutions(db);
    if (llvm::none_of(db.modules.programModules(), [&](DeclId module) { return mayHoldRules(db, module); })) return;
    Meta::Because unrelated(db.meta);
    db.meta.call({db.library.item(LibraryItem::CheckConstitutions)},
                 db.values.integer(db.meta.numbering.of(db.modules.mainFunction())));
}

} // namespace

bool isWellFormed(CompilerDB& db, DeclId decl) {
    return db.decls.isLibrary(decl) || DeclarationChecker(db).isWellFormed(decl);
}

void checkDeclaration(CompilerDB& db, DeclId decl) { DeclarationChecker(db).check(decl); }

void checkLibraryModule(CompilerDB& db, DeclId module) {
    for (DeclId id(0); id.index < db.decls.size(); ++id.index)
        if (db[id].module == module) DeclarationChecker(db).check(id);
    db.names.checkModule(module);
}

void checkProgram(CompilerDB& db, bool withLibrary, DeclId first) {
    checkImportsOfProgram(db);
    DeclarationChecker checker(db);
    // Meta records come first. Computing one may call any function, and if the check of that function asked for the
    // record, that would look like a cycle.
    for (DeclId id : llvm::drop_begin(db.decls.ids(), first.index))
        if (db[id].module && !db.decls.isLibrary(id) && !db.decls.refinementsOf(id).empty() &&
            db.policies.of(id).hasRecord && !db[id].modifiers.isBroken)
            db.meta.recordOf(id);
    for (DeclId id = first; id.index < db.decls.size(); ++id.index)
        if (db[id].module && (withLibrary || !db.decls.isLibrary(id))) checker.check(id);
    db.meta.runDeferred();
    for (DeclId id : llvm::drop_begin(db.decls.ids(), first.index))
        if (db[id].kind == DeclKind::Module && !db.decls.isLibrary(id)) db.names.checkModule(id);
    db.typeResolver.checkWrittenBounds();
    checker.checkMain();
    // The checks of blueprints, contexts and constitutions are written in JDL, and assume a program that is otherwise
    // sound.
    if (db.diagnostics.errorCount() > 0) return;
    checkConstitutions(db);
    for (DeclId module : db.modules.programModules()) {
        for (DeclId id : db[module].members) {
            if (id < first || !db[id].modifiers.isBlueprint || !db[id].generics.empty()) continue;
            Meta::Because cause(db.meta, db[id].range, "needed to check this");
            db.meta.call({db.library.item(LibraryItem::CheckBlueprint), {db.signatures.typeOf(id)}},
                         db.values.truth(id == db.modules.mainBlueprint()));
        }
    }
}

} // namespace jade
