#include "mir/lower/specializer.h"

#include "frontend/base/limits.h"
#include "mir/lower/body_lowering.h"
#include "mir/lower/lower.h"

namespace jade::mir {

std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease) {
    // Whether it has tasks, or anything that can observe a value's end, is known only afterwards.
    Observers assumed;
    bool hasTasks = false;
    for (bool isFirst = true;; isFirst = false) {
        auto program = std::make_unique<Program>(db, isRelease, assumed);
        program->hasTasks = hasTasks;
        Specializer specializer(*program);
        specializer.lowerProgram();
        if (db.diagnostics.errorCount() > 0) return nullptr;
        if (!isFirst || (specializer.observers.empty() && !specializer.hasTasks)) return program;
        assumed = specializer.observers;
        hasTasks = specializer.hasTasks;
    }
}

void Specializer::lowerProgram() {
    program_.entry = addEntry();
    for (DeclId id : db_.decls())
        if (db_[id].kind == DeclKind::Constant && db_[id].generics.empty() && !db_.isLibrary(id))
            constantFor({id}, db_[id].range);
    // Taking the newest first finds an endless specialisation after the fewest steps.
    while (db_.diagnostics.errorCount() == 0) {
        if (!jobs_.empty()) {
            Job job = std::move(jobs_.back());
            jobs_.pop_back();
            current_ = job.function;
            const Body& body = db_.bodyOf(job.instance.decl);
            if (db_.diagnostics.errorCount() == 0)
                BodyLowering(*this, program_, job.function, body, job.instance).run(job.lambda);
        } else if (program_.objectCode.size() < program_.layouts.objects().size()) {
            addObjectCode(ObjectTypeId(program_.objectCode.size()));
        } else {
            break;
        }
    }
}

FunctionId Specializer::addFunction(std::string name, SourceRange range, TypeId result) {
    return program_.functions.add({.name = std::move(name),
                                   .location = range.begin,
                                   .isLibrary = db_.sources.isLibrary(range.begin),
                                   .result = result});
}

FunctionId Specializer::functionFor(const Instance& instance, SourceRange use) {
    auto [known, isNew] = functions_.try_emplace({instance, Body::Outermost});
    if (!isNew) return known->second;
    FunctionId id = known->second = addFunction(db_.show(instance), db_[instance.decl].range);
    origins_[id] = {instance.decl, use, current_};
    if (llvm::any_of(instance.args, [&](TypeId arg) { return db_[arg].isTooLarge(); })) reportEndless(instance, use);
    jobs_.push_back({id, instance, Body::Outermost});
    return id;
}

FunctionId Specializer::lambdaFor(const Instance& instance, LambdaId lambda) {
    auto [known, isNew] = functions_.try_emplace({instance, lambda});
    if (!isNew) return known->second;
    SourceRange range = db_.bodyOf(instance.decl)[lambda].range;
    FunctionId id = known->second = addFunction(fmt::format("{}.lambda{}", db_.show(instance), lambda.index), range);

    origins_[id] = {{}, {}, current_};
    jobs_.push_back({id, instance, lambda});
    return id;
}

/// Blames the latest call in the program's own code that leads back to a function further up.
void Specializer::reportEndless(const Instance& instance, SourceRange use) {
    if (db_.diagnostics.errorCount() > 0) return;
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
    if (db_.diagnostics.errorCount() > 0) return false;
    if (db_[type].isTooLarge())
        reportEndless({}, use);
    else if (program_.layouts[type].size > limits::ValueBytes)
        db_.report(Diag::ValueTooLarge, use, db_.show(type), limits::ValueBytes)
            .fix("put a part of it in a list, or declare one `:> Memory(Heap)`");
    return db_.diagnostics.errorCount() == 0;
}

ConstantId Specializer::constantFor(const Instance& instance, SourceRange use) {
    auto [known, isNew] = constants_.try_emplace(instance);
    if (isNew)
        known->second =
            program_.constants.add({db_.show(instance), db_[instance.decl].range, functionFor(instance, use)});
    return known->second;
}

Instance Specializer::resolve(const Instance& instance) {
    DeclId parent = db_[instance.decl].parent;
    return parent && db_[parent].isInterface() ? db_.implementationOf(instance) : instance;
}

Passing Specializer::passingOf(TypeId signature, size_t parameter, DeclId function) {
    TypeId type = db_[signature].args[parameter];
    if (db_.types.isInout(type)) return Passing::Inout;
    if (function && db_[db_[function].members[parameter]].modifiers.isOwn) return Passing::Owned;
    // What can end up in the result is handed over, so that `xs = added(xs, x)` changes the list in place.
    Layouts& layouts = program_.layouts;
    bool mayBeKept =
        layouts[type].isCounted && !layouts.isObservable(type) && layouts.canHold(db_[signature].result(), type);
    return mayBeKept && !(function && db_.intrinsicOf(function)) ? Passing::Owned : Passing::Borrowed;
}

Passing Specializer::passingOf(const Instance& function, size_t parameter) {
    Passing passing = passingOf(signatureOf(function), parameter, function.decl);
    return passing == Passing::Owned && parameter == 0 && dispatchSlot(function) ? Passing::Borrowed : passing;
}

StaticId Specializer::listData(TypeId list, StringRef items) {
    auto [known, isNew] = lists_.try_emplace({list, items});
    if (!isNew) return known->second;
    Static data = program_.newObject(program_.layouts.listObject(list), items.size());
    data.bytes.replace(sizeof(rt::List), items.size(), items);
    return known->second = program_.statics.add(std::move(data));
}

} // namespace jade::mir
