// The check of one `provide`. Its members must match its protocol or service, it must not overlap another provide, and
// a library package may write it only if the protocol or a type in its header is that package's own.

#include "frontend/check/any_error.h"
#include "frontend/check/checks.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/packages.h"
#include "frontend/db/solver.h"
#include "frontend/syntax/edits.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

class ProvideChecker {
public:
    ProvideChecker(CompilerDB& db, DeclId id)
        : db_(db), id_(id), provide_(db[id]), subject_(db.signatures.typeOf(id)),
          interface_(db.signatures.interfaceOf(id)), solver_(db) {}

    void run() {
        if (db_[subject_].hasError || (interface_ && db_[interface_].hasError)) return;
        checkGenerics();
        if (interface_) checkInterface();
        if (!interface_ || db_.is(interface_, DeclKind::Service)) checkOwnMembers();
    }

    void checkMembers() {
        if (db_[subject_].hasError || !interface_ || db_[interface_].hasError) return;
        DeclId interface = db_[interface_].decl;
        TypeList args = db_.types.withSubject(subject_, interface_);
        bool hasStray = false;
        for (DeclId member : provide_.members) {
            DeclId requirement = db_.decls.memberNamed(interface, db_[member].name);
            if (requirement) checkAgainst(member, requirement, args);
            if (requirement || db_[member].name.empty()) continue;
            hasStray = true;
            Diagnostic& error =
                db_.report(Diag::UnknownMember, db_[member].range, db_[interface].name, "function", db_[member].name);
            if (error.suggest(db_[member].name, db_.decls.memberNames(interface)).fixes.empty())
                error.fix("move it into `provide {} {{ ... }}`", db_.printer.show(subject_));
        }
        // A stray function is most likely the missing one, misspelt.
        for (DeclId requirement : db_[interface].members) {
            if (hasStray || db_.decls.definitionOf(requirement) || db_.decls.memberNamed(id_, db_[requirement].name))
                continue;
            Diagnostic& error =
                db_.report(Diag::MissingMember, provide_.range, db_.printer.show(interface_), db_[requirement].name)
                    .fix("add `{}`", db_.sources.text(db_[db_[requirement].node].range));
            if (db_[requirement].generics.size() == args.size() && !db_[db_.signatures.typeOf(requirement)].hasError &&
                db_[requirement].kind == DeclKind::Function)
                error.repair(fmt::format("Add `{}`", db_[requirement].name),
                             appendItem(db_.sources, db_[provide_.node].range, stubOf(requirement, args), ';'));
        }
    }

private:
    /// False for `provide Protocol { ... }`, which names no type after a `for`.
    bool hasSubject() const { return bool(db_.tree.as<ast::Provide>(provide_.node).interface); }

    /// The source of a member that meets a requirement and only traps, for a quick fix.
    std::string stubOf(DeclId requirement, ArrayRef<TypeId> args) {
        const Decl& decl = db_[requirement];
        const Type& type = db_[db_.types.substitute(db_.signatures.typeOf(requirement), args)];
        SmallVector<std::string> parameters(db_.is(interface_, DeclKind::Service) ? 1 : 0, "self");
        for (auto [id, parameterType] : llvm::zip(decl.members, type.parameters())) {
            const Decl& parameter = db_[id];
            StringRef mode = parameter.modifiers.isInout ? "inout " : parameter.modifiers.isOwn ? "own " : "";
            parameters.push_back((mode + parameter.name).str());
            if (parameter.name != "self")
                parameters.back() += ": " + db_.printer.show(db_.types.withoutMode(parameterType));
        }
        std::string row = type.row() == Types::EmptyRow ? "" : db_.printer.show(type.row());
        bool hasResult = !row.empty() || type.result() != Types::Unit;
        return fmt::format(R"({} {}({}){} = trap("not implemented"))", decl.modifiers.isGetter ? "get" : "def",
                           decl.name, llvm::join(parameters, ", "),
                           hasResult ? fmt::format(" ->{} {}", row, db_.printer.show(type.result())) : "");
    }

    void checkGenerics() {
        for (DeclId generic : provide_.generics) {
            auto mentionsIt = [&](TypeId type) {
                return type && db_.types.mentions(type, db_.signatures.typeOf(generic));
            };
            auto isBoundToIt = [&](DeclId other) {
                return other != generic && llvm::any_of(db_.signatures.boundsOf(other), mentionsIt);
            };
            if (!mentionsIt(subject_) && !mentionsIt(interface_) && llvm::none_of(provide_.generics, isBoundToIt))
                db_.report(Diag::InvalidDeclaration, db_[generic].range,
                           fmt::format("nothing in this provide's header determines `{}`", db_[generic].name));
        }
    }

    /// Ranks a provide: the standard library, the protocol's package, another package, the program. Of two provides
    /// that overlap, the one in the higher layer is to blame, since it can know of the other.
    int layerOf(DeclId provide) {
        if (db_.decls.isLibrary(provide)) return 0;
        if (db_.boundaries().isInProgram(provide)) return 3;
        TypeId interface = db_.signatures.interfaceOf(provide);
        return interface && db_.boundaries().ownerOfHead(interface) == db_.boundaries().ownerOf(provide) ? 1 : 2;
    }

    /// Whether this provide overlaps `other`. Only the later provide of a pair says so, so that the pair is reported
    /// once.
    bool overlapsEarlier(DeclId other) {
        bool isEarlier = std::pair(layerOf(other), other) < std::pair(layerOf(id_), id_);
        bool isBlanket = db_[db_.signatures.typeOf(other)].kind == TypeKind::Param;
        return other != id_ && (isEarlier || (isBlanket && db_[subject_].kind != TypeKind::Param)) &&
               solver_.overlap(id_, other);
    }

    void reportOverlap(DeclId other) {
        auto [blamed, rival] = layerOf(other) > layerOf(id_) ? std::pair(other, id_) : std::pair(id_, other);
        Diagnostic& error = db_.report(Diag::OverlappingProvides, db_[blamed].range, db_.printer.show(subject_),
                                       db_.printer.show(interface_))
                                .label(db_[rival].range, "the other provide");
        if (db_.policies.of(subject_).hasRecord && db_[db_.signatures.typeOf(other)].kind == TypeKind::Param)
            error.fix("if the other is derived, give it up with `:> Derive([!{}])`", db_[db_[interface_].decl].name);
    }

    void checkOwnMembers() {
        for (DeclId id : provide_.members) {
            const Decl& member = db_[id];
            bool hasOwnNames = db_[subject_].kind == TypeKind::Nominal;
            DeclId field = hasOwnNames ? db_.decls.memberNamed(db_[subject_].decl, member.name) : DeclId();
            bool isHidden = field && (db_[field].kind == DeclKind::Variant ||
                                      (member.modifiers.isGetter && !db_[field].modifiers.isPrivate));
            if (isHidden)
                db_.report(Diag::DuplicateName, member.range, member.name)
                    .label(db_[field].range, "first declared here");
            for (DeclId other : db_.provides.withMember(subject_, member.name)) {
                if (interface_ || db_.signatures.interfaceOf(other) || !isInSamePackage(db_, other, id_) ||
                    db_.provides.extendsIterators(other) != db_.provides.extendsIterators(id_))
                    continue;
                DeclId namesake = db_.decls.memberNamed(other, member.name);
                if (namesake && db_.decls.isVisible(namesake, id) && db_.decls.isVisible(id, namesake) &&
                    overlapsEarlier(other))
                    db_.report(Diag::DuplicateName, member.range, member.name)
                        .label(db_[namesake].range, "first declared here");
            }
        }
    }

    /// Whether the provide makes a label of its subject's type run code around the labelled function.
    bool givesLabelsCode() {
        return db_.is(interface_, LibraryItem::MetaConsumer) || db_.is(interface_, LibraryItem::Middleware);
    }

    /// How the provide changes code that compiles without it too. Empty for most provides, which only allow more.
    StringRef effectOnWorkingCode() {
        if (givesLabelsCode()) return "it makes each label of this type run code";
        auto isOwnIterable = [&](DeclId other) {
            return !db_.provides.isFallback(other) && solver_.overlap(id_, other);
        };
        if (db_.is(interface_, db_.items.iterator) &&
            llvm::any_of(db_.provides.matching(subject_, db_.items.iterable), isOwnIterable))
            return "`for` would use it in place of the type's `Iterable`";
        auto isReplaced = [&](DeclId other) { return db_.provides.isFallback(other) && solver_.overlap(id_, other); };
        if (llvm::any_of(db_.provides.matching(subject_, db_[interface_].decl), isReplaced))
            return db_.is(interface_, db_.items.iterable) ? "it replaces the iterator's own `Iterable`"
                                                          : "it replaces the enum's default";
        return "";
    }

    /// By loading an optional module of this package, one of its users must not change the code of another.
    void checkRequestedByAllUsers() {
        Boundaries& boundaries = db_.boundaries();
        if (!isInDependency(db_, id_) || !boundaries.isOptional(id_)) return;
        StringRef effect = effectOnWorkingCode();
        SourceRange otherUse = effect.empty() ? SourceRange() : boundaries.importThatLeavesOut(id_);
        if (!otherUse) return;

        auto [package, module] = db_[provide_.module].name.split("::");
        std::string path = boundaries.importPathOf(id_, db_.modules.entryModule());
        Diagnostic& error = db_.report(Diag::ForeignProvide, provide_.range,
                                       fmt::format("`{}` for `{}` in a module that only some of its users import",
                                                   db_[db_[interface_].decl].name, db_.printer.show(subject_)))
                                .label(otherUse, "this uses `{}` without that module", package)
                                .note("{}, in the whole program", effect);
        if (path.empty())
            error.fix("to accept that, add `{}` with `jadec add`, and import its `{}` in the program", package, module);
        else
            error.fix("to accept that, write `import {}` in the program", path);
        error.fix("or write `import app::{}` in the lib.jdl of `{}`", module, package);
    }

    /// A library package may provide only where the protocol or a type is its own. False after an error.
    bool checkOwnership() {
        Boundaries& boundaries = db_.boundaries();
        if (db_.decls.isLibrary(id_) || boundaries.isInProgram(id_)) return true;
        Boundaries::Anchor anchor = boundaries.anchorOf(id_);
        bool isForeignLabel = givesLabelsCode() && !boundaries.mentions(subject_, boundaries.ownerOf(id_));
        if (!isForeignLabel && anchor <= Boundaries::Anchor::Argument) return true;

        std::string subject = db_.printer.show(subject_);
        Diagnostic& error = db_.report(
            Diag::ForeignProvide, provide_.range,
            fmt::format("`{}`{}", db_.printer.show(interface_), hasSubject() ? " for `" + subject + "`" : ""));
        StringRef kind = db_.decls.describe(db_[interface_].decl);
        if (isForeignLabel)
            error.note("every label of this type, in any package, would then run this code");
        else if (anchor == Boundaries::Anchor::LateArgument)
            error.note("a type parameter comes before its own type, so another package could provide the same");
        else
            error.note("neither the {} nor the type is its own, so this would change the code of other packages", kind);

        if (!hasSubject())
            error.fix("give `{}` a type of this package as its argument", db_[db_[interface_].decl].name);
        else if (db_[subject_].kind == TypeKind::Param)
            error.fix("provide it for each type by itself, or for a struct of this package that holds a `{}`", subject);
        else
            error.fix("provide it for a type of this package instead, as in `newtype Wrapper = {}`", subject);
        if (!isForeignLabel) error.fix("or move the provide into the program, which may provide anything");
        return false;
    }

    void checkInterface() {
        DeclId interface = db_[interface_].decl;
        if (db_.markers.isMarker(interface) || db_[interface].kind == DeclKind::Tag) {
            db_.report(Diag::InvalidDeclaration, provide_.range,
                       fmt::format("`{}` cannot be provided by hand", db_[interface].name));
            return;
        }
        if (db_.policies.of(interface).isFactory && !db_.decls.isInSameModule(interface, id_)) {
            db_.report(Diag::InvalidDeclaration, provide_.range,
                       fmt::format("only `{}` may provide `{}`", db_[db_[interface].module].name, db_[interface].name));
            return;
        }
        if (!hasSubject() &&
            llvm::any_of(db_[interface].members, [&](DeclId member) { return db_.decls.hasSelf(member); })) {
            db_.report(Diag::InvalidDeclaration, provide_.range,
                       fmt::format("`{}` has methods, so its provide needs `for Type`", db_[interface].name));
            return;
        }
        if (!checkOwnership()) return;
        checkRequestedByAllUsers();
        for (DeclId other : db_.provides.matching(subject_, interface)) {
            if (db_.provides.isFallback(other) == db_.provides.isFallback(id_) && overlapsEarlier(other))
                reportOverlap(other);
        }

        TypeList args = db_.types.withSubject(subject_, interface_);
        SmallVector<Obligation> obligations = solver_.obligationsOf({interface, args}, provide_.range);
        for (TypeId required : db_.signatures.withRequirements(interface_, subject_))
            obligations.push_back({subject_, required, provide_.range});
        for (const Obligation& obligation : obligations)
            if (obligation.bound != interface_ && solver_.solve(obligation.type, obligation.bound) == Verdict::No)
                solver_.reportUnmet(obligation);

        checkMembers();
    }

    void checkAgainst(DeclId id, DeclId requirementId, TypeList args) {
        const Decl& member = db_[id];
        const Decl& requirement = db_[requirementId];
        if (db_[db_.signatures.typeOf(id)].hasError || db_[db_.signatures.typeOf(requirementId)].hasError) return;
        auto differ = [&](const std::string& how) {
            db_.report(Diag::SignatureMismatch, member.range, member.name, db_.printer.show(interface_), how)
                .label(requirement.range, "declared here");
        };
        ArrayRef<DeclId> generics = ArrayRef(member.generics).drop_front(provide_.generics.size());
        ArrayRef<DeclId> wantedGenerics = ArrayRef(requirement.generics).drop_front(args.size());
        if (member.kind != requirement.kind || member.modifiers.isGetter != requirement.modifiers.isGetter)
            return differ(requirement.modifiers.isGetter ? "it must be a getter" : "it must be a `def`");
        if (generics.size() != wantedGenerics.size())
            return differ("it must have " + counted(wantedGenerics.size(), "type parameter"));
        for (DeclId generic : generics) args.push_back(db_.signatures.typeOf(generic));
        for (auto [generic, wanted] : llvm::zip(generics, wantedGenerics)) {
            TypeList granted =
                db_.types.substituteAll(db_.signatures.assumedProtocols(db_.signatures.typeOf(wanted)), args);
            bool asksMore = llvm::any_of(db_.signatures.boundsOf(generic),
                                         [&](TypeId bound) { return !llvm::is_contained(granted, bound); });
            if (asksMore || db_[generic].modifiers.isRow != db_[wanted].modifiers.isRow)
                return differ(fmt::format("`{}` has other bounds", db_[generic].name));
        }

        // A handler's method has a plain `self` before the parameters of the operation.
        bool isHandler = db_.is(interface_, DeclKind::Service);
        const Type& wanted = db_[db_.types.substitute(db_.signatures.typeOf(requirementId), args)];
        const Type& actual = db_[db_.signatures.typeOf(id)];
        TypeList parameters(wanted.parameters());
        if (isHandler) parameters.insert(parameters.begin(), subject_);
        if (actual.parameters() != ArrayRef(parameters) || actual.result() != wanted.result() ||
            db_.decls.hasSelf(id) != (isHandler || db_.decls.hasSelf(requirementId)))
            return differ(fmt::format("its type must be `{}`{}",
                                      db_.printer.show(db_.types.function(parameters, wanted.result(), wanted.row())),
                                      isHandler ? ", with a plain `self` first" : ""));
        for (auto [position, parameter] : llvm::enumerate(member.members)) {
            bool isOwn =
                (!isHandler || position > 0) && db_[requirement.members[position - size_t(isHandler)]].modifiers.isOwn;
            DeclId namesake = db_.decls.memberNamed(requirementId, db_[parameter].name);
            if (namesake && db_[namesake].index + size_t(isHandler) != position)
                return differ(fmt::format("`{}` is in another position", db_[parameter].name));
            if (!isHandler && db_.decls.definitionOf(parameter)) return differ("defaults belong to the protocol");
            if (db_[parameter].modifiers.isOwn != isOwn)
                return differ(fmt::format("`{}` must {}be `own`", db_[parameter].name, isOwn ? "" : "not "));
        }
        TypeId wide = widestThrowIn(db_, db_[wanted.row()].args);
        for (TypeId entry : db_[actual.row()].args) {
            bool isFurtherService = isHandler && db_[entry].kind == TypeKind::Nominal;
            bool isCovered = wide && coversEntry(db_, solver_, wide, entry);
            if (!isFurtherService && !isCovered && !llvm::is_contained(db_[wanted.row()].args, entry))
                return differ(fmt::format("its row may not hold `{}`", db_.printer.show(entry)));
        }
    }

    CompilerDB& db_;
    DeclId id_;
    const Decl& provide_;
    TypeId subject_;
    TypeId interface_;
    Solver solver_;
};

} // namespace

void checkProvide(CompilerDB& db, DeclId provide) { ProvideChecker(db, provide).run(); }

void checkMembersOfProvide(CompilerDB& db, DeclId provide) { ProvideChecker(db, provide).checkMembers(); }

} // namespace jade
