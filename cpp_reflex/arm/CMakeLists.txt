add_library(clc_arm STATIC cloud.cpp follower.cpp hull.cpp proposal.cpp reflex.cpp stop_check.cpp)
target_include_directories(clc_arm PUBLIC .)
target_link_libraries(clc_arm PUBLIC clc_core)
target_compile_options(clc_arm PRIVATE ${warnings} ${tuning})

pybind11_add_module(_clc_arm NO_EXTRAS module.cpp)
target_include_directories(_clc_arm PRIVATE ../python)
target_link_libraries(_clc_arm PRIVATE clc_arm)
target_compile_options(_clc_arm PRIVATE ${warnings})
# Beside _clc_reflex, where a build that is not installed is imported from.
set_target_properties(_clc_arm PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cpp_reflex")
install(TARGETS _clc_arm DESTINATION "${python_dir}")
