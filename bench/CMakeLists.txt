find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)

add_executable(schuss-generate generate.cpp generator/corners.cpp generator/row_writer.cpp generator/workloads.cpp)
target_compile_features(schuss-generate PRIVATE cxx_std_20)
target_include_directories(schuss-generate PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(schuss-generate PRIVATE fmt::fmt CLI11::CLI11)
# The harness looks for the generator beside the program.
set_target_properties(schuss-generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
unite_by_folder(schuss-generate)
