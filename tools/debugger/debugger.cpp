#include "tools/debugger/debugger.h"

#include "codegen/bytecode/machine.h"
#include "codegen/bytecode/values.h"
#include "tools/debugger/debugger_values.h"

#include <set>
#include <unistd.h>

namespace jade::driver {
namespace {

using bytecode::Frame;

constexpr StringRef Help = R"(break LINE | FILE:LINE | FUNCTION   stop there (b)
delete [NUMBER]                     remove one breakpoint, or all (d)
run, continue                       go on until something stops the program (r, c)
step                                go to the next line, into calls (s)
next                                go to the next line, over calls (n)
finish                              go on until this function returns
backtrace                           show the calls that led here (bt)
frame NUMBER                        look at one of them (f)
locals                              show its variables
print NAME                          show one, or a part such as `order.items[0]` (p)
list                                show the source around the line (l)
quit                                end the program (q)
)";

constexpr size_t ShownFrames = 50;

rt::Settings onOneWorker(std::span<char* const> arguments) {
    rt::Settings settings = rt::Settings::fromEnvironment(false, arguments);
    settings.workerCount = 1;
    return settings;
}

/// It stops only in the program's own code, on entering a line. Commands and the program share standard input.
class Debugger : bytecode::Observer {
public:
    Debugger(CompilerDB& db, mir::Program& program, std::span<char* const> arguments)
        : db_(db), program_(program), sources_(program.sources), machine_(program, onOneWorker(arguments), this) {}

    int run() {
        if (!takeCommands()) return 0;
        int status = machine_.runMain();
        say(fmt::format("The program has ended with status {}.\n", status));
        return status;
    }

private:
    enum class Motion : uint8_t { Continue, Step, Next, Finish };
    /// A file and a line in it.
    using Line = std::pair<FileId, uint32_t>;
    struct Breakpoint {
        std::optional<Line> line;
        std::set<mir::FunctionId> functions;
    };
    /// Where one call of the program's own was last seen.
    struct Activation {
        char* address;
        Line line;
        const bytecode::Instruction* pc;
    };

    void say(StringRef text) {
        machine_.runtime.console.write(text);
        machine_.runtime.console.flush();
    }
    const mir::Function& functionOf(Frame frame) const { return program_.functions[machine_.functionAt(frame.pc)]; }
    const bytecode::Routine& routineOf(Frame frame) const {
        return machine_.routines[machine_.functionAt(frame.pc).index];
    }
    uint32_t locationOf(Frame frame) const {
        return routineOf(frame).locations[frame.pc - routineOf(frame).code.data()];
    }
    Line lineAt(uint32_t offset) const { return {sources_.position(offset).file, sources_.position(offset).line}; }
    bool isOwnCode(Frame frame) const { return !functionOf(frame).isLibrary && locationOf(frame) != 0; }

    uint64_t step(rt::Task& task, Frame frame) override {
        if (&task != task_) {
            activations_.swap(otherActivations_[task_]);
            activations_.swap(otherActivations_[&task]);
            task_ = &task;
        }
        // Between two calls that have the same frame, their caller takes a step.
        while (!activations_.empty() && activations_.back().address < frame.address) activations_.pop_back();
        if (!isOwnCode(frame) || frame.pc->opcode == bytecode::Opcode::CheckStack ||
            frame.pc->opcode == bytecode::Opcode::Poll || frame.pc->opcode == bytecode::Opcode::Jump)
            return 1;
        bool isNewCall = activations_.empty() || activations_.back().address != frame.address;
        if (isNewCall) activations_.push_back({frame.address});
        Activation before = std::exchange(activations_.back(), {frame.address, lineAt(locationOf(frame)), frame.pc});
        Line line = activations_.back().line;
        // A loop on one line enters it again in each round.
        bool entersLine = line != before.line || (frame.pc <= before.pc && !isNewCall);

        for (const auto& [number, breakpoint] : breakpoints_)
            if ((entersLine && breakpoint.line == line) ||
                (isNewCall && breakpoint.functions.contains(machine_.functionAt(frame.pc))))
                return stop(frame, fmt::format("Breakpoint {}, ", number));
        bool hasReturned = activations_.size() < depthAtStop_ || (activations_.size() == depthAtStop_ && isNewCall);
        bool isDone = motion_ == Motion::Step   ? entersLine || hasReturned
                      : motion_ == Motion::Next ? hasReturned || (entersLine && activations_.size() == depthAtStop_)
                                                : motion_ == Motion::Finish && hasReturned;
        return isDone && (!steppedTask_ || steppedTask_ == &task) ? stop(frame, "") : 1;
    }

    void trapped(rt::Task& task, Frame frame) override {
        const auto& message = task.trap->message;
        if (!task.trap->isCancellation)
            stop(frame, fmt::format("Trap: {}\n", StringRef(message.begin(), message.size())));
    }

    uint64_t stop(Frame innermost, const std::string& reason) {
        frames_.clear();
        for (std::optional<Frame> frame = innermost; frame; frame = machine_.callerOf(*frame))
            if (isOwnCode(*frame)) frames_.push_back(*frame);
        selected_ = 0;
        say(reason + (frames_.empty() ? "" : describe(frames_[0]) + showSource(0)));
        // Other tasks may wait for anything, so there is no orderly end to wait for.
        if (!takeCommands()) _exit(0);
        return 1;
    }

    std::string describe(Frame frame) const {
        auto [file, line] = lineAt(locationOf(frame));
        return fmt::format("{} at {}:{}\n", functionOf(frame).name, sources_[file].portablePath, line);
    }

    std::string showSource(uint32_t context) const {
        auto [file, line] = lineAt(locationOf(frames_[selected_]));
        uint32_t last = std::min<uint32_t>(line + context, sources_[file].lineStarts.size());
        return joined(llvm::seq_inclusive(line - std::min(line - 1, context), last), "", [&](uint32_t number) {
            return fmt::format("{}{:>4} | {}\n", context > 0 && number == line ? '>' : ' ', number,
                               sources_.line(file, number));
        });
    }

    /// Until one lets the program go on. False to end it.
    bool takeCommands() {
        rt::Console& console = machine_.runtime.console;
        while (true) {
            if (isatty(STDIN_FILENO) != 0) say("(jadec) ");
            std::optional<size_t> length;
            while (!(length = console.takeLine({}))) console.readMore(true);
            if (length == 0) return false;
            std::string line(*length, '\0');
            console.takeLine(line);
            // An empty line repeats the last command.
            if (!StringRef(line).trim().empty()) lastCommand_ = StringRef(line).trim();
            auto [word, argument] = StringRef(lastCommand_).split(' ');
            auto is = [&](StringRef name, StringRef abbreviation = "") { return word == name || word == abbreviation; };
            if (word.empty()) continue;
            if (is("quit", "q")) return false;
            if (is("run", "r") || is("continue", "c")) return resume(Motion::Continue);
            if (is("step", "s")) return resume(Motion::Step);
            if (is("next", "n")) return resume(frames_.empty() ? Motion::Step : Motion::Next);
            if (is("finish") && !frames_.empty()) return resume(Motion::Finish);
            say(answer(word, argument.trim()));
        }
    }

    bool resume(Motion motion) {
        motion_ = motion;
        steppedTask_ = task_;
        auto isOuter = [&](const Activation& activation) {
            return activation.address >= frames_[motion == Motion::Step ? 0 : selected_].address;
        };
        depthAtStop_ = frames_.empty() ? 0 : llvm::count_if(activations_, isOuter);
        return true;
    }

    std::string answer(StringRef word, StringRef argument) {
        auto is = [&](StringRef name, StringRef abbreviation = "") { return word == name || word == abbreviation; };
        size_t number = 0;
        bool isNumber = !argument.getAsInteger(10, number);
        if (is("help", "h")) return Help.str();
        if (is("break", "b")) return addBreakpoint(argument);
        if (is("delete", "d")) {
            if (argument.empty()) breakpoints_.clear();
            return argument.empty() || (isNumber && breakpoints_.erase(number) > 0)
                       ? ""
                       : fmt::format("There is no breakpoint {}.\n", argument);
        }
        if (!is("backtrace", "bt") && !is("frame", "f") && !is("locals") && !is("print", "p") && !is("list", "l") &&
            !is("finish"))
            return fmt::format("Unknown command `{}`. `help` lists them.\n", word);
        if (frames_.empty()) return "The program has not started. Use `run` or `step`.\n";
        if (is("list", "l")) return showSource(4);
        if (is("locals"))
            return joined(visibleNames(), "", [&](const mir::NamedPlace& name) { return showVariable(name.name); });
        if (is("print", "p")) return showVariable(argument);
        if (is("frame", "f")) {
            if (!isNumber || number >= frames_.size())
                return fmt::format("The frames are 0 to {}.\n", frames_.size() - 1);
            selected_ = number;
            return describe(frames_[selected_]) + showSource(0);
        }
        std::string text = joined(llvm::seq(std::min(frames_.size(), ShownFrames)), "",
                                  [&](size_t index) { return fmt::format("#{} {}", index, describe(frames_[index])); });
        return frames_.size() > ShownFrames ? text + fmt::format("and {} more\n", frames_.size() - ShownFrames) : text;
    }

    std::string addBreakpoint(StringRef where) {
        size_t colon = where.rfind(':');
        StringRef path = colon == StringRef::npos ? "" : where.take_front(colon);
        uint32_t wanted = 0;
        bool isLine = !where.substr(colon + 1).getAsInteger(10, wanted);
        FileId current = frames_.empty() ? program_.entryFile : lineAt(locationOf(frames_[selected_])).first;
        Breakpoint breakpoint;
        // A line without code stands for the next one that has some.
        std::optional<Line>& nearest = breakpoint.line;
        for (mir::FunctionId id : program_.functions.ids()) {
            const mir::Function& function = program_.functions[id];
            if (function.isLibrary || function.isRemoved()) continue;
            if (!isLine && matchesName(function.name, where)) breakpoint.functions.insert(id);
            function.forEachInstruction([&](const mir::Instruction& instruction) {
                if (!isLine || instruction.location == 0 || instruction.op == mir::Op::CheckStack ||
                    instruction.op == mir::Op::Poll || instruction.op == mir::Op::Jump)
                    return;
                Line line = lineAt(instruction.location);
                StringRef file = sources_[line.first].portablePath;
                bool isInFile = path.empty() ? line.first == current
                                             : file == path || file.ends_with(("/" + path).str()) ||
                                                   path.ends_with(("/" + file).str());
                if (isInFile && line.second >= wanted && (!nearest || line < *nearest)) nearest = line;
            });
        }
        if (!nearest && breakpoint.functions.empty())
            return fmt::format("The program has no code {} `{}`.\n", isLine ? "at or after" : "for a function", where);
        breakpoints_[++breakpointCount_] = breakpoint;
        return fmt::format("Breakpoint {} at {}\n", breakpointCount_,
                           nearest ? fmt::format("{}:{}", sources_[nearest->first].portablePath, nearest->second)
                                   : where.str());
    }

    /// `push` and `Stack.push` both mean `Stack[i64].push`.
    static bool matchesName(StringRef name, StringRef wanted) {
        std::string plain;
        int depth = 0;
        for (char character : name) {
            depth += character == '[' ? 1 : 0;
            if (depth == 0) plain += character;
            depth -= character == ']' ? 1 : 0;
        }
        StringRef rest = plain;
        return name == wanted || (!wanted.empty() && rest.consume_back(wanted) &&
                                  (rest.empty() || rest.ends_with(".") || rest.ends_with(":")));
    }

    /// In the order of their declarations, without those that are shadowed.
    std::vector<mir::NamedPlace> visibleNames() const {
        Frame frame = frames_[selected_];
        std::vector<mir::NamedPlace> names;
        for (const mir::NamedPlace& name : functionOf(frame).names) {
            if (!name.scope.contains(locationOf(frame)) || routineOf(frame).slots[name.place.local.index] == 0)
                continue;
            llvm::erase_if(names, [&](const mir::NamedPlace& earlier) { return earlier.name == name.name; });
            names.push_back(name);
        }
        return names;
    }

    std::string showVariable(StringRef path) {
        Frame frame = frames_[selected_];
        StringRef root = path.take_until([](char character) { return character == '.' || character == '['; });
        for (const mir::NamedPlace& name : visibleNames()) {
            if (name.name != root) continue;
            const char* address = frame.address + routineOf(frame).slots[name.place.local.index];
            if (name.place.isIndirect) address = std::bit_cast<const char*>(bytecode::wordAt(address));
            return fmt::format("{} = {}\n", path,
                               describeValue(db_, program_, name.place.type, address + name.place.offset,
                                             path.drop_front(root.size())));
        }
        return fmt::format("There is no variable `{}` here.\n", root);
    }

    CompilerDB& db_;
    mir::Program& program_;
    const Sources& sources_;
    bytecode::Machine machine_;
    std::map<size_t, Breakpoint> breakpoints_;
    size_t breakpointCount_ = 0;
    std::string lastCommand_;
    Motion motion_ = Motion::Continue;
    /// Outermost first.
    std::vector<Activation> activations_;
    /// The task that those belong to, and the one that `step`, `next` and `finish` follow.
    const rt::Task* task_ = nullptr;
    const rt::Task* steppedTask_ = nullptr;
    std::map<const rt::Task*, std::vector<Activation>> otherActivations_;
    size_t depthAtStop_ = 0;
    /// While it is stopped; innermost first.
    std::vector<Frame> frames_;
    size_t selected_ = 0;
};

} // namespace

int debug(CompilerDB& db, mir::Program& program, std::span<char* const> arguments) {
    return Debugger(db, program, arguments).run();
}

} // namespace jade::driver
