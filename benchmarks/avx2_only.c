/* Makes a Linux process on a newer x86 CPU see only AVX2, so that every library picks the kernels
 * that it would on an older one. ONNX Runtime has no setting for that.
 *
 * Loaded by LD_PRELOAD, it has the kernel trap the CPUID instruction, and answers it with the bits
 * of AVX-512, VNNI and AMX cleared. The CPU needs the flag `cpuid_fault`. */

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* The newer instruction sets in the registers of leaf 7. */
#define NEWER_IN_EBX 0xDC230000u
#define NEWER_IN_ECX 0x00005842u
#define NEWER_IN_EDX 0x03C0010Cu

static long allow_cpuid(int is_allowed) {
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, is_allowed);
}

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *instruction = (const unsigned char *)registers[REG_RIP];
    if (instruction[0] != 0x0F || instruction[1] != 0xA2) { /* A real fault. */
        signal(number, SIG_DFL);
        return;
    }
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], eax, ebx, ecx, edx;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
    allow_cpuid(0);
    if (leaf == 7 && subleaf == 0) {
        ebx &= ~NEWER_IN_EBX;
        ecx &= ~NEWER_IN_ECX;
        edx &= ~NEWER_IN_EDX;
    } else if (leaf == 7) {
        eax = ebx = ecx = edx = 0;
    }
    registers[REG_RAX] = eax;
    registers[REG_RBX] = ebx;
    registers[REG_RCX] = ecx;
    registers[REG_RDX] = edx;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void trap_cpuid(void) {
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    if (allow_cpuid(0) != 0) {
        perror("this CPU cannot hide its instruction sets");
        exit(1);
    }
}
