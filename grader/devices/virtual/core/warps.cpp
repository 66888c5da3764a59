// Runs one warp. Of its strands the one at the lowest instruction goes first, so that divergent lanes meet
// again.
//
// A warp runs as far as it can, where a GPU's warps stay close together. Working code counts on that: every
// warp has read a flag by the time that one of them sets it. So before its first strong access after a
// barrier, a warp gives way to the others.
#include "machine.h"

namespace {

// A loop that shows no sign of waiting still lets others run after this many rounds.
constexpr u32 kRoundsPerTurn = 1 << 15;
constexpr u32 kRoundsPerLookAtClock = 32;
constexpr size_t kRememberedPolls = 8;

// Of the lanes that are at this instruction, those whose partners are here too.
Mask gathered(const Warp& warp, const Instruction& instruction, Mask here, Mask active) {
    Mask absent = warp.alive & ~here;
    if (!absent) return here;
    if (instruction.gathering == Gathering::Warp) return 0;

    Mask ready = here;
    for (int lane : lanes_of(active)) {
        if (warp.get(instruction.members, lane) & absent) ready &= ~(1u << lane);
    }
    return ready;
}

// __syncwarp() also joins lanes that call it in different places.
bool join_at_different_barriers(Warp& warp) {
    const Kernel& kernel = warp.launch->kernel;
    auto is_at_barrier = [&](const Strand& strand) {
        return strand.state == Strand::Gathering && kernel.annotations[strand.pc].text == "bar.warp.sync";
    };

    Mask waiting = 0;
    for (const Strand& strand : warp.strands) waiting |= is_at_barrier(strand) ? strand.lanes : 0;

    bool has_joined = false;
    for (Strand& strand : warp.strands) {
        if (is_at_barrier(strand) &&
            gathered(warp, kernel.code[strand.pc], waiting, strand.lanes) == waiting) {
            strand = {strand.pc + 1, strand.lanes};
            has_joined = true;
        }
    }
    return has_joined;
}

// Runs the lanes until they part, wait, or come to `next_pc`, where other lanes are ready.
void run_strand(Warp& warp, u32 pc, Mask lanes, u32 next_pc, u32& rounds) {
    const Instruction* code = warp.launch->kernel.code.data();
    const bool watches_floats = warp.launch->settings.watches_floats;
    std::optional<Counters>& counters = warp.launch->observers.counters;

    while (pc < next_pc) {
        const Instruction& instruction = code[pc];
        Mask active = instruction.guard ? lanes & warp.predicate(*instruction.guard) : lanes;
        if (!active) {
            pc++;
            continue;
        }

        if (instruction.target) {
            u32 target = *instruction.target;
            bool yields =
                target <= pc && (std::exchange(warp.is_spinning, false) || ++rounds > kRoundsPerTurn);
            if (target <= pc && rounds % kRoundsPerLookAtClock == 0) warp.launch->check_time();
            if (active == lanes && !yields) {
                pc = target;
                continue;
            }

            warp.go_on(target, active, yields ? Strand::Yielded : Strand::Ready);
            return warp.go_on(pc + 1, lanes & ~active);
        }

        if (instruction.meets) warp.stretch = 0;
        if (instruction.gathering != Gathering::None) {
            if (Mask ready = gathered(warp, instruction, lanes, active); ready != lanes) {
                warp.go_on(pc, lanes & ~ready, Strand::Gathering);
                lanes = ready;
                active &= ready;
                if (!active) return warp.go_on(pc + 1, lanes);
            }
        }

        if (instruction.gives_way && !std::exchange(warp.has_given_way, true)) return warp.go_on(pc, lanes);

        warp.pc = pc;
        if (counters) counters->note_instruction(pc, active);
        if (instruction.steers) {
            warp.go_on(pc + 1, lanes & ~active);
            return instruction.step(warp, active);
        }

        if (watches_floats) {
            run_watching_floats(warp, active);
        } else {
            instruction.step(warp, active);
        }
        pc++;
    }
    warp.go_on(pc, lanes);
}

}  // namespace

bool run(Warp& warp) {
    for (Strand& strand : warp.strands) {
        if (strand.state == Strand::Yielded) strand.state = Strand::Ready;
    }

    u32 rounds = 0;
    for (bool has_run = false;; has_run = true) {
        auto order = [](const Strand& strand) { return strand.state == Strand::Ready ? strand.pc : ~0u; };
        auto first = std::ranges::min_element(warp.strands, {}, order);
        if (first == warp.strands.end()) return has_run;
        if (first->state != Strand::Ready) {
            if (join_at_different_barriers(warp)) continue;
            return has_run;
        }

        u32 pc = first->pc, next_pc = ~0u;
        Mask lanes = 0;
        std::erase_if(warp.strands, [&](const Strand& strand) {
            bool joins = strand.pc == pc && strand.state != Strand::AtBarrier;
            lanes |= joins ? strand.lanes : 0;
            next_pc = joins ? next_pc : std::min(next_pc, order(strand));
            return joins;
        });

        bool had_given_way = warp.has_given_way;
        run_strand(warp, pc, lanes, next_pc, rounds);
        if (warp.has_given_way && !had_given_way) return true;
    }
}

void Warp::go_on(u32 to, Mask lanes, Strand::State state) {
    if (!lanes) return;

    for (Strand& strand : strands) {
        if (state == Strand::Gathering && strand.state == state && strand.pc == to) {
            strand = {to, strand.lanes | lanes};
            return;
        }
    }
    strands.push_back({to, lanes, state});
}

void Warp::exit(Mask lanes) {
    for (int lane : lanes_of(lanes)) {
        for (const PendingWork& copy : std::exchange(bulk_copies[lane], {})) copy.finish();
    }

    alive &= ~lanes;
    launch->changes++;
    for (Strand& strand : strands) {
        if (strand.state == Strand::Gathering) strand.state = Strand::Ready;
    }
    leave_barriers(*this, lanes);
}

void Warp::poll(u64 address) {
    if (std::ranges::find(polls, std::pair(pc, address)) != polls.end()) {
        is_spinning = true;
        return;
    }

    if (polls.size() == kRememberedPolls) polls.erase(polls.begin());
    polls.emplace_back(pc, address);
}

// In a library's function, the line of the call.
s32 Warp::line(u32 at, int lane) const {
    s32 found = launch->kernel.annotations[at].line;
    for (auto call = calls[lane].rbegin(); !found && call != calls[lane].rend(); ++call) {
        found = launch->kernel.annotations[call->return_pc - 1].line;
    }
    return found;
}

Party Warp::party(int lane, Access access) const {
    const Dim3& index = block->index;
    return {line(pc, lane), {index[0], index[1], index[2]}, s32(number * kLanes + lane), access};
}

void Warp::fail(Trouble trouble, Mask lanes, const std::string& detail) const {
    Finding finding(trouble, detail);
    finding.party = party(first_lane(lanes));
    throw finding;
}
