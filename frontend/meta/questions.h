// The list of the questions that meta code can ask the compiler (questions.def), as a table and as a JDL module.
//
// A question arrives through the intrinsic `askCompiler`, as a tuple of its position in the list and its arguments.
#pragma once

#include "frontend/db/values.h"

#include <string>

namespace jade::questions {

/// What an answer depends on. When in doubt, `Program` is safe, and only costs time.
enum class DependsOn : uint8_t {
    /// Only on the one type or declaration that is asked about. The evaluator answers from a cache the next time.
    Shape,
    /// Only on the arguments, and on searches for provides. The library image may keep what follows from the answer.
    Arguments,
    /// Also on the manifests, the kind of entry, the provides for a type, or those of a protocol that the answer adds
    /// to
    /// `Meta::listedProtocols`. Meta code that asks runs anew for each program, and after an edit to one of these.
    Setup,
    /// On what any part of the program declares. Meta code that asks runs anew for each program and after each edit.
    Program,
};

/// What the numbers in an argument have to stand for. `Query` checks this before it answers.
enum class Check : uint8_t {
    None,
    AnyType,
    /// A type that has a declaration.
    DeclaredType,
    TypeOrNone,
    /// A list of types.
    TypeNumbers,
    /// A list of variants, each with a name and the types of its payload.
    Variants,
    Declaration,
    Field,
    BlueprintField,
    Protocol,
    AnyValue,
    PlaceOrZero,
};

struct Parameter {
    constexpr Parameter() = default;
    constexpr Parameter(StringRef name, StringRef type) : name(name), type(type) {}
    constexpr Parameter(StringRef name, Check check)
        : name(name), type(check == Check::TypeNumbers ? "[i64]"
                           : check == Check::Variants  ? "[(str, [i64])]"
                                                       : "i64"),
          check(check) {}

    StringRef name;
    /// As JDL writes it.
    StringRef type;
    Check check = Check::None;
};

struct Question {
    static constexpr size_t MostParameters = 8;

    StringRef name;
    bool isGeneric = false;
    DependsOn dependsOn = DependsOn::Program;
    /// The type of the answer, as JDL writes it.
    StringRef answer;
    /// The unused ones at the end have no name.
    std::array<Parameter, MostParameters> parameterSlots;

    ArrayRef<Parameter> parameters() const {
        return ArrayRef(parameterSlots).take_until([](const Parameter& slot) { return slot.name.empty(); });
    }
};

/// The position in the list of the question that meta code has sent as this tuple.
size_t positionOf(const Values& values, ValueId asked);
const Question& at(size_t position);

/// The module that has a JDL function for each question. No file holds it.
constexpr StringRef ModulePath = "jade::meta::ask";
std::string moduleSource();

} // namespace jade::questions
