// The checked bodies of declarations. A body is checked when it is first asked for, and kept.
//
// `of` and `add` are defined in frontend/check, beside the checker that they run.
#pragma once

#include "frontend/db/decl.h"

#include <memory>

namespace jade {

struct Body;

class CheckedBodies {
public:
    explicit CheckedBodies(CompilerDB& db);
    ~CheckedBodies();

    /// A function's code, a constant's or default's value, or for the entry module the code that starts `main`.
    const Body& of(DeclId decl);
    /// The same, unless that body is a template: then it is checked again, with meta code that sees these arguments.
    const Body& of(const Instance& instance);
    /// An empty body for a declaration that the compiler has just made. The caller checks it.
    Body& add(DeclId decl);
    /// Has templates checked anew when they are next asked for. The bodies so far stay valid for those who hold them.
    void forgetSpecialised();

private:
    CompilerDB& db_;
    std::unordered_map<DeclId, std::unique_ptr<Body>> bodies_;
    /// The bodies of templates, for each set of type arguments.
    InstanceMap<std::unique_ptr<Body>> specialisedBodies_;
    std::vector<std::unique_ptr<Body>> forgotten_;
};

} // namespace jade
