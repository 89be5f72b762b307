# The library that `record` preloads into Node. It lies beside the program in the build tree, and
# in SUPPORT_DIRECTORY once installed.

set(SUPPORT_DIRECTORY ${CMAKE_INSTALL_LIBDIR}/jitscope)
file(RELATIVE_PATH support_from_program /${CMAKE_INSTALL_BINDIR} /${SUPPORT_DIRECTORY})
set_source_files_properties(src/record/runtime.c PROPERTIES COMPILE_DEFINITIONS
                            JITSCOPE_SUPPORT_DIRECTORY="${support_from_program}")

add_library(jitscope-node MODULE agent/node_preload.c agent/node_trace.c)
target_include_directories(jitscope-node PRIVATE src)
target_link_libraries(jitscope-node PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(jitscope-node PROPERTIES C_VISIBILITY_PRESET hidden)
add_dependencies(jitscope jitscope-node)
install(TARGETS jitscope-node LIBRARY DESTINATION ${SUPPORT_DIRECTORY})
