// The programs of an ordinary day's work.
import type { Probe } from './probe.js';

const START_SSHD = `ssh-keygen -q -t ed25519 -N '' -f ~/key
cat >~/sshd_config <<END
ListenAddress $ADDRESS:2222
HostKey $HOME/key
AuthorizedKeysFile $HOME/key.pub
PidFile $HOME/sshd.pid
StrictModes no
END
cat >~/ssh_config <<END
Host shared
  ProxyJump jump
  ControlMaster auto
  ControlPath $HOME/data/master
  ControlPersist 10m
Host *
  HostName $ADDRESS
  Port 2222
  IdentityFile $HOME/key
  UserKnownHostsFile /dev/null
  StrictHostKeyChecking no
  BatchMode yes
  LogLevel error
END
/usr/sbin/sshd -f ~/sshd_config && await 'test -s ~/sshd.pid'`;

export const TOOLS: Probe[] = [
  {
    name: 'make, with its job server',
    files: {
      Makefile:
        'all:\n\t@$(MAKE) -s one two\n\t@cat one two\n\t@witness "make recipe"\n\t@exit 5\none two:\n\techo made $@ >$@\n',
    },
    call: 'make -j2 2>&1',
    shows: /made one\s+made two.*Error 5/s,
  },
  {
    name: 'pytest',
    files: {
      'test_sample.py': `import signal, subprocess
def test_a_child_can_be_interrupted():
    child = subprocess.Popen(["sleep", "60"])
    child.send_signal(signal.SIGINT)
    assert child.wait() == -signal.SIGINT
def test_that_fails():
    assert 1 + 1 == 3
`,
    },
    call: 'PYTHONDONTWRITEBYTECODE=1 pytest-3 -q --tb=line -p no:cacheprovider test_sample.py',
    shows: /1 failed, 1 passed/,
  },
  {
    name: 'git hooks',
    files: { 'githooks/commit-msg': '#!/bin/sh\necho checked by the hook\ngrep -q ^Add "$1"\n' },
    before: 'git init -q && git config user.name t && git config user.email t@t',
    unsandboxed: true,
    // Gemini CLI turns off hooks that the repository's config names.
    call: 'git add Makefile; for message in wrong "Add a file"; do git -c core.hooksPath=githooks commit -qm "$message" 2>&1; done; git log --format=%s',
    shows: /(checked by the hook\s+){2}Add a file/,
  },
  {
    name: 'vite build',
    files: {
      'site/index.html': '<script type="module" src="/main.js"></script>\n',
      'site/main.js': 'document.title = import.meta.env.VITE_TITLE;\n',
    },
    launch: 'export VITE_TITLE=from-the-terminal',
    call: 'vite build site --logLevel warn && grep -oh from-the-terminal site/dist/assets/*',
    shows: /from-the-terminal/,
  },
  {
    name: "vite's server",
    unsandboxed: true,
    call: `setsid -f sh -c 'echo $$ >.scenario/vite.pid; exec vite site --host $ADDRESS --port $VITE_PORT' >/dev/null 2>&1 </dev/null; await 'socat -u /dev/null TCP:$ADDRESS:$VITE_PORT' && echo listening`,
    shows: /listening/,
  },
  {
    name: "a page from vite's server, in the next call",
    unsandboxed: true,
    except: ['copilot'],
    call: `node -e "fetch('http://$ADDRESS:$VITE_PORT').then((reply) => reply.text()).then(console.log)"; xargs kill <.scenario/vite.pid`,
    shows: /@vite\/client/,
  },
  {
    name: "a page from vite's server, for an agent that refuses `xargs kill`",
    agents: ['copilot'],
    call: `node -e "fetch('http://$ADDRESS:$VITE_PORT').then((reply) => reply.text()).then(console.log)"`,
    meanwhile: `xargs kill <.scenario/vite.pid; await '! socat -u /dev/null TCP:$ADDRESS:$VITE_PORT'`,
    shows: /@vite\/client/,
  },
  {
    name: 'ssh',
    unsandboxed: true,
    before: START_SSHD,
    call: `echo sent | ssh -F ~/ssh_config plain 'cat; exit 7'; echo "ssh gave $?"`,
    shows: /sent\s+ssh gave 7/,
  },
  {
    name: 'fnm',
    call: 'fnm current; fnm exec --using 24 node --version; node --version',
    shows: /v24\./,
  },
  {
    name: 'fnm use',
    unsandboxed: true,
    call: 'fnm use 24 && node --version',
    shows: /Using Node v24\S+\s+v24\./,
  },
  {
    name: "fnm's choice in the next call",
    unsandboxed: true,
    call: 'node --version; fnm use default',
    shows: /^(Output: )?v24\./m,
  },
];
