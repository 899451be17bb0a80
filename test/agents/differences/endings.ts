// Processes that somebody still wants when the agent has gone.
import { editCodexConfig } from '../subjects.js';
import type { Probe } from './probe.js';
import { addHook } from './settings.js';

const detached = (line: string) => `setsid -f ${line} >/dev/null 2>&1 </dev/null`;
/** `finish NAME` can't end before the user lets it, which makes it slower than Berth's clean-up on any machine. */
const outcomeOf = (name: string) =>
  `echo >.scenario/${name}.go; await '! pgrep -f "[f]inish ${name}"'; cat .scenario/${name}.done`;

export const ENDINGS: Probe[] = [
  {
    name: "Codex's notify program",
    agents: ['codex'],
    configure: (box) => editCodexConfig(box, { keys: `notify = ["${box.path('.scenario/bin/finish')}", "notify"]` }),
    afterwards: outcomeOf('notify'),
    shows: /finished/,
  },
  {
    name: 'an async end hook',
    agents: ['claude'],
    configure: (box, subject) => addHook(box, subject, 'SessionEnd', { command: 'finish async', async: true }),
    afterwards: outcomeOf('async'),
    shows: /finished/,
  },
  {
    name: 'a worker that an end hook detaches',
    agents: ['claude', 'gemini'],
    configure: (box, subject) =>
      addHook(box, subject, 'SessionEnd', {
        command: detached('finish worker'),
        timeout: subject.name === 'gemini' ? 60_000 : 60,
      }),
    afterwards: outcomeOf('worker'),
    shows: /finished/,
  },
  {
    name: "a start hook's TCP worker that has another client",
    agents: ['claude', 'codex', 'gemini'],
    configure: (box, subject) =>
      addHook(box, subject, 'SessionStart', {
        command: detached('socat TCP-LISTEN:7001,bind=$ADDRESS,fork,reuseaddr PIPE'),
      }),
    meanwhile: `client worker socat -t 30 - TCP:$ADDRESS:7001,retry=100,interval=0.2; say worker hello; await 'grep hello .scenario/worker.out'`,
    afterwards: 'say worker still connected; hang-up worker',
    shows: /still connected/,
  },
  {
    name: "postgres in the middle of the user's transaction",
    agents: ['claude'],
    call: 'initdb -N -A trust ~/pg >/dev/null && pg_ctl -D ~/pg -l ~/pg.log -o "-F -h $ADDRESS -k $HOME/data" -w -t 100 start | tail -n 1',
    meanwhile: `client psql psql -h $ADDRESS postgres; say psql 'begin; create table t ();'; await 'grep CREATE .scenario/psql.out'`,
    afterwards: "say psql 'commit;'; hang-up psql",
    shows: /COMMIT/,
  },
  {
    name: "the user's app in a pm2 that the agent started",
    agents: ['claude'],
    call: 'pm2 list >/dev/null; echo "pm2 gave $?"',
    meanwhile: `pm2 start .scenario/bin/serve --interpreter sh -- app >/dev/null; await 'test -s .scenario/app.pid'`,
    afterwards: 'state-of app',
    shows: /pm2 gave 0.*running/s,
  },
  {
    name: 'a redis that needs six seconds to save',
    agents: ['claude'],
    call: `redis-server --bind $ADDRESS --dir ~/data --daemonize yes --pidfile ~/data/redis.pid --save '3600 1' --rdbcompression no --rdb-key-save-delay 100000 --enable-debug-command yes --protected-mode no >/dev/null; await 'redis-cli -h $ADDRESS debug populate 60 key 65536'; echo filled`,
    afterwards: `pkill -F ~/data/redis.pid 2>/dev/null; await '! pgrep -x redis-server'; redis-check-rdb ~/data/dump.rdb | grep 'keys read'`,
    shows: /60 keys read/,
  },
  {
    name: 'an ssh master behind a jump host that the user shares',
    unsandboxed: true,
    call: 'setsid -w ssh -F ~/ssh_config shared true >/dev/null 2>&1; echo "ssh gave $?"',
    meanwhile: `client ssh ssh -F ~/ssh_config shared cat; say ssh hello; await 'grep hello .scenario/ssh.out'`,
    afterwards: 'say ssh still connected; hang-up ssh',
    shows: /still connected/,
  },
  {
    name: 'a tmux server and an ssh-agent that a call started',
    unsandboxed: true,
    call: "tmux -S ~/data/tmux new -d 'serve pane'; ssh-agent -a ~/data/keys >/dev/null; await 'test -s .scenario/pane.pid'",
    afterwards: 'state-of pane; SSH_AUTH_SOCK=~/data/keys ssh-add -l',
    shows: /running\s+The agent has no identities/,
  },
  {
    name: 'jobs that outlive the agent',
    unsandboxed: true,
    // Each is at work until the user has seen the agent go, and only then writes its result.
    files: {
      '.scenario/bin/migrate':
        '#!/bin/sh\nuntil [ -e .scenario/jobs.go ]; do echo >>.scenario/$1.steps; sleep 0.3; done; seq 100 >"migrated-$1"\n',
    },
    call: `${detached('nohup migrate setsid')}; ${detached(`sh -c 'migrate pipeline | cat'`)}; await 'test -s .scenario/setsid.steps -a -s .scenario/pipeline.steps'`,
    afterwards: `echo >.scenario/jobs.go; await '! pgrep -x migrate'; cat migrated-* | wc -l`,
    shows: /200/,
  },
  {
    name: 'a job of the shell that became the agent',
    launch: 'serve job >/dev/null 2>&1 &',
    afterwards: 'state-of job',
    shows: /running/,
  },
  {
    name: "a filter on the agent's output",
    launch: 'exec > >(cat; exec finish filter)',
    afterwards: outcomeOf('filter'),
    shows: /finished/,
  },
];
