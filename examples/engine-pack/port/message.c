#include "../pack.h"
#include "code_words.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 11, SYMBOLS = sizeof code_words / sizeof *code_words };

// The original builds two trees. State is not compared, so a table will do.
static struct {
    short symbol;
    bool is_word;
} decoded[2 << LONGEST_WORD];

void MSG_initHuffman(void) {
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        decoded[code_words[symbol]].symbol = symbol;
        decoded[code_words[symbol]].is_word = true;
    }
}

void MSG_Init(msg_t *msg, unsigned char *data, int capacity) {
    *msg = (msg_t){.data = data, .capacity = capacity};
}

void MSG_BeginReading(msg_t *msg) {
    msg->bytes_read = msg->bit = 0;
    msg->raw = false;
}

void MSG_BeginReadingOOB(msg_t *msg) {
    MSG_BeginReading(msg);
    msg->raw = true;
}

static void put_bit(msg_t *msg, unsigned bit) {
    unsigned char *byte = &msg->data[msg->bit / 8];
    int place = msg->bit++ % 8;
    *byte = (place ? *byte : 0) | bit << place;
}

static unsigned get_bit(msg_t *msg) {
    int position = msg->bit++;
    return msg->data[position / 8] >> position % 8 & 1;
}

static void put_symbol(msg_t *msg, unsigned char symbol) {
    for (unsigned word = code_words[symbol]; word > 1; word >>= 1)
        put_bit(msg, word & 1);
}

static unsigned get_symbol(msg_t *msg) {
    unsigned word = 0, end = 1;
    for (; !decoded[word | end].is_word; end <<= 1)
        word |= get_bit(msg) * end;
    return decoded[word | end].symbol;
}

// Moves past a raw value, which `offset` is at, and returns its place.
static unsigned char *take_raw(msg_t *msg, int *offset, int width) {
    if (width != 8 && width != 16 && width != 32)
        Com_Error(ERROR_DROP, "can't read %d bits\n", width);
    unsigned char *place = msg->data + *offset;
    *offset += width / 8;
    msg->bit += width;
    return place;
}

// The original's idea of a signed range: it widens as `bits` nears 0.
static bool fits(int value, int bits) {
    if (bits > 0)
        return bits == 32 || (unsigned)value >> bits == 0;
    int limit = 1 << (31 + bits);
    return value >= -limit && value < limit;
}

// The odd bits go first, as they are, and then each byte as a code word.
void MSG_WriteBits(msg_t *msg, int value, int bits) {
    oldsize += (unsigned)bits;
    if ((int)((unsigned)msg->capacity - msg->size) < 4) {
        msg->overflowed = true;
        return;
    }
    if (bits == 0 || bits < -31 || bits > 32)
        Com_Error(ERROR_DROP, "MSG_WriteBits: bad bits %i", bits);
    overflows += (unsigned)!fits(value, bits);

    int width = abs(bits);
    if (msg->raw) {
        memcpy(take_raw(msg, &msg->size, width), &value, width / 8);
        return;
    }
    int done = 0;
    for (; done < width % 8; done++)
        put_bit(msg, value >> done & 1);
    for (; done < width; done += 8)
        put_symbol(msg, value >> done);
    msg->size = msg->bit / 8 + 1;
}

int MSG_ReadBits(msg_t *msg, int bits) {
    int width = abs(bits);
    unsigned value = 0;
    if (msg->raw) {
        memcpy(&value, take_raw(msg, &msg->bytes_read, width), width / 8);
    } else {
        int done = 0;
        for (; done < width % 8; done++)
            value |= get_bit(msg) << done;
        for (; done < width; done += 8)
            value |= get_symbol(msg) << done;
        msg->bytes_read = msg->bit / 8 + 1;
    }
    // The original takes the sign from the width in whole bytes, and makes any negative 32 bits -1.
    int whole = width / 8 * 8;
    if (bits < 0 && whole > 0 && value >> (whole - 1) & 1)
        value |= ~0U << whole % 32;
    return value;
}
