# Compiles a target's .cu files with the nvcc of the pinned wheel, else the one on PATH.
# nvcc is called directly because CMake's CUDA language expects the layout of a system toolkit.

option(REELFLOW_CUDA_KERNELS "Compile the fused CUDA kernels, where nvcc exists" ON)
set(REELFLOW_CUDA_ARCHITECTURES "80;86;89;90;100;120" CACHE STRING "Compute capabilities to compile for")
find_program(NVCC nvcc HINTS "${CUDA_ROOT}/bin")

# `host_source` calls the kernels, so it is left out with them.
function(add_cuda_kernels target host_source)
  if(NOT REELFLOW_CUDA_KERNELS OR NOT NVCC)
    message(STATUS "Building without the fused CUDA kernels: GPUs will run their ATen twins")
    return()
  endif()
  foreach(architecture IN LISTS REELFLOW_CUDA_ARCHITECTURES)
    list(APPEND gencode "-gencode=arch=compute_${architecture},code=sm_${architecture}")
  endforeach()
  # PTX for the last one lets the driver serve newer GPUs.
  list(GET REELFLOW_CUDA_ARCHITECTURES -1 newest)
  list(APPEND gencode "-gencode=arch=compute_${newest},code=compute_${newest}")
  foreach(source IN LISTS ARGN)
    get_filename_component(name "${source}" NAME)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(
      OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" COMMENT "Building CUDA object ${name}.o"
      COMMAND "${NVCC}" -std=c++20 -O3 ${gencode} -ccbin "${CMAKE_CXX_COMPILER}" -Xcompiler=-fPIC
              -Werror=all-warnings "-I${PROJECT_SOURCE_DIR}/src" -MD -MF "${object}.d"
              -c "${source}" -o "${object}"
      VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
  target_sources(${target} PRIVATE "${host_source}")
  target_compile_definitions(${target} PRIVATE REELFLOW_CUDA_KERNELS)
endfunction()
