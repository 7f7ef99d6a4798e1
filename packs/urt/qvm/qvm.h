// A game's bytecode file. Code is addressed by instruction number, memory by byte.
#pragma once

#include "packs/urt/qvm/opcode.h"
#include "slicefuzz/error.h"

enum {
    QVM_MAGIC = 0x12721444,
    QVM_MAGIC_WITH_JUMP_TABLE = 0x12721445,
    QVM_MAX_BYTES = 16 << 20,
    QVM_MAX_MEMORY = 1 << 30,
    QVM_MAX_STRING = 8192, // With its NUL.
    QVM_NONE = -1,
};

// The CALL target of a trap, and the trap of a negative target.
#define QVM_TRAP_TARGET(trap) (-1 - (trap))

typedef struct {
    uint32_t magic, instruction_count;
    uint32_t code_offset, code_size;
    uint32_t data_offset, data_size, literal_size, bss_size;
    uint32_t jump_table_size; // Not in the file with the first magic.
} QvmHeader;

typedef struct {
    QvmOpcode opcode;
    int32_t operand;
    int32_t function; // The last ENTER at or before it.
} QvmInstruction;

typedef struct {
    char *name;   // FILE or PAK.pk3:MEMBER.
    char *sha256; // Of the .qvm file, in hex.
    GBytes *file;
    QvmHeader header;
    QvmInstruction *instructions;
    int32_t instruction_count;
    const uint8_t *data;          // Data, then literals: the start of memory.
    uint32_t data_size;           // Of both.
    uint32_t memory_size;         // With the bss, before the engine rounds it up to a power of two.
    struct QvmRegistry *registry; // Kept by qvm_registry.
} Qvm;

// Reads FILE.qvm, PAK.pk3 (its vm/qagame.qvm) or PAK.pk3:NAME.
Qvm *qvm_open(const char *source, GError **error);
Qvm *qvm_parse(GBytes *file, const char *name, GError **error);
void qvm_close(Qvm *qvm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Qvm, qvm_close)

// Fails, saying what is there instead, unless a function begins at `entry`.
bool qvm_check_function(const Qvm *qvm, int32_t entry, GError **error);

// The initial value of a word. Fails outside the data and literals.
bool qvm_read_word(const Qvm *qvm, uint64_t address, uint32_t *word);

// NULL for address 0, and unless the string ends within the data and literals and the limit.
const char *qvm_read_string(const Qvm *qvm, uint32_t address);
