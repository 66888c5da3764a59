// Finds the region of an address, and reports accesses that are stray,
// misaligned or of unwritten bytes.
#include "machine.h"

namespace {

// A loop that runs off a buffer might otherwise never end.
constexpr u32 kMaxStrays = 1 << 20;
constexpr s64 kFarthestStray = 1 << 24;

// core.py mirrors these.
constexpr u64 kPageBytes = 4096;
constexpr u8 kPageStored = 1, kPageLoaded = 2;

bool is_in_window(u64 address, u64 window) { return address - window + kWindowBytes < 2 * kWindowBytes; }

u64 distance(u64 start, u64 size, u64 address) {
    return address < start ? start - address : address - start < size ? 0 : address - start - size + 1;
}

// The one that holds the address, or else the nearest.
Region* nearest(std::deque<Region>& regions, u64 address) {
    auto after = std::ranges::upper_bound(regions, address, {}, &Region::address);
    if (after == regions.begin()) return &*after;

    Region& before = after[-1];
    bool is_before_nearer = after == regions.end() || distance(before.address, before.size, address) <=
                                                          distance(after->address, after->size, address);
    return is_before_nearer ? &before : &*after;
}

// As floats of any width, these bytes are positive and of moderate size.
void make_up_values(Region& region, u64 offset, u32 size, Access access) {
    for (u64 page = offset / kPageBytes; page * kPageBytes < offset + size; page++) {
        u8& flags = region.made_pages[page];
        if (std::exchange(flags, flags | (access == Access::Store ? kPageStored : kPageLoaded))) continue;

        for (u64 at = page * kPageBytes; at < std::min(region.size, (page + 1) * kPageBytes); at += 8) {
            u64 mixed = (region.address + at) * 0x9E37'79B9'7F4A'7C15;
            mixed = (mixed ^ mixed >> 32) * 0x9E37'79B9'7F4A'7C15;
            u64 word = (mixed >> 4 & 0x0707'0707'0707'0707) | 0x3838'3838'3838'3838;
            std::memcpy(region.bytes + at, &word, std::min<u64>(8, region.size - at));
        }
    }
}

// Tells of an address in shared memory by the array that it is in or near.
void name_shared_array(const Launch& launch, Finding& finding) {
    u64 address = finding.offset + kSharedStart;
    SharedArray best{"", launch.kernel.dynamic_shared_start, launch.settings.shared_bytes};
    for (const SharedArray& array : launch.kernel.shared_arrays) {
        u64 from = std::max<s64>(address, 0);
        if (!best.size || distance(array.start, array.size, from) < distance(best.start, best.size, from)) {
            best = array;
        }
    }

    finding.offset = address - best.start;
    finding.extent = best.size;
    finding.describe(std::string(best.name));
}

}  // namespace

Accessor::Accessor(Warp& warp, Mask lanes, Semantics semantics)
    : warp_(warp), lanes_(lanes), semantics_(semantics), segment_(warp.block->knowledge.segment) {}

Accessor::~Accessor() {
    warp_.launch->changes += has_changed_;
    if (publishes_) warp_.clock.publish(warp_.agent, warp_.block->cluster->flag_clock);
}

u64 Accessor::locate_anew(int lane, u64 address, u32 size, u32 alignment, Access access) {
    Launch& launch = *warp_.launch;
    u64 base = 0;

    if (is_in_window(address, kSharedWindow)) {
        auto& blocks = warp_.block->cluster->blocks;
        u64 rank = (address - kSharedWindow) >> kRankShift;
        bool is_remote = rank >= 1 && rank <= blocks.size();

        region_ = is_remote ? &blocks[rank - 1].shared : &warp_.block->shared;
        start_ = kSharedWindow + kSharedStart + (is_remote ? rank << kRankShift : 0);
        size_ = region_->size;
        note_shared_access(warp_, lanes_);
    } else if (is_in_window(address, kLocalWindow)) {
        region_ = &warp_.stacks;
        start_ = kLocalWindow;
        size_ = launch.kernel.stack_bytes;
        base = lane * size_;
    } else {
        region_ = nearest(launch.memory.regions, address);
        start_ = region_->address;
        size_ = region_->size;
    }
    is_watched_ = region_->states || region_->can_race || region_->is_observed;
    if (region_->can_race && !region_->owner) {
        warp_.epoch = launch.ordering.number_of({segment_, warp_.clock.moments[warp_.agent]}, warp_.epoch);
    }

    u64 offset = address - start_;
    if (offset >= size_ || size > size_ - offset) {
        if (forgive(offset, size, access)) return 0;
        throw finding(Trouble::OutOfBounds, lane, offset, size, access);
    }
    if (address & (alignment - 1)) throw finding(Trouble::Misaligned, lane, offset, alignment, access);

    if (region_->made_pages) make_up_values(*region_, offset, size, access);

    // The next access must come here too. Each lane has a stack of its own at the same addresses.
    if (region_ == &warp_.stacks || region_->made_pages) size_ = 0;
    return base + offset;
}

// A stray load then gives zeros, and a stray store is lost.
bool Accessor::forgive(s64 offset, u32 size, Access access) {
    Launch& launch = *warp_.launch;
    bool is_near = offset > -kFarthestStray && offset < s64(size_) + kFarthestStray;
    if (!launch.observers.forgives_strays || region_->number < 0 || !is_near ||
        ++launch.memory.strays > kMaxStrays) {
        return false;
    }

    draw(offset, size, access);
    launch.memory.nowhere.own_bytes.assign(size, 0);
    launch.memory.nowhere.bytes = launch.memory.nowhere.own_bytes.data();
    region_ = &launch.memory.nowhere;
    size_ = 0;
    is_watched_ = false;
    return true;
}

void Accessor::observe(u64 offset, u32 size, Access access) {
    Observers& observers = warp_.launch->observers;
    if (observers.counters)
        observers.counters->note_bytes(warp_.pc, access, start_ + offset, size, semantics_.is_bulk);
    if (region_->origins && access != Access::Store)
        warp_.block->tally.note(observers.tallied, region_->origins + offset, size);
    draw(offset, size, access);
}

void Accessor::draw(s64 offset, u32 size, Access access) {
    auto& footprints = warp_.launch->observers.footprints;
    if (!footprints || region_->number < 0) return;

    int shift = std::countr_zero(region_->element_bytes);
    s64 first = offset >> shift, last = (offset + size - 1) >> shift;
    footprints->note(warp_.block_number(), region_->number, access, first, last - first + 1);
}

Finding Accessor::finding(Trouble trouble, int lane, s64 offset, u32 size, Access access) const {
    Finding found(trouble, std::string(region_->name));
    found.party = warp_.party(lane, access);
    found.region = region_->number;
    found.offset = offset;
    found.size = size;
    found.extent = region_->size;

    if (region_->owner) name_shared_array(*warp_.launch, found);
    if (region_ == &warp_.stacks) {
        found.extent = warp_.launch->kernel.stack_bytes;
        if (trouble == Trouble::UnwrittenRead) found.offset -= lane * found.extent;
    }
    return found;
}

void Accessor::note_load(int lane, u64 offset, u32 size, u8* value, Access access) {
    if (region_->states) {
        const u8* states = region_->states + offset;
        u8 differs = 0;
        for (u32 at = 0; at < size; at++) differs |= states[at] ^ kWritten;
        if (differs) note_unwritten(lane, offset, size, value, access);
    }
    if (region_->can_race) check_read(lane, offset, size, value, access);
    if (checks_lanes()) check_lanes_read(1u << lane, offset, size);
    if (region_->is_observed) observe(offset, size, access);

    const Settings& settings = warp_.launch->settings;
    if (settings.replaced == Trouble::LaneRace && checks_lanes())
        spoil_racing_bytes(lane, offset, size, value);
    if (settings.spoils_loads && (region_->owner || region_->can_race) &&
        warp_.line(warp_.pc, lane) == settings.replaced_line) {
        std::memset(value, settings.filler, size);
    }
}

void Accessor::note_unwritten(int lane, u64 offset, u32 size, u8* value, Access access) {
    Launch& launch = *warp_.launch;
    const u8* states = region_->states + offset;
    if (states[0] == kGap) throw finding(Trouble::OutOfBounds, lane, offset, size, access);

    bool is_replaced = launch.suspect(Trouble::UnwrittenRead, warp_.line(warp_.pc, lane), [&] {
        u64 first = std::find_if(states, states + size, [](u8 state) { return state != kWritten; }) - states;
        return finding(Trouble::UnwrittenRead, lane, offset + first, size, access);
    });
    for (u32 at = 0; is_replaced && at < size; at++) {
        if (states[at] != kWritten) value[at] = launch.settings.filler;
    }
}

void Accessor::note_store(int lane, u64 offset, u32 size, const void* value, Access access) {
    if (region_->is_read_only)
        warp_.fail(Trouble::IllegalInstruction, 1u << lane, "stores into constant memory");
    if (region_->is_observed) observe(offset, size, access);
    if (region_->can_race) check_write(lane, offset, size, static_cast<const u8*>(value), access);
    if (checks_lanes()) check_lane_write(lane, offset, size, static_cast<const u8*>(value));

    if (u8* states = region_->states) {
        if (states[offset] == kGap || states[offset + size - 1] == kGap) {
            throw finding(Trouble::OutOfBounds, lane, offset, size, access);
        }
        std::memset(states + offset, kWritten, size);
    }
}

u64 Accessor::update(int lane, u64 address, u32 size, const std::function<u64(u64)>& change) {
    u64 offset = locate(lane, address, size, size, Access::Atomic), stored = 0;
    std::memcpy(&stored, region_->bytes + offset, size);

    u64 old = stored;
    if (region_->states &&
        std::count(region_->states + offset, region_->states + offset + size, kWritten) != size) {
        note_unwritten(lane, offset, size, reinterpret_cast<u8*>(&old), Access::Atomic);
    }

    u64 value = change(old) & low_bits(8 * size);
    note_store(lane, offset, size, &value, Access::Atomic);
    has_changed_ |= value != stored;
    std::memcpy(region_->bytes + offset, &value, size);
    return old;
}

std::function<void()> Accessor::store_later(int lane, u64 address, std::vector<u8> value, u32 alignment) {
    u64 offset = locate(lane, address, value.size(), alignment, Access::Store);
    if (!region_->owner)
        warp_.fail(Trouble::IllegalInstruction, 1u << lane, "needs an address in shared memory");
    if (region_->states &&
        (region_->states[offset] == kGap || region_->states[offset + value.size() - 1] == kGap)) {
        throw finding(Trouble::OutOfBounds, lane, offset, value.size(), Access::Store);
    }
    if (region_->can_race) check_write(lane, offset, value.size(), value.data(), Access::Store);

    return [region = region_, offset, value = std::move(value)] {
        std::ranges::copy(value, region->bytes + offset);
        if (region->states) std::memset(region->states + offset, kWritten, value.size());
    };
}

std::pair<Block*, u64> Accessor::shared_place(int lane, u64 address, u32 size, u32 alignment) {
    u64 offset = locate(lane, address, size, alignment, Access::Atomic);
    if (!region_->owner)
        warp_.fail(Trouble::IllegalInstruction, 1u << lane, "needs an address in shared memory");
    return {region_->owner, offset + kSharedStart};
}
