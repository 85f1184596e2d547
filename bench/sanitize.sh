#!/bin/sh
# The C++ stress test of the drone and the arm under the address, undefined-behaviour and thread sanitizers.
set -eu
source="$(realpath "$(dirname "$0")/../cpp_reflex")"
eigen="$(python -c 'import site; print(site.getsitepackages()[0])')/cmeel.prefix/include/eigen3"
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT
for sanitizer in address,undefined,float-cast-overflow thread; do
  echo "$sanitizer"
  # The two cores have helpers of the same names, so each is a unit of its own.
  printf '#include "%s"\n' "$source"/core/*.cpp "$source/test/stress_test.cpp" >"$folder/drone.cpp"
  printf '#include "%s"\n' "$source"/arm/*.cpp | grep -v module.cpp >"$folder/arm.cpp"
  c++ -std=c++17 -O1 -g -pthread -fsanitize="$sanitizer" -fno-sanitize-recover=all \
    -isystem "$eigen" -I "$source/core" -I "$source/arm" -o "$folder/test" "$folder"/*.cpp
  # The thread sanitizer cannot map its memory on kernels that randomise addresses widely.
  env -u LD_LIBRARY_PATH setarch -R "$folder/test" 200000
done
