#pragma once

namespace jade::rt {

/// A doubly linked ring through nodes that have `previous` and `next`. A node in no ring has a null `next`.
template <typename Node> class Ring {
public:
    Node* first() const { return first_; }
    /// Null after the last.
    Node* after(const Node* node) const { return node->next == first_ ? nullptr : node->next; }

    void push(Node* node) {
        if (!first_) first_ = node->previous = node;
        node->previous = first_->previous;
        node->next = first_;
        node->previous->next = first_->previous = node;
    }
    void remove(Node* node) {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        if (first_ == node) first_ = node->next == node ? nullptr : node->next;
        node->next = nullptr;
    }
    Node* pop() {
        Node* node = first_;
        if (node) remove(node);
        return node;
    }

private:
    Node* first_ = nullptr;
};

} // namespace jade::rt
