import { duration, flag, type Section } from '../setting.js';

export const SHARING_SETTINGS = {
  enabled: flag(true),
  max_wait: duration(5 * 60_000),
  share_cores: flag(false),
} satisfies Section;
