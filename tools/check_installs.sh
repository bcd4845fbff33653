#!/usr/bin/env bash
# Install corrfd's wheel outside the checkout, and test it there. Without arguments, it makes all three installs.
#
#   tools/check_installs.sh [newest] [locked] [oldest]
#
#   newest   the newest dependencies that pyproject.toml allows, on the newest Python: what `pip install .` gives
#   locked   requirements.lock on the newest Python: what start.py gives
#   oldest   the lower bounds on the oldest Python. They include what is locked for macOS and for Linux on Arm.
. "$(dirname "$0")/common.sh"

# check NAME PYTHON_VERSION UV_OPTION...
check() {
  local venv=$stage/$1 python
  heading "The wheel with the $1 dependencies, on Python $2"
  python=$(python_of_version "$2")
  uv venv --quiet --python "$python" "$venv"
  # uv applies --resolution to the requirements of a file, but not to those inside a wheel.
  uv pip install --quiet --python "$venv" --only-binary :all: --requirement pyproject.toml "${@:3}"
  uv pip install --quiet --python "$venv" --only-binary :all: "$wheel" "${test_tools[@]}"
  uv pip freeze --quiet --python "$venv" | grep -v '^corrfd' | xargs
  "$venv/bin/corrfd" --version
  (cd "$stage" && "$venv/bin/python" -m pytest -q "${tests[@]}")
}

stage_wheel_and_tests
[ $# -gt 0 ] || set -- newest locked oldest
for install in "$@"; do
  tests=(tests/install/test_program.py)
  case $install in
    newest) check newest "$newest_python" ;;
    locked) check locked "$newest_python" --constraint requirements.lock ;;
    oldest)
      tests+=(tests/app tests/cameras)  # only this install has the older Qt and OpenCV
      check oldest "$oldest_python" --resolution lowest-direct
      ;;
    *) usage ;;
  esac
done
