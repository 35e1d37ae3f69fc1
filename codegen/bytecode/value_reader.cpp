#include "codegen/bytecode/value_reader.h"

#include "codegen/bytecode/values.h"
#include "frontend/base/limits.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::bytecode {

ValueId ValueReader::read(TypeId type, const char* value) {
    const Type& info = db_[type];
    const mir::Layout& layout = layouts_[type];
    // A null pointer means the same in every process.
    if (info.isScalar() || (db_.is(type, db_.items.pointer) && wordAt(value) == 0))
        return db_.values.intern({type, wordAt(value, layout.size)});
    llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    if (depth_ > limits::MetaValueDepth) obstacle = fmt::format("more than {} levels", limits::MetaValueDepth);
    if (obstacle.empty())
        obstacle = layout.shape == mir::Shape::Scalar ? "an address" : obstacleToFreezing(machine_.program.types, type);
    if (!obstacle.empty()) return {};

    if (type == db_.library.strType()) return readText(textAt(value));
    if (db_.is(type, db_.items.array))
        return readItems(type, value, static_cast<int64_t>(machine_.program.types.lengthOf(type)));
    bool startsWithPointer =
        layout.shape == mir::Shape::Boxed || info.kind == TypeKind::Function || info.kind == TypeKind::Dyn;
    if (startsWithPointer && wordAt(value) == 0) return {};
    if (info.kind == TypeKind::Dyn) return db_.values.intern({.type = type, .parts = readHeld(value + WordSize)});
    if (info.kind == TypeKind::Function) {
        const auto& [instance, lambda] =
            specializer_.sourceOf(mir::FunctionId(machine_.operandAt(wordAt(value)).value_or(mir::Operand()).value));
        return db_.values.function(type, db_.types.nominal(instance.decl, instance.args), lambda.index,
                                   readHeld(value + WordSize));
    }
    if (startsWithPointer) {
        std::pair key(wordAt(value), type);
        if (ValueId known = objects_.lookup(key)) return known;
        return objects_[key] = readBoxed(type, value);
    }
    unsigned variant = variantAt(layouts_, type, value).value_or(0);
    return db_.values.intern(
        {.type = type, .bits = variant, .parts = readFields(layouts_.fieldsOf(type, variant), value)});
}

ValueId ValueReader::readBoxed(TypeId type, const char* value) {
    uint64_t word = wordAt(value);
    if (db_.is(type, db_.items.list)) {
        auto* list = std::bit_cast<rt::List*>(word);
        return readItems(type, list->items(), list->length);
    }
    SmallVector<ValueId> parts = readHeld(value);
    if (obstacle.empty() && (type == Types::Box || db_.is(type, DeclKind::Service))) obstacle = "a handler";
    if (!obstacle.empty()) return {};
    return db_.values.intern({.type = type, .bits = variantAt(layouts_, type, value).value_or(0), .parts = parts});
}

ValueId ValueReader::readText(const rt::Text& text) {
    if (!text.storage) return {};
    // A long string may be held many times, and is hashed only once.
    ValueId& known = texts_[{text.head, text.storage}];
    if (!known) known = db_.values.text(text.bytes());
    return known;
}

ValueId ValueReader::readItems(TypeId type, const char* first, int64_t count) {
    TypeId item = db_[type].args[0];
    size_t size = layouts_[item].size;
    if (db_[item].isScalar()) return db_.values.intern({.type = type, .bytes = {first, count * size}});
    if (count > limits::MetaListItems) obstacle = fmt::format("a list of {} items", count);
    std::vector<ValueId> items;
    for (int64_t index = 0; index < count && obstacle.empty(); ++index)
        items.push_back(read(item, first + index * size));
    return db_.values.intern({.type = type, .parts = items});
}

SmallVector<ValueId> ValueReader::readFields(const mir::Fields& fields, const char* base) {
    SmallVector<ValueId> parts;
    for (auto [type, offset] : llvm::zip(fields.types, fields.offsets)) parts.push_back(read(type, base + offset));
    return parts;
}

SmallVector<ValueId> ValueReader::readHeld(const char* pointer) {
    if (wordAt(pointer) <= rt::LargestImmediate) return {};
    const auto* object = std::bit_cast<const rt::Object*>(wordAt(pointer));
    if (obstacle.empty()) obstacle = obstacleToFreezing(machine_.program, object);
    if (!obstacle.empty()) return {};
    return readFields(layouts_[mir::ObjectTypeId(object->type())].fields, reinterpret_cast<const char*>(object));
}

} // namespace jade::bytecode
