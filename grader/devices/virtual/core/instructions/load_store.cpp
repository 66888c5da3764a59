// Loads and stores, also of whole 8 x 8 matrices.
#include "access.h"

namespace {

constexpr u32 kMaxBytes = 32;

struct Transfer {
    Semantics order;
    Address address;
    std::vector<Operand> values;
    Type type;
};

Transfer transfer(Decoder& d, bool loads) {
    Transfer made{semantics(d)};
    d.ignore_cache_hints();
    made.address = d.address(loads, d.space());

    size_t length = d.vector_length();
    made.type = {d.type()};
    made.type = {made.type.is_signed() ? Kind::Signed : Kind::Bits, made.type.width()};
    for (const Term& item : d.items(!loads)) {
        made.values.push_back(loads ? d.loose_destination(item, made.type) : d.loose_source(item, made.type));
    }
    d.require(made.values.size() == length && made.type.bits >= 8 && length * made.type.bytes() <= kMaxBytes);

    if (made.type.bits == 128) {
        d.require(length == 1 && d.items(!loads)[0].form == Term::Register);
        made.type = kB64;
        made.values.push_back({.offset = made.values[0].offset + 2 * kLanes, .is_wide = true});
    }
    return made;
}

// For all lanes at once, so that the loops become vector code.
template <class T>
PerLane<T> read_all(const Warp& warp, Operand operand) {
    PerLane<T> values;
    operand.is_wide ? std::copy_n(warp.read<u64>(operand), kLanes, values.begin())
                    : std::copy_n(warp.read<u32>(operand), kLanes, values.begin());
    return values;
}

template <class Word, class Element>
void write_extended(
    Warp& warp, Operand operand, const PerLane<Element>& elements, bool is_signed, Mask lanes
) {
    Word words[kLanes];
    for (int lane = 0; lane < kLanes; lane++)
        words[lane] = is_signed ? Word(std::make_signed_t<Element>(elements[lane])) : Word(elements[lane]);
    warp.write(operand, words, lanes);
}

// A function's own parameters lie in its frame, and a register may hold the address of either kind.
PerLane<u64> generic_addresses(const Address address, const Warp& warp) {
    PerLane<u64> values = read_all<u64>(warp, address.base);
    for (u64& value : values) {
        value = address.from(value);
        value += address.space == Space::Parameter && value < kWindowBytes ? kLocalWindow : 0;
    }
    return values;
}

// Parameters and constants have a cache of their own, and are not counted.
void count(const Warp& warp, const Transfer& t, Access access, Mask lanes, const PerLane<u64>& addresses) {
    if (t.address.space == Space::Parameter || t.address.space == Space::Constant) return;
    warp.count([&] { return Request{access, lanes, u32(t.values.size() * t.type.bytes()), addresses}; });
}

template <class Element, int kLength>
Step load(const Transfer& t) {
    return [t](Warp& warp, Mask lanes) {
        if (t.order.is_strong) warp.poll(t.address.of(warp, first_lane(lanes)));

        Accessor memory(warp, lanes, t.order);
        PerLane<u64> addresses = generic_addresses(t.address, warp);
        count(warp, t, Access::Load, lanes, addresses);

        PerLane<Element> loaded[kLength] = {};
        Element elements[kLength];
        u64 previous = ~addresses[first_lane(lanes)];
        Mask sharers = 0;
        const bool may_share = warp.launch->settings.replaced != Trouble::LaneRace;
        for (int lane : lanes_of(lanes)) {
            u64 address = addresses[lane];
            if (address == previous && address - kLocalWindow >= kWindowBytes && may_share) {
                sharers |= 1u << lane;
            } else {
                memory.share_load(std::exchange(sharers, 0), previous, sizeof elements);
                memory.load(lane, previous = address, sizeof elements, elements);
            }
            for (int number = 0; number < kLength; number++) loaded[number][lane] = elements[number];
        }
        memory.share_load(sharers, previous, sizeof elements);

        for (int number = 0; number < kLength; number++) {
            Operand target = t.values[number];
            target.is_wide ? write_extended<u64>(warp, target, loaded[number], t.type.is_signed(), lanes)
                           : write_extended<u32>(warp, target, loaded[number], t.type.is_signed(), lanes);
        }
    };
}

template <class Element, int kLength>
Step store(const Transfer& t) {
    return [t](Warp& warp, Mask lanes) {
        PerLane<u64> addresses = generic_addresses(t.address, warp);
        count(warp, t, Access::Store, lanes, addresses);

        PerLane<Element> stored[kLength];
        for (int number = 0; number < kLength; number++)
            stored[number] = read_all<Element>(warp, t.values[number]);

        Accessor memory(warp, lanes, t.order);
        for (int lane : lanes_of(lanes)) {
            Element elements[kLength];
            for (int number = 0; number < kLength; number++) elements[number] = stored[number][lane];
            memory.store(lane, addresses[lane], sizeof elements, elements);
        }
    };
}

template <bool kLoads>
Step load_or_store(Decoder& d) {
    Transfer t = transfer(d, kLoads);
    auto by_length = [&]<class Element>(Element) {
        switch (t.values.size()) {
            case 1:
                return kLoads ? load<Element, 1>(t) : store<Element, 1>(t);
            case 2:
                return kLoads ? load<Element, 2>(t) : store<Element, 2>(t);
            case 4:
                return kLoads ? load<Element, 4>(t) : store<Element, 4>(t);
            default:
                return kLoads ? load<Element, 8>(t) : store<Element, 8>(t);
        }
    };
    int bits = t.type.bits;
    return bits == 8    ? by_length(u8{})
           : bits == 16 ? by_length(u16{})
           : bits == 32 ? by_length(u32{})
                        : by_length(u64{});
}

// Into another block's shared memory, with the bytes counted on an mbarrier there.
Step store_async(Decoder& d) {
    d.require(d.take("mbarrier::complete_tx::bytes"));
    Transfer t = transfer(d, false);
    Address barrier = d.address(2, t.address.space);

    return [=](Warp& warp, Mask lanes) {
        Accessor memory(warp, lanes);
        for (int lane : lanes_of(lanes)) {
            std::vector<u8> bytes;
            for (Operand value : t.values) {
                for (int shift = 0; shift < t.type.bits; shift += 8)
                    bytes.push_back(warp.get(value, lane) >> shift);
            }
            auto land = memory.store_later(lane, t.address.of(warp, lane), bytes, bytes.size());
            complete_later(warp, mbarrier_at(warp, lane, barrier.of(warp, lane)), land, bytes.size());
        }
    };
}

// Eight lanes give the addresses of a matrix's rows, and each lane holds two neighbouring elements of it.
using Matrix = std::array<u16, 64>;

Matrix transposed(const Matrix& matrix) {
    Matrix result;
    for (int index = 0; index < 64; index++) result[index] = matrix[index % 8 * 8 + index / 8];
    return result;
}

template <bool kLoads>
Step move_matrices(Decoder& d) {
    d.require(d.take("sync") && d.take("aligned") && d.take("m8n8") && d.type() == kB16);
    d.gather_warp();
    bool transposes = d.take("trans");
    Address address = d.address(kLoads, d.space());
    std::vector<Operand> registers = kLoads ? d.destinations(0, kB32) : d.sources(1, kB32);
    d.require(registers.size() == 1u << d.one_of({"x1", "x2", "x4"}));

    return [=](Warp& warp, Mask lanes) {
        warp.count([&] {
            Mask rows = low_bits(8 * registers.size());
            return Request{kLoads ? Access::Load : Access::Store, rows, 16, address.of_lanes(warp), true};
        });

        Accessor memory(warp, lanes);
        Matrix matrices[4];
        for (size_t number = 0; !kLoads && number < registers.size(); number++) {
            std::memcpy(&matrices[number], warp.read<u32>(registers[number]), sizeof(Matrix));
            if (transposes) matrices[number] = transposed(matrices[number]);
        }

        for (size_t lane = 0; lane < 8 * registers.size(); lane++) {
            u16* row = &matrices[lane / 8][lane % 8 * 8];
            kLoads ? memory.load(lane, address.of(warp, lane), 16, row)
                   : memory.store(lane, address.of(warp, lane), 16, row);
        }

        for (size_t number = 0; kLoads && number < registers.size(); number++) {
            if (transposes) matrices[number] = transposed(matrices[number]);
            std::memcpy(warp.place<u32>(registers[number]), &matrices[number], sizeof(Matrix));
        }
    };
}

Step movmatrix(Decoder& d) {
    d.require(d.take("sync") && d.take("aligned") && d.take("m8n8") && d.take("trans") && d.type() == kB16);
    d.gather_warp();
    return [result = d.destination(0, kB32), source = d.source(1, kB32)](Warp& warp, Mask) {
        Matrix matrix;
        std::memcpy(&matrix, warp.read<u32>(source), sizeof matrix);
        matrix = transposed(matrix);
        std::memcpy(warp.place<u32>(result), &matrix, sizeof matrix);
    };
}

// There are no caches to advise.
Step hint(Decoder& d) {
    while (!d.take_starting("").empty()) {
    }
    return [](Warp&, Mask) {};
}

}  // namespace

const Family kLoadStoreFamily = {
    {"ld", load_or_store<true>},
    {"ldu", load_or_store<true>},
    {"st", [](Decoder& d) { return d.take("async") ? store_async(d) : load_or_store<false>(d); }},
    {"ldmatrix", move_matrices<true>},
    {"stmatrix", move_matrices<false>},
    {"movmatrix", movmatrix},
    {"prefetch", hint},
    {"prefetchu", hint},
    {"applypriority", hint},
    {"createpolicy", hint},
    {"discard", hint},
};
