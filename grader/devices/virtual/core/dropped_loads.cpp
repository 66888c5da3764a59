// nvcc may load for all threads what the source loads for one, or four words where it loads three. Such a
// load can race with another warp's store in a right kernel, which drops the value.
//
// So after a race in shared memory, one run goes on and lists the loads that race, by warp, moment and byte.
// Further runs spoil them. The list may hold too many, but never too few.
#include "machine.h"

namespace {

// With more, the race stands. A spot check, whose blocks may be long, tries only these.
constexpr size_t kMaxDoubtedLoads = 1 << 18;

// The same in each block, and never the number of a stretch.
u64 period_of(const Warp& warp, u32 moment) {
    return u64{1} << 63 | u64{warp.agent} << 32 | (moment - warp.block->cluster->first_moment);
}

}  // namespace

bool Accessor::doubts_loads() const { return warp_.launch->settings.doubts_loads && region_->checks_lanes; }

bool Accessor::doubt_own_load(u64 offset) {
    return doubts_loads() && doubt(warp_, warp_.clock.moments[warp_.agent], offset);
}

// A cell keeps only two of its readers, so this lists every warp that may have been one.
bool Accessor::doubt_earlier_loads(u64 offset) {
    if (!doubts_loads()) return false;

    for (const Block& block : warp_.block->cluster->blocks) {
        for (const Warp& reader : block.warps) {
            u32 moment = warp_.clock.moments[reader.agent];
            while (&reader != &warp_ && moment < reader.moment_of_load) {
                if (!doubt(reader, ++moment, offset)) return false;
            }
        }
    }
    return true;
}

bool Accessor::doubt(const Warp& reader, u32 moment, u64 offset) {
    Launch& launch = *warp_.launch;
    if (launch.settings.spot && launch.doubted_loads.size() == kMaxDoubtedLoads) return true;

    u64 period = period_of(reader, moment);
    u32 size = 1 << region_->history.shift;

    // Cells only get smaller, and another block's may still be large.
    if (launch.doubted_loads.insert({period, offset << 5 | size}).second)
        launch.observers.racing_loads[0].push_back({period, u32(offset), size, ~Mask{0}, 0});
    return launch.doubted_loads.size() <= kMaxDoubtedLoads;
}

void Accessor::spoil_doubted_bytes(u64 offset, u32 size, u8* value) {
    warp_.moment_of_load = warp_.clock.moments[warp_.agent];
    spoil(period_of(warp_, warp_.moment_of_load), 0, offset, size, value);
}
