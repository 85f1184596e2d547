#!/bin/sh
# The ways to install that `./run test` does not try, each from a fresh clone of HEAD.
# Usage: ./run sh bench/install.sh [colcon] [symlink] [noble]
set -eu
checkout="$(git -C "$(dirname "$0")" rev-parse --show-toplevel)"
scratch="$(mktemp -d)"
echo "Working in $scratch, which is kept if something fails." >&2
prefix="$(python -c 'import sys; print(sys.prefix)')"
site="$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

# Under src/ of a workspace that sees nothing of the checkout's own build.
workspace() (
  mkdir -p "$scratch/$1/src" && cd "$scratch/$1" && shift
  git clone --quiet "$checkout" src/clc
  unset PYTHONPATH
  export AMENT_PREFIX_PATH="$prefix" LD_LIBRARY_PATH="${LD_LIBRARY_PATH#*:}" PATH="${PATH#*:}"
  colcon build "$@" --cmake-args "-Dpybind11_DIR=$site/pybind11/share/cmake/pybind11" \
    "-DEigen3_DIR=$site/cmeel.prefix/share/eigen3/cmake"
  colcon test --return-code-on-test-failure || true
  colcon test-result --verbose
  set +u && . install/local_setup.sh && set -u
  cd "$scratch" && clc task --sandbox takeoff --store "$scratch/store"
  test -z "$(git -C "$OLDPWD/src/clc" status --porcelain)"
)

# Ubuntu 24.04's Python and NumPy, with pip from git, and without ROS.
noble() (
  cd "$scratch"
  micromamba create --yes --quiet --prefix "$scratch/python" --channel conda-forge python=3.12 pip
  unset PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH
  export PATH="$scratch/python/bin:/usr/bin:/bin"
  pip install --quiet "numpy==1.26.*" "git+file://$checkout"
  clc demo --store store --json > demo.json
  pip install --quiet "numpy==1.26.*" pytest daqp distributed playwright example-robot-data \
    opencv-python-headless pin pymavlink pyserial
  git clone --quiet "$checkout" clone && rm -r clone/clc_ros && cd clone
  python -c 'import numpy, sys; print(sys.version, numpy.__version__)'
  python -m pytest -q
)

for way in ${*:-colcon symlink noble}; do
  case "$way" in
    colcon) workspace plain ;;
    symlink) workspace linked --symlink-install ;;
    noble) noble ;;
    *) echo "install.sh: no way is called $way" >&2 && exit 2 ;;
  esac
  echo "$way: passed"
done
rm -rf "$scratch"
