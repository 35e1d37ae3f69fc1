#include "codegen/llvm/module_builder.h"

#include "codegen/llvm/c_calls.h"
#include "codegen/llvm/debug_info.h"
#include "codegen/llvm/placeholders.h"

#include <llvm/IR/MDBuilder.h>

namespace jade::native {

using namespace mir;

ModuleBuilder::ModuleBuilder(const Units& units, const Unit& unit, llvm::Module& module, bool hasDebugInfo)
    : units(units), program(units.program), module(module), context(module.getContext()),
      pointerType(llvm::PointerType::get(context, 0)),
      debugInfo(hasDebugInfo ? std::make_unique<DebugInfo>(units, unit, module) : nullptr), unit_(unit),
      members_(llvm::from_range, unit.members) {
    for (auto [position, item] : llvm::enumerate(unit.placeholders)) placeholders_[item] = position;
    if (!unit.isOptimised) return;
    likely_ = llvm::MDBuilder(context).createLikelyBranchWeights();
    unlikely_ = llvm::MDBuilder(context).createUnlikelyBranchWeights();
}

ModuleBuilder::~ModuleBuilder() = default;

void ModuleBuilder::run() {
    if (!units.followsAbi) beginSites();
    for (Items::Index member : unit_.members) {
        auto [kind, id] = units.items[member];
        if (kind == Operand::Static) {
            defineStatic(StaticId(id));
            continue;
        }
        if (units.followsAbi) beginSites();
        if (functionFor(FunctionId(id))->empty()) translate(*this, FunctionId(id));
        if (units.followsAbi) endSites();
    }
    if (unit_.isRoot) addMain(units.isJoined ? module.getOrInsertGlobal(ProgramSymbol, pointerType) : addProgramInfo());
    if (!units.followsAbi) endSites();
    if (debugInfo) debugInfo->finish();
}

void ModuleBuilder::beginSites() {
    sites.emplace(program);
    siteTable_ = addData(llvm::ConstantInt::getFalse(context), "sites");
}

void ModuleBuilder::endSites() {
    if (siteTable_->use_empty()) return siteTable_->eraseFromParent();
    siteTable_->replaceInitializer(
        llvm::ConstantDataArray::getString(context, {sites->bytes().data(), sites->bytes().size()}, false));
}

std::string ModuleBuilder::symbolOf(Items::Index item) const {
    return placeholders_.empty() ? units.symbolOf(item) : placeholderSymbol(placeholders_.at(item));
}

void ModuleBuilder::setLinkage(llvm::GlobalValue& global, Items::Index item) {
    bool isShared = units.followsAbi || !members_.contains(item) || unit_.exported.contains(item);
    global.setLinkage(isShared                            ? llvm::GlobalValue::ExternalLinkage
                      : llvm::isa<llvm::Function>(global) ? llvm::GlobalValue::InternalLinkage
                                                          : llvm::GlobalValue::PrivateLinkage);
    // LLVM would reach a function of the same batch through a local alias, which no fragment could keep.
    if (unit_.isBatch) global.setDSOLocal(false);
}

llvm::Type* ModuleBuilder::scalarType(TypeId type) {
    const Type& leaf = program.types[program.layouts[type].leaves[0].type];
    if (leaf.isFloat())
        return leaf.kind == TypeKind::F32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
    return leaf.isScalar() ? llvm::Type::getIntNTy(context, leaf.bitWidth()) : static_cast<llvm::Type*>(pointerType);
}

llvm::Constant* ModuleBuilder::constant(const Operand& operand) {
    if (operand.kind == Operand::Static) return staticFor(StaticId(operand.value));
    if (operand.kind == Operand::Function) return functionFor(FunctionId(operand.value));
    if (operand.kind == Operand::Adapter) return adapterFor(operand.value);
    llvm::Type* type = scalarType(operand.type());
    if (type->isPointerTy())
        return llvm::ConstantExpr::getIntToPtr(llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), operand.value),
                                               type);
    llvm::APInt bits(type->getScalarSizeInBits(), operand.value);
    if (type->isIntegerTy()) return llvm::ConstantInt::get(context, bits);
    return llvm::ConstantFP::get(context, llvm::APFloat(type->getFltSemantics(), bits));
}

llvm::GlobalVariable* ModuleBuilder::numberCellOf(ObjectTypeId type) {
    const std::string& symbol = units.symbolOf(units.items.indexOf(Operand::ObjectType, type.index));
    llvm::GlobalVariable* cell = module.getOrInsertGlobal(symbol, llvm::Type::getInt32Ty(context));
    cell->setConstant(true);
    cell->setAlignment(llvm::Align(sizeof(uint32_t)));
    return cell;
}

bool ModuleBuilder::hasPlaceholder(ObjectTypeId type) const {
    return !placeholders_.empty() && !units.isNumberInCode(type);
}

/// What stands in a unit's data for the `info` of an object.
llvm::Constant* ModuleBuilder::placeholderInfoOf(ObjectTypeId type) {
    llvm::GlobalVariable* symbol = module.getOrInsertGlobal(
        symbolOf(units.items.indexOf(Operand::ObjectType, type.index)), llvm::Type::getInt8Ty(context));
    return llvm::ConstantExpr::getPtrToInt(symbol, llvm::Type::getInt32Ty(context));
}

/// Code cannot hold the placeholder for a type, so it reads a *cell*: the header of a new object, in the unit's data.
llvm::Value* ModuleBuilder::loadFromHeaderCell(llvm::IRBuilder<>& builder, ObjectTypeId type, llvm::Type* loaded,
                                               size_t offset) {
    llvm::GlobalVariable*& cell = headerCells_[type];
    if (!cell) {
        cell = addData(llvm::ConstantStruct::getAnon({builder.getInt32(1), placeholderInfoOf(type)}), "header");
        // Without this, LLVM would replace the load by the placeholder.
        cell->setExternallyInitialized(true);
    }
    llvm::LoadInst* load =
        builder.CreateLoad(loaded, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), cell, offset));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(context, {}));
    return load;
}

llvm::Value* ModuleBuilder::headerOf(llvm::IRBuilder<>& builder, ObjectTypeId type) {
    if (hasPlaceholder(type)) return loadFromHeaderCell(builder, type, builder.getInt64Ty(), 0);
    return builder.getInt64(std::bit_cast<uint64_t>(rt::Object{1, units.numberOf(type) << rt::Object::TypeShift}));
}

llvm::Value* ModuleBuilder::numberOf(llvm::IRBuilder<>& builder, ObjectTypeId type) {
    if (hasPlaceholder(type))
        return builder.CreateLShr(loadFromHeaderCell(builder, type, builder.getInt32Ty(), offsetof(rt::Object, info)),
                                  rt::Object::TypeShift);
    if (units.followsAbi) return builder.CreateLoad(builder.getInt32Ty(), numberCellOf(type));
    return builder.getInt32(units.numberOf(type));
}

bool ModuleBuilder::passesLeaves(TypeId type) {
    return program.layouts[type].hasLeaves && program.layouts[type].leaves.size() <= 4;
}

/// LLVM's fast instruction selection, which debug builds use, cannot return several values.
bool ModuleBuilder::returnsLeaves(TypeId type) {
    return program.layouts[type].hasLeaves && program.layouts[type].leaves.size() <= (program.isRelease ? 3 : 0);
}

llvm::FunctionType* ModuleBuilder::signature(ArrayRef<TypeId> parameters, TypeId result) {
    // The first input is the task, and the first output is the status.
    SmallVector<llvm::Type*> inputs{pointerType};
    SmallVector<llvm::Type*> outputs{pointerType};
    auto addLeaves = [&](SmallVector<llvm::Type*>& list, TypeId type) {
        for (const Leaf& leaf : program.layouts[type].leaves) list.push_back(scalarType(leaf.type));
    };
    for (TypeId parameter : parameters)
        passesLeaves(parameter) ? addLeaves(inputs, parameter) : inputs.push_back(pointerType);
    returnsLeaves(result) ? addLeaves(outputs, result) : inputs.push_back(pointerType);
    return llvm::FunctionType::get(outputs.size() == 1 ? outputs[0] : llvm::StructType::get(context, outputs), inputs,
                                   false);
}

llvm::Function* ModuleBuilder::addFunction(llvm::FunctionType* type, const llvm::Twine& name) {
    llvm::Function* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
    function->setDoesNotThrow();
    function->setUWTableKind(module.getUwtable());
    // Endless recursion must overflow the stack in every build mode, and not turn into an endless loop in one.
    function->addFnAttr("disable-tail-calls", "true");
    if (!program.isRelease) function->addFnAttr("frame-pointer", "all");
    return function;
}

llvm::Function* ModuleBuilder::functionFor(FunctionId id, llvm::FunctionType* signatureOfCall) {
    if (llvm::Function* known = functions_.lookup(id)) return known;
    // Functions that are named by their content can be several in MIR, and one here.
    if (llvm::Function* equal = units.followsAbi ? module.getFunction(units.symbolOf(id.index)) : nullptr)
        return functions_[id] = equal;
    const Function& function = program.functions[id];
    TypeList parameters(
        llvm::map_range(function.parameters, [&](LocalId local) { return function.locals[local].type; }));
    llvm::Function* made =
        addFunction(function.isExternal && signatureOfCall ? signatureOfCall : signature(parameters, function.result),
                    symbolOf(id.index));
    setLinkage(*made, id.index);
    if (function.isCold && members_.contains(id.index))
        for (auto attribute : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline}) made->addFnAttr(attribute);
    // LLVM counts the checks, and both forms of each string, toward a function's size. The hint makes up for that.
    if (!units.followsAbi && !function.isCold && !function.isLibrary) made->addFnAttr(llvm::Attribute::InlineHint);
    return functions_[id] = made;
}

llvm::Function* ModuleBuilder::adapterFor(size_t foreign) {
    const ForeignFunction& function = program.foreignFunctions[foreign];
    llvm::Function*& adapter = adapters_[foreign];
    if (adapter) return adapter;
    adapter = addFunction(llvm::FunctionType::get(llvm::Type::getVoidTy(context), pointerType, false),
                          function.linkage.symbol + ".adapter");
    defineAdapter(*this, function, *adapter);
    return adapter;
}

void ModuleBuilder::addAdapterTable() {
    std::vector table(program.foreignFunctions.size(), llvm::Constant::getNullValue(pointerType));
    for (size_t foreign : program.calledForeignFunctions()) table[foreign] = adapterFor(foreign);
    addData(llvm::ConstantStruct::getAnon(context, table), ProgramSymbol)
        ->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

llvm::GlobalVariable* ModuleBuilder::addData(llvm::Constant* value, const llvm::Twine& name) {
    auto* global =
        new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value, name);
    global->setAlignment(llvm::Align(sizeof(uint64_t)));
    return global;
}

llvm::GlobalVariable* ModuleBuilder::staticFor(StaticId id) {
    llvm::GlobalVariable*& global = statics_[id];
    if (global) return global;
    Items::Index item = units.items.indexOf(Operand::Static, id.index);
    if (units.followsAbi) global = module.getNamedGlobal(units.symbolOf(item));
    if (global) return global;
    global = new llvm::GlobalVariable(module, llvm::Type::getInt8Ty(context), true, llvm::GlobalValue::ExternalLinkage,
                                      nullptr, symbolOf(item));
    global->setAlignment(llvm::Align(sizeof(uint64_t)));
    setLinkage(*global, item);
    return global;
}

void ModuleBuilder::defineStatic(StaticId id) {
    Static data = program.statics[id];
    if (data.object) {
        rt::Object header{0, units.numberOf(data.object) << rt::Object::TypeShift};
        std::memcpy(data.bytes.data(), &header, sizeof header);
    }
    llvm::sort(data.pointers, [](const auto& a, const auto& b) { return a.offset < b.offset; });
    SmallVector<llvm::Constant*> parts;
    size_t done = 0;
    if (data.object && hasPlaceholder(data.object)) {
        parts = {llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 0), placeholderInfoOf(data.object)};
        done = sizeof(rt::Object);
    }
    auto addBytesUpTo = [&](size_t end) {
        if (end > done)
            parts.push_back(llvm::ConstantDataArray::getString(context, StringRef(data.bytes).slice(done, end), false));
        done = end + sizeof(uint64_t);
    };
    for (const Static::Pointer& pointer : data.pointers) {
        addBytesUpTo(pointer.offset);
        parts.push_back(constant(pointer.target));
    }
    addBytesUpTo(data.bytes.size());
    staticFor(id)->replaceInitializer(llvm::ConstantStruct::getAnon(context, parts, true));
}

llvm::GlobalVariable* ModuleBuilder::addProgramInfo() {
    llvm::IRBuilder<> builder(context);
    auto code = [&](FunctionId id) { return id ? functionFor(id) : llvm::Constant::getNullValue(pointerType); };
    SmallVector<llvm::Constant*> types;
    for (ObjectTypeId id : units.objectTypes()) {
        if (!id) {
            types.push_back(
                llvm::Constant::getNullValue(llvm::ArrayType::get(builder.getInt8Ty(), sizeof(rt::TypeInfo))));
            continue;
        }
        if (units.followsAbi) numberCellOf(id)->setInitializer(builder.getInt32(units.numberOf(id)));
        const ObjectType& object = program.layouts[id];
        SmallVector<llvm::Constant*, 8> fields{
            builder.getInt32(object.size), builder.getInt32(program.traitsOf(id)),
            addData(llvm::ConstantDataArray::getString(context, object.name), "name")};
        llvm::append_range(fields, llvm::map_range(program.objectCode[id].all(), code));
        SmallVector<uint32_t> links;
        for (const rt::Link& link : program.objectCode[id].links) llvm::append_range(links, link.words());
        fields.push_back(links.empty() ? llvm::Constant::getNullValue(pointerType)
                                       : addData(llvm::ConstantDataArray::get(context, links), "links"));
        fields.push_back(builder.getInt64(object.candidateSlot));
        types.push_back(llvm::ConstantStruct::getAnon(fields));
    }
    llvm::GlobalVariable* info =
        addData(llvm::ConstantStruct::getAnon(
                    {code(program.entry), addData(llvm::ConstantStruct::getAnon(context, types), "types"),
                     builder.getInt32(types.size()), builder.getInt32(program.isRelease ? 1 : 0)}),
                ProgramSymbol);
    info->setLinkage(llvm::GlobalValue::ExternalLinkage);
    return info;
}

void ModuleBuilder::addMain(llvm::Constant* programInfo) {
    llvm::IRBuilder<> builder(context);
    llvm::Function* main =
        addFunction(llvm::FunctionType::get(builder.getInt32Ty(), {builder.getInt32Ty(), pointerType}, false), "main");
    main->setLinkage(llvm::GlobalValue::ExternalLinkage);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", main));
    builder.CreateRet(
        callRuntime(builder, "main", builder.getInt32Ty(), {programInfo, main->getArg(0), main->getArg(1)}));
}

void ModuleBuilder::describeAccess(llvm::Instruction* access, Region region, llvm::Type* leaf) {
    if (!unit_.isOptimised) return;
    llvm::MDBuilder metadata(context);
    llvm::MDNode*& tag = accessTags_[{static_cast<int>(region), leaf}];
    if (!tag) {
        static constexpr std::array RegionNames{"data", "count", "header", "length", "task"};
        llvm::MDNode* type = metadata.createTBAAScalarTypeNode(RegionNames[static_cast<size_t>(region)],
                                                               metadata.createTBAARoot("jade"));
        if (leaf && region == Region::Data)
            type = metadata.createTBAAScalarTypeNode(
                leaf->isPointerTy() ? "pointer"
                                    : fmt::format("{}{}", leaf->isIntegerTy() ? 'i' : 'f', leaf->getScalarSizeInBits()),
                type);
        tag = metadata.createTBAAStructTagNode(type, type, 0);
    }
    access->setMetadata(llvm::LLVMContext::MD_tbaa, tag);
    if (region == Region::Length && llvm::isa<llvm::LoadInst>(access))
        access->setMetadata(llvm::LLVMContext::MD_range,
                            metadata.createRange(llvm::APInt(64, 0), llvm::APInt(64, rt::LargestList + 1)));
}

} // namespace jade::native
