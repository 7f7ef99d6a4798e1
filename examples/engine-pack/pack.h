// Functions of the Urban Terror 4.3.2 engine, for its Linux, Windows and macOS builds alike.
// The port includes this header too.
#pragma once

#include <limits.h>
#include <slicefuzz/pack.h>

// clang-format off

// The dedicated server for Linux x86-64.
SF_ANSWERS_FROM("202ebbc5280d20a2da4ac247987afa5c75feb51ec1b434868e7bb685f46bbd89");

// ---- Callees that run on neither side ----

enum { ERROR_FATAL, ERROR_DROP };

SF_SUPPLIED _Noreturn void Com_Error(int level, const char *format, ...);
SF_SUPPLIED void Com_Printf(const char *format, ...);

// ---- Strings ----

typedef const char *text_t SF_TEXT(80);

SF_TARGET int Q_stricmpn(text_t a SF_OPTIONAL, text_t b SF_OPTIONAL, int limit);
SF_TARGET int Com_HashKey(text_t text, int limit);

// These return a pointer into their argument.
SF_TARGET char *Q_strrchr(text_t text, int character);
SF_TARGET char *COM_SkipPath(text_t path);
SF_TARGET char *Q_strlwr(char *text SF_TEXT(80));
SF_TARGET char *Q_CleanStr(char *text SF_TEXT(80) SF_HINTS("^1", "^^"));

// `size` is the buffer's, and one below 1 is an error.
SF_TARGET void Q_strncpyz(char *to SF_OUT SF_OPTIONAL SF_COUNT(size), text_t from SF_OPTIONAL,
                          int size SF_RANGE(INT_MIN, 100));
SF_TARGET void COM_StripExtension(text_t path, char *to SF_OUT SF_OPTIONAL SF_COUNT(size),
                                  int size SF_RANGE(INT_MIN, 100));

// The same function again, for the callers that pass one buffer twice.
SF_TARGET SF_SYMBOL("COM_StripExtension") SF_PORT_NAME("COM_StripExtension")
void strip_in_place(char path[100] SF_TEXT(99), char to[100] SF_OUT SF_OR_SAME(path),
                    int size SF_RANGE(INT_MIN, 100));

// The text may already be longer than `size`. A larger size would write past its buffer.
SF_TARGET void Q_strcat(char to[100] SF_TEXT(99), int size SF_RANGE(INT_MIN, 100),
                        text_t from SF_OPTIONAL);

// ---- Info strings: \key\value\key\value ----

// The texts are longer than these limits, to reach the errors.
enum { INFO_SIZE = 1024, BIG_INFO_SIZE = 8192 };

SF_TARGET int Info_Validate(const char *info SF_TEXT(1100));
SF_TARGET void Info_NextPair(text_t *cursor, char key[81] SF_OUT, char value[81] SF_OUT);
SF_TARGET void Info_RemoveKey(char *info SF_TEXT(1100), text_t key);

// On Windows, _vsnprintf leaves a pair of 1,024 bytes or more with no NUL, and the original reads
// past its buffer. So only the five other files get values that long.
SF_TARGET void Info_SetValueForKey(char *info SF_TEXT(1100), text_t key,
                                   const char *value SF_TEXT(941));
SF_TARGET SF_SYMBOL("Info_SetValueForKey") SF_PORT_NAME("Info_SetValueForKey")
SF_IMAGE("202ebbc5", "5f95334e", "e2a74829", "de7f5d0f", "c5dc29fd")
void set_long_value(char *info SF_TEXT(1100), text_t key, const char *value SF_TEXT(1100));

// The result is in a static buffer, so its text is compared.
SF_STATE SF_FOR(Info_ValueForKey, lookups) SF_SYMBOL("value") extern char value_buffers[];
SF_STATE SF_FOR(Info_ValueForKey, lookups) extern int valueindex;
SF_TARGET SF_LASTING char *Info_ValueForKey(const char *info SF_TEXT(8300) SF_OPTIONAL,
                                            text_t key SF_OPTIONAL);

// Callers hold two results at once, so each must outlast the next call.
SF_SEQUENCE(4) SF_STEPS(Info_ValueForKey) void lookups(text_t info);

// ---- Parsing ----

typedef const char *script_t SF_TEXT(1100) SF_OPTIONAL SF_HINTS("//", "/*", "*/");

SF_GLOBAL SF_FOR(COM_ParseExt, SkipRestOfLine) extern int com_lines;
SF_STATE SF_FOR(COM_ParseExt) extern char com_token[];

SF_TARGET char *COM_ParseExt(script_t *cursor, int cross_lines);
SF_TARGET void SkipRestOfLine(text_t *cursor);
SF_TARGET int COM_Compress(char *script SF_TEXT(200) SF_HINTS("//", "/*", "*/"));
SF_TARGET int ParseHex(text_t digits);

// ---- Numbers and vectors ----

typedef float vec3_t[3];

typedef struct {
    vec3_t normal;
    float distance;
    unsigned char axis; // above 2, it lies along none
    unsigned char sign_bits;
} plane_t;

SF_TARGET short ShortSwap(short number);
SF_TARGET int Q_rand(int *seed);
SF_TARGET float Q_rsqrt(float number);
SF_TARGET float AngleMod(float degrees);
SF_TARGET float VectorNormalize(vec3_t vector);
SF_TARGET void VectorRotate(const vec3_t vector, const vec3_t matrix[3], vec3_t rotated SF_OUT);
SF_TARGET void ClearBounds(vec3_t mins SF_OUT, vec3_t maxs SF_OUT);
SF_TARGET void AddPointToBounds(const vec3_t point, vec3_t mins, vec3_t maxs);
SF_TARGET void SetPlaneSignbits(plane_t *plane);

// ---- The collision map: a global that is declared in part ----

typedef struct {
    const plane_t *plane;
    int children[2] SF_RANGE(INT_MIN, 15); // a node, or ~leaf; hooks.c keeps them a tree
} node_t;

typedef struct {
    int cluster, area;
    SF_PADDING(16);
} leaf_t;

typedef struct {
    SF_PADDING(SF_BY_WIDTH(0x70, 0x58));
    int node_count SF_RANGE(0, 16);
    const node_t *nodes SF_COUNT(node_count);
    int leaf_count SF_RANGE(0, 16);
    const leaf_t *leafs SF_COUNT(leaf_count);
} map_t;

SF_GLOBAL SF_FOR(CM_PointLeafnum, CM_LeafArea) extern const map_t cm;
SF_GLOBAL SF_FOR(CM_PointLeafnum) extern int c_pointcontents;

SF_TARGET int CM_PointLeafnum(const vec3_t point);
SF_TARGET int CM_LeafArea(int leaf);

// ---- A slice: SV_ClipMoveToEntities, from its area query to its unrolled loop ----

enum { NO_ENTITY = 1023 };

typedef struct {
    SF_PADDING(0x200);
    int owner SF_HINTS(NO_ENTITY);
} entity_t;

typedef struct {
    SF_PADDING(0x3c);
    int all_solid;
    SF_PADDING(0x34);
    int pass_entity SF_HINTS(NO_ENTITY);
} clip_t;

SF_SUPPLIED SF_FOR(enter_clip_loop) const entity_t *SV_GentityNum(int number);

// The slice's stops, in order. Only the two builds for Linux x86-64 have this code.
enum { CLIP_NOTHING, CLIP_ODD_COUNT, CLIP_EVEN_COUNT };

SF_TARGET SF_SYMBOL("SV_ClipMoveToEntities") SF_SLICE(0x5d, 0x3e7, 0xc0, 0x3f9)
SF_IMAGE("202ebbc5", "5f95334e")
int enter_clip_loop(const clip_t *clip SF_IN(rbx), int count SF_IN(rsp+0x1088),
                    int *pass_owner SF_OUT SF_HELD_IN(rsp+0x2c));

// ---- A sequence: Huffman-coded messages ----

typedef struct {
    int allow_overflow, overflowed;
    int raw; // whole bytes, with no code
    unsigned char *data;
    int capacity, size, bytes_read, bit;
} msg_t;

SF_SETUP SF_FOR(message) void MSG_initHuffman(void);
SF_STATE SF_FOR(message) extern int bloc;
SF_GLOBAL SF_FOR(message) extern int oldsize, overflows;

void MSG_Init(msg_t *msg, unsigned char *data, int capacity);
void MSG_BeginReading(msg_t *msg);
void MSG_BeginReadingOOB(msg_t *msg);
void MSG_WriteBits(msg_t *msg, int value, int bits SF_HINTS(1, 7, 8, 16, 31, 32, -8, -16));
// It does not check `bits`, and more would shift by more than an int's width.
int MSG_ReadBits(msg_t *msg, int bits SF_RANGE(-32, 32));

// Reads ignore the capacity and writes can pass it, so `data` has room for any 16 steps.
SF_SEQUENCE(16) SF_FIRST(MSG_Init)
SF_STEPS(MSG_WriteBits, MSG_ReadBits, MSG_BeginReading, MSG_BeginReadingOOB)
void message(msg_t *msg SF_OUT, unsigned char data[128], int capacity);
