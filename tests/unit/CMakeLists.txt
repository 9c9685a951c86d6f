find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
if(SCHUSS_SANITIZE STREQUAL "thread")
  # The other tests start no threads.
  foreach(source IN LISTS test_sources)
    file(STRINGS ${source} threaded REGEX "ThreadPool|thread")
    if(source MATCHES "_test.cpp$" AND NOT threaded)
      list(REMOVE_ITEM test_sources ${source})
    endif()
  endforeach()
endif()
add_executable(schuss-unit-tests ${test_sources})
target_link_libraries(schuss-unit-tests
  PRIVATE schuss_library FastFloat::fast_float GTest::gmock PkgConfig::native rapidcheck)
# The tests take far longer to compile than to run.
target_compile_options(schuss-unit-tests PRIVATE -O0)
set_target_properties(schuss-unit-tests PROPERTIES UNITY_BUILD ON)
unite_by_folder(schuss-unit-tests)
