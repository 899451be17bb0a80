// Takes the place of src/base/log/events.ts. The model has a history of its own.
export function logEvent(): void {}
