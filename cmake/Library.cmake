# libjitscope, static and shared, with its headers and its pkg-config and CMake package files.

include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

file(GLOB library_sources CONFIGURE_DEPENDS lib/*.c)
set(library_version_script ${PROJECT_SOURCE_DIR}/lib/libjitscope.map)

# Not sanitized, since it loads into runtimes. The tests build sanitized copies of their own.
add_library(jitscope_objects OBJECT ${library_sources})
target_include_directories(jitscope_objects PUBLIC include)
target_compile_definitions(jitscope_objects PRIVATE JITSCOPE_LIBRARY_VERSION="${PROJECT_VERSION}")
set_target_properties(jitscope_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(jitscope_${kind} ${type} $<TARGET_OBJECTS:jitscope_objects>)
  add_library(jitscope::${kind} ALIAS jitscope_${kind})
  set_target_properties(jitscope_${kind} PROPERTIES OUTPUT_NAME jitscope EXPORT_NAME ${kind})
  target_include_directories(jitscope_${kind} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(jitscope_${kind} PRIVATE Threads::Threads)
endforeach()
set_target_properties(jitscope_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS ${library_version_script})
target_link_options(jitscope_shared PRIVATE LINKER:--version-script=${library_version_script}
                    LINKER:--no-undefined)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/jitscope)
write_basic_package_version_file(jitscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
# Relative to the .pc file, so that it stays right under `cmake --install --prefix`.
file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/jitscope.pc.in jitscope.pc @ONLY)

install(TARGETS jitscope_static jitscope_shared EXPORT jitscope-targets
        ARCHIVE COMPONENT library LIBRARY COMPONENT library)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)
install(EXPORT jitscope-targets NAMESPACE jitscope:: DESTINATION ${package_directory}
        COMPONENT library)
install(FILES cmake/jitscope-config.cmake ${PROJECT_BINARY_DIR}/jitscope-config-version.cmake
        DESTINATION ${package_directory} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/jitscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT library)
install(DIRECTORY examples/tiered DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT library
        PATTERN CMakeLists.txt EXCLUDE)

add_executable(bench_planning EXCLUDE_FROM_ALL bench/planning.c)
target_link_libraries(bench_planning PRIVATE jitscope::static)
