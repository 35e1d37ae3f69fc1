// What encloses the code that is being checked. That is its variables, its function or lambda, and its loop.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"
#include "frontend/check/inference/name_stack.h"

namespace jade {

/// A loop whose body is being checked.
struct Loop {
    /// The Name before the loop. Absent if it has none.
    NodeId label;
    bool hasBreak = false;
    /// It is no loop, but stands for the edge of a `defer` block, which no jump may cross.
    bool isDefer = false;
    /// The next loop outwards in the same function, or null.
    Loop* outer = nullptr;
};

class Scopes {
public:
    /// Forgets the variables that are declared during its life.
    class Block : NameStack<VariableId>::Block {
    public:
        explicit Block(Scopes& scopes) : NameStack<VariableId>::Block(scopes.names_) {}
    };

    explicit Scopes(BodyChecker& checker) : checker_(checker) {}

    /// Adds a variable to the body, and brings its name into scope.
    VariableId declare(StringRef name, TypeId type, SourceRange range, VariableKind kind);
    /// Adds a variable without a name, for code that the checker writes.
    VariableId declareHidden(TypeId type, SourceRange range, VariableKind kind = VariableKind::Val) {
        return declare("", type, range, kind);
    }
    /// The expression that reads a variable. The lambdas between the variable and the current code capture it.
    ExprId use(VariableId variable, SourceRange range);

    /// Absent unless a variable of this name is in scope.
    VariableId lookup(StringRef name) const { return names_.lookup(name); }
    /// The names in scope, in the order of their declaration.
    ArrayRef<StringRef> declaredNames() const { return names_.declared(); }
    /// The variables in scope that no other variable hides.
    std::vector<VariableId> visible() const { return names_.visible(); }

    /// Records how the source spells a variable's type, for `checkParameterNames`.
    void noteWrittenType(VariableId variable, WrittenType type) { writtenTypes_[variable] = type; }
    const DenseMap<VariableId, WrittenType>& writtenTypes() const { return writtenTypes_; }

    /// The innermost function or lambda.
    LambdaId function() const { return function_; }
    /// Runs `check` inside a function, in a block of its own and outside any loop.
    void withinFunction(LambdaId function, llvm::function_ref<void()> check);

    /// The innermost loop of the current function, or null.
    Loop* loop() const { return loop_; }
    ExprId withinLoop(Loop& loop, llvm::function_ref<ExprId()> check);

    /// The names of the local functions in the enclosing blocks, including those that the check has not reached yet.
    SmallVector<NodeId, 0> localFunctionNames;

private:
    BodyChecker& checker_;
    NameStack<VariableId> names_;
    DenseMap<VariableId, WrittenType> writtenTypes_;
    LambdaId function_;
    Loop* loop_ = nullptr;
};

} // namespace jade
