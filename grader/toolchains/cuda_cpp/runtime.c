/* Stands between a solution and the CUDA runtime, for the calls that become steps. See runtime.h. */
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

enum { RETURNED, FAILED, FAULTED };

static Symbol* symbols;
static sigjmp_buf escape;

/* Set only on the thread that runs solve, and only while its own code runs. */
static __thread Hooks* hooks;
static __thread cudaLaunchConfig_t pushed;
static __thread int has_pushed;

/* From the linker: where this library starts, and where its code ends. */
extern __attribute__((visibility("hidden"))) char __ehdr_start[], __etext[];

static void note_stack(void) {
    if (!hooks) {
        return;
    }

    void* stack[MAX_FRAMES];
    int depth = backtrace(stack, MAX_FRAMES);
    hooks->frame_count = 0;
    for (int number = 0; number < depth; number++) {
        char* address = stack[number];
        if (__ehdr_start < address && address <= __etext) {
            /* A frame holds the address after its call, which can lie on the next line. */
            hooks->frames[hooks->frame_count++] = address - __ehdr_start - 1;
        }
    }
}

#define HAND_OVER(hook, ...)          \
    Hooks* active = hooks;            \
    if (!active) {                    \
        return cudaErrorNotPermitted; \
    }                                 \
    hooks = NULL;                     \
    if (active->hook(__VA_ARGS__)) {  \
        siglongjmp(escape, FAILED);   \
    }                                 \
    hooks = active;                   \
    return cudaSuccess

/* Calling solve */

static void on_fault(int number, siginfo_t* info, void* context) {
    if (!hooks) {
        signal(number, SIG_DFL);
        return;
    }

    note_stack();
    hooks->fault_address = info->si_addr;
    siglongjmp(escape, FAULTED);
}

void kernelgrade_enter(void** arguments, char* exception, size_t room);

int kernelgrade_call(Hooks* given, void** arguments, char* exception, size_t room) {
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

/* Kernels and variables */

static Symbol* find_symbol(const void* handle) {
    Symbol* symbol = symbols;
    while (symbol && symbol->handle != handle) {
        symbol = symbol->next;
    }
    return symbol;
}

static void add_symbol(const void* handle, const char* name, size_t size) {
    Symbol* symbol = malloc(sizeof *symbol);
    *symbol = (Symbol){.handle = handle, .name = name, .size = size, .carveout = -1, .next = symbols};
    symbols = symbol;
}

/* The runtime is never given the kernels, so it never loads them. */
void __wrap___cudaRegisterFunction(void* binary, const void* stub, char* function, const char* name) {
    add_symbol(stub, name, 0);
}

void __wrap___cudaRegisterVar(
    void* binary, const void* shadow, char* address, const char* name, int is_extern, size_t size
) {
    add_symbol(shadow, name, size);
}

/* In host code a variable's name stands for a shadow in the host's memory. Null if this address is in none.
 */
const char* kernelgrade_variable_at(size_t address) {
    for (const Symbol* symbol = symbols; symbol; symbol = symbol->next) {
        if (address - (size_t)symbol->handle < symbol->size) {
            return symbol->name;
        }
    }
    return NULL;
}

static int put_question(size_t* answer, Question question, const void* handle, size_t first, size_t second) {
    Symbol* symbol = find_symbol(handle);
    note_stack();
    HAND_OVER(answer, answer, question, symbol ? symbol->name : NULL, first, second);
}

static size_t ask(Question question, const void* handle, size_t first, size_t second) {
    size_t answer = 0;
    put_question(&answer, question, handle, first, second);
    return answer;
}

int __wrap_cudaFuncSetAttribute(const void* stub, enum cudaFuncAttribute attribute, int value) {
    Symbol* kernel = find_symbol(stub);
    if (!kernel) {
        return cudaErrorInvalidDeviceFunction;
    }

    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        size_t most = ask(DEVICE_ATTRIBUTE, NULL, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
        if (most && (size_t)value > most) {
            return cudaErrorInvalidValue;
        }
        kernel->allowed_shared_bytes = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
        kernel->carveout = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
        kernel->allows_large_clusters = value;
    }
    return cudaSuccess;
}

static int launch(const void* stub, const cudaLaunchConfig_t* config, void** arguments) {
    const Symbol* kernel = find_symbol(stub) ? find_symbol(stub) : &(Symbol){0};
    Launch request = {
        .symbol = kernel->name,
        .grid = config->gridDim,
        .block = config->blockDim,
        .cluster = {1, 1, 1},
        .carveout = kernel->carveout,
        .allows_large_clusters = kernel->allows_large_clusters,
        .shared_bytes = config->dynamicSmemBytes,
        .allowed_shared_bytes = kernel->allowed_shared_bytes,
        .arguments = arguments,
    };

    /* The other attributes are about streams and events, which a recording does not have. */
    for (unsigned number = 0; number < config->numAttrs; number++) {
        cudaLaunchAttributeValue value = config->attrs[number].val;
        switch (config->attrs[number].id) {
            case cudaLaunchAttributeCooperative:
                request.cooperative = value.cooperative;
                break;
            case cudaLaunchAttributeClusterDimension:
                request.cluster = (dim3){value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
                break;
            case cudaLaunchAttributeProgrammaticStreamSerialization:
                request.dependent = value.programmaticStreamSerializationAllowed;
                break;
#if CUDART_VERSION >= 12050
            case cudaLaunchAttributePreferredSharedMemoryCarveout:
                request.carveout = value.sharedMemCarveout;
                break;
#endif
            default:
                break;
        }
    }

    /* After <<< >>> the stack leads through the kernel's stub, and so to the line of its definition. */
    if (!has_pushed) {
        note_stack();
    }
    has_pushed = 0;
    HAND_OVER(launch, &request);
}

unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
    pushed = (cudaLaunchConfig_t){grid, block, shared_bytes, stream};
    has_pushed = 1;
    note_stack();
    return cudaSuccess;
}

int __wrap___cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void** stream) {
    *grid = pushed.gridDim;
    *block = pushed.blockDim;
    *shared_bytes = pushed.dynamicSmemBytes;
    *stream = pushed.stream;
    return cudaSuccess;
}

int __wrap___cudaGetKernel(const void** handle, const void* stub) {
    *handle = stub;
    return cudaSuccess;
}

int __wrap_cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes) {
    return launch(stub, &(cudaLaunchConfig_t){grid, block, shared_bytes}, arguments);
}

int __wrap___cudaLaunchKernel(
    const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes
) {
    return __wrap_cudaLaunchKernel(stub, grid, block, arguments, shared_bytes);
}

int __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
    return launch(stub, config, arguments);
}

int __wrap_cudaLaunchCooperativeKernel(
    const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes
) {
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    return launch(stub, &(cudaLaunchConfig_t){grid, block, shared_bytes, NULL, &cooperative, 1}, arguments);
}

/* Memory. Every step has ended before the next begins, so the calls with a stream can ignore it. */

int __wrap_cudaMalloc(void** address, size_t size) {
    note_stack();
    HAND_OVER(allocate, address, size);
}

int __wrap_cudaFree(void* address) {
    note_stack();
    HAND_OVER(release, address);
}

int __wrap_cudaMemset(void* target, int value, size_t size) {
    note_stack();
    HAND_OVER(fill, target, value, size);
}

int __wrap_cudaMemcpy(void* target, const void* source, size_t size) {
    note_stack();
    HAND_OVER(copy, target, source, size);
}

int __wrap_cudaMallocAsync(void** address, size_t size) { return __wrap_cudaMalloc(address, size); }

int __wrap_cudaFreeAsync(void* address) { return __wrap_cudaFree(address); }

int __wrap_cudaMemsetAsync(void* target, int value, size_t size) {
    return __wrap_cudaMemset(target, value, size);
}

int __wrap_cudaMemcpyAsync(void* target, const void* source, size_t size) {
    return __wrap_cudaMemcpy(target, source, size);
}

int __wrap_cudaGetSymbolAddress(void** address, const void* symbol) {
    return put_question((size_t*)address, VARIABLE_ADDRESS, symbol, 0, 0);
}

int __wrap_cudaGetSymbolSize(size_t* size, const void* symbol) {
    return put_question(size, VARIABLE_SIZE, symbol, 0, 0);
}

int __wrap_cudaMemcpyToSymbol(const void* symbol, const void* source, size_t size, size_t offset) {
    return __wrap_cudaMemcpy((char*)ask(VARIABLE_ADDRESS, symbol, 0, 0) + offset, source, size);
}

int __wrap_cudaMemcpyFromSymbol(void* target, const void* symbol, size_t size, size_t offset) {
    return __wrap_cudaMemcpy(target, (char*)ask(VARIABLE_ADDRESS, symbol, 0, 0) + offset, size);
}

int __wrap_cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t size, size_t offset) {
    return __wrap_cudaMemcpyToSymbol(symbol, source, size, offset);
}

int __wrap_cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t size, size_t offset) {
    return __wrap_cudaMemcpyFromSymbol(target, symbol, size, offset);
}

static int encode(TensorMap* map) {
    note_stack();
    HAND_OVER(encode, map);
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank, void* address, const cuuint64_t* sizes,
    const cuuint64_t* strides, const cuuint32_t* box, const cuuint32_t* steps,
    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill
) {
    TensorMap map = {encoded, address, sizes,      strides, box,       steps,
                     rank,    type,    interleave, swizzle, promotion, fill};
    return (CUresult)encode(&map);
}

#include "queries.c"
