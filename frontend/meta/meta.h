#pragma once

#include "frontend/db/decl.h"
#include "frontend/db/values.h"
#include "frontend/diagnostics/diagnostics.h"
#include "frontend/meta/numbering.h"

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

/// What a thunk is to make of its expression.
struct ThunkPurpose {
    TypeId expected;
    /// A range becomes a list.
    bool wantsList = false;
    /// The expression is a refinement of this declaration.
    DeclId subject;
    /// It sees none of the names around it.
    bool isClosed = false;
};

/// Where the code of an `extern def` is, and how it is called.
struct Linkage {
    static constexpr uint64_t AllFixed = UINT64_MAX;

    struct Library {
        StringRef name;
        /// What to install for it. May be empty.
        StringRef package;
    };

    SmallVector<Library, 1> libraries;
    StringRef symbol;
    /// For a variadic function, those before its `...`.
    uint64_t fixedParameters = AllFixed;
    bool isBlocking = false;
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
    /// While it lives, diagnostics name this place among those that led to them. Without one, what is reported
    /// does not follow from the earlier causes.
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
    /// For a place in the library, or none, the latest cause that is in the program.
    SourceRange blamedFor(SourceRange range) const;
    Diagnostic& withCauses(Diagnostic& diagnostic, SourceRange origin) const;

    /// The entry that `->Meta{...}` adds to a row. Only the evaluator supplies it.
    TypeId metaEntry();
    bool isMetaEntry(TypeId entry) const;
    /// The row of a typefn.
    TypeId row();

    /// Declares and checks a thunk. It sees the compile-time names of the code that is being checked in `scope`.
    DeclId addThunk(NodeId node, DeclId scope, ThunkPurpose purpose);
    /// The type arguments of that code.
    TypeList argumentsFor(DeclId thunk);
    /// Whether the code of a thunk has anything to do with this type or row parameter.
    bool mentions(DeclId thunk, DeclId generic);
    DenseMap<DeclId, BodyChecker*> checkers;
    /// The thunks that stand for a type in generic code, which is checked before they can be evaluated.
    DenseSet<DeclId> genericTypeThunks;
    /// Each of these is absent after an error.
    ValueId valueOf(const Instance& thunk);
    ValueId call(const Instance& function, ArrayRef<ValueId> arguments);
    /// Runs the checks that meta code has put off until all records are known.
    void runDeferred();

    /// Meta code is asking a question whose answer can change with any declaration of the program.
    void noteProgramIsRead();
    /// Whether meta code in a declaration has asked such a question, for any of its type arguments.
    bool readsProgram(DeclId decl) const { return readersOfProgram_.contains(decl); }

    /// The declarations of the program whose code can have run while compiling, as meta code or for a constant.
    DenseSet<DeclId> evaluated;

    /// Has a function called then, with the value of a thunk.
    void deferCall(const Instance& function, const Instance& argument, SourceRange cause);

    // records.cpp
    ValueId recordOf(DeclId subject);
    bool givesUpCopying(DeclId type);
    /// The values in a function's record that wrap it, outermost first.
    SmallVector<ValueId> consumersOf(DeclId function);
    /// Whether its record has `cold: true`.
    bool isCold(DeclId function);
    /// Absent after an error.
    std::optional<Linkage> linkageOf(DeclId function);

    /// The parameter that its label `literal` names: one for which no text may be put together in the call.
    DeclId literalParameterOf(DeclId function);
    /// The function that is to see the first argument of each call of this one, where that is constant.
    DeclId precheckOf(DeclId function);

    // typefns.cpp
    bool isDescriptor(TypeId type) const;
    /// The descriptor that a declaration has, if it is a subject.
    TypeId descriptorFor(DeclId decl);
    /// The descriptor that the name of a type, protocol or service stands for where `wanted` is expected.
    TypeId descriptorFor(TypeId named, TypeId wanted);
    /// The function that makes a descriptor, from the id of a type if `describesType`, else from that of a declaration.
    DeclId describer(TypeId descriptor);
    bool describesType(TypeId descriptor);
    /// The type that a value of the library's `Type` stands for. Absent if the compiler has given out no such number.
    TypeId describedBy(ValueId descriptor) const;
    /// "structs", "functions" and so on: those of whose descriptors `fits` holds.
    std::string listSubjects(llvm::function_ref<bool(TypeId)> fits);
    std::optional<bool> holds(TypeId predicate, TypeId type);
    /// `site` is the declaration in which the type is written, where that is still known.
    TypeId compute(TypeId computed, DeclId site = {});
    /// Not a row, a protocol or the like.
    bool isTypeOfValues(TypeId type) const;

    // queries.cpp
    /// Takes a tuple of a topic and a question.
    ValueId answer(ValueId asked);

private:
    friend class Query;
    struct Record {
        ValueId value;
        bool isComplete = false;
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
    DenseSet<DeclId> readersOfProgram_;
    std::map<std::pair<Instance, ValueId>, Result> results_;
    DenseMap<NodeId, DeclId> thunksOfDeclarations_;
    std::map<DeclId, Record> records_;
    /// For the thunk of a refinement.
    DenseMap<DeclId, DeclId> subjects_;
    std::deque<std::function<void()>> deferred_;
    DenseMap<ValueId, DeclId> madeEnums_;
};

} // namespace jade
