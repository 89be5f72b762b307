# Joins web/ into one script and one style sheet, and embeds both with the hashes that the page's
# content security policy names. Joining drops the import lines, so the modules share one scope:
# their top-level names must differ, and only main.js, which goes last, may use another at once.

file(GLOB web_scripts CONFIGURE_DEPENDS web/*.js)
file(GLOB web_styles CONFIGURE_DEPENDS web/*.css)
list(REMOVE_ITEM web_scripts ${PROJECT_SOURCE_DIR}/web/main.js)
list(APPEND web_scripts ${PROJECT_SOURCE_DIR}/web/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_scripts} ${web_styles})

# Defines the text `symbol` and the 32 bytes `symbol`_hash.
function(embed_web_files symbol)
  set(joined "")
  foreach(source ${ARGN})
    file(READ ${source} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(APPEND joined "${text}")
  endforeach()
  set(stem ${PROJECT_BINARY_DIR}/web/${symbol})
  file(WRITE ${stem}.txt "${joined}")
  string(SHA256 hash "${joined}")
  string(REGEX REPLACE "(..)" ".byte 0x\\1\n" hash_bytes ${hash})
  file(CONFIGURE OUTPUT ${stem}.s @ONLY CONTENT [[
.section .rodata
.globl @symbol@, @symbol@_hash
@symbol@_hash:
@hash_bytes@
@symbol@:
.incbin "@stem@.txt"
.byte 0
.section .note.GNU-stack, "", %progbits
]])
  set_property(SOURCE ${stem}.s PROPERTY COMPILE_OPTIONS -Wno-unused-command-line-argument)
  target_sources(jitscope_core PRIVATE ${stem}.s)
endfunction()

embed_web_files(web_script ${web_scripts})
embed_web_files(web_style ${web_styles})
