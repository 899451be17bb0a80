export { runTop } from '../view/top/run.js';
