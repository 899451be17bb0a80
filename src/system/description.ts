import { release, type } from 'node:os';

/** The system's name and version, to show. Whoever builds a kernel can put any words after its number, so those go. */
export function describeSystem(): string {
  return `${type()} ${/^[\d.]*\d/.exec(release())?.[0]}`;
}
