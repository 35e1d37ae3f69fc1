#pragma once

// Typed views of syntax nodes. A view gives names to the children of one kind of node:
//
//     auto call = tree.as<ast::Call>(node);
//     check(call.callee);
//     for (NodeId argument : call.arguments) check(argument);
//
// A field that is marked "optional" holds an absent id where the source leaves that part out. After a syntax error,
// any child may be an Error node instead of the kind that the grammar promises.
//
// Types and patterns reuse the kinds of the expressions that they look like, since `name[...]` can hold either.
// A Name and a Literal have no children, and so no view: their node's `text` says all.

#include "frontend/syntax/tree.h"

namespace jade::ast {

using Nodes = ArrayRef<NodeId>;

/// The items of a list that has a range of its own, such as a function's parameters. Empty if the list is left out.
struct Group : Nodes {
    /// The Group node that spans the list. Absent if the list is left out.
    NodeId node;
};

/// What all views share. `Kinds` are the kinds of node that the view can read.
template <NodeKind... Kinds> class View {
public:
    View(const SyntaxTree& tree, NodeId id)
        : node(id), kind(tree[id].kind), op(tree[id].op), modifiers(tree[id].modifiers), range(tree[id].range),
          tree_(&tree), children_(tree[id].children) {}
    static constexpr bool fits(NodeKind other) { return ((other == Kinds) || ...); }

    NodeId node;
    NodeKind kind;
    Tok op;
    Modifiers modifiers;
    SourceRange range;

protected:
    NodeId child(size_t position) const { return position < children_.size() ? children_[position] : NodeId(); }
    Nodes childrenFrom(size_t position) const { return children_.drop_front(std::min(position, children_.size())); }
    /// The Rest node among the children, if it is the last one.
    NodeId finalRest() const {
        return !children_.empty() && (*tree_)[children_.back()].kind == NodeKind::Rest ? children_.back() : NodeId();
    }
    Group group(size_t position) const {
        NodeId list = child(position);
        return {list ? (*tree_)[list].children : Nodes(), list};
    }

private:
    const SyntaxTree* tree_;
    Nodes children_;
};

// Names and values

/// `a::b::c`, or the `a.b.c` on the left of a profile's setting.
struct Path : View<NodeKind::Path> {
    Nodes segments = childrenFrom(0);
};

/// `"a ${x} b"`
struct Interpolation : View<NodeKind::Interpolation> {
    /// Literals and expressions by turns. The first and the last are Literals, which may be empty.
    Nodes parts = childrenFrom(0);
};

/// The `value:spec` in `"${value:spec}"`.
struct Formatted : View<NodeKind::Formatted> {
    NodeId value = child(0);
    /// A Literal. Its text is what follows the colon, and its range includes the colon.
    NodeId spec = child(1);
};

/// `(inner)`
struct Paren : View<NodeKind::Paren> {
    NodeId inner = child(0);
};

/// `(a, b)` or `()`
struct Tuple : View<NodeKind::Tuple> {
    Nodes items = childrenFrom(0);
};

/// `[a, b]`, the type `[T]`, or the pattern `[a, ..rest]`.
struct List : View<NodeKind::List> {
    Nodes items = childrenFrom(0);
};

/// The array `[item; count]`, or its type.
struct Repeated : View<NodeKind::Repeated> {
    NodeId item = child(0);
    NodeId count = child(1);
};

/// The `..inner` in a list pattern, where `inner` is a Name, or at the end of a struct literal.
struct Rest : View<NodeKind::Rest> {
    NodeId inner = child(0); // optional in a pattern
};

/// `{ x: 1, y: 2 }`, or the type `{ x: i64 }`.
struct Record : View<NodeKind::Record> {
    /// Each is Labeled.
    Nodes fields = childrenFrom(0);
};

/// `Point { x: 1, y, ..origin }`
struct StructLiteral : View<NodeKind::StructLiteral> {
    NodeId type = child(0);
    /// Each is Labeled.
    Nodes fields = childrenFrom(1).drop_back(finalRest() ? 1 : 0);
    NodeId rest = finalRest(); // optional
};

/// `label: value`. In the short form `Point { y }`, both are the same node.
struct Labeled : View<NodeKind::Labeled> {
    NodeId label = child(0);
    NodeId value = child(1);
};

/// `&place` as an argument or as the subject of a `match`, a test or a `for`; or the parameter `inout T` of a function
/// type.
struct Inout : View<NodeKind::Inout> {
    NodeId inner = child(0);
};

/// The parameter `own T` of a function type.
struct Own : View<NodeKind::Own> {
    NodeId inner = child(0);
};

// Operations

/// `base.name`
struct Member : View<NodeKind::Member> {
    NodeId base = child(0);
    NodeId name = child(1);
};

/// `base.[descriptor]`
struct MetaMember : View<NodeKind::MetaMember> {
    NodeId base = child(0);
    NodeId descriptor = child(1);
};

/// `callee(a, label: b)`, or the pattern `Some(x)`.
struct Call : View<NodeKind::Call> {
    NodeId callee = child(0);
    Nodes arguments = childrenFrom(1);
};

/// `base[a, b]`: indexing, or type arguments.
struct Bracket : View<NodeKind::Bracket> {
    NodeId base = child(0);
    Nodes arguments = childrenFrom(1);
};

/// `value?`
struct Propagate : View<NodeKind::Propagate> {
    NodeId value = child(0);
};

/// `-operand` with its `op`, or the bound `?Copyable` or `!Send`.
struct Unary : View<NodeKind::Unary> {
    NodeId operand = child(0);
};

/// `left + right` with its `op`, or a range pattern.
struct Binary : View<NodeKind::Binary> {
    NodeId left = child(0);
    NodeId right = child(1);
};

/// `value as type`
struct Cast : View<NodeKind::Cast> {
    NodeId value = child(0);
    NodeId type = child(1);
};

/// `target = value`, or `target += value` with the `op` `+`. Also a binding of a `with`, and a setting of a profile.
struct Assign : View<NodeKind::Assign> {
    NodeId target = child(0);
    NodeId value = child(1);
};

/// `(parameters) => body`
struct Lambda : View<NodeKind::Lambda> {
    Group parameters = group(0);
    NodeId body = child(1);
};

// Statements and control

/// `{ statements }`
struct Block : View<NodeKind::Block> {
    /// Each is an expression, a Binding, a Defer or a Function.
    Nodes statements = childrenFrom(0);
};

/// `val pattern: type = value else otherwise`, or the same with `var`.
struct Binding : View<NodeKind::Binding> {
    NodeId pattern = child(0);
    NodeId type = child(1); // optional
    NodeId value = child(2);
    NodeId otherwise = child(3); // optional
};

/// `defer body`
struct Defer : View<NodeKind::Defer> {
    NodeId body = child(0);
};

/// The condition `val pattern = value` of an `if` or a `while`, or the same with `var`.
struct Test : View<NodeKind::Test> {
    NodeId pattern = child(0);
    NodeId value = child(1);
};

/// `val Some(x) = a && x > 0`: two or more conditions, of which at least one is a Test.
struct Conditions : View<NodeKind::Conditions> {
    Nodes parts = childrenFrom(0);
};

/// `if a { ... } else if b { ... } else { ... }`
struct If : View<NodeKind::If> {
    struct Branch {
        NodeId condition, body;
    };

    SmallVector<Branch, 2> branches() const {
        SmallVector<Branch, 2> found;
        for (size_t first = 0; first + 1 < childrenFrom(0).size(); first += 2)
            found.push_back({child(first), child(first + 1)});
        return found;
    }
    NodeId otherwise = childrenFrom(0).size() % 2 == 1 ? childrenFrom(0).back() : NodeId(); // optional
};

/// `label: while condition body`
struct While : View<NodeKind::While> {
    NodeId condition = child(0);
    NodeId body = child(1);
    NodeId label = child(2); // optional
};

/// `label: for pattern in subject body`
struct For : View<NodeKind::For> {
    NodeId pattern = child(0);
    NodeId subject = child(1);
    NodeId body = child(2);
    NodeId label = child(3); // optional
};

/// `break label` or `continue label`
struct Jump : View<NodeKind::Break, NodeKind::Continue> {
    NodeId label = child(0); // optional
};

/// `match subject { arms }`
struct Match : View<NodeKind::Match> {
    NodeId subject = child(0);
    Nodes arms = childrenFrom(1);
};

/// `pattern if guard => body`
struct Arm : View<NodeKind::Arm> {
    NodeId pattern = child(0);
    NodeId guard = child(1); // optional
    NodeId body = child(2);
};

/// `try body catches`
struct Try : View<NodeKind::Try> {
    NodeId body = child(0);
    Nodes catches = childrenFrom(1);
};

/// `catch name: type body`
struct Catch : View<NodeKind::Catch> {
    NodeId name = child(0);
    NodeId type = child(1);
    NodeId body = child(2);
};

/// `with Log = handler, file = open(path) body`
struct With : View<NodeKind::With> {
    /// Each is an Assign or an Arena.
    Group bindings = group(0);
    NodeId body = child(1);
};

/// `Storage.arena[role]` in a `with`.
struct Arena : View<NodeKind::Arena> {
    NodeId role = child(0);
};

/// The `{ path.to.field = value }` after a `&`.
struct Profile : View<NodeKind::Profile> {
    /// Each is an Assign to a Path or, in a newtype, the Field `start`.
    Nodes settings = childrenFrom(0);
};

/// `meta inner`, which includes `meta if` and `meta for`.
struct Meta : View<NodeKind::Meta> {
    NodeId inner = child(0);
};

/// `<{ label: value }>`
struct MetaRecord : View<NodeKind::MetaRecord> {
    /// Each is Labeled.
    Nodes labels = childrenFrom(0);
};

/// `return value`
struct Return : View<NodeKind::Return> {
    NodeId value = child(0); // optional
};

/// `throw value`
struct Throw : View<NodeKind::Throw> {
    NodeId value = child(0);
};

// Forms that only patterns or types have

/// `a | b`
struct Alternatives : View<NodeKind::Alternatives> {
    Nodes patterns = childrenFrom(0);
};

/// `(parameters) ->{row} result`
struct FunctionType : View<NodeKind::FunctionType> {
    /// Each is a type, or is Labeled, Inout or Own.
    Group parameters = group(0);
    NodeId row = child(1); // optional
    NodeId result = child(2);
};

/// `dyn protocol`
struct DynType : View<NodeKind::DynType> {
    NodeId protocol = child(0);
};

/// `{Log, Throw[E]}`. The `op` of a `->Meta{...}` is its opener.
struct Row : View<NodeKind::Row> {
    Nodes entries = childrenFrom(0);
};

/// `(type :> refinements)`
struct Refined : View<NodeKind::Refined> {
    NodeId type = child(0);
    Group refinements = group(1);
};

// Declarations

/// `import path::{names}` or `import path as alias`
struct Import : View<NodeKind::Import> {
    NodeId path = child(0);
    /// Each is an ImportedName. The list is left out if the module itself is imported.
    Group names = group(1);
    NodeId alias = child(2); // optional
};

/// `name as alias` in an import.
struct ImportedName : View<NodeKind::ImportedName> {
    NodeId name = child(0);
    NodeId alias = child(1); // optional
};

/// `def name[generics](parameters) ->{row} result = body :> refinements`, or the same with `get` or `typefn`.
struct Function : View<NodeKind::Function> {
    NodeId name = child(0);
    Group generics = group(1);
    Group parameters = group(2);
    NodeId row = child(3);    // optional
    NodeId result = child(4); // optional
    NodeId body = child(5);   // optional
    Group refinements = group(6);
};

/// `name: type = defaultValue`, in a function or a lambda.
struct Parameter : View<NodeKind::Parameter> {
    /// A Name or, in a lambda, any pattern.
    NodeId name = child(0);
    NodeId type = child(1);         // optional
    NodeId defaultValue = child(2); // optional
};

/// `name: bounds = defaultType`
struct Generic : View<NodeKind::Generic> {
    NodeId name = child(0);
    Group bounds = group(1);
    NodeId defaultType = child(2); // optional
};

/// `val name: type = value`, outside a function.
struct Constant : View<NodeKind::Constant> {
    NodeId name = child(0);
    NodeId type = child(1); // optional
    NodeId value = child(2);
};

/// Any declaration of a type that has members. Newtype and Protocol below name the further parts of those two.
struct TypeDeclaration
    : View<NodeKind::Struct, NodeKind::Newtype, NodeKind::Enum, NodeKind::Tag, NodeKind::Service, NodeKind::Protocol> {
    NodeId name = child(0);
    Group generics = group(1);
    /// Fields, Variants or Functions. A newtype has one Field without a name.
    Group members = group(2);
    Group refinements = group(3);
};

/// `newtype Name = Base & Component & { profile }`
struct Newtype : View<NodeKind::Newtype> {
    /// The Field that holds `Base` as its type.
    NodeId field = group(2).empty() ? NodeId() : group(2).front();
    /// What follows each `&`: a type or a Profile.
    Group parts = group(4);
};

/// `protocol Name: Required + Other { ... }`
struct Protocol : View<NodeKind::Protocol> {
    Group required = group(4);
};

/// `name: type = defaultValue :> refinements`
struct Field : View<NodeKind::Field> {
    NodeId name = child(0);         // optional
    NodeId type = child(1);         // absent only in a field that the compiler adds
    NodeId defaultValue = child(2); // optional
    Group refinements = group(3);
};

/// `| name(fields)`
struct Variant : View<NodeKind::Variant> {
    NodeId name = child(0);
    Group fields = group(1);
};

/// `type name[generics] = target`, or the same with `row`.
struct Alias : View<NodeKind::Alias> {
    NodeId name = child(0);
    Group generics = group(1);
    NodeId target = child(2);
};

/// `provide[generics] interface for subject { members }`
struct Provide : View<NodeKind::Provide> {
    NodeId interface = child(0); // optional
    Group generics = group(1);
    Group members = group(2);
    NodeId subject = child(3);
};

// Questions that several kinds of node answer

/// The Name that a declaration, parameter, field, variant or generic declares. Absent if it has none.
NodeId declaredName(const SyntaxTree& tree, NodeId declaration);
/// The type that is written for a Parameter, Field or Constant, or the result of a Function. Absent if there is none.
NodeId declaredType(const SyntaxTree& tree, NodeId declaration);
/// The generics of any declaration that can have them.
Group genericsOf(const SyntaxTree& tree, NodeId declaration);
/// The refinements of any declaration that can have them.
Group refinementsOf(const SyntaxTree& tree, NodeId declaration);

/// A head and the arguments in the brackets or parentheses after it.
struct Applied {
    NodeId head;
    Nodes arguments;
};
/// Splits `Map[K, V]`. Any other node is its own head, without arguments.
Applied splitBracket(const SyntaxTree& tree, NodeId node);
/// Splits `f(a, b)`. Any other node is its own head, without arguments.
Applied splitCall(const SyntaxTree& tree, NodeId node);

/// The value of a Labeled node, and otherwise the node itself.
NodeId withoutLabel(const SyntaxTree& tree, NodeId node);
/// The last segment of a Path or the name of a Member, and otherwise the node itself.
NodeId lastName(const SyntaxTree& tree, NodeId node);

} // namespace jade::ast
