// Writes types and functions as users do.

#include "frontend/db/compiler_db.h"
#include "frontend/session/inputs.h"

namespace jade {

std::string TypePrinter::show(TypeId type) const {
    constexpr uint32_t LongestShown = 60;
    const Type& info = db_[type];
    auto part = [&](TypeId arg) { return db_[arg].weight > LongestShown ? "..." : show(arg); };
    auto list = [&](ArrayRef<TypeId> args) { return joined(args, ", ", part); };
    auto shared = [&](const std::string& text) {
        return info.isSend ? fmt::format("({} :> Share(Send))", text) : text;
    };
    switch (info.kind) {
    case TypeKind::Tuple: return fmt::format("({})", list(info.args));
    case TypeKind::Record: {
        auto field = [&](auto pair) { return fmt::format("{}: {}", std::get<0>(pair), part(std::get<1>(pair))); };
        return fmt::format("{{ {} }}", joined(llvm::zip(info.names, info.args), ", ", field));
    }
    case TypeKind::Value: return db_.values.show(ValueId(info.number));
    case TypeKind::Computed:
        if (db_[info.decl].kind == DeclKind::Thunk) return "meta " + db_.sources.text(db_[info.decl].range).str();
        [[fallthrough]];
    case TypeKind::Nominal:
        if (db_.is(type, LibraryItem::Slot)) return "slot";
        if (info.decl == db_.items.list) return fmt::format("[{}]", part(info.args[0]));
        if (info.decl == db_.items.array) return fmt::format("[{}; {}]", part(info.args[0]), part(info.args[1]));
        if (info.args.empty()) return db_[info.decl].name.str();
        // The row of an iterator, and that of an adaptor's function, is empty by default.
        if (info.args.size() > 1 && info.args.back() == Types::EmptyRow &&
            (info.decl == db_.items.iterator || db_[db_[info.decl].module].name.starts_with("jdl::iterators")))
            return fmt::format("{}[{}]", db_[info.decl].name, list(info.args.drop_back()));
        return fmt::format("{}[{}]", db_[info.decl].name, list(info.args));
    case TypeKind::Dyn: return shared("dyn " + part(info.args[0]));
    case TypeKind::Function: {
        std::string row = info.row() == Types::EmptyRow ? "" : part(info.row());
        return shared(fmt::format("({}) ->{} {}", list(info.parameters()), row, part(info.result())));
    }
    case TypeKind::Inout: return "inout " + part(info.args[0]);
    case TypeKind::Own: return "own " + part(info.args[0]);
    case TypeKind::Row: {
        TypeList entries(info.args);
        llvm::erase_if(entries, [&](TypeId entry) { return db_.meta.isMetaEntry(entry); });
        llvm::stable_sort(entries, [&](TypeId a, TypeId b) {
            return std::pair(db_[a].kind, show(a)) < std::pair(db_[b].kind, show(b));
        });
        return fmt::format("{}{{{}}}", entries.size() < info.args.size() ? "Meta" : "", list(entries));
    }
    case TypeKind::Throw: return fmt::format("Throw[{}]", part(info.args[0]));
    case TypeKind::TagCase:
    case TypeKind::Param: return db_[info.decl].name.str();
    case TypeKind::Variable: return "_";
    default: return builtinName(info.kind).str();
    }
}

std::string TypePrinter::show(const Instance& instance) {
    const Decl& decl = db_[instance.decl];
    if (!decl.parent) return "start";
    const Decl& parent = db_[decl.parent];
    ArrayRef<TypeId> args = instance.args;
    std::string owner;
    if (parent.kind == DeclKind::Module) {
        if (decl.module != db_.modules.entryModule() && parent.name != Inputs::ModuleName)
            owner = fmt::format("{}::", parent.name);
    } else if (parent.kind == DeclKind::Provide || parent.isInterface()) {
        owner =
            show(parent.isInterface() ? args[0] : db_.types.substitute(db_.signatures.typeOf(decl.parent), args)) + ".";
    } else {
        owner = show(Instance{decl.parent, instance.args}) + ".";
    }
    // Rows would make names long, and say little about which function it is.
    TypeList own(args.drop_front(std::min(args.size(), parent.generics.size())));
    llvm::erase_if(own, [&](TypeId arg) { return db_[arg].kind == TypeKind::Row; });
    if (own.empty()) return owner + decl.name.str();
    return fmt::format("{}{}[{}]", owner, decl.name, joined(own, ", ", [&](TypeId arg) { return show(arg); }));
}

} // namespace jade
