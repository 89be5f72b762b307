# The example JIT, which emits x86-64.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

add_executable(tiered body.c main.c optimize.c parse.c profile.c x86.c)
target_link_libraries(tiered PRIVATE jitscope::static)
