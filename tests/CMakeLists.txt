# Each file in unit/, cli/ and live/ is a test, and each in programs/ a program for tests to profile.

require_library(LIB_CMOCKA cmocka cmocka.h libcmocka-dev)
find_program(NODE NAMES node nodejs REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC jitscope_core ${LIB_CMOCKA})

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  string(REGEX REPLACE "^test_" "unit/" test ${name})
  add_test(NAME ${test} COMMAND ${name})
  set_tests_properties(${test} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

add_subdirectory(library)

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(program_${name} ${source})
  target_compile_options(program_${name} PRIVATE -O2 -g -fno-omit-frame-pointer)
  target_link_libraries(program_${name} PRIVATE Threads::Threads)
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY programs)
endforeach()

foreach(kind cli live)
  file(GLOB scripts CONFIGURE_DEPENDS ${kind}/*.test.js)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${kind}/${name} COMMAND ${NODE} ${script})
    set_tests_properties(${kind}/${name} PROPERTIES LABELS ${kind} TIMEOUT 900
                         ENVIRONMENT JITSCOPE_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endforeach()
