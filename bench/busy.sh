#!/usr/bin/env bash
# Prints the time on every processor over the time on one thread, while the machine is quiet and
# while other processes keep it busy. Usage: busy.sh FOLDER_OF_PROGRAMS. It writes its inputs here.
set -euo pipefail
programs=$1
processors=$(nproc)
trap 'jobs -p | xargs -r kill' EXIT

"$programs/wordnet_sets" . >/dev/null
awk 'BEGIN { for (i = 1; i <= 20000 * 16; i++) printf "%.4f%s", rand(), i % 16 ? "," : "\n" }' >points.csv

# Usage: seconds THREADS PROGRAM [ITS ARGUMENTS]
seconds() {
  "$programs/$2" "${@:3}" --threads "$1" --json | grep -oE '"(fit|train)_seconds":[0-9.e-]+' | cut -d: -f2
}

# Usage: ratio PROGRAM [ITS ARGUMENTS]. The median of seven pairs, and their range.
ratio() {
  for _ in 1 2 3 4 5 6 7; do
    echo "$(seconds "$processors" "$@") $(seconds 1 "$@")" | awk '{ printf "%.2f\n", $1 / $2 }'
  done | sort -n | xargs | awk '{ print $4 " (" $1 " to " $7 ")" }'
}

printf '| Busy processes for each core | k-means | Training |\n|---|---|---|\n'
for load in 0 1 2; do
  while [ "$(jobs -p | wc -l)" -lt $((load * processors)) ]; do
    while :; do :; done &
  done
  echo "| $load | $(ratio kmeans points.csv -k 16) | $(ratio xmc train wn_up_train.txt --epochs 1) |"
done
