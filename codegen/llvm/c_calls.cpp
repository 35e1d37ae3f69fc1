// The C calling conventions. LLVM places scalars, and leaves it to the front end to say how a struct is taken apart:
// by section 3.2.3 of the System V ABI for x86-64, section 6.8 of AAPCS64, and the RISC-V psABI's lp64d.

#include "codegen/llvm/c_calls.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace jade::native {
namespace {

using Slot = mir::ForeignFunction::Slot;

/// What LLVM gets for some bytes of a value.
struct Piece {
    llvm::Type* type;
    uint32_t offset = 0;
};
using Pieces = SmallVector<Piece, 2>;

/// Takes the values of one call in order, and counts the registers that they use.
class Convention {
public:
    explicit Convention(ModuleBuilder& module)
        : module_(module), triple_(module.module.getTargetTriple()), word_(llvm::Type::getInt64Ty(module.context)),
          integersLeft_(triple_.isX86() ? 6 : 8) {}

    /// Absent if it goes through memory.
    std::optional<Pieces> split(TypeId type, bool isVariadic = false) {
        const mir::Layout& layout = module_.program.layouts[type];
        Pieces scalars;
        if (layout.size <= 4 * sizeof(double)) flatten(type, 0, scalars);
        if (layout.shape == mir::Shape::Scalar) {
            int& left = scalars[0].type->isFloatingPointTy() && floatsLeft_ > 0 ? floatsLeft_ : integersLeft_;
            if (!triple_.isX86() || !scalars[0].type->isFloatingPointTy() || &left == &floatsLeft_) take(left, 1);
            return scalars;
        }
        if (triple_.isAArch64() && isHomogeneous(scalars))
            return Pieces{{llvm::ArrayType::get(scalars[0].type, scalars.size())}};
        if (layout.size > 2 * sizeof(uint64_t)) {
            if (!triple_.isX86()) takePointer();
            return std::nullopt;
        }
        unsigned words = llvm::divideCeil(layout.size, sizeof(uint64_t));
        if (triple_.isX86()) return takeRegisters(eightbytes(scalars, words));
        if (triple_.isRISCV() && !isVariadic && suitsFloatRegisters(scalars))
            if (auto taken = takeRegisters(scalars)) return taken;
        take(integersLeft_, static_cast<int>(words));
        return Pieces{{words == 1 ? word_ : llvm::ArrayType::get(word_, words)}};
    }

    void takePointer() { take(integersLeft_, 1); }

private:
    static bool isFloat(const Piece& piece) { return piece.type->isFloatingPointTy(); }
    static void take(int& left, int count) { left = std::max(left - count, 0); }

    static bool isHomogeneous(ArrayRef<Piece> scalars) {
        return !scalars.empty() && scalars.size() <= 4 && isFloat(scalars[0]) &&
               llvm::all_of(scalars, [&](const Piece& piece) { return piece.type == scalars[0].type; });
    }

    static bool suitsFloatRegisters(ArrayRef<Piece> scalars) {
        return scalars.size() <= 2 && llvm::any_of(scalars, isFloat) &&
               llvm::none_of(scalars, [](const Piece& piece) { return piece.type->isPointerTy(); });
    }

    void flatten(TypeId type, uint32_t offset, Pieces& scalars) {
        if (module_.program.layouts[type].shape == mir::Shape::Scalar)
            return scalars.push_back({module_.scalarType(type), offset});
        const mir::Fields& fields = module_.program.layouts.fieldsOf(type);
        if (module_.program.types.isArray(type)) {
            for (uint32_t start = 0; start < module_.program.layouts[type].size; start += fields.end)
                flatten(fields.types[0], offset + start, scalars);
            return;
        }
        for (auto [field, start] : llvm::zip(fields.types, fields.offsets)) flatten(field, offset + start, scalars);
    }

    /// A word goes into a vector register if it holds nothing but floats.
    Pieces eightbytes(ArrayRef<Piece> scalars, unsigned count) {
        Pieces words;
        for (uint32_t index = 0; index < count; ++index)
            words.push_back({llvm::Type::getDoubleTy(module_.context), index * 8});
        for (const Piece& scalar : scalars)
            if (!isFloat(scalar)) words[scalar.offset / 8].type = word_;
        return words;
    }

    /// For all the pieces or for none.
    std::optional<Pieces> takeRegisters(const Pieces& pieces) {
        auto floats = static_cast<int>(llvm::count_if(pieces, isFloat));
        int integers = static_cast<int>(pieces.size()) - floats;
        if (floats > floatsLeft_ || integers > integersLeft_) return std::nullopt;
        take(floatsLeft_, floats);
        take(integersLeft_, integers);
        return pieces;
    }

    ModuleBuilder& module_;
    const llvm::Triple& triple_;
    llvm::Type* word_;
    int integersLeft_;
    int floatsLeft_ = 8;
};

class AdapterBuilder {
public:
    AdapterBuilder(ModuleBuilder& module, llvm::Function& adapter)
        : module_(module), triple_(module.module.getTargetTriple()),
          builder_(llvm::BasicBlock::Create(module.context, "", &adapter)), frame_(adapter.getArg(0)),
          convention_(module) {}

    void run(const mir::ForeignFunction& foreign) {
        auto returned = foreign.result.type == Types::Unit ? Pieces() : Convention(module_).split(foreign.result.type);
        if (!returned) {
            convention_.takePointer();
            pass(at(foreign.result), llvm::Attribute::getWithStructRetType(module_.context, wordsOf(foreign.result)));
        }
        SmallVector<llvm::Type*> fixed = typesOf(arguments_);
        for (auto [position, slot] : llvm::enumerate(foreign.parameters)) {
            bool isVariadic = position >= foreign.linkage.fixedParameters;
            passSlot(slot, isVariadic);
            if (!isVariadic) fixed = typesOf(arguments_);
        }

        Pieces parts = returned.value_or(Pieces());
        auto partTypes = llvm::map_to_vector(parts, [](const Piece& piece) { return piece.type; });
        llvm::Type* result = parts.empty()       ? builder_.getVoidTy()
                             : parts.size() == 1 ? parts[0].type
                                                 : llvm::StructType::get(module_.context, partTypes);
        auto* type = llvm::FunctionType::get(result, fixed, foreign.linkage.fixedParameters != Linkage::AllFixed);
        llvm::CallInst* call =
            builder_.CreateCall(module_.module.getOrInsertFunction(foreign.linkage.symbol, type), arguments_);
        for (auto [position, attribute] : attributes_) call->addParamAttr(position, attribute);
        // The declaration need not be the one that LLVM knows under this name.
        call->addFnAttr(llvm::Attribute::NoBuiltin);
        for (auto [position, piece] : llvm::enumerate(parts))
            builder_.CreateAlignedStore(parts.size() == 1 ? call : builder_.CreateExtractValue(call, position),
                                        at(foreign.result, piece.offset), alignmentOf(piece));
        builder_.CreateRetVoid();
    }

private:
    static SmallVector<llvm::Type*> typesOf(ArrayRef<llvm::Value*> values) {
        return llvm::map_to_vector(values, [](llvm::Value* value) { return value->getType(); });
    }
    static llvm::Align alignmentOf(const Piece& piece) { return llvm::commonAlignment(llvm::Align(8), piece.offset); }

    llvm::Value* at(const Slot& slot, uint32_t offset = 0) {
        return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), frame_, slot.offset + offset);
    }

    llvm::Type* wordsOf(const Slot& slot) {
        return llvm::ArrayType::get(builder_.getInt64Ty(),
                                    llvm::divideCeil(module_.program.layouts[slot.type].size, sizeof(uint64_t)));
    }

    void pass(llvm::Value* value, llvm::Attribute attribute = {}) {
        if (attribute.isValid()) attributes_.emplace_back(arguments_.size(), attribute);
        arguments_.push_back(value);
    }

    void passSlot(const Slot& slot, bool isVariadic) {
        if (slot.isByAddress) {
            convention_.takePointer();
            return pass(at(slot));
        }
        auto pieces = convention_.split(slot.type, isVariadic);
        // Elsewhere it goes as the address of a copy, which the frame is.
        if (!pieces)
            return pass(at(slot), triple_.isX86() ? llvm::Attribute::getWithByValType(module_.context, wordsOf(slot))
                                                  : llvm::Attribute());
        for (const Piece& piece : *pieces) {
            llvm::Value* value = builder_.CreateAlignedLoad(piece.type, at(slot, piece.offset), alignmentOf(piece));
            pass(module_.program.types[slot.type].isScalar() ? promoted(value, slot.type, isVariadic) : value);
        }
    }

    /// Every convention is content with a whole register. RISC-V wants 32 bits extended by their sign in any case.
    llvm::Value* promoted(llvm::Value* value, TypeId type, bool isVariadic) {
        const Type& scalar = module_.program.types[type];
        if (scalar.isFloat()) return isVariadic ? builder_.CreateFPExt(value, builder_.getDoubleTy()) : value;
        return builder_.CreateIntCast(value, builder_.getInt64Ty(), scalar.isSigned() || scalar.bitWidth() == 32);
    }

    ModuleBuilder& module_;
    const llvm::Triple& triple_;
    llvm::IRBuilder<> builder_;
    llvm::Value* frame_;
    Convention convention_;
    SmallVector<llvm::Value*> arguments_;
    SmallVector<std::pair<unsigned, llvm::Attribute>> attributes_;
};

} // namespace

void defineAdapter(ModuleBuilder& module, const mir::ForeignFunction& foreign, llvm::Function& adapter) {
    AdapterBuilder(module, adapter).run(foreign);
}

} // namespace jade::native
