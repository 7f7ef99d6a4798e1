# Ports with differences that an accept file can name.
set(fault_sum_order "box_on_plane.c|last = last_axis[plane->sign_bits][corner]|last = (last_axis[plane->sign_bits][corner] + 1) % 3")
set(fault_silent "leaf_metadata.c|console->print(|if (0) console->print(")
set(fault_never_overflows "leaf_store.c|list->overflowed = 1|(void)0")
set(fault_no_clusters "leaf_access.c|    if (leaf >= 0|    if (!wants_area) __builtin_abort()@ if (leaf >= 0")

add_faulty_port(no_clusters no_clusters)
add_faulty_port(sum_order sum_order)
add_faulty_port(sum_order_and_tie sum_order plane_tie)
add_faulty_port(deliberate silent never_overflows)
add_faulty_port(deliberate_and_wrong silent never_overflows areas last_leaf)
