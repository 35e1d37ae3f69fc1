// Values that the checker has computed, as static data, and the way into the code that computes them.
#include "mir/lower/specializer.h"

namespace jade::mir {

StaticId Specializer::staticFor(ValueId value) {
    if (StaticId known = values_.lookup(value)) return known;
    Static data{std::string(program_.layouts[db_[value].type].size, '\0')};
    store(data, 0, value);
    return values_[value] = program_.statics.add(std::move(data));
}

void Specializer::store(Static& data, size_t offset, ValueId id) {
    if (!id) return;
    const Value& value = db_[id];
    Layouts& layouts = program_.layouts;
    const Layout& layout = layouts[value.type];
    TypeKind kind = db_[value.type].kind;
    auto storeWord = [&](size_t at, const Operand& word) { data.store(offset + at, sizeof(uint64_t), word); };
    if (layout.shape == Shape::Scalar) return data.store(offset, layout.size, Operand::bits(value.type, value.bits));
    if (value.type == db_.library.strType())
        return program_.storeConstant(data, offset,
                                      Operand::of(listData(db_.library.listOf(Types::U8), value.bytes), value.type));
    if (db_.is(value.type, db_.items.list)) return storeWord(0, objectFor(id, layouts.listObject(value.type)));
    if (db_.is(value.type, db_.items.array)) {
        data.bytes.replace(offset, value.bytes.size(), value.bytes);
        for (auto [index, item] : llvm::enumerate(value.parts))
            store(data, offset + index * layouts[db_[value.type].args[0]].size, item);
        return;
    }

    if (kind == TypeKind::Function || kind == TypeKind::Dyn) {
        TypeList held(llvm::map_range(value.parts, [&](ValueId part) { return db_[part].type; }));
        if (kind == TypeKind::Dyn) {
            storeWord(0, Operand::of(tableFor(value.type, held[0], {}), Types::Address));
        } else {
            const Type& instance = db_[value.instance()];
            storeWord(0, Operand::of(lambdaFor({instance.decl, TypeList(instance.args)}, LambdaId(value.lambda()))));
        }
        if (!held.empty())
            storeWord(sizeof(uint64_t),
                      objectFor(id, layouts.boxObject(kind == TypeKind::Dyn ? "dyn value" : "closure", held)));
        return;
    }
    const Fields& fields = layouts.fieldsOf(value.type, value.bits);
    if (layout.shape == Shape::Boxed)
        return storeWord(0,
                         fields.object ? objectFor(id, fields.object) : Operand::bits(Types::Address, value.bits + 1));
    if (layout.shape == Shape::Tagged)
        data.store(offset, layouts[layout.tagType].size, Operand::bits(layout.tagType, value.bits));
    for (auto [part, start] : llvm::zip(value.parts, fields.offsets)) store(data, offset + start, part);
}

Operand Specializer::objectFor(ValueId id, ObjectTypeId type) {
    if (StaticId known = objects_.lookup(id)) return Operand::of(known, Types::Address);
    const Value& value = db_[id];
    const ObjectType& object = program_.layouts[type];
    Static data = program_.newObject(type, value.bytes.empty() ? value.parts.size() : value.bytes.size() / object.size);
    if (object.item) data.bytes.replace(sizeof(rt::List), value.bytes.size(), value.bytes);
    for (auto [index, part] : llvm::enumerate(value.parts))
        store(data, object.item ? sizeof(rt::List) + index * object.size : object.fields.offsets[index], part);
    return Operand::of(objects_[id] = program_.statics.add(std::move(data)), Types::Address);
}

FunctionId Specializer::metaEntryFor(const Instance& function) {
    TypeId signature = signatureOf(function);
    bool isThunk = db_[function.decl].kind == DeclKind::Thunk;
    Instance key = isThunk ? Instance{DeclId(), {signature}} : function;
    if (auto known = metaEntries_.find(key); known != metaEntries_.end()) return known->second;
    if (db_[function.decl].kind == DeclKind::Constant) signature = db_.types.function({}, signature, Types::EmptyRow);
    if (db_[signature].hasError || !isWellFormed(signature)) return {};
    FunctionId id = metaEntries_[key] = addFunction("meta", {}, db_[signature].result());
    ScopedBuilder builder(program_, id);
    Operand address = Operand::read(builder.addParameter(Types::Address));
    Place tuple = builder.pointee(address, db_.types.make(TypeKind::Tuple, db_[signature].parameters()));

    // Nothing looks into the record of `Meta`, so it needs none.
    TypeId meta = db_.meta.metaEntry();
    TypeId thrown = db_[db_.meta.row()].args[1];
    Place errors = builder.addLocal(db_[thrown].args[0]);
    EvidenceList evidence{{meta, Operand::bits(meta, 0)}, {thrown, Operand::address(errors)}};
    BlockId start = builder.currentBlock();
    BlockId handler = builder.addBlock();
    builder.moveTo(handler);
    call(builder, {db_.library.item(LibraryItem::ReportDiagnostics)}, {Operand::read(errors)}, evidence, {});
    builder.append({Op::Unreachable});

    builder.moveTo(start);
    builder.catchInto(errors, handler);
    Instruction entered = isThunk ? Instruction{Op::CallIndirect, {}, {address}}
                                  : Instruction{Op::Call, {}, {}, functionFor(function, {}).index};
    for (size_t position = 0; position < db_[signature].parameters().size(); ++position) {
        Place argument = builder.fieldOf(tuple, position);
        entered.operands.push_back(isOwnedByCallee(passingOf(signature, position, function.decl))
                                       ? builder.copy(argument)
                                       : Operand::read(argument));
    }
    builder.leaveFunction(finishCall(builder, std::move(entered), signature, evidence));
    return id;
}

} // namespace jade::mir
