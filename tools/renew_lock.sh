#!/usr/bin/env bash
# Bring requirements.lock in line with pyproject.toml. Locked versions stay, unless uv's options say otherwise:
#
#   tools/renew_lock.sh [--upgrade | --upgrade-package NAME]
. "$(dirname "$0")/common.sh"

# PyTorch is pinned by hand, because the packages that it needs differ between its CPU and CUDA builds.
torch=$(grep '^torch==' requirements.lock)
uv pip compile pyproject.toml --quiet --extra dev --universal --python-version "$oldest_python" \
  --no-header --no-annotate --output-file requirements.lock "$@"
sed -i -e '1i # The versions that start.py installs. Written by tools/renew_lock.sh.' -e "\$a $torch" requirements.lock
