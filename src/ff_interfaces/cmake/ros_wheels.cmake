# Lets CMake find ROS when it comes from Python wheels. With a sourced ROS this changes nothing.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c
    "import importlib.metadata as m; print(m.distribution('ros-ament-package').locate_file('../../..').resolve())"
  OUTPUT_VARIABLE ROS_WHEELS_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

if(ROS_WHEELS_PREFIX)
  list(APPEND CMAKE_PREFIX_PATH "${ROS_WHEELS_PREFIX}")
  list(APPEND ament_prefixes $ENV{AMENT_PREFIX_PATH} "${ROS_WHEELS_PREFIX}")
  list(JOIN ament_prefixes ":" ament_prefixes)
  set(ENV{AMENT_PREFIX_PATH} "${ament_prefixes}")
endif()

# The wheels' Python targets name include folders of the machine that built them.
function(forget_foreign_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  if(ROS_WHEELS_PREFIX)
    set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endfunction()
