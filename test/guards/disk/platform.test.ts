import { expect, test } from 'vitest';
import { parseMounts as parseMacMounts } from '../../../src/system/darwin/disks.js';
import { parseMounts } from '../../../src/system/linux/disks.js';
import { mountOf } from '../../../src/system/mounts.js';

const volumesOf = (paths: string[], mounts) => paths.map((path) => mountOf(path, mounts)?.volume);

test('on Linux, only local file systems that can be written are watched', () => {
  const mounts = parseMounts(String.raw`22 1 8:2 / / rw,relatime shared:1 - ext4 /dev/sda2 rw
23 22 0:21 / /proc rw - proc proc rw
24 22 0:22 / /tmp rw,nosuid shared:2 master:1 - tmpfs tmpfs rw
25 22 0:50 / /home/ada/far\040away rw - nfs4 server:/ada rw
26 22 8:17 / /media ro - ext4 /dev/sdb1 ro
27 22 0:23 / /tmp rw - tmpfs tmpfs rw
`);
  const paths = ['/home/ada/x', '/home/ada/far away/x', '/proc/1', '/media/x', '/tmp', '/tmpfile'];
  expect(volumesOf(paths, mounts)).toEqual(['8:2', undefined, undefined, undefined, '0:23', '8:2']);
  expect([mountOf('/tmp/x', mounts).inMemory, mountOf('/x', mounts).inMemory]).toEqual([true, false]);
});

test("on macOS, the user's files lie on the data volume, and shares are left alone", () => {
  const mounts = parseMacMounts(`/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)
devfs on /dev (devfs, local, nobrowse)
/dev/disk3s6 on /System/Volumes/VM (apfs, local, noexec, journaled, noatime, nobrowse)
/dev/disk3s5 on /System/Volumes/Data (apfs, local, journaled, nobrowse, protect)
map auto_home on /System/Volumes/Data/home (autofs, automounted, nobrowse)
/dev/disk5s1 on /Volumes/Work (old) (apfs, local, nodev, nosuid, journaled)
//ada@nas/files on /Volumes/files (smbfs, nodev, nosuid, mounted by ada)
`);
  const paths = ['/Users/ada/x', '/private/tmp/x', '/Volumes/Work (old)/x', '/Volumes/files/x', '/System/Volumes/VM/x'];
  expect(volumesOf(paths, mounts)).toEqual(['/dev/disk3s5', '/dev/disk3s5', '/dev/disk5s1', undefined, undefined]);
});
