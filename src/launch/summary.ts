export { closingLine as summarise } from '../kept/closing-line.js';
