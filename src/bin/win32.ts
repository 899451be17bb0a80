export * from '../system/win32/index.js';
