# Each fuzz_*.c is a libFuzzer target. scripts/fuzz builds and runs them.

# Without libFuzzer they cannot link, but the linter needs them in the compile database.
if(NOT JITSCOPE_FUZZ)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(fuzz_support STATIC fuzzing.c ../support/crafted_profile.c ../support/example_profile.c)
target_include_directories(fuzz_support PUBLIC ..)
target_link_libraries(fuzz_support PUBLIC jitscope_core)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
