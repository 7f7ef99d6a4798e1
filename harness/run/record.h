// What the original's side does with records, beside what targets do.
#pragma once

#include "emu/machine/machine.h"
#include "slicefuzz/record.h"

bool records_init(Records *records, Machine *machine);
void records_free(Records *records);

// Before any record is made: keeps track of which bytes are filler. That slows every case.
void records_keep_marks(Records *records);
uint8_t *records_mark_at(const Records *records, uint64_t address); // NULL where there is none

// The last record made that holds the address. It has no name if there is none.
RecordName records_name_at(const Records *records, uint64_t address);
