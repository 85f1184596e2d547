set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-psabi)
if(CLC_STRICT)
  list(APPEND warnings -Werror)
endif()

# Compiling is mostly reading Eigen, so each target does that once.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# These two let square roots and clamps vectorise. Never add -ffast-math: it removes the NaN checks.
set(tuning -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND tuning --param=inline-unit-growth=150)  # Or it leaves Eigen's small functions as calls.
endif()

add_library(clc_core STATIC
  core/drone_barriers.cpp core/drone_faults.cpp core/drone_filter.cpp core/drone_reflex.cpp
  core/fence.cpp core/scan.cpp core/scans.cpp core/source.cpp)
target_include_directories(clc_core PUBLIC core)
target_link_libraries(clc_core PUBLIC Eigen3::Eigen)
target_compile_options(clc_core PRIVATE ${warnings} ${tuning})

pybind11_add_module(_clc_reflex NO_EXTRAS python/module.cpp)
target_link_libraries(_clc_reflex PRIVATE clc_core)
target_compile_options(_clc_reflex PRIVATE ${warnings})
install(TARGETS _clc_reflex DESTINATION "${python_dir}")

if(CLC_WITH_ROS)
  find_package(Threads REQUIRED)
  rosidl_get_typesupport_target(clc_messages clc rosidl_typesupport_c)
  pybind11_add_module(_clc_loop NO_EXTRAS
    ros/arm_inputs.cpp ros/arm_loop.cpp ros/arm_outputs.cpp ros/drone_inputs.cpp ros/drone_loop.cpp
    ros/loop.cpp ros/module.cpp ros/sensors.cpp)
  # Nothing in it runs in the loop.
  set_source_files_properties(ros/module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                        COMPILE_OPTIONS -O1)
  target_include_directories(_clc_loop PRIVATE python)
  target_link_libraries(_clc_loop PRIVATE clc_arm rcl::rcl Threads::Threads ${clc_messages})
  foreach(package geometry_msgs nav_msgs rosgraph_msgs sensor_msgs std_msgs trajectory_msgs)
    target_link_libraries(_clc_loop PRIVATE
      ${package}::${package}__rosidl_generator_c ${package}::${package}__rosidl_typesupport_c)
  endforeach()
  target_compile_options(_clc_loop PRIVATE ${warnings})
  install(TARGETS _clc_loop DESTINATION "${python_dir}")

  if(CLC_STRICT)
    add_executable(clc_allocation_test test/allocation_test.cpp)
    target_link_libraries(clc_allocation_test PRIVATE clc_arm)
    target_compile_options(clc_allocation_test PRIVATE ${warnings} -O1)
    add_executable(clc_stress_test test/stress_test.cpp)
    target_link_libraries(clc_stress_test PRIVATE clc_arm Threads::Threads)
    target_compile_options(clc_stress_test PRIVATE ${warnings} -O1)
    pybind11_add_module(_clc_bare_relay NO_EXTRAS test/relay.cpp)
    target_link_libraries(_clc_bare_relay PRIVATE rcl::rcl
      geometry_msgs::geometry_msgs__rosidl_generator_c geometry_msgs::geometry_msgs__rosidl_typesupport_c)
    install(TARGETS _clc_bare_relay DESTINATION "${python_dir}")
    install(TARGETS clc_allocation_test clc_stress_test DESTINATION bin)
  endif()
endif()

add_subdirectory(arm)
