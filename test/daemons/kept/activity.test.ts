import { expect, test } from 'vitest';
import { Activity } from '../../../src/daemons/kept/activity.js';

test('a connection that is out of sight while it closes is no new request, and another one is', () => {
  const activity = new Activity({ clock: { elapsed: () => 0 } });
  const server = { pid: 5, start: 1 };
  const isReturnedToAfter = (look) => {
    activity.sampleUse(server, { clients: [], open: [], closed: [], ...look }, () => true);
    return activity.useOf([server])[0].isReturnedTo;
  };
  const looks = [{ clients: ['outside'], open: ['first'] }, {}, { closed: ['first'] }, { closed: ['first', 'second'] }];
  expect(looks.map(isReturnedToAfter)).toEqual([false, false, false, true]);
});
