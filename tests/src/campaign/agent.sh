#!/bin/sh
# An ACP agent that starts at once. For each prompt it does what the scripted model has the other engines do.
answer() { printf '{"id":%s,"result":%s}\n' "$id" "$1"; }
update() { printf '{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":%s}}}\n' "$1"; }
say() { update '"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }

while read -r line; do
    id=${line#*'"id":'}
    id=${id%%,*}
    case $line in
    *'"method":"initialize"'*) answer '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
    *'"method":"session/new"'* | *'"method":"session/load"'*) answer '{"sessionId":"s"}' ;;
    *'"method":"session/prompt"'*)
        key=${line%% SCRIPT*}
        key=${key##*'"'}
        say "working "
        update '"tool_call","toolCallId":"'"$key"'","title":"Run","kind":"execute","rawInput":{"command":"echo '"$key"' >> ran"}'
        sleep 87.5 >/dev/null 2>&1 &
        echo "$key" >>ran
        update '"tool_call_update","toolCallId":"'"$key"'","status":"completed"'
        say "done $key"
        answer '{"stopReason":"end_turn"}'
        ;;
    esac
done
# Like a stuck engine, it outlives the daemon.
exec sleep 87.5
