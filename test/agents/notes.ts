import type { Agents } from '../support/agents.js';

/** Each note of Berth's in the last request that offered the model its tools, as it stands in the JSON. */
export function notesIn({ requests }: Agents): string[] {
  const { body } = requests.findLast(({ body }) => body.tools?.length > 0);
  return (
    JSON.stringify(body).match(/Berth supervises this session.*?names a port\.( Stopped before.*?you need\.)?/g) ?? []
  );
}
