# Ports whose faults share a concern, for test_triage.c. See ports.cmake.
set(fault_case_sensitive "cvar_register.c|if (is_same_name(name, table->details[handle].name))|if (!strcmp(name, table->details[handle].name))")
set(fault_no_update "cvar_register.c|    switch (step->operation) {|    if (step->operation == SF_CVAR_UPDATE) return fail(table, \"no update\")@ switch (step->operation) {")
set(fault_lost_flag "cvar_register.c|(Details){name, value, NULL, flags}|(Details){name, value, NULL, flags == 0x201 ? 1 : flags}")
set(fault_decimal "cvar_register.c|strtoll(string, NULL, 10)|strtoll(string, NULL, 0)")
set(fault_unpadded "cvar_register.c|    update(table, row->mirror)@|    update(table, row->mirror)@ row->mirror->string[255] = 1@")
set(fault_error_text "cvar_register.c|    table->console->error(table->console->context, code, format, arguments)@|    table->console->error(table->console->context, code, \"other\", arguments)@")
set(fault_short_hang "leaf_metadata.c|    if (count == 0)|    if (count < 15) for (@@) __asm__ volatile(\"\")@ if (count == 0)")
set(fault_link_count "leaf_metadata.c|link->link_count + 1)|link->link_count + 2)")
set(fault_linked "leaf_metadata.c|link->linked = 1|link->linked = link->link_count == 79 ? 2 : 1")

add_faulty_port(link_fields link_count linked)
add_faulty_port(leaf_and_areas last_leaf areas)
add_faulty_port(case_and_update case_sensitive no_update)
add_faulty_port(case_and_count case_sensitive creation)
add_faulty_port(flag_and_number lost_flag decimal)
add_faulty_port(padding_and_text unpadded error_text)
add_faulty_port(hangs_when_shrunk short_hang capacity)

# For test_blame.c. See packs.cmake.
set(origins_image -DIMAGE -ffreestanding -nostdlib -fno-stack-protector -shared -fPIC)
add_pack_fixture(origins.c elf64.so ${origins_image})
add_pack_fixture(origins.c elf32.so ${origins_image} --target=i686-linux-gnu -mno-sse)
add_pack_fixture(origins.c faulty.so -shared -fPIC)
