// How a GPU serves a request, and what an instruction does. benchmarks/counters measures the former.
#include "counters.h"

namespace {

constexpr u32 kSectorBytes = 32, kBankBytes = 4, kBanks = 32;

// The first-level cache looks up so many of its lines at once.
constexpr u32 kCacheLineBytes = 128, kCacheLinesAtOnce = 4;

Mask in_window(const Request& request, u64 window) {
    Mask inside = 0;
    for (int lane = 0; lane < kLanes; lane++)
        inside |= Mask{request.addresses[lane] - window < kWindowBytes} << lane;
    return inside & request.lanes;
}

// The different addresses of these lanes, in units of so many bytes.
class Units {
public:
    Units(const Request& request, Mask lanes, u32 bytes) {
        int shift = std::countr_zero(bytes);
        for (int lane : lanes_of(lanes)) units_[count_++] = request.addresses[lane] >> shift;

        u64* first = units_.data();
        if (!std::is_sorted(first, first + count_)) std::sort(first, first + count_);
        count_ = std::unique(first, first + count_) - first;
    }

    const u64* begin() const { return units_.data(); }
    const u64* end() const { return begin() + count_; }
    u32 size() const { return count_; }

private:
    PerLane<u64> units_;
    u32 count_ = 0;
};

// Atomics on one address take turns, and their sector is fetched for each turn.
u32 later_turns(const Request& request, Mask lanes) {
    u32 turns = 0;
    for (Mask served; lanes; lanes &= ~served) {
        served = lanes;
        for (int lane : lanes_of(lanes)) {
            for (int earlier : lanes_of(served & low_bits(lane))) {
                if (request.addresses[earlier] == request.addresses[lane]) served &= ~(1u << lane);
            }
        }
        turns += Units(request, lanes & ~served, kSectorBytes).size();
    }
    return turns;
}

void count_global(Traffic& traffic, const Request& request, Mask lanes, u32 least_sectors = 0) {
    int places = Units(request, lanes, request.size).size();
    u32 bytes = places * request.size;
    u32 sectors = std::max(Units(request, lanes, kSectorBytes).size(), least_sectors);

    traffic.requests++;
    traffic.sectors += sectors;
    if (request.access == Access::Atomic && places < std::popcount(lanes))
        traffic.sectors += later_turns(request, lanes);
    traffic.excess_sectors += sectors - std::min(sectors, (bytes + kSectorBytes - 1) / kSectorBytes);
    traffic.bytes += bytes;
}

// Whether each lane has the address of the lane whose number differs in this bit, if both take part.
bool are_paired(const Request& request, Mask lanes, int bit) {
    for (int lane : lanes_of(lanes)) {
        if (has_lane(lanes, lane ^ bit) && request.addresses[lane] != request.addresses[lane ^ bit])
            return false;
    }
    return true;
}

// How many lanes a wavefront can serve: it carries one word of each bank.
u32 wavefront_lanes(const Request& request) {
    return kBanks * kBankBytes / std::max(request.size, kBankBytes);
}

// The most different addresses that these lanes have in one bank.
u32 bank_depth(const Request& request, Mask lanes) {
    u8 depths[kBanks] = {}, deepest = 0;
    for (u64 unit : Units(request, lanes, std::max(request.size, kBankBytes)))
        deepest = std::max(deepest, ++depths[unit % wavefront_lanes(request)]);
    return deepest;
}

void count_wavefronts(LineCounts& counts, u32 depth) {
    counts.wavefronts += depth;
    counts.bank_conflicts += depth - (depth > 0);
}

// Wide accesses are served half or a quarter of a warp at a time, or twice that if the lanes load in pairs.
void count_shared(LineCounts& counts, const Request& request, Mask lanes) {
    const bool loads = request.access == Access::Load;
    const bool shares =
        loads && !request.is_matrix && (are_paired(request, lanes, 1) || are_paired(request, lanes, 2));
    const u32 together = std::min<u32>(wavefront_lanes(request) << shares, kLanes);

    for (u32 first = 0; first < kLanes; first += together)
        count_wavefronts(counts, bank_depth(request, lanes & low_bits(together) << first));

    (loads ? counts.shared_loads : counts.shared_stores)++;
    counts.shared_load_bytes += loads * std::popcount(lanes) * request.size;
}

// The first of these lanes that together read so many lines of the cache, and all that read none.
Mask in_first_lines(const Request& source, Mask lanes, u32 lines) {
    Mask rest = lanes & source.lanes;
    for (; rest && lines; lines--) {
        u64 line = source.addresses[first_lane(rest)] / kCacheLineBytes;
        for (int lane : lanes_of(rest))
            rest &= ~(Mask{source.addresses[lane] / kCacheLineBytes == line} << lane);
    }
    return lanes & ~rest;
}

// Past the cache, each line of the source is fetched straight into the sectors of its target.
u32 landing_sectors(const Request& source, const Request& target) {
    u32 sectors = 0;
    for (Mask rest = source.lanes, served; rest; rest &= ~served) {
        served = in_first_lines(source, rest, 1);
        sectors += Units(target, served, kSectorBytes).size();
    }
    return sectors;
}

// The cache has the same banks as shared memory, so the lanes of a copy through it can meet on either side.
void count_cached_copy(LineCounts& counts, const Request& source, const Request& target) {
    const u32 together = wavefront_lanes(target);
    for (u32 first = 0; first < kLanes; first += together) {
        for (Mask rest = target.lanes & low_bits(together) << first, served; rest; rest &= ~served) {
            served = in_first_lines(source, rest, kCacheLinesAtOnce);
            u32 source_depth = bank_depth(source, served & source.lanes);
            count_wavefronts(counts, std::max(source_depth, bank_depth(target, served)));
        }
    }
    counts.shared_stores++;
}

// Of a product whose shape is among the modifiers, such as ".m16n8k16".
u64 product_flops(std::string_view text) {
    u32 m = 0, n = 0, k = 0;
    for (size_t at = 0; (at = text.find(".m", at)) != text.npos; at++) {
        if (std::sscanf(std::string(text.substr(at, 16)).c_str(), ".m%3un%3uk%3u", &m, &n, &k) == 3) break;
    }
    return u64{2} * m * n * k;
}

// In each lane. The type is the last modifier that names one.
u32 float_results(std::string_view text) {
    Type type = kB32;
    for (size_t at = text.find('.'), next; at != text.npos; at = next) {
        next = text.find('.', at + 1);
        type = type_named(text.substr(at + 1, next - at - 1)).value_or(type);
    }
    return type.is_float() ? type.count : 0;
}

void count_work(LineCounts& counts, std::string_view text, u64 runs, u64 lanes) {
    auto is = [opcode = text.substr(0, text.find('.'))](auto... names) { return ((opcode == names) || ...); };
    counts.instructions += runs;
    counts.idle_lanes += runs * kLanes - lanes;

    if (is("add", "sub", "mul", "div")) counts.scalar_flops += lanes * float_results(text);
    if (is("fma", "mad")) counts.scalar_flops += 2 * lanes * float_results(text);
    if (is("atom", "red")) counts.atomics += lanes;
    if (is("shfl", "redux")) counts.shuffles += runs;
    if (is("mma") || (is("wmma") && text.find(".mma") != text.npos))
        counts.mma_flops += runs * product_flops(text);

    // Each of four warps does its share.
    if (is("wgmma")) counts.wgmma_flops += runs * product_flops(text) / 4;
}

}  // namespace

Counters::Counters(const Kernel& kernel) : kernel_(kernel) {
    for (const Annotation& annotation : kernel.annotations) steps_.push_back({&lines_[annotation.line]});
}

void Counters::note_request(u32 pc, const Request& request) {
    LineCounts& counts = steps_[pc].line->counts;
    Mask shared = in_window(request, kSharedWindow), local = in_window(request, kLocalWindow);
    Mask global = request.lanes & ~(shared | local | in_window(request, kParameterWindow));

    if (global) count_global(request.access == Access::Load ? counts.loads : counts.stores, request, global);
    if (shared) count_shared(counts, request, shared);
    if (local) counts.local_accesses++;
}

void Counters::note_copy(u32 pc, const Request& source, const Request& target, bool bypasses) {
    LineCounts& counts = steps_[pc].line->counts;
    if (source.lanes)
        count_global(counts.loads, source, source.lanes, bypasses ? landing_sectors(source, target) : 0);
    if (!bypasses) count_cached_copy(counts, source, target);
}

void Counters::note_bytes(u32 pc, Access access, u64 address, u32 size, bool is_bulk) {
    Line& line = *steps_[pc].line;
    bool loads = access == Access::Load;
    Traffic& traffic = loads ? line.counts.loads : line.counts.stores;

    traffic.least_bytes += (loads ? line.loaded : line.stored).add(address, size);
    traffic.bytes += is_bulk * size;
    line.counts.tma_bytes += is_bulk * size;
}

std::vector<LineCounts> Counters::lines() const {
    std::map<s32, LineCounts> reached;
    for (size_t pc = 0; pc < steps_.size(); pc++) {
        const auto& [line, runs, lanes] = steps_[pc];
        const Annotation& annotation = kernel_.annotations[pc];
        if (!runs) continue;

        LineCounts& counts = reached.try_emplace(annotation.line, line->counts).first->second;
        counts.line = annotation.line;
        count_work(counts, annotation.text, runs, lanes);
    }

    std::vector<LineCounts> lines;
    for (const auto& [number, counts] : reached) lines.push_back(counts);
    return lines;
}
