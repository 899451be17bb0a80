import { choice, type Section } from '../setting.js';

export const REACH_SETTINGS = {
  kill_by_name: choice(['own', 'strict', 'any']),
} satisfies Section;
