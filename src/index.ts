export type * from './client/messages/brokers.js';
export type { KeptUnderName, ListedKept } from './client/messages/kept.js';
export type * from './client/messages/listing.js';
export { ensureBroker, listBrokers, stopBroker } from './library/brokers.js';
export * from './library/envfile.js';
export * from './library/environment.js';
export { keep, list, stop } from './library/sessions.js';
export { BerthError } from './text/errors.js';
