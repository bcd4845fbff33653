# shellcheck shell=bash disable=SC2034
# What .ci/run and the scripts in this folder share. They run on Debian or Ubuntu, after `python3 start.py test`.
set -euo pipefail
shopt -s inherit_errexit
script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

checkout=$PWD
# Pythons, other systems and compiled kernels are kept here between runs. It is safe to delete.
cache=${CORRFD_CHECKS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/corrfd-checks}
read -r oldest_python newest_python < <(python3 -c 'from start import PYTHONS; print(PYTHONS[0], PYTHONS[-1])')
export CORRFD_DATA=${CORRFD_DATA:-$checkout/../shared/data}
PATH=$checkout/.venv/bin:$PATH
mapfile -t test_tools < <(grep -E '^(hypothesis|pytest|pytest-qt)==' requirements.lock)

# Print the comment at the top of the running script, and exit.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$script" >&2
  exit 2
}

heading() { printf '\n== %s\n' "$*"; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# apt_install PACKAGE...
apt_install() {
  [ "$(dpkg-query --show --showformat '${Status}\n' "$@" 2>/dev/null | grep -c 'ok installed')" = $# ] && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Print the Debian packages that Qt needs.
qt_packages() {
  PYTHONPATH=app python3 -c 'from corrfd_app.system_packages import QT_LIBRARIES; print(*QT_LIBRARIES.values())'
}

# conda_install FOLDER ARGUMENT...: make an environment from conda-forge, unless an earlier run did.
conda_install() {
  [ -e "$1/complete" ] && return
  rm -rf "$1"
  micromamba create --quiet --yes --root-prefix "$cache/mamba" --channel conda-forge --prefix "$@" >&2
  touch "$1/complete"
}

# python_of_version X.Y: print the path of such a Python, from this machine or else from conda-forge.
python_of_version() {
  uv python find --no-project --system "$1" 2>/dev/null && return
  conda_install "$cache/python-$1" "python=$1"
  echo "$cache/python-$1/bin/python"
}

# Make $stage, a temporary folder with corrfd's wheel and a copy of the tests. The source is not in it, so tests
# that run there can import only an installed corrfd.
stage_wheel_and_tests() {
  stage=$(mktemp -d)
  trap 'rm -rf "$stage"' EXIT
  uv build --quiet --wheel --out-dir "$stage"
  wheel=$(echo "$stage"/corrfd-*.whl)
  cp -r conftest.py pyproject.toml requirements.lock start.py tests "$stage"
  unset PYTHONPATH PYTHONDONTWRITEBYTECODE
}
