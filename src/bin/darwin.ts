export * from '../platform/darwin/index.js';
