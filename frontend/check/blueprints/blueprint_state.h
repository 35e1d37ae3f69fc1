// What the check of one body remembers about blueprints.
#pragma once

#include "frontend/check/body.h"

namespace jade {

struct BlueprintState {
    /// In the lambda of a slot, the sibling fields are declared like variables. This maps each of them to the hidden
    /// parameter that holds the running instance, from which a use reads the field.
    DenseMap<VariableId, VariableId> instanceOfSibling;
    /// The blueprint types whose fields are being given their defaults, the innermost last.
    SmallVector<TypeId> underConstruction;

    /// Whether a parameter is the running instance of a slot's lambda.
    bool isRunningInstance(VariableId parameter) const {
        return llvm::is_contained(llvm::make_second_range(instanceOfSibling), parameter);
    }
};

} // namespace jade
