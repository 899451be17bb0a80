declare const BERTH_VERSION: string | undefined;

/** The build fills this in from package.json. */
export const VERSION: string = typeof BERTH_VERSION === 'string' ? BERTH_VERSION : '0.0.0';

/** A release that left no version on record is older than any that does. */
export function isOlder(release: string | undefined, than: string = VERSION): boolean {
  const [ours = [], theirs = []] = [than, release ?? ''].map((version) => version.match(/\d+/g)?.map(Number));
  const differing = [0, 1, 2].find((part) => theirs[part] !== ours[part]);
  return differing !== undefined && (theirs[differing] ?? -1) < (ours[differing] ?? -1);
}
