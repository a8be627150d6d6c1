# shellcheck shell=bash disable=SC2154
# Lives as long as its sandbox, and runs each command whose name arrives on stdin.

# Each command gets a process group of its own.
set -m
# Without it, each bash looks the user up.
export SHELL=$BASH
keep_redis_running || exit
exec 2>/dev/null
echo ready

while read -r name; do
    keep_redis_running >&2 || exit
    echo starting
    # The command comes by file: an argument has a size limit, and would match the command's own `pkill -f`.
    # shellcheck disable=SC2016
    "$BASH" --norc -c 'IFS= read -rd "" COMMAND; exec </dev/null; eval "$COMMAND"' bash \
        <"$control/$name" >"$control/$name.out" 2>&1 &
    echo "$!"
    wait "$!"
    echo "$?"
done
