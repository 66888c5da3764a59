#include "decoder.h"

#include <algorithm>

namespace {

struct Refusal {};

Decode decode_for(std::string_view opcode, Type last_type) {
    using Table = std::unordered_map<std::string_view, Decode>;
    auto table_of = [](std::initializer_list<const Family*> families) {
        Table table;
        for (const Family* family : families) table.insert(family->begin(), family->end());
        return table;
    };

    // `add`, `min` and a few more are in both, and go by their type.
    static const Table floats = table_of({&kFloatFamily});
    static const Table others = table_of({
        &kIntegerFamily,
        &kLogicFamily,
        &kComparisonFamily,
        &kConversionFamily,
        &kMovementFamily,
        &kLoadStoreFamily,
        &kAtomicFamily,
        &kWarpFamily,
        &kBarrierFamily,
        &kMbarrierFamily,
        &kAsyncCopyFamily,
        &kTensorMapFamily,
        &kMmaFamily,
        &kWgmmaFamily,
        &kControlFamily,
    });

    const Table& table = last_type.is_float() && floats.contains(opcode) ? floats : others;
    auto found = table.find(opcode);
    return found == table.end() ? nullptr : found->second;
}

}  // namespace

Decoder::Decoder(
    const Module& module, Kernel& kernel, Constants& constants, const Routine& routine,
    const Statement& statement
)
    : module(module), routine(routine), kernel_(kernel), constants_(constants), statement_(statement) {
    std::string_view rest = statement.text.substr(statement.opcode().size());
    while (!rest.empty()) {
        modifiers_.push_back(rest.substr(1, rest.find('.', 1) - 1));
        rest.remove_prefix(modifiers_.back().size() + 1);
    }
    annotation_ = {.text = statement.text, .line = module.syntax().lines[statement.location]};
}

void Decoder::append() {
    std::optional<Operand> guard;
    try {
        if (statement_.guard) guard = source(*statement_.guard, kPredicate);
        instruction.step = decode();
    } catch (const Refusal&) {
        std::string text(statement_.text);
        for (const Term& term : statement_.operands) {
            if (term.name.starts_with('%') && !special_register(term.name))
                text += " of " + std::string(term.name);
        }
        instruction = {.step = [text](Warp& warp, Mask lanes) {
            warp.fail(Trouble::Unsupported, lanes, text);
        }};
    }

    std::string_view opcode = statement_.opcode();
    instruction.meets = instruction.gathering != Gathering::None || instruction.steers ||
                        instruction.gives_way || opcode == "mbarrier" || opcode == "fence" ||
                        opcode == "membar";
    instruction.guard = guard;
    kernel_.code.push_back(std::move(instruction));
    kernel_.annotations.push_back(std::move(annotation_));
}

Step Decoder::decode() {
    Type last_type = kB32;
    for (std::string_view modifier : modifiers_) last_type = type_named(modifier).value_or(last_type);

    Decode decode = decode_for(statement_.opcode(), last_type);
    require(decode);
    Step step = decode(*this);
    require(modifiers_.empty());
    if (preludes_.empty()) return step;

    preludes_.push_back(step);
    return [steps = preludes_](Warp& warp, Mask lanes) {
        for (const Step& each : steps) each(warp, lanes);
    };
}

void Decoder::refuse() const { throw Refusal(); }

// Modifiers

bool Decoder::take(std::string_view modifier) {
    auto found = std::ranges::find(modifiers_, modifier);
    if (found == modifiers_.end()) return false;

    modifiers_.erase(found);
    return true;
}

std::optional<int> Decoder::choose(std::initializer_list<std::string_view> modifiers) {
    for (std::string_view present : modifiers_) {
        if (auto found = std::ranges::find(modifiers, present); found != modifiers.end()) {
            take(present);
            return found - modifiers.begin();
        }
    }
    return std::nullopt;
}

int Decoder::one_of(std::initializer_list<std::string_view> modifiers) {
    std::optional<int> chosen = choose(modifiers);
    require(chosen.has_value());
    return *chosen;
}

void Decoder::ignore(std::initializer_list<std::string_view> modifiers) {
    while (choose(modifiers)) {
    }
}

std::string_view Decoder::take_starting(std::string_view prefix) {
    for (std::string_view modifier : modifiers_) {
        if (modifier.starts_with(prefix) && take(modifier)) return modifier;
    }
    return {};
}

bool Decoder::ignore_cache_hints() {
    bool has_policy = take("L2::cache_hint");
    while (!take_starting("L1::").empty() || !take_starting("L2::").empty()) {
    }
    ignore({"ca", "cg", "cs", "lu", "wb", "wt", "nc"});
    return has_policy;
}

Type Decoder::type() {
    for (std::string_view modifier : modifiers_) {
        if (auto type = type_named(modifier); type && take(modifier)) return *type;
    }
    refuse();
}

Space Decoder::space() {
    using enum Space;
    static constexpr Space spaces[] = {Global, Constant,  Local,     Shared,   Shared,
                                       Shared, Parameter, Parameter, Parameter};
    auto chosen = choose(
        {"global", "const", "local", "shared", "shared::cta", "shared::cluster", "param", "param::entry",
         "param::func"}
    );
    return chosen ? spaces[*chosen] : Generic;
}

int Decoder::vector_length() { return 1 << (choose({"v2", "v4", "v8"}).value_or(-1) + 1); }

std::optional<Rounding> Decoder::rounding() {
    auto chosen = choose({"rn", "rz", "rm", "rp", "rna"});
    return chosen ? std::optional(Rounding(*chosen)) : std::nullopt;
}

// Operands

const Term& Decoder::term(size_t number) const {
    require(number < count());
    return statement_.operands[number];
}

std::vector<Term> Decoder::items(size_t number) const {
    const Term& whole = term(number);
    require(whole.form != Term::Vector || !whole.items.empty());
    return whole.form == Term::Vector || whole.form == Term::Pair ? whole.items : std::vector{whole};
}

s64 Decoder::immediate(size_t number) const {
    require(term(number).form == Term::Integer);
    return term(number).value;
}

Operand Decoder::register_operand(const Term& term, Type type) const {
    require(term.form == Term::Register);
    Type declared = routine.function->registers[term.index];
    require((declared.kind == Kind::Predicate) == (type.kind == Kind::Predicate));
    require((declared.width() > 32) == (type.width() > 32) && (declared.width() > 64) == (type.width() > 64));

    Operand operand = routine.registers[term.index];
    operand.negated = term.negated;
    return operand;
}

Operand Decoder::constant(u64 bits, Type type) {
    require(type.width() <= 64);
    bool is_predicate = type.kind == Kind::Predicate, is_wide = type.width() > 32;
    bits = is_predicate ? (bits ? kAllLanes : 0) : bits & low_bits(is_wide ? 64 : 32);

    auto [place, is_new] = constants_.try_emplace({bits, is_wide}, kernel_.constants.size());
    for (int lane = 0; is_new && lane < kLanes; lane++) {
        kernel_.constants.push_back(bits);
        if (is_wide) kernel_.constants.push_back(bits >> 32);
    }
    return {.offset = place->second, .is_constant = true, .is_wide = is_wide};
}

Operand Decoder::computed(Type type, std::function<u64(const Warp&, int lane)> value) {
    require(preludes_.size() < kTemporaries && type.width() <= 64);
    Operand place{.offset = u32(2 + preludes_.size()) * 2 * kLanes, .is_wide = type.width() > 32};

    preludes_.push_back([=](Warp& warp, Mask lanes) {
        if (type.kind == Kind::Predicate) return warp.set_predicate(place, value(warp, 0) ? lanes : 0, lanes);
        for (int lane : lanes_of(lanes)) warp.set(place, lane, value(warp, lane));
    });
    return place;
}

bool Decoder::is_in_frame(const Variable& variable) const {
    const auto& arguments = kernel_.entry->parameters;
    return variable.space == Space::Local ||
           (variable.space == Space::Parameter && std::ranges::find(arguments, &variable) == arguments.end());
}

// The address in the variable's own state space. That of a function's parameter is a local one.
Operand Decoder::symbol(const Term& term, Type type) {
    const Variable& variable = *term.variable;
    if (variable.space == Space::Global || variable.space == Space::Constant) {
        return constant(module.address_of(variable) + term.value, type);
    }

    require(kernel_.offsets.contains(&variable));
    u64 offset = kernel_.offsets.at(&variable) + term.value;
    if (is_in_frame(variable)) {
        return computed(type, [offset](const Warp& warp, int lane) { return warp.frames[lane] + offset; });
    }
    return constant(variable.space == Space::Parameter ? kParameterWindow + offset : offset, type);
}

Operand Decoder::source(const Term& term, Type type) {
    if (term.form == Term::Symbol) return symbol(term, type);

    if (term.form == Term::Name) {
        if (auto address = module.address_of_function(term.name)) return constant(*address, type);

        auto value = special_register(term.name);
        require(value != nullptr);
        return computed(type, value);
    }

    bool is_literal = term.form == Term::Integer || term.form == Term::Single || term.form == Term::Double;
    Operand operand = is_literal ? constant(literal_bits(term, type), type) : register_operand(term, type);
    operand.negated = term.negated;
    if (!is_literal && term.value != 0) {
        return computed(type, [=, added = term.value](const Warp& warp, int lane) {
            return warp.get(operand, lane) + added;
        });
    }

    if (type.is_float()) annotation_.float_sources.emplace_back(operand, type);
    return operand;
}

Operand Decoder::destination(const Term& term, Type type) {
    if (term.form == Term::Sink) return {.offset = 0, .is_wide = type.width() > 32};

    Operand operand = register_operand(term, type);
    if (type.is_float()) annotation_.float_results.emplace_back(operand, type);
    return operand;
}

std::vector<Operand> Decoder::sources(size_t number, Type type) {
    std::vector<Operand> operands;
    for (const Term& item : items(number)) operands.push_back(source(item, type));
    return operands;
}

std::vector<Operand> Decoder::destinations(size_t number, Type type) {
    std::vector<Operand> operands;
    for (const Term& item : items(number)) operands.push_back(destination(item, type));
    return operands;
}

Type Decoder::loosened(const Term& term, Type type) const {
    if (term.form != Term::Register || type.width() > 32) return type;
    return routine.function->registers[term.index].width() == 64 ? kB64 : type;
}

Operand Decoder::loose_source(const Term& term, Type type) { return source(term, loosened(term, type)); }

Operand Decoder::loose_destination(const Term& term, Type type) {
    return destination(term, loosened(term, type));
}

Address Decoder::address(size_t number, Space space) {
    require(term(number).form == Term::Address && !term(number).items.empty());
    Term base = term(number).items[0];

    if (base.form == Term::Register) {
        u64 offset = std::exchange(base.value, 0);
        return {loose_source(base, kB32), offset, space};
    }
    if (base.form == Term::Symbol) {
        space = is_in_frame(*base.variable) ? Space::Local : base.variable->space;
    }
    return {source(base, kB64), 0, space};
}

u32 Decoder::label(std::string_view name) const {
    const auto& scopes = routine.function->scopes;
    for (u32 scope = statement_.scope;; scope = scopes[scope].parent) {
        if (scopes[scope].labels.contains(name)) return routine.start + scopes[scope].labels.at(name);
        require(scope != 0);
    }
}

std::vector<u32> Decoder::branch_targets(std::string_view name) const {
    const auto& scopes = routine.function->scopes;
    u32 scope = statement_.scope;
    for (; !scopes[scope].branch_targets.contains(name); scope = scopes[scope].parent) require(scope != 0);

    std::vector<u32> targets;
    for (std::string_view target : scopes[scope].branch_targets.at(name)) targets.push_back(label(target));
    return targets;
}

Operand Decoder::gather_members(size_t number) {
    require(term(number).form != Term::Name && term(number).form != Term::Symbol);
    instruction.gathering = Gathering::Members;
    return instruction.members = source(number, kB32);
}
