#include "codegen/llvm/debug_info.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace jade::native {

using namespace mir;
using namespace llvm::dwarf;

namespace {

constexpr uint64_t Bits = 8;
constexpr uint64_t WordBits = 64;
/// Each variable opens a scope within the one before, and LLVM walks up through them all for each instruction.
constexpr size_t DeepestScope = 100;
constexpr auto NoFlags = llvm::DINode::FlagZero;

bool isComposite(Program& program, TypeId type) {
    return program.layouts[type].shape != Shape::Scalar && type != Types::Box && !program.types[type].isTooLarge();
}

} // namespace

DebugInfo::DebugInfo(const Units& units, const Unit& unit, llvm::Module& module)
    : units_(units), program_(units.program), types_(program_.types), builder_(module) {
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
    module.addModuleFlag(llvm::Module::Max, "Dwarf Version", unit.isBatch ? 4 : 5);
    if (unit.isBatch) fileOfBatch_ = builder_.createFile("batch", ".");
    // DWARF has no code for JDL. With C's, gdb reads `point.x` and `xs[2]` as they are meant.
    builder_.createCompileUnit(DW_LANG_C11, fileOf(units.fileOf(unit)), "jadec", false, "", 0, "",
                               unit.isBatch ? llvm::DICompileUnit::LineTablesOnly : llvm::DICompileUnit::FullDebug, 0,
                               true, false, llvm::DICompileUnit::DebugNameTableKind::None);
}

void DebugInfo::fingerprintVariables(const Units& units, const Function& function, DenseSet<TypeId>& described,
                                     Fingerprint& hash) {
    if (function.isLibrary) return;
    const mir::TypeView& types = units.program.types;
    Layouts& layouts = units.program.layouts;
    TypeList pending;
    auto addType = [&](TypeId type) {
        hash.addText(types.nameOf(type));
        if (described.insert(type).second) pending.push_back(type);
    };
    for (const NamedPlace& name : function.names) {
        hash.addText(name.name);
        hash.addPlace(name.place, function);
        hash.addPosition(name.scope.begin);
        hash.addPosition(name.scope.end);
        addType(name.place.type);
    }
    while (!pending.empty()) {
        TypeId type = pending.pop_back_val();
        if (types.isList(type)) addType(types[type].args[0]);
        if (types.isList(type) || !isComposite(units.program, type)) continue;
        hash.add(static_cast<uint64_t>(layouts[type].shape));
        for (unsigned variant = 0; variant < layouts.variantCount(type); ++variant) {
            const Fields& fields = layouts.fieldsOf(type, variant);
            if (types.isEnum(type)) hash.addText(types.variantName(type, variant));
            if (types.isEnum(type)) hash.add(units.numberOf(fields.object));
            hash.add(fields.end);
            for (auto [index, field, offset] : llvm::enumerate(fields.types, fields.offsets)) {
                hash.addText(types.fieldName(type, index, variant));
                hash.add(offset);
                addType(field);
            }
        }
    }
}

llvm::DIFile* DebugInfo::fileOf(FileId file) {
    return fileOfBatch_ ? fileOfBatch_ : builder_.createFile(program_.sources[file].portablePath, ".");
}

void DebugInfo::begin(const Function& function, llvm::BasicBlock& entry, ArrayRef<llvm::Value*> locals) {
    SourcePosition start = program_.sources.position(function.location);
    llvm::DIFile* file = fileOf(start.file);
    auto flags = llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagLocalToUnit;
    llvm::DISubprogram* subprogram = builder_.createFunction(
        file, function.name, "", file, start.line,
        builder_.createSubroutineType(builder_.getOrCreateTypeArray({nullptr})), start.line, NoFlags, flags);
    entry.getParent()->setSubprogram(subprogram);
    scopes_ = {{{0, UINT32_MAX}, subprogram, 0}};

    if (function.isLibrary) return;
    std::vector<NamedPlace> names = function.names;
    llvm::stable_sort(names, [](const NamedPlace& a, const NamedPlace& b) { return a.scope.begin < b.scope.begin; });
    unsigned parameterCount = 0;
    std::vector<size_t> depths{0};
    for (const NamedPlace& name : names) {
        if (!locals[name.place.local.index]) continue;
        SourcePosition position = program_.sources.position(name.scope.begin);
        llvm::DILocalVariable* variable = nullptr;
        if (name.isParameter) {
            variable = builder_.createParameterVariable(subprogram, name.name, ++parameterCount, file, position.line,
                                                        describe(name.place.type), true);
        } else {
            size_t parent = scopeAt(name.scope.begin);
            llvm::DILocalScope* scope = scopes_[parent].node;
            if (depths[parent] < DeepestScope || scopes_[parent].range.end != name.scope.end) {
                scope = builder_.createLexicalBlock(scope, file, position.line, position.column);
                scopes_.push_back({name.scope, scope, parent});
                depths.push_back(depths[parent] + 1);
            }
            variable =
                builder_.createAutoVariable(scope, name.name, file, position.line, describe(name.place.type), true);
        }
        SmallVector<uint64_t> path;
        if (name.place.isIndirect) path.push_back(DW_OP_deref);
        if (name.place.offset != 0) path.append({DW_OP_plus_uconst, name.place.offset});
        builder_.insertDeclare(locals[name.place.local.index], variable, builder_.createExpression(path),
                               llvm::DILocation::get(entry.getContext(), position.line, 0, variable->getScope()),
                               &entry);
    }
}

size_t DebugInfo::scopeAt(uint32_t offset) const {
    size_t scope = std::ranges::upper_bound(scopes_, offset, {}, [](const Scope& other) { return other.range.begin; }) -
                   scopes_.begin() - 1;
    while (!scopes_[scope].range.contains(offset)) scope = scopes_[scope].parent;
    return scope;
}

llvm::DILocation* DebugInfo::locate(uint32_t offset) {
    SourcePosition position = offset != 0 ? program_.sources.position(offset) : SourcePosition();
    llvm::DILocalScope* scope = scopes_[scopeAt(offset)].node;
    return llvm::DILocation::get(scope->getContext(), position.line, position.column, scope);
}

llvm::DIType* DebugInfo::describe(TypeId type) {
    if (auto known = described_.find(type); known != described_.end()) return known->second;
    const Type& info = types_[type];
    llvm::DIType* described = nullptr;
    if (info.isScalar()) {
        unsigned encoding = info.isFloat()        ? DW_ATE_float
                            : info.isSigned()     ? DW_ATE_signed
                            : type == Types::Bool ? DW_ATE_boolean
                            : type == Types::Char ? DW_ATE_UTF
                                                  : DW_ATE_unsigned;
        described = builder_.createBasicType(types_.nameOf(type), info.bitWidth(), encoding);
    } else if (types_.isText(type)) {
        described = describeText();
    } else if (types_.isList(type)) {
        described = describeList(describe(info.args[0]));
    } else if (types_.isArray(type) && program_.layouts[type].isCounted) {
        // gdb aborts on an array whose items hold a string or a list, but follows those in the members of a struct.
        constexpr uint64_t MostMembers = 100;
        uint64_t itemBits = uint64_t{program_.layouts[info.args[0]].size} * Bits;
        SmallVector<llvm::Metadata*> members;
        for (uint64_t index = 0; index < std::min(types_.lengthOf(type), MostMembers); ++index)
            members.push_back(builder_.createMemberType(nullptr, fmt::format("_{}", index), nullptr, 0, itemBits, 0,
                                                        index * itemBits, NoFlags, describe(info.args[0])));
        described =
            builder_.createStructType(nullptr, types_.nameOf(type), nullptr, 0, itemBits * types_.lengthOf(type), 0,
                                      NoFlags, nullptr, builder_.getOrCreateArray(members));
    } else if (types_.isArray(type)) {
        llvm::Metadata* length = builder_.getOrCreateSubrange(0, static_cast<int64_t>(types_.lengthOf(type)));
        described = builder_.createArrayType(program_.layouts[type].size * Bits, 0, describe(info.args[0]),
                                             builder_.getOrCreateArray(length));
    } else if (!isComposite(program_, type)) {
        described = builder_.createPointerType(nullptr, WordBits);
    } else {
        described = describeComposite(type);
    }
    described_[type].reset(described);
    return described;
}

llvm::DIType* DebugInfo::describeList(llvm::DIType* item) {
    SmallVector<uint64_t> list{DW_OP_push_object_address, DW_OP_deref};
    auto length = list;
    length.append({DW_OP_plus_uconst, offsetof(rt::List, length), DW_OP_deref});
    auto items = list;
    items.append({DW_OP_dup, DW_OP_plus_uconst, offsetof(rt::List, itemsOffset), DW_OP_deref, DW_OP_plus});
    return describeArray(item, WordBits, length, items, list);
}

/// See rt::Text. LLVM writes no branches into an expression, so a mask of ones or zeros picks one of two values.
llvm::DIType* DebugInfo::describeText() {
    using Steps = SmallVector<uint64_t>;
    auto join = [](std::initializer_list<Steps> parts) {
        Steps steps;
        for (const Steps& part : parts) steps.append(part);
        return steps;
    };
    Steps head{DW_OP_push_object_address, DW_OP_deref};
    Steps tail{DW_OP_push_object_address, DW_OP_plus_uconst, offsetof(rt::Text, storage), DW_OP_deref};
    Steps shortMask = join({tail, {DW_OP_constu, WordBits - 1, DW_OP_shra}});
    auto choose = [&](const Steps& ifShort, const Steps& otherwise) {
        return join({ifShort, shortMask, {DW_OP_and}, otherwise, shortMask, {DW_OP_not, DW_OP_and, DW_OP_or}});
    };
    Steps length = choose(
        join({tail, {DW_OP_constu, WordBits - Bits, DW_OP_shr, DW_OP_constu, rt::Text::LongestShort, DW_OP_and}}),
        join({head, {DW_OP_constu, rt::Text::StartBits, DW_OP_shr}}));
    Steps start = join({head, {DW_OP_constu, llvm::maxUIntN(rt::Text::StartBits), DW_OP_and}});
    Steps bytes =
        choose({DW_OP_push_object_address}, join({tail, start, {DW_OP_plus, DW_OP_plus_uconst, sizeof(rt::List)}}));
    return describeArray(builder_.createBasicType("char", Bits, DW_ATE_signed_char), sizeof(rt::Text) * Bits, length,
                         bytes, tail);
}

/// `isPresent` gives 0 for a value that has been moved away.
llvm::DIType* DebugInfo::describeArray(llvm::DIType* item, uint64_t bits, ArrayRef<uint64_t> length,
                                       ArrayRef<uint64_t> items, ArrayRef<uint64_t> isPresent) {
    llvm::Metadata* range = builder_.getOrCreateSubrange(builder_.createExpression(length), nullptr, nullptr, nullptr);
    // With a typedef around it, gdb would not follow the location of a field of this type.
    return builder_.createArrayType(bits, 0, item, builder_.getOrCreateArray(range), builder_.createExpression(items),
                                    nullptr, builder_.createExpression(isPresent));
}

llvm::DINodeArray DebugInfo::membersOf(TypeId type, unsigned variant, llvm::DIScope* owner) {
    const Fields& fields = program_.layouts.fieldsOf(type, variant);
    SmallVector<llvm::Metadata*> members;
    for (auto [index, field, offset] : llvm::enumerate(fields.types, fields.offsets)) {
        StringRef name = types_.fieldName(type, index, variant);
        members.push_back(builder_.createMemberType(owner, name.empty() ? fmt::format("_{}", index) : name.str(),
                                                    nullptr, 0, program_.layouts[field].size * Bits, 0, offset * Bits,
                                                    NoFlags, describe(field)));
    }
    return builder_.getOrCreateArray(members);
}

llvm::DIType* DebugInfo::describeComposite(TypeId type) {
    const Layout& layout = program_.layouts[type];
    bool isEnum = types_.isEnum(type);
    if (layout.shape == Shape::Tagged && types_.isPlainEnum(type)) {
        SmallVector<llvm::Metadata*> cases;
        for (unsigned variant = 0; variant < types_.variantCount(type); ++variant)
            cases.push_back(builder_.createEnumerator(types_.variantName(type, variant), variant, true));
        return builder_.createEnumerationType(nullptr, types_.nameOf(type), nullptr, 0, layout.size * Bits, 0,
                                              builder_.getOrCreateArray(cases), describe(layout.tagType));
    }
    uint64_t size = layout.size * Bits;
    for (unsigned variant = 0; variant < program_.layouts.variantCount(type); ++variant)
        size = std::max(size, program_.layouts.fieldsOf(type, variant).end * Bits);
    // Its fields may lead back to it, so it is known before they are described.
    llvm::DICompositeType* whole =
        builder_.createStructType(nullptr, types_.nameOf(type), nullptr, 0, size, 0, NoFlags, nullptr, {});
    whole = llvm::MDNode::replaceWithDistinct(whole->clone());
    llvm::DIType* described =
        layout.shape == Shape::Boxed ? static_cast<llvm::DIType*>(builder_.createPointerType(whole, WordBits)) : whole;
    described_[type].reset(described);
    builder_.replaceArrays(whole, isEnum ? builder_.getOrCreateArray(describeVariants(type, whole, size))
                                         : membersOf(type, 0, whole));
    return described;
}

llvm::DIType* DebugInfo::describeVariants(TypeId type, llvm::DICompositeType* whole, uint64_t size) {
    const Layout& layout = program_.layouts[type];
    TypeId tagType = layout.shape == Shape::Tagged     ? layout.tagType
                     : layout.shape == Shape::Nullable ? Types::U64
                                                       : Types::U32;
    constexpr uint64_t InfoOffset = offsetof(rt::Object, info) * Bits;
    // In a joined program, the low bits of an object's type are the index of its variant.
    unsigned tagBits =
        units_.isJoined ? std::countr_zero(Units::variantSpanOf(program_, type)) : 32 - rt::Object::TypeShift;
    llvm::DIDerivedType* tag =
        layout.shape == Shape::Boxed
            ? builder_.createBitFieldMemberType(whole, "tag", nullptr, 0, tagBits, InfoOffset + rt::Object::TypeShift,
                                                InfoOffset, llvm::DINode::FlagArtificial, describe(tagType))
            : builder_.createMemberType(whole, "tag", nullptr, 0, types_[tagType].bitWidth(), 0,
                                        layout.niche.value_or(0) * Bits, llvm::DINode::FlagArtificial,
                                        describe(tagType));
    SmallVector<llvm::Metadata*> variants;
    for (unsigned variant = 0; variant < types_.variantCount(type); ++variant) {
        StringRef name = types_.variantName(type, variant);
        const Fields& fields = program_.layouts.fieldsOf(type, variant);
        if (layout.shape == Shape::Boxed && !fields.object) continue;
        uint64_t value = layout.shape == Shape::Nullable                    ? 0
                         : layout.shape == Shape::Boxed && !units_.isJoined ? units_.numberOf(fields.object)
                                                                            : variant;
        bool isDefault = layout.shape == Shape::Nullable && !fields.types.empty();
        llvm::DIType* payload = builder_.createStructType(nullptr, name, nullptr, 0, size, 0, NoFlags, nullptr,
                                                          membersOf(type, variant, whole));
        variants.push_back(builder_.createVariantMemberType(
            whole, name, nullptr, 0, size, 0, 0,
            isDefault ? nullptr : llvm::ConstantInt::get(llvm::Type::getInt64Ty(whole->getContext()), value), NoFlags,
            payload));
    }
    return builder_.createVariantPart(whole, "", nullptr, 0, size, 0, NoFlags, tag,
                                      builder_.getOrCreateArray(variants));
}

} // namespace jade::native
