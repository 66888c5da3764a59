// Matrix products by one warp: `mma`, and `wmma` with its loads and stores.
#include "fragment.h"

namespace {

// As two products in turn, which take runs of k alternately.
void multiply_add_twice(Shape shape, Floats left, Floats right, Floats sums, int run) {
    float a[kMaxElements], b[kMaxElements];
    Shape half{shape.m, shape.n, shape.k / 2};

    for (int first : {0, run}) {
        for (int k = 0; k < half.k; k++) {
            int from = k / run * 2 * run + first + k % run;
            for (int row = 0; row < shape.m; row++) a[row * half.k + k] = left.values[row * shape.k + from];
            std::copy_n(right.values + from * shape.n, shape.n, b + k * shape.n);
        }
        multiply_add(half, {a, left.kind}, {b, right.kind}, sums);
    }
}

// There are no FP8 units behind `mma`. It makes two products of halves, and then adds as a plain `add` does.
void multiply_add_fp8(Shape shape, float* left, float* right, Floats sums) {
    float products[kMaxElements];
    std::fill_n(products, shape.m * shape.n, 0);
    multiply_add_twice(shape, {left, Kind::F16}, {right, Kind::F16}, {products, sums.kind}, 2);
    for (int index = 0; index < shape.m * shape.n; index++) sums.values[index] += products[index];
}

// Which of the right operand's k each element of a sparse left operand is multiplied with.
struct Sparsity {
    Operand metadata;
    int first_lane, bits;

    // Four lanes hold the metadata of rows r and r + 8, in nibbles with the places of two 16-bit or 8-bit
    // elements among four.
    int depth(const Warp& warp, int row, int k) const {
        int field = bits == 32 ? 2 * k : k, upper = row / 8;
        int lane = bits == 8 ? field / 16 * 2 + upper : field / 8;
        int shift = bits == 8 ? field % 16 * 2 : field % 8 * 2 + 16 * upper;
        int place = field / 2 * 4 + (warp.get(metadata, row % 8 * 4 + (first_lane + lane) % 4) >> shift & 3);
        return bits == 32 ? place / 2 : place;
    }
};

// d = a b + c, from operands 0 to 3.
struct Product {
    Shape shape;  // Its k is what the left operand holds.
    Fragment out, a, b, c;
    bool saturates;
    std::optional<Sparsity> sparsity;

    template <class T>
    void run(Warp& warp) const {
        T left[kMaxElements], right[kMaxElements], picked[kMaxElements], sums[kMaxElements];
        a.read(warp, left);
        b.read(warp, right);
        c.read(warp, sums);
        if (!sparsity) add(shape, left, right, sums);

        for (int row = 0; sparsity && row < shape.m; row++) {
            for (int k = 0; k < shape.k; k++) {
                int from = sparsity->depth(warp, row, k);
                for (int n = 0; n < shape.n; n++) picked[n * shape.k + k] = right[n * b.columns + from];
            }
            add({1, shape.n, shape.k}, left + row * shape.k, picked, sums + row * shape.n);
        }
        out.write(warp, sums);
    }

    void add(Shape part, const u64* left, const u64* right, u64* sums) const {
        multiply_add(part, a.type, left, b.type, right, sums, saturates);
    }

    void add(Shape part, float* left, const float* right, float* sums) const {
        float by_depth[kMaxElements];
        for (int n = 0; n < part.n; n++) {
            for (int k = 0; k < part.k; k++) by_depth[k * part.n + n] = right[n * part.k + k];
        }
        if (a.type.bits == 8) return multiply_add_fp8(part, left, by_depth, {sums, out.type.kind});

        // Only wmma has this shape, and makes it of products of depth 4.
        Floats x{left, a.type.kind}, y{by_depth, b.type.kind}, z{sums, out.type.kind};
        bool is_split = x.kind == Kind::TF32 && part.n == 16 && part.k == 8;
        is_split ? multiply_add_twice(part, x, y, z, 4) : multiply_add(part, x, y, z);
    }
};

Step multiply_fragments(
    Decoder& d, Shape shape, Type result, Type left, Type right, Type addend, bool is_sparse = false
) {
    d.require(d.take("sync") && d.take("aligned"));
    d.take("rn");
    d.gather_warp();
    bool is_float = left.is_float() && left != kF64;
    for (Type type : {result, right, addend}) d.require((type.is_float() && type != kF64) == is_float);

    auto operand = [&](size_t number, Type type, int rows, int columns, Fragment::Role role) {
        Type registers = Fragment::register_type(type);
        return Fragment(
            d, number ? d.sources(number, registers) : d.destinations(0, registers), type, rows, columns, role
        );
    };
    int held = is_sparse ? shape.k / 2 : shape.k;
    Product product{
        {shape.m, shape.n, held},
        operand(0, result, shape.m, shape.n, Fragment::Sums),
        operand(1, left, shape.m, held, Fragment::Left),
        operand(2, right, shape.n, shape.k, Fragment::Right),
        operand(3, addend, shape.m, shape.n, Fragment::Sums),
        d.take("satfinite"),
    };

    if (is_sparse) {
        d.require(shape.m == 16 && left.bits >= 8 && left.bits <= 32);
        int lanes = left.bits == 8 ? shape.k / 16 : shape.k * left.bits / 256;
        product.sparsity = {d.source(4, kB32), int(d.immediate(5) & 3) * lanes, left.bits};
    }
    return [=](Warp& warp, Mask) { is_float ? product.run<float>(warp) : product.run<u64>(warp); };
}

Step mma(Decoder& d) {
    bool is_sparse = d.choose({"sp", "sp::ordered_metadata"}).has_value();
    Shape shape = shape_of(d);
    d.require(d.take("row") && d.take("col") && shape.n == 8);
    Type result = d.type(), left = d.type(), right = d.type(), addend = d.type();

    // Volta's shape of halves is four products, which lie otherwise in the registers.
    d.require(shape.m == 16 || left != kF16);
    return multiply_fragments(d, shape, result, left, right, addend, is_sparse);
}

Step wmma_product(Decoder& d) {
    Shape shape = shape_of(d);
    d.ignore({"row", "col"});

    // With half operands only the accumulators' types are named.
    Type result = d.type(), second = d.type();
    if (second == kF32 || second == kF16) return multiply_fragments(d, shape, result, kF16, kF16, second);

    Type right = d.type(), addend = d.type();
    return multiply_fragments(d, shape, result, second, right, addend);
}

// A fragment's matrix in memory: so many lines of so many bytes, `pitch` bytes apart.
struct Lines {
    u64 start, pitch;
    u32 count, bytes;
};

// ptxas makes `ldmatrix` of the operands in shared memory. Otherwise four lanes take a piece of each line.
void count_transfer(const Warp& warp, Access access, Lines lines, bool is_sums, Type type) {
    bool is_matrix = !is_sums && type.bits <= 16 && lines.start - kSharedWindow < kWindowBytes;
    u32 size = is_matrix ? 16 : std::max(type.bytes() << is_sums, 4), across = is_matrix ? 1 : 4;
    u32 pieces = lines.count * lines.bytes / size;

    for (u32 first = 0; first < pieces; first += kLanes) {
        warp.count([&] {
            Request request{
                access, Mask(low_bits(std::min<u32>(pieces - first, kLanes))), size, {}, is_matrix
            };
            for (u32 lane = 0; lane < kLanes; lane++) {
                u32 group = (first + lane) / across, column = group / lines.count * across + lane % across;
                request.addresses[lane] = lines.start + group % lines.count * lines.pitch + column * size;
            }
            return request;
        });
    }
}

Step wmma_transfer(Decoder& d, bool loads) {
    enum { kLeft, kRight };
    d.require(d.take("sync") && d.take("aligned"));
    d.gather_warp();
    int matrix = d.one_of({"a", "b", "c", "d"});
    Shape shape = shape_of(d);
    Address address = d.address(loads, d.space());

    // The right operand's fragment is its transpose.
    bool is_by_rows = d.one_of({"col", "row"}) != (matrix == kRight);
    Type type = d.type(), bits{Kind::Bits, std::max(type.bits, 32)};
    d.require(type.bits >= 8);
    Fragment fragment(
        d, loads ? d.destinations(0, bits) : d.sources(1, bits), type, matrix == kRight ? shape.n : shape.m,
        matrix <= kRight ? shape.k : shape.n, Fragment::Role(std::min(matrix, 2))
    );
    Operand stride =
        d.count() > 2 ? d.source(2, kB32) : d.constant(is_by_rows ? fragment.columns : fragment.rows, kB32);

    return [=](Warp& warp, Mask lanes) {
        int lane = first_lane(lanes);
        u64 start = address.of(warp, lane), pitch = warp.get(stride, lane), elements[kMaxElements];
        if (!loads) fragment.read(warp, elements);

        u32 count = is_by_rows ? fragment.rows : fragment.columns;
        Lines lines{
            start, pitch * type.bytes(), count, fragment.rows * fragment.columns / count * type.bytes()
        };
        count_transfer(warp, loads ? Access::Load : Access::Store, lines, matrix > kRight, type);

        // CUDA asks for a pitch of a multiple of 16 bytes, since a card may move that many at once.
        u32 line_alignment = std::min<u32>(16, fragment.rows * fragment.columns / count * type.bytes());

        Accessor memory(warp, lanes);
        for (int index = 0; index < fragment.rows * fragment.columns; index++) {
            u64 row = index / fragment.columns, column = index % fragment.columns;
            u64 place = start + (is_by_rows ? row * pitch + column : column * pitch + row) * type.bytes();
            u32 alignment = (is_by_rows ? column : row) ? type.bytes() : line_alignment;
            if (loads) {
                memory.load(lane, place, type.bytes(), alignment, &(elements[index] = 0));
            } else {
                memory.store(lane, place, type.bytes(), alignment, &elements[index]);
            }
        }
        if (loads) fragment.write(warp, elements);
    };
}

Step wmma(Decoder& d) {
    int operation = d.one_of({"store", "load", "mma"});
    return operation == 2 ? wmma_product(d) : wmma_transfer(d, operation);
}

}  // namespace

const Family kMmaFamily = {{"mma", mma}, {"wmma", wmma}};
