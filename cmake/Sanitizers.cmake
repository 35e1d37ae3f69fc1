# Instrumented builds, which test/sanitize/README.md describes. None is part of `all`.
#
# sanitized/KIND/bin/jadec       the compiler, without jemalloc
# sanitized/KIND/libjade_*.a     its libraries; programs are linked with the runtime's
# sanitized/address/bin/fuzz_*   the fuzzers that are written in C++
# sanitized/coverage/            the fast build of the source fuzzer, which counts edges but has no sanitizer

set(ignored ${PROJECT_SOURCE_DIR}/test/sanitize/ignored.txt)
# A frame that ASan has moved off the stack would cost each task a second stack, so that check is left out.
set(JADE_SANITIZE_address -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all
    -fsanitize-address-use-after-return=never -fsanitize-ignorelist=${ignored} -D_GLIBCXX_ASSERTIONS)
set(JADE_SANITIZE_thread -fsanitize=thread)
set(JADE_SANITIZE_coverage -D_GLIBCXX_ASSERTIONS)
# What the fuzzers spend their time in is optimised, though with the quick code generator.
set(quickly_optimised -O1 -Xclang=-mllvm -Xclang=-fast-isel)
set(counted -fsanitize-coverage=inline-8bit-counters,pc-table)
set(fuzzed ${quickly_optimised} ${counted})

function(jade_instrument target kind)
  target_compile_options(${target} PRIVATE ${JADE_SANITIZE_${kind}} -gline-tables-only -fno-omit-frame-pointer ${ARGN})
  target_link_options(${target} PRIVATE ${JADE_SANITIZE_${kind}})
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON
                        ARCHIVE_OUTPUT_DIRECTORY sanitized/${kind} RUNTIME_OUTPUT_DIRECTORY sanitized/${kind}/bin)
  add_dependencies(${target} unicode_tables)
endfunction()

# A copy of one of our libraries. It is compiled as one file, which takes a fifth of the time.
function(jade_instrumented_library name kind)
  set(copy ${name}_${kind})
  get_target_property(sources ${name} SOURCES)
  add_library(${copy} STATIC ${sources})
  get_target_property(libraries ${name} LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries APPEND _${kind} REGEX ^jade_)
    target_link_libraries(${copy} PUBLIC ${libraries})
  endif()
  target_include_directories(${copy} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${DRAGONBOX_INCLUDE})
  target_compile_definitions(${copy} PRIVATE JADE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${copy} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 OUTPUT_NAME ${name})
  jade_instrument(${copy} ${kind} -Wno-unused ${ARGN})
endfunction()

set(core_address ${fuzzed})
set(core_thread -O0)
foreach(kind address thread)
  jade_instrumented_library(jade_runtime ${kind} ${quickly_optimised} -DJADE_ONLY_MALLOC)
  foreach(name jade_frontend jade_mir jade_bytecode)
    jade_instrumented_library(${name} ${kind} ${core_${kind}})
  endforeach()
  foreach(name jade_llvm ${JADE_TOOL_LIBRARIES})
    jade_instrumented_library(${name} ${kind} -O0)
  endforeach()
  add_executable(jadec_${kind} tools/jadec/main.cpp)
  jade_instrument(jadec_${kind} ${kind} -O0)
  target_link_libraries(jadec_${kind} PRIVATE jade_commands_${kind} -Wl,--build-id=fast)
  set_target_properties(jadec_${kind} PROPERTIES OUTPUT_NAME jadec)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/sanitized/${kind})
  file(CREATE_LINK ../../lib ${CMAKE_BINARY_DIR}/sanitized/${kind}/lib SYMBOLIC)
endforeach()
# LLVM's archives share its BumpPtrAllocator with our code, but would not lift the poison from what they take of it.
target_link_options(jade_frontend_address INTERFACE LINKER:--wrap=__asan_poison_memory_region
                    LINKER:--defsym=__wrap___asan_poison_memory_region=__asan_unpoison_memory_region)

# The fuzzers that are written in JDL are linked by test/fuzz/run.py, with this.
add_library(fuzz_program STATIC test/fuzz/program.cpp)
jade_instrument(fuzz_program address)

foreach(name format source_sanitized)
  add_executable(fuzz_${name} test/fuzz/${name}.cpp)
  jade_instrument(fuzz_${name} address -O0)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_mutator -fsanitize=fuzzer)
endforeach()
add_library(fuzz_mutator OBJECT test/fuzz/mutator.cpp)
target_link_libraries(fuzz_mutator PUBLIC jade_frontend_address)
jade_instrument(fuzz_mutator address -O0)
target_link_libraries(fuzz_source_sanitized PRIVATE jade_bytecode_address)

# The runtime only serves meta code here, so its edges are not counted.
add_library(jade_runtime_coverage ALIAS jade_runtime)
foreach(name jade_frontend jade_mir jade_bytecode)
  jade_instrumented_library(${name} coverage -O1 -g0 ${counted})
endforeach()
add_executable(fuzz_source test/fuzz/source.cpp test/fuzz/mutator.cpp)
jade_instrument(fuzz_source coverage -O1)
target_link_libraries(fuzz_source PRIVATE jade_bytecode_coverage -fsanitize=fuzzer)

foreach(fuzzer fuzz_source fuzz_source_sanitized)
  target_sources(${fuzzer} PRIVATE test/fuzz/compiler.cpp)
  target_compile_definitions(${fuzzer} PRIVATE JADE_ROOT="${PROJECT_SOURCE_DIR}")
endforeach()
