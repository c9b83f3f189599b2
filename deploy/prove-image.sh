#!/bin/bash
# Builds the Dockerfile without a Docker engine or an image registry, then serves a patient from the image.
# Run it as root, with Debian's buildah, debootstrap and curl. It takes a few minutes and leaves nothing behind.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
chmod 755 "$work"
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker  # the OCI format drops HEALTHCHECK
buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }
finish() {
    if [ -s "${pid_file:-}" ]; then kill "$(cat "$pid_file")" && wait; fi
    buildah rm --all >/dev/null
    rm -rf "$work"
}
trap finish EXIT
fail() { echo "FAILED: $*" >&2; exit 1; }

echo "Making a base image"
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$work/base" \
    ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$work/debootstrap.log" || fail "$(tail "$work/debootstrap.log")"
trust=/etc/ssl/certs/ca-certificates.crt
cp "$trust" "$work/base$trust"  # the build must trust the same mirrors as this machine
base=$(buildah from scratch)
buildah add --quiet "$base" "$work/base" /
buildah commit --quiet --rm "$base" localhost/base
rm -rf "$work/base"

echo "Building the image"
buildah build --quiet --pull-never --tag localhost/dementia-risk --build-arg BASE_IMAGE=localhost/base \
    --build-arg PIP_CERT="$trust" ${PIP_INDEX_URL:+--build-arg PIP_INDEX_URL="$PIP_INDEX_URL"} .
container=$(buildah from --pull-never localhost/dementia-risk)
inside() { buildah run "$container" -- "$@"; }

[ "$(inside id -u)" = 10001 ] || fail "the image does not run as user 10001"
buildah inspect --type image localhost/dementia-risk | grep -c '"Healthcheck"' >/dev/null || fail "no health check"
inside python3 -c '
import importlib.util, sys
sys.exit(any(map(importlib.util.find_spec, ["sklearn", "skl2onnx", "onnx", "scipy", "matplotlib", "torch"])))
' || fail "the image holds a training library"
refusal=$(inside timeout 30 dementia-risk serve 2>&1) && fail "it started without keys"
[[ $refusal == *DEMENTIA_RISK_API_KEYS* ]] || fail "without keys it said: $refusal"

echo "Serving from it, on loopback"
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
settings=(DEMENTIA_RISK_HOST=127.0.0.1 DEMENTIA_RISK_PORT="$port" DEMENTIA_RISK_API_KEYS=proof)
pid_file=$(buildah mount "$container")/tmp/pid
inside env "${settings[@]}" sh -c 'echo $$ >/tmp/pid; exec dementia-risk serve' &
call() {
    curl --silent --noproxy '*' --retry 30 --retry-connrefused --retry-delay 1 "$@" \
        --data '{"inputs": {"age": 72, "mmse": 27}}' "http://127.0.0.1:$port/v1/models/paquid-mmse-5y/score"
}
[[ $(call --header 'Authorization: Bearer proof') == *'"status":"scored"'* ]] || fail "no score with the key"
[[ $(call) == *'"code":"unauthorized"'* ]] || fail "a call without the key was not refused"
inside env "${settings[@]}" python3 /opt/dementia-risk/healthcheck.py || fail "the health check failed"

echo "The image is sound."
