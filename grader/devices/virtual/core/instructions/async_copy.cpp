// Asynchronous copies. Each takes effect only at its wait, so that a missing wait gives wrong values.
#include "tensor_map.h"

namespace {

void land(Warp& warp, const PendingCopy& copy, Mask lanes) {
    AsIssued issued(warp, copy.pc);
    Accessor memory(warp, lanes);
    for (int lane : lanes_of(lanes))
        memory.store(lane, copy.targets[lane], copy.size, copy.bytes[lane].data());
}

// Takes these lanes' copies that `is_due` out of the warp's queue.
template <class IsDue, class Take>
void take_copies(Warp& warp, Mask lanes, const IsDue& is_due, const Take& take) {
    for (PendingCopy& copy : warp.copies) {
        Mask due = 0;
        for (int lane : lanes_of(copy.lanes & lanes)) due |= Mask{is_due(copy, lane)} << lane;
        copy.lanes &= ~due;
        if (due) take(copy, due);
    }
    while (!warp.copies.empty() && !warp.copies.front().lanes) warp.copies.pop_front();
}

Step wait(s64 allowed) {
    return [=](Warp& warp, Mask lanes) {
        auto is_due = [&](const PendingCopy& copy, int lane) {
            return s64{warp.copy_groups[lane] - copy.groups[lane]} > allowed;
        };
        take_copies(warp, lanes, is_due, [&](const PendingCopy& copy, Mask due) { land(warp, copy, due); });
    };
}

// The thread's copies so far land when the mbarrier is waited on, and then count as one arrival.
Step arrive_when_landed(Decoder& d) {
    bool is_expected = d.take("noinc");
    d.require(d.take("arrive") && d.type() == kB64);

    return [=, address = d.address(0, d.space())](Warp& warp, Mask lanes) {
        Accessor memory(warp, lanes);
        for (int lane : lanes_of(lanes)) {
            std::vector<std::function<void()>> landings;
            take_copies(
                warp, 1u << lane, [](const PendingCopy&, int) { return true; },
                [&](const PendingCopy& copy, Mask) {
                    AsIssued issued(warp, copy.pc);
                    const u8* bytes = copy.bytes[lane].data();
                    landings.push_back(
                        memory.store_later(lane, copy.targets[lane], {bytes, bytes + copy.size}, copy.size)
                    );
                }
            );

            Mbarrier& barrier = mbarrier_at(warp, lane, address.of(warp, lane));
            barrier.pending += !is_expected;
            complete_later(
                warp, barrier,
                [landings] {
                    for (const auto& each : landings) each();
                },
                0, 1
            );
        }
    };
}

Step copy(Decoder& d, bool has_policy, bool bypasses) {
    d.require(d.space() == Space::Shared && d.space() == Space::Global);
    Address target = d.address(0, Space::Shared), source = d.address(1, Space::Global);
    u64 size = d.immediate(2);
    d.require(size == 4 || size == 8 || size == 16);

    // The rest is filled with zeros. A predicate here says that all is.
    bool is_limited = d.count() > 3u + has_policy;
    bool is_switch = is_limited && d.term(3).form == Term::Register &&
                     d.routine.function->registers[d.term(3).index] == kPredicate;
    Operand limit = is_limited ? d.source(3, is_switch ? kPredicate : kB32) : d.constant(size, kB32);

    return [=](Warp& warp, Mask lanes) {
        PendingCopy& copy =
            warp.copies.emplace_back(PendingCopy{warp.pc, lanes, u32(size), warp.copy_groups});
        Accessor memory(warp, lanes);
        Mask readers = 0;
        for (int lane : lanes_of(lanes)) {
            u64 taken = is_switch ? size * !has_lane(warp.predicate(limit), lane)
                                  : std::min(warp.get(limit, lane), size);
            if (taken) memory.load(lane, source.of(warp, lane), taken, size, copy.bytes[lane].data());
            copy.targets[lane] = target.of(warp, lane);
            readers |= Mask{taken > 0} << lane;
        }

        if (auto& counters = warp.launch->observers.counters) {
            Request read{Access::Load, readers, u32(size), source.of_lanes(warp)};
            counters->note_copy(warp.pc, read, {Access::Store, lanes, u32(size), copy.targets}, bypasses);
        }
    };
}

u32 bulk_size(Warp& warp, int lane, Operand size) {
    u64 bytes = warp.get(size, lane);
    if (bytes % 16 || bytes > 256 << 10) {
        warp.fail(
            Trouble::IllegalInstruction, 1u << lane, "copies a size that is no multiple of 16, or too large"
        );
    }
    return bytes;
}

Step bulk_load(Decoder& d, Address target, Address source, Operand size) {
    Address barrier = d.address(3, Space::Shared);
    auto mask = d.take("multicast::cluster") ? std::optional(d.source(4, kB16)) : std::nullopt;

    return [=](Warp& warp, Mask lanes) {
        Accessor memory(warp, lanes, {.is_bulk = true});
        for (int lane : lanes_of(lanes)) {
            std::vector<u8> bytes(bulk_size(warp, lane, size));
            if (bytes.empty()) continue;

            memory.load(lane, source.of(warp, lane), bytes.size(), 16, bytes.data());
            auto multicast = mask ? std::optional(warp.get(*mask, lane)) : std::nullopt;
            for (auto [start, barrier_address] :
                 receivers(target.of(warp, lane), barrier.of(warp, lane), multicast)) {
                auto land = memory.store_later(lane, start, bytes, 16);
                complete_later(warp, mbarrier_at(warp, lane, barrier_address), land, bytes.size());
            }
        }
    };
}

void reduce_into(
    Warp& warp, int lane, u64 target, const std::vector<u8>& bytes, Type type, const Reduction& reduce
) {
    Accessor memory(warp, 1u << lane, {.is_strong = true, .is_bulk = true});
    for (u32 at = 0; at < bytes.size(); at += type.bytes()) {
        u64 value = 0;
        std::memcpy(&value, &bytes[at], type.bytes());
        memory.update(lane, target + at, type.bytes(), [&](u64 old) { return reduce(old, value, 0); });
    }
}

// Into another block's shared memory. The mbarrier there counts the bytes when it is waited on.
Step bulk_reduce(Decoder& d, Address target, Address source, Operand size) {
    int operation = reduction_operation(d);
    Type type = d.type();
    Reduction reduce = reduction(d, operation, type);

    return [=, barrier = d.address(3, Space::Shared)](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) {
            std::vector<u8> bytes(bulk_size(warp, lane, size));
            if (bytes.empty()) continue;

            Accessor(warp, lanes).load(lane, source.of(warp, lane), bytes.size(), 16, bytes.data());
            reduce_into(warp, lane, target.of(warp, lane), bytes, type, reduce);
            complete_later(warp, mbarrier_at(warp, lane, barrier.of(warp, lane)), [] {}, bytes.size());
        }
    };
}

Step bulk_store(Decoder& d, Address target, Address source, Operand size, bool reduces) {
    int operation = reduces ? reduction_operation(d) : 0;
    Type type = reduces ? d.type() : kB32;
    Reduction reduce = reduces ? reduction(d, operation, type) : nullptr;

    return [=](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) {
            auto finish = [=, &warp, pc = warp.pc, to = target.of(warp, lane), from = source.of(warp, lane),
                           count = bulk_size(warp, lane, size)] {
                AsIssued issued(warp, pc);
                std::vector<u8> bytes(count);
                if (count) Accessor(warp, 1u << lane).load(lane, from, count, 16, bytes.data());

                if (reduces) return reduce_into(warp, lane, to, bytes, type, reduce);
                if (count)
                    Accessor(warp, 1u << lane, {.is_bulk = true}).store(lane, to, count, 16, bytes.data());
            };
            warp.bulk_copies[lane].push_back({warp.bulk_groups[lane], finish});
        }
    };
}

Step bulk(Decoder& d, bool reduces) {
    if (d.take("prefetch")) {
        while (!d.take_starting("").empty()) {
        }
        return [](Warp&, Mask) {};
    }
    if (d.take("commit_group")) {
        return [](Warp& warp, Mask lanes) {
            for (int lane : lanes_of(lanes)) warp.bulk_groups[lane]++;
        };
    }
    if (d.take("wait_group")) {
        d.take("read");
        return [allowed = d.immediate(0)](Warp& warp, Mask lanes) {
            for (int lane : lanes_of(lanes))
                finish_groups(warp.bulk_copies[lane], warp.bulk_groups[lane], allowed);
        };
    }
    if (d.take("tensor")) return copy_tensor(d, reduces);

    Address target = d.address(0, d.space());
    Address source = d.address(1, d.space());
    Operand size = d.source(2, kB32);
    if (d.take("bulk_group")) return bulk_store(d, target, source, size, reduces);

    d.require(d.take("mbarrier::complete_tx::bytes"));
    return reduces ? bulk_reduce(d, target, source, size) : bulk_load(d, target, source, size);
}

Step cp(Decoder& d) {
    d.require(d.take("async"));
    bool bypasses = d.take("cg"), has_policy = d.ignore_cache_hints();
    if (d.take("bulk")) return bulk(d, d.take("reduce"));
    if (d.take("mbarrier")) return arrive_when_landed(d);
    if (d.take("wait_group")) return wait(d.immediate(0));
    if (d.take("wait_all")) return wait(-1);
    if (!d.take("commit_group")) return copy(d, has_policy, bypasses);

    return [](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) warp.copy_groups[lane]++;
    };
}

}  // namespace

const Family kAsyncCopyFamily = {{"cp", cp}};
