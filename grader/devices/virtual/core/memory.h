// The memory that a launch can reach. Every access goes through an `Accessor`, which checks it.
#pragma once

#include <cstring>

#include "history.h"
#include "ordering.h"
#include "program.h"

struct Block;

// Who made an access, and when. All zeros is nobody.
struct Stamp {
    u32 moment;  // On the warp's clock for shared memory, and the number of an epoch for global memory.
    u32 pc : 21, agent : 9, is_strong : 1, is_atomic : 1;
};

// The history of some bytes: their last writer, and two of those who have read them since.
struct Cell {
    Stamp writer, first_reader, last_reader;

    bool is_used() const { return writer.moment || first_reader.moment; }
};

// Some lanes' accesses by one instruction.
struct Touch {
    u32 pc;
    Mask lanes;
};

// What the lanes of one warp have done to some bytes of shared memory in one stretch: see lane_races.cpp.
struct LaneCell {
    u64 stretch;
    Touch writers, readers[2];

    bool is_used() const { return stretch; }
};

enum ByteState : u8 { kUnwritten, kWritten, kGap };

// Repeated, this byte is NaN in every float type and -1 in every signed integer.
constexpr u8 kPoison = 0xFF;

struct Region {
    u64 address = 0, size = 0;
    u8* bytes = nullptr;
    u8* states = nullptr;  // Null if every byte has been written.
    s32 number = kNoRegion;
    std::string_view name;
    Block* owner = nullptr;  // Of shared memory.
    bool is_read_only = false;
    bool can_race = false, checks_lanes = false;

    // For the launch's observers, if it has any.
    bool is_observed = false;
    u32 element_bytes = 1;
    const u32* origins = nullptr;  // See tally.h.

    History<Cell> history;
    History<LaneCell> lane_history;
    Zeroed<u32> releases;    // For each word of global memory, the node that a reader acquires.
    Zeroed<u8> overwritten;  // Kept only to learn whether a race between warps matters.

    // In a dependent launch, the bytes as they were before the launch that it may overtake.
    const u8* before_predecessor = nullptr;

    // If there are flags for each page, a page is given made-up values when it is first reached.
    u8* made_pages = nullptr;
};

// Shared memory and stacks, which start poisoned for each block.
struct OwnedRegion : Region {
    std::vector<u8> own_bytes, own_states;

    void reset(u64 new_size, bool with_states) {
        size = new_size;
        own_bytes.assign(size, kPoison);
        own_states.assign(with_states ? size : 0, kUnwritten);
        bytes = own_bytes.data();
        states = with_states ? own_states.data() : nullptr;
    }
};

struct Memory {
    std::deque<Region> regions;  // Global memory, variables and the parameters, by address.

    // Where the stray accesses go that a launch forgives.
    OwnedRegion nowhere;
    u32 strays = 0;
};

struct Semantics {
    // In the memory model's sense: atomic, volatile, or with a stated scope.
    bool is_strong = false, releases = false;

    // Made by the copy engine, and not by a lane.
    bool is_bulk = false;
};

// The accesses of one instruction in one warp. Addresses are generic.
class Accessor {
public:
    Accessor(Warp& warp, Mask lanes, Semantics semantics = {});

    void load(int lane, u64 address, u32 size, void* value) { load(lane, address, size, size, value); }
    void store(int lane, u64 address, u32 size, const void* value) {
        store(lane, address, size, size, value);
    }

    void load(int lane, u64 address, u32 size, u32 alignment, void* value) {
        u64 offset = locate(lane, address, size, alignment, Access::Load);
        std::memcpy(value, region_->bytes + offset, size);
        if (is_watched_) note_load(lane, offset, size, static_cast<u8*>(value), Access::Load);
    }

    // These lanes have taken the value of the latest load too.
    void share_load(Mask lanes, u64 address, u32 size) {
        if (lanes && checks_lanes()) check_lanes_read(lanes, address - start_, size);
    }

    void store(int lane, u64 address, u32 size, u32 alignment, const void* value) {
        u64 offset = locate(lane, address, size, alignment, Access::Store);
        if (is_watched_ || region_->is_read_only) note_store(lane, offset, size, value, Access::Store);
        has_changed_ |= !region_->owner && std::memcmp(region_->bytes + offset, value, size) != 0;
        std::memcpy(region_->bytes + offset, value, size);
    }

    // Replaces a value of up to 8 bytes, and returns the old one.
    u64 update(int lane, u64 address, u32 size, const std::function<u64(u64)>& change);

    // For an asynchronous store: checks it when it is issued, and returns what makes it land.
    std::function<void()> store_later(int lane, u64 address, std::vector<u8> value, u32 alignment);

    // The block whose shared memory this is, and the address within that block.
    std::pair<Block*, u64> shared_place(int lane, u64 address, u32 size, u32 alignment);

    ~Accessor();

private:
    u64 locate(int lane, u64 address, u32 size, u32 alignment, Access access) {
        u64 offset = address - start_;
        if (offset >= size_ || size > size_ - offset || (address & (alignment - 1))) {
            return locate_anew(lane, address, size, alignment, access);
        }
        return offset;
    }

    u64 locate_anew(int lane, u64 address, u32 size, u32 alignment, Access access);
    bool forgive(s64 offset, u32 size, Access access);
    void observe(u64 offset, u32 size, Access access);
    void draw(s64 offset, u32 size, Access access);
    void note_load(int lane, u64 offset, u32 size, u8* value, Access access);
    void note_store(int lane, u64 offset, u32 size, const void* value, Access access);
    void note_unwritten(int lane, u64 offset, u32 size, u8* value, Access access);
    Finding finding(Trouble trouble, int lane, s64 offset, u32 size, Access access) const;

    // races.cpp
    void check_read(int lane, u64 offset, u32 size, u8* value, Access access);
    void check_write(int lane, u64 offset, u32 size, const u8* value, Access access);
    void check_dependency(int lane, u64 offset, u32 size, Access access);
    void synchronize(u64 offset, bool writes);
    Stamp stamp(Access access) const;
    bool is_own(Stamp stamp) const;
    bool is_concurrent(Stamp stamp) const;
    bool is_by_own_warp(Stamp stamp) const;
    bool is_by_rival_warp(Stamp stamp) const;
    const std::array<u32, 3>& block_of(Stamp stamp) const;
    Finding race(int lane, u64 offset, Access access, Stamp other, bool other_writes) const;
    bool suspect_race(int lane, u64 offset, Access access, Stamp other) const;

    // dropped_loads.cpp
    bool doubts_loads() const;
    bool doubt_own_load(u64 offset);
    bool doubt_earlier_loads(u64 offset);
    bool doubt(const Warp& reader, u32 moment, u64 offset);
    void spoil_doubted_bytes(u64 offset, u32 size, u8* value);

    // lane_races.cpp
    bool checks_lanes() const;
    std::span<LaneCell> lane_cells(u64 offset, u32 size);
    void check_lanes_read(Mask lanes, u64 offset, u32 size);
    void check_lane_write(int lane, u64 offset, u32 size, const u8* value);
    void suspect_lanes(Touch readers, Touch writers, u64 offset) const;
    void spoil_racing_bytes(int lane, u64 offset, u32 size, u8* value) const;
    void spoil(u64 stretch, int lane, u64 offset, u32 size, u8* value) const;

    Warp& warp_;
    Mask lanes_;
    Semantics semantics_;

    // The region of the last access, which the next lane most likely uses too.
    Region* region_ = nullptr;
    u64 start_ = 0, size_ = 0;
    bool is_watched_ = false;

    bool has_changed_ = false, publishes_ = false, has_acquired_ = false;
    u32 segment_, release_ = 0;
};
