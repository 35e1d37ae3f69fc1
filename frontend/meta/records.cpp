// Meta records: what the refinements of a declaration add up to.
#include "frontend/db/solver.h"

namespace jade {

ValueId Meta::recordOf(DeclId subject) {
    auto [entry, isNew] = records_.try_emplace(subject);
    Record& record = entry->second;
    // A refinement sees what the earlier ones have made.
    if (record.isComplete || (!isNew && !running_.empty() && subjects_.lookup(running_.back()) == subject))
        return record.value;
    const Decl& decl = db_[subject];
    if (!isNew) {
        db_.report(Diag::Cycle, {}, decl.name)
            .note("one of its refinements needs to know what they all add up to")
            .fix("in a typefn, put such a check into `db.defer(() => ...)`");
        return {};
    }
    record.value = db_.blueprints.baseOf(subject) ? recordOf(db_.blueprints.baseOf(subject))
                                                  : call({db_.library.item(LibraryItem::EmptyRecord)}, {});
    for (NodeId refinement : db_.decls.refinementsOf(subject)) {
        if (db_.policies.isPolicy(refinement)) continue;
        Because unrelated(*this);
        ValueId labels = valueOf({addThunk(refinement, decl.module, {.subject = subject})});
        Because cause(*this, db_[refinement].range, "needed for this refinement");
        record.value = call({db_.library.item(LibraryItem::Refined)}, {record.value, labels});
        if (!record.value) break;
    }
    record.isComplete = true;
    if (record.wasTakenAsCopyable && givesUpCopying(subject))
        db_.report(Diag::Cycle, decl.range, decl.name)
            .note("its refinements use it before they have made it `!Copyable`");
    return record.value;
}

bool Meta::givesUpCopying(DeclId type) {
    // Every use of a type asks this, and its own refinements may use it.
    if (auto open = records_.find(type); open != records_.end() && !open->second.isComplete) {
        open->second.wasTakenAsCopyable = true;
        return false;
    }
    ValueId answer = call({db_.library.item(LibraryItem::Removes)},
                          {recordOf(type), db_.values.integer(numbering.of(db_.items.copyable))});
    return answer && db_[answer].bits != 0;
}

SmallVector<ValueId> Meta::consumersOf(DeclId function) {
    if (!db_.policies.of(function).hasRecord) return {};
    ValueId ids = call({db_.library.item(LibraryItem::ConsumersIn)}, recordOf(function));
    SmallVector<ValueId> consumers = ids ? db_.values.itemsOf(ids) : SmallVector<ValueId>();
    for (ValueId& consumer : consumers) consumer = ValueId(db_[consumer].bits);
    // A provide of the program for a type such as `str` wraps only the program's own functions.
    llvm::erase_if(consumers, [&](ValueId consumer) {
        return !Solver(db_, function).mayProvide(db_[consumer].type, db_.library.item(LibraryItem::MetaConsumer));
    });
    return consumers;
}

bool Meta::isCold(DeclId function) {
    if (db_.decls.refinementsOf(function).empty() || !db_.policies.of(function).hasRecord) return false;
    ValueId answer = call({db_.library.item(LibraryItem::IsCold)}, recordOf(function));
    return answer && db_[answer].bits != 0;
}

std::optional<Linkage> Meta::linkageOf(DeclId function) {
    ValueId answer = call({db_.library.item(LibraryItem::LinkageIn)}, recordOf(function));
    if (!answer) return std::nullopt;
    auto part = [&](ValueId whole, size_t position) -> const Value& { return db_[db_[whole].parts[position]]; };
    StringRef symbol = part(answer, 1).bytes;
    Linkage linkage{{}, symbol.empty() ? db_[function].name : symbol, part(answer, 2).bits, part(answer, 3).bits != 0};
    for (ValueId library : db_.values.itemsOf(db_[answer].parts[0]))
        linkage.libraries.push_back({part(library, 0).bytes, part(library, 1).bytes});
    return linkage;
}

/// The text of a function's label, or an empty text. The checker asks this at each call, which may stand in the
/// function's own refinements. So for a function of the program, a record that is not complete yet counts as empty.
StringRef Meta::textLabel(DeclId function, StringRef key) {
    if (!db_.decls.isLibrary(function) && !(records_.contains(function) && records_[function].isComplete)) return {};
    ValueId text = call({db_.library.item(LibraryItem::TextIn)}, {recordOf(function), db_.values.text(key)});
    return text ? db_[text].bytes : StringRef();
}

DeclId Meta::literalParameterOf(DeclId function) {
    return db_.decls.memberNamed(function, textLabel(function, "literal"));
}

DeclId Meta::precheckOf(DeclId function) {
    return db_.decls.memberNamed(db_[function].module, textLabel(function, "precheck"));
}

} // namespace jade
