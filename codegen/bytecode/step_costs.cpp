#include "codegen/bytecode/step_costs.h"

#include "runtime-rt/intrinsics.h"

namespace jade::bytecode {
namespace {

constexpr uint64_t BytesPerStep = 16;
/// For what looks at one byte after the other.
constexpr uint64_t ScannedBytesPerStep = 2;
constexpr uint64_t StepsPerObject = 2;
constexpr uint64_t StepsPerRuntimeCall = 8;
constexpr uint64_t StepsPerFixedDigit = 8;

template <typename Value> Value valueAt(const char* address) {
    Value value{};
    std::memcpy(static_cast<void*>(&value), address, sizeof(uint64_t));
    return value;
}

uint64_t stepsToCopy(const Machine& machine, const rt::Object* object) {
    const rt::TypeInfo& type = machine.typeInfos[object->type()];
    uint64_t count = type.traits & rt::TypeInfo::IsList ? reinterpret_cast<const rt::List*>(object)->length : 1;
    return StepsPerObject + count * type.size / BytesPerStep;
}

uint64_t stepsOfIntrinsic(rt::Task& task, Intrinsic intrinsic, const char* arguments) {
    auto number = [&](size_t position) { return valueAt<int64_t>(arguments + position * WordSize); };
    auto text = [&](size_t position) { return valueAt<const char*>(arguments + position * WordSize); };
    // A search and a comparison may end early, so their cost shows only by making them.
    switch (intrinsic) {
    case Intrinsic::findBytes: {
        int64_t found = rt::jade_findBytes(&task, text(0), number(1), text(2), number(3));
        return (found < 0 ? number(1) : found + number(3)) / (number(3) == 1 ? BytesPerStep : ScannedBytesPerStep);
    }
    case Intrinsic::compareBytes: {
        constexpr int64_t Stride = 256;
        int64_t equal = 0;
        while (equal + Stride <= number(2) && std::memcmp(text(0) + equal, text(1) + equal, Stride) == 0)
            equal += Stride;
        return equal / BytesPerStep;
    }
    case Intrinsic::hashBytes: return number(1) / BytesPerStep;
    case Intrinsic::parseFloat: return number(1) / ScannedBytesPerStep;
    case Intrinsic::formatFloat: return std::max(number(1), number(3)) * StepsPerFixedDigit;
    default: return 0;
    }
}

} // namespace

uint64_t extraSteps(const Machine& machine, rt::Task& task, Frame frame) {
    const Instruction& step = *frame.pc;
    switch (step.opcode) {
    case Opcode::Allocate:
    case Opcode::Release: return StepsPerObject;
    case Opcode::MoveBytes: return valueAt<uint64_t>(frame.address + step.c) / BytesPerStep;
    case Opcode::Unshare: {
        const auto* object = valueAt<const rt::Object*>(frame.address + step.a);
        return object->count == 1 ? 0 : stepsToCopy(machine, object);
    }
    case Opcode::UnshareList:
    case Opcode::Reserve: {
        const auto* list = valueAt<const rt::List*>(frame.address + step.a);
        int64_t extra = step.opcode == Opcode::Reserve ? valueAt<int64_t>(frame.address + step.b) : 0;
        return list->isWritable(extra) ? 0 : stepsToCopy(machine, &list->header);
    }
    case Opcode::CallRuntime:
        return StepsPerRuntimeCall + stepsOfIntrinsic(task, static_cast<Intrinsic>(step.d), frame.address + step.b);
    default: return step.d / BytesPerStep;
    }
}

} // namespace jade::bytecode
