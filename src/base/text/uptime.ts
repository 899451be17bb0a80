/** Milliseconds since this process started. `performance.now()` gives the same, but its first use adds 2 ms to a launch. */
export function uptimeMs(): number {
  return process.uptime() * 1000;
}
