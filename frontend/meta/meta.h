// Meta code: JDL that runs while compiling, in `meta` expressions, typefns and refinements.
//
// A *thunk* is such an expression, declared as a function of its own so that it can be lowered and run while the code
// around it is still being checked. A *descriptor* is the JDL value that describes a type or a declaration. A *meta
// record* is the set of labels that the refinements of a declaration add up to.
#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/values.h"
#include "frontend/diagnostics/diagnostics.h"
#include "frontend/meta/linkage.h"
#include "frontend/meta/numbering.h"
#include "frontend/meta/program_read.h"

#include <map>
#include <memory>

namespace jade {

class BodyChecker;

/// Runs meta code. The front end knows no more of the interpreter than this.
class MetaEvaluator {
public:
    virtual ~MetaEvaluator() = default;
    /// Calls a thunk, or a function whose row is at most that of a typefn. Absent after an error.
    virtual ValueId call(const Instance& function, ArrayRef<ValueId> arguments) = 0;
};

/// How the expression of a thunk is to be checked.
struct ThunkPurpose {
    TypeId expected;
    /// A range becomes a list.
    bool wantsList = false;
    /// The expression is a refinement of this declaration.
    DeclId subject;
    /// The expression sees none of the variables of the code around it.
    bool isClosed = false;
};

/// The part of the CompilerDB whose answers come from running JDL, and that answers the questions of that code.
///
/// It knows how to call a typefn, but nothing of what any refinement means. That is in `jade::meta` and `jdl::`.
class Meta {
public:
    explicit Meta(CompilerDB& db) : numbering(db), db_(db) {}

    std::unique_ptr<MetaEvaluator> evaluator;
    Numbering numbering;

    // evaluate.cpp
    /// Declares a *cause*: while this object lives, an error in meta code also points to `range`, as a place that has
    /// led to the error. Without a range, it says that the work in its scope does not follow from the earlier causes.
    class Because {
    public:
        explicit Because(Meta& meta, SourceRange range = {}, std::string text = "") : meta_(meta) {
            meta.causes_.push_back({range, std::move(text)});
        }
        Because(const Because&) = delete;
        Because& operator=(const Because&) = delete;
        ~Because() { meta_.causes_.pop_back(); }

    private:
        Meta& meta_;
    };
    /// Where to report an error at `range`. If that is in the library or absent, the latest cause in the program.
    SourceRange blamedFor(SourceRange range) const;
    /// Adds the causes to a diagnostic as labels. `origin` is its place before `blamedFor` has moved it.
    Diagnostic& withCauses(Diagnostic& diagnostic, SourceRange origin) const;

    /// The entry that `->Meta{...}` adds to a row. Only the evaluator supplies it.
    TypeId metaEntry();
    bool isMetaEntry(TypeId entry) const;
    /// The row of a typefn.
    TypeId row();

    /// Declares and checks a thunk. It sees the compile-time names of the code that is being checked in `scope`.
    DeclId addThunk(NodeId node, DeclId scope, ThunkPurpose purpose);
    /// The type arguments of the code around a thunk, with which the thunk is evaluated.
    TypeList argumentsFor(DeclId thunk);
    /// Whether the code of a thunk has anything to do with this type or row parameter.
    bool mentions(DeclId thunk, DeclId generic);
    /// The checkers that are at work, by their declarations. A thunk finds the names around it through them.
    DenseMap<DeclId, BodyChecker*> checkers;
    /// The thunks that stand for a type in generic code, which is checked before they can be evaluated.
    DenseSet<DeclId> genericTypeThunks;
    /// Evaluates a thunk. Absent after an error.
    ValueId valueOf(const Instance& thunk);
    /// Calls a JDL function, once for the same arguments. Absent after an error, or if an argument is absent.
    ValueId call(const Instance& function, ArrayRef<ValueId> arguments);
    /// Runs the checks that meta code has put off until all records are known.
    void runDeferred();

    /// Meta code is asking a question whose answer depends on this much of the program.
    void noteProgramIsRead(ProgramRead read);
    /// The most that meta code in a declaration has read, for any of its type arguments.
    ProgramRead programReadBy(DeclId decl) const { return readersOfProgram_.lookup(decl); }

    /// Whether a typefn, a refinement, a type or a constant of the program has read `Anything`. What those give is
    /// remembered, and goes into any code without the question being asked again.
    bool declarationsReadAnything = false;
    /// The protocols whose provides meta code has listed.
    DenseSet<DeclId> listedProtocols;

    /// The declarations of the program whose code can have run while compiling, as meta code or for a constant.
    DenseSet<DeclId> evaluated;

    /// Has `runDeferred` call a function with the value of the thunk `argument`.
    void deferCall(const Instance& function, const Instance& argument, SourceRange cause);

    // records.cpp
    /// The meta record of a declaration. Absent after an error.
    ValueId recordOf(DeclId subject);
    /// Whether a type's record has `!Copyable`.
    bool givesUpCopying(DeclId type);
    /// The values in a function's record that wrap it, outermost first.
    SmallVector<ValueId> consumersOf(DeclId function);
    /// Whether a function's record has `cold: true`.
    bool isCold(DeclId function);
    /// What the labels of an `extern def` say about its code. Absent after an error.
    std::optional<Linkage> linkageOf(DeclId function);

    /// The parameter that a function's label `literal` names. Its argument may not be text that the call puts together.
    DeclId literalParameterOf(DeclId function);
    /// The function that the label `precheck` names. It gets the first argument of each call, where that is constant.
    DeclId precheckOf(DeclId function);

    // typefns.cpp
    bool isDescriptor(TypeId type) const;
    /// The type of a declaration's descriptor, such as `StructInfo`. Absent if declarations of its kind have none.
    TypeId descriptorFor(DeclId decl);
    /// The descriptor that the name of a type, protocol or service stands for where `wanted` is expected.
    TypeId descriptorFor(TypeId named, TypeId wanted);
    /// The function that makes a descriptor, from the id of a type if `describesType`, else from that of a declaration.
    DeclId describer(TypeId descriptor);
    bool describesType(TypeId descriptor);
    /// The type that a value of the library's `Type` stands for. Absent if the compiler has given out no such number.
    TypeId describedBy(ValueId descriptor) const;
    /// Lists, as in "structs and enums", the kinds of declaration for whose descriptor type `fits` is true.
    std::string listSubjects(llvm::function_ref<bool(TypeId)> fits);
    /// Runs the typefn of a bound on a type. Nothing after an error.
    std::optional<bool> holds(TypeId predicate, TypeId type);
    /// Runs the code of a Computed type, and gives the type that it stands for. `site` is the declaration in which the
    /// type is written, where that is still known.
    TypeId compute(TypeId computed, DeclId site = {});
    /// Whether values can have this type. They cannot have a row, a protocol or the like.
    bool isTypeOfValues(TypeId type) const;

    // queries.cpp
    /// Answers a question of meta code (questions.h). Absent after an error.
    ValueId answer(ValueId asked);

private:
    friend class Query;
    struct Record {
        ValueId value;
        bool isComplete = false;
        /// The type was used as Copyable while its refinements were still running.
        bool wasTakenAsCopyable = false;
    };
    struct Result {
        ValueId value;
        bool isComplete = false;
    };

    StringRef textLabel(DeclId function, StringRef key);
    ValueId applyTypefn(DeclId typefn, ArrayRef<TypeId> args);
    ValueId argumentFor(TypeId written, TypeId parameter);

    CompilerDB& db_;
    std::vector<Diagnostic::Label> causes_;
    /// The functions that are being evaluated.
    std::vector<DeclId> running_;
    DenseMap<DeclId, ProgramRead> readersOfProgram_;
    std::map<std::pair<Instance, ValueId>, Result> results_;
    DenseMap<NodeId, DeclId> thunksOfDeclarations_;
    std::map<DeclId, Record> records_;
    /// For the thunk of a refinement, the declaration that it refines.
    DenseMap<DeclId, DeclId> subjects_;
    std::deque<std::function<void()>> deferred_;
    /// The enums that meta code has made, by the arguments that it has made them from.
    DenseMap<ValueId, DeclId> madeEnums_;
};

} // namespace jade
