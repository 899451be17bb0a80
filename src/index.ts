export type * from './brokers/types.js';
export { ensureBroker, listBrokers, stopBroker } from './library/brokers.js';
export * from './library/envfile.js';
export * from './library/environment.js';
export { keep, list, stop } from './library/sessions.js';
export type * from './sessions/listing-types.js';
export { BerthError } from './text/errors.js';
