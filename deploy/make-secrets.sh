#!/bin/sh
# Writes a random secret to each file named, unless it already holds one.
set -eu

for file in "$@"; do
    [ -s "$file" ] || head -c 24 /dev/urandom | base64 | tr -d '\n/+' > "$file"
    chmod 644 "$file" # each reader runs as a user of its own, and mounts only what it needs
done
