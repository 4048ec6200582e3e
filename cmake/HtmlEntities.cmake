# The HTML tables that prompt cleaning needs, written out from Python's standard library.

set(generated "${CMAKE_BINARY_DIR}/generated")
execute_process(
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/html_tables.py"
  OUTPUT_VARIABLE html_tables COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT "${generated}/html_tables.inc" CONTENT "@html_tables@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/html_tables.py")
target_include_directories(reelflow_models PRIVATE "${generated}")
