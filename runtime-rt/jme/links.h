#pragma once

// Reads the tables of rt::Link, which say where an object keeps the pointers that can lead to a cycle.

#include "runtime-rt/abi.h"

#include <atomic>
#include <cstring>

namespace jade::rt {

inline uint32_t tagAt(const char* value, uint32_t size) {
    uint32_t tag = 0;
    std::memcpy(&tag, value, size == 1 ? 1 : size == 2 ? 2 : 4);
    return tag;
}

template <typename Visit> void followVariant(const Link* table, const Link& link, char* value, Visit& visit);

/// Visits the pointers that one row names within a value. They are passed by reference, and each points to an object.
template <typename Visit>
[[gnu::always_inline]] inline void followLink(const Link* table, const Link& link, char* value, Visit& visit) {
    if (link.kind != Link::Pointer) [[unlikely]]
        followVariant(table, link, value + link.offset, visit);
    else if (Object*& target = *reinterpret_cast<Object**>(value + link.offset); isObject(target))
        visit(target);
}

/// Likewise for the rows from `link` on.
template <typename Visit>
[[gnu::always_inline]] inline void followLinks(const Link* table, const Link* link, char* value, Visit& visit) {
    // Optimised code may keep a field that it has `inout` in registers, so its memory may point to what is freed.
    for (; link->kind != Link::End; ++link)
        if (link->lock == 0 || value[link->lock] == 0) followLink(table, *link, value, visit);
}

/// This recurses only as deep as enums are nested in one value.
template <typename Visit> void followVariant(const Link* table, const Link& link, char* value, Visit& visit) {
    if (tagAt(value, link.tagSize) == link.variant) followLinks(table, table + link.firstOfVariant, value, visit);
}

/// Visits the objects that an object with links points to, but for those that other tasks can reach: these are in no
/// cycle of this task's.
template <typename Visit>
[[gnu::always_inline]] inline void forEachLink(const TypeInfo& type, Object* object, Visit visit) {
    auto visitOwn = [&](Object* target) {
        if (std::atomic_ref(target->count).load(std::memory_order_relaxed) >= 0) visit(target);
    };
    if (!(type.traits & TypeInfo::IsList))
        return followLinks(type.links, type.links, reinterpret_cast<char*>(object), visitOwn);
    auto* list = reinterpret_cast<List*>(object);
    if (list->isView()) return visitOwn(&reinterpret_cast<ListView*>(list)->owner->header);
    for (char *item = list->items(), *end = item + list->length * type.size; item < end; item += type.size)
        followLinks(type.links, type.links, item, visitOwn);
}

} // namespace jade::rt
