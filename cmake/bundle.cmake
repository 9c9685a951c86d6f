# Copies the libraries that `program` and `module` need into the wheel's `folder`, apart from those that every Linux has.
cmake_policy(VERSION 3.25)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} MODULES ${module} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+)\\.so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} contents)  # a wheel cannot hold links
  file(INSTALL ${contents} DESTINATION ${CMAKE_INSTALL_PREFIX}/${folder} RENAME ${name} TYPE PROGRAM)
endforeach()
