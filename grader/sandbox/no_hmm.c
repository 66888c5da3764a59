// Preloaded into the fork server, so that no sandbox's kernels can reach its ordinary memory.
//
// With heterogeneous memory management (HMM), a kernel can read and write all of its process's memory, and so
// the replayer's clock. A process opts out by a flag in its first request to /dev/nvidia-uvm. CUDA has no
// setting for that flag, so this adds it on the way. The numbers are from the driver's uvm_linux_ioctl.h.

#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UVM_INITIALIZE = 0x30000001, UVM_INIT_FLAGS_DISABLE_HMM = 1 };

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);

    if (request == UVM_INITIALIZE) *(uint64_t*)argument |= UVM_INIT_FLAGS_DISABLE_HMM;
    return syscall(SYS_ioctl, descriptor, request, argument);
}
