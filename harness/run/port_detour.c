#include "harness/run/port_detour.h"

#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/run/port_link.h"

#include <sys/mman.h>

enum { JUMP_BYTES = 5, JUMP = 0xe9, BREAKPOINT = 0xcc, SEARCH_STEP = 1 << 20, REACH = 1 << 30 };

// It has a page of its own, if possible within a jump's reach of the entry.
typedef struct Stub {
    uint8_t code[16];
    struct Stub *self;
    void (*call)(void);
    void *replacement;
    uint64_t results;
} Stub;

struct Detour {
    Detour *next;
    Stub *stub;
    uint8_t *entry, saved[JUMP_BYTES];
    size_t size;
    int access;
};

static Detour *detours;

// GCC lets a caller rely on what it knows of a callee in the same file: the registers that it
// leaves alone, and that it needs no aligned stack. So this saves them all, and calls the
// replacement on a copy of the stack arguments. Nothing is left to undo if that never returns.
// It starts with the Stub's address pushed.
__attribute__((naked)) static void call_replacement(void) {
    // clang-format off
    __asm__(".set ARGUMENTS, " G_STRINGIFY(PORT_STACK_ARGUMENT_BYTES) "\n"
            ".set VECTORS, ARGUMENTS + 64\n" // an XSAVE area, after room for xmm0 and xmm1
            ".set COMPONENTS, 0xe6\n"        // SSE, AVX and AVX-512
            ".intel_syntax noprefix\n"
            "push rbp; mov rbp, rsp\n"
            "push rax; push rdx; push rcx; push rsi; push rdi\n"
            "push r8; push r9; push r10; push r11\n"
            "sub rsp, VECTORS + 2688; and rsp, -64\n"
            "lea rdi, [rsp + VECTORS + 512]; mov ecx, 8; xor eax, eax; rep stosq\n"
            "mov eax, COMPONENTS; xor edx, edx; xsave [rsp + VECTORS]\n"
            "mov rdi, rsp; lea rsi, [rbp + 24]; mov ecx, ARGUMENTS; rep movsb\n"
            "mov rax, [rbp - 8]; mov rdx, [rbp - 16]; mov rcx, [rbp - 24]\n"
            "mov rsi, [rbp - 32]; mov rdi, [rbp - 40]\n"
            "mov r11, [rbp + 8]; call [r11 + 32]\n"
            "mov r11, [rbp + 8]; mov r11, [r11 + 40]\n"
            "test r11b, 1; jz 2f; mov [rbp - 8], rax; 2:\n"
            "test r11b, 2; jz 2f; mov [rbp - 16], rdx; 2:\n"
            "movaps [rsp + ARGUMENTS], xmm0; movaps [rsp + ARGUMENTS + 16], xmm1\n"
            "mov eax, COMPONENTS; xor edx, edx; xrstor [rsp + VECTORS]\n"
            "test r11b, 4; jz 2f; movaps xmm0, [rsp + ARGUMENTS]; 2:\n"
            "test r11b, 8; jz 2f; movaps xmm1, [rsp + ARGUMENTS + 16]; 2:\n"
            "lea rsp, [rbp - 72]\n"
            "pop r11; pop r10; pop r9; pop r8\n"
            "pop rdi; pop rsi; pop rcx; pop rdx; pop rax\n"
            "pop rbp; add rsp, 8; ret\n"
            ".att_syntax\n");
    // clang-format on
}
_Static_assert(offsetof(Stub, replacement) == 32 && offsetof(Stub, results) == 40 &&
                   PORT_RESULT_RAX == 1 && PORT_RESULT_RDX == 2 && PORT_RESULT_XMM0 == 4 &&
                   PORT_RESULT_XMM1 == 8,
               "call_replacement() has these as numbers");

static bool is_within_reach(const void *from, const void *to) {
    return (uintptr_t)to - (uintptr_t)from + REACH < 2UL * REACH;
}

static Stub *map_near(const uint8_t *entry) {
    for (uintptr_t distance = SEARCH_STEP;; distance += SEARCH_STEP) {
        void *page = mmap((void *)(page_floor((uintptr_t)entry) - distance), sizeof(Stub),
                          PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            g_error("cannot map memory for a port");
        if (is_within_reach(entry, page) || distance >= REACH)
            return page;
        munmap(page, sizeof(Stub));
    }
}

// A function that is shorter than a jump gets a breakpoint.
static bool on_signal(const siginfo_t *info, ucontext_t *context) {
    greg_t *next = &context->uc_mcontext.gregs[REG_RIP];
    for (const Detour *detour = detours; info->si_signo == SIGTRAP && detour; detour = detour->next)
        if (detour->size == 1 && *next == (greg_t)(detour->entry + 1)) {
            *next = (greg_t)detour->stub;
            return true;
        }
    return false;
}

Detour *detour_new(uint8_t *entry, size_t room, int access, void *replacement, unsigned results) {
    Stub *stub = map_near(entry);
    // push [rip + self]; jmp [rip + call]
    *stub = (Stub){
        {0xff, 0x35, offsetof(Stub, self) - 6, 0, 0, 0, 0xff, 0x25, offsetof(Stub, call) - 12},
        stub,
        call_replacement,
        replacement,
        results};
    port_memory_protect(stub, sizeof *stub, PROT_READ | PROT_EXEC);

    bool jumps = room >= JUMP_BYTES && is_within_reach(entry, stub);
    uint8_t code[JUMP_BYTES] = {jumps ? JUMP : BREAKPOINT};
    uint32_t distance = (uintptr_t)stub - (uintptr_t)(entry + JUMP_BYTES);
    memcpy(code + 1, &distance, sizeof distance);
    if (!jumps)
        guard_add_handler(on_signal);

    Detour *detour = g_new(Detour, 1);
    *detour = (Detour){detours, stub, entry, .size = jumps ? JUMP_BYTES : 1, .access = access};
    if (access & PROT_READ)
        port_memory_copy(detour->saved, entry, detour->size);
    port_memory_patch(entry, access | PROT_READ | PROT_EXEC, code, detour->size);
    return detours = detour;
}

void detour_free(Detour *detour) {
    port_memory_patch(detour->entry, detour->access, detour->saved, detour->size);
    munmap(detour->stub, sizeof(Stub));
    Detour **link = &detours;
    while (*link != detour)
        link = &(*link)->next;
    *link = detour->next;
    g_free(detour);
}
