source "$BERTH_CODEX/hook.sh"
