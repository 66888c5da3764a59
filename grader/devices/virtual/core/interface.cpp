// The library's functions, which core.py calls. Each returns with `finding`
// filled in if it has failed.
#include "machine.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct Buffer {
    u64 address, size;
    u8* bytes;
    u8* states;  // For each byte whether it has been written, or null if all have.
    u32 can_race, element_bytes;
    const u8* before_predecessor;
    u8* made_pages;
};

// For each byte of a buffer or a variable, the element of a tallied input that it stands for.
struct Origins {
    const u8* bytes;
    const u32* elements;
};

template <class T>
struct List {
    T* items;
    u64 count;

    std::span<T> span() const { return {items, count}; }
};

// What to observe of a launch.
struct Watch {
    u32 counts, forgives_strays;
    List<const u64> drawn_blocks;
    List<TalliedInput> tallied;
    List<const Origins> origins;
    List<const RacingLoad> spoiled;
};

struct Description {
    u32 parameter_count;
    u32 parameter_sizes[4096];
    u32 static_shared_bytes, local_bytes, max_threads;
    Dim3 cluster;  // Zeros unless the kernel has a size of its own.
};

struct Report {
    u32 suspicion_count;
    Finding suspicions[kMaxSuspicions];

    // Valid until the next launch.
    List<const char> printed;
    List<const LineCounts> lines;
    List<const Span> spans;
    List<const RacingLoad> racing_loads;
};

namespace {

template <class Work>
void guarded(Finding* finding, const Work& work) {
    try {
        work();
    } catch (const Finding& found) {
        *finding = found;
    } catch (const std::bad_alloc&) {
        *finding = Finding(Trouble::OutOfMemory);
    } catch (const std::length_error&) {
        *finding = Finding(Trouble::OutOfMemory);
    }
}

void add_region(Launch& launch, u64 address, u64 size, u8* bytes, s32 number) {
    launch.memory.regions.push_back({.address = address, .size = size, .bytes = bytes, .number = number});
}

void map_memory(Launch& launch, const Buffer* buffers, u32 count) {
    auto& regions = launch.memory.regions;
    for (u32 number = 0; number < count; number++) {
        add_region(launch, buffers[number].address, buffers[number].size, buffers[number].bytes, number);
        regions.back().states = launch.settings.checked ? buffers[number].states : nullptr;
        regions.back().can_race = launch.settings.checked && buffers[number].can_race;
        regions.back().before_predecessor = buffers[number].before_predecessor;
        regions.back().made_pages = buffers[number].made_pages;
        regions.back().element_bytes = std::max(buffers[number].element_bytes, 1u);
    }

    for (const Module::Global& global : launch.module.globals()) {
        add_region(launch, u64(global.bytes), global.variable->size, global.bytes, kVariableRegion);
        regions.back().name = global.variable->name;
        regions.back().is_read_only = global.variable->space == Space::Constant;
        regions.back().can_race = launch.settings.checked && !regions.back().is_read_only;
    }
}

void set_watch(Launch& launch, const Watch& watch) {
    Observers& observers = launch.observers;
    if (watch.counts) observers.counters.emplace(launch.kernel);
    if (watch.drawn_blocks.count) observers.footprints.emplace(watch.drawn_blocks.span());
    observers.tallied = watch.tallied.span();
    observers.forgives_strays = watch.forgives_strays;

    for (const RacingLoad& load : watch.spoiled.span()) {
        for (u32 at = 0; at < load.size; at++)
            launch.spoiled_lanes[{load.stretch, load.offset + at}] |= load.lanes;
    }

    for (Region& region : launch.memory.regions) {
        for (const Origins& origins : watch.origins.span()) {
            if (origins.bytes == region.bytes) region.origins = origins.elements;
        }
        region.is_observed =
            !region.is_read_only && (observers.counters || observers.footprints || region.origins);
    }
}

}  // namespace

EXPORTED Module* kg_load(const char* text, u64 size, const char* source, Finding* finding) {
    Module* module = nullptr;
    guarded(finding, [&] { module = new Module(std::string(text, size), source); });
    return module;
}

EXPORTED void kg_unload(Module* module) { delete module; }

// The bytes of the variable with this number, or null if there are no more.
EXPORTED u8* kg_variable(
    Module* module, u32 number, const char** name, u64* name_size, u64* size, u64* is_constant
) {
    if (number >= module->globals().size()) return nullptr;

    const Module::Global& global = module->globals()[number];
    *name = global.variable->name.data();
    *name_size = global.variable->name.size();
    *size = global.variable->size;
    *is_constant = global.variable->space == Space::Constant;
    return global.bytes;
}

EXPORTED void kg_describe(Module* module, const char* name, Description* description, Finding* finding) {
    guarded(finding, [&] {
        const Kernel& kernel = module->kernel(name);
        const Function& entry = *kernel.entry;
        if (entry.parameters.size() > std::size(description->parameter_sizes)) {
            throw Finding(Trouble::Malformed, "the kernel has too many parameters");
        }

        for (const Variable* parameter : entry.parameters) {
            description->parameter_sizes[description->parameter_count++] = parameter->size;
        }
        description->static_shared_bytes = kernel.static_shared_bytes;
        description->local_bytes = kernel.routines.back().frame_bytes;
        description->max_threads = 1024;
        for (const auto& [directive, values] : entry.directives) {
            if (directive == ".maxntid" || directive == ".reqntid") description->max_threads = volume(values);
            if (directive == ".reqnctapercluster") description->cluster = values;
        }
    });
}

EXPORTED u32
kg_resident_blocks(Module* module, const char* name, const Settings* settings, Finding* finding) {
    u32 blocks = 0;
    guarded(finding, [&] { blocks = resident_blocks(module->kernel(name), *settings); });
    return blocks;
}

// `parameters` are packed without padding, and must be as long as `kg_describe`
// says.
EXPORTED void kg_launch(
    Module* module, const char* name, const Settings* settings, const u8* parameters, const Buffer* buffers,
    u32 buffer_count, const Watch* watch, Report* report, Finding* finding
) {
    static thread_local std::string printed;
    static thread_local std::vector<LineCounts> lines;
    static thread_local std::vector<Span> spans;
    static thread_local std::vector<RacingLoad> racing_loads;
    printed.clear();
    racing_loads.clear();
    Observers observers;

    guarded(finding, [&] {
        const Kernel& kernel = module->kernel(name);
        Launch launch{*module, kernel, *settings, printed, observers};
        map_memory(launch, buffers, buffer_count);
        set_watch(launch, *watch);

        std::vector<u8> arguments(kernel.parameter_bytes);
        for (const Variable* parameter : kernel.entry->parameters) {
            std::copy_n(parameters, parameter->size, arguments.begin() + kernel.offsets.at(parameter));
            parameters += parameter->size;
        }
        add_region(launch, kParameterWindow, arguments.size(), arguments.data(), kNoRegion);
        launch.memory.regions.back().is_read_only = true;

        // Cooperative groups keep the grid's barrier in memory that the driver
        // provides.
        alignas(16) u8 workspace[16] = {};
        if (settings->cooperative) {
            launch.grid_workspace = u64(workspace);
            add_region(launch, launch.grid_workspace, sizeof workspace, workspace, kNoRegion);
            launch.memory.regions.back().can_race = settings->checked;
        }

        std::ranges::sort(launch.memory.regions, {}, [](const Region& region) {
            return std::pair(region.address, region.size);
        });
        run(launch);
    });
    report->suspicion_count = observers.suspicions.size();
    std::ranges::copy(observers.suspicions, report->suspicions);

    guarded(finding, [&] {
        lines = observers.counters ? observers.counters->lines() : std::vector<LineCounts>();
        spans = observers.footprints ? observers.footprints->spans() : std::vector<Span>();
        report->lines = {lines.data(), lines.size()};
        report->spans = {spans.data(), spans.size()};

        for (const auto& [line, loads] : observers.racing_loads)
            racing_loads.insert(racing_loads.end(), loads.begin(), loads.end());
        report->racing_loads = {racing_loads.data(), racing_loads.size()};
    });
    report->printed = {printed.data(), printed.size()};
}
