# shellcheck shell=bash
# Sourced by the other scripts. Points the build at a Z3 of at least 4.13.3: the system's if it has one,
# and otherwise a pinned release, fetched once into the user's cache folder.

z3_version=5.5.0
z3_home="${Z3_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/bitsat}/z3-$z3_version"

fetch_z3() {
    echo "bitsat: fetching Z3 $z3_version into $z3_home" >&2
    mkdir -p "$(dirname "$z3_home")"
    local staging
    staging=$(mktemp -d "$z3_home.XXXXXX")
    if ! python3 -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --target "$staging" "z3-solver==$z3_version.0" >&2; then
        rm -rf "$staging"
        echo "bitsat: could not fetch Z3. Install pip (Debian: python3-pip), or Z3 4.13.3 or later." >&2
        return 2
    fi
    # The rename is atomic; if another run got there first, its copy serves.
    mv -T "$staging" "$z3_home" 2>/dev/null || rm -rf "$staging"
}

if [ -n "${Z3_HOME:-}" ] || ! pkg-config --atleast-version=4.13.3 z3 2>/dev/null; then
    [ -d "$z3_home" ] || fetch_z3
    export Z3_NO_PKG_CONFIG=1 Z3_SYS_Z3_VERSION="$z3_version" Z3_LIBRARY_PATH_OVERRIDE="$z3_home/z3/lib"
    export PATH="$PATH:$z3_home/bin"
fi
