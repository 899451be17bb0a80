import * as v from 'valibot';
import { list, type Section } from '../setting.js';

/** Names that start with BERTH_ are Berth's own. */
const NAME = v.pipe(v.string(), v.regex(/^(?!berth_)[a-z_]\w*$/i));

export const PORT_SETTINGS = {
  names: list(NAME, 'a list of variable names without values, such as ["PORT"]'),
} satisfies Section;
