// Stands for node:module in the CommonJS bundles. They have a `require` already, and that module takes a millisecond to load.
export const createRequire = () => require;
