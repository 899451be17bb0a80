import type { Overview } from '../base/protocol/messages/listing.js';
import { readListing } from '../view/listing.js';

export { stop } from '../view/client.js';
export { type ReportOptions, readReport as report } from '../view/report.js';

/** What `berth ps --json` prints. */
export function list(): Promise<Overview> {
  return readListing();
}
