#!/bin/sh
# Every check, quickest first. `./run test` calls this in the full environment.
set -eu
cd "$(dirname "$0")/.."
ruff check .
ruff format --check .
find cpp_reflex -name '*.[ch]pp' -exec clang-format --dry-run --Werror {} +
lint-imports --no-logo

# The ROS tests mostly wait, so the others run beside them, in two lanes of about the same length.
# The tests that share a demo's run are in one.
logs="$(mktemp -d)"
trap 'rm -rf "$logs"' EXIT
others="nice python -m pytest --durations=15 --ignore test/ros"
{ nice mypy && $others -m "(story or gazebo) and not long"; } > "$logs/story" 2>&1 &
story=$!
$others -m "not (story or gazebo or long)" > "$logs/rest" 2>&1 &
rest=$!
status=0
python -m pytest --durations=15 test/ros || status=1
wait "$story" || status=1
wait "$rest" || status=1
cat "$logs/story" "$logs/rest"
exit "$status"
