// The inputs of the REPL, as the front end sees them: a program that grows by one module at each prompt.
#pragma once

#include "frontend/check/body.h"

namespace jade {

/// A variable that a statement at the prompt has declared.
struct KeptVariable {
    StringRef name;
    SourceRange range;
    bool isVar = false;
    TypeId type;
    /// A closure has captured the variable, so it lives in a shared cell.
    bool isCaptured = false;
    /// Where its value was moved away. Absent while it has a value.
    SourceRange movedAt;
    /// Its value as a constant. This is set when a function or another declaration first uses the variable.
    ValueId constant;
};

/// What was typed at one prompt. It is a module that also sees the names of the inputs before it.
struct Input {
    DeclId module;
    /// The function that holds its statements.
    DeclId code;
    /// The variables of earlier inputs that it names.
    SmallVector<KeptId> inherited;
    /// The variables that its own statements declare.
    SmallVector<KeptId> declared;
    /// The type of its last statement.
    TypeId type = Types::Unit;
    /// It has added provides, so generic code may now mean something else.
    bool hasProvides = false;
};

/// The values that the variables have in the running program.
class KeptValues {
public:
    virtual ~KeptValues() = default;
    /// The variable's value as a constant. The error names the part of it that no constant can hold.
    virtual std::expected<ValueId, std::string> constantOf(KeptId variable) = 0;
    /// Whether the variable's value may have been moved away. False if it certainly has one.
    virtual bool mayBeEmpty(KeptId variable) = 0;
};

/// A program that grows at a prompt. Nothing is ever replaced: a name that is declared again means the new thing only
/// to later inputs. After an error, the CompilerDB is of no further use.
class Inputs {
public:
    /// The module path that all inputs share. No import can name it.
    static constexpr StringRef ModuleName = "app::<input>";

    Inputs(CompilerDB& db, KeptValues& values) : values(values), db_(db) { db.inputs = this; }
    Inputs(const Inputs&) = delete;
    Inputs& operator=(const Inputs&) = delete;
    ~Inputs() { db_.inputs = nullptr; }

    KeptValues& values;
    IdVector<KeptId, KeptVariable, std::deque<KeptVariable>> variables;

    /// Checks an input, and gives later ones its declarations. Null after an error.
    const Input* add(SourceFile text);
    /// To be called after the input's statements have run. Later inputs get its variables only if it has succeeded.
    void finish(const Input& input, bool hasSucceeded);

    /// The input that a declaration is in, if any.
    Input* of(DeclId decl);
    /// What earlier inputs have declared or imported under a name, if this module is an input.
    DeclId declarationBefore(DeclId module, StringRef name) const;
    /// The names that inputs have declared so far.
    SmallVector<StringRef> names() const { return llvm::to_vector(history_.keys()); }
    /// The names that have stood for more than one type.
    SmallVector<StringRef> redeclaredTypes() const;
    /// A type that changes whenever an input adds provides. Meta code that takes it as a phantom argument runs again
    /// then, and so sees the new provides.
    TypeId age() const;

private:
    /// What a name means from the end of one input on.
    struct Meaning {
        DeclId since;
        DeclId decl;
        KeptId variable;
    };

    void inheritVariables(Input& input);
    void noteDeclarations(const Input& input);

    CompilerDB& db_;
    std::map<DeclId, Input> inputs_;
    llvm::StringMap<SmallVector<Meaning, 1>> history_;
    int64_t age_ = 0;
};

} // namespace jade
