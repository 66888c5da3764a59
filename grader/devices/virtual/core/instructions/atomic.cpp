// Atomics and fences.
#include "access.h"

namespace {

enum Operation { kAdd, kMin, kMax, kIncrement, kDecrement, kAnd, kOr, kXor, kExchange, kCompareAndSwap };

Reduction float_reduction(int operation, Type type, bool flushes) {
    return [=](u64 old, u64 a, u64) {
        u64 packed = 0;
        for (int shift = 0; shift < type.width(); shift += type.bits) {
            auto tidied = [=](u64 bits) { return flushes ? flushed_bits(type.kind, bits) : bits; };
            auto value = [=](u64 bits) {
                return to_double(type.kind, tidied(bits >> shift & low_bits(type.bits)));
            };

            double x = value(old), y = value(a);
            double exact = operation == kAdd ? x + y : operation == kMin ? least(x, y) : greatest(x, y);
            packed |= tidied(from_double(type.kind, exact)) << shift;
        }
        return packed;
    };
}

// exch and cas of 128 bits, whose registers are two of 64. No other thread runs between the two halves.
Step swap_wide(Decoder& d, Semantics order, Address address, int operation, Type type) {
    d.require(operation >= kExchange);
    Operand result = d.destination(0, type), expected = d.source(2, type),
            fresh = d.source(d.count() - 1, type);
    d.require(
        d.term(0).form == Term::Register && d.term(2).form == Term::Register &&
        d.term(d.count() - 1).form == Term::Register
    );

    return [=](Warp& warp, Mask lanes) {
        warp.poll(address.of(warp, first_lane(lanes)));
        warp.count([&] { return Request{Access::Atomic, lanes, 16, address.of_lanes(warp)}; });

        Accessor memory(warp, lanes, order);
        for (int lane : lanes_of(lanes)) {
            u64 start = address.of(warp, lane), old[2];
            memory.load(lane, start, sizeof old, old);
            bool swaps = operation == kExchange || (old[0] == warp.get(expected, lane) &&
                                                    old[1] == warp.get(upper_half(expected), lane));

            u64 values[] = {warp.get(fresh, lane), warp.get(upper_half(fresh), lane)};
            for (int half = 0; half < 2; half++) {
                memory.update(lane, start + 8 * half, 8, [&](u64 kept) {
                    return swaps ? values[half] : kept;
                });
                warp.set(half ? upper_half(result) : result, lane, old[half]);
            }
        }
    };
}

// Into another block's shared memory, with the bytes counted on an mbarrier there.
Step reduce_async(Decoder& d) {
    d.require(d.take("mbarrier::complete_tx::bytes"));
    semantics(d);
    Space space = d.space();
    int operation = reduction_operation(d);
    Type type = d.type();
    Reduction reduce = reduction(d, operation, type);
    Address address = d.address(0, space), barrier = d.address(2, space);

    return [=, value = d.source(1, type)](Warp& warp, Mask lanes) {
        Accessor memory(warp, lanes, {.is_strong = true});
        for (int lane : lanes_of(lanes)) {
            memory.update(lane, address.of(warp, lane), type.bytes(), [&](u64 old) {
                return reduce(old, warp.get(value, lane), 0);
            });
            complete_later(warp, mbarrier_at(warp, lane, barrier.of(warp, lane)), [] {}, type.bytes());
        }
    };
}

Step atomic(Decoder& d, bool returns) {
    Semantics order = semantics(d, true);
    d.ignore_cache_hints();
    Address address = d.address(returns, d.space());
    size_t length = d.vector_length();
    int operation = reduction_operation(d);
    Type type = d.type(), bits{Kind::Bits, type.width()};
    if (type.bits == 128 && returns) return swap_wide(d, order, address, operation, type);

    // Only the adder at global memory flushes subnormal numbers.
    Reduction reduce = reduction(d, operation, type, type == kF32),
              reduce_shared = reduction(d, operation, type);

    std::vector<Operand> results = returns ? d.destinations(0, bits) : std::vector<Operand>();
    std::vector<Operand> a = d.sources(returns + 1, bits);
    std::vector<Operand> b = operation == kCompareAndSwap ? d.sources(returns + 2, bits) : a;
    d.require(a.size() == length && b.size() == length && results.size() == returns * length);

    return [=](Warp& warp, Mask lanes) {
        if (returns) warp.poll(address.of(warp, first_lane(lanes)));
        warp.count([&] {
            return Request{Access::Atomic, lanes, u32(length * type.bytes()), address.of_lanes(warp)};
        });

        Accessor memory(warp, lanes, order);
        for (int lane : lanes_of(lanes)) {
            u64 start = address.of(warp, lane);
            const Reduction& combine = start - kSharedWindow < kWindowBytes ? reduce_shared : reduce;
            for (size_t number = 0; number < length; number++) {
                struct {
                    u64 a, b;
                } operands{warp.get(a[number], lane), warp.get(b[number], lane)};
                u64 old = memory.update(lane, start + number * type.bytes(), type.bytes(), [&](u64 old) {
                    return combine(old, operands.a, operands.b);
                });
                if (returns) warp.set(results[number], lane, old);
            }
        }
    };
}

Step fence(Decoder& d) {
    bool is_for_proxy = d.take("proxy") || d.take("mbarrier_init");
    bool stays_in_block = d.take("cta");
    while (!d.take_starting("").empty()) {
    }

    return [=](Warp& warp, Mask) {
        Launch& launch = *warp.launch;
        if (launch.settings.checked && !is_for_proxy && !stays_in_block) {
            warp.block->knowledge.fence = launch.ordering.release(warp.block->knowledge);
        }
    };
}

}  // namespace

int reduction_operation(Decoder& d) {
    return d.one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
}

Reduction reduction(Decoder& d, int operation, Type type, bool flushes) {
    d.take("noftz");
    d.require(type.width() >= 16 && type.width() <= 64);
    if (type.is_float()) {
        d.require(operation <= kMax);
        return float_reduction(operation, type, flushes);
    }

    return [=](u64 old, u64 a, u64 b) -> u64 {
        a &= low_bits(type.bits);
        bool is_less = type.is_signed() ? sign_extend(a, type.bits) < sign_extend(old, type.bits) : a < old;
        switch (operation) {
            case kAdd:
                return old + a;
            case kMin:
                return is_less ? a : old;
            case kMax:
                return is_less ? old : a;
            case kIncrement:
                return old >= a ? 0 : old + 1;
            case kDecrement:
                return old == 0 || old > a ? a : old - 1;
            case kAnd:
                return old & a;
            case kOr:
                return old | a;
            case kXor:
                return old ^ a;
            case kExchange:
                return a;
            default:
                return old == a ? b : old;
        }
    };
}

const Family kAtomicFamily = {
    {"atom", [](Decoder& d) { return atomic(d, true); }},
    {"red", [](Decoder& d) { return d.take("async") ? reduce_async(d) : atomic(d, false); }},
    {"fence", fence},
    {"membar", fence},
};
