#include "tools/driver/source_digest.h"

#include "frontend/db/boundaries.h"
#include "mir/post_order.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/Support/xxhash.h>

namespace jade::driver {
namespace {

uint64_t hashOfText(StringRef text) { return llvm::xxh3_64bits(text); }

void forEachWord(StringRef text, llvm::function_ref<void(StringRef)> visit) {
    auto isLetter = [](char letter) { return llvm::isAlnum(letter) || letter == '_' || !llvm::isASCII(letter); };
    for (text = text.drop_until(isLetter); !text.empty(); text = text.drop_while(isLetter).drop_until(isLetter))
        visit(text.take_while(isLetter));
}

/// The text of a module that is left without the given ranges, which are sorted.
SmallVector<StringRef, 0> textWithout(const SourceFile& file, ArrayRef<SourceRange> gaps) {
    SmallVector<StringRef, 0> pieces;
    size_t start = 0;
    auto addUpTo = [&](size_t end) {
        if (StringRef piece = StringRef(file.text).slice(start, end).trim(); !piece.empty()) pieces.push_back(piece);
    };
    for (SourceRange gap : gaps) {
        addUpTo(gap.begin - file.firstOffset);
        start = gap.end - file.firstOffset;
    }
    addUpTo(file.text.size());
    return pieces;
}

/// Other modules cannot depend on a private function at all, unless a declaration such as a constant names it.
uint64_t ownInterfaceOf(const CompilerDB& db, DeclId module) {
    SmallVector<SourceRange, 0> bodies;
    SmallVector<SourceRange, 0> bodiesAndPrivates;
    DenseSet<StringRef> privateNames;
    SourceDigest::forEachFunction(db, module, [&](DeclId id) {
        const Decl& function = db[id];
        NodeId body = db.decls.definitionOf(id);
        if (!body) return;
        bool isPrivate = function.parent == module && !function.modifiers.isPublic &&
                         db.decls.refinementsOf(id).empty() && !db.modules.isMain(id);
        bodies.push_back(db[body].range);
        bodiesAndPrivates.push_back(isPrivate ? db[function.node].range.to(db[body].range) : db[body].range);
        if (isPrivate) privateNames.insert(function.name);
    });
    auto hasPrivateName = [&](StringRef text) {
        bool isFound = false;
        forEachWord(text, [&](StringRef word) { isFound |= privateNames.contains(word); });
        return isFound;
    };

    const SourceFile& file = db.sources[db.modules.fileOf(module)];
    auto pieces = textWithout(file, bodiesAndPrivates);
    if (!privateNames.empty() && llvm::any_of(pieces, hasPrivateName)) pieces = textWithout(file, bodies);
    NameBuilder interface(db[module].name);
    for (StringRef piece : pieces) interface.add(piece);
    return interface.finish().hash.first;
}

StringRef signatureTextOf(const CompilerDB& db, DeclId function) {
    SourceRange range = db[db[function].node].range;
    if (NodeId body = db.decls.definitionOf(function)) range.end = db[body].range.begin;
    return db.sources.text(range);
}

/// Code can use such a provide without importing its module.
bool isForTypeFromElsewhere(CompilerDB& db, DeclId provide) {
    const Type& subject = db[db.signatures.typeOf(provide)];
    return subject.kind != TypeKind::Nominal || db[subject.decl].module != db[provide].module;
}

/// Adds the modules that declare the parts of a type. False if a part is computed, and so may depend on anything.
bool addModulesNamedBy(const CompilerDB& db, TypeId type, DenseSet<DeclId>& modules) {
    if (!type) return true;
    const Type& info = db[type];
    if (info.kind == TypeKind::Computed || info.kind == TypeKind::Value) return false;
    if (info.decl && !db.decls.isLibrary(info.decl)) modules.insert(db[info.decl].module);
    return llvm::all_of(info.args, [&](TypeId arg) { return addModulesNamedBy(db, arg, modules); });
}

/// What the users of a provide can depend on. For a plain one, that is its signatures and the interfaces of the modules
/// that those name. For any other, it is the interface of its own module.
uint64_t interfaceOfProvide(CompilerDB& db, DeclId provide, const DenseMap<DeclId, uint64_t>& interfaces) {
    auto isPlain = [&](DeclId decl) { return db[decl].generics.empty() && db.decls.refinementsOf(decl).empty(); };
    auto hasDefault = [&](DeclId parameter) { return bool(db.decls.definitionOf(parameter)); };
    uint64_t whole = interfaces.lookup(db[provide].module);
    if (!isPlain(provide)) return whole;

    NameBuilder hash("provide");
    hash.add(db.stableNames.of(provide)).add(db.stableNames.of(db.signatures.typeOf(provide)));
    SmallVector<TypeId> named{db.signatures.interfaceOf(provide)};
    for (DeclId member : db[provide].members) {
        if (db[member].kind != DeclKind::Function || !isPlain(member) || llvm::any_of(db[member].members, hasDefault))
            return whole;
        named.push_back(db.signatures.typeOf(member));
        const Modifiers& modifiers = db[member].modifiers;
        hash.add(db[member].name).add(modifiers.isPrivate ? 1 : 0).add(modifiers.isGetter ? 1 : 0);
        for (DeclId parameter : db[member].members)
            hash.add(db[parameter].name).add(db[parameter].modifiers.isOwn ? 1 : 0);
    }

    DenseSet<DeclId> modules;
    for (TypeId type : named) {
        if (!addModulesNamedBy(db, type, modules)) return whole;
        hash.add(db.stableNames.of(type));
    }
    // Code that uses the provide names the subject, and so depends on the subject's modules already.
    DenseSet<DeclId> ofSubject;
    if (!addModulesNamedBy(db, db.signatures.typeOf(provide), ofSubject)) return whole;
    uint64_t sum = hash.finish().hash.first;
    for (DeclId module : modules)
        if (!ofSubject.contains(module)) sum += interfaces.lookup(module);
    return sum;
}

/// A hash of which modules of dependencies a module imports. That can make their provides visible to all code.
uint64_t importsOfDependencies(CompilerDB& db, DeclId module) {
    uint64_t sum = 0;
    for (DeclId imported : db.modules.importsOf(module))
        if (!db.decls.isLibrary(imported) && !db.boundaries().isInProgram(imported))
            sum += NameBuilder(db[module].name).add(db[imported].name).finish().hash.first;
    return sum;
}

/// For each module, a hash of the given hashes of all modules that it reaches, itself included.
std::vector<uint64_t> withImports(ArrayRef<uint64_t> own, ArrayRef<SmallVector<uint32_t>> imports) {
    std::vector<llvm::BitVector> reached(own.size(), llvm::BitVector(own.size()));
    std::vector<uint32_t> order;
    std::vector<bool> isSeen(own.size());
    for (uint32_t module = 0; module < own.size(); ++module) {
        reached[module].set(module);
        mir::appendPostOrder(
            module, [&](uint32_t next, auto visit) { llvm::for_each(imports[next], visit); }, isSeen, order);
    }
    // Imported modules come first, so only cycles of imports take more than one round.
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
        for (uint32_t module : order) {
            size_t before = reached[module].count();
            for (uint32_t imported : imports[module]) reached[module] |= reached[imported];
            hasGrown |= reached[module].count() > before;
        }
    }
    std::vector<uint64_t> sums(own.size());
    for (auto [sum, modules] : llvm::zip(sums, reached))
        for (unsigned module : modules.set_bits()) sum += own[module];
    return sums;
}

} // namespace

void SourceDigest::forEachFunction(const CompilerDB& db, DeclId module, llvm::function_ref<void(DeclId)> visit) {
    for (DeclId item : db[module].members) {
        bool hasFunctions = db[item].kind == DeclKind::Provide || db[item].isInterface();
        for (DeclId id : hasFunctions ? ArrayRef<DeclId>(db[item].members) : ArrayRef(item))
            if (db[id].kind == DeclKind::Function) visit(id);
    }
}

uint64_t SourceDigest::meaningOf(CompilerDB& db, DeclId function) const {
    DeclId module = db[function].module;
    SourceRange range = db[db[function].node].range;
    if (NodeId body = db.decls.definitionOf(function)) range.end = std::max(range.end, db[body].range.end);
    StringRef text = db.sources.text(range);
    NameBuilder meaning(text);
    // A private function is in no interface. Yet it can hide a name from the prelude or from an import, and meta code
    // can read its signature without running it.
    forEachWord(text, [&](StringRef word) {
        DeclId named = db.decls.memberNamed(module, word);
        if (named) meaning.add(db[named].kind == DeclKind::Function ? signatureTextOf(db, named) : word);
    });
    // Its callers need not import its module, whose constants, types and imports it uses.
    DeclId parent = db[function].parent;
    if (db[parent].kind == DeclKind::Provide && isForTypeFromElsewhere(db, parent))
        if (auto found = modules.find(db.stableNames.of(module).hash.first); found != modules.end())
            meaning.add(found->second.interface);
    return meaning.finish().hash.first;
}

SourceDigest SourceDigest::of(CompilerDB& db) {
    SmallVector<DeclId> modules = db.modules.programModules();
    DenseMap<DeclId, uint32_t> positions;
    for (auto [position, module] : llvm::enumerate(modules)) positions[module] = position;
    std::vector<uint64_t> own;
    std::vector<SmallVector<uint32_t>> imports(modules.size());
    for (auto [module, imported] : llvm::zip(modules, imports)) {
        own.push_back(ownInterfaceOf(db, module));
        for (DeclId other : db.modules.importsOf(module))
            if (auto found = positions.find(other); found != positions.end()) imported.push_back(found->second);
    }

    SourceDigest digest{.common = db.stableNames.of(db.modules.entryModule()).hash.first};
    digest.common += db.modules.mainFunction() ? 1 : 0;
    DenseMap<DeclId, uint64_t> interfaces;
    for (auto [module, interface] : llvm::zip(modules, withImports(own, imports))) interfaces[module] = interface;
    for (DeclId module : modules) {
        const SourceFile& file = db.sources[db.modules.fileOf(module)];
        StableName name = db.stableNames.of(module);
        digest.modules[name.hash.first] = {hashOfText(file.text) ^ hashOfText(file.portablePath), interfaces[module],
                                           name.modules};
        digest.common += importsOfDependencies(db, module);
        for (DeclId item : db[module].members) {
            if (db[item].kind != DeclKind::Provide) continue;
            if (isForTypeFromElsewhere(db, item)) digest.common += interfaceOfProvide(db, item, interfaces);
            if (TypeId interface = db.signatures.interfaceOf(item))
                digest.providers[db.stableNames.of(db[interface].decl).hash.first] += interfaces[module];
        }
    }
    return digest;
}

} // namespace jade::driver
