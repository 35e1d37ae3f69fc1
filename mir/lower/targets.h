// What a call or an evaluation in checked code stands for, once the type arguments are known. This is decided in one
// place, `targets.cpp`. Lowering emits code for the answer, and a survey only requests what that code would need.
#pragma once

#include "frontend/check/body.h"
#include "mir/mir.h"

namespace jade::mir {

struct Target {
    enum class Kind : uint8_t {
        /// A function with a body, or the default of a field or parameter.
        Function,
        /// An operation of a service, which is called through the record of its handler.
        Operation,
        /// A method of a `dyn` value, which is called through the value's table.
        Dispatched,
        /// A protocol's method for the type `Never`. There is no value to call it on.
        Unreachable,
        Intrinsic,
        /// A constant, which is computed after the passes.
        Constant,
        /// A constant or a default that is only a number or a string, and is used as that.
        Literal,
        /// A `meta` expression, whose value the front end computes.
        MetaValue,
    };

    Kind kind = Kind::Function;
    /// The code that runs. For a protocol's method, this is its implementation, if the type of `self` tells that.
    Instance instance;
    /// The declaration as the expression names it. Absent in a call that lowering makes up, such as that in a thunk.
    Instance named;

    /// For `Dispatched`: the position of the method in the table.
    size_t tableSlot = 0;
    /// For `Intrinsic`.
    std::optional<Intrinsic> intrinsic;
    /// For `Literal`.
    const Expr* literal = nullptr;

    /// `Specializer::request` fills in one of these for a `Function` and a `Constant`.
    FunctionId function;
    ConstantId constant;
};

/// Whether an expression is a call by name or an evaluation, so that `Specializer::targetOf` takes it.
inline bool hasTarget(const Expr& expr) { return expr.namedCall() || expr.is<EvaluateExpr>(); }

} // namespace jade::mir
