# Builds the parts of the wheel that colcon would install: the interfaces, share/ and lib/.
cmake_minimum_required(VERSION 3.22)
project(ffmodel)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
set(PYTHON_INSTALL_DIR "${SKBUILD_PLATLIB_DIR}" CACHE INTERNAL "")
add_subdirectory("${root}/src/ff_interfaces" ff_interfaces)

file(GLOB setups CONFIGURE_DEPENDS "${root}/src/*/setup.cfg")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${setups})
foreach(setup IN LISTS setups)
  get_filename_component(folder "${setup}" DIRECTORY)
  get_filename_component(package "${folder}" NAME)
  install(FILES "${folder}/resource/${package}" DESTINATION share/ament_index/resource_index/packages)
  install(FILES "${folder}/package.xml" DESTINATION "share/${package}")

  file(STRINGS "${setup}" entry_points REGEX ":main$")
  foreach(entry_point IN LISTS entry_points)
    string(REGEX MATCH "([a-z_]+) = (.+):main" _ "${entry_point}")
    set(script "${CMAKE_CURRENT_BINARY_DIR}/nodes/${CMAKE_MATCH_1}")
    set(module "${CMAKE_MATCH_2}")
    configure_file(node.in "${script}" @ONLY)
    install(PROGRAMS "${script}" DESTINATION "lib/${package}")
  endforeach()
endforeach()

install(FILES "${root}/src/ff_viz/plugin.xml" DESTINATION share/ff_viz)
install(DIRECTORY "${root}/urdf" DESTINATION share/ff_description)
install(DIRECTORY "${root}/launch" DESTINATION share/ff_bringup PATTERN __pycache__ EXCLUDE)
