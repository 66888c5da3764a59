"""Mistake: PyTorch does all the work."""

import torch

FORMATS = {
    "e4m3": (4, 3, 8, 448.0),
    "e5m2": (5, 2, 15, 57344.0),
    "e2m3": (2, 3, 2, 7.5),
    "e3m2": (3, 2, 4, 28.0),
    "e2m1": (2, 1, 2, 6.0),
}


def floor_log2(magnitude):
    return (magnitude.view(torch.int32) >> 23) - 127


def power_of_two(exponent):
    return ((exponent + 127) << 23).view(torch.float32)


def solve(x, fmt, scales, codes):
    exponent_bits, mantissa_bits, emax, largest = FORMATS[fmt]
    emin = 2 - (1 << (exponent_bits - 1))

    magnitude = x.view(-1, 32).abs()
    shared = (floor_log2(magnitude.amax(dim=1, keepdim=True)) - emax).clamp(min=-127)
    scales.copy_((shared + 127).view_as(scales))

    scaled = (magnitude * power_of_two(-shared)).clamp(max=largest).view_as(x)
    exponent = floor_log2(scaled).clamp(min=emin)
    steps = (scaled * power_of_two(mantissa_bits - exponent)).round().int()
    sign = x.signbit().int() << (exponent_bits + mantissa_bits)
    codes.copy_(sign + ((exponent - emin) << mantissa_bits) + steps)
