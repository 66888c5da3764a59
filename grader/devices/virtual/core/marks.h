// A set of integers that lie in clumps, such as the bytes that a line has read.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "types.h"

class Marks {
public:
    // Returns how many of them are new.
    u64 add(s64 first, u64 count) {
        u64 added = 0;
        for (u64 taken; count; first += taken, count -= taken) {
            taken = std::min<u64>(count, 64 - (first & 63));
            u64 &word = word_of(first), bits = low_bits(taken) << (first & 63);
            added += std::popcount(bits & ~word);
            word |= bits;
        }
        return added;
    }

    // Calls `visit` with the start and the length of each unbroken run, in order, until it returns false.
    template <class Visit>
    void for_each_run(const Visit& visit) const {
        s64 start = 0, end = 0;
        for (const auto& [number, page] : pages_) {
            for (size_t at = 0; at < page.size(); at++) {
                for (u64 rest = page[at]; rest;) {
                    int skipped = std::countr_zero(rest), length = std::countr_one(rest >> skipped);
                    s64 first = (number << kPageShift) + 64 * at + skipped;
                    rest &= ~low_bits(skipped + length);

                    if (first != end && start != end && !visit(start, end - start)) return;
                    start = first == end ? start : first;
                    end = first + length;
                }
            }
        }
        if (start != end) visit(start, end - start);
    }

private:
    static constexpr int kPageShift = 14;
    using Page = std::array<u64, (1 << kPageShift) / 64>;

    u64& word_of(s64 member) {
        if (!latest_ || member >> kPageShift != latest_number_) {
            latest_ = &pages_[latest_number_ = member >> kPageShift];
        }
        return (*latest_)[(member & low_bits(kPageShift)) / 64];
    }

    std::map<s64, Page> pages_;
    Page* latest_ = nullptr;
    s64 latest_number_ = 0;
};
