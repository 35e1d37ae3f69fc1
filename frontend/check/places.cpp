#include "frontend/check/places.h"

namespace jade {
namespace {

bool areSameIndex(const Body& body, ExprId a, ExprId b) {
    if (body[a].kind() != body[b].kind()) return false;
    if (const auto* text = body[a].tryAs<TextExpr>()) return text->text == body.as<TextExpr>(b).text;
    if (const auto* one = body[a].tryAs<NumberExpr>()) {
        const auto& other = body.as<NumberExpr>(b);
        return !one->digits.empty() && one->digits == other.digits && one->isNegated == other.isNegated;
    }
    if (const auto* one = body[a].tryAs<BinaryExpr>()) {
        const auto& other = body.as<BinaryExpr>(b);
        return one->op == other.op && areSameIndex(body, one->left, other.left) &&
               areSameIndex(body, one->right, other.right);
    }
    return areSamePlace(body, a, b);
}

} // namespace

bool areSamePlace(const Body& body, ExprId a, ExprId b) {
    if (body[a].kind() != body[b].kind()) return false;
    if (!body[a].isStep()) return body.variableOf(a) && body.variableOf(a) == body.variableOf(b);
    if (!areSamePlace(body, body[a].base(), body[b].base())) return false;
    if (const auto* field = body[a].tryAs<FieldExpr>())
        return field->field == body.as<FieldExpr>(b).field && field->variant == body.as<FieldExpr>(b).variant;
    if (const auto* item = body[a].tryAs<ElementExpr>())
        return areSameIndex(body, item->position, body.as<ElementExpr>(b).position);
    const BoundArguments& one = body.as<SubscriptExpr>(a).accessor.arguments;
    const BoundArguments& other = body.as<SubscriptExpr>(b).accessor.arguments;
    return one.size() == 2 && other.size() == 2 && areSameIndex(body, one[1].value, other[1].value);
}

} // namespace jade
