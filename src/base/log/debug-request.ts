/** It is apart from trace.ts so that a connection can be made without the system's back end, as the uninstaller's is. */
export const DEBUG_REQUESTED: boolean = process.env.BERTH_DEBUG === '1';
