#!/bin/sh
# Every check, quickest first. `./run test` calls this in the full environment.
set -eu
cd "$(dirname "$0")/.."
ruff check .
ruff format --check .
find cpp_reflex -name '*.[ch]pp' -exec clang-format --dry-run --Werror {} +
lint-imports
mypy
python -m pytest
