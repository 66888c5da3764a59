// Which elements of which buffer some chosen blocks touch.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "finding.h"
#include "marks.h"

// `count` runs of `length` elements, each `stride` after the one before. So a tile is one span, and a count
// of 0 says that more spans were left out. core.py mirrors this.
struct Span {
    u64 block;
    s32 buffer;
    Access access;
    s64 first, length, stride, count;
};

class Footprints {
public:
    explicit Footprints(std::span<const u64> blocks) : blocks_(blocks) {}

    // The elements may lie outside the buffer.
    void note(u64 block, s32 buffer, Access access, s64 first, u64 count) {
        Key key{block, buffer, access};
        if (key != latest_key_) {
            latest_key_ = key;
            latest_ = std::ranges::binary_search(blocks_, block) ? &marks_[key] : nullptr;
        }
        if (latest_) latest_->add(first, count);
    }

    std::vector<Span> spans() const {
        std::vector<Span> spans;
        for (const auto& [key, marks] : marks_) {
            size_t earlier = spans.size();
            marks.for_each_run([&](s64 first, s64 length) {
                if (spans.size() > earlier && extend(spans.back(), first, length)) return true;

                auto [block, buffer, access] = key;
                bool has_room = spans.size() - earlier < kMaxSpans;
                spans.push_back({block, buffer, access, first, length, 0, has_room});
                return has_room;
            });
        }
        return spans;
    }

private:
    using Key = std::tuple<u64, s32, Access>;

    // For one block's accesses of one kind to one buffer.
    static constexpr size_t kMaxSpans = 64;

    static bool extend(Span& span, s64 first, s64 length) {
        s64 stride = span.count == 1 ? first - span.first : span.stride;
        if (length != span.length || first != span.first + span.count * stride) return false;

        span.stride = stride;
        span.count++;
        return true;
    }

    std::span<const u64> blocks_;  // In ascending order.
    std::map<Key, Marks> marks_;
    Key latest_key_{0, kNoRegion, Access::Load};
    Marks* latest_ = nullptr;
};
