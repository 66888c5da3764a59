// Floating-point arithmetic. An approximate function gives the nearest value, which lies within its bound.
#include <cfenv>

#include "lanewise.h"

namespace {

Step rounded(Step step, Rounding rounding) {
    if (rounding == Rounding::Nearest) return step;

    int mode = rounding == Rounding::Zero   ? FE_TOWARDZERO
               : rounding == Rounding::Down ? FE_DOWNWARD
                                            : FE_UPWARD;
    return [=](Warp& warp, Mask lanes) {
        std::fesetround(mode);
        step(warp, lanes);
        std::fesetround(FE_TONEAREST);
    };
}

using OfHalves = std::function<double(double, double, double)>;

struct Finish {
    bool flushes, saturates, relu;
};

// A double has so many more digits than a half that a sum or a product may be rounded twice.
Step in_halves(Type type, Operand result, std::array<Operand, 3> sources, Finish finish, OfHalves operation) {
    return [=](Warp& warp, Mask lanes) {
        for (int lane : lanes_of(lanes)) {
            u32 packed = 0;
            for (int shift = 0; shift < type.width(); shift += 16) {
                auto value = [&](int number) {
                    u16 bits = warp.read<u32>(sources[number])[lane] >> shift;
                    return to_float(type.kind, finish.flushes ? flushed_bits(type.kind, bits) : bits);
                };

                double exact = operation(value(0), value(1), value(2));
                exact = finish.saturates ? saturated(exact) : finish.relu && exact <= 0 ? 0 : exact;
                if (finish.flushes && is_flushed(type.kind, exact)) exact = std::copysign(0.0, exact);
                packed |= from_double(type.kind, exact) << shift;
            }
            warp.place<u32>(result)[lane] = packed;
        }
    };
}

// As `is_flushed` says, in the current rounding mode.
template <class Operation>
float with_flushing(Operation operation, float a, float b, float c) {
    constexpr float kLeast = std::numeric_limits<float>::min();
    float value = operation(a, b, c);
    if (std::fabs(value) != kLeast) return flushed(value);

    float doubled = 2 * operation(double{a}, double{b}, double{c});
    return std::fabs(doubled) < 2 * kLeast ? std::copysign(0.0f, value) : value;
}

// `operation` takes three floats or doubles, of which it uses the first `arity`.
template <class Operation>
Step arithmetic(Decoder& d, size_t arity, Operation operation, OfHalves of_halves = nullptr) {
    Type type = d.type();
    Rounding rounding = d.rounding().value_or(Rounding::Nearest);
    Finish finish{d.take("ftz"), d.take("sat"), d.take("relu")};
    d.require(d.count() == arity + 1);

    Operand result = d.destination(0, type);
    std::array<Operand, 3> sources;
    for (size_t number = 0; number < 3; number++)
        sources[number] = number < arity ? d.source(number + 1, type) : sources[0];

    if (type.bits == 16) {
        d.require(rounding == Rounding::Nearest);
        return in_halves(type, result, sources, finish, of_halves ? of_halves : operation);
    }

    Step step;
    if (type == kF64) {
        step = lanewise(result, sources, [=](double a, double b, double c) -> double {
            if (!finish.flushes) return operation(a, b, c);

            // The approximations with ftz see and make only the upper word.
            auto upper = [](double value) {
                bool is_tiny = std::fabs(value) < std::numeric_limits<double>::min();
                return std::bit_cast<double>(std::bit_cast<u64>(value) & ~low_bits(is_tiny ? 63 : 32));
            };
            return upper(operation(upper(a), b, c));
        });
    } else if (finish.flushes || finish.saturates) {
        step = lanewise(result, sources, [=](float a, float b, float c) -> float {
            float value = finish.flushes ? with_flushing(operation, flushed(a), flushed(b), flushed(c))
                                         : operation(a, b, c);
            return finish.saturates ? saturated(value) : canonical(value);
        });
    } else {
        step = lanewise(result, sources, [=](float a, float b, float c) -> float {
            return canonical(operation(a, b, c));
        });
    }
    d.require(type == kF32 || type == kF64);
    return rounded(step, rounding);
}

template <class Operation>
Step unary(Decoder& d, Operation operation) {
    d.take("approx");
    return arithmetic(d, 1, [=](auto a, auto, auto) { return operation(a); });
}

template <class Operation>
Step binary(Decoder& d, Operation operation) {
    return arithmetic(d, 2, [=](auto a, auto b, auto) { return operation(a, b); });
}

// For halves. An addend that is too small for a double must still break a tie, so the last bit is made odd.
double fma_to_odd(double a, double b, double c) {
    double product = a * b, sum = product + c, share = sum - product;
    double lost = (product - (sum - share)) + (c - share);
    if (!std::isfinite(sum) || lost == 0 || std::bit_cast<u64>(sum) & 1) return sum;
    return std::nextafter(sum, lost * INFINITY);
}

Step fused_multiply_add(Decoder& d) {
    return arithmetic(d, 3, [](auto a, auto b, auto c) { return std::fma(a, b, c); }, fma_to_odd);
}

Step divide(Decoder& d) {
    bool is_full = d.take("full");
    if (!is_full && !d.take("approx")) return binary(d, std::divides());

    // A card multiplies by the reciprocal, and so rounds twice. Both operands are scaled to keep that
    // reciprocal normal, but `approx` lets a huge divisor's be flushed to zero.
    return binary(d, [=]<class T>(T a, T b) -> T {
        bool is_huge = std::fabs(b) > T(0x1p126);
        if (is_huge && !is_full) return a * std::copysign(T(0), b);

        T scale = is_huge ? 0.25 : std::fabs(b) < T(0x1p-126) ? 0x1p24 : 1;
        return a * scale * (1 / (b * scale));
    });
}

template <bool kIsMax>
Step extreme(Decoder& d) {
    bool keeps_nan = d.take("NaN"), by_magnitude = d.take("xorsign") && d.take("abs");
    auto pick = [](auto a, auto b) { return kIsMax ? greatest(a, b) : least(a, b); };
    if (!keeps_nan && !by_magnitude) return binary(d, pick);

    return binary(d, [=]<class T>(T a, T b) -> T {
        if (keeps_nan && (a != a || b != b)) return a + b;
        if (!by_magnitude) return pick(a, b);

        T magnitude = pick(std::fabs(a), std::fabs(b));
        return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
    });
}

Step copy_sign(Decoder& d) {
    return by_width(d, d.type(), [&]<class T>(T) {
        constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
        return lanewise(d, [](T sign, T magnitude) -> T { return (sign & kSign) | (magnitude & ~kSign); });
    });
}

Step test_property(Decoder& d) {
    int property = d.one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    auto test = [=](auto value) {
        int kind = std::fpclassify(value);
        bool holds[] = {
            kind != FP_INFINITE && kind != FP_NAN, kind == FP_INFINITE,  kind != FP_NAN, kind == FP_NAN,
            kind == FP_NORMAL || kind == FP_ZERO,  kind == FP_SUBNORMAL,
        };
        return holds[property];
    };

    if (d.type() == kF64) return lanewise(d, [=](double a) -> bool { return test(a); });
    return lanewise(d, [=](float a) -> bool { return test(a); });
}

}  // namespace

const Family kFloatFamily = {
    {"add", [](Decoder& d) { return binary(d, std::plus()); }},
    {"sub", [](Decoder& d) { return binary(d, std::minus()); }},
    {"mul", [](Decoder& d) { return binary(d, std::multiplies()); }},
    {"fma", fused_multiply_add},
    {"mad", fused_multiply_add},
    {"div", divide},
    {"min", extreme<false>},
    {"max", extreme<true>},
    {"abs", [](Decoder& d) { return unary(d, [](auto a) { return std::fabs(a); }); }},
    {"neg", [](Decoder& d) { return unary(d, [](auto a) { return -a; }); }},
    {"rcp", [](Decoder& d) { return unary(d, [](auto a) { return 1 / a; }); }},
    {"sqrt", [](Decoder& d) { return unary(d, [](auto a) { return std::sqrt(a); }); }},
    {"rsqrt", [](Decoder& d) { return unary(d, []<class T>(T a) { return T(1 / std::sqrt(double{a})); }); }},
    {"sin", [](Decoder& d) { return unary(d, [](auto a) { return std::sin(a); }); }},
    {"cos", [](Decoder& d) { return unary(d, [](auto a) { return std::cos(a); }); }},
    {"lg2", [](Decoder& d) { return unary(d, [](auto a) { return std::log2(a); }); }},
    {"ex2", [](Decoder& d) { return unary(d, [](auto a) { return std::exp2(a); }); }},
    {"tanh", [](Decoder& d) { return unary(d, [](auto a) { return std::tanh(a); }); }},
    {"copysign", copy_sign},
    {"testp", test_property},
};
