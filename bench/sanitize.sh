#!/bin/sh
# The C++ stress test under the address, undefined-behaviour and thread sanitizers.
set -eu
source="$(dirname "$0")/../cpp_reflex"
eigen="$(python -c 'import site; print(site.getsitepackages()[0])')/cmeel.prefix/include/eigen3"
program="$(mktemp)"
trap 'rm -f "$program"' EXIT
for sanitizer in address,undefined,float-cast-overflow thread; do
  echo "$sanitizer"
  c++ -std=c++17 -O1 -g -pthread -fsanitize="$sanitizer" -fno-sanitize-recover=all \
    -isystem "$eigen" -I "$source/core" -o "$program" -x c++ - <<END
$(for file in "$source"/core/*.cpp "$source/test/stress_test.cpp"; do echo "#include \"$(realpath "$file")\""; done)
END
  # The thread sanitizer cannot map its memory on kernels that randomise addresses widely.
  env -u LD_LIBRARY_PATH setarch -R "$program" 200000
done
