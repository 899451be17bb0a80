import { windows } from './systems.js';

/** What a user would type to end a process. */
export function stopHint(pid: number | 'PID'): string {
  return windows ? `taskkill /f /t /pid ${pid}` : `kill ${pid}`;
}

/** What a user would type to see whose a port is, whoever that may be. */
export function portHint(port: number): string {
  return windows ? `netstat -ano | findstr :${port}` : `sudo lsof -i :${port}`;
}
