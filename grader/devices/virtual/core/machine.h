// The state of a launch: its clusters of blocks, their warps, and the lanes' registers.
#pragma once

#include <cstring>
#include <ctime>
#include <map>
#include <set>

#include "counters.h"
#include "footprints.h"
#include "memory.h"
#include "program.h"
#include "tally.h"

struct Block;
struct Cluster;
struct Launch;

using Dim3 = std::array<u32, 3>;

// After the named barriers of a block comes one for each of its warpgroups.
constexpr u32 kNamedBarriers = 16, kBarriers = kNamedBarriers + 8;

inline u64 volume(const Dim3& size) { return u64{size[0]} * size[1] * size[2]; }

inline Dim3 unravel(u64 index, const Dim3& size) {
    return {u32(index % size[0]), u32(index / size[0] % size[1]), u32(index / size[0] / size[1])};
}

// Lanes of a warp that are at the same instruction.
struct Strand {
    enum State { Ready, Yielded, Gathering, AtBarrier };

    u32 pc;
    Mask lanes;
    State state = Ready;
};

// A `cp.async` that has read its source and not yet landed.
struct PendingCopy {
    u32 pc;
    Mask lanes;
    u32 size;
    std::array<u32, kLanes> groups;
    std::array<u64, kLanes> targets;
    std::array<std::array<u8, 16>, kLanes> bytes;
};

// What is left to do of an asynchronous operation when its group is waited for.
struct PendingWork {
    u32 group;
    std::function<void()> finish;
};

struct Call {
    const Routine* callee;
    u32 return_pc, caller_frame;
    std::vector<u64> results;  // Where the caller wants them, in its frame.
    std::vector<u64> saved;    // The callee's registers, if it was running already.
};

struct Warp {
    Launch* launch;
    Block* block;
    u32 number;  // In its block.
    u32 agent;   // In its cluster.

    Zeroed<u32> registers;
    const u32* constants;
    Mask carries = 0;

    u32 pc = 0;
    Mask alive = 0;
    std::vector<Strand> strands;  // All but the one that is running.
    std::array<u32, kLanes> frames{};
    std::array<std::vector<Call>, kLanes> calls;
    OwnedRegion stacks;

    // A warp that polls an address twice is probably waiting, so its next backward branch lets others run.
    std::vector<std::pair<u32, u64>> polls;
    bool is_spinning = false;
    bool has_given_way = false;  // Since its last barrier.

    Clock clock;
    u32 epoch = 0;
    u32 moment_of_load = 0;  // Of its last from shared memory, if such loads are doubted.
    u64 stretch = 0;         // Numbered at its first access to shared memory: see lane_races.cpp.
    std::array<Mask, kBarriers> at_barrier{};
    u32 cluster_phase = 0;
    struct {
        u32 pc, barriers;
        Mask lanes;
    } last_shared_access{};

    std::deque<PendingCopy> copies;
    std::array<u32, kLanes> copy_groups{}, bulk_groups{};
    std::array<std::vector<PendingWork>, kLanes> bulk_copies;
    std::vector<PendingWork> products;
    u32 product_groups = 0;

    template <class Word>
    const Word* read(Operand operand) const {
        return reinterpret_cast<const Word*>(
            (operand.is_constant ? constants : registers.get()) + operand.offset
        );
    }

    template <class Word>
    Word* place(Operand operand) {
        return reinterpret_cast<Word*>(registers.get() + operand.offset);
    }

    template <class Word>
    void write(Operand operand, const Word* values, Mask lanes) {
        Word* target = place<Word>(operand);
        if (lanes == kAllLanes) {
            std::memcpy(target, values, kLanes * sizeof(Word));
        } else {
            for (int lane = 0; lane < kLanes; lane++)
                target[lane] = has_lane(lanes, lane) ? values[lane] : target[lane];
        }
    }

    u64 get(Operand operand, int lane) const {
        return operand.is_wide ? read<u64>(operand)[lane] : read<u32>(operand)[lane];
    }

    void set(Operand operand, int lane, u64 value) {
        if (operand.is_wide) {
            place<u64>(operand)[lane] = value;
        } else {
            place<u32>(operand)[lane] = value;
        }
    }

    Mask predicate(Operand operand) const { return *read<u32>(operand) ^ (operand.negated ? kAllLanes : 0); }

    void set_predicate(Operand operand, Mask values, Mask lanes) {
        u32& target = *place<u32>(operand);
        target = (target & ~lanes) | (values & lanes);
    }

    void go_on(u32 to, Mask lanes, Strand::State state = Strand::Ready);
    void exit(Mask lanes);
    void poll(u64 address);

    // Tells the launch's counters, if it has any, of the request that `make` returns.
    template <class Make>
    void count(const Make& make) const;

    u64 block_number() const;
    s32 line(u32 at, int lane) const;
    Party party(int lane, Access access = Access::Load) const;
    [[noreturn]] void fail(Trouble trouble, Mask lanes, const std::string& detail = "") const;
};

// One of a block's named barriers, or the meeting of a warpgroup.
struct Barrier {
    struct Waiter {
        Warp* warp;
        Mask lanes;
        std::function<void(u32 votes, u32 voters)> on_release;
    };

    u32 expected_warps = 0;  // 0 for all that have not exited.
    u32 arrived_warps = 0, votes = 0, voters = 0;
    u32 lowest_pc = ~0u, highest_pc = 0;
    Clock clock;
    std::vector<Waiter> waiters;
};

struct Mbarrier {
    u32 phase = 0;
    s64 expected = 0, pending = 0, transfers = 0;
    Clock clock, completed_clock;
    u32 node = 0, completed_node = 0;
    std::vector<std::function<void()>> in_flight;
};

struct Block {
    Cluster* cluster;
    u32 rank;
    Dim3 index;
    std::vector<Warp> warps;
    u32 live_warps = 0;
    OwnedRegion shared;
    Knowledge knowledge;
    Tally tally;

    std::array<Barrier, kBarriers> barriers;
    std::map<u64, Mbarrier> mbarriers;
    Clock exited_clock;

    // The evidence that some threads have gone round a barrier of the whole block: see barriers.cpp.
    struct Bypass {
        u32 barriers = 0, exited_after_pc = 0, watched_pc = ~0u, barrier_pc = 0;
        bool has_exits = false;
        std::optional<std::pair<u32, u32>> mismatch;
    } bypass;
};

struct Cluster {
    Dim3 index;
    std::vector<Block> blocks;
    u32 first_moment = 0;
    Clock flag_clock;  // What its warps have published through atomics and volatile stores.
    bool has_awaited_predecessor = false;

    struct {
        u32 live_threads = 0, arrived_threads = 0, phase = 0;
        Clock clock, completed_clock;
        u32 node = 0, completed_node = 0;
    } barrier;
};

// core.py mirrors this.
struct Settings {
    Dim3 grid, block, cluster;
    u32 shared_bytes, cooperative;
    u32 multiprocessors, shared_bytes_per_block;

    // Look for races and for reads of what nothing wrote.
    u32 checked;

    // Run neighbouring blocks, and the warps of a block, from the last to the first.
    u32 reversed;

    // Note each line that makes an infinity or a NaN.
    u32 watches_floats;

    // To learn whether a suspicion matters, the launch is run again with that line's values replaced:
    // unwritten bytes by `filler`, infinities and NaN by 1, and what another warp has just stored by what
    // was there before. The line -1 is every line.
    Trouble replaced;
    s32 replaced_line;
    u32 filler;

    // All that is loaded on that line is `filler`, if it comes from memory where a race is possible.
    u32 spoils_loads;

    // Go on after a load of shared memory that races with another warp's store: see dropped_loads.cpp.
    u32 doubts_loads;

    // Unless this is 0, only so many clusters run: one from each equal stretch of the grid.
    u32 sampled, sample_seed;

    // The rest is for spot_check.py. Unless this is 0, the launch is cut off after so much processor time.
    u32 milliseconds;

    // A store races with a load even if it changes nothing.
    u32 ignores_values;

    // Unless this is 0, only one cluster runs: for 1 the first, for 2 one near the middle, for 3 the last.
    u32 spot;
};

// There are four kinds of suspicion, and many of one must not crowd out another. core.py mirrors the total.
constexpr size_t kMaxSuspicionsOfAKind = 16, kMaxSuspicions = 4 * kMaxSuspicionsOfAKind;

// Bytes of shared memory that some lanes load, and another changes in the same stretch. core.py mirrors this.
struct RacingLoad {
    u64 stretch;
    u32 offset, size;
    Mask lanes;
    s32 line;
};

// They outlive the launch, so that one which fails has something to show too.
struct Observers {
    std::optional<Counters> counters;
    std::optional<Footprints> footprints;
    std::span<TalliedInput> tallied;
    bool forgives_strays = false;
    std::vector<Finding> suspicions;
    std::map<s32, std::vector<RacingLoad>> racing_loads;  // By line.
};

struct Launch {
    const Module& module;
    const Kernel& kernel;
    Settings settings;
    std::string& printed;
    Observers& observers;
    Memory memory;
    Ordering ordering;

    u64 grid_workspace = 0;
    u64 changes = 0;  // Rises whenever something happens that a waiting thread could notice.
    u64 ticks = 0, stretches = 0;
    std::clock_t deadline = 0;

    // By stretch and byte, the lanes that raced in an earlier run, and get `filler` in this one.
    std::map<std::pair<u64, u64>, Mask> spoiled_lanes;
    std::set<std::pair<u64, u64>> doubted_loads;

    void check_time() const {
        if (deadline && std::clock() > deadline) throw Finding(Trouble::OutOfTime);
    }

    // Notes the first of its kind for each line. Says whether the line's values are to be replaced.
    bool suspect(Trouble trouble, s32 line, const std::function<Finding()>& finding);
};

template <class Make>
void Warp::count(const Make& make) const {
    if (auto& counters = launch->observers.counters) counters->note_request(pc, make());
}

inline u64 Warp::block_number() const {
    const Dim3 &index = block->index, &grid = launch->settings.grid;
    return index[0] + grid[0] * (index[1] + u64{grid[1]} * index[2]);
}

// clusters.cpp
void check_launch(const Launch& launch);
u64 resident_blocks(const Kernel& kernel, const Settings& settings);  // On one multiprocessor.
u64 resident_clusters(const Launch& launch);
std::unique_ptr<Cluster> make_cluster(Launch& launch);
void start_cluster(Launch& launch, Cluster& cluster, u64 number);

// scheduler.cpp
void run(Launch& launch);

// warps.cpp. Runs until no lane can go on, and says whether any ran.
bool run(Warp& warp);

// barriers.cpp
void arrive(
    Warp& warp, Mask lanes, u32 barrier, u32 threads, bool waits, Mask votes = 0,
    std::function<void(u32, u32)> on_release = nullptr
);
void arrive_in_cluster(Warp& warp, Mask lanes);
void leave_barriers(Warp& warp, Mask exited);
void note_shared_access(Warp& warp, Mask lanes);

// races.cpp
bool is_made_by_triton(const Kernel& kernel);

// non_finite.cpp
void run_watching_floats(Warp& warp, Mask lanes);
