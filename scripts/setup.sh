# Shared by ./run and ./check. Everything it prints goes to stderr, so that --json output stays clean.
ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
VENV="$ROOT/.venv"

QT_PACKAGES=(
  libegl1 libgl1 libxkbcommon0 libdbus-1-3 libfontconfig1 libglib2.0-0 libgssapi-krb5-2 fonts-dejavu-core fonts-inter
  libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-render-util0 libxcb-shape0 libxkbcommon-x11-0
)
TEST_PACKAGES=(git chromium sqlite3 tesseract-ocr libreoffice-writer-nogui libreoffice-calc-nogui)
TEST_PACKAGES+=(dovecot-imapd postgresql mariadb-server openssh-server iputils-ping)

find_python() {
  for candidate in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "Python 3.11 or newer is needed. Install it, then run this again." >&2
  return 1
}

# Makes .venv and installs the project into it, with the extras in $1, unless that is already done.
set_up_python() {
  local stamp="$VENV/.installed$1" wanted python
  wanted="$ROOT $(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  if [ ! -x "$VENV/bin/pip" ]; then
    python="$(find_python)"
    "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages python3-venv
    "$python" -m venv "$VENV"
  fi
  echo "Installing the Python packages into $VENV …" >&2
  "$VENV/bin/pip" install --quiet --disable-pip-version-check -c "$ROOT/constraints.txt" -e "$ROOT$1" >&2
  "$VENV/bin/python" -m compileall -q "$ROOT/tipeline" >&2 # pip does this only for packages that it copies.
  echo "$wanted" | tee "$VENV/.installed" >"$stamp"
}

# The Temporal server for the tests of workers, from conda-forge. Without a conda program, those tests skip.
install_temporal() {
  local conda
  command -v temporal >/dev/null || [ -x "$VENV/bin/temporal" ] && return
  conda="$(command -v micromamba mamba conda | head -n 1)" || true
  [ -n "$conda" ] || return 0
  echo "Installing Temporal into $VENV …" >&2
  "$conda" create --yes --quiet --prefix "$VENV/temporal" --override-channels --channel conda-forge temporalio-cli >&2
  ln -s ../temporal/bin/temporal "$VENV/bin/temporal"
}

# Installs those of the named Debian packages that are missing. Other systems are left alone.
install_system_packages() {
  command -v apt-get >/dev/null || return 0
  local present missing=() sudo=""
  present="$(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides},\n' | grep '^installed')"
  for package in "$@"; do
    grep -qF -e " $package," -e " $package (" <<<"$present" || missing+=("$package")
  done
  [ ${#missing[@]} -eq 0 ] && return
  [ "$(id -u)" -eq 0 ] || sudo=sudo
  echo "Installing system packages: ${missing[*]}" >&2
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
