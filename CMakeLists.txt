cmake_minimum_required(VERSION 3.25)
project(Jade VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
# jadec finds the standard library and its targets in ../lib/jade, seen from its own folder.
set(JADE_LIBRARY_DIR ${CMAKE_BINARY_DIR}/lib/jade)

# Structs here give every member a default, so leaving one out of an initialiser is meant.
# The mapping silences one warning that clang gives inside libstdc++ 12's stable_sort.
set(JADE_FLAGS -Wall -Wextra -Werror -Wno-missing-field-initializers -fno-exceptions -fno-rtti
               --warning-suppression-mappings=${PROJECT_SOURCE_DIR}/cmake/system_warnings.txt)
add_compile_options(${JADE_FLAGS} -ffunction-sections -fdata-sections -ffp-contract=off -fno-pie)
# LLVM's targets name shared libraries, such as Z3, that an installed jadec should not depend on.
add_link_options(-fuse-ld=lld -no-pie -Wl,--gc-sections,--as-needed)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(SQLITE_INCLUDE sqlite3ext.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_path(DRAGONBOX_INCLUDE dragonbox/dragonbox.h PATH_SUFFIXES dragonbox-1.1.3 REQUIRED)
find_path(TOML_INCLUDE toml++/toml.h REQUIRED)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${CMAKE_BINARY_DIR}/generated)

set(JADE_UNICODE_TABLES ${CMAKE_BINARY_DIR}/generated/unicode_tables.h)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/generated ${JADE_LIBRARY_DIR})
add_custom_command(OUTPUT ${JADE_UNICODE_TABLES} DEPENDS cmake/unicode_tables.py
                   COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/cmake/unicode_tables.py ${JADE_UNICODE_TABLES})
set(JADE_STRINGPREP_TABLES ${CMAKE_BINARY_DIR}/generated/stringprep_tables.h)
add_custom_command(OUTPUT ${JADE_STRINGPREP_TABLES} DEPENDS cmake/stringprep_tables.py
                   COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/cmake/stringprep_tables.py
                           ${JADE_STRINGPREP_TABLES})
add_custom_target(unicode_tables DEPENDS ${JADE_UNICODE_TABLES} ${JADE_STRINGPREP_TABLES})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${JADE_LIBRARY_DIR}/stdlib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tools/jadec/templates ${JADE_LIBRARY_DIR}/templates SYMBOLIC)

# One library for each folder, which links only what that folder may use.
function(jade_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/jadec/(main|allocator).cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  add_dependencies(${name} unicode_tables)
endfunction()

# Makes a file to include that holds the text of all that match a pattern, as one string literal.
function(jade_embed name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(text "")
  foreach(file ${files})
    file(READ ${file} part)
    string(APPEND text "R\"embedded(${part})embedded\"\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${name} CONTENT "@text@" @ONLY)
endfunction()

jade_library(jade_runtime runtime-rt)
target_include_directories(jade_runtime SYSTEM PRIVATE ${DRAGONBOX_INCLUDE})
get_target_property(JADE_RUNTIME_SOURCES jade_runtime SOURCES)
include(cmake/Targets.cmake)

jade_library(jade_frontend frontend LLVMSupport fmt::fmt)
target_include_directories(jade_frontend SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
# Precompiling the headers that nearly every file reads halves the time of a build.
set(JADE_COMMON_HEADERS <deque> <expected> <functional> <map> <memory> <optional> <set> <unordered_map> <fmt/format.h>
    <llvm/ADT/DenseSet.h> <llvm/ADT/Sequence.h> <llvm/ADT/StringExtras.h> <llvm/ADT/StringMap.h>
    <llvm/Support/StringSaver.h>)
target_precompile_headers(jade_frontend PRIVATE ${JADE_COMMON_HEADERS})

jade_library(jade_mir mir jade_frontend)

jade_library(jade_bytecode codegen/bytecode jade_mir jade_runtime)
set_source_files_properties(codegen/bytecode/interpreter.cpp PROPERTIES COMPILE_OPTIONS "-fno-strict-aliasing;-O2"
    SKIP_PRECOMPILE_HEADERS ON)

# LLVM is linked statically, which halves the time that jadec takes to start. lld's own CMake target would bring in
# the shared library, so only its archives are named. It sets up every back end that LLVM has.
llvm_map_components_to_libnames(llvm_libraries ${LLVM_TARGETS_TO_BUILD} passes orcjit lto dtlto option)
find_library(LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
find_library(LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
jade_library(jade_llvm codegen/llvm jade_mir jade_runtime ${LLD_ELF} ${LLD_COMMON} ${llvm_libraries})
target_precompile_headers(jade_llvm PRIVATE ${JADE_COMMON_HEADERS} <llvm/IR/IRBuilder.h>)

# As archives, other people's libraries cost the commands that do not use them no time to start.
function(jade_find_archives result)
  foreach(name ${ARGN})
    find_library(JADE_LIB_${name} lib${name}.a REQUIRED)
    list(APPEND archives ${JADE_LIB_${name}})
  endforeach()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()
jade_find_archives(line_editing edit tinfo bsd md)
jade_find_archives(markdown cmark-gfm-extensions cmark-gfm)

jade_library(jade_system tools/system jade_frontend jade_runtime)
jade_library(jade_packages tools/packages jade_system)
jade_library(jade_driver tools/driver jade_packages jade_bytecode jade_llvm)
jade_library(jade_console tools/console jade_driver)
jade_library(jade_lsp tools/lsp jade_driver LLVMSupportLSP)
jade_library(jade_watch tools/watch jade_console)
jade_library(jade_repl tools/repl jade_console ${line_editing})
jade_library(jade_debugger tools/debugger jade_console)
jade_library(jade_doc tools/doc jade_console ${markdown})
jade_library(jade_commands tools/jadec jade_lsp jade_watch jade_repl jade_debugger jade_doc)
set(JADE_TOOL_LIBRARIES jade_system jade_packages jade_driver jade_console jade_lsp jade_watch jade_repl jade_debugger
    jade_doc jade_commands)
foreach(library jade_mir jade_bytecode ${JADE_TOOL_LIBRARIES})
  target_precompile_headers(${library} REUSE_FROM jade_frontend)
endforeach()
foreach(library jade_lsp jade_repl jade_commands)
  target_compile_definitions(${library} PRIVATE JADE_VERSION="${PROJECT_VERSION}")
endforeach()
jade_embed(explanations.inc tools/jadec/explanations/*.md)
jade_embed(doc_style.inc tools/doc/style.css)
jade_embed(doc_search.inc tools/doc/search.js)

add_executable(jadec tools/jadec/main.cpp tools/jadec/allocator.cpp)
# The compiler makes and frees very many small objects, and the C library's allocator took a fifth of its time.
find_library(JEMALLOC libjemalloc.a REQUIRED)
# LLVM's targets name the shared zlib and zstd, which not every system has. These take their place.
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
target_link_libraries(jadec PRIVATE ${JEMALLOC} -Wl,--whole-archive ${ZLIB_ARCHIVE} ${ZSTD_ARCHIVE}
                      -Wl,--no-whole-archive jade_commands)
foreach(name malloc calloc aligned_alloc realloc free malloc_usable_size)
  target_link_options(jadec PRIVATE -Wl,--wrap=${name})
endforeach()
# The build cache and the library image know the compiler by this hash.
target_link_options(jadec PRIVATE -Wl,--build-id=fast)
# Any build makes lib/jade/library.image if that is missing or out of date. With `--verify`, it fails if the standard
# library has an error.
add_custom_target(library_image ALL COMMAND jadec check --verify ${PROJECT_SOURCE_DIR}/examples/hello.jdl)
# lib/jade/compiled is a build cache that comes with the toolchain. Building these programs fills it with the debug and
# the release code of the library's parts that most programs use, so that a user's first build need not compile them.
file(GLOB_RECURSE library_sources stdlib/*.jdl)
set(compile ${CMAKE_COMMAND} -E env JADE_CACHE=${JADE_LIBRARY_DIR}/compiled $<TARGET_FILE:jadec>)
add_custom_command(OUTPUT library_code.stamp DEPENDS jadec ${library_sources} cmake/typical_server.jdl
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${JADE_LIBRARY_DIR}/compiled
    COMMAND ${compile} build ${PROJECT_SOURCE_DIR}/tools/jadec/templates/server -o library_code.stamp
    COMMAND ${compile} build --release ${PROJECT_SOURCE_DIR}/cmake/typical_server.jdl -o library_code.stamp
    COMMAND ${compile} run ${PROJECT_SOURCE_DIR}/examples/hello.jdl > /dev/null)
add_custom_target(library_code ALL DEPENDS library_code.stamp)
add_dependencies(library_code library_image target-${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
include(cmake/Install.cmake)
include(cmake/Sanitizers.cmake)

find_package(GTest)
if(GTest_FOUND)
  file(GLOB unit_test_sources CONFIGURE_DEPENDS test/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_test_sources})
  target_compile_options(unit_tests PRIVATE -O0)
  target_precompile_headers(unit_tests PRIVATE ${JADE_COMMON_HEADERS} <gtest/gtest.h>)
  target_link_libraries(unit_tests PRIVATE jade_commands GTest::gtest_main)

  add_executable(thread_tests EXCLUDE_FROM_ALL test/threads/scheduler_test.cpp ${JADE_RUNTIME_SOURCES})
  target_include_directories(thread_tests SYSTEM PRIVATE ${DRAGONBOX_INCLUDE})
  target_compile_options(thread_tests PRIVATE -fsanitize=thread -g1)
  target_link_options(thread_tests PRIVATE -fsanitize=thread)
  target_link_libraries(thread_tests PRIVATE GTest::gtest_main)
  add_dependencies(thread_tests unicode_tables)
endif()
