// The tensor memory accelerator: editing a tensor map, and copying a box by one.
#include "tensor_map.h"

namespace {

constexpr u32 kMapAlignment = 64, kPiece = 16;

TensorMap read_map(Warp& warp, int lane, u64 address) {
    TensorMap map;
    Accessor(warp, 1u << lane).load(lane, address, sizeof map, kMapAlignment, &map);
    return map;
}

Step replace(Decoder& d) {
    enum { kAddress, kRank, kBox, kSize, kStride, kStep, kFormat, kInterleave, kSwizzle, kFill };
    int field = d.one_of(
        {"global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride", "elemtype",
         "interleave_layout", "swizzle_mode", "fill_mode"}
    );
    d.require(d.take("tile") && d.take("b1024"));
    Address address = d.address(0, d.space());

    Type type = d.type();
    u64 axis = field >= kBox && field <= kStep ? d.immediate(1) + (field == kStride) : 0;
    d.require(axis < TensorMap::kMaxRank && (type == kB32 || type == kB64));
    Operand operand = d.source(d.count() - 1, type);

    return [=](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) {
            TensorMap map = read_map(warp, lane, address.of(warp, lane));
            u64 value = warp.get(operand, lane);
            switch (field) {
                case kAddress:
                    map.set(TensorMap::kAddress, value);
                    break;
                case kRank:
                    map.set(TensorMap::kLastAxis, value);
                    break;
                case kBox:
                    map.set(TensorMap::box_field(axis), value - 1);
                    break;
                case kSize:
                    map.set(TensorMap::size_field(axis), value - 1);
                    break;
                case kStride:
                    map.set_stride(axis, value);
                    break;
                case kStep:
                    map.set(TensorMap::step_field(axis), value - 1);
                    break;
                case kInterleave:
                    map.set(TensorMap::kInterleave, value);
                    break;
                case kSwizzle:
                    map.set(TensorMap::kSwizzle, value);
                    break;
                case kFill:
                    map.set(TensorMap::kFillsWithNan, value);
                    break;
                default:
                    // 11 and 12 are float32 that is rounded to TF32, without and with flushing.
                    map.set(TensorMap::kFormat, value > TensorMap::kBfloat ? value - 4 : value);
                    map.set(TensorMap::kRoundsToTf32, value > TensorMap::kBfloat);
            }
            Accessor(warp, lanes).store(lane, address.of(warp, lane), sizeof map, kMapAlignment, &map);
        }
    };
}

Step publish(Decoder& d) {
    Address target = d.address(0, Space::Global), source = d.address(1, Space::Shared);
    while (!d.take_starting("").empty()) {
    }
    d.gather_warp();

    return [=](Warp& warp, Mask lanes) {
        int lane = first_lane(lanes);
        TensorMap map = read_map(warp, lane, source.of(warp, lane));
        Accessor(warp, lanes).store(lane, target.of(warp, lane), sizeof map, kMapAlignment, &map);
    };
}

// A box at some coordinates, as rows along the innermost axis.
class Box {
public:
    Box(Warp& warp, int lane, u64 map_address, const std::vector<Operand>& coordinates)
        : map(read_map(warp, lane, map_address)), element(map.element()), rank_(coordinates.size()) {
        if (map.get(TensorMap::kIsIm2col) || map.get(TensorMap::kInterleave)) {
            warp.fail(Trouble::Unsupported, 1u << lane, "an interleaved or im2col tensor map");
        }

        for (int axis = 0; axis < rank_; axis++) {
            start_[axis] = s32(warp.get(coordinates[axis], lane));
            step_[axis] = axis ? map.get(TensorMap::step_field(axis)) + 1 : 1;
            count_[axis] = (map.get(TensorMap::box_field(axis)) + step_[axis]) / step_[axis];
            rows *= axis ? count_[axis] : 1;
        }

        row_bytes = count_[0] * element.bytes();
        swizzle_bytes = kPiece << map.get(TensorMap::kSwizzle);
        pitch = std::max(row_bytes, swizzle_bytes);
        bool is_valid = map.get(TensorMap::kLastAxis) + 1 == u64(rank_) && row_bytes > 0 &&
                        row_bytes % kPiece == 0 && rows * pitch <= 256 << 10 &&
                        start_[0] * element.bytes() % s64{kPiece} == 0;
        if (!is_valid) {
            warp.fail(
                Trouble::IllegalInstruction, 1u << lane,
                "copies by a tensor map that does not fit, or from a column that is not a multiple of 16 "
                "bytes"
            );
        }
    }

    // The bytes of a row that lie inside the tensor: where in the row, how many, and their address.
    std::tuple<u32, u32, u64> inside(u64 row) const {
        u64 address = map.get(TensorMap::kAddress);
        for (int axis = 1; axis < rank_; row /= count_[axis++]) {
            s64 index = start_[axis] + s64(row % count_[axis] * step_[axis]);
            if (index < 0 || index >= size(axis)) return {0, 0, 0};
            address += index * map.stride(axis);
        }

        s64 first = std::max<s64>(start_[0], 0), end = std::min<s64>(start_[0] + count_[0], size(0));
        if (first >= end) return {0, 0, 0};
        return {
            (first - start_[0]) * element.bytes(), (end - first) * element.bytes(),
            address + first * element.bytes()
        };
    }

    bool starts_before_tensor() const { return *std::min_element(start_, start_ + rank_) < 0; }

    const TensorMap map;
    const Type element;
    u64 rows = 1;
    u32 row_bytes, swizzle_bytes, pitch;

private:
    s64 size(int axis) const { return map.get(TensorMap::size_field(axis)) + 1; }

    int rank_;
    s64 start_[TensorMap::kMaxRank];
    u32 step_[TensorMap::kMaxRank], count_[TensorMap::kMaxRank];
};

void require_aligned(Warp& warp, int lane, u64 shared) {
    Accessor(warp, 1u << lane).shared_place(lane, shared, kPiece, 128);
}

std::vector<u8> read_box(Warp& warp, int lane, const Box& box) {
    std::vector<u8> rows(box.rows * box.row_bytes);
    for (size_t at = 0; box.map.get(TensorMap::kFillsWithNan) && at < rows.size(); at++)
        rows[at] = at % 2 ? 0x7F : 0xF7;

    Accessor memory(warp, 1u << lane, {.is_bulk = true});
    for (u64 row = 0; row < box.rows; row++) {
        auto [offset, size, address] = box.inside(row);
        u8* bytes = &rows[row * box.row_bytes + offset];
        if (size) memory.load(lane, address, size, kPiece, bytes);

        for (u32 at = 0; box.map.get(TensorMap::kRoundsToTf32) && at + 4 <= size; at += 4) {
            u32 bits;
            std::memcpy(&bits, bytes + at, 4);
            bits = from_double(Kind::TF32, std::bit_cast<float>(bits));
            std::memcpy(bytes + at, &bits, 4);
        }
    }
    return rows;
}

void load_box(Warp& warp, int lane, const Box& box, u64 target, u64 barrier, std::optional<u64> multicast) {
    std::vector<u8> rows = read_box(warp, lane, box);
    for (auto [start, barrier_address] : receivers(target, barrier, multicast)) {
        require_aligned(warp, lane, start);
        Accessor memory(warp, 1u << lane);
        std::vector<std::function<void()>> landings;

        // Full rows fill the box without gaps, also when they are swizzled.
        std::vector<u8> image(box.rows * box.pitch + 128);
        for (u64 at = 0; at < rows.size(); at += kPiece) {
            u64 place =
                swizzled(start + at / box.row_bytes * box.pitch + at % box.row_bytes, box.swizzle_bytes);
            std::memcpy(&image[place - start], &rows[at], kPiece);
            if (box.pitch != box.row_bytes) {
                landings.push_back(memory.store_later(lane, place, {&rows[at], &rows[at] + kPiece}, kPiece));
            }
        }
        image.resize(rows.size());
        if (box.pitch == box.row_bytes)
            landings.push_back(memory.store_later(lane, start, std::move(image), kPiece));

        auto land = [landings = std::move(landings)] {
            for (const auto& each : landings) each();
        };
        complete_later(warp, mbarrier_at(warp, lane, barrier_address), std::move(land), rows.size());
    }
}

void store_box(Warp& warp, int lane, const Box& box, u64 source, const std::vector<Reduction>& reductions) {
    Accessor shared(warp, 1u << lane);
    Accessor global(warp, 1u << lane, {.is_strong = !reductions.empty(), .is_bulk = true});
    std::vector<u8> bytes(box.row_bytes);
    u32 width = box.element.bytes();

    for (u64 row = 0; row < box.rows; row++) {
        // The engine writes whole pieces, also where a row of the tensor ends inside one.
        auto [offset, size, address] = box.inside(row);
        size = round_up(size, kPiece);
        for (u32 at = offset; at < offset + size; at += kPiece) {
            shared.load(lane, swizzled(source + row * box.pitch + at, box.swizzle_bytes), kPiece, &bytes[at]);
        }
        if (size && reductions.empty()) global.store(lane, address, size, kPiece, &bytes[offset]);

        for (u32 at = 0; !reductions.empty() && at < size; at += width) {
            const Reduction& reduce = reductions[box.map.get(TensorMap::kFormat)];
            if (!reduce) warp.fail(Trouble::IllegalInstruction, 1u << lane, "reduces a type that it cannot");

            u64 value = 0;
            std::memcpy(&value, &bytes[offset + at], width);
            global.update(lane, address + at, width, [&](u64 old) { return reduce(old, value, 0); });
        }
    }
}

// By the format, which only the map knows.
std::vector<Reduction> reductions_of(Decoder& d) {
    int operation = reduction_operation(d);
    std::vector<Reduction> reductions(16);
    for (u32 format = TensorMap::kU32; format <= TensorMap::kBfloat; format++) {
        TensorMap map;
        map.set(TensorMap::kFormat, format);
        if (map.element().is_integer() || operation <= 2)
            reductions[format] = reduction(d, operation, map.element(), format == TensorMap::kFloatFtz);
    }
    return reductions;
}

}  // namespace

Step copy_tensor(Decoder& d, bool reduces) {
    size_t rank = 1 + d.one_of({"1d", "2d", "3d", "4d", "5d"});
    d.take("tile");
    bool loads = d.space() == Space::Shared;
    d.require(d.space() == (loads ? Space::Global : Space::Shared));
    d.require(d.take(loads ? "mbarrier::complete_tx::bytes" : "bulk_group"));

    Address shared = d.address(!loads, Space::Shared), map = d.address(loads, Space::Generic);
    std::vector<Term> parts = d.term(loads).items;
    if (parts.size() == 2 && parts[1].form == Term::Vector)
        parts.insert(parts.end(), d.term(loads).items[1].items.begin(), d.term(loads).items[1].items.end());
    d.require(parts.size() > rank);

    std::vector<Operand> coordinates;
    for (size_t axis = parts.size() - rank; axis < parts.size(); axis++)
        coordinates.push_back(d.source(parts[axis], kB32));

    if (loads) {
        Address barrier = d.address(2, Space::Shared);
        auto mask = d.take("multicast::cluster") ? std::optional(d.source(3, kB16)) : std::nullopt;
        return [=](Warp& warp, Mask lanes) {
            for (int lane : lanes_of(lanes)) {
                auto multicast = mask ? std::optional(warp.get(*mask, lane)) : std::nullopt;
                Box box(warp, lane, map.of(warp, lane), coordinates);
                load_box(warp, lane, box, shared.of(warp, lane), barrier.of(warp, lane), multicast);
            }
        };
    }

    auto reductions =
        std::make_shared<std::vector<Reduction>>(reduces ? reductions_of(d) : std::vector<Reduction>());
    return [=](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) {
            Box box(warp, lane, map.of(warp, lane), coordinates);
            u64 source = shared.of(warp, lane);
            require_aligned(warp, lane, source);
            if (box.starts_before_tensor()) {
                warp.fail(Trouble::IllegalInstruction, 1u << lane, "stores a box at a negative offset");
            }

            warp.bulk_copies[lane].push_back({warp.bulk_groups[lane], [=, &warp, pc = warp.pc] {
                                                  AsIssued issued(warp, pc);
                                                  store_box(warp, lane, box, source, *reductions);
                                              }});
        }
    };
}

const Family kTensorMapFamily = {
    {"tensormap",
     [](Decoder& d) { return d.one_of({"cp_fenceproxy", "replace"}) ? replace(d) : publish(d); }},
};
