#include "codegen/bytecode/values.h"

#include "runtime-rt/intrinsics.h"

#include <llvm/Support/ConvertUTF.h>

namespace jade::bytecode {
namespace {

constexpr int64_t MostItems = 50;
constexpr size_t LongestText = 2000;
constexpr unsigned Deepest = 8;

template <typename Object> Object* pointerAt(const char* address) { return std::bit_cast<Object*>(wordAt(address)); }

std::string quote(StringRef text, char mark) {
    std::string shown(1, mark);
    for (auto [position, byte] : llvm::enumerate(text)) {
        size_t escape = StringRef("\n\r\t\0\\", 5).find(byte);
        bool needsSlash = byte == mark || text.substr(position).starts_with("${");
        if (escape != StringRef::npos)
            shown += {'\\', "nrt0\\"[escape]};
        else if (byte >= 0 && !llvm::isPrint(byte))
            shown += fmt::format("\\u{{{:X}}}", int(byte));
        else
            shown += needsSlash ? std::string{'\\', byte} : std::string{byte};
    }
    return shown + mark;
}

class ValuePrinter {
public:
    ValuePrinter(mir::Program& program, LibraryPrinter library)
        : types_(program.types), layouts_(program.layouts), library_(library) {}

    std::string show(TypeId type, const char* value, unsigned depth) {
        const Type& info = types_[type];
        if (info.isScalar()) return showScalar(info, wordAt(value, info.bitWidth() / 8));
        if (depth > Deepest || ++shown_ > LongestText) return "...";
        if (info.kind == TypeKind::Function || layouts_[type].shape == mir::Shape::Scalar)
            return fmt::format("<{}>", types_.nameOf(type));
        if (info.kind == TypeKind::Dyn) {
            auto* box = pointerAt<rt::Object>(value + layouts_.fieldsOf(type).offsets[1]);
            if (!box) return "<moved>";
            const mir::Fields& held = layouts_[mir::ObjectTypeId(box->type())].fields;
            return show(held.types[0], reinterpret_cast<const char*>(box) + held.offsets[0], depth);
        }
        if (types_.isText(type)) return showText(textAt(value));
        if (types_.isList(type)) return showList(type, pointerAt<rt::List>(value), depth);
        if (types_.isArray(type)) return showItems(type, value, static_cast<int64_t>(types_.lengthOf(type)), depth);
        auto variant = variantAt(layouts_, type, value);
        if (!variant) return "<moved>";
        if (library_ && isLeftToLibrary(type)) {
            if (isMovedAway(type, value)) return "<moved>";
            if (std::optional<std::string> text = library_(type, value)) return *text;
        }
        return showFields(type, *variant,
                          layouts_[type].shape == mir::Shape::Boxed ? pointerAt<const char>(value) : value, depth);
    }

private:
    /// What an `Option` or a `Result` holds is shown as it is anywhere else.
    bool isLeftToLibrary(TypeId type) const {
        return types_.isDeclaredInLibrary(type) && !types_.isOptionOrResult(type);
    }

    /// A move leaves zeros, and no struct that holds an object has only those.
    bool isMovedAway(TypeId type, const char* value) const {
        const mir::Layout& layout = layouts_[type];
        return layout.isCounted && !types_.isEnum(type) && StringRef(value, layout.size).ltrim('\0').empty();
    }

    static std::string showScalar(const Type& type, uint64_t bits) {
        std::array<char, 32> text{};
        char* end = text.data();
        if (type.kind == TypeKind::Bool) return bits != 0 ? "true" : "false";
        if (type.kind == TypeKind::Char)
            return llvm::ConvertCodePointToUTF8(bits, end) ? quote({text.data(), size_t(end - text.data())}, '\'')
                                                           : "?";
        if (type.isInteger())
            return type.isSigned() ? fmt::to_string(llvm::SignExtend64(bits, type.bitWidth())) : fmt::to_string(bits);
        bool isSingle = type.kind == TypeKind::F32;
        if (isSingle) bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
        return {text.data(), static_cast<size_t>(rt::jade_formatShortest(nullptr, bits, isSingle ? 1 : 0, end))};
    }

    static std::string showText(const rt::Text& text) {
        if (!text.storage) return "<moved>";
        StringRef bytes = text.bytes();
        return quote(bytes.take_front(LongestText), '"') + (bytes.size() > LongestText ? "..." : "");
    }

    std::string showList(TypeId type, rt::List* list, unsigned depth) {
        return list ? showItems(type, list->items(), list->length, depth) : "<moved>";
    }

    std::string showItems(TypeId type, const char* first, int64_t count, unsigned depth) {
        TypeId item = types_[type].args[0];
        std::string items = joined(llvm::seq(std::min(count, MostItems)), ", ", [&](int64_t index) {
            return show(item, first + index * layouts_[item].size, depth + 1);
        });
        return count > MostItems ? fmt::format("[{}, ... {} more]", items, count - MostItems) : "[" + items + "]";
    }

    std::string showFields(TypeId type, unsigned variant, const char* base, unsigned depth) {
        const Type& info = types_[type];
        const mir::Fields& fields = layouts_.fieldsOf(type, variant);
        bool hasNames = info.kind == TypeKind::Record || types_.isStruct(type);
        std::string inner = joined(llvm::seq(fields.types.size()), ", ", [&](size_t field) {
            return (hasNames ? types_.fieldName(type, field).str() + ": " : "") +
                   show(fields.types[field], base + fields.offsets[field], depth + 1);
        });
        std::string name = types_.variantName(type, variant).str();
        if (hasNames) return name + (name.empty() ? "" : " ") + (inner.empty() ? "{}" : "{ " + inner + " }");
        return inner.empty() && info.decl ? name : name + "(" + inner + ")";
    }

    const mir::TypeView& types_;
    mir::Layouts& layouts_;
    LibraryPrinter library_;
    size_t shown_ = 0;
};

} // namespace

uint64_t wordAt(const char* address, size_t size) {
    uint64_t word = 0;
    std::memcpy(&word, address, size);
    return word;
}

rt::Text textAt(const char* address) {
    return {wordAt(address), pointerAt<rt::List>(address + offsetof(rt::Text, storage))};
}

std::optional<unsigned> variantAt(mir::Layouts& layouts, TypeId type, const char* value) {
    const mir::Layout& layout = layouts[type];
    if (layout.shape == mir::Shape::Tagged) return wordAt(value, layouts[layout.tagType].size);
    if (layout.shape == mir::Shape::Nullable)
        return (wordAt(value + layout.niche.value_or(0)) == 0) == layouts.fieldsOf(type, 0).types.empty() ? 0 : 1;
    if (layout.shape != mir::Shape::Boxed) return 0;
    uint64_t word = wordAt(value);
    if (word <= rt::LargestImmediate) return word == 0 ? std::nullopt : std::optional<unsigned>(word - 1);
    unsigned variant = 0;
    while (layouts.fieldsOf(type, variant).object.index != pointerAt<rt::Object>(value)->type()) ++variant;
    return variant;
}

std::string obstacleToFreezing(const mir::TypeView& types, TypeId type) {
    return types.refersToObject(type) ? fmt::format("a `{}`", types.nameOf(type)) : "";
}

std::string obstacleToFreezing(mir::Program& program, const rt::Object* object) {
    const mir::ObjectType& info = program.layouts[mir::ObjectTypeId(object->type())];
    const Policies& policies = program.types.policiesOf(info.type);
    if (policies.isShared || policies.dropMethod)
        return fmt::format("a `{}`, which {}", program.types.nameOf(info.type),
                           policies.isShared ? "is `Own(Shared)`" : "has a `Drop` method");
    return llvm::any_of(info.fields.locks, std::identity()) ? "a captured `var`" : "";
}

std::string showValue(mir::Program& program, TypeId type, const char* value, StringRef path, LibraryPrinter library) {
    if (path.empty()) return ValuePrinter(program, library).show(type, value, 0);
    const mir::TypeView& types = program.types;
    StringRef step = path.take_front(path.find_first_of(".[", 1));
    StringRef rest = path.drop_front(step.size());
    if (program.layouts[type].shape == mir::Shape::Boxed) value = pointerAt<const char>(value);
    if (!value) return "<moved>";

    uint64_t index = 0;
    bool isPosition = !step.trim(".[]").getAsInteger(10, index);
    bool isArray = types.isArray(type);
    if ((isArray || types.isList(type)) && isPosition && step.starts_with("[")) {
        TypeId item = types[type].args[0];
        uint64_t length = isArray ? types.lengthOf(type) : wordAt(value + offsetof(rt::List, length));
        if (index >= length) return fmt::format("<out of range for a length of {}>", length);
        const char* items =
            isArray ? value : value + static_cast<int64_t>(wordAt(value + offsetof(rt::List, itemsOffset)));
        return showValue(program, item, items + index * program.layouts[item].size, rest, library);
    }
    bool hasFields = types[type].kind == TypeKind::Tuple || types[type].kind == TypeKind::Record ||
                     (types.isStruct(type) && !types.isText(type) && !isArray) || types.isNewtype(type);
    for (auto [field, fieldType] : llvm::enumerate(hasFields ? types.fieldTypes(type) : TypeList())) {
        if (step.starts_with(".") && (isPosition ? index == field : step.drop_front() == types.fieldName(type, field)))
            return showValue(program, fieldType, value + program.layouts.fieldsOf(type).offsets[field], rest, library);
    }
    return fmt::format("<`{}` has no `{}`>", types.nameOf(type), step);
}

} // namespace jade::bytecode
