// How many different elements of some inputs each block reads, in them or in copies of them.
#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "program.h"

// The elements of all these inputs are numbered through, from 1. core.py mirrors this.
struct TalliedInput {
    u32 last_element;
    u32 most_read;  // Rises to the largest count of any block.
};

// Each block has its own, since those of a cluster, and those that wait for each other, take turns.
class Tally {
public:
    // `origins` has for each byte the element that it stands for, or 0.
    void note(std::span<TalliedInput> inputs, const u32* origins, u32 size) {
        counts_.resize(inputs.size());

        u32 previous = 0;
        for (u32 element : std::span(origins, size)) {
            if (!element || std::exchange(previous, element) == element || !is_new(element)) continue;

            auto input = std::ranges::lower_bound(inputs, element, {}, &TalliedInput::last_element);
            input->most_read = std::max(input->most_read, ++counts_[input - inputs.begin()]);
        }
    }

private:
    bool is_new(u32 element) {
        u64 &word = was_read_[element / 64], bit = u64{1} << element % 64;
        return !(std::exchange(word, word | bit) & bit);
    }

    std::unordered_map<u32, u64> was_read_;
    std::vector<u32> counts_;
};
