# Gives $CHECKREIN_TEXT to a shell line on its stdin, and ends the line if it takes too long.
# A failure is added to the file `failures`, or printed if there is none.
shell=$1 name=$2 line=$3 seconds=$4 quotes_errors=$5 failures=$6
# Whoever started the caller may wait for these to close.
exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-

fail() {
    if [ -n "$failures" ]; then
        umask 077
        exec >>"$failures"
    fi
    printf '%s failed: %s\n' "$name" "$1"
}

send() {
    printf '%s' "$CHECKREIN_TEXT" 2>/dev/null | "$shell" -c "$line"
}

sleep "$seconds" &
timer=$!
(
    if [ -n "$quotes_errors" ]; then why=$(send 2>&1 >/dev/null); else why= && send >&2; fi
    status=$?
    kill -s KILL "$timer" 2>/dev/null
    [ "$status" = 0 ] || fail "${why:-it exited with status $status}"
    exit "$status"
) &
job=$!
if wait "$timer" 2>/dev/null; then
    fail "it took more than $seconds seconds"
    kill -s KILL -- "-$$"
fi
wait "$job"
