// What the virtual GPU reports. core.py mirrors these, and findings.py puts them into words.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

enum class Trouble : int32_t {
    None,
    Malformed,
    Unsupported,
    OutOfMemory,
    BadLaunch,
    OutOfBounds,
    Misaligned,
    Race,
    OperandChanged,
    MissedBarrier,
    Deadlock,
    Assertion,
    IllegalInstruction,
    UnwrittenRead,
    NonFinite,
    EarlyAccess,
    LaneRace,
    OutOfTime,
};

enum class Access : int32_t { Load, Store, Atomic };

// A finding's `region` is the number of one of the launch's buffers, or one of these.
enum : int32_t { kNoRegion = -1, kSharedRegion = -2, kLocalRegion = -3, kVariableRegion = -4 };

struct Party {
    int32_t line = 0;
    uint32_t block[3] = {};
    int32_t thread = 0;
    Access access = Access::Load;
};

// Thrown to end a launch, or noted as a suspicion while the launch goes on.
struct Finding {
    Trouble trouble = Trouble::None;
    Party party, other;
    int32_t region = kNoRegion;
    int32_t size = 0;
    int64_t offset = 0;
    int64_t extent = 0;
    char detail[400] = {};

    Finding() = default;
    explicit Finding(Trouble trouble, const std::string& text = "") : trouble(trouble) { describe(text); }

    void describe(const std::string& text) { std::snprintf(detail, sizeof detail, "%s", text.c_str()); }
};
