set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
                    -Wno-unused-parameter -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(JITSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

# Only targets that link this are sanitized: code that loads into a runtime, and the programs that
# the tests profile, must not be.
add_library(jitscope_sanitize INTERFACE)
if(JITSCOPE_SANITIZE)
  target_compile_options(jitscope_sanitize INTERFACE -fsanitize=${JITSCOPE_SANITIZE}
                         -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(jitscope_sanitize INTERFACE -fsanitize=${JITSCOPE_SANITIZE})
endif()
