// A missing __syncwarp(): one lane of a warp loads bytes of shared memory that another changes, before or
// after, in one stretch. A stretch ends at each instruction that `meets`, whichever lanes run it.
//
// That is only a suspicion, since nvcc may load for all lanes what the source loads for one, or four words
// where it loads three. So a second run spoils just the bytes that raced. Two stores are no suspicion: lanes
// with nothing to store often share a spare slot.
#include "machine.h"

constexpr size_t kMaxRacingLoadsOfALine = 4096;

bool Accessor::checks_lanes() const {
    const Launch& launch = *warp_.launch;
    return region_->checks_lanes && !semantics_.is_bulk && !launch.kernel.code[warp_.pc].meets;
}

std::span<LaneCell> Accessor::lane_cells(u64 offset, u32 size) {
    if (!warp_.stretch) warp_.stretch = ++warp_.launch->stretches;

    std::span<LaneCell> cells = region_->lane_history.of(offset, size, region_->size);
    for (LaneCell& cell : cells) {
        if (cell.stretch != warp_.stretch) cell = {.stretch = warp_.stretch};
    }
    return cells;
}

void Accessor::check_lanes_read(Mask lanes, u64 offset, u32 size) {
    for (LaneCell& cell : lane_cells(offset, size)) {
        if (Mask racing = lanes & ~cell.writers.lanes; cell.writers.lanes && racing)
            suspect_lanes({warp_.pc, racing}, cell.writers, offset);

        // Whichever lane stores later, these two then hold any other that has read.
        auto& [first, later] = cell.readers;
        if (!first.lanes || first.pc == warp_.pc) {
            first = {warp_.pc, first.lanes | lanes};
        } else if (Mask others = lanes & ~first.lanes; others && (!later.lanes || later.pc == warp_.pc)) {
            later = {warp_.pc, later.lanes | others};
        }
        offset += 1 << region_->lane_history.shift;
    }
}

void Accessor::check_lane_write(int lane, u64 offset, u32 size, const u8* value) {
    const Touch own{warp_.pc, 1u << lane};
    for (LaneCell& cell : lane_cells(offset, size)) {
        u32 cell_size = 1 << region_->lane_history.shift;
        if (std::memcmp(region_->bytes + offset, value, cell_size) == 0) {
            // A lane that has stored the same value reads that, in any order.
            if (cell.writers.lanes) cell.writers.lanes |= own.lanes;
        } else {
            for (Touch readers : cell.readers) {
                if (readers.lanes &= ~own.lanes) suspect_lanes(readers, own, offset);
            }
            cell.writers = own;
        }
        offset += cell_size;
        value += cell_size;
    }
}

void Accessor::suspect_lanes(Touch readers, Touch writers, u64 offset) const {
    int reader = first_lane(readers.lanes), writer = first_lane(writers.lanes);
    s32 line = warp_.line(readers.pc, reader);

    auto race = [&] {
        Finding race = finding(Trouble::LaneRace, reader, offset, 1, Access::Load);
        race.party.line = line;
        race.other = warp_.party(writer, Access::Store);
        race.other.line = warp_.line(writers.pc, writer);
        return race;
    };
    warp_.launch->suspect(Trouble::LaneRace, line, race);

    std::vector<RacingLoad>& loads = warp_.launch->observers.racing_loads[line];
    if (loads.size() < kMaxRacingLoadsOfALine)
        loads.push_back({warp_.stretch, u32(offset), 1u << region_->lane_history.shift, readers.lanes, line});
}

void Accessor::spoil_racing_bytes(int lane, u64 offset, u32 size, u8* value) const {
    if (warp_.line(warp_.pc, lane) == warp_.launch->settings.replaced_line)
        spoil(warp_.stretch, lane, offset, size, value);
}

void Accessor::spoil(u64 stretch, int lane, u64 offset, u32 size, u8* value) const {
    const auto& spoiled = warp_.launch->spoiled_lanes;
    const std::pair end{stretch, offset + size};
    for (auto at = spoiled.lower_bound({stretch, offset}); at != spoiled.end() && at->first < end; ++at) {
        if (has_lane(at->second, lane)) value[at->first.second - offset] = warp_.launch->settings.filler;
    }
}
