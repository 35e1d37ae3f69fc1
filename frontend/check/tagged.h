// Checked access to a node that holds one of several payload structs.
#pragma once

#include "support/check.h"

#include <variant>

namespace jade {

/// `Payload` is a `std::variant`, and `Kind` an enum that names its alternatives in the same order.
template <class Kind, class Payload> struct Tagged {
    Payload payload;

    Kind kind() const { return static_cast<Kind>(payload.index()); }

    template <class T> bool is() const { return std::holds_alternative<T>(payload); }

    /// The payload if it is a `T`, and else null.
    template <class T> const T* tryAs() const { return std::get_if<T>(&payload); }
    template <class T> T* tryAs() { return std::get_if<T>(&payload); }

    /// The payload, which must be a `T`.
    template <class T> const T& as() const {
        const T* found = tryAs<T>();
        JADE_CHECK(found, "a node of checked code is read as the kind that it is");
        return *found;
    }
    template <class T> T& as() { return const_cast<T&>(static_cast<const Tagged&>(*this).as<T>()); }
};

} // namespace jade
