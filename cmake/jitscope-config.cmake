# find_package(jitscope) defines the targets jitscope::shared and jitscope::static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/jitscope-targets.cmake)
