// A game's announcer of logins and its three callers. README.md has the numbers for Urban Terror.
#include <slicefuzz/pack.h>

SF_BYTECODE_FILE("2259bcfddab7eb6c1251915d9b4d0478edc226dc4e2b6d26d9f2943ac3504617");

typedef struct {
    int handle, modification_count;
    float value;
    int integer SF_HINTS(1, 2);
    char string[256] SF_IGNORED;
} Mirror;

typedef struct {
    char name[32] SF_TEXT(31), login[32] SF_TEXT(31);
    int has_begun, is_pending;
    SF_PADDING(6336 - 72);
} Client;

typedef struct {
    SF_PADDING(520);
    const Client *client SF_INTO(clients);
} Entity;

enum { ON_RESPONSE, ON_BEGIN, DETAILED };

SF_GLOBAL SF_AT(312) extern const Mirror auth_verbosity;
SF_GLOBAL SF_AT(1128) extern const int auth_gate;
SF_GLOBAL SF_FOR(announce, query) SF_AT(1132) extern const Client clients[3];

SF_SUPPLIED SF_BYTECODE(6) void print_line(const char *format, ...);
SF_SUPPLIED SF_BYTECODE(9) void send_command(int client, const char *format, ...);
SF_SUPPLIED SF_FOR(query) SF_BYTECODE(12)
    SF_INTO(clients) SF_OPTIONAL const Client *select_client(const char *selector SF_TEXT(63));
SF_SUPPLIED SF_FOR(query)
    SF_TRAP(9) void trap_Argv(int index, char *buffer SF_OUT SF_TEXT(63) SF_COUNT(size), int size);

// It is supplied to `respond` and `begin`, so that each of their calls shows, even a silent one.
SF_TARGET SF_SUPPLIED SF_FOR(respond, begin)
    SF_BYTECODE(15) void announce(const Client *who, int mode SF_HINTS(DETAILED),
                                  const Entity *asker SF_OPTIONAL);
SF_TARGET SF_BYTECODE(100) void query(int first, int second, const Entity *asker SF_OPTIONAL);
SF_TARGET SF_BYTECODE(182) void respond(const Client *who);
SF_TARGET SF_BYTECODE(199) void begin(Client *who);
