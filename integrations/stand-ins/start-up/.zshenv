source "$BERTH_START_UP/start-up.sh"
