import { choice, flag, type Section } from '../setting.js';

export const CONTAINER_SETTINGS = {
  track: flag(true),
  stop: choice(['attached', 'all']),
} satisfies Section;
