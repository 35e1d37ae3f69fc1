#pragma once

#include "mir/lower/specializer.h"

namespace jade::mir {

/// Lowers one function or lambda, for one choice of its type arguments.
///
/// An expression is wanted in one of three ways. A *value* is owned by whoever asked. A *view* is borrowed, and
/// valid until more code runs. A *held* operand is a view that stays valid while given code runs: a plain view where
/// that code cannot change it, else a temporary copy.
///
/// Any code of the program can change a *shared variable*: a `var` field of a shared object, or a captured `var`. So
/// what is read through one has to be copied, or the variable locked, before such code runs. `verify_borrows.cpp`
/// proves that.
class BodyLowering : ScopedBuilder {
public:
    BodyLowering(Specializer& specializer, Program& program, FunctionId function, const Body& body,
                 const Instance& instance)
        : ScopedBuilder(program, function), specializer_(specializer), db_(specializer.db()), body_(body),
          instance_(instance) {}

    void run(LambdaId id);

private:
    /// Code that runs while an operand is held.
    struct During {
        SourceRange source;
        bool runsCode = true;
    };
    struct Slot {
        Place place;
        /// For a captured `var`, the pointer to its cell.
        Place cell;
    };
    /// One access to a shared variable.
    struct SharedVar {
        Place value;
        /// The byte that is set while the variable is passed `inout`.
        Place lock;
        /// Variables with different keys are never the same one.
        uint32_t key = 0;
        rt::Trap trap = rt::Trap::None;

        Instruction instruction(Op op) const {
            return {.op = op,
                    .operands = {Operand::read(lock)},
                    .index = key,
                    .trap = op == Op::CheckLock ? trap : rt::Trap::None};
        }
    };
    struct Loop {
        Mark mark = 0;
        BlockId next;
        BlockId done;
        /// The next loop outwards, or null.
        const Loop* outer = nullptr;
    };
    /// What a pattern is matched against.
    struct Subject {
        Place place;
        /// It may change or go away while the pattern's variables live, so they need copies.
        bool isFleeting = false;
        /// It is a temporary, whose parts the variables can take.
        bool isOwned = false;
        /// It is a part of `&place`, which only the pattern's variables can reach and change.
        bool isLent = false;
    };
    using Bindings = SmallVector<std::pair<VariableId, Subject>>;
    /// The patterns and guards that one subject is tried against.
    struct Tests {
        SmallVector<PatternId> patterns;
        SmallVector<ExprId> guards;
    };
    /// A subject, with the copies that keep it as it is while its tests run code.
    struct Pinned {
        Subject subject;
        /// The topmost cleanups drop these. They are let go once a pattern has matched.
        SmallVector<Place> copies;
    };
    /// A field that patterns look at, and that is a shared variable or leads to one.
    struct WatchedField {
        unsigned variant = 0;
        /// For a list, this is the offset of an item, as `ListPattern::offsetOf` gives it.
        int64_t field = 0;
        bool isItem = false;
        /// For a shared variable: the local that gets a copy of it.
        Place copy;
        std::vector<WatchedField> inner;
    };

    // lower_function.cpp
    TypeId concrete(TypeId type);
    TypeId typeOf(ExprId expr);
    Instance concrete(const Instance& instance) {
        return {instance.decl, db_.types.substituteAll(instance.args, instance_.args)};
    }
    void addEvidenceParameters(const Lambda& lambda);
    EvidenceList evidenceFor(ArrayRef<Need> needs);
    const Fields& cellOf(TypeId type) { return layouts[layouts.boxObject("captured variable", type, true)].fields; }
    /// The variable in the cell that a place points to.
    Slot slotInCell(Place cell, TypeId type);
    const Fields& capturesOf(const Lambda& lambda);
    Operand lowerLambda(const LambdaExpr& closure, TypeId type);
    /// Gives a local function the names of its group. `captures` is its own closure's, which all of them can use.
    void nameNeighbours(const Lambda& lambda, const Operand& captures);
    /// Makes a variable the owner of a value.
    void define(VariableId variable, const Operand& value, Life life = Life::Scope);
    void name(VariableId variable, Slot slot);
    Slot slotOf(VariableId variable) const;
    /// The fixed address of a variable that lives on between the inputs of the REPL.
    Place homeOf(VariableId variable);
    void nameKept(VariableId variable);

    // lower_value.cpp
    Operand value(ExprId id);
    Operand valueOf(ExprId id);
    void evaluateInto(Place result, ExprId id);
    /// An operand that the caller may store. If it has no count to own, it is only held during the given code.
    Operand owned(ExprId id, During during);
    void checkStorable(const Operand& value);
    Operand build(TypeId type, unsigned variant, ArrayRef<Operand> fields);

    Operand lowerAggregate(const Expr& expr, TypeId type);
    Operand lowerToDyn(const ToDynExpr& conversion, TypeId type, SourceRange range);
    Operand lowerSequence(const SequenceExpr& sequence);
    Operand lowerList(ExprId id, TypeId type);
    Operand lowerArray(ExprId id, TypeId type);
    bool isLiteral(ExprId id);
    void storeLiteral(Static& data, size_t offset, ExprId id);
    Operand literal(const Expr& expr, TypeId type);
    Operand lowerEvaluate(const Expr& expr, TypeId type);
    Operand lowerKnown(ValueId value, TypeId type);

    // lower_place.cpp
    bool isPlace(ExprId id) const;
    bool isStable(ExprId id, During during);
    During during(ExprId id) const { return {body_[id].range, body_[id].runsCode}; }
    Operand view(ExprId id);
    Operand hold(ExprId id, During during);
    /// Traps unless an enum is of this variant.
    void expectVariant(Place value, unsigned variant);
    /// Traps with a message of the compiler's.
    void trapWith(StringRef message);
    Place element(const Operand& list, const Operand& index, TypeId item, bool onlyReads = false);
    Operand viewElement(ExprId id);
    /// Evaluates the indices of a place that is to be changed.
    void prepare(ExprId place, During during);
    /// Goes to a prepared place, to change it at once.
    Place enter(ExprId place);
    /// Goes to the prepared places that one call takes `inout`. They stay valid until the operation ends.
    SmallVector<Place> enterForCall(ArrayRef<ExprId> places);
    /// Makes a struct or an enum the only holder of its fields, since one of them is about to be changed.
    void unshareFields(Place value);
    /// Traps if a value with a `Drop` method is borrowed, since it is about to be changed.
    void requireOnlyHolder(Place value);
    void lowerAssign(const AssignExpr& assignment, SourceRange range);

    // lower_update.cpp. Each `lower` does nothing, and gives false, if the assignment has another form.
    bool lowerAppend(const AssignExpr& assignment, SourceRange range);
    bool lowerUpdateByCall(const AssignExpr& assignment, SourceRange range);
    /// Whether the call may have the value of the target moved into it, and the target locked meanwhile.
    bool leavesTargetAlone(const CallExpr& call, ExprId oldValue);
    std::optional<Operand> readOldValue(ExprId oldValue, During rest);
    Place enterWithOldValue(ExprId target, const std::optional<Operand>& oldValue);

    // lower_shared.cpp
    /// Describes an access to a place, if that is a shared variable. `owner` is the type that has the field, or `Box`
    /// for a cell.
    std::optional<SharedVar> accessTo(Place place, TypeId owner, unsigned field);
    /// Like `accessTo`, and also tells the cycle collector of the change.
    std::optional<SharedVar> accessForChange(Place place, TypeId owner, unsigned field, Life life = Life::Operation);
    /// The place, ready for use. If it is a shared variable, this traps while that is passed `inout`.
    Place checked(Place place, TypeId owner, unsigned field);
    Place checkedField(Place owner, unsigned field, unsigned variant = 0);
    Place checkedVariable(VariableId variable);
    /// The last step of a place that goes into a shared object or a cell, if there is one.
    ExprId lastSharedStep(ExprId place);
    /// Locks the shared variables that these places lie in, and keeps their objects alive, until the operation ends.
    void lockSharedVars(ArrayRef<ExprId> places);
    /// A field of a lent value. If it is a shared variable, it is locked until the scope ends.
    Place lockedField(Place owner, unsigned field, unsigned variant);

    // lower_call.cpp
    Operand lowerCall(ExprId id, TypeId type);
    bool canBeCopiedLate(ExprId argument, During call);
    /// Evaluates a call's arguments in the order of the source, and gives them in the order of the parameters.
    SmallVector<Operand> argumentsOf(const Expr& call, llvm::function_ref<Passing(size_t)> passing);
    Operand lowerCallValue(const Expr& expr);
    void lowerThrow(const ThrowExpr& thrown);
    void lowerTry(const TryExpr& attempt, Place result);
    void bindHandler(const HandleExpr& handle, SourceRange range);
    /// `held` is the handler and the records that it uses.
    Place recordFor(TypeId service, ArrayRef<Operand> held, SourceRange use);
    void lowerLend(const LendExpr& lend, Place result);

    // lower_defer.cpp
    void lowerDefer(const DeferExpr& deferred);
    /// In the function that runs a `defer` block: finds the variables and handlers that the block uses.
    void openDeferFrame(const Lambda& lambda, const Operand& frame);
    /// The services that a `defer` block is handed for one supply.
    TypeList deferredServices(SupplyId supply);

    // lower_extern.cpp
    Operand lowerCallC(const CallCExpr& call, SourceRange range, TypeId type);

    // handler_tables.cpp
    Operand lowerTableIntrinsic(Intrinsic intrinsic, const Instance& instance, ArrayRef<Operand> arguments,
                                ArrayRef<Evidence> evidence, TypeId type);
    /// Calls a function that finds the record for a service.
    Evidence findHandler(const Operand& finder, TypeId service);

    // lower_arena.cpp
    void lowerArena(const ArenaExpr& arena, Place result);
    /// Before a jump that may leave an arena: traps if that has gone over its budget.
    void checkBudget();
    void lowerReturn(const ReturnExpr& exit);
    Operand callOutsideArenas(const Expr& expr, Target callee, SmallVector<Operand> arguments,
                              ArrayRef<Evidence> evidence);

    // intrinsics.cpp
    Operand lowerIntrinsic(Intrinsic intrinsic, const Instance& instance, ArrayRef<Operand> arguments,
                           ArrayRef<Evidence> evidence, TypeId type);
    void share(const Operand& value);
    Operand lowerSpawn(ArrayRef<Operand> arguments, ArrayRef<Evidence> evidence);
    Operand lowerLockedCall(ArrayRef<Operand> arguments, TypeId guarded, ArrayRef<Evidence> evidence);
    Operand lowerInterceptedCall(Intrinsic intrinsic, ArrayRef<Operand> arguments, ArrayRef<Evidence> evidence,
                                 TypeId type);
    Operand variantName(Place value);

    // lower_number.cpp
    Operand lowerUnary(const UnaryExpr& unary, TypeId type);
    Operand lowerBinary(const BinaryExpr& binary, TypeId type);
    void arithmetic(Tok op, Place result, const Operand& a, Operand b);
    Operand lowerCast(const Operand& from, TypeId type);
    void branchOn(ExprId id, BlockId yes, BlockId no);

    // lower_control.cpp
    /// Whether an expression is a statement or has branches, and so is lowered into a place rather than to an operand.
    static bool isControl(const Expr& expr);
    /// Lowers such an expression. Its value, if it has one, goes into `result`.
    void lowerControl(ExprId id, Place result);
    /// Evaluates an expression into `result`, in a scope of its own.
    void lowerBranch(ExprId id, Place result);
    void lowerStatement(ExprId id, Life ending = Life::Statement);
    void lowerBlock(const BlockExpr& block, Place result);
    /// Goes on if the condition holds. What it binds lives until the caller's scope ends.
    void requireCondition(ExprId id, SourceRange scope, BlockId otherwise);
    void lowerIf(const IfExpr& choice, SourceRange range, Place result);
    /// Emits the check for cancellation and preemption that each round of a loop has.
    void poll();
    void lowerScope(const ScopeExpr& scope, SourceRange range, Place result);
    /// Lowers a `break` or a `continue`.
    void lowerJump(const Expr& jump);
    void lowerWhile(const WhileExpr& loop);
    void lowerRound(PatternId pattern, ExprId body, Place item, BlockId done);
    void lowerForRange(const ForRangeExpr& loop);
    void lowerForList(const ForListExpr& loop);

    // lower_subject.cpp
    /// `scope` is the code in which the variables of the patterns live.
    Pinned subjectOf(ExprId id, SourceRange scope, const Tests& tests);
    /// Goes to the place of `&place`, and keeps it valid until the cleanups that this adds have run.
    Subject lendSubject(ExprId place, SourceRange scope);
    /// The list of a `for ... in &list`, ready for changes to its items.
    Operand lendItems(const ForListExpr& loop);
    /// Whether a variable of the pattern is changed, and lies in the matched value's own memory.
    bool changesPartOf(PatternId id);
    /// Whether code of the program can run between the first test and the last.
    bool runsCode(const Tests& tests) const;
    /// If the tests run code, copies each shared variable that they look at, and has them look at the copy.
    void pinSharedVars(Pinned& pinned, const Tests& tests);
    std::vector<WatchedField> watchFields(ArrayRef<PatternId> patterns, TypeId type, Pinned& pinned);
    void copyWatchedFields(ArrayRef<WatchedField> fields, Place value);

    // lower_list_pattern.cpp
    /// Gives each `..name` in a pattern an empty local, which the operation drops.
    void prepareSlices(PatternId id);
    void testList(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings);
    /// Goes on if the list has an item at an offset as `ListPattern::offsetOf` gives it.
    void requireItem(Place list, int64_t offset, BlockId otherwise);
    Place itemAt(Place list, int64_t offset);

    // lower_pattern.cpp
    /// Without `otherwise`, the pattern is known to match. If it matches, cleanups for its slices and locks are
    /// pending.
    Bindings testWhole(PatternId id, Subject subject, BlockId otherwise);
    /// If the test leaves a cleanup pending, `otherwise` becomes a block that runs that first.
    void test(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings);
    void testFields(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings);
    void testAlternatives(ArrayRef<PatternId> alternatives, Subject subject, BlockId otherwise, Bindings& bindings);
    void bindVariables(const Bindings& bindings, bool isBeforeGuard = false);
    /// Binds the pattern's variables, or leaves the scopes above `outside` for `otherwise`.
    void match(PatternId pattern, const Pinned& pinned, Mark outside, BlockId otherwise);
    void match(PatternId pattern, Subject subject, Mark outside, BlockId otherwise);
    void lowerBind(const BindExpr& binding, SourceRange range);
    void requireMatch(const TestExpr& test, SourceRange scope, BlockId otherwise);
    void lowerArm(ExprId id, Place result);
    void lowerMatch(const MatchExpr& match, SourceRange range, Place result);

    Specializer& specializer_;
    CompilerDB& db_;
    const Body& body_;
    const Instance& instance_;

    DenseMap<TypeId, TypeId> concreteTypes_;
    DenseMap<VariableId, Slot> slots_;
    DenseMap<SupplyId, EvidenceList> supplies_;
    /// The indices, keys and temporary roots that `prepare` has evaluated ahead of a change to their place.
    DenseMap<ExprId, Operand> prepared_;
    /// For the last shared step of a place that is being entered: the shared variable, which is locked already.
    DenseMap<ExprId, Place> locked_;
    /// For a pattern that looks at a shared variable: the copy of that variable which it looks at instead.
    DenseMap<PatternId, Place> pinnedVars_;
    /// For a list pattern with `..name`: the local that gets the slice.
    DenseMap<PatternId, Place> slices_;
    /// How many accesses to shared variables have been numbered.
    uint32_t accessCount_ = 0;
    /// The call or assignment whose places are being entered.
    SourceRange operation_;
    const Loop* loop_ = nullptr;
    /// Inside an arena: the region that was current when the function began.
    std::optional<Operand> regionOfCaller_;
    /// The end of the source in which a variable that is bound now is visible.
    uint32_t scopeEnd_ = 0;
};

} // namespace jade::mir
