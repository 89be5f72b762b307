cmake_minimum_required(VERSION 3.22)
project(jitscope VERSION 0.1.0 DESCRIPTION "Profiler and differ for JIT-compiled code" LANGUAGES C ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(JITSCOPE_TESTS "Build the tests" OFF)
option(JITSCOPE_WERROR "Treat warnings as errors" OFF)
set(JITSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Tool.cmake)

if(JITSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
