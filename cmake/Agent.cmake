# The JVMTI agent that `record` loads into a JVM. It lies beside the preloaded library.
#
# It needs only a JDK's headers, which are the same for every Linux architecture, so the host's
# serve a cross build too.

find_program(JAVAC javac)
if(JAVAC)
  file(REAL_PATH ${JAVAC} javac_path)
  cmake_path(GET javac_path PARENT_PATH jdk_bin)
endif()
file(GLOB installed_jdks /usr/lib/jvm/*)
find_path(JVMTI_INCLUDE_DIR jvmticmlr.h HINTS ENV JAVA_HOME ${jdk_bin}/.. ${installed_jdks}
          PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH)
if(NOT JVMTI_INCLUDE_DIR)
  message(STATUS "No JDK was found, so the Java agent is left out; set JAVA_HOME to build it")
  return()
endif()

file(GLOB agent_sources CONFIGURE_DEPENDS src/runtime/hotspot/agent/*.c)
add_library(jitscope-java MODULE ${agent_sources} src/runtime/hotspot/spelling.c)
target_include_directories(jitscope-java PRIVATE src)
target_include_directories(jitscope-java SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
set_target_properties(jitscope-java PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(jitscope-java PRIVATE jitscope::static Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(jitscope-java PRIVATE LINKER:--exclude-libs,ALL)
# Its thread may outlive the JVM's interest in it.
target_link_options(jitscope-java PRIVATE LINKER:-z,nodelete)
add_dependencies(jitscope jitscope-java)
install(TARGETS jitscope-java LIBRARY DESTINATION ${SUPPORT_DIRECTORY})
