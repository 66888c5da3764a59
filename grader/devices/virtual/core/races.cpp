// Two accesses race if they touch the same byte, one of them writes, and neither happens before the other.
// They must be in different warps: lane_races.cpp has the rest.
//
// Only what is certain is reported. So these pass:
// - a store that changes nothing, such as the second of two stores of one value;
// - one instruction's stores to one place in Triton's shared memory, which are copies of one element;
// - a read and a write of which either is strong, as when a loop of atomicCAS begins with a plain load;
// - two strong writes, and a strong write after a plain one that followed a fence, as when a lock is
// released.
//
// A read and a write of global memory by two warps of one block are only a suspicion: Triton has several
// warps load the same elements, and all but one may drop them.
#include "machine.h"

// A CUDA source may name an array as Triton does, but its launch bounds become `.maxntid`.
bool is_made_by_triton(const Kernel& kernel) {
    return kernel.entry->directives.contains(".reqntid") &&
           std::ranges::any_of(kernel.offsets, [](const auto& placed) {
               return placed.first->is_extern && placed.first->name == "global_smem";
           });
}

inline Stamp Accessor::stamp(Access access) const {
    u32 moment = region_->owner ? warp_.clock.moments[warp_.agent] : warp_.epoch;
    return {moment, warp_.pc, warp_.agent, semantics_.is_strong, access == Access::Atomic};
}

inline const Dim3& Accessor::block_of(Stamp stamp) const {
    if (region_->owner) return warp_.block->cluster->blocks[stamp.agent / warp_.block->warps.size()].index;

    const Ordering& ordering = warp_.launch->ordering;
    return ordering.segment(ordering.epoch(stamp.moment).segment).block;
}

// In shared memory by this warp, and in global memory by this block. Likewise `is_concurrent`.
inline bool Accessor::is_own(Stamp stamp) const {
    if (region_->owner)
        return stamp.agent == warp_.agent && stamp.moment > warp_.block->cluster->first_moment;
    return stamp.moment == warp_.epoch || (stamp.moment && block_of(stamp) == warp_.block->index);
}

inline bool Accessor::is_concurrent(Stamp stamp) const {
    if (region_->owner) return stamp.moment > warp_.clock.moments[stamp.agent];

    const Ordering& ordering = warp_.launch->ordering;
    return stamp.moment && !is_own(stamp) &&
           !ordering.precedes(ordering.epoch(stamp.moment).segment, warp_.block->knowledge);
}

inline bool Accessor::is_by_own_warp(Stamp stamp) const {
    return stamp.agent == warp_.agent && is_own(stamp);
}

// In global memory, by another warp of this block with nothing to order the two.
inline bool Accessor::is_by_rival_warp(Stamp stamp) const {
    return !region_->owner && stamp.agent != warp_.agent && is_own(stamp) &&
           warp_.launch->ordering.epoch(stamp.moment).moment > warp_.clock.moments[stamp.agent];
}

void Accessor::check_read(int lane, u64 offset, u32 size, u8* value, Access access) {
    if (region_->before_predecessor) check_dependency(lane, offset, size, access);
    Cell* cells = region_->history.of(offset, size, region_->size).data();
    Stamp own = stamp(access);
    if (region_->owner && doubts_loads()) spoil_doubted_bytes(offset, size, value);

    const u32 shift = region_->history.shift, cell_size = 1 << shift;
    for (u32 at = 0; at < size; at += cell_size) {
        Cell& cell = cells[at >> shift];

        // Whoever is among the readers of a concurrent store has stored the same value.
        bool are_plain = !own.is_strong && !cell.writer.is_strong;
        if (are_plain && is_concurrent(cell.writer) && !is_own(cell.first_reader) &&
            !is_own(cell.last_reader)) {
            if (doubt_own_load(offset + at)) continue;
            throw race(lane, offset + at, access, cell.writer, true);
        }
        if (are_plain && is_by_rival_warp(cell.writer) && !is_by_own_warp(cell.first_reader) &&
            !is_by_own_warp(cell.last_reader)) {
            if (suspect_race(lane, offset + at, access, cell.writer)) {
                std::memcpy(value + at, &region_->overwritten[offset + at], cell_size);
            }
            continue;
        }

        bool keeps_first = is_concurrent(cell.first_reader) || is_by_rival_warp(cell.first_reader);
        (keeps_first ? cell.last_reader : cell.first_reader) = own;
    }

    if (own.is_strong || region_->releases) synchronize(offset, false);
}

void Accessor::check_write(int lane, u64 offset, u32 size, const u8* value, Access access) {
    if (region_->before_predecessor) check_dependency(lane, offset, size, access);
    Cell* cells = region_->history.of(offset, size, region_->size).data();
    Stamp own = stamp(access);
    u32 cell_size = 1 << region_->history.shift;
    bool follows_fence = region_->releases && region_->releases[offset / 4];
    if (own.is_atomic) synchronize(offset, false);

    bool keeps_overwritten = warp_.launch->settings.replaced == Trouble::Race && !region_->owner;
    if (keeps_overwritten && !region_->overwritten) region_->overwritten = zeroed<u8>(region_->size);

    for (u32 at = 0; at < size; at += cell_size) {
        Cell& cell = cells[at >> region_->history.shift];
        bool is_writer_concurrent = is_concurrent(cell.writer) || is_by_rival_warp(cell.writer);
        bool is_reader_concurrent = is_concurrent(cell.first_reader) || is_concurrent(cell.last_reader);

        // Warps that hold the same element may each have rounded it in their own way.
        bool may_be_copy = is_writer_concurrent && region_->owner && cell.writer.pc == own.pc;
        bool goes_by_value = !(warp_.launch->settings.ignores_values && is_reader_concurrent);
        if ((is_writer_concurrent || is_reader_concurrent) && goes_by_value &&
            (std::memcmp(region_->bytes + offset + at, value + at, cell_size) == 0 ||
             (may_be_copy && is_made_by_triton(warp_.launch->kernel)))) {
            bool was_unwritten = region_->states && region_->states[offset + at] != kWritten;
            (was_unwritten ? cell.writer : cell.last_reader) = own;
            continue;
        }

        bool has_polled = (is_own(cell.first_reader) || is_own(cell.last_reader)) && cell.writer.is_strong;
        bool is_excused = has_polled || (own.is_strong && (cell.writer.is_strong || follows_fence));
        if (is_writer_concurrent && !is_excused) throw race(lane, offset + at, access, cell.writer, true);

        for (Stamp reader : {cell.first_reader, cell.last_reader}) {
            if (own.is_strong || reader.is_strong) continue;
            if (is_concurrent(reader) && !doubt_earlier_loads(offset + at))
                throw race(lane, offset + at, access, reader, false);
            if (is_by_rival_warp(reader)) suspect_race(lane, offset + at, access, reader);
        }

        if (keeps_overwritten)
            std::memcpy(&region_->overwritten[offset + at], region_->bytes + offset + at, cell_size);
        cell = {.writer = own};
    }

    if (own.is_strong || warp_.block->knowledge.fence) synchronize(offset, true);
}

// A dependent launch may overtake the one before it, whose results it must therefore wait for: with
// griddepcontrol.wait, or by seeing a flag change.
void Accessor::check_dependency(int lane, u64 offset, u32 size, Access access) {
    bool& has_waited = warp_.block->cluster->has_awaited_predecessor;
    for (u64 at = offset; !has_waited && at < offset + size; at++) {
        if (region_->bytes[at] == region_->before_predecessor[at]) continue;
        if (region_->history.cells && region_->history.cells[at >> region_->history.shift].writer.moment)
            continue;

        if (!semantics_.is_strong) throw finding(Trouble::EarlyAccess, lane, at, size, access);
        has_waited = true;
    }
}

// A read acquires whatever its place carries, with a fence or without: hardware keeps a load in order with
// the branch that depends on it, and much working code relies on that.
void Accessor::synchronize(u64 offset, bool writes) {
    if (!writes && !std::exchange(has_acquired_, true)) warp_.clock.join(warp_.block->cluster->flag_clock);
    publishes_ |= writes && semantics_.is_strong;
    if (region_->owner) return;

    Ordering& ordering = warp_.launch->ordering;
    Knowledge& knowledge = warp_.block->knowledge;
    if (!writes) return ordering.acquire(knowledge, region_->releases ? region_->releases[offset / 4] : 0);

    if (!release_) release_ = semantics_.releases ? ordering.release(knowledge) : knowledge.fence;
    if (release_) {
        if (!region_->releases) region_->releases = zeroed<u32>(region_->size / 4 + 1);
        region_->releases[offset / 4] = ordering.join(region_->releases[offset / 4], release_);
    }
}

Finding Accessor::race(int lane, u64 offset, Access access, Stamp other, bool other_writes) const {
    Finding race = finding(Trouble::Race, lane, offset, 1 << region_->history.shift, access);
    u32 warps = warp_.block->warps.size();

    race.other.line = warp_.launch->kernel.annotations[other.pc].line;
    race.other.thread = other.agent % warps * kLanes;
    race.other.access = other.is_atomic ? Access::Atomic : other_writes ? Access::Store : Access::Load;
    std::ranges::copy(block_of(other), race.other.block);
    return race;
}

bool Accessor::suspect_race(int lane, u64 offset, Access access, Stamp other) const {
    return warp_.launch->suspect(Trouble::Race, warp_.line(warp_.pc, lane), [&] {
        return race(lane, offset, access, other, access == Access::Load);
    });
}
