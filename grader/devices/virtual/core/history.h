// What has happened to each byte of some memory. A cell stands for 16 bytes, until a narrower access makes
// them all split.
#pragma once

#include <algorithm>
#include <span>

#include "program.h"

template <class Cell>
struct History {
    Zeroed<Cell> cells;
    int shift = 4;

    // Those of one access, in memory of `extent` bytes.
    std::span<Cell> of(u64 offset, u32 size, u64 extent) {
        int needed = std::min(std::countr_zero(offset | size), shift);
        if (!cells || needed < shift) split(needed, extent);
        return {&cells[offset >> shift], size >> shift};
    }

private:
    void split(int finer_shift, u64 extent) {
        Zeroed<Cell> finer = zeroed<Cell>((extent >> finer_shift) + 16);
        int factor = 1 << (shift - finer_shift);
        for (u64 old = 0; cells && old <= extent >> shift; old++) {
            if (cells[old].is_used()) std::fill_n(&finer[old * factor], factor, cells[old]);
        }
        cells = std::move(finer);
        shift = finer_shift;
    }
};
