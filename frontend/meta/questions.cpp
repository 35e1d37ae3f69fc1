// Makes the table of questions, and the source of the module `jade::meta::ask`. A row of questions.def becomes
//
//     pub def wiring(field: i64) ->Meta{} [(str, str)] = send[[(str, str)]]((17, field))
//
// so the checker finds a misspelt question or a wrong argument when it checks the library.

#include "frontend/meta/questions.h"

#include "frontend/base/format.h"
#include "support/check.h"

namespace jade::questions {
namespace {

using enum Check;

constexpr std::array AllQuestions{
#define JADE_QUESTION(name, dependsOn, answer, ...)                                                                    \
    Question{#name, false, DependsOn::dependsOn, answer, {{__VA_ARGS__}}},
#define JADE_GENERIC_QUESTION(name, dependsOn, answer, ...)                                                            \
    Question{#name, true, DependsOn::dependsOn, answer, {{__VA_ARGS__}}},
#include "frontend/meta/questions.def"
};

/// `send` is private, so the functions of the list are the only way to ask.
constexpr StringRef ModuleStart = R"(import jdl::internal::meta::diagnostics::{DiagnosticSet}
import jdl::internal::meta::records::{MetaRecord}

def send[Answer, Question](question: Question) ->Meta{} Answer {
    var asked = question
    var answer = intrinsic::zeroed[Answer]()
    intrinsic::askCompiler(intrinsic::typeId[Question](), &asked, intrinsic::typeId[Answer](), &answer)
    answer
}
)";

} // namespace

size_t positionOf(const Values& values, ValueId asked) { return values[values[asked].parts[0]].bits; }

const Question& at(size_t position) {
    JADE_CHECK(position < AllQuestions.size(), "meta code asks only the questions of the list");
    return AllQuestions[position];
}

std::string moduleSource() {
    auto declared = [](const Parameter& parameter) { return fmt::format("{}: {}", parameter.name, parameter.type); };
    auto named = [](const Parameter& parameter) { return parameter.name; };
    std::string source = ModuleStart.str();
    for (auto [position, question] : llvm::enumerate(AllQuestions)) {
        ArrayRef<Parameter> parameters = question.parameters();
        // A tuple needs a second item.
        std::string arguments = parameters.empty() ? "()" : joined(parameters, ", ", named);
        source += fmt::format("pub def {0}{1}({2}) ->Meta{{}} {3} = send[{3}](({4}, {5}))\n", question.name,
                              question.isGeneric ? "[T]" : "", joined(parameters, ", ", declared), question.answer,
                              position, arguments);
    }
    return source;
}

} // namespace jade::questions
