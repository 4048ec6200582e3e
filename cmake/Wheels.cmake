# LibTorch, the CUDA runtime and Arrow, taken from the wheels of the Python that configures the build.
# Torch's own CMake package is not used: it demands a system CUDA toolkit and sets architecture flags.

find_package(Python REQUIRED COMPONENTS Interpreter)

function(find_wheel module result)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(list(u.find_spec('${module}').submodule_search_locations)[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} cannot find ${module}. Run ./dev build, which installs it.")
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

find_wheel(torch TORCH_ROOT)
find_wheel(pyarrow ARROW_ROOT)
find_wheel(nvidia.cu13 CUDA_ROOT)

# The torch wheel also carries fmt and protobuf headers, which must not shadow the system's.
set(wheel_include "${CMAKE_BINARY_DIR}/wheel-include")
file(MAKE_DIRECTORY "${wheel_include}")
foreach(folder ATen c10 torch)
  file(CREATE_LINK "${TORCH_ROOT}/include/${folder}" "${wheel_include}/${folder}" SYMBOLIC)
endforeach()

find_path(CUDA_CRT_INCLUDE crt/host_config.h HINTS "${CUDA_ROOT}/include" /usr/local/cuda/include REQUIRED)

add_library(wheel_torch INTERFACE)
target_include_directories(wheel_torch SYSTEM INTERFACE
  "${wheel_include}" "${CUDA_ROOT}/include" "${CUDA_CRT_INCLUDE}")
# libtorch_cuda registers its operators as it loads, so it must stay linked though no symbol names it.
target_link_libraries(wheel_torch INTERFACE
  "-Wl,--push-state,--no-as-needed,${TORCH_ROOT}/lib/libtorch_cuda.so,--pop-state"
  "${TORCH_ROOT}/lib/libtorch_cpu.so" "${TORCH_ROOT}/lib/libc10.so" "${TORCH_ROOT}/lib/libc10_cuda.so"
  "${TORCH_ROOT}/lib/libgomp.so.1" "${CUDA_ROOT}/lib/libcudart.so.13")
# at::parallel_for is a header template, and runs serially without OpenMP.
target_compile_options(wheel_torch INTERFACE -fopenmp)

file(GLOB arrow_libraries "${ARROW_ROOT}/libparquet.so.*" "${ARROW_ROOT}/libarrow.so.*")
add_library(wheel_arrow INTERFACE)
target_include_directories(wheel_arrow SYSTEM INTERFACE "${ARROW_ROOT}/include")
target_link_libraries(wheel_arrow INTERFACE ${arrow_libraries})
