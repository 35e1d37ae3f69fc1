# What `cmake --install` and CPack put together. No file of it names the prefix, so the tree can be moved.

# jadec writes these from its own table of commands and options.
set(share ${CMAKE_BINARY_DIR}/share)
set(generated_files "")
function(jade_generate folder name)
  file(MAKE_DIRECTORY ${share}/${folder})
  add_custom_command(OUTPUT ${share}/${folder}/${name} DEPENDS jadec
                     COMMAND jadec ${ARGN} -o ${share}/${folder}/${name})
  install(FILES ${share}/${folder}/${name} DESTINATION share/${folder})
  set(generated_files ${generated_files} ${share}/${folder}/${name} PARENT_SCOPE)
endfunction()
jade_generate(man/man1 jadec.1 manual)
jade_generate(bash-completion/completions jadec completions bash)
jade_generate(zsh/vendor-completions _jadec completions zsh)
jade_generate(fish/vendor_completions.d jadec.fish completions fish)
add_custom_target(manuals ALL DEPENDS ${generated_files})

install(TARGETS jadec DESTINATION bin)
install(DIRECTORY stdlib tools/jadec/templates DESTINATION lib/jade)
install(FILES ${JADE_LIBRARY_DIR}/library.image DESTINATION lib/jade)
install(DIRECTORY ${JADE_LIBRARY_DIR}/compiled DESTINATION lib/jade)
install(DIRECTORY docs examples DESTINATION share/doc/jade)
install(FILES README.md DESTINATION share/doc/jade)

get_property(found_targets GLOBAL PROPERTY JADE_FOUND_TARGETS)
foreach(triple ${found_targets})
  install(DIRECTORY ${JADE_LIBRARY_DIR}/${triple} DESTINATION lib/jade)
  # The C libraries that the standard library calls.
  foreach(name sqlite3 ssl crypto)
    install(FILES /usr/lib/${triple}/lib${name}.a DESTINATION lib/jade/${triple} OPTIONAL)
  endforeach()
endforeach()

# The terms of other people's code that is part of jadec, or that it links into programs.
foreach(package libc6-dev libgcc-12-dev libsqlite3-dev libssl-dev llvm-22-dev libjemalloc-dev libedit-dev libtinfo6
        libbsd-dev libmd-dev libcmark-gfm-dev libtomlplusplus-dev libfmt-dev libfast-float-dev libdragonbox-dev
        libxxhash-dev zlib1g-dev libzstd-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright terms)
    install(FILES ${terms} DESTINATION share/doc/jade/third-party RENAME ${package}.txt)
  endif()
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME jade)
set(CPACK_PACKAGE_FILE_NAME jade-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CPACK_PACKAGE_CONTACT "The Jade project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler and tools for JDL, the language of Jade")
set(CPACK_PACKAGE_DESCRIPTION "jadec builds static Linux executables, and needs no C toolchain for that.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, ca-certificates")
include(CPack)
