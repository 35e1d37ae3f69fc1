# For each target whose C library is installed, fills lib/jade/TRIPLE with all that linking a program needs: the
# runtime, and copies of the start files and static libraries. With those, jadec needs no system compiler or linker.

set(JADE_TARGETS x86_64-linux-gnu aarch64-linux-gnu riscv64-linux-gnu)
set(JADE_LINK_INPUTS crt1.o crti.o crtbeginT.o crtend.o crtn.o libc.a libm.a libgcc.a libgcc_eh.a)

# The headers of these libraries are the same for every target, but /usr/include itself is not.
set(portable_include ${CMAKE_BINARY_DIR}/portable_include)
file(MAKE_DIRECTORY ${portable_include})
file(CREATE_LINK ${XXHASH_INCLUDE}/xxhash.h ${portable_include}/xxhash.h SYMBOLIC)
file(CREATE_LINK ${FAST_FLOAT_INCLUDE}/fast_float ${portable_include}/fast_float SYMBOLIC)
file(CREATE_LINK ${DRAGONBOX_INCLUDE}/dragonbox ${portable_include}/dragonbox SYMBOLIC)
file(CREATE_LINK ${SQLITE_INCLUDE}/sqlite3.h ${portable_include}/sqlite3.h SYMBOLIC)
file(CREATE_LINK ${SQLITE_INCLUDE}/sqlite3ext.h ${portable_include}/sqlite3ext.h SYMBOLIC)

function(jade_find_link_input triple name result)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --target=${triple} -print-file-name=${name}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT IS_ABSOLUTE ${path} OR NOT path MATCHES ${triple})
    set(path "")
  elseif(name STREQUAL libm.a)
    # On x86-64 this is a linker script that names the real archive by its absolute path.
    file(STRINGS ${path} script LIMIT_INPUT 512 REGEX "^GROUP")
    if(script MATCHES "(/[^ ]*/libm-[0-9.]+a)")
      set(path ${CMAKE_MATCH_1})
    endif()
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(jade_add_target triple)
  set(folder ${JADE_LIBRARY_DIR}/${triple})
  set(outputs "")
  set(originals "")
  foreach(name ${JADE_LINK_INPUTS})
    jade_find_link_input(${triple} ${name} path)
    if(NOT path)
      message(STATUS "Target ${triple}: not installed (no ${name})")
      return()
    endif()
    list(APPEND originals ${path})
  endforeach()
  message(STATUS "Target ${triple}: found")
  file(MAKE_DIRECTORY ${folder} ${CMAKE_BINARY_DIR}/targets/${triple})

  foreach(name path IN ZIP_LISTS JADE_LINK_INPUTS originals)
    add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${path}
                       COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --strip-debug ${path} ${folder}/${name})
    list(APPEND outputs ${folder}/${name})
  endforeach()

  set(objects "")
  foreach(source ${JADE_RUNTIME_SOURCES})
    get_filename_component(stem ${source} NAME_WE)
    set(object ${CMAKE_BINARY_DIR}/targets/${triple}/${stem}.o)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${source} ${JADE_UNICODE_TABLES} ${JADE_STRINGPREP_TABLES} DEPFILE ${object}.d
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CMAKE_CXX_COMPILER} --target=${triple} -std=c++23 -O2 -DNDEBUG
              ${JADE_FLAGS} -fno-pic -ffunction-sections -fdata-sections -ffp-contract=off -I${PROJECT_SOURCE_DIR}
              -isystem ${CMAKE_BINARY_DIR}/generated -isystem ${portable_include}
              -MD -MF ${object}.d -c ${source} -o ${object}
      COMMENT "Building the runtime's ${stem} for ${triple}")
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${folder}/libjade.a DEPENDS ${objects}
                     COMMAND ${CMAKE_COMMAND} -E rm -f ${folder}/libjade.a
                     COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-ar rcsD ${folder}/libjade.a ${objects})
  add_custom_target(target-${triple} ALL DEPENDS ${outputs} ${folder}/libjade.a)
  add_dependencies(target-${triple} unicode_tables)
  set_property(GLOBAL APPEND PROPERTY JADE_FOUND_TARGETS ${triple})
endfunction()

foreach(triple ${JADE_TARGETS})
  jade_add_target(${triple})
endforeach()
