# The library that `record` preloads into Node and Java. It lies beside the program in the build
# tree, and in SUPPORT_DIRECTORY once installed.

set(SUPPORT_DIRECTORY ${CMAKE_INSTALL_LIBDIR}/jitscope)
file(RELATIVE_PATH support_from_program /${CMAKE_INSTALL_BINDIR} /${SUPPORT_DIRECTORY})
set_source_files_properties(src/record/runtime.c PROPERTIES COMPILE_DEFINITIONS
                            JITSCOPE_SUPPORT_DIRECTORY="${support_from_program}")

file(GLOB preload_sources CONFIGURE_DEPENDS agent/preload_*.c)
add_library(jitscope-preload MODULE ${preload_sources})
target_include_directories(jitscope-preload PRIVATE src)
target_link_libraries(jitscope-preload PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(jitscope-preload PROPERTIES C_VISIBILITY_PRESET hidden)
add_dependencies(jitscope jitscope-preload)
install(TARGETS jitscope-preload LIBRARY DESTINATION ${SUPPORT_DIRECTORY})
