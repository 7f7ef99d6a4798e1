# In a sanitized build, ASan's coverage callbacks would hide ours from a port.
target_link_options(test_port_link PRIVATE
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/programs/worker.map")
