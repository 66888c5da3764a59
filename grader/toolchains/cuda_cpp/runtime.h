/* What runtime.c and queries.c share. The linker's --wrap sends a solution's call of X to __wrap_X.
 *
 * All of it runs in the learner's process, so none is trusted: the judge checks the recording that results.
 */
#include <cuda.h>
#include <cuda_runtime_api.h>

enum { MAX_FRAMES = 24 };

/* library.py mirrors Question, Launch, TensorMap and Hooks. */
typedef enum {
    DEVICE_ATTRIBUTE,
    KERNEL_ATTRIBUTE,
    RESIDENT_BLOCKS,
    VARIABLE_ADDRESS,
    VARIABLE_SIZE,
    IS_ON_DEVICE
} Question;

typedef struct {
    const char* symbol;
    dim3 grid, block, cluster;
    int cooperative, dependent, carveout, allows_large_clusters;
    size_t shared_bytes, allowed_shared_bytes;
    void** arguments;
} Launch;

typedef struct {
    CUtensorMap* encoded;
    void* address;
    const cuuint64_t *sizes, *strides;
    const cuuint32_t *box, *steps;
    unsigned rank, element_type, interleave, swizzle, promotion, fill;
} TensorMap;

/* A hook returns nonzero to end the call of solve. */
typedef struct {
    int (*launch)(Launch* launch);
    int (*allocate)(void** address, size_t size);
    int (*release)(void* address);
    int (*fill)(void* target, int value, size_t size);
    int (*copy)(void* target, const void* source, size_t size);
    int (*answer)(size_t* answer, Question question, const char* symbol, size_t first, size_t second);
    int (*encode)(TensorMap* map);
    size_t frames[MAX_FRAMES]; /* The stack of the call in hand, as offsets into this library. */
    int frame_count;
    void* fault_address;
} Hooks;

/* A kernel or a variable, by the address at which the host knows it. */
typedef struct Symbol {
    const void* handle;
    const char* name;
    size_t size; /* Of a variable. */
    size_t allowed_shared_bytes;
    int carveout, allows_large_clusters;
    struct Symbol* next;
} Symbol;

static Symbol* find_symbol(const void* handle);

/* Gives 0 outside a call of solve. */
static size_t ask(Question question, const void* handle, size_t first, size_t second);
