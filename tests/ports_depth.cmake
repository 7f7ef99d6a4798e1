# Ports with a limit or a special value of their own.
set(fault_narrow_child "box_leafs.c|child = node->children[sides != SF_FRONT]@|child = node->children[sides != SF_FRONT]@ if (child < 0) child = ~(~child & 0x7fff)@")
set(fault_one_text "cvar_update.c|mirror->integer = cvar->integer@|mirror->integer = cvar->integer + !strcmp(cvar->string, \"timescale\")@")
set(fault_computed "cvar_update.c|mirror->integer = cvar->integer@|mirror->integer = cvar->integer + ((uint32_t)cvar->integer == ((uint32_t)cvar->modification_count ^ 0x5ca1ab1e) * 0x9e3779b1)@")
foreach(fault narrow_child one_text computed)
  add_faulty_port(${fault} ${fault})
endforeach()
target_compile_options(port_computed PRIVATE -fsanitize-coverage=trace-cmp)
