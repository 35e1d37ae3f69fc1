#pragma once

#include "frontend/check/body.h"
#include "frontend/check/checks.h"
#include "frontend/db/solver.h"

namespace jade {

/// Checks one body.
///
/// An *expected* type flows inward. It may be absent, and where it is present the expression will have to fit it.
/// `check` takes it as a help, `checkAs` also enforces it. Unknown types are settled at the end of each statement.
class BodyChecker {
public:
    /// A `specialisation` holds the real type arguments of a template. check_template.cpp says who sees them.
    BodyChecker(CompilerDB& db, DeclId decl, Body& body, TypeList specialisation = {})
        : db_(db), types_(db.types), decl_(decl), body_(body), solver_(db, decl) {
        solver_.realArguments = std::move(specialisation);
    }

    void run();
    /// `outer` is checking the code that the thunk stands in, if any.
    void runThunk(ThunkPurpose purpose, BodyChecker* outer);
    /// Checks the code of a slot that has no written type, only to learn that type.
    TypeId runSlotInference();
    /// The type arguments that meta code sees.
    TypeList typeArguments() {
        return solver_.realArguments.empty() ? db_.signatures.ownArguments(decl_) : solver_.realArguments;
    }

private:
    using Unknown = Solver::Unknown;
    using ExprList = SmallVector<ExprId, 4>;

    /// Something around the current code that can serve entries of a row.
    struct Supplier {
        SmallVector<Need> supplies;
        /// Set where a function begins. The search for an entry ends here.
        LambdaId lambda;
        /// Each entry whose unknowns a need has settled, as it was before, and that need.
        SmallVector<std::pair<TypeId, TypeId>, 0> inferred;
    };
    struct Loop {
        bool hasBreak = false;
    };
    /// The statements before and after one in its block. Either may be absent.
    struct Neighbours {
        NodeId previous, next;
    };
    /// An argument: its syntax, or code that is already checked.
    struct Argument {
        NodeId node;
        ExprId checked;
        /// A method's receiver needs no `&`.
        bool isImplicit = false;
    };
    using Arguments = SmallVector<Argument, 4>;
    /// What a name, path or `name[...]` stands for if it is no value: a type, or a declaration.
    struct Entity {
        DeclId decl;
        TypeId type;
        ArrayRef<NodeId> typeArguments;
    };
    /// Forgets the variables that are declared during its life.
    class NameScope {
    public:
        explicit NameScope(BodyChecker& checker) : checker_(checker), depth_(checker.shadowed_.size()) {}
        NameScope(const NameScope&) = delete;
        NameScope& operator=(const NameScope&) = delete;
        ~NameScope();

    private:
        BodyChecker& checker_;
        size_t depth_;
    };

    // check_body.cpp
    void checkBody(llvm::function_ref<TypeId()> type, llvm::function_ref<ExprId(Lambda&)> code);
    ExprId checkDefinition(TypeId result);
    void copyUnchangedScopes();
    void warnOfUnusedVariables();
    ExprId checkEntry();
    void settleRowOfMain();
    ExprId add(ExprKind kind, TypeId type, SourceRange range, ArrayRef<ExprId> operands = {});
    ExprId error(SourceRange range) { return add(ExprKind::Error, Types::Error, range); }
    ExprId unit(SourceRange range) { return add(ExprKind::Aggregate, Types::Unit, range); }
    ExprId block(ArrayRef<ExprId> items, bool hasValue, SourceRange range);
    ExprId sequence(ArrayRef<ExprId> steps, SourceRange range);
    TypeId typeOf(ExprId expr) const { return solver_.shallow(body_[expr].type); }
    /// The outermost constructor of a type; in a template, that of the real type.
    const Type& shape(TypeId type) { return db_[solver_.exposed(type)]; }
    TypeId resolveType(NodeId node) { return db_.typeResolver.resolveType(node, decl_); }
    SourceRange rangeOf(NodeId node) const { return db_[node].range; }
    std::string quoted(SourceRange range) const;

    // check_unknowns.cpp
    TypeId fresh(SourceRange origin) { return solver_.fresh(Unknown::Any, origin); }
    /// A type whose outermost constructor must be known by now.
    TypeId known(TypeId type, SourceRange range);
    void oblige(const Obligation& obligation);
    bool solveObligations();
    /// Runs the check of one statement, and settles the unknowns that it made.
    ExprId statement(llvm::function_ref<ExprId()> check);
    void settle(size_t firstVariable, ExprId checked);
    void reportUnsettled(TypeId variable, ExprId statement);
    void finish();
    void finishNumber(Expr& number);

    // check_template.cpp
    /// Like `known`, for a value whose type has to be taken apart: a type parameter gives way to its real type.
    TypeId reveal(ExprId value, SourceRange range);
    /// Each of these does so only if the opaque type lacks what is asked of it.
    TypeId revealForMember(ExprId value, StringRef name, SourceRange range);
    TypeId revealForOperator(ExprId value, Tok op);
    TypeId revealForLoop(ExprId value, SourceRange range);
    TypeId revealUnless(ExprId value, llvm::function_ref<bool(TypeId)> suffices);
    /// The type, opaque or real, in which to look for a member.
    TypeId ownerOfMember(TypeId type, StringRef name);
    /// Runs the passes over the finished tree.
    void checkFinishedTree(bool isTyped);
    void writeRealTypes();

    // check_expression.cpp
    ExprId check(NodeId node, TypeId expected = {});
    ExprId checkAs(NodeId node, TypeId expected) { return coerce(check(node, expected), expected); }
    ExprId coerce(ExprId value, TypeId expected);
    Diagnostic& reportMismatch(SourceRange range, TypeId expected, TypeId found);
    ExprId checkLiteral(NodeId node, bool isNegated, SourceRange range);
    ExprId number(TypeId type, uint64_t bits, SourceRange range);
    ExprId text(StringRef value, SourceRange range);
    ExprId checkInterpolation(NodeId node);
    ExprId checkTuple(NodeId node, TypeId expected);
    ExprId checkList(NodeId node, TypeId expected);
    ExprId checkRecord(NodeId node, TypeId expected);
    ExprId checkStructLiteral(NodeId node, TypeId expected);
    bool mayConstruct(DeclId type, SourceRange range);

    // check_name.cpp
    VariableId declare(StringRef name, TypeId type, SourceRange range, VariableKind kind);
    VariableId hidden(TypeId type, SourceRange range, VariableKind kind = VariableKind::Val) {
        return declare("", type, range, kind);
    }
    ExprId use(VariableId variable, SourceRange range);
    /// Absent for anything that is evaluated, such as a variable.
    std::optional<Entity> entityOf(NodeId node, TypeId expected = {});
    DeclId expectedVariant(StringRef name, TypeId expected);
    /// Whether a name can only mean a variant of some expected type.
    bool isBareVariant(StringRef name);
    TypeId typeNamedBy(const Entity& entity, SourceRange range);
    Instance instantiate(Instance partial, ArrayRef<NodeId> typeArguments, SourceRange range);
    ExprId checkName(NodeId node, TypeId expected);
    ExprId valueOf(Instance instance, SourceRange range, TypeId expected);

    // check_member.cpp
    ExprId checkMember(NodeId node, TypeId expected);
    ExprId checkField(ExprId base, NodeId name, SourceRange range);
    std::optional<Instance> findMember(TypeId type, StringRef name, SourceRange range);
    void reportAmbiguousMember(TypeId type, ArrayRef<Solver::Member> found, SourceRange range);
    /// False if no import would give the type this member.
    bool reportUnimportedMember(TypeId type, StringRef name, StringRef noun, SourceRange range);
    std::optional<Instance> staticMember(const Entity& owner, NodeId name, SourceRange range);
    void requireVisible(DeclId member, SourceRange range);
    void reportUnknownMember(TypeId type, NodeId name, StringRef noun);

    // check_call.cpp
    ExprId checkCall(NodeId node, TypeId expected);
    ExprId checkMethodCall(NodeId node, NodeId member, ArrayRef<NodeId> typeArguments, TypeId expected);
    ExprId call(const Instance& callee, Arguments arguments, SourceRange range, TypeId expected = {});
    ExprId callValue(ExprId function, Arguments arguments, SourceRange range);
    ExprId callProtocol(DeclId protocol, StringRef name, ExprId receiver, Arguments rest, SourceRange range);
    ExprId abandon(ArrayRef<Argument> arguments, SourceRange range);
    static Arguments written(ArrayRef<NodeId> nodes);
    /// Gives `call` its operands and slots.
    void fillArguments(Expr& call, const Instance& callee, ArrayRef<TypeId> parameters, Arguments arguments);
    bool infersFromRow(TypeId parameter);
    void learnFromAnnotations(NodeId lambda, TypeId parameter);
    bool assignSlots(Expr& call, DeclId callee, size_t count, Arguments& arguments);
    ExprId checkArgument(Argument argument, TypeId parameter);
    /// For a function with the label `literal`.
    void obligeReceiver(const Obligation& obligation, ArrayRef<TypeId> parameters, Arguments& arguments);
    void refuseInterpolation(const Expr& call, ArrayRef<Argument> arguments);
    ExprId finishCall(Expr call, ArrayRef<TypeId> parameters);

    // check_operator.cpp
    ExprId checkUnary(NodeId node, TypeId expected);
    ExprId checkBinary(NodeId node, TypeId expected);
    ExprId applyOperator(Tok op, ExprId left, Argument right, SourceRange range);
    ExprId applyToScalars(Tok op, ExprId left, ExprId right, SourceRange range);
    bool isBuiltIn(Tok op, TypeId type);
    bool isNumber(TypeId type, DeclId family = {});
    DeclId protocolFor(Tok op) const;
    ExprId checkCast(NodeId node);

    // check_place.cpp
    ExprId checkBracket(NodeId node, TypeId expected);
    ExprId subscript(ExprId base, StringRef accessor, StringRef label, Arguments keys, SourceRange range);
    Arguments keysOf(ExprId subscript);
    /// Checks that a place may be changed, and gives the expression through which that happens.
    ExprId makeMutable(ExprId place, SourceRange whole);
    void markChanged(ExprId variable, SourceRange whole);
    void explainReadOnlyParameter(Diagnostic& error, const Variable& parameter, ExprId variable, SourceRange whole);
    bool mayOverlap(ExprId a, ExprId b);
    ExprId checkAssignment(NodeId node);
    ExprId assign(ExprId place, Tok op, Argument value, SourceRange range);
    /// Adds steps that compute the indices of a place, and has the place use their results.
    void evaluateIndices(ExprId place, ExprList& steps);
    ExprId assignParts(NodeId places, Argument value, SourceRange range);

    // check_control.cpp
    ExprId checkBlock(NodeId node, TypeId expected);
    /// One of several ways to compute a value of type `result`.
    ExprId checkBranch(NodeId node, TypeId result);
    /// The type of a choice among branches.
    TypeId joinedType(TypeId result, ArrayRef<ExprId> branches);
    TypeId resultVariable(TypeId expected, SourceRange range);
    ExprId checkBinding(NodeId node);
    ExprId bind(VariableId variable, ExprId value);
    ExprId checkCondition(NodeId node);
    ExprId checkIf(NodeId node, TypeId expected);
    ExprId checkLoopBody(NodeId node, Loop& loop);
    ExprId checkWhile(NodeId node);
    ExprId checkFor(NodeId node);
    ExprId checkIteration(NodeId node, ExprId subject);
    ExprId checkMatch(NodeId node, TypeId expected);
    ExprId checkJump(NodeId node);
    ExprId returning(ExprId value, SourceRange range);
    ExprId checkPropagate(NodeId node);
    ExprId withPattern(ExprKind kind, TypeId type, SourceRange range, ArrayRef<ExprId> operands, PatternId pattern);
    TypeId currentResult() const { return db_[body_[lambda_].type].result(); }

    // check_discard.cpp
    /// Checks code whose value is not used.
    ExprId checkDiscarded(NodeId node, Neighbours around = {});
    bool couldBeContinuedBy(NodeId next, NodeId node, TypeId type);
    void reportUnusedValue(NodeId node, TypeId type, Neighbours around);
    void refuseStrandedMinus(NodeId previous, NodeId node);

    // check_effect.cpp
    SupplyId supply(TypeId entry);
    Need require(TypeId entry, SourceRange range);
    /// Absent unless something in the current function opaquely serves the entry.
    std::optional<Need> findSupply(TypeId entry, SourceRange range);
    std::optional<Need> findRealSupply(TypeId entry);
    /// The innermost supplier that is a function.
    Supplier& currentFunction();
    /// The error type that has a variant of this name, if a `throw` can mean one.
    TypeId errorWithVariant(StringRef name, SourceRange range);
    SmallVector<Need, 0> requireRow(TypeId declared, ArrayRef<TypeId> args, SourceRange range);
    void reportMissingEntry(TypeId entry, SourceRange range);
    ExprId checkThrow(NodeId node);
    ExprId checkTry(NodeId node, TypeId expected);
    ExprId checkWith(ArrayRef<NodeId> bindings, NodeId body, SourceRange range, TypeId result);
    /// The services that a handler's methods use.
    TypeList servicesUsedBy(ExprId handler, TypeId service);
    ExprId checkArenaBlock(NodeId role, SourceRange range, llvm::function_ref<ExprId()> body);
    ExprId handle(TypeId service, ExprId handler, SourceRange range, llvm::function_ref<ExprId()> body);

    // check_lambda.cpp
    ExprId checkLambda(NodeId node, TypeId expected);
    /// Enters a function of this type, and has `code` make its body from its parameters.
    LambdaId defineFunction(TypeId type, SourceRange range, llvm::function_ref<ExprId(Lambda&)> code);
    ExprId closureOf(LambdaId lambda);
    /// A lambda that only hands its parameters to a call.
    ExprId forwarder(TypeId type, SourceRange range, llvm::function_ref<ExprId(Arguments)> call);
    ExprId functionValue(const Instance& function, SourceRange range, TypeId expected);
    ExprId widen(ExprId function, TypeId expected);
    /// For a function value that goes to or comes from generic code, whose own type for it is `declared`.
    ExprId reorder(ExprId function, TypeId declared, ArrayRef<TypeId> args, bool goesIn);

    // check_meta.cpp
    ExprId checkMeta(NodeId node, TypeId expected);
    /// Has an expression evaluated while compiling.
    ExprId compileTime(NodeId node, ThunkPurpose purpose);
    /// The same, where the checker needs the value. Absent after an error.
    ValueId valueNow(NodeId node, ThunkPurpose purpose);
    ExprId knownValue(ValueId value, SourceRange range);
    bool isKnown(ExprId expr) const;
    /// Whether the type arguments are still open, so that only a later check can go on.
    bool isGeneric() const { return solver_.realArguments.empty() && db_.decls.hasTypeParameters(decl_); }
    ExprId postpone(NodeId node);
    /// Counts the names in code that is not checked as used.
    void skip(NodeId node);
    ExprId checkMetaIf(NodeId node, TypeId expected);
    ExprId checkMetaFor(NodeId node, TypeId expected);
    void bindKnown(NodeId pattern, ValueId value);

    // check_reflection.cpp
    /// What a descriptor after `.[` points to, in a value of some type.
    struct Part {
        unsigned variant = 0;
        std::optional<unsigned> field;
    };
    std::optional<Part> partOf(TypeId type, NodeId descriptor);
    /// Absent if the base of a `.[...]` is a value.
    TypeId typeBefore(NodeId member);
    /// Whether code may build the type that a name stands for here, and call its static members.
    bool mayUse(const Entity& written, TypeId type, SourceRange range);
    ExprId checkMetaMember(NodeId node);
    ExprId checkConstruction(TypeId written, NodeId descriptor, NodeId fields, SourceRange range);
    /// Absent unless the node names something that stands for its descriptor.
    ExprId checkDescriptor(NodeId node, TypeId expected);
    ExprId describeMember(DeclId member, TypeId wanted, NodeId node);
    DeclId memberOf(TypeId type, StringRef name);
    ExprId describe(TypeId descriptor, int64_t id, SourceRange range);
    ExprId describeType(TypeId type, TypeId wanted, SourceRange range);

    // check_refinement.cpp
    ExprId checkMetaRecord(NodeId node);
    ExprId checkRefinement(NodeId node);
    bool fitsSubject(DeclId typefn, TypeId descriptor);
    /// Absent unless the argument is a bare expression over the named inputs of its parameter's function type.
    ExprId checkBareFunction(NodeId node, DeclId parameter, TypeId type);
    ExprId checkWrapper(ArrayRef<ValueId> consumers, const Lambda& function);
    ExprId callUnwrapped(VariableId arguments, ArrayRef<VariableId> parameters);

    // check_extern.cpp
    ExprId checkExternCall(const Lambda& function);

    // check_input.cpp
    /// Whether the current code is a statement at a prompt, and in no lambda.
    bool isAtPrompt() const;
    void declareKeptVariables();
    ExprId checkInput();
    ExprId checkShown(NodeId node);
    /// Calls a function of the library with a value and the name of its type.
    ExprId present(LibraryItem function, ExprId value);
    void keep(VariableId variable, ExprList& statements);
    ExprId constantFor(KeptId id, SourceRange range);

    // check_blueprint.cpp
    /// The default of a blueprint's field, or what a profile makes of it.
    void runBlueprintPart();
    ExprId checkBlueprintLiteral(TypeId type, ArrayRef<NodeId> fields, SourceRange range);
    ExprId defaultOf(DeclId field, TypeId owner, llvm::function_ref<ExprId(DeclId)> sibling, SourceRange range);
    ExprId evaluate(DeclId decl, TypeId owner, ArrayRef<ExprId> operands, SourceRange range);
    ExprId checkFieldValue(DeclId field, TypeId owner, NodeId node);
    ExprId checkSlotCode(NodeId node, TypeId signature, Lambda& function);
    ExprId checkProfile(ExprId base, NodeId profile, SourceRange range);
    /// Adds the steps for `target.path = value`.
    void applySetting(VariableId target, ArrayRef<NodeId> path, NodeId value, ExprList& steps);
    bool mayBeSet(DeclId field, bool isLast, NodeId name);
    ExprId fieldAt(ExprId base, size_t index, SourceRange range);
    /// Absent unless this is a running blueprint that has such a field.
    ExprId checkRunningMember(ExprId instance, StringRef name, SourceRange range);
    bool isConstant(ExprId id);
    void notePrecheck(ExprId call, NodeId first);

    // check_mentions.cpp
    Mention mentionOf(VariableId variable, SourceRange range) const;
    /// Says what the names in code that is not checked most likely mean.
    void guessMentions(NodeId node);
    /// Does nothing unless the name is the cursor.
    void offerNames(NodeId name, TypeId expected);
    void offerMembers(TypeId type, ArrayRef<StringRef> names);
    void offerRefinements();

    // check_pattern.cpp
    PatternId checkPattern(NodeId node, TypeId type, VariableKind kind);
    PatternId checkSubpattern(NodeId node, TypeId type);
    PatternId checkBindingPattern(NodeId node, TypeId type);
    PatternId checkAlternatives(NodeId node, TypeId type);
    PatternId checkConstructorPattern(NodeId node, TypeId type);
    PatternId checkFieldPatterns(NodeId node, DeclId owner, Pattern pattern, ArrayRef<NodeId> parts);
    PatternId checkEqualityPattern(ExprId value, TypeId type);
    PatternId failPattern(NodeId node);
    PatternId bindingPattern(VariableId variable);
    PatternId variantPattern(TypeId type, uint32_t index, ArrayRef<PatternId> parts, SourceRange range);

    CompilerDB& db_;
    Types& types_;
    DeclId decl_;
    Body& body_;
    Solver solver_;
    /// It runs only while compiling, so the names of types stand for their descriptors.
    bool isMeta_ = false;
    /// For a refinement: what it refines, and its typefn.
    DeclId subject_, typefn_;
    /// The variables that stand for a compile-time value. An error stands for one that only the running program has.
    DenseMap<VariableId, Expr> knowns_;
    /// In a declaration at a prompt: the names of the variables of earlier inputs.
    DenseMap<VariableId, KeptId> keptConstants_;
    bool hasMetaControl_ = false;
    size_t metaRounds_ = 0;
    std::vector<ArenaBlock> arenas_;
    /// In a slot: the names of its siblings, each with the variable of the running instance.
    DenseMap<VariableId, VariableId> siblings_;
    /// The `val`s that hold a constant blueprint, and its syntax.
    DenseMap<VariableId, NodeId> constants_;
    /// The parameters and variables that are declared with a type.
    DenseMap<VariableId, WrittenType> writtenTypes_;
    /// Calls with a constant first argument, and the thunk for that.
    std::vector<std::pair<ExprId, DeclId>> prechecks_;
    /// The blueprints whose fields are being given their defaults.
    SmallVector<TypeId> constructing_;

    llvm::StringMap<VariableId> variables_;
    std::vector<std::pair<StringRef, VariableId>> shadowed_;
    std::vector<Obligation> obligations_;
    /// The unknowns of the statements that are being checked, and how many unknowns have been looked at for that.
    std::vector<size_t> openVariables_;
    size_t seenVariables_ = 0;
    std::vector<Supplier> suppliers_;
    LambdaId lambda_;
    Loop* loop_ = nullptr;
    /// For an entry that a lambda passed on, the code inside it that needed it.
    DenseMap<TypeId, SourceRange> entryOrigins_;

    /// While a pattern is checked: the kind of its variables, those so far, and those of an earlier alternative.
    VariableKind patternKind_ = VariableKind::Val;
    SmallVector<VariableId> patternVariables_;
    SmallVector<VariableId> alternativeVariables_;
};

} // namespace jade
