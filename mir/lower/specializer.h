#pragma once

#include "frontend/check/body.h"
#include "mir/lower/checked_types.h"
#include "mir/lower/cycle_types.h"
#include "mir/lower/scoped_builder.h"
#include "mir/lower/targets.h"

namespace jade::mir {

enum class Passing : uint8_t {
    Borrowed,
    Owned,
    /// The callee owns a copy, and the caller holds the value as if it were borrowed. That copy can become a move where
    /// `movesByFlag` says so.
    Copied,
    Inout,
};

inline bool isOwnedByCallee(Passing passing) { return passing == Passing::Owned || passing == Passing::Copied; }

/// The hidden argument for one entry of a row: a handler's record, or the address at which a catch takes its error.
struct Evidence {
    TypeId entry;
    Operand value;
    /// Set if the catch takes this `dyn Error` type, and not the error that `entry` names. The call then converts it.
    TypeId convertedTo;
};
using EvidenceList = SmallVector<Evidence, 2>;

// error_conversions.cpp
/// Adds the local in which a catch receives an error of this type.
Place addErrorSlot(ScopedBuilder& builder, TypeId error);
/// Hands an error to the catch whose evidence is `slot`. The code has to unwind next.
void passToCatch(ScopedBuilder& builder, const Operand& error, const Operand& slot);

/// Hands out a function for each specialisation that is asked for, and lowers them all in turn.
class Specializer {
public:
    enum class Mode : uint8_t {
        Whole,
        /// For meta code: each function is lowered when it is first called, and may not be checked yet.
        Lazy,
        /// Finds what the program needs, and lowers only the functions that this takes. See `survey.cpp`.
        Survey,
    };

    /// What `compiled` has is not lowered again.
    Specializer(CompilerDB& db, Program& program, Mode mode = Mode::Whole, CompiledCode* compiled = nullptr)
        : cycles(db, program), program_(program), db_(db), compiled_(compiled), isLazy_(mode == Mode::Lazy),
          isSurvey_(mode == Mode::Survey), followsAbi_(mode == Mode::Whole && !program.isRelease) {}

    CompilerDB& db() const { return db_; }

    /// The features that lowering has come across.
    Features found;
    /// The types of shared objects that are bound as handlers.
    DenseSet<TypeId> sharedHandlers;
    CycleTypes cycles;

    /// The code that a function is lowered from.
    struct Source {
        Instance instance;
        LambdaId lambda;
    };

    // specializer.cpp
    /// Lowers the functions that have been asked for, and all that they need. If it finds a feature that the program
    /// was not made with, it only surveys the rest.
    void lowerAll();
    /// Lowers a function unless it has no source. False if it, or something that it needs, has an error.
    bool lower(FunctionId function);
    /// After a new provide: generic code is specialised anew when it is next asked for. Its callers so far keep theirs.
    void forgetSpecialisations();
    /// Adds the code that the runtime calls for each new type of object.
    void completeObjects();
    const Source& sourceOf(FunctionId function) const { return sources_.at(function); }
    /// The code in the program that has led to the function that is being lowered.
    SourceRange useInProgram() const;
    void fail() { hasFailed_ = true; }
    /// For a function, a default value or the initialiser of a constant. `use` is the code that asks for it.
    FunctionId functionFor(const Instance& instance, SourceRange use);
    FunctionId lambdaFor(const Instance& instance, LambdaId lambda);
    ConstantId constantFor(const Instance& instance, SourceRange use);
    /// What a protocol's or service's function stands for; any other instance stays as it is.
    Instance resolve(const Instance& instance);
    TypeId signatureOf(const Instance& function) {
        return db_.types.substitute(db_.signatures.typeOf(function.decl), function.args);
    }
    /// How a parameter is passed follows from the signature alone. `function` is absent for a function value.
    Passing passingOf(TypeId signature, size_t parameter, DeclId function);
    Passing passingOf(const Instance& function, size_t parameter);
    StaticId listData(TypeId list, StringRef items = {});

    // targets.cpp
    /// What an expression that `hasTarget` stands for, in a body with these type arguments.
    Target targetOf(const Expr& expr, ArrayRef<TypeId> typeArguments);
    /// Asks for the function, constant or feature that a target needs. `use` is the code that asks.
    void request(Target& target, SourceRange use);

    // externals.cpp
    /// Once all else is lowered: lowers the external functions whose MIR is needed after all.
    void completeExternals();

    // known_values.cpp
    /// The bytes of a compile-time value. All that it points to is immortal.
    StaticId staticFor(ValueId value);
    /// Takes the address of a tuple of arguments, and calls meta code with them. It reports what that throws. Thunks
    /// have no arguments and are many, so those of one type share an entry, which takes the address of the thunk's
    /// code.
    FunctionId metaEntryFor(const Instance& function);

    // handlers.cpp
    /// A record holds the code of each operation, then `held`: the handler, and the records of the services that it
    /// uses. `identity` is what tells the handler from all others; 0 for one that only passes calls on.
    Place makeRecord(ScopedBuilder& builder, TypeId service, ArrayRef<Operand> held, const Operand& identity,
                     llvm::function_ref<FunctionId(DeclId, ObjectTypeId)> codeOf);
    size_t firstOperationField() const {
        return program_.features.hasHandlerIdentities ? rt::HandlerIdentity::Words : 0;
    }
    Operand callOperation(ScopedBuilder& builder, const Instance& operation, ArrayRef<Operand> arguments,
                          ArrayRef<Evidence> evidence);

    // crossing.cpp
    /// A record that serves a service by calling another: outside the current arena or, with a `host`, as a guest of
    /// that context.
    Place proxyFor(ScopedBuilder& builder, const Evidence& outer, std::optional<Operand> host = std::nullopt);
    /// Takes the address of a value, and relocates each pointer in it.
    FunctionId relocatorFor(TypeId type);

    // thunks.cpp
    void addEntry(bool callsMain);
    /// Once the whole program is lowered: keeps the code for cycles only where one can form.
    void settleCycles();
    /// The functions that a `dyn` value's table holds, in its order.
    SmallVector<Instance> dispatchedBy(TypeId dyn, TypeId self);
    StaticId tableFor(TypeId dyn, TypeId self, SourceRange use);
    /// Makes a value of the type `dyn` that holds `inner`.
    Operand makeDyn(ScopedBuilder& builder, const Operand& inner, TypeId dyn, SourceRange use);
    /// The operation of a service, as a function of the handler's record.
    FunctionId operationFor(const Instance& operation, ObjectTypeId record, SourceRange use);
    /// Calls a method with `inout self` on the address that it is given.
    FunctionId exitFor(const Instance& method, SourceRange use);
    /// Calls a function with these arguments, and with those of the evidence that it needs. Gives its result.
    Operand call(ScopedBuilder& builder, Target callee, SmallVector<Operand> arguments, ArrayRef<Evidence> evidence,
                 SourceRange use);
    /// The same for a call that no expression names. A protocol's method must have been resolved.
    Operand call(ScopedBuilder& builder, const Instance& callee, SmallVector<Operand> arguments,
                 ArrayRef<Evidence> evidence, SourceRange use) {
        return call(builder, targetOfResolved(callee), std::move(arguments), evidence, use);
    }
    /// What a task runs: it calls the function in the object that it is given, with the evidence that is there too.
    FunctionId jobFor(ObjectTypeId job);
    Operand callValue(ScopedBuilder& builder, Place closure, ArrayRef<Operand> arguments, ArrayRef<Evidence> evidence);
    /// Of the evidence for a protocol's or service's function, that which its implementation takes, in its order.
    EvidenceList forImplementation(const Instance& requirement, ArrayRef<Evidence> evidence);
    /// Adds a parameter to the builder's function, and gives the place of the parameter's value.
    Place addParameter(ScopedBuilder& builder, TypeId signature, size_t position, DeclId function);
    /// Completes and emits a call whose other operands are set.
    Operand finishCall(ScopedBuilder& builder, Instruction call, TypeId signature, ArrayRef<Evidence> evidence);

private:
    /// How a specialisation came to be needed.
    struct Origin {
        DeclId decl;
        SourceRange use;
        FunctionId caller;
    };

    FunctionId addFunction(std::string name, SourceRange range, TypeId result = Types::Unit);
    /// Adds a function that serves the function or type of the name `owner`.
    FunctionId addHelper(StringRef owner, StringRef purpose, SourceRange range = {}, TypeId result = Types::Unit);
    /// Tells the passes and the back ends what they need to know about the declaration that a function comes from.
    void setDeclaration(FunctionId function, DeclId decl);
    /// Gives a new function its source. It is lowered later, unless it turns out to be external.
    void schedule(FunctionId function, Source source);
    /// In a debug build, names a function without source after its kind and the key under which it is kept.
    void nameThunk(FunctionId function, StringRef kind, const Instance& key);
    std::optional<Summary> findCompiled(const StableName& name);
    /// Gives whether the external functions so far call any that are not yet known.
    bool addCalleesOfExternals();
    void lowerExternal(FunctionId function);
    void lowerCodeOfConstant(ConstantId constant, DenseSet<std::pair<unsigned, uint32_t>>& seen);
    void lowerCalleesOfAction(FunctionId action, DenseSet<FunctionId>& seen);
    FunctionId& functionSlot(const Instance& instance, LambdaId lambda);
    void reportEndless(const Instance& instance, SourceRange use);
    bool hasFailed() const { return hasFailed_ || db_.diagnostics.errorCount() > errorsBefore_; }
    /// Null after an error.
    const Body* soundBodyOf(const Instance& instance);
    bool isSound(const Body& body, const Instance& instance);
    bool staysDistinct(const Swap& swap, const Instance& instance);
    bool isWellFormed(TypeId type);
    /// Reports a type that is past a limit.
    bool isWithinLimits(TypeId type, SourceRange use);
    void store(Static& data, size_t offset, ValueId id);
    Operand objectFor(ValueId id, ObjectTypeId type);
    FunctionId addProxy(const Instance& operation, ObjectTypeId record, bool isVisit);
    void fillObjectCode(ObjectTypeId id);
    void addLinks(ObjectTypeId id);
    FunctionId addPartsGlue(ObjectTypeId id, Op op);
    FunctionId addCloseGlue(TypeId type);

    /// Where a function is in the table of the `dyn` type that it is called on, if it is.
    std::optional<size_t> dispatchSlot(const Instance& function);
    /// A function that takes an object and the parameters of `requirement`, and calls the method that serves it.
    FunctionId addThunk(const Instance& requirement, const Fields& object, size_t selfField, SourceRange use);

    // error_conversions.cpp
    /// Requests the tables for the errors that a call of this method through its protocol converts.
    void requestErrorTables(const Instance& method, SourceRange use);
    /// After a call: converts the error that it may have left in one of these slots, and throws it to that slot's
    /// catch.
    void convertThrown(ScopedBuilder& builder, ArrayRef<std::pair<Place, Evidence>> caught);

    // targets.cpp
    Target targetOfEvaluation(const Instance& definition, bool namesSiblings);
    Target targetOfCall(const Instance& named);
    Target targetOfResolved(Instance callee);

    // survey.cpp
    /// The expressions of a body that are looked at for each of its specialisations.
    struct Digest {
        std::vector<const Expr*> firstOfEachType;
        /// The body needs no code but that of its targets. Only then is `withTargets` complete.
        bool isSimple = false;
        std::vector<const Expr*> withTargets;
    };
    const Digest& digestOf(const Body& body);
    /// What a survey does in place of lowering a simple body.
    void requestTargets(const Body& body, const Instance& instance);

    Program& program_;
    CompilerDB& db_;
    CompiledCode* compiled_;
    bool isLazy_;
    bool isSurvey_;
    /// This is a debug build, whose code must be the same in every program.
    bool followsAbi_;
    /// False while a simple body is lowered, except during the request for one of its targets.
    bool mayRequestCode_ = true;
    bool hasFailed_ = false;
    size_t errorsBefore_ = 0;
    std::unordered_map<FunctionId, Source> sources_;
    std::vector<FunctionId> unlowered_;

    InstanceMap<bool> soundInstances_;
    DenseMap<TypeId, bool> wellFormed_;
    std::unordered_map<const Body*, Digest> digests_;
    DenseMap<ValueId, StaticId> values_, objects_;
    DenseMap<TypeId, FunctionId> relocators_;
    std::map<Instance, FunctionId> metaEntries_;
    FunctionId current_;
    /// By LambdaId.
    InstanceMap<SmallVector<FunctionId, 2>> functions_;
    InstanceMap<FunctionId> thunks_;
    std::map<Instance, ConstantId> constants_;
    DenseMap<FunctionId, Origin> origins_;
    DenseMap<DeclId, size_t> specialisationCounts_;
    DenseMap<std::pair<TypeId, StringRef>, StaticId> lists_;
    DenseMap<std::pair<TypeId, TypeId>, StaticId> tables_;
    DenseMap<TypeId, FunctionId> closers_;
};

} // namespace jade::mir
