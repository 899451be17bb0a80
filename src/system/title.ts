export const SUPERVISOR_TITLE = 'berth-supervisor';

/** Agents run `pkill node` to clear their own servers, and that must not reach Berth's processes, or through them the agent. */
export function retitle(title: string): void {
  // On Windows this would only rename the user's console.
  if (process.platform !== 'win32') process.title = title;
}
