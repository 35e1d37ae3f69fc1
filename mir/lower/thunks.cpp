// Calls, and the functions that have no source: those behind `dyn` and services, and those that the runtime calls.

#include "frontend/check/any_error.h"
#include "mir/lower/specializer.h"

namespace jade::mir {

namespace {

Evidence takeFirst(EvidenceList& evidence, TypeId entry) {
    auto* found = llvm::find_if(evidence, [&](const Evidence& offered) { return offered.entry == entry; });
    JADE_CHECK(found != evidence.end(), "a call has evidence for each entry of its callee's row");
    Evidence taken = *found;
    evidence.erase(found);
    return taken;
}

} // namespace

/// The two rows are compared as the provide writes them, since entries that differ there may be equal here.
EvidenceList Specializer::forImplementation(const Instance& requirement, ArrayRef<Evidence> evidence) {
    Instance method = resolve(requirement);
    if (method.decl == requirement.decl || evidence.empty()) return EvidenceList(evidence);
    DeclId provide = db_[method.decl].parent;
    TypeList offered = declaredEntriesOf(db_, method.decl);
    if (db_.is(db_.signatures.interfaceOf(provide), DeclKind::Service))
        offered.append(db_.provides.servicesUsedBy(provide));

    EvidenceList unused(evidence);
    // An iterator may be called with a row that names once what its own has twice.
    auto takeOrRepeat = [&](TypeId entry) {
        if (llvm::none_of(unused, [&](const Evidence& left) { return left.entry == entry; })) {
            EvidenceList all(evidence);
            return takeFirst(all, entry);
        }
        return takeFirst(unused, entry);
    };
    std::vector<EvidenceList> groups(offered.size());
    for (auto [entry, group] : llvm::zip(offered, groups))
        for (TypeId part : db_[db_.types.row(db_.types.substitute(entry, method.args))].args)
            group.push_back(takeOrRepeat(part));
    EvidenceList taken;
    auto groupOf = [&](TypeId entry) { return groups[llvm::find(offered, entry) - offered.begin()]; };
    for (TypeId entry : db_[db_[db_.signatures.typeOf(method.decl)].row()].args) {
        if (llvm::is_contained(offered, entry)) {
            taken.append(groupOf(entry));
            continue;
        }
        TypeId wide = widestThrowIn(db_, offered);
        JADE_CHECK(wide, "a `Throw[dyn Error]` covers each entry of a method that its protocol does not declare");
        taken.push_back({db_.types.substitute(entry, method.args), groupOf(wide).front().value, db_[wide].args[0]});
    }
    return taken;
}

Operand Specializer::finishCall(ScopedBuilder& builder, Instruction call, TypeId signature,
                                ArrayRef<Evidence> evidence) {
    // Of equal entries, the first evidence is for the first.
    EvidenceList unused(evidence);
    SmallVector<std::pair<Place, Evidence>, 0> converted;
    for (TypeId entry : db_[db_[signature].row()].args) {
        Evidence given = takeFirst(unused, entry);
        if (given.convertedTo) converted.emplace_back(addErrorSlot(builder, db_[entry].args[0]), given);
        call.operands.push_back(given.convertedTo ? Operand::address(converted.back().first) : given.value);
        call.mayThrow |= db_[entry].kind == TypeKind::Throw;
    }
    Place result = call.result = builder.addLocal(db_[signature].result(), true);
    builder.emitFallible(std::move(call));
    if (!converted.empty()) convertThrown(builder, converted);
    return builder.temporary(result);
}

Operand Specializer::call(ScopedBuilder& builder, Target callee, SmallVector<Operand> arguments,
                          ArrayRef<Evidence> evidence, SourceRange use) {
    TypeId signature = signatureOf(callee.instance);
    request(callee, use);
    if (callee.kind == Target::Kind::Unreachable) {
        builder.emit({Op::Unreachable, {}, {arguments.begin(), arguments.end()}});
        return builder.temporary(builder.addLocal(db_[signature].result(), true));
    }
    Instruction call{Op::Call};
    if (callee.kind == Target::Kind::Dispatched) {
        Place self = arguments[0].kind == Operand::Address ? arguments[0].place : builder.placeOf(arguments[0]);
        if (arguments[0].kind == Operand::Address) builder.append({Op::Unshare, builder.fieldOf(self, 1)});
        arguments[0] = Operand::read(builder.fieldOf(self, 1));
        call = {Op::CallIndirect,
                {},
                {Operand::read(builder.pointee(Operand::read(builder.fieldOf(self, 0)), Types::Address,
                                               callee.tableSlot * sizeof(uint64_t)))}};
    } else {
        JADE_CHECK(callee.function, "a direct call is of a function with a body");
        call.index = callee.function.index;
    }
    call.operands.append(arguments);
    return finishCall(builder, std::move(call), signature, evidence);
}

std::optional<size_t> Specializer::dispatchSlot(const Instance& function) {
    DeclId parent = db_[function.decl].parent;
    if (db_[parent].kind != DeclKind::Protocol || db_[function.args[0]].kind != TypeKind::Dyn) return std::nullopt;
    for (auto [slot, entry] : llvm::enumerate(dispatchedBy(function.args[0], function.args[0])))
        if (entry.decl == function.decl && entry.args == function.args) return slot;
    return std::nullopt;
}

Place Specializer::addParameter(ScopedBuilder& builder, TypeId signature, size_t position, DeclId function) {
    TypeId type = db_.types.withoutMode(db_[signature].args[position]);
    Passing passing = passingOf(signature, position, function);
    Place parameter = builder.addParameter(passing == Passing::Inout ? Types::Address : type, isOwnedByCallee(passing));
    builder.keep(parameter, ScopedBuilder::Life::Scope);
    if (passing != Passing::Inout) return parameter;
    builder.function.locals[parameter.local].pointee = type;
    return builder.pointee(Operand::read(parameter), type);
}

SmallVector<Instance> Specializer::dispatchedBy(TypeId dyn, TypeId self) {
    SmallVector<Instance> functions;
    for (TypeId protocol : db_.signatures.withRequirements(db_[dyn].args[0], self)) {
        TypeList args = db_.types.withSubject(self, protocol);
        for (DeclId function : db_[db_[protocol].decl].members) functions.push_back({function, args});
    }
    return functions;
}

StaticId Specializer::tableFor(TypeId dyn, TypeId self, SourceRange use) {
    if (StaticId known = tables_.lookup({dyn, self})) return known;
    const Fields& box = program_.layouts[program_.layouts.boxObject("dyn value", self)].fields;
    Static table;
    for (const Instance& requirement : dispatchedBy(dyn, self)) {
        table.store(table.bytes.size(), sizeof(uint64_t), Operand::of(addThunk(requirement, box, 0, use)));
        table.bytes.append(sizeof(uint64_t), '\0');
    }
    // A table's address marks a value as present, so even an empty one needs one.
    if (table.bytes.empty()) table.bytes.append(sizeof(uint64_t), '\0');
    return tables_[{dyn, self}] = program_.statics.add(std::move(table));
}

/// A `dyn` value is a table of methods, and a box that holds the value.
Operand Specializer::makeDyn(ScopedBuilder& builder, const Operand& inner, TypeId dyn, SourceRange use) {
    // Generic code converts a `T` that may be this very `dyn` type.
    if (inner.type() == dyn) return inner;
    cycles.addDynValue(dyn, inner.type());
    Layouts& layouts = program_.layouts;
    Operand box = builder.allocate(Types::Box, layouts[layouts.boxObject("dyn value", inner.type())].fields, inner);
    Place made = builder.addLocal(dyn, true);
    Instruction parts{Op::Build, made, {Operand::of(tableFor(dyn, inner.type(), use), Types::Address), box}};
    for (auto [part, offset] : llvm::zip(parts.operands, layouts.fieldsOf(dyn).offsets)) part.offset = offset;
    builder.emit(std::move(parts));
    return builder.temporary(made);
}

FunctionId Specializer::operationFor(const Instance& operation, ObjectTypeId record, SourceRange use) {
    return addThunk(operation, program_.layouts[record].fields,
                    firstOperationField() + db_[db_[operation.decl].parent].members.size(), use);
}

FunctionId Specializer::addThunk(const Instance& requirement, const Fields& object, size_t selfField, SourceRange use) {

    Instance key = requirement;
    llvm::append_range(key.args, object.types);
    auto [known, isNew] = thunks_.try_emplace(key);
    if (!isNew) return known->second;
    TypeId signature = signatureOf(requirement);
    FunctionId id = known->second = addHelper(db_.printer.show(requirement), "thunk", {}, db_[signature].result());
    nameThunk(id, "thunk", key);
    Instance method = resolve(requirement);
    if (isLazy_ && method == requirement && !db_.decls.definitionOf(method.decl) && !dispatchSlot(method) &&
        method.args[0] != Types::Never) {
        // Meta code has reached a broken provide. Like any function without code, the thunk ends it if it is called.
        sources_[id] = {requirement, Body::Outermost};
        return id;
    }
    ScopedBuilder builder(program_, id);
    Operand holder = Operand::read(builder.addParameter(Types::Box));
    auto field = [&](size_t index) { return builder.pointee(holder, object.types[index], object.offsets[index]); };

    SmallVector<Place> arguments{field(selfField)};
    for (size_t position = db_.decls.hasSelf(requirement.decl) ? 1 : 0; position < db_[signature].parameters().size();
         ++position)
        arguments.push_back(addParameter(builder, signature, position, requirement.decl));
    EvidenceList evidence;
    for (TypeId entry : db_[db_[signature].row()].args)
        evidence.push_back({entry, Operand::read(builder.addParameter(entry))});
    for (size_t index = selfField + 1; index < object.types.size(); ++index)
        evidence.push_back({object.types[index], Operand::read(field(index))});

    SmallVector<Operand> operands;
    for (auto [position, place] : llvm::enumerate(arguments)) {
        Passing passing = passingOf(method, position);
        bool isOurs = !place.isIndirect && builder.function.locals[place.local].isOwned;
        operands.push_back(passing == Passing::Inout ? Operand::address(place)
                           : passing == Passing::Borrowed
                               ? Operand::read(place)
                               : builder.copy(place, isOurs ? Operand::Take : Operand::Copy));
    }
    builder.leaveFunction(call(builder, method, operands, forImplementation(requirement, evidence), use));
    return id;
}

FunctionId Specializer::exitFor(const Instance& method, SourceRange use) {
    auto [known, isNew] = thunks_.try_emplace(method);
    if (!isNew) return known->second;
    FunctionId id = known->second = addHelper(db_.printer.show(method), "thunk");
    nameThunk(id, "exit", method);
    ScopedBuilder builder(program_, id);
    Place self = builder.pointee(Operand::read(builder.addParameter(Types::Address)), method.args[0]);
    builder.leaveFunction(call(builder, resolve(method), {Operand::address(self)}, {}, use));
    return id;
}

FunctionId Specializer::jobFor(ObjectTypeId job) {
    const Fields& fields = program_.layouts[job].fields;
    auto [known, isNew] = thunks_.try_emplace({{}, fields.types});
    if (!isNew) return known->second;
    FunctionId id = known->second = addFunction("task", {});
    ScopedBuilder builder(program_, id);
    Operand holder = Operand::read(builder.addParameter(Types::Box));
    EvidenceList evidence;
    for (auto [type, offset] : llvm::drop_begin(llvm::zip(fields.types, fields.offsets)))
        evidence.push_back({type, Operand::read(builder.pointee(holder, type, offset))});
    builder.leaveFunction(
        callValue(builder, builder.pointee(holder, fields.types[0], fields.offsets[0]), {}, evidence));
    return id;
}

Operand Specializer::callValue(ScopedBuilder& builder, Place closure, ArrayRef<Operand> arguments,
                               ArrayRef<Evidence> evidence) {
    Instruction call{
        Op::CallIndirect, {}, {Operand::read(builder.fieldOf(closure, 0)), Operand::read(builder.fieldOf(closure, 1))}};
    llvm::append_range(call.operands, arguments);
    return finishCall(builder, std::move(call), closure.type, evidence);
}

void Specializer::addEntry(bool callsMain) {
    program_.entryFile = db_.modules.entryFile();
    program_.entry = addFunction("entry", {});
    ScopedBuilder builder(program_, program_.entry);
    Place status = builder.pointee(Operand::read(builder.addParameter(Types::Address)), Types::I32);
    if (callsMain) {
        Instruction start{Op::Call, {}, {}, functionFor({db_.modules.entryModule()}, {}).index};
        builder.assign(status, finishCall(builder, start, db_.types.function({}, Types::I32, Types::EmptyRow), {}));
    }
    builder.returnUnit();
}

void Specializer::fillObjectCode(ObjectTypeId id) {
    TypeId type = program_.layouts[id].type;
    bool hasDropMethod = bool(db_.policies.of(type).dropMethod);
    // Only values are copied on write.
    bool isCopied = !hasDropMethod && !db_.policies.of(type).isShared;
    found.observers.hasDropMethods |= hasDropMethod;
    ObjectCode code{isCopied ? addPartsGlue(id, Op::Retain) : FunctionId(), addPartsGlue(id, Op::Drop),
                    hasDropMethod ? addCloseGlue(type) : FunctionId(),
                    program_.features.hasTasks ? addPartsGlue(id, Op::Share) : FunctionId(),
                    program_.features.relocates() ? addPartsGlue(id, Op::Relocate) : FunctionId()};
    if (code.close) program_.functions[code.close].weakTargets = {Types::Box};
    if (id.index == program_.objectCode.size()) program_.objectCode.add({});
    program_.objectCode[id] = std::move(code);
    if (isLazy_ || followsAbi_) addLinks(id);
}

void Specializer::addLinks(ObjectTypeId id) {
    std::vector<rt::Link> links = cycles.linksOf(id);
    if (llvm::any_of(links, [](const rt::Link& link) { return link.lock != 0; })) program_.layouts.addCandidateSlot(id);
    program_.objectCode[id].links = std::move(links);
}

void Specializer::settleCycles() {
    cycles.finish();
    if (!program_.hasCycles) return;
    for (ObjectTypeId id : program_.objectCode.ids()) addLinks(id);
}

FunctionId Specializer::addPartsGlue(ObjectTypeId id, Op op) {
    const ObjectType& object = program_.layouts[id];
    auto isCounted = [&](TypeId type) { return program_.layouts[type].isCounted; };
    if (object.item ? !isCounted(object.item) : llvm::none_of(object.fields.types, isCounted)) return {};
    FunctionId glue = addHelper(object.name, fmt::format("{}Parts", nameOf(op)));
    program_.functions[glue].canFail = false;
    Builder builder(program_, glue);
    Operand self = Operand::read(builder.addParameter(Types::Address));
    if (object.item) {
        Operand length = builder.compute(Op::Assign, Types::I64, Operand::read(builder.lengthOf(self)));
        Operand first =
            builder.compute(Op::Element, Types::Address, {self, builder.integer(Types::I64, 0)}, object.size);
        builder.countUp(builder.integer(Types::I64, 0), length, [&](const Operand& index) {
            builder.act(op, builder.pointee(builder.advance(first, index, object.size), object.item));
        });
    }
    for (auto [type, offset] : llvm::zip(object.fields.types, object.fields.offsets))
        if (isCounted(type)) builder.act(op, builder.pointee(self, type, offset));
    builder.returnUnit();
    return glue;
}

FunctionId Specializer::addCloseGlue(TypeId type) {
    if (FunctionId known = closers_.lookup(type)) return known;
    Instance method = db_.provides.dropMethodOf(type);
    FunctionId glue = closers_[type] = addHelper(db_.printer.show(type), "drop");
    ScopedBuilder builder(program_, glue);
    Place self = builder.addParameter(type, true);
    builder.keep(self, ScopedBuilder::Life::Scope);
    builder.leaveFunction(call(builder, resolve(method), {Operand::address(self)}, {}, db_[method.decl].range));
    return glue;
}

} // namespace jade::mir
