// Allocation and matching: differentiates (x + k)^x again and again, and simplifies on the way.

#include "../ref.h"

#include <cstdint>
#include <iostream>
#include <utility>

namespace {

constexpr int Formulas = 150;
constexpr int Order = 7;

enum class Kind : std::uint8_t { Number, X, Sum, Product, Power, Ln };
using enum Kind;

struct Node;
using Expr = Ref<Node>;

struct Node : Counted {
    Kind kind;
    std::int64_t value;
    Expr left;
    Expr right;
};

Expr number(std::int64_t value) { return Expr::make(Number, value, Expr(), Expr()); }

Expr node(Kind kind, Expr left = {}, Expr right = {}) { return Expr::make(kind, 0, std::move(left), std::move(right)); }

bool is(const Expr& expr, std::int64_t value) { return expr->kind == Number && expr->value == value; }

Expr sum(Expr a, Expr b) {
    if (a->kind == Number && b->kind == Number) return number(a->value + b->value);
    if (is(a, 0)) return b;
    if (is(b, 0)) return a;
    return node(Sum, std::move(a), std::move(b));
}

Expr product(Expr a, Expr b) {
    if (a->kind == Number && b->kind == Number) return number(a->value * b->value);
    if (is(a, 0) || is(b, 1)) return a;
    if (is(b, 0) || is(a, 1)) return b;
    return node(Product, std::move(a), std::move(b));
}

Expr power(Expr base, Expr exponent) {
    if (is(exponent, 0)) return number(1);
    if (is(exponent, 1)) return base;
    return node(Power, std::move(base), std::move(exponent));
}

Expr derivative(const Expr& expr) {
    const Expr& a = expr->left;
    const Expr& b = expr->right;
    switch (expr->kind) {
    case Number: return number(0);
    case X: return number(1);
    case Sum: return sum(derivative(a), derivative(b));
    case Product: return sum(product(a, derivative(b)), product(b, derivative(a)));
    case Power: {
        Expr ofBase = product(product(b, derivative(a)), power(a, sum(b, number(-1))));
        return sum(std::move(ofBase), product(product(expr, node(Ln, a)), derivative(b)));
    }
    case Ln: return product(derivative(a), power(a, number(-1)));
    }
    std::unreachable();
}

/// Adds up the leaves, with 1 for x.
std::int64_t weight(const Expr& expr) {
    switch (expr->kind) {
    case Number: return expr->value;
    case X: return 1;
    case Ln: return weight(expr->left);
    default: return weight(expr->left) + weight(expr->right);
    }
}

} // namespace

int main() {
    std::int64_t checksum = 0;
    for (int k = 0; k < Formulas; ++k) {
        Expr expr = power(sum(node(X), number(k)), node(X));
        for (int i = 0; i < Order; ++i) expr = derivative(expr);
        checksum += weight(expr);
    }
    std::cout << checksum << '\n';
}
