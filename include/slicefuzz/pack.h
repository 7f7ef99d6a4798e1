// SPDX-License-Identifier: MIT
// Declarations for a pack's header; docs/declarations.md explains them. To a compiler they are
// nothing, so a port can include the same header.
#ifndef SLICEFUZZ_PACK_H
#define SLICEFUZZ_PACK_H

#ifdef __SLICEFUZZ__
#define SF_NOTE_(name, ...) __attribute__((annotate("sf " name " " #__VA_ARGS__)))
#else
#define SF_NOTE_(name, ...)
#endif

// ---- What a function or variable is ----

#define SF_TARGET SF_NOTE_("target", )     // runs on both sides, and is compared
#define SF_SUPPLIED SF_NOTE_("supplied", ) // runs on neither; the case gives its results
#define SF_SETUP SF_NOTE_("setup", )       // runs once on each side, before any case
#define SF_GLOBAL SF_NOTE_("global", )     // part of the case, and compared unless it is const
#define SF_STATE SF_NOTE_("state", ) // the original's own: put back after a case, not compared
#define SF_FOR(...) SF_NOTE_("for", __VA_ARGS__) // one of those four is for these targets alone
#define SF_NORETURN SF_NOTE_("noreturn", )       // a supplied callee that ends the case

// A target of up to `steps` calls. They get its parameters in the place of theirs of the same name.
#define SF_SEQUENCE(steps) SF_NOTE_("sequence", steps)
#define SF_FIRST(...) SF_NOTE_("first", __VA_ARGS__) // functions that each case begins with
#define SF_STEPS(...) SF_NOTE_("steps", __VA_ARGS__) // functions that may follow, in any order

#define SF_LASTING SF_NOTE_("lasting", ) // a step whose result must outlast the next step

// A target inside a function. Without SF_IN, its result is which stop it reached, from 0.
#define SF_SLICE(start, ...) SF_NOTE_("slice", start, __VA_ARGS__)

// ---- Where it is, if not under its own name ----

#define SF_SYMBOL(name) SF_NOTE_("symbol", name)
#define SF_AT(address) SF_NOTE_("at", address)
#define SF_PRINTS(text) SF_NOTE_("prints", text) // the one function that uses this text
#define SF_PORT_NAME(name) SF_NOTE_("port_name", name)
#define SF_IMAGE(...)                                                                              \
    SF_NOTE_("image", __VA_ARGS__) // a target of the files whose SHA-256 begins so
#define SF_BUDGET(blocks) SF_NOTE_("budget", blocks) // how long a case of the original may run

#define SF_BYTECODE(instruction) SF_NOTE_("bytecode", instruction) // in a file of bytecode
#define SF_TRAP(number) SF_BYTECODE(-1 - (number)) // a call of the engine from there

// The one file of bytecode that the numbers are for. It stands alone, with a semicolon.
#define SF_BYTECODE_FILE(sha256)                                                                   \
    SF_NOTE_("bytecode_file", sha256) extern const int sf_bytecode_file_

// Only these files may record the pack's answers. It stands alone, with a semicolon.
#define SF_ANSWERS_FROM(...) SF_NOTE_("answers_from", __VA_ARGS__) extern const int sf_answers_from_

// ---- After a parameter, member, variable or typedef; on a function, for its result ----

#define SF_RANGE(low, high) SF_NOTE_("range", low, high) // inclusive
#define SF_HINTS(...) SF_NOTE_("hints", __VA_ARGS__)     // integers or texts that matter
#define SF_COUNT(length) SF_NOTE_("count", length)       // a parameter, member, global or constant
#define SF_TEXT(longest) SF_NOTE_("text", longest)       // a string that ends in NUL
#define SF_ONE_OF(...) SF_NOTE_("one_of", __VA_ARGS__)   // one of these strings, such as a format
#define SF_OUT SF_NOTE_("out", )                         // it starts unwritten
#define SF_OPTIONAL SF_NOTE_("optional", )               // a pointer that may be null
#define SF_OR_SAME(name) SF_NOTE_("or_same", name)       // a pointer that may be that other one
#define SF_NULL SF_NOTE_("null", )                       // a pointer that starts as null
#define SF_INTO(name)                                                                              \
    SF_NOTE_("into", name)               // a pointer to an item of that array, or to that function
#define SF_IGNORED SF_NOTE_("ignored", ) // neither set nor compared
#define SF_IN(place) SF_NOTE_("in", place) // a register, or in a slice a stack slot: rsp+0x38
#define SF_HELD_IN(place)                                                                          \
    SF_NOTE_("held_in", place) // in a slice, what the pointer points at is there

// ---- Layouts and conventions ----

// Bytes of a struct that are left undeclared. It stands as a member, with a semicolon.
#define SF_PADDING(bytes) SF_PADDING_(bytes, __COUNTER__)
#define SF_PADDING_(bytes, number) SF_PADDING_NUMBERED_(bytes, number)
#define SF_PADDING_NUMBERED_(bytes, number) char sf_padding_##number[bytes] SF_NOTE_("padding", )

#define SF_BY_WIDTH(on_64_bits, on_32_bits) (sizeof(void *) == 8 ? (on_64_bits) : (on_32_bits))

#if defined _WIN32 && defined __i386__
#define SF_STDCALL __attribute__((stdcall))
#define SF_FASTCALL __attribute__((fastcall))
#define SF_THISCALL __attribute__((thiscall))
#else
#define SF_STDCALL
#define SF_FASTCALL
#define SF_THISCALL
#endif

// ---- For a port: giving up on a case ----

#ifdef __cplusplus
extern "C" {
#endif

// slicefuzz provides these two as it loads the port. Each returns: return from the case at once.

// The port does not take this case. It is counted under `reason`, and not compared.
void sf_decline(const char *reason);

// The case has failed as by abort(), but the port's state is sound, so that no time is lost.
void sf_abort(const char *message);

#ifdef __cplusplus
}
#endif

#endif
