// What the work on the standard library has read that a program can change.
//
// The library is checked once, before any program is known (see `preparation.h`). An answer from that time is only
// valid for a program that would have led to the same answer, so the CompilerDB notes the two kinds of read at risk.
#pragma once

#include "frontend/db/types.h"

namespace jade {

class CompilerDB;

class LibraryReads {
public:
    /// True while the library is being prepared. At other times nothing is noted.
    bool isRecording = false;

    /// Notes a list that nearly every program adds to, such as that of all modules. Such work is never done in advance.
    void noteOpenList() const { openLists_ += isRecording ? 1 : 0; }
    size_t openListCount() const { return openLists_; }

    /// Notes a search for the provides of `interface` that could fit `subject`.
    void noteSearch(const Type& subject, DeclId interface) {
        if (isRecording) searches_[interface].insert({subject.kind, subject.decl});
    }
    /// Whether a noted search would have found one of the provides that `db` has declared from `first` on. That takes
    /// a provide of a protocol of the library, for a type of the library.
    bool missesProvide(CompilerDB& db, DeclId first) const;

private:
    mutable size_t openLists_ = 0;
    /// For each protocol or service, the outermost constructors of the types that it was searched for.
    DenseMap<DeclId, DenseSet<std::pair<TypeKind, DeclId>>> searches_;
};

} // namespace jade
