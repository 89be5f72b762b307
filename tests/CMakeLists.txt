# Each file under unit/, cli/ and live/ is a test, and each in programs/ a program for tests to profile.

require_library(LIB_CMOCKA cmocka cmocka.h libcmocka-dev)
find_program(NODE NAMES node nodejs REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC jitscope_core ${LIB_CMOCKA})

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  file(RELATIVE_PATH test ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  string(REGEX REPLACE "/test_(.*)\\.c$" "/\\1" test ${test})
  add_test(NAME ${test} COMMAND ${name})
  set_tests_properties(${test} PROPERTIES LABELS "unit;quick" TIMEOUT 600)
endforeach()

add_executable(replay_spool tools/replay_spool.c)
target_link_libraries(replay_spool PRIVATE jitscope_core)

add_subdirectory(library)
include(ToyRuntime.cmake)

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
add_custom_target(test_programs)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(program_${name} ${source})
  target_compile_options(program_${name} PRIVATE -O2 -g -fno-omit-frame-pointer)
  target_link_libraries(program_${name} PRIVATE Threads::Threads)
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY programs)
  add_dependencies(test_programs program_${name})
endforeach()

# Tests compile these themselves. This target is never built: it tells clang-tidy their flags.
add_library(jvm_workloads OBJECT EXCLUDE_FROM_ALL workloads/c/embeds_jvm.c workloads/c/other_jvm.c)
target_include_directories(jvm_workloads SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)

# A test script is labelled by its own text, so that there is no list to keep up to date.
function(label_script test script kind)
  file(READ ${script} text)
  set(labels ${kind})
  if(kind STREQUAL live OR text MATCHES "support/(recorder|counts)\\.js|\\['(record|compare)'|[ (]record\\(\\[")
    list(APPEND labels sampling)
  endif()
  if(text MATCHES "support/(page|terminal)\\.js|// Slow: ")
    list(APPEND labels slow)
  endif()
  if(labels STREQUAL kind)
    list(APPEND labels quick)
  else()
    # Starting the long tests first keeps every core busy until the end.
    set_tests_properties(${test} PROPERTIES COST 100)
  endif()
  if(text MATCHES "// Runs alone: ")
    set_tests_properties(${test} PROPERTIES RUN_SERIAL ON)
  endif()
  if(text MATCHES "// Also under TSan: ")
    list(APPEND labels threads)
  endif()
  set_tests_properties(${test} PROPERTIES LABELS "${labels}")
endfunction()

foreach(kind cli live)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${kind}/*.test.js)
  foreach(script ${scripts})
    file(RELATIVE_PATH test ${CMAKE_CURRENT_SOURCE_DIR} ${script})
    string(REPLACE ".test.js" "" test ${test})
    add_test(NAME ${test} COMMAND ${NODE} ${script})
    set_tests_properties(${test} PROPERTIES TIMEOUT 900
                         ENVIRONMENT JITSCOPE_BUILD=${PROJECT_BINARY_DIR})
    label_script(${test} ${script} ${kind})
  endforeach()
endforeach()
