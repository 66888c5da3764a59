// Which launches a GPU takes, and the state in which a cluster of blocks starts.
#include "machine.h"

namespace {

constexpr u64 kMaxThreads = 1024, kMaxClusterBlocks = 16;
constexpr u64 kThreadsPerMultiprocessor = 2048, kBlocksPerMultiprocessor = 32;

u64 shared_size(const Launch& launch) {
    return launch.kernel.dynamic_shared_start + launch.settings.shared_bytes - kSharedStart;
}

void start_shared_memory(const Launch& launch, OwnedRegion& shared) {
    shared.reset(shared_size(launch), launch.settings.checked);
    if (!shared.states) return;

    std::fill_n(shared.states, launch.kernel.dynamic_shared_start - kSharedStart, kGap);
    for (const SharedArray& array : launch.kernel.shared_arrays) {
        std::fill_n(shared.states + array.start - kSharedStart, array.size, kUnwritten);
    }
}

void start_warp(const Launch& launch, Warp& warp, u32 agents, u32 moment) {
    u64 threads = volume(launch.settings.block) - warp.number * kLanes;
    warp.alive = low_bits(std::min<u64>(threads, kLanes));
    warp.strands = {{launch.kernel.routines.back().start, warp.alive}};
    warp.stacks.reset(kLanes * launch.kernel.stack_bytes, launch.settings.checked);

    warp.clock.moments.assign(agents, moment);
    warp.clock.moments[warp.agent]++;

    warp.frames = {};
    for (auto& calls : warp.calls) calls.clear();
    warp.polls.clear();
    warp.copies.clear();
    warp.products.clear();
    warp.is_spinning = warp.has_given_way = false;
    warp.at_barrier = {};
    warp.cluster_phase = 0;
    warp.stretch = 0;
    warp.last_shared_access = {};
}

}  // namespace

void check_launch(const Launch& launch) {
    const Settings& settings = launch.settings;
    const auto& directives = launch.kernel.entry->directives;
    auto require = [](bool holds, const char* why) {
        if (!holds) throw Finding(Trouble::BadLaunch, why);
    };

    for (int axis = 0; axis < 3; axis++) {
        require(
            settings.block[axis] - 1 < kMaxThreads && settings.cluster[axis] - 1 < kMaxClusterBlocks &&
                settings.grid[axis] - 1 < (axis ? 65535u : INT32_MAX),
            "a size is zero or too large"
        );
        require(
            settings.grid[axis] % settings.cluster[axis] == 0, "the grid is not a multiple of the cluster"
        );
    }

    require(volume(settings.block) <= kMaxThreads, "the block has too many threads");
    require(volume(settings.cluster) <= kMaxClusterBlocks, "the cluster has too many blocks");
    require(
        !directives.contains(".reqntid") || directives.at(".reqntid") == settings.block,
        "the block is not the one that the kernel was compiled for"
    );
    require(
        !directives.contains(".maxntid") || volume(settings.block) <= volume(directives.at(".maxntid")),
        "the block has more threads than the kernel's launch bounds allow"
    );
    require(
        launch.kernel.static_shared_bytes + settings.shared_bytes <= settings.shared_bytes_per_block,
        "it needs more shared memory than a block can have"
    );
    require(
        !settings.cooperative ||
            volume(settings.grid) <= resident_clusters(launch) * volume(settings.cluster),
        "a cooperative launch has more blocks than fit on the GPU at once"
    );
}

u64 resident_blocks(const Kernel& kernel, const Settings& settings) {
    u64 shared_bytes = kernel.static_shared_bytes + settings.shared_bytes + kSharedStart;
    return std::min({
        kBlocksPerMultiprocessor,
        kThreadsPerMultiprocessor / round_up(std::max<u64>(volume(settings.block), 1), kLanes),
        (settings.shared_bytes_per_block + kSharedStart) / shared_bytes,
    });
}

u64 resident_clusters(const Launch& launch) {
    const Settings& settings = launch.settings;
    u64 blocks = resident_blocks(launch.kernel, settings) * settings.multiprocessors;
    return std::max<u64>(1, blocks / volume(settings.cluster));
}

std::unique_ptr<Cluster> make_cluster(Launch& launch) {
    auto cluster = std::make_unique<Cluster>();
    cluster->blocks = std::vector<Block>(volume(launch.settings.cluster));

    u32 rank = 0, agent = 0;
    for (Block& block : cluster->blocks) {
        block.cluster = cluster.get();
        block.rank = rank++;
        block.shared.number = kSharedRegion;
        block.shared.owner = &block;
        block.shared.can_race =
            launch.settings.checked && (volume(launch.settings.block) > kLanes || cluster->blocks.size() > 1);

        // Triton places its own barriers.
        block.shared.checks_lanes = launch.settings.checked && !is_made_by_triton(launch.kernel);
        block.warps = std::vector<Warp>(round_up(volume(launch.settings.block), kLanes) / kLanes);

        u32 number = 0;
        for (Warp& warp : block.warps) {
            warp.launch = &launch;
            warp.block = &block;
            warp.number = number++;
            warp.agent = agent++;
            warp.registers = zeroed<u32>(launch.kernel.register_words + 2 * kLanes);
            warp.constants = launch.kernel.constants.data();
            warp.stacks.number = kLocalRegion;
        }
    }
    return cluster;
}

void start_cluster(Launch& launch, Cluster& cluster, u64 number) {
    const Settings& settings = launch.settings;
    Dim3 clusters;
    for (int axis = 0; axis < 3; axis++) clusters[axis] = settings.grid[axis] / settings.cluster[axis];

    cluster.index = unravel(number, clusters);
    cluster.flag_clock = {};
    cluster.has_awaited_predecessor = false;
    cluster.barrier = {.live_threads = u32(volume(settings.block) * cluster.blocks.size())};

    // The clocks run on from the last cluster's, whose accesses are then in the past and need no clearing.
    u32 moment = 0, agents = cluster.blocks.size() * cluster.blocks[0].warps.size();
    for (const Block& block : cluster.blocks) {
        for (const Warp& warp : block.warps) {
            if (!warp.clock.moments.empty()) moment = std::max(moment, warp.clock.moments[warp.agent]);
        }
    }
    cluster.first_moment = moment;

    for (Block& block : cluster.blocks) {
        block.index = unravel(block.rank, settings.cluster);
        for (int axis = 0; axis < 3; axis++)
            block.index[axis] += cluster.index[axis] * settings.cluster[axis];

        block.live_warps = block.warps.size();
        block.knowledge = settings.checked ? launch.ordering.begin(block.index) : Knowledge();
        block.barriers = {};
        block.mbarriers.clear();
        block.exited_clock = {};
        block.bypass = {};
        block.tally = {};
        start_shared_memory(launch, block.shared);
        for (Warp& warp : block.warps) start_warp(launch, warp, agents, moment);
    }
}
