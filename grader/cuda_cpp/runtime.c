/* Stands between a solution and the CUDA runtime. The linker's --wrap sends each call X to __wrap_X.
 *
 * This runs in the learner's process, so nothing here is trusted: the judge checks the recording that results.
 * It declares the few CUDA types that it needs, so that it compiles as plain C against any toolkit.
 */
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, NOT_PERMITTED = 800 };
enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4, FUNCTION_MAX_SHARED_BYTES = 8 };
enum { RETURNED, FAILED, FAULTED };
enum { MAX_FRAMES = 24 };

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    int id;
    union {
        char bytes[64];
        void *alignment;
        int cooperative;
        Dim3 cluster;
    } value;
} LaunchAttribute;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    void *stream;
    LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

/* library.py mirrors Launch and Hooks. A hook returns nonzero to end the call of solve. */
typedef struct {
    const char *symbol;
    Dim3 grid, block, cluster;
    int cooperative;
    size_t shared_bytes, allowed_shared_bytes;
    void **arguments;
} Launch;

typedef struct {
    int (*launch)(Launch *launch);
    int (*allocate)(void **address, size_t size);
    int (*release)(void *address);
    int (*fill)(void *target, int value, size_t size);
    int (*copy)(void *target, const void *source, size_t size);
    size_t frames[MAX_FRAMES]; /* The stack of the call in hand, as offsets into this library. */
    int frame_count;
    void *fault_address;
} Hooks;

typedef struct Kernel {
    const void *stub;
    const char *symbol;
    size_t allowed_shared_bytes;
    struct Kernel *next;
} Kernel;

static Kernel *kernels;
static sigjmp_buf escape;

/* Set only on the thread that runs solve, and only while its own code runs. */
static __thread Hooks *hooks;
static __thread LaunchConfig pushed;
static __thread int has_pushed;

/* From the linker: where this library starts, and where its code ends. */
extern __attribute__((visibility("hidden"))) char __ehdr_start[], __etext[];

static void note_stack(void) {
    if (!hooks) {
        return;
    }

    void *stack[MAX_FRAMES];
    int depth = backtrace(stack, MAX_FRAMES);
    hooks->frame_count = 0;
    for (int number = 0; number < depth; number++) {
        char *address = stack[number];
        if (__ehdr_start < address && address <= __etext) {
            /* A frame holds the address after its call, which can lie on the next line. */
            hooks->frames[hooks->frame_count++] = address - __ehdr_start - 1;
        }
    }
}

#define HAND_OVER(hook, ...)                    \
    Hooks *active = hooks;                      \
    if (!active) {                              \
        return NOT_PERMITTED;                   \
    }                                           \
    hooks = NULL;                               \
    if (active->hook(__VA_ARGS__)) {            \
        siglongjmp(escape, FAILED);             \
    }                                           \
    hooks = active;                             \
    return SUCCESS

/* Calling solve */

static void on_fault(int number, siginfo_t *info, void *context) {
    if (!hooks) {
        signal(number, SIG_DFL);
        return;
    }

    note_stack();
    hooks->fault_address = info->si_addr;
    siglongjmp(escape, FAULTED);
}

void kernelgrade_enter(void **arguments, char *exception, size_t room);

int kernelgrade_call(Hooks *given, void **arguments, char *exception, size_t room) {
    struct sigaction before, during = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &during, &before);

    int outcome = sigsetjmp(escape, 1);
    if (outcome == RETURNED) {
        hooks = given;
        note_stack(); /* The first backtrace loads a library, which a signal handler must not. */
        kernelgrade_enter(arguments, exception, room);
    }

    hooks = NULL;
    sigaction(SIGSEGV, &before, NULL);
    fflush(NULL);
    return outcome;
}

/* Kernels */

static Kernel *find_kernel(const void *stub) {
    Kernel *kernel = kernels;
    while (kernel && kernel->stub != stub) {
        kernel = kernel->next;
    }
    return kernel;
}

void __real___cudaRegisterFunction(void *, const void *, char *, const char *, int, void *, void *, void *,
                                   void *, void *);

void __wrap___cudaRegisterFunction(void *binary, const void *stub, char *function, const char *symbol,
                                   int limit, void *thread, void *block, void *block_size, void *grid_size,
                                   void *warp_size) {
    Kernel *kernel = malloc(sizeof *kernel);
    *kernel = (Kernel){.stub = stub, .symbol = symbol, .next = kernels};
    kernels = kernel;
    __real___cudaRegisterFunction(binary, stub, function, symbol, limit, thread, block, block_size, grid_size,
                                  warp_size);
}

int __real_cudaFuncSetAttribute(const void *, int, int);

int __wrap_cudaFuncSetAttribute(const void *stub, int attribute, int value) {
    Kernel *kernel = find_kernel(stub);
    if (kernel && attribute == FUNCTION_MAX_SHARED_BYTES) {
        kernel->allowed_shared_bytes = value;
    }
    return __real_cudaFuncSetAttribute(stub, attribute, value);
}

static int launch(const void *stub, const LaunchConfig *config, void **arguments) {
    Kernel *kernel = find_kernel(stub);
    Launch request = {
        .symbol = kernel ? kernel->symbol : NULL,
        .grid = config->grid,
        .block = config->block,
        .cluster = {1, 1, 1},
        .shared_bytes = config->shared_bytes,
        .allowed_shared_bytes = kernel ? kernel->allowed_shared_bytes : 0,
        .arguments = arguments,
    };
    for (unsigned number = 0; number < config->attribute_count; number++) {
        const LaunchAttribute *attribute = &config->attributes[number];
        if (attribute->id == ATTRIBUTE_COOPERATIVE) {
            request.cooperative = attribute->value.cooperative;
        } else if (attribute->id == ATTRIBUTE_CLUSTER) {
            request.cluster = attribute->value.cluster;
        }
    }

    /* After <<< >>> the stack leads through the kernel's stub, and so to the line of its definition. */
    if (!has_pushed) {
        note_stack();
    }
    has_pushed = 0;
    HAND_OVER(launch, &request);
}

unsigned __wrap___cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes, void *stream) {
    pushed = (LaunchConfig){grid, block, shared_bytes, stream};
    has_pushed = 1;
    note_stack();
    return SUCCESS;
}

int __wrap___cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *shared_bytes, void **stream) {
    *grid = pushed.grid;
    *block = pushed.block;
    *shared_bytes = pushed.shared_bytes;
    *stream = pushed.stream;
    return SUCCESS;
}

int __wrap___cudaGetKernel(const void **handle, const void *stub) {
    *handle = stub;
    return SUCCESS;
}

int __wrap_cudaLaunchKernel(const void *stub, Dim3 grid, Dim3 block, void **arguments, size_t shared_bytes) {
    return launch(stub, &(LaunchConfig){grid, block, shared_bytes}, arguments);
}

int __wrap___cudaLaunchKernel(const void *stub, Dim3 grid, Dim3 block, void **arguments, size_t shared_bytes) {
    return __wrap_cudaLaunchKernel(stub, grid, block, arguments, shared_bytes);
}

int __wrap_cudaLaunchKernelExC(const LaunchConfig *config, const void *stub, void **arguments) {
    return launch(stub, config, arguments);
}

int __wrap_cudaLaunchCooperativeKernel(const void *stub, Dim3 grid, Dim3 block, void **arguments,
                                       size_t shared_bytes) {
    LaunchAttribute cooperative = {.id = ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return launch(stub, &(LaunchConfig){grid, block, shared_bytes, NULL, &cooperative, 1}, arguments);
}

/* Memory. Every step has ended before the next begins, so the calls with a stream can ignore it. */

int __wrap_cudaMalloc(void **address, size_t size) {
    note_stack();
    HAND_OVER(allocate, address, size);
}

int __wrap_cudaFree(void *address) {
    note_stack();
    HAND_OVER(release, address);
}

int __wrap_cudaMemset(void *target, int value, size_t size) {
    note_stack();
    HAND_OVER(fill, target, value, size);
}

int __wrap_cudaMemcpy(void *target, const void *source, size_t size) {
    note_stack();
    HAND_OVER(copy, target, source, size);
}

int __wrap_cudaMallocAsync(void **address, size_t size) {
    return __wrap_cudaMalloc(address, size);
}

int __wrap_cudaFreeAsync(void *address) {
    return __wrap_cudaFree(address);
}

int __wrap_cudaMemsetAsync(void *target, int value, size_t size) {
    return __wrap_cudaMemset(target, value, size);
}

int __wrap_cudaMemcpyAsync(void *target, const void *source, size_t size) {
    return __wrap_cudaMemcpy(target, source, size);
}
