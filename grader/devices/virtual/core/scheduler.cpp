// Runs a launch's clusters one after another. Only when all that have started are waiting does another start,
// up to as many as the GPU could hold at once. So locks, look-back and grid-wide barriers work, at no cost to
// the kernels that have none.
#include <string_view>
#include <unordered_set>

#include "machine.h"

namespace {

// After this many turns in which threads only wait, a cluster gives way to the others.
constexpr int kIdleTurns = 4;
constexpr int kTurnsAfterStray = 2;
constexpr u64 kReversedClusters = 16;

template <class Visit>
void for_each_warp(Cluster& cluster, const Visit& visit) {
    for (Block& block : cluster.blocks) {
        for (Warp& warp : block.warps) visit(warp);
    }
}

// Names the first strand in one of these states, by their order.
void report_waiting(Cluster& cluster, Strand::State state, Trouble trouble, const char* detail) {
    for_each_warp(cluster, [&](Warp& warp) {
        for (const Strand& strand : warp.strands) {
            if (strand.state == state) {
                warp.pc = strand.pc - (state == Strand::AtBarrier);
                warp.fail(trouble, strand.lanes, detail);
            }
        }
    });
}

// A warp may have gone astray on a value that another was yet to store. So the others go on a little, to show
// that race.
void let_others_race(Launch& launch, Cluster& cluster, const Warp& astray) {
    std::unordered_set<const Warp*> failed{&astray};
    for (int turn = 0; turn < kTurnsAfterStray; turn++) {
        for_each_warp(cluster, [&](Warp& warp) {
            try {
                if (!failed.contains(&warp)) run(warp);
            } catch (const Finding& found) {
                failed.insert(&warp);
                if (found.trouble == Trouble::Race)
                    launch.suspect(Trouble::Race, found.party.line, [&] { return found; });
            }
        });
    }
}

bool take_turn(Launch& launch, Warp& warp) {
    try {
        return run(warp);
    } catch (const Finding& found) {
        bool is_astray = found.trouble == Trouble::OutOfBounds || found.trouble == Trouble::Misaligned;
        if (is_astray && launch.settings.checked) let_others_race(launch, *warp.block->cluster, warp);
        throw;
    }
}

// Says whether the cluster has finished.
bool run_until_idle(Launch& launch, Cluster& cluster) {
    for (int idle_turns = 0; cluster.barrier.live_threads > 0;) {
        launch.check_time();

        u64 changes = launch.changes;
        bool has_run = false, has_yielded = false;
        for_each_warp(cluster, [&](Warp& next) {
            auto& warps = next.block->warps;
            Warp& warp = launch.settings.reversed ? warps[warps.size() - 1 - next.number] : next;
            has_run |= take_turn(launch, warp);
            for (const Strand& strand : warp.strands) has_yielded |= strand.state == Strand::Yielded;
        });

        if (!has_run) {
            report_waiting(cluster, Strand::Gathering, Trouble::Deadlock, "other lanes of its warp");
            report_waiting(cluster, Strand::AtBarrier, Trouble::Deadlock, "other threads at a barrier");
        }

        idle_turns = launch.changes != changes ? 0 : idle_turns + has_yielded;
        if (idle_turns == kIdleTurns) return false;
    }
    return true;
}

// Only among clusters that a GPU would hold at once, since a kernel may count on earlier ones having started.
u64 in_turn(const Launch& launch, u64 started, u64 total, u64 room) {
    u64 group = launch.settings.reversed ? std::min(room, kReversedClusters) : 1,
        first = started / group * group;
    return std::min(first + group, total) - 1 - (started - first);
}

u64 in_sample(const Launch& launch, u64 started, u64 stretch) {
    // The very middle of a grid is often at the edge of a row.
    if (u32 spot = launch.settings.spot)
        return spot == 1 ? 0 : spot == 2 ? stretch * 618 / 1000 : stretch - 1;

    u64 mixed = (launch.settings.sample_seed + started + 1) * 0x9E37'79B9'7F4A'7C15;
    return started * stretch + (mixed >> 32) % stretch;
}

u64 fingerprint(const Launch& launch, const std::vector<std::unique_ptr<Cluster>>& clusters) {
    u64 hash = 0;
    auto add = [&](const void* bytes, size_t size) {
        hash = hash * 0x9E37'79B9'7F4A'7C15 +
               std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
    };

    for (const auto& cluster : clusters) {
        for (const Block& block : cluster->blocks) add(block.shared.bytes, block.shared.size);
        for_each_warp(*cluster, [&](const Warp& warp) {
            add(warp.registers.get(), launch.kernel.register_words * sizeof(u32));
            add(warp.strands.data(), warp.strands.size() * sizeof(Strand));
        });
    }
    return hash;
}

}  // namespace

void run(Launch& launch) {
    check_launch(launch);
    const u64 all = volume(launch.settings.grid) / volume(launch.settings.cluster);
    const u64 wanted = launch.settings.spot ? 1 : launch.settings.sampled;
    const u64 total = wanted ? std::min(all, wanted) : all;
    const u64 room = resident_clusters(launch);
    if (u32 allowed = launch.settings.milliseconds)
        launch.deadline = std::clock() + allowed * (CLOCKS_PER_SEC / 1000);

    std::vector<std::unique_ptr<Cluster>> waiting;
    std::unique_ptr<Cluster> vacant;
    std::unordered_set<u64> idle_states;

    for (u64 started = 0; started < total || !waiting.empty();) {
        if (started < total && waiting.size() < room) {
            if (!vacant) vacant = make_cluster(launch);
            u64 turn = in_turn(launch, started++, total, room);
            start_cluster(launch, *vacant, total < all ? in_sample(launch, turn, all / total) : turn);
            if (!run_until_idle(launch, *vacant)) waiting.push_back(std::move(vacant));
            continue;
        }

        u64 changes = launch.changes;
        std::erase_if(waiting, [&](const auto& cluster) { return run_until_idle(launch, *cluster); });

        // If memory has stayed the same and the threads are as they were before, they will never get further.
        if (launch.changes != changes) {
            idle_states.clear();
        } else if (!idle_states.insert(fingerprint(launch, waiting)).second) {
            const char* awaited = started < total ? "a block that has no room to start" : "";
            report_waiting(*waiting.front(), Strand::Yielded, Trouble::Deadlock, awaited);
        }
    }
}

bool Launch::suspect(Trouble trouble, s32 line, const std::function<Finding()>& finding) {
    std::vector<Finding>& noted = observers.suspicions;
    auto is_same = [&](const Finding& other) { return other.trouble == trouble && other.party.line == line; };

    if (std::ranges::none_of(noted, is_same) &&
        size_t(std::ranges::count(noted, trouble, &Finding::trouble)) < kMaxSuspicionsOfAKind) {
        noted.push_back(finding());
    }
    return settings.replaced == trouble && (settings.replaced_line == -1 || settings.replaced_line == line);
}
