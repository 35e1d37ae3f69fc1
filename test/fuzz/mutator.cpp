// Changes JDL source by whole nodes and tokens, so that most of what the fuzzers try gets past the parser.

#include "test/fuzz/mutator.h"

#include "frontend/syntax/lone_file.h"

#include <llvm/ADT/StringExtras.h>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);

namespace jade::fuzz {
namespace {

// In these lists, `#` ends a choice. `@` stands for the node that is changed, and `` ` `` for any other.
constexpr StringRef Words = "i64#u8#i8#u64#f32#f64#bool#char#str#Never#Self#self#_#main#Main#Option#Result#List#Map#"
                            "Weak#Some#None#Ok#Display#Equatable#Hashable#Copyable#Send#Iterator#Console#Throw#Storage#"
                            "Tasks#TypeInfo#StructInfo#MetaRecord#Type#Context#db#print#drop#len#new#value#show#T";
constexpr StringRef Forms =
    "()#[]#{}#0#-1#1.5#9223372036854775807#1e999#'a'#\"\"#true#return#break#trap(\"\")#(@)#[@]#(@, `)#(`, @)#{ a: @ }#"
    "{ @ }#&@#-@#!@#@?#@.0#@.`#`.@#@.[`]#@()#@(`)#`(@)#@(a: `)#@[`]#`[@]#@[`, `]#@ {}#@ { `: ` }#@ as `#@ + `#@ == `#"
    "@ | `#@ & `#@..`#@ = `#@ += `#@: `#\"${@}\"#() => @#(`) => @#(@) -> `#() ->{@} `#dyn @#Option[@]#Throw[@]#"
    "meta @#return @#throw @#val a = @#var ` = @#val @ = ` else { return }#if ` { @ } else { ` }#if val ` = @ {}#"
    "meta if ` { @ }#meta for a in ` { @ }#for ` in @ {}#while true { @ }#match @ { ` => ` }#"
    "match ` { @ => `, _ => ` }#"
    "try { @ } catch e: ` { ` }#with ` = ` { @ }#with a = @ {}#with Storage.arena[Scratch] { @ }#@ :> `#(@ :> `)#"
    "@ <{ `: ` }>#@ :> Own(Shared)#@ :> Memory(Heap)#@ :> Drop(`)#@ :> Share(Sync)#@ :> Derive([`])#@ :> Retry(1)#"
    "@[T]#@[row R]#@[T: `]#@[T = `]#inout @#own @#var @#row @#reified @#phantom @#pub @#private @#extern @#"
    "@\ntype ` = `#@\nnewtype ` = `#@\nval `: ` = `#@\nrow ` = {`}#@\nprovide ` for ` {}#@\nprovide[T] ` for T {}";
constexpr StringRef Tokens =
#define JADE_KEYWORD(name, spelling) spelling "#"
#define JADE_SYMBOL JADE_KEYWORD
#include "frontend/syntax/tokens.def"
    "struct#enum#blueprint#tag#get#\n#\n\n#\r\n#// a\n#/// b\n#/* c */#/* d\n*/#\"\"\"\n e\n \"\"\"";

/// A parsed text, and the places at which it can be changed.
struct Specimen {
    explicit Specimen(StringRef text)
        : file({"main.jdl", "main.jdl", text.str()}), tokens(tokensOf(file.file(), file.tree)) {
        for (std::vector<NodeId> pending = file.syntax.items; !pending.empty();) {
            NodeId id = pending.back();
            const Node& node = file.tree[id];
            pending.pop_back();
            if (node.range && node.range.begin < node.range.end) nodes.push_back(&node);
            llvm::append_range(pending, file.tree.childrenOf(id));
        }
    }

    std::string textOf(SourceRange range) const { return file.sources.text(range).str(); }
    std::string replacing(SourceRange range, const std::string& text) const {
        return std::string(file.file().text)
            .replace(range.begin - file.file().firstOffset, range.end - range.begin, text);
    }

    LoneFile file;
    std::vector<Token> tokens;
    std::vector<const Node*> nodes;
};

class Mutator {
public:
    explicit Mutator(unsigned seed) : random_(seed) {}

    bool oneIn(size_t count) { return below(count) == 0; }

    /// New parts come from the donor. Nothing if either has no nodes.
    std::optional<std::string> mutate(const Specimen& subject, const Specimen& donor) {
        constexpr int Attempts = 12;
        if (subject.nodes.empty() || donor.nodes.empty()) return std::nullopt;
        // The checker also has to cope with what the parser leaves of a broken text.
        for (int left = oneIn(6) ? 0 : Attempts;; --left) {
            std::string text = oneIn(5) ? changeToken(subject) : changeNode(subject, donor);
            if (left == 0 || (text != subject.file.file().text && LoneFile({"", "", text}).isSound())) return text;
        }
    }

private:
    size_t below(size_t count) { return random_() % count; }

    std::string oneOf(StringRef choices) {
        auto all = llvm::to_vector(llvm::split(choices, '#'));
        return all[below(all.size())].str();
    }

    /// Most likely, it is of that kind.
    std::string textLike(NodeKind kind, const Specimen& donor) {
        const Node* node = donor.nodes[below(donor.nodes.size())];
        for (int left = 50; left > 0 && node->kind != kind; --left) node = donor.nodes[below(donor.nodes.size())];
        return donor.textOf(node->range);
    }

    std::string anything(const Specimen& donor) {
        if (oneIn(4)) return oneOf(Words);
        return oneIn(2) ? textLike(NodeKind::Name, donor) : donor.textOf(donor.nodes[below(donor.nodes.size())]->range);
    }

    std::string filled(StringRef form, const std::string& old, const Specimen& donor) {
        std::string text;
        for (char next : form) text += next == '@' ? old : next == '`' ? anything(donor) : std::string(1, next);
        return text;
    }

    std::string changeNode(const Specimen& subject, const Specimen& donor) {
        const Node& node = *subject.nodes[below(subject.nodes.size())];
        std::string old = subject.textOf(node.range);
        switch (below(8)) {
        case 0: return subject.replacing(node.range, "");
        case 1: return subject.replacing(node.range, old + oneOf(", #\n") + textLike(node.kind, donor));
        case 2:
        case 3: return subject.replacing(node.range, textLike(node.kind, donor));
        case 4: return subject.replacing(node.range, anything(donor));
        default: return subject.replacing(node.range, filled(oneOf(Forms), old, donor));
        }
    }

    std::string changeToken(const Specimen& subject) {
        SourceRange range = subject.tokens[below(subject.tokens.size())].range;
        if (oneIn(4)) return subject.replacing(range, "");
        return subject.replacing(oneIn(2) ? range : SourceRange{range.begin, range.begin}, oneOf(Tokens) + oneOf(" #"));
    }

    std::mt19937 random_;
};

} // namespace

[[gnu::weak]] StringRef chooseSubject(StringRef scheduled, unsigned /*seed*/) { return scheduled; }

} // namespace jade::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
    jade::fuzz::Mutator mutator(seed);
    jade::fuzz::Specimen subject(jade::fuzz::chooseSubject({data, size}, seed));
    auto text = mutator.oneIn(12) ? std::nullopt : mutator.mutate(subject, subject);
    return text && text->size() <= capacity ? text->copy(data, capacity) : LLVMFuzzerMutate(data, size, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* other, size_t otherSize,
                                            char* out, size_t capacity, unsigned seed) {
    using jade::fuzz::Specimen;
    Specimen subject(jade::fuzz::chooseSubject({data, size}, seed));
    auto text = jade::fuzz::Mutator(seed).mutate(subject, Specimen({other, otherSize}));
    return text && text->size() <= capacity ? text->copy(out, capacity) : 0;
}
// NOLINTEND(readability-identifier-naming)
