export type * from './base/protocol/messages/brokers.js';
export type { KeptUnderName, ListedKept } from './base/protocol/messages/kept.js';
export type * from './base/protocol/messages/listing.js';
export { ensureBroker, listBrokers, stopBroker } from './library/brokers.js';
export * from './library/envfile.js';
export * from './library/environment.js';
export { keep, list, stop } from './library/sessions.js';
export { BerthError } from './system/errors.js';
