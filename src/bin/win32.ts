export * from '../platform/win32/index.js';
