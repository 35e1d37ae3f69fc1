// The rule of lexical scoping: a name hides earlier ones of its spelling, until the block that declares it ends.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringMap.h>

#include <utility>
#include <vector>

namespace jade {

/// Maps each name in scope to a `Meaning`. A default `Meaning` converts to false, and says that a name is not bound.
template <class Meaning> class NameStack {
public:
    /// Unbinds the names that are bound during its life.
    class Block {
    public:
        explicit Block(NameStack& stack) : stack_(stack), depth_(stack.declared_.size()) {}
        Block(const Block&) = delete;
        Block& operator=(const Block&) = delete;
        ~Block() {
            while (stack_.declared_.size() > depth_) stack_.unbindLast();
        }

    private:
        NameStack& stack_;
        size_t depth_;
    };

    void bind(llvm::StringRef name, Meaning meaning) {
        declared_.push_back(name);
        hidden_.push_back(std::exchange(innermost_[name], meaning));
    }
    Meaning lookup(llvm::StringRef name) const { return innermost_.lookup(name); }

    /// The names in scope in the order of their declaration. A name that hides another is listed again.
    llvm::ArrayRef<llvm::StringRef> declared() const { return declared_; }
    /// The meanings that are not hidden, in no particular order.
    std::vector<Meaning> visible() const {
        std::vector<Meaning> meanings;
        for (const auto& entry : innermost_)
            if (entry.getValue()) meanings.push_back(entry.getValue());
        return meanings;
    }

private:
    void unbindLast() {
        innermost_[declared_.back()] = hidden_.back();
        declared_.pop_back();
        hidden_.pop_back();
    }

    llvm::StringMap<Meaning> innermost_;
    std::vector<llvm::StringRef> declared_;
    /// For each of `declared_`, what the name meant before.
    std::vector<Meaning> hidden_;
};

} // namespace jade
