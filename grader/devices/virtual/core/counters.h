// What each of the learner's lines costs. docs/counters.md defines each count.
#pragma once

#include "marks.h"
#include "program.h"

template <class T>
using PerLane = std::array<T, kLanes>;

// Of global memory, in one direction.
struct Traffic {
    u64 requests, sectors, excess_sectors, bytes, least_bytes;
};

// core.py mirrors this, in the order of `Counter` in grader/counters.py.
struct LineCounts {
    u64 line;
    u64 instructions, idle_lanes;
    Traffic loads, stores;
    u64 tma_bytes;
    u64 shared_loads, shared_load_bytes, shared_stores, wavefronts, bank_conflicts;
    u64 local_accesses, atomics, shuffles;
    u64 scalar_flops, mma_flops, wgmma_flops;
};

// One warp's execution of a load, a store or an atomic.
struct Request {
    Access access;
    Mask lanes;
    u32 size;                // For each lane.
    PerLane<u64> addresses;  // Generic.
    bool is_matrix = false;  // Each eight lanes name the rows of a matrix, as for `ldmatrix`.
};

class Counters {
public:
    explicit Counters(const Kernel& kernel);

    void note_instruction(u32 pc, Mask lanes) {
        steps_[pc].runs++;
        steps_[pc].lanes += std::popcount(lanes);
    }

    void note_request(u32 pc, const Request& request);

    // For `cp.async`, of which a lane that copies only zeros has no source. A copy that bypasses the
    // first-level cache is no request to the banks.
    void note_copy(u32 pc, const Request& source, const Request& target, bool bypasses);

    // For each access to global memory. A bulk copy makes no requests.
    void note_bytes(u32 pc, Access access, u64 address, u32 size, bool is_bulk);

    std::vector<LineCounts> lines() const;

private:
    struct Line {
        LineCounts counts{};
        Marks loaded, stored;
    };

    struct StepCounts {
        Line* line;
        u64 runs = 0, lanes = 0;
    };

    const Kernel& kernel_;
    std::map<s32, Line> lines_;
    std::vector<StepCounts> steps_;
};
