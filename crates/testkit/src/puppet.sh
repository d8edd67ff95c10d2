#!/bin/sh
# Hands its input and output to a test through named pipes, and runs whatever that test sends to `orders`.
own="$0.processes/$$"
environment=$(env)
PATH=/usr/bin:/bin
mkdir "$own"
printf '%s\n' "$environment" >"$own/environment"
for argument; do printf '%s\0' "$argument"; done >"$own/arguments"
mkfifo "$own/input" "$own/results" "$own/output" "$own/orders"
echo $$ >>"$0.processes/started"

exec 3>"$own/input" 4>"$own/results" 5<"$own/output" 6<"$own/orders" 7<&0
cat <&7 >&3 2>&- 4>&- 5<&- 6<&- &
reader=$!
cat <&5 2>&- 3>&- 4>&- 6<&- 7<&- &
writer=$!
exec 3>&- 5<&- 7<&- </dev/null

while read -r order <&6; do
    result=
    eval "$order"
    echo "$result" >&4
done
# The test has let go of it. Like a stuck engine, it stays until it is ended.
exec sleep 600
