// Gives each field of a local struct that holds a closure a local of its own. `bind-code` and `stack-closures` follow a
// closure only from local to local, so they then see through the struct:
//
//     %2 = build move %list, move %closure            %items = move %list
//     %3 = call_indirect %2+8, ...             =>     %code = move %closure
//     drop %2                                         %3 = call_indirect %code, ...
//                                                     drop %items; drop %code
//
// A struct stays whole if it is ever needed in one piece, as for a call. Each round splits one level of nesting.

#include "mir/builder.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A struct with more fields is no adaptor, and each copy of it would become that many instructions.
constexpr size_t MostFields = 12;

class StructSplitter {
public:
    StructSplitter(Program& program, FunctionId id) : program_(program), function_(program.functions[id]), id_(id) {}

    /// Whether it has split anything.
    bool splitOneLevel() {
        findCandidates();
        if (parts_.empty()) return false;
        for (LocalId local : function_.locals.ids())
            if (auto found = parts_.find(local); found != parts_.end()) addParts(local, found->second);

        for (BlockId block : function_.blocks.ids()) {
            Builder builder(program_, id_, block);
            for (Instruction& instruction : std::exchange(function_.blocks[block], {})) {
                builder.location = instruction.location;
                rewrite(builder, std::move(instruction));
            }
        }
        llvm::erase_if(function_.names, [&](const NamedPlace& name) { return parts_.contains(name.place.local); });
        return true;
    }

private:
    const Fields& fieldsOf(TypeId type) { return program_.layouts.fieldsOf(type); }
    bool isCounted(TypeId type) { return program_.layouts[type].isCounted; }
    bool isSplitWhole(Place place) const {
        return place && parts_.contains(place.local) && place == function_.whole(place.local);
    }

    /// The field of its local in which a place lies. An indirect place goes through the first word of the local.
    std::optional<size_t> fieldAround(Place place) {
        if (place.isIndirect) place = {place.local, Types::Address};
        const Fields& fields = fieldsOf(function_.locals[place.local].type);
        for (size_t field = 0; field < fields.types.size(); ++field)
            if (fields.offsets[field] <= place.offset &&
                place.offset + program_.layouts[place.type].size <=
                    fields.offsets[field] + program_.layouts[fields.types[field]].size)
                return field;
        return std::nullopt;
    }

    void findCandidates() {
        parts_.clear();
        for (LocalId local : function_.locals.ids()) {
            TypeId type = function_.locals[local].type;
            if (isStructWithClosure(program_, type) && fieldsOf(type).types.size() <= MostFields &&
                !llvm::is_contained(function_.parameters, local))
                parts_[local];
        }
        if (parts_.empty()) return;

        DenseSet<LocalId> used;
        auto note = [&](Place place, bool mayBeWhole) {
            if (!place || !parts_.contains(place.local)) return;
            used.insert(place.local);
            if (isSplitWhole(place) ? !mayBeWhole : !fieldAround(place)) parts_.erase(place.local);
        };
        function_.forEachInstruction([&](const Instruction& step) {
            note(step.result, step.op == Op::Assign || step.op == Op::Build || step.op == Op::Zero);
            for (const Operand& operand : step.operands) {
                note(operand.place, (step.op == Op::Assign || step.op == Op::Drop) && operand.kind != Operand::Address);
                if (step.op == Op::Build && isSplitWhole(step.result))
                    note(step.result.part(operand.type(), operand.offset), false);
            }
        });
        for (LocalId local : function_.locals.ids())
            if (!used.contains(local)) parts_.erase(local);
    }

    void addParts(LocalId local, SmallVector<Place>& parts) {
        Local whole = function_.locals[local];
        for (TypeId type : fieldsOf(whole.type).types)
            parts.push_back(function_.whole(function_.locals.add({type, whole.isOwned && isCounted(type)})));
    }

    /// Where a place within a field now is.
    Place relocated(Place place) {
        if (!place || !parts_.contains(place.local)) return place;
        size_t field = *fieldAround(place);
        if (!place.isIndirect) place.offset -= fieldsOf(function_.locals[place.local].type).offsets[field];
        place.local = parts_[place.local][field].local;
        return place;
    }

    Place partOf(Place whole, size_t field) {
        if (isSplitWhole(whole)) return parts_[whole.local][field];
        const Fields& fields = fieldsOf(whole.type);
        return relocated(whole).part(fields.types[field], fields.offsets[field]);
    }

    void rewrite(Builder& builder, Instruction step) {
        bool readsWhole = !step.operands.empty() && isSplitWhole(step.operands[0].place);
        if (step.op == Op::Assign && (readsWhole || isSplitWhole(step.result))) return assignFields(builder, step);
        if (step.op == Op::Drop && readsWhole) {
            for (Place part : parts_[step.operands[0].place.local])
                if (isCounted(part.type)) builder.act(Op::Drop, part);
            return;
        }

        for (Operand& operand : step.operands) operand.place = relocated(operand.place);
        if (!isSplitWhole(step.result)) {
            step.result = relocated(step.result);
            builder.append(std::move(step));
        } else if (step.op == Op::Zero) {
            for (Place part : parts_[step.result.local]) builder.append({Op::Zero, part});
        } else {
            for (Operand operand : step.operands) {
                Place part = step.result.part(operand.type(), std::exchange(operand.offset, 0));
                if (program_.layouts[part.type].size > 0) builder.assign(relocated(part), operand);
            }
        }
    }

    void assignFields(Builder& builder, const Instruction& assignment) {
        const Operand& source = assignment.operands[0];
        // Only a whole local can be moved. So the fields of one that is not split are taken, and then it is dropped.
        bool emptiesSource = source.kind == Operand::Move && !isSplitWhole(source.place);
        const Fields& fields = fieldsOf(source.type());
        Instruction build{Op::Build, isSplitWhole(assignment.result) ? Place() : relocated(assignment.result)};
        for (auto [field, type] : llvm::enumerate(fields.types)) {
            if (program_.layouts[type].size == 0) continue;
            Operand::Kind kind = !isCounted(type) ? Operand::Read : emptiesSource ? Operand::Take : source.kind;
            Operand part{kind, partOf(source.place, field)};
            if (!build.result) {
                builder.append({.op = Op::Assign,
                                .result = partOf(assignment.result, field),
                                .operands = {part},
                                .isLetGo = assignment.isLetGo});
                continue;
            }
            if (kind == Operand::Copy || kind == Operand::Take) {
                Place held = builder.addLocal(type, true);
                builder.append({.op = Op::Assign, .result = held, .operands = {part}, .isLetGo = assignment.isLetGo});
                part = Operand::move(held);
            }
            part.offset = fields.offsets[field];
            build.operands.push_back(part);
        }
        if (build.result) builder.append(std::move(build));
        if (emptiesSource) builder.act(Op::Drop, source.place);
    }

    Program& program_;
    Function& function_;
    FunctionId id_;
    /// For each local that this round splits: the locals of its fields.
    DenseMap<LocalId, SmallVector<Place>> parts_;
};

} // namespace

bool isStructWithClosure(Program& program, TypeId type) {
    TypeKind kind = program.types[type].kind;
    if (kind != TypeKind::Nominal && kind != TypeKind::Tuple && kind != TypeKind::Record) return false;
    if (program.types.isArray(type)) return false;
    const Layout& layout = program.layouts[type];
    if (layout.shape != Shape::Fields || !layout.isCounted || program.types.isEnum(type)) return false;
    return llvm::any_of(program.layouts.fieldsOf(type).types, [&](TypeId field) {
        return program.types[field].kind == TypeKind::Function || isStructWithClosure(program, field);
    });
}

void splitStructs(Program& program) {
    for (FunctionId id : program.functions.ids()) {
        Function& function = program.functions[id];
        bool makesClosure = false;
        function.forEachInstruction([&](const Instruction& step) {
            makesClosure |= step.op == Op::Build && program.types[step.result.type].kind == TypeKind::Function;
        });
        if (function.isCold || (!makesClosure && !function.hasChains)) continue;
        bool hasSplit = false;
        for (StructSplitter splitter(program, id); splitter.splitOneLevel();) hasSplit = true;
        if (hasSplit) simplify(program, function);
    }
}

} // namespace jade::mir
