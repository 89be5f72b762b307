# shellcheck shell=bash
# Fetches and unpacks Debian's arm64 packages without installing anything. For other scripts to source.

# shellcheck disable=SC2034 # It is for those scripts.
tools=${JITSCOPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/jitscope}

# arm64_apt STATE PROGRAM ARGUMENT...: runs apt-get or apt-cache for an empty arm64 system that is kept in STATE.
arm64_apt() {
	local state=$1 sources=()
	[[ ! -e $state/sources.list ]] || sources=(-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=-)
	"$2" -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
		-o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
		-o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "${sources[@]}" "${@:3}"
}

# new_arm64_state STATE [SOURCE]: SOURCE is a line for sources.list, to use in place of this system's sources.
new_arm64_state() {
	rm -rf "$1"
	mkdir -p "$1"/{lists,archives}/partial
	: >"$1/status"
	[[ -z ${2-} ]] || echo "$2" >"$1/sources.list"
	arm64_apt "$1" apt-get update
}

# unpack_arm64 STATE DIRECTORY PACKAGE...: unpacks the packages, and all that they depend on.
unpack_arm64() {
	local package
	arm64_apt "$1" apt-get install -y --download-only --no-install-recommends "${@:3}" >/dev/null
	mkdir -p "$2"
	for package in "$1"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$2"
	done
}
