import { flag, type Section } from '../setting.js';

export const MODEL_SETTINGS = {
  note: flag(true),
} satisfies Section;
