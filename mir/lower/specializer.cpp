#include "mir/lower/specializer.h"

#include "frontend/base/limits.h"
#include "frontend/check/checks.h"
#include "frontend/syntax/views.h"
#include "mir/lower/body_lowering.h"
#include "mir/watched_values.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {
namespace {

IteratorRole iteratorRoleOf(CompilerDB& db, DeclId function) {
    if (db[function].kind != DeclKind::Function || !db[function].parent) return IteratorRole::None;
    for (DeclId generic : db[function].generics)
        for (TypeId bound : db.signatures.boundsOf(generic))
            if (db.is(bound, db.items.iterator) || db.is(bound, db.items.iterable)) return IteratorRole::Generic;
    DeclId owner = db[function].parent;
    TypeId interface = db[owner].kind == DeclKind::Provide ? db.signatures.interfaceOf(owner) : TypeId();
    return interface && db.is(interface, db.items.iterator) ? IteratorRole::Source : IteratorRole::None;
}

} // namespace

/// Of one function. Their number can double at each call while every type stays small.
constexpr size_t MostSpecialisations = 20'000;

void Specializer::lowerAll() {
    if (unlowered_.empty() && followsAbi_) completeObjects();
    // Taking the newest first finds an endless specialisation after the fewest steps.
    while (!hasFailed() && (!unlowered_.empty() || addCalleesOfExternals())) {
        FunctionId next = unlowered_.back();
        unlowered_.pop_back();
        if (!lower(next) && db_.diagnostics.errorCount() == 0)
            llvm::report_fatal_error(llvm::Twine("cannot lower ") + program_.functions[next].name);
        if (unlowered_.empty() && !hasFailed()) completeObjects();
        // The code would be thrown away, and it is only left to find the other features.
        isSurvey_ = isSurvey_ || !program_.features.covers(found);
    }
    db_.meta.runDeferred();
}

void Specializer::completeObjects() {
    while (program_.objectCode.size() < program_.layouts.objects().size()) {
        ObjectTypeId id(program_.objectCode.size());
        if (compiled_ && findCompiled(program_.layouts.stableNameOf(id)))
            program_.objectCode.add({.isExternal = true});
        else
            fillObjectCode(id);
    }
}

void Specializer::forgetSpecialisations() {
    std::erase_if(functions_, [](const auto& entry) { return !entry.first.args.empty(); });
    std::erase_if(constants_, [](const auto& entry) { return !entry.first.args.empty(); });
    specialisationCounts_.clear();
    thunks_.clear();
    tables_.clear();
}

bool Specializer::lower(FunctionId function) {
    auto source = sources_.find(function);
    if (source == sources_.end()) return true;
    llvm::SaveAndRestore inFunction(current_, function);
    llvm::SaveAndRestore failure(hasFailed_, false);
    llvm::SaveAndRestore errors(errorsBefore_, db_.diagnostics.errorCount());
    const Instance& instance = source->second.instance;

    // What goes wrong for these type arguments alone is the fault of the code that chose them.
    Meta::Because cause(db_.meta, instance.args.empty() ? SourceRange() : useInProgram(),
                        "`" + program_.functions[function].name + "` is needed here");
    program_.functions[function].isCold = program_.isRelease && source->second.lambda == Body::Outermost &&
                                          db_[instance.decl].kind == DeclKind::Function &&
                                          db_.meta.isCold(instance.decl);
    if (program_.isRelease && source->second.lambda == Body::Outermost)
        program_.functions[function].iteratorRole = iteratorRoleOf(db_, instance.decl);
    if (isLazy_ && !db_.decls.isLibrary(instance.decl)) db_.meta.evaluated.insert(instance.decl);
    const Body* body = soundBodyOf(instance);
    bool isSimple = body && digestOf(*body).isSimple;
    llvm::SaveAndRestore onlyTargets(mayRequestCode_, !isSimple);
    if (!body)
        fail();
    else if (isSurvey_ && isSimple)
        requestTargets(*body, instance);
    else
        BodyLowering(*this, program_, function, *body, instance).run(source->second.lambda);
    program_.functions[function].programRead = db_.meta.programReadBy(instance.decl);
    return !hasFailed();
}

SourceRange Specializer::useInProgram() const {
    Origin origin = origins_.lookup(current_);
    while (origin.caller && db_.sources.isLibrary(origin.use.begin)) origin = origins_.lookup(origin.caller);
    return origin.use;
}

const Body* Specializer::soundBodyOf(const Instance& instance) {
    const Decl& decl = db_[instance.decl];
    // A provide that lacks it has been reported, or will be.
    bool hasCode = decl.kind != DeclKind::Function || decl.modifiers.isExtern || db_.decls.definitionOf(instance.decl);
    if (!hasCode || (decl.kind == DeclKind::Function && decl.modifiers.isBroken)) return nullptr;
    const Body& body = db_.bodies.of(instance);
    if (!body.isChecked) {
        db_.report(Diag::Cycle, decl.range, decl.name)
            .note("meta code calls it, and it cannot be checked without the result of that code");
        return nullptr;
    }
    // A body with lambdas is asked for once for each, and must be reported once.
    if (body.lambdas.size() == 1) return isSound(body, instance) ? &body : nullptr;
    auto [known, isNew] = soundInstances_.try_emplace(instance, true);
    if (isNew) known->second = isSound(body, instance);
    return known->second ? &body : nullptr;
}

bool Specializer::isSound(const Body& body, const Instance& instance) {
    auto isUsable = [&](TypeId written, SourceRange range) {
        TypeId type = db_.types.substitute(written, instance.args);
        return !db_[type].hasError && (!isLazy_ || db_[type].isTooLarge() || isWellFormed(type)) &&
               isWithinLimits(type, range);
    };
    auto isSupplied = [&](TypeId entry) {
        return !isLazy_ || isWellFormed(db_.types.substitute(entry, instance.args));
    };
    return body.isSound && checkDefaultFor(db_, body, instance) &&
           isUsable(body[Body::Outermost].type, db_[instance.decl].range) && llvm::all_of(body.supplies, isSupplied) &&
           llvm::all_of(body.swaps, [&](const Swap& swap) { return staysDistinct(swap, instance); }) &&
           llvm::all_of(digestOf(body).firstOfEachType,
                        [&](const Expr* expr) { return isUsable(expr->type, expr->range); });
}

bool Specializer::staysDistinct(const Swap& swap, const Instance& instance) {
    auto entriesOf = [&](TypeId entry) { return db_[db_.types.row(db_.types.substitute(entry, instance.args))].args; };
    for (TypeId entry : entriesOf(swap.first)) {
        if (!llvm::is_contained(entriesOf(swap.second), entry)) continue;
        db_.report(Diag::NotImplemented, swap.range,
                   fmt::format("swapping `{}` and `{}` inside this value", db_.printer.show(swap.first),
                               db_.printer.show(swap.second)))
            .note("both stand for `{}` here, so only their order tells them apart", db_.printer.show(entry))
            .fix("give the type arguments in the same order, or pass the function by itself");
        return false;
    }
    return true;
}

/// A recursive type is well formed only if all that it reaches is, so no answer is kept before the search has ended.
bool Specializer::isWellFormed(TypeId type) {
    if (auto known = wellFormed_.find(type); known != wellFormed_.end()) return known->second;
    llvm::SetVector<TypeId> reached;
    reached.insert(type);
    for (size_t next = 0; next < reached.size(); ++next) {
        TypeId part = reached[next];
        const Type& info = db_[part];
        auto known = wellFormed_.find(part);
        bool isKnown = known != wellFormed_.end();
        if (isKnown ? !known->second
                    : info.hasError || (info.kind == TypeKind::Nominal && !jade::isWellFormed(db_, info.decl)))
            return wellFormed_[type] = false;
        if (isKnown) continue;
        reached.insert_range(info.args);
        if (info.kind != TypeKind::Nominal || !db_[info.decl].isDataType() || db_.decls.isLibrary(info.decl)) continue;
        for (unsigned variant = 0; variant < program_.layouts.variantCount(part); ++variant) {
            TypeList declared = db_.signatures.fieldTypes(db_.signatures.typeOf(info.decl), variant);
            reached.insert_range(declared);
            // What a typefn makes of a field shows only in the real type.
            auto isComputed = [&](TypeId field) { return db_[field].hasComputed; };
            if (!info.hasParams && !info.isTooLarge() && llvm::any_of(declared, isComputed))
                reached.insert_range(db_.signatures.fieldTypes(part, variant));
        }
    }
    for (TypeId part : reached) wellFormed_[part] = true;
    return true;
}

FunctionId Specializer::addFunction(std::string name, SourceRange range, TypeId result) {
    return program_.functions.add({.name = std::move(name),
                                   .location = range.begin,
                                   .isLibrary = db_.sources.isLibrary(range.begin),
                                   .result = result});
}

FunctionId Specializer::addHelper(StringRef owner, StringRef purpose, SourceRange range, TypeId result) {
    FunctionId id = addFunction(fmt::format("{}.{}", owner, purpose), range, result);
    program_.functions[id].purpose = purpose;
    return id;
}

void Specializer::setDeclaration(FunctionId function, DeclId decl) {
    const Decl& info = db_[decl];
    Function& lowered = program_.functions[function];
    lowered.decl = decl;
    lowered.isMember = info.parent && db_[info.parent].kind != DeclKind::Module;
    lowered.hasUniqueName = info.kind == DeclKind::Function && !lowered.isMember && info.generics.empty() &&
                            db_.decls.memberNamed(info.parent, info.name) == decl;
    if (!db_.decls.isLibrary(decl)) lowered.moduleHash = db_.stableNames.of(info.module).hash.first;
}

FunctionId& Specializer::functionSlot(const Instance& instance, LambdaId lambda) {
    auto& lambdas = functions_[instance];
    if (lambdas.size() <= lambda.index) lambdas.resize(lambda.index + 1);
    return lambdas[lambda.index];
}

FunctionId Specializer::functionFor(const Instance& instance, SourceRange use) {
    JADE_CHECK(mayRequestCode_, "a body that survey.cpp takes to be simple requests only its targets");
    if (FunctionId known = functionSlot(instance, Body::Outermost)) return known;
    FunctionId id = functionSlot(instance, Body::Outermost) =
        addFunction(db_.printer.show(instance), db_[instance.decl].range);
    setDeclaration(id, instance.decl);
    // The position of a trap in an `extern def` is its call.
    program_.functions[id].isLibrary |= db_[instance.decl].modifiers.isExtern;
    origins_[id] = {instance.decl, use, current_};
    if (llvm::any_of(instance.args, [&](TypeId arg) { return db_[arg].isTooLarge(); })) reportEndless(instance, use);
    if (++specialisationCounts_[instance.decl] > MostSpecialisations && !hasFailed())
        db_.report(Diag::EndlessSpecialisation, db_.sources.isLibrary(use.begin) ? useInProgram() : use,
                   db_[instance.decl].name)
            .note("it is needed for more than {} different type arguments", MostSpecialisations)
            .fix("hide the type behind `dyn`");
    schedule(id, {instance, Body::Outermost});
    return id;
}

FunctionId Specializer::lambdaFor(const Instance& instance, LambdaId lambda) {
    if (FunctionId known = functionSlot(instance, lambda)) return known;
    const Lambda& code = db_.bodies.of(instance)[lambda];
    std::string kind = code.isDeferred ? "defer" : "lambda";
    if (code.declaration) kind = db_[ast::declaredName(db_.tree, code.declaration)].text.str() + ".";
    FunctionId id = functionSlot(instance, lambda) =
        addHelper(db_.printer.show(instance), fmt::format("{}{}", kind, lambda.index), code.range);
    setDeclaration(id, instance.decl);

    origins_[id] = {{}, {}, current_};
    schedule(id, {instance, lambda});
    return id;
}

/// Blames the latest call in the program's own code that leads back to a function further up.
void Specializer::reportEndless(const Instance& instance, SourceRange use) {
    if (hasFailed()) return;
    SmallVector<Origin> path{{instance.decl, use, current_}};
    while (path.back().caller && origins_.contains(path.back().caller)) path.push_back(origins_[path.back().caller]);
    for (const Origin& step : path) {
        auto isSameFunction = [&](const Origin& other) { return other.decl == step.decl; };
        if (!step.decl || db_.sources.isLibrary(step.use.begin) || llvm::count_if(path, isSameFunction) < 2) continue;
        db_.report(Diag::EndlessSpecialisation, step.use, db_[step.decl].name)
            .note("generic code is compiled for each type that it is used with, and this call makes the type larger "
                  "each time")
            .fix("recurse with the same type arguments, or hide the type behind `dyn`");
        return;
    }
    const auto* own = llvm::find_if(path, [&](const Origin& step) { return !db_.sources.isLibrary(step.use.begin); });
    db_.report(Diag::TypeTooLarge, own != path.end() ? own->use : use, limits::TypeWeight, limits::TypeDepth);
}

bool Specializer::isWithinLimits(TypeId type, SourceRange use) {
    if (hasFailed()) return false;
    if (db_[type].isTooLarge())
        reportEndless({}, use);
    else if (db_.is(type, db_.items.array) && !db_.library.countOf(db_[type].args[1]))
        db_.report(Diag::InvalidArrayLength, use, db_.printer.show(db_[type].args[1]))
            .fix("pass a number for the parameter that is the length");
    else if (program_.layouts[type].size > limits::ValueBytes)
        db_.report(Diag::ValueTooLarge, use, db_.printer.show(type), limits::ValueBytes)
            .fix("put a part of it in a list, or declare one `:> Memory(Heap)`");
    return !hasFailed();
}

ConstantId Specializer::constantFor(const Instance& instance, SourceRange use) {
    auto [known, isNew] = constants_.try_emplace(instance);
    if (isNew)
        known->second = program_.constants.add(
            {db_.printer.show(instance), db_[instance.decl].range, instance, functionFor(instance, use)});
    return known->second;
}

Instance Specializer::resolve(const Instance& instance) {
    DeclId parent = db_[instance.decl].parent;
    if (!parent || !db_[parent].isInterface()) return instance;
    Instance method = db_.provides.implementationOf(instance);
    if (!isLazy_ || jade::isWellFormed(db_, db_[method.decl].parent)) return method;
    fail();
    return instance;
}

Passing Specializer::passingOf(TypeId signature, size_t parameter, DeclId function) {
    TypeId type = db_[signature].args[parameter];
    if (db_.types.isInout(type)) return Passing::Inout;
    if (db_.types.isOwn(type)) return Passing::Owned;
    if (function && db_[db_[function].members[parameter]].modifiers.isOwn) return Passing::Owned;
    // What can end up in the result is handed over, so that `xs = added(xs, x)` changes the list in place.
    Layouts& layouts = program_.layouts;
    bool mayBeKept = layouts[type].isCounted && layouts.canHold(db_[signature].result(), type);
    if (!mayBeKept || (function && db_.library.intrinsicOf(function))) return Passing::Borrowed;
    if (!layouts.isObservable(type)) return Passing::Owned;
    return followsAbi_ && movesByFlag(program_, type) ? Passing::Copied : Passing::Borrowed;
}

Passing Specializer::passingOf(const Instance& function, size_t parameter) {
    Passing passing = passingOf(signatureOf(function), parameter, function.decl);
    return isOwnedByCallee(passing) && parameter == 0 && dispatchSlot(function) ? Passing::Borrowed : passing;
}

StaticId Specializer::listData(TypeId list, StringRef items) {
    auto [known, isNew] = lists_.try_emplace({list, items});
    if (!isNew) return known->second;
    Static data = program_.newObject(program_.layouts.listObject(list), items.size());
    data.bytes.replace(sizeof(rt::List), items.size(), items);
    return known->second = program_.statics.add(std::move(data));
}

} // namespace jade::mir
