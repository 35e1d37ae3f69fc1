#include "frontend/syntax/habits.h"

#include <llvm/ADT/StringExtras.h>

namespace jade {
namespace {

struct Habit {
    /// Tokens with spaces between them. `$` is any one, and the one after `@` is where the parser fails.
    StringRef pattern;
    StringRef advice;
};

constexpr StringRef SeveralProtocols =
    "for a value that provides several protocols, take a type parameter: `[T: A + B]`";

constexpr auto Habits = std::to_array<Habit>({
    {"@and", "write `&&`"},
    {"@or", "write `||`"},
    {"not @$", "write `!`"},
    {"@elif", "write `else if`"},
    {"let @$", "write `val`"},
    {"switch @$", "write `match`"},
    {"loop { @$", "write `while true`"},
    {"for ( $ @in", "remove the parentheses"},
    {"* @*", "write `base.pow(exponent)`"},
    {"+ @+", "write `+= 1`"},
    {".. @.", "write `..=`"},
    {".. @<", "write `..`, which leaves out its end"},
    {": @inout", "write `inout` before the name"},
    {": @&", "there are no references: leave out the `&`, or write `inout` before the name"},
    {"( @& self", "write `self`"},
    {"( @& mut", "write `inout`"},
    {"mut @$", "write `inout` for a parameter, or `var` for a variable"},
    {": $ @?", "write `Option[T]`"},
    {"-> $ @?", "write `Option[T]`"},
    {"$ @< $ >", "type arguments stand in square brackets"},
    {"$ @< $ ,", "type arguments stand in square brackets"},
    {"= struct @{", "write `type Name : struct { ... }`"},
    {"@val $ :", "a field is read-only without a keyword"},
    {"? @$ :", "write `if condition { a } else { b }`"},
    {"@. $", "a variant needs no dot where its type is expected"},
    {"@->", "a match arm or a lambda has `=>`"},
    {"@else =>", "write `_ =>`"},
    {"$ @! (", "there are no macros: write `print(\"${x}\")`"},
    {"[ $ @:", "there is no map literal: start from `Map.new()`"},
    {"( @| $", "write a lambda as `(x) => ...`"},
    {". $ @{", "pass a lambda in parentheses: `f((x) => ...)`"},
    {", @.. }", "leave out the `..`: a struct pattern need not name every field"},
    {"impl @$", "write `dyn P` for any value that provides `P`, or take a type parameter: `[T: P]`"},
    {"some @$", "write `dyn P` for any value that provides `P`, or take a type parameter: `[T: P]`"},
    {"any @$", "write `dyn P`"},
    {"interface @{", "there is no type of all values: write `dyn P` with a protocol, or take a type parameter"},
    {": $ @+", SeveralProtocols},
    {": $ @&", SeveralProtocols},
    {"[ $ @= $ ]", "protocols have no associated types: give the type argument alone, as in `Iterator[i64]`"},
    {"@where", "write the bounds with the type parameters: `[T: Display]`"},
    {"@static", "leave out `static`: a function without `self` belongs to the type"},
    {"@mutating", "leave out `mutating`, and take `inout self`"},
    {"@var $ : $ {", "write a getter: `get name(self) -> Type`"},
    {"defer @$", "put the code in braces: `defer { file.close() }`"},
    {"@finally", "write `defer { ... }` at the start of the block"},
    {"guard @$", "write `val Some(x) = value else { return }`, or an `if` that returns"},
    {"if case @$", "write `if val`"},
    {"@: =", "declare it with `val` or `var`, in a statement of its own"},
    {"( @val", "remove the parentheses"},
    {"if @val", "a guard cannot bind: match on a tuple of both values"},
});

constexpr auto Names = std::to_array<Habit>({
    {"int Int usize long", "write `i64`"},
    {"float Float double Double", "write `f64`"},
    {"String string", "write `str`"},
    {"Bool boolean Boolean", "write `bool`"},
    {"void Void Unit", "leave the result out, or write `()`"},
    {"Vec Array", "write `[T]`"},
    {"Box", "leave it out: a recursive type and a `dyn` value need no box"},
    {"HashMap Dictionary", "write `Map`"},
    {"null nil", "write `None`"},
    {"True", "write `true`"},
    {"False", "write `false`"},
    {"this", "write `self`"},
    {"self", "make `self` the function's first parameter"},
    {"println printf", "write `print`"},
    {"panic", "write `trap`"},
    {"len abs sqrt pow floor round sin cos", "it is a method: write it after a `.`"},
});

} // namespace

std::optional<StringRef> adviceAt(ArrayRef<Token> tokens, size_t position) {
    for (const Habit& habit : Habits) {
        size_t next = position - habit.pattern.split('@').first.count(' ');
        auto matches = [&](StringRef word) {
            size_t at = next++;
            return at < tokens.size() && (tokens[at].text == word.ltrim('@') || word.ends_with("$"));
        };
        if (llvm::all_of(llvm::split(habit.pattern, ' '), matches)) return habit.advice;
    }
    constexpr StringRef InfixOperators = "+ - * / % +% -% *% & | ^ << >> == != < <= > >= .. ..= as";
    const Token& found = tokens[position];
    if (found.isFirstOnLine && found.kind != Tok::String &&
        llvm::is_contained(llvm::split(InfixOperators, ' '), found.text))
        return "to go on in the next line, end this one with the operator";
    // In a `match`, the `-` has been taken for the start of a pattern.
    if (position >= 2 && tokens[position - 2].isFirstOnLine && tokens[position - 2].kind == Tok::Minus &&
        found.isFirstOnLine)
        return "to subtract, move the `-` to the end of the line before it";
    return std::nullopt;
}

std::optional<StringRef> adviceForName(StringRef name) {
    const auto* habit = llvm::find_if(
        Names, [&](const Habit& known) { return llvm::is_contained(llvm::split(known.pattern, ' '), name); });
    return habit != Names.end() ? std::optional(habit->advice) : std::nullopt;
}

} // namespace jade
