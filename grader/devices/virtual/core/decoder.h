// Turns one statement into a step. The files in instructions/ say how, each for a family of opcodes.
//
// Trust boundary: an operand comes out of here only if its register is as wide as the step will take it to
// be. A statement with a modifier that nobody asked about is refused, never run as if the modifier were not
// there.
#pragma once

#include <initializer_list>
#include <tuple>

#include "floats.h"
#include "machine.h"

class Decoder;
using Decode = Step (*)(Decoder&);
using Family = std::vector<std::pair<std::string_view, Decode>>;

// Where a load or a store goes.
struct Address {
    Operand base;
    u64 offset = 0;
    Space space = Space::Generic;

    u64 of(const Warp& warp, int lane) const { return from(warp.get(base, lane)); }

    PerLane<u64> of_lanes(const Warp& warp) const {
        PerLane<u64> addresses;
        for (int lane = 0; lane < kLanes; lane++) addresses[lane] = of(warp, lane);
        return addresses;
    }

    u64 from(u64 base_value) const {
        u64 address = base_value + offset;
        if (space == Space::Shared) return kSharedWindow + s32(address);
        return space == Space::Local ? kLocalWindow + s32(address) : address;
    }
};

class Decoder {
public:
    using Constants = std::map<std::pair<u64, int>, u32>;

    // The first registers hold what is thrown away, and what one instruction needs for a moment.
    static constexpr u32 kTemporaries = 8, kReservedWords = (2 + kTemporaries) * 2 * kLanes;

    Decoder(
        const Module& module, Kernel& kernel, Constants& constants, const Routine& routine,
        const Statement& statement
    );

    // Adds the instruction to the kernel. One that cannot be decoded reports that if it is ever reached.
    void append();

    [[noreturn]] void refuse() const;
    void require(bool condition) const {
        if (!condition) refuse();
    }

    // Modifiers. Each is used up by being asked for.
    bool take(std::string_view modifier);
    std::optional<int> choose(std::initializer_list<std::string_view> modifiers);
    int one_of(std::initializer_list<std::string_view> modifiers);
    void ignore(std::initializer_list<std::string_view> modifiers);
    bool ignore_cache_hints();  // Says whether a last operand holds a cache policy.
    std::string_view take_starting(std::string_view prefix);
    Type type();
    Space space();
    int vector_length();
    std::optional<Rounding> rounding();

    // Operands
    size_t count() const { return statement_.operands.size(); }
    const Term& term(size_t number) const;
    std::vector<Term> items(size_t number) const;  // Of a vector or a pair, or the operand alone.
    s64 immediate(size_t number) const;
    Operand source(const Term& term, Type type);
    Operand destination(const Term& term, Type type);
    Operand source(size_t number, Type type) { return source(term(number), type); }
    Operand destination(size_t number, Type type) { return destination(term(number), type); }
    std::vector<Operand> sources(size_t number, Type type);
    std::vector<Operand> destinations(size_t number, Type type);

    // For loads, stores and conversions, whose registers may be wider than their type.
    Operand loose_source(const Term& term, Type type);
    Operand loose_destination(const Term& term, Type type);
    Address address(size_t number, Space space);
    u32 label(std::string_view name) const;
    std::vector<u32> branch_targets(std::string_view name) const;
    Operand constant(u64 bits, Type type);

    void gather_warp() { instruction.gathering = Gathering::Warp; }
    Operand gather_members(size_t number);

    const Module& module;
    const Kernel& kernel() const { return kernel_; }
    const Routine& routine;
    Instruction instruction;

private:
    Step decode();
    Operand register_operand(const Term& term, Type type) const;
    Operand symbol(const Term& term, Type type);
    bool is_in_frame(const Variable& variable) const;
    Operand computed(Type type, std::function<u64(const Warp&, int lane)> value);
    Type loosened(const Term& term, Type type) const;

    Kernel& kernel_;
    Constants& constants_;
    const Statement& statement_;
    std::vector<std::string_view> modifiers_;
    std::vector<Step> preludes_;
    Annotation annotation_;
};

// The value of a special register, such as %tid.x, if there is one of this name.
std::function<u64(const Warp&, int lane)> special_register(std::string_view name);

extern const Family kIntegerFamily, kLogicFamily, kFloatFamily, kComparisonFamily, kConversionFamily,
    kMovementFamily, kLoadStoreFamily, kAtomicFamily, kWarpFamily, kBarrierFamily, kMbarrierFamily,
    kAsyncCopyFamily, kTensorMapFamily, kMmaFamily, kWgmmaFamily, kControlFamily;
