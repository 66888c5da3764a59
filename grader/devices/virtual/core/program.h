// A module's variables in memory, and its kernels decoded into steps that can run.
#pragma once

#include <cstdlib>
#include <functional>
#include <memory>
#include <unordered_map>

#include "finding.h"
#include "syntax.h"

struct Warp;

// Generic addresses. No window overlaps what a host's allocator hands out.
constexpr u64 kWindowBytes = u64{1} << 32;
constexpr u64 kSharedWindow = u64{0x7A} << 56;
constexpr u64 kLocalWindow = kSharedWindow + 4 * kWindowBytes;
constexpr u64 kParameterWindow = kSharedWindow + 8 * kWindowBytes;
constexpr u64 kFunctionWindow = kSharedWindow + 12 * kWindowBytes;

// An H100 keeps the first kilobyte of a block's shared memory for itself.
constexpr u32 kSharedStart = 1024;

// A shared address in another block of the cluster has that block's rank, plus one, from this bit on.
constexpr int kRankShift = 24;

// Where 32 lanes' values lie: in 32 words, in 32 double words if it is wide, or for a predicate in 32 bits.
struct Operand {
    u32 offset = 0;  // In words, into the warp's registers or the kernel's constants.
    bool is_constant = false, is_wide = false, negated = false;
};

// A register of 128 bits is two of 64, one after the other.
inline Operand upper_half(Operand whole) {
    whole.offset += 2 * kLanes;
    return whole;
}

using Step = std::function<void(Warp&, Mask)>;

// Which lanes must have reached an instruction before it runs.
enum class Gathering { None, Warp, Members };

struct Instruction {
    Step step;
    std::optional<Operand> guard;
    Gathering gathering = Gathering::None;
    Operand members;
    std::optional<u32> target;  // Of a direct branch, which the scheduler takes itself.
    bool steers = false;        // The step decides where its lanes go on.
    bool gives_way = false;     // Other warps catch up before it runs: see warps.cpp.
    bool meets = false;         // It may order the accesses of a warp's lanes: see lane_races.cpp.
};

// What is known of an instruction beside what runs it.
struct Annotation {
    std::string_view text;
    s32 line = 0;
    std::vector<std::pair<Operand, Type>> float_sources, float_results;
};

// A function in a kernel's code. Its parameters and local variables lie in a frame on the thread's stack.
struct Routine {
    const Function* function = nullptr;
    u32 start = 0;
    u64 frame_bytes = 0;
    std::vector<Operand> registers;
};

struct SharedArray {
    std::string_view name;
    u64 start, size;
};

struct Kernel {
    const Function* entry = nullptr;
    std::vector<Instruction> code;
    std::vector<Annotation> annotations;
    std::deque<Routine> routines;  // The entry is the last, so that lanes in a call go first and catch up.
    std::vector<u32> constants;
    u32 register_words = 0;

    // In the parameters, in a frame or in shared memory, by the variable's space.
    std::unordered_map<const Variable*, u64> offsets;
    u64 parameter_bytes = 0, stack_bytes = 0, static_shared_bytes = 0, dynamic_shared_start = 0;
    std::vector<SharedArray> shared_arrays;
    u64 reserved_shared_start = 0;
};

struct Free {
    void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using Zeroed = std::unique_ptr<T[], Free>;

// Its pages cost nothing until they are touched.
template <class T>
Zeroed<T> zeroed(u64 count) {
    T* memory = static_cast<T*>(std::calloc(std::max<u64>(count, 1), sizeof(T)));
    if (!memory) throw std::bad_alloc();
    return Zeroed<T>(memory);
}

class Module {
public:
    struct Global {
        const Variable* variable;
        Zeroed<u8> allocation;
        u8* bytes;
    };

    Module(std::string text, std::string_view source);

    const Kernel& kernel(std::string_view name);
    const Syntax& syntax() const { return syntax_; }
    const std::deque<Global>& globals() const { return globals_; }
    u64 address_of(const Variable& global) const { return addresses_.at(&global); }
    std::optional<u64> address_of_function(std::string_view name) const;

private:
    void resolve_references();

    const std::string text_;
    const Syntax syntax_;
    std::deque<Global> globals_;
    std::unordered_map<const Variable*, u64> addresses_;
    std::unordered_map<std::string_view, u64> function_addresses_;
    std::map<std::string_view, Kernel> kernels_;
};

Kernel link(const Module& module, const Function& entry);

// Gives each of the function's registers a place, from `words` on, and moves `words` past them.
std::vector<Operand> place_registers(const Function& function, u32& words);

template <class Visit>
void for_each_term(const std::vector<Term>& terms, const Visit& visit) {
    for (const Term& term : terms) {
        visit(term);
        for_each_term(term.items, visit);
    }
}
