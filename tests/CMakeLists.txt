find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

function(add_gtest name layer)
  add_executable(${name}_test ${ARGN})
  target_include_directories(${name}_test PRIVATE .)
  target_link_libraries(${name}_test PRIVATE reelflow_${layer} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# Each folder's *_test.cpp files make one program, which links only the layer that it tests.
foreach(layer base recipe spec media data plan ops nn flow models engine report jobs)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*_test.cpp")
  if(sources)
    add_gtest(${layer} ${layer} ${sources})
  endif()
endforeach()

add_gtest(emulated ops emulated/cuda_on_host.cpp emulated/kernels_on_host.cpp emulated/kernels_test.cpp
  "${PROJECT_SOURCE_DIR}/src/ops/cuda/fused_kernels.cpp")
set_source_files_properties(emulated/kernels_on_host.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-unknown-pragmas;-fno-strict-aliasing")

# Probes show a layer's intermediate results to the Python tests, which compare them with other libraries'.
file(GLOB probes CONFIGURE_DEPENDS */*_probe.cpp)
foreach(source IN LISTS probes)
  get_filename_component(name "${source}" NAME_WE)
  get_filename_component(folder "${source}" DIRECTORY)
  get_filename_component(layer "${folder}" NAME)
  add_executable(${name} "${source}")
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE reelflow_${layer})
endforeach()
