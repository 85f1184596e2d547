cmake_minimum_required(VERSION 3.20)
project(clc LANGUAGES C CXX)

option(CLC_WITH_ROS "Build the interfaces and the reflex's rcl loop" ON)
option(CLC_STRICT "Treat warnings as errors and build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)
find_package(Eigen3 REQUIRED NO_MODULE)

if(CLC_WITH_ROS)
  foreach(package ament_cmake ament_cmake_python rosidl_default_generators rcl
                  geometry_msgs nav_msgs rosgraph_msgs sensor_msgs std_msgs trajectory_msgs)
    find_package(${package} REQUIRED)
  endforeach()
  set(interfaces msg/People.msg msg/ReflexStatus.msg msg/TaskRecord.msg srv/ArmHazard.srv
                 srv/ChangeSkill.srv srv/RouteTask.srv srv/UpdateWorld.srv
                 action/Interpret.action action/RunTask.action)
  list(TRANSFORM interfaces PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/interfaces:")
  rosidl_generate_interfaces(clc ${interfaces} DEPENDENCIES geometry_msgs std_msgs)
  ament_python_install_package(clc_ros)
  set(python_dir "${PYTHON_INSTALL_DIR}")
else()
  set(python_dir .)
endif()

add_subdirectory(cpp_reflex)

# The library finds these beside itself, so that it works without an ament index.
install(DIRECTORY config interfaces sim DESTINATION "${python_dir}/clc_ros/share")

if(CLC_WITH_ROS)
  install(DIRECTORY config launch sim DESTINATION share/clc PATTERN __pycache__ EXCLUDE)
  install(PROGRAMS tools/clc DESTINATION bin)
  install(PROGRAMS tools/clc DESTINATION lib/clc)
  if(BUILD_TESTING)  # What needs no extra and no network. `./run test` runs everything.
    find_package(ament_cmake_pytest REQUIRED)
    foreach(part core/test_store core/test_tasks motion reflex/test_drone_failsafes
                 reflex/test_drone_filter recorder/test_recorder ros/test_reflex_node)
      string(REPLACE / _ name ${part})
      file(GLOB path test/${part} test/${part}.py)
      ament_add_pytest_test(${name} ${path} TIMEOUT 600 ENV CLC_REQUIRE_ALL=1)
    endforeach()
  endif()
  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
endif()
