// Each gives a declared target its hooks for one side.
#pragma once

#include "harness/pack/declared.h"

void declared_add_original(Declared *declared);
void declared_add_bytecode(Declared *declared);
void declared_add_port(Declared *declared);
