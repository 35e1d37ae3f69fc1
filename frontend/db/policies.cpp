// The five policies.

#include "frontend/db/compiler_db.h"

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

/// Any expression can stand after `:>`.
const Node& nameIn(const SyntaxTree& tree, NodeId refinement) {
    auto [first] = tree[refinement].parts<1>();
    return tree[first ? first : refinement];
}

const PolicySyntax* policyOf(const SyntaxTree& tree, NodeId refinement) {
    StringRef name = nameIn(tree, refinement).text;
    const auto* policy = llvm::find_if(KnownPolicies, [&](const auto& known) { return known.name == name; });
    return policy == KnownPolicies.end() ? nullptr : policy;
}

constexpr Policies DefaultPolicies;

} // namespace

const Policies& CompilerDB::policiesOf(TypeId type) {
    return types[type].kind == TypeKind::Nominal ? policiesOf(types[type].decl) : DefaultPolicies;
}

const Policies& CompilerDB::policiesOf(DeclId decl) {
    auto [entry, isNew] = policies_.try_emplace(decl);
    if (isNew)
        for (NodeId refinement : refinementsOf(decl)) applyRefinement(decl, refinement, entry->second);
    if (DeclId base = isNew ? baseOf(decl) : DeclId()) entry->second.hasRecord |= policiesOf(base).hasRecord;
    return entry->second;
}

/// Without a `decl`, the subject is a type expression.
void CompilerDB::applyRefinement(DeclId decl, NodeId refinement, Policies& policies) {
    const Node& syntax = tree[refinement];
    const PolicySyntax* policy = policyOf(tree, refinement);
    if (!policy) {
        policies.hasRecord = true;
        if (!decl)
            report(Diag::MisplacedRefinement, syntax.range, sources.text(syntax.range), "declarations")
                .note("a type expression takes only `Share`");
        return;
    }
    const Node& name = nameIn(tree, refinement);
    bool isShare = name.text == "Share";
    bool fitsServices = isShare || name.text == "Create";
    if (!llvm::is_contained(policiesFitting(decl), name.text)) {
        report(Diag::MisplacedRefinement, name.range, name.text,
               fitsServices ? "types and services" : "structs, enums and newtypes");
        return;
    }

    bool hasOneName =
        syntax.kind == NodeKind::Call && syntax.children.size() == 2 && tree[syntax.children[1]].kind == NodeKind::Name;
    const auto* choice =
        hasOneName ? llvm::find(policy->choices, tree[syntax.children[1]].text) : policy->choices.end();
    if (name.text == "Drop" ? !hasOneName : choice == policy->choices.end()) {
        SmallVector<StringRef> choices = choicesOfPolicy(refinement);
        std::string listed = joined(choices, " or ", [](StringRef word) { return fmt::format("`{}`", word); });
        report(Diag::InvalidPolicy, syntax.range, name.text, listed.empty() ? "the name of a method" : listed);
        return;
    }
    auto position = choice - policy->choices.begin();
    if (name.text == "Own") policies.isShared = position == 1;
    if (name.text == "Memory") policies.isHeap = position == 1;
    if (name.text == "Create") policies.isFactory = position == 1;
    if (name.text == "Drop") policies.dropMethod = syntax.children[1];
    if (isShare) policies.sharing = static_cast<Sharing>(position + 1);
}

bool CompilerDB::isPolicy(NodeId refinement) const { return policyOf(tree, refinement) != nullptr; }

SmallVector<StringRef> CompilerDB::policiesFitting(DeclId decl) const {
    if (!decl) return {"Share"};
    if (decls_[decl].kind == DeclKind::Service) return {"Create", "Share"};
    if (!decls_[decl].isDataType()) return {};
    return llvm::to_vector(llvm::map_range(KnownPolicies, [](const PolicySyntax& policy) { return policy.name; }));
}

SmallVector<StringRef> CompilerDB::choicesOfPolicy(NodeId refinement) const {
    return llvm::to_vector(
        llvm::make_filter_range(policyOf(tree, refinement)->choices, [](StringRef word) { return !word.empty(); }));
}

} // namespace jade
