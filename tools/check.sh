#!/bin/sh
# Every check, quickest first. `./run test` calls this in the full environment.
set -eu
cd "$(dirname "$0")/.."
ruff check .
ruff format --check .
find cpp_reflex -name '*.[ch]pp' -exec clang-format --dry-run --Werror {} +
lint-imports
mypy

# The ROS tests mostly wait, so the others run beside them.
log="$(mktemp)"
trap 'rm -f "$log"' EXIT
nice python -m pytest --durations=20 --ignore test/ros > "$log" 2>&1 &
others=$!
status=0
python -m pytest --durations=20 test/ros || status=1
wait "$others" || status=1
cat "$log"
exit "$status"
