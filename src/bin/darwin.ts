export * from '../system/darwin/index.js';
