#include "tools/driver/previous_build.h"

#include "mir/lower/lower.h"

namespace jade::driver {

using native::FragmentHeader;
using native::Part;

std::string BuildRecord::encode() const {
    std::string text = fmt::format("common {}\n", digest.common);
    for (const auto& [name, module] : digest.modules)
        text += fmt::format("module {} {} {} {}\n", name, module.text, module.interface, module.bit);
    for (auto [name, hash] : evaluated) text += fmt::format("evaluated {} {}\n", name, hash);
    for (auto [name, hash] : listed) text += fmt::format("listed {} {}\n", name, hash);
    for (const auto& [name, units] : unitsByModule)
        text += fmt::format("units {} {} {}\n", name, units.functions, llvm::join(units.cacheKeys, " "));
    return text;
}

std::optional<BuildRecord> BuildRecord::decode(StringRef text) {
    if (text.empty()) return std::nullopt;
    BuildRecord record;
    for (StringRef line : llvm::split(text.rtrim(), '\n')) {
        SmallVector<StringRef> words;
        line.split(words, ' ');
        auto number = [&](size_t position) {
            uint64_t value = 0;
            words[position].getAsInteger(10, value);
            return value;
        };
        if (words[0] == "common")
            record.digest.common = number(1);
        else if (words[0] == "module")
            record.digest.modules[number(1)] = {number(2), number(3), number(4)};
        else if (words[0] == "evaluated")
            record.evaluated[number(1)] = number(2);
        else if (words[0] == "listed")
            record.listed[number(1)] = number(2);
        else
            record.unitsByModule[number(1)] = {number(2), {words.begin() + 3, words.end()}};
    }
    return record;
}

PreviousBuild::PreviousBuild(CompilerDB& db, const SourceDigest& digest, BuildRecord record, const Pack& pack)
    : db_(&db), record_(std::move(record)) {
    for (DeclId module : db.modules.programModules()) modules_[db.stableNames.of(module).hash.first] = module;
    std::vector<uint64_t> edited;
    uint64_t changedInterfaces = 0;
    for (const auto& [name, before] : record_.digest.modules) {
        auto now = digest.modules.find(name);
        if (now == digest.modules.end() || now->second.interface != before.interface) changedInterfaces |= before.bit;
        if (now == digest.modules.end() || now->second.text != before.text) edited.push_back(name);
    }
    bool hasOtherProviders = llvm::any_of(
        record_.listed, [&](const auto& entry) { return digest.providersOf(entry.first) != entry.second; });
    if (digest.common != record_.digest.common || hasOtherProviders || hasEvaluatedChange(digest)) {
        record_ = {};
        return;
    }

    Pack::Contents contents;
    pack.appendAllTo(contents);
    for (auto [key, fragment] : contents) {
        auto [position, isNew] = positions_.try_emplace(fragment->id, nodes_.size());
        if (isNew) nodes_.push_back({fragment, key});
        if (key != fragment->id) nodes_[position->second].key = key;
    }
    for (auto [position, node] : llvm::enumerate(nodes_)) {
        for (Hash need : node.fragment.items<Hash>(Part::Needs))
            if (auto found = positions_.find(need); found != positions_.end())
                nodes_[found->second].users.push_back(position);
        if (node.fragment->home != 0) functionsByModule_[node.fragment->home].push_back(position);
    }

    std::vector<uint32_t> pending;
    for (auto [position, node] : llvm::enumerate(nodes_)) {
        const native::Fragment& fragment = node.fragment;
        if (fragment->naming == FragmentHeader::ReadsProgram || (fragment->modules & changedInterfaces) != 0)
            invalidateNode(position, pending);
    }
    propagate(std::move(pending));
    invalidate(edited);
}

bool PreviousBuild::hasEvaluatedChange(const SourceDigest& digest) {
    if (record_.evaluated.empty()) return false;
    bool hasChanged = false;
    for (const auto& [name, now] : digest.modules) {
        auto earlier = record_.digest.modules.find(name);
        if (earlier == record_.digest.modules.end()) continue;
        if (earlier->second.text == now.text && earlier->second.interface == now.interface) continue;
        SourceDigest::forEachFunction(*db_, modules_[name], [&](DeclId function) {
            auto before = record_.evaluated.find(db_->stableNames.of(function).hash.first);
            hasChanged |= before != record_.evaluated.end() && before->second != digest.meaningOf(*db_, function);
        });
    }
    return hasChanged;
}

DeclId PreviousBuild::declarationOf(const Node& node) {
    uint64_t home = node.fragment->home;
    if (DeclId module = modules_.lookup(home); module && indexedModules_.insert(home).second) {
        SourceDigest::forEachFunction(*db_, module, [&](DeclId function) {
            if ((*db_)[function].generics.empty())
                declarations_[mir::stableNameOf(*db_, {function}, Body::Outermost).hash] = function;
        });
    }
    return declarations_.lookup(node.fragment->id);
}

void PreviousBuild::invalidateNode(uint32_t position, std::vector<uint32_t>& pending) {
    if (std::exchange(nodes_[position].isValid, false)) pending.push_back(position);
}

void PreviousBuild::propagate(std::vector<uint32_t> pending) {
    while (!pending.empty()) {
        const Node& node = nodes_[pending.back()];
        pending.pop_back();
        if (auto siblings = functionsByModule_.find(node.fragment->home); siblings != functionsByModule_.end())
            for (uint32_t sibling : std::exchange(siblings->second, {})) invalidateNode(sibling, pending);
        if (declarationOf(node)) continue;
        for (uint32_t user : node.users) invalidateNode(user, pending);
    }
}

void PreviousBuild::invalidate(ArrayRef<uint64_t> modules) {
    std::vector<uint32_t> pending;
    for (uint64_t module : modules)
        for (uint32_t function : functionsByModule_.lookup(module)) invalidateNode(function, pending);
    propagate(std::move(pending));
    for (Node& node : nodes_) node.isUsed = false;
    needed_.clear();
}

const native::Fragment* PreviousBuild::find(Hash id) const {
    auto found = positions_.find(id);
    return found != positions_.end() && nodes_[found->second].isValid ? &nodes_[found->second].fragment : nullptr;
}

const native::Fragment* PreviousBuild::use(Hash id) {
    const native::Fragment* fragment = find(id);
    for (SmallVector<Hash> pending(fragment ? 1 : 0, id); !pending.empty();) {
        auto found = positions_.find(pending.pop_back_val());
        if (found == positions_.end()) continue;
        Node& node = nodes_[found->second];
        if (std::exchange(node.isUsed, true)) continue;
        if (node.isValid)
            llvm::append_range(pending, node.fragment.items<Hash>(Part::Needs));
        else
            needed_.push_back(declarationOf(node));
    }
    return fragment;
}

} // namespace jade::driver
