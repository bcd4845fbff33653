#!/usr/bin/env bash
# Test corrfd's wheel on other platforms, from one x86-64 Debian machine. Without arguments, it tests all three.
#
#   tools/check_platforms.sh [windows | arm | wayland] [PYTEST_ARGUMENT...]
#
#   windows   Windows' Python and wheels under Wine. It needs micromamba.
#   arm       Debian 12 for 64-bit Arm under QEMU. Results are right there, but times mean nothing.
#   wayland   the window under Weston, with no X server
#
# It installs the Debian packages that it needs. PYTEST_ARGUMENTs replace a platform's usual choice of tests.
. "$(dirname "$0")/common.sh"

# install_for UV_PLATFORM FOLDER: corrfd and its locked dependencies, as another platform's wheels.
install_for() {
  uv pip install --quiet --python-platform "$1" --python-version "$oldest_python" --target "$2" \
    --only-binary :all: --constraint requirements.lock --reinstall-package corrfd "$wheel" "${test_tools[@]}"
}

# run_tests PYTHON_COMMAND...: run the user's choice of tests, or else $usual_tests.
run_tests() { (cd "$stage" && "$@" -m pytest -q "${chosen_tests[@]-${usual_tests[@]}}"); }

# Qt uses two libraries of Windows that Wine 8 has only in part. Build small stand-ins in the folder $1.
add_libraries_for_qt() {
  local icu=$cache/windows/icu/Library/bin tools=x86_64-w64-mingw32 version name
  conda_install "$cache/windows/icu" --platform win-64 icu
  cp "$icu"/icu{uc,dt}[0-9]*.dll "$1"
  version=$(basename "$icu"/icuuc[0-9]*.dll | tr -dc 0-9)

  # icuuc.dll passes each text conversion on to conda-forge's ICU, whose names end in its version.
  echo EXPORTS >"$stage/icuuc.def"
  for name in $($tools-objdump -p "$1/Lib/site-packages/PySide6/Qt6Core.dll" | grep -o 'ucnv_\w*'); do
    echo "$name = icuuc$version.${name}_$version"
  done >>"$stage/icuuc.def"
  $tools-as /dev/null -o "$stage/empty.o"
  $tools-ld --shared --entry 0 -o "$1/icuuc.dll" "$stage/empty.o" "$stage/icuuc.def"

  # mscms.dll answers that the screen has no colour profile. Without an answer, Qt finds no screen.
  for name in OpenColorProfileW CloseColorProfile GetColorProfileFromHandle WcsCreateIccProfile; do
    echo ".globl $name; $name: xor %eax, %eax; ret"
  done | $tools-as -o "$stage/mscms.o"
  $tools-ld --shared --entry 0 --export-all-symbols -o "$1/mscms.dll" "$stage/mscms.o"
}

check_windows() (
  heading "Windows, under Wine"
  python=$cache/windows/python
  apt_install wine wine64 binutils-mingw-w64-x86-64 xvfb xauth fonts-dejavu-core
  conda_install "$python" --platform win-64 "python=$oldest_python"
  rm -rf "${python:?}/lib"  # micromamba puts pure-Python packages there, and Wine would take it for Lib
  install_for x86_64-pc-windows-msvc "$python/Lib/site-packages"
  add_libraries_for_qt "$python"

  export WINEPREFIX=$cache/windows/wine WINEDEBUG=-all WINEPATH="Z:$python;Z:$python/Library/bin"
  export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=;ucrtbase,mscms=n,b"
  export OPENSSL_CONF=NUL  # conda-forge's openssl.exe looks for a configuration file that it does not install
  [ -d "$WINEPREFIX" ] || winecfg -v win10
  usual_tests=(tests/install/test_{program,start}.py tests/sources/test_certificates.py)
  # Python under Wine cannot use a file or /dev/null as a standard stream, so each is a pipe.
  true | run_tests xvfb-run --auto-servernum --server-args "-screen 0 1600x1000x24" wine "$python/python.exe" 2>&1 | cat
)

check_arm() (
  heading "Linux on Arm, under QEMU"
  root=$cache/arm/debian python=$cache/arm/python
  apt_install qemu-user-static mmdebstrap xvfb
  packages="python3 libstdc++6 libgomp1 $(qt_packages)"
  if ! grep -qsxF "$packages" "$root/complete"; then
    as_root rm -rf "$root"
    mkdir -p "$cache/arm"
    as_root mmdebstrap --quiet --variant=extract --arch=arm64 --include="$packages" bookworm "$root"
    echo "$packages" | as_root tee "$root/complete" >/dev/null
  fi
  install_for aarch64-manylinux_2_36 "$cache/arm/site-packages"

  # Python takes this script for its own executable, so the processes that it starts are emulated too.
  cat >"$python" <<END
#!/bin/sh
exec qemu-aarch64-static -cpu neoverse-n1 -L "$root" -0 "$python" \\
  -E PYTHONHOME="$root/usr" -E PYTHONPATH="$cache/arm/site-packages" "$root/usr/bin/python3" "\$@"
END
  chmod +x "$python"
  export NUMBA_CACHE_DIR=$cache/arm/kernels  # it outlasts a reinstall, which saves minutes
  unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE  # they would describe this machine's processor
  # The modelled webcam is compiled for this machine, and Wayland has a check of its own.
  usual_tests=(tests/install/test_program.py -k "not (webcam or wayland or whole)")
  run_tests "$python"
)

check_wayland() (
  heading "Wayland, under Weston"
  # shellcheck disable=SC2046
  apt_install weston xvfb $(qt_packages)
  uv venv --quiet --python "$(python_of_version "$oldest_python")" "$stage/wayland"
  uv pip install --quiet --python "$stage/wayland" --constraint requirements.lock "$wheel" "${test_tools[@]}"
  usual_tests=(tests/install/test_{program,displays}.py -k "wayland or compositor")
  run_tests "$stage/wayland/bin/python"
)

chosen_tests=("${@:2}")
stage_wheel_and_tests
for platform in ${1:-windows arm wayland}; do
  case $platform in
    windows | arm | wayland) "check_$platform" ;;
    *) usage ;;
  esac
done
