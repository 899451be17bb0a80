// Takes the place of src/base/log/events.ts. The round that is being played hears of each entry.
export const log = { listener(_event) {} };

export function logEvent(_state: string, event: object): void {
  log.listener(event);
}
