#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"

namespace jade::rt {

/// Sorts garbage into its separate cycles, which are the strongly connected components of its links. An object that
/// is only held by a cycle, and does not lead back to it, belongs to none.
class CycleOrder {
public:
    CycleOrder(const TypeInfo* types, const Buffer<Object*>& garbage);

    size_t size() const { return starts_.size() - 1; }
    /// The objects of one cycle. A cycle comes before all those that it holds.
    std::span<Object*> operator[](size_t position) const;

private:
    /// An object, as Tarjan's algorithm sees it.
    struct Node {
        Object* object;
        /// Its links that are still to be followed, as positions in `edges_`.
        size_t nextEdge = 0;
        size_t endOfEdges = 0;
        /// When the walk has reached it, counted from 1. `Finished` once its component is known.
        size_t reachedAt = 0;
        /// The earliest `reachedAt` among the unfinished nodes that it leads to.
        size_t earliest = 0;
        bool holdsItself = false;
    };
    static constexpr size_t Finished = SIZE_MAX;

    void findEdges(const TypeInfo* types);
    void walkFrom(size_t root);
    void finishComponent(size_t first);

    Buffer<Node> nodes_;
    Buffer<size_t> edges_;
    size_t reachedCount_ = 0;
    /// The nodes that have been reached and are not finished, in that order.
    Buffer<size_t> unfinished_;
    /// The objects of all cycles, those that are held first, and where each cycle starts among them.
    Buffer<Object*> members_;
    Buffer<size_t> starts_;
};

} // namespace jade::rt
