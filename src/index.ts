export { BerthError } from './text/errors.js';
