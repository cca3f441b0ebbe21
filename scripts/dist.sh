#!/usr/bin/env bash
# Writes a release archive for each OS/ARCH given, and their checksums, to dist/. `make dist` runs it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

die() {
	echo "dist: $*" >&2
	exit 2
}

[[ $# -gt 0 ]] || die "usage: ${0##*/} OS/ARCH..."
known=$(go tool dist list)
for platform; do
	grep -qxF "$platform" <<<"$known" || die "$platform is not in \`go tool dist list\`"
	[[ $platform != windows/* ]] || command -v zip >/dev/null || die "the Windows archive needs zip on PATH"
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/dist"

# The binary holds other people's code, whose licences must travel with it.
copy_licences() {
	local module folder file
	{
		echo "go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/gavel
	} | sort -u | while read -r module folder; do
		find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
			printf '\n==== %s: %s ====\n\n' "$module" "${file##*/}"
			cat "$file"
		done
	done
}

for platform; do
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	stage=$scratch/stage
	binary=$stage/gavel$(go env GOEXE)
	# A release says which commit it is, even where GOFLAGS leaves that out of other builds.
	go build -buildvcs=auto -ldflags='-s -w' -o "$binary" ./cmd/gavel

	# The archive is named for what `gavel version` prints: a tag, or else the commit.
	version=$(go version -m "$binary" | awk '$1 == "mod" {gsub(/[()]/, "", $3); print $3}')
	name=gavel_${version}_${GOOS}_$GOARCH
	cp -R README.md CHANGELOG.md docs schemas "$stage"
	mkdir "$stage/examples"
	cp -R examples/refunds "$stage/examples"
	copy_licences >"$stage/THIRD-PARTY-LICENSES.txt"
	mv "$stage" "$scratch/$name"
	if [[ $GOOS == windows ]]; then
		(cd "$scratch" && zip -qrX "dist/$name.zip" "$name")
	else
		# The variable keeps macOS's tar from adding its ._ files.
		COPYFILE_DISABLE=1 tar -C "$scratch" --owner=0 --group=0 -czf "$scratch/dist/$name.tar.gz" "$name"
	fi
	rm -rf "${scratch:?}/$name"
done

(cd "$scratch/dist" && if command -v sha256sum >/dev/null; then sha256sum gavel_*; else shasum -a 256 gavel_*; fi >SHA256SUMS)
rm -rf dist
mv "$scratch/dist" dist
cat dist/SHA256SUMS
