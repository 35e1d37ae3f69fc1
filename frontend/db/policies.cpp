// Reads the policies of a declaration from its refinements, and reports those that are misplaced or misspelt.

#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

struct PolicySyntax {
    StringRef name;
    std::array<StringRef, 3> choices;
};

constexpr std::array<PolicySyntax, 5> KnownPolicies{{
    {"Own", {"Unique", "Shared"}},
    {"Memory", {"Value", "Heap"}},
    {"Create", {"Literal", "Factory"}},
    {"Share", {"Local", "Send", "Sync"}},
    {"Drop", {}},
}};

/// The node that would name a policy. Any expression can stand after `:>`, and `Own[Shared]` or `Own.Shared` should get
/// the error for a policy, so this is the first part of whatever it is.
const Node& nameIn(const SyntaxTree& tree, NodeId refinement) {
    auto parts = tree.childrenOf(refinement);
    return tree[parts.empty() ? refinement : *parts.begin()];
}

const PolicySyntax* policyOf(const SyntaxTree& tree, NodeId refinement) {
    StringRef name = nameIn(tree, refinement).text;
    const auto* policy = llvm::find_if(KnownPolicies, [&](const auto& known) { return known.name == name; });
    return policy == KnownPolicies.end() ? nullptr : policy;
}

constexpr Policies DefaultPolicies;

} // namespace

const Policies& PolicyTable::of(TypeId type) {
    return db_[type].kind == TypeKind::Nominal ? of(db_[type].decl) : DefaultPolicies;
}

const Policies& PolicyTable::of(DeclId decl) {
    auto [entry, isNew] = policies_.try_emplace(decl);
    if (isNew)
        for (NodeId refinement : db_.decls.refinementsOf(decl)) apply(decl, refinement, entry->second);
    if (DeclId base = isNew ? db_.blueprints.baseOf(decl) : DeclId()) entry->second.hasRecord |= of(base).hasRecord;
    return entry->second;
}

void PolicyTable::apply(DeclId decl, NodeId refinement, Policies& policies) {
    const Node& syntax = db_[refinement];
    const PolicySyntax* policy = policyOf(db_.tree, refinement);
    if (!policy) {
        policies.hasRecord = true;
        if (!decl)
            db_.report(Diag::MisplacedRefinement, syntax.range, db_.sources.text(syntax.range), "declarations")
                .note("a type expression takes only `Share`");
        return;
    }
    const Node& name = nameIn(db_.tree, refinement);
    bool isShare = name.text == "Share";
    bool fitsServices = isShare || name.text == "Create";
    if (!llvm::is_contained(namesFitting(decl), name.text)) {
        db_.report(Diag::MisplacedRefinement, name.range, name.text,
                   fitsServices ? "types and services" : "structs, enums and newtypes");
        return;
    }

    ast::Nodes arguments = ast::splitCall(db_.tree, refinement).arguments;
    bool hasOneName = arguments.size() == 1 && db_[arguments[0]].kind == NodeKind::Name;
    const auto* choice = hasOneName ? llvm::find(policy->choices, db_[arguments[0]].text) : policy->choices.end();
    if (name.text == "Drop" ? !hasOneName : choice == policy->choices.end()) {
        SmallVector<StringRef> choices = choicesOf(refinement);
        std::string listed = joined(choices, " or ", [](StringRef word) { return fmt::format("`{}`", word); });
        db_.report(Diag::InvalidPolicy, syntax.range, name.text, listed.empty() ? "the name of a method" : listed);
        return;
    }
    auto position = choice - policy->choices.begin();
    if (name.text == "Own") policies.isShared = position == 1;
    if (name.text == "Memory") policies.isHeap = position == 1;
    if (name.text == "Create") policies.isFactory = position == 1;
    if (name.text == "Drop") policies.dropMethod = arguments[0];
    if (isShare) policies.sharing = static_cast<Sharing>(position + 1);
}

bool PolicyTable::isPolicy(NodeId refinement) const { return policyOf(db_.tree, refinement) != nullptr; }

SmallVector<StringRef> PolicyTable::namesFitting(DeclId decl) const {
    if (!decl) return {"Share"};
    if (db_[decl].kind == DeclKind::Service) return {"Create", "Share"};
    if (!db_[decl].isDataType()) return {};
    return llvm::to_vector(llvm::map_range(KnownPolicies, [](const PolicySyntax& policy) { return policy.name; }));
}

SmallVector<StringRef> PolicyTable::choicesOf(NodeId refinement) const {
    return llvm::to_vector(
        llvm::make_filter_range(policyOf(db_.tree, refinement)->choices, [](StringRef word) { return !word.empty(); }));
}

} // namespace jade
