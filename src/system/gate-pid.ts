/** Holds a daemon's own pid, which tells it from the children that inherit its environment. */
export const GATE_PID = 'BERTH_GATE_PID';
