#!/usr/bin/env bash
# Run the README's two commands on a new Debian 12 that has only Python, and no research data.
#
#   tools/check_bare_debian.sh [PYTEST_ARGUMENT...]
#
# The tests run without Qt's libraries, so each must pass or skip. Then the window must get them, and open.
. "$(dirname "$0")/common.sh"

root=$cache/bare-debian

# inside COMMAND: run a shell command in the new system's copy of the checkout. Its mounts end with it.
inside() {
  # shellcheck disable=SC2016
  as_root unshare --mount sh -c 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" && exec "$@"' "$root" \
    chroot "$root" env -i -C /corrfd HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin DISPLAY="${display-}" sh -c "$1"
}

# agreeing COMMAND: run it at a terminal, and answer its question with yes.
agreeing() { echo y | inside "script --quiet --return --command '$1' /dev/null"; }

heading "A new Debian with only Python"
apt_install mmdebstrap xvfb
as_root rm -rf --one-file-system "$root"
mkdir -p "$cache"
as_root mmdebstrap --quiet --variant=minbase --include=python3,ca-certificates bookworm "$root"
# It reaches the package indexes as this machine does.
for file in /etc/hosts /etc/pip.conf /etc/ssl/certs/ca-certificates.crt; do
  [ ! -e $file ] || as_root cp $file "$root$file"
done
git ls-files -z | as_root tar --create --null --files-from - | as_root tar --extract --one-top-level="$root/corrfd"

heading "The command line, which needs only Python's venv"
agreeing "python3 start.py --version"

heading "The tests, without Qt's libraries"
inside "python3 start.py test -q ${*@Q}" </dev/null

heading "The window, with the libraries that it offers to install"
agreeing "python3 start.py test --version"
coproc Xvfb -displayfd 1 -nolisten tcp 2>/dev/null
trap 'kill $COPROC_PID' EXIT
read -r number <&"${COPROC[0]}"
display=:$number
# It must still run when its time is up, which is the status 124, and must have printed nothing.
outcome=$(inside 'timeout 30 python3 start.py; echo "status $?"' </dev/null 2>&1)
echo "$outcome"
[ "$outcome" = "status 124" ]
