# Ports of server-trace and snapshot.
set(fault_map_move_box "engine/server_trace.c|(end + 1) + high|(end + high) + 1")
set(fault_map_fallback "engine/snapshot.c|cluster != link->last_cluster|cluster <= link->last_cluster")
set(fault_map_second_area "engine/snapshot.c|link->area2|link->area")
foreach(fault move_box fallback second_area)
  add_faulty_port(map_${fault} map_${fault})
endforeach()
