#!/bin/bash
# Sessions that use real dockerd and rootless podman. test/guest/containers.test.ts has what this must print.
# It starts as root, in the guest only, and goes on as the user.
# shellcheck disable=SC2016
SCENARIO=$0
# shellcheck source=test/support/loads/helpers.sh
. "${0%/*}/helpers.sh"

# As in helpers.sh, but seldom: each try would take the guest's one processor from the engines.
await() {
  local deadline=$((SECONDS + 400))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "never true: $*" && tail -n 20 /job/*.log ./*.log && exit 1; }
    sleep 1
  done
}

start_engine() {
  for module in llc stp bridge veth unix_diag; do
    busybox xzcat "modules/$module.ko.xz" >module.ko && busybox insmod module.ko
  done
  containerd >containerd.log 2>&1 &
  mkdir -p image/bin && cp /bin/busybox image/bin
  for name in sh sleep httpd; do ln -s busybox "image/bin/$name"; done
  echo 'echo ready; exec sleep 900' >image/ready
  # It says which signals reach it, and ends a few seconds after the first.
  echo 'trap "echo TERM; n=1" TERM; trap "echo USR1; n=1" USR1; echo ready; until [ "$n" ]; do sleep 1; done; sleep 3; echo saved' >image/saver
  tar -cf image.tar -C image .
  await test -S /run/containerd/containerd.sock
  # crun starts several seconds sooner than runc under emulation.
  dockerd --containerd /run/containerd/containerd.sock --iptables=false --ip6tables=false -s vfs -G dev \
    --add-runtime crun=/usr/bin/crun --default-runtime crun >dockerd.log 2>&1 &
  await grep -qs 'API listen' dockerd.log
  setpriv --reuid=dev --regid=dev --init-groups --reset-env env XDG_RUNTIME_DIR=/run/user/1000 \
    systemd-run --user -qPG --wait -p KillSignal=KILL --working-directory=/job -E "PATH=$PATH" bash "$SCENARIO" user
}

# Each container's first process ignores TERM, as many do, so stopping the client does not stop the container.
CONTAINER=(--stop-timeout 1 --network none tiny sh /ready)
names() { "$1" ps --format '{{.Names}}' | sort | xargs; }
logged() { grep -qs "$1" "$BERTH_HOME"/*/events.jsonl; }

first() {
  env -i HOME="$HOME" PATH="$PATH" docker run -i --rm --name mcp "${CONTAINER[@]}" >mcp.log 2>&1 &
  call "podman run --rm --name pod-attached ${CONTAINER[*]} >pod.log 2>&1 &
    docker run -d --name detached --stop-timeout 1 -p 127.0.0.1:8080:80 tiny httpd -f &&
    podman run -d --name pod-detached ${CONTAINER[*]} && docker compose up -d web" >first.log
  await grep -qs ready mcp.log
  await grep -qs ready pod.log
  echo $$ >first.pid
  exec sleep 900
}

second() {
  call 'docker compose --profile build up >second.log 2>&1 &
    docker run --name saver --stop-signal USR1 --stop-timeout 60 --network none \
      --mount "type=bind,src=$(command -v docker),dst=/docker" tiny sh /saver >saver.log 2>&1 &'
  await grep -qs ready saver.log
  await grep -qs Attaching second.log
}

user() {
  export BERTH_HOME=$HOME/berth
  mkdir -p "$BERTH_HOME" ~/.config/containers ~/shop && cd ~/shop || exit
  printf '[storage]\ndriver = "vfs"\n' >~/.config/containers/storage.conf
  printf 'services:\n  web: {image: tiny, network_mode: none, command: sleep 900, stop_grace_period: 1s}\n' >compose.yaml
  podman import -q /job/image.tar tiny >/dev/null
  docker import /job/image.tar tiny >/dev/null
  docker run --name users "${CONTAINER[@]}" >users.log 2>&1 &
  podman run -d --name pod-users "${CONTAINER[@]}" >/dev/null
  # Under emulation a client that has only just begun is at work for many seconds.
  printf '[cleanup]\nfinish = "1s"\n' >"$BERTH_HOME/config.toml"
  await berth ps >/dev/null 2>&1

  agent first >first.out 2>&1 &
  local launcher=$!
  await test -s first.pid
  kill -KILL "$(<first.pid)"
  wait "$launcher"
  # Under emulation the engines are slower than the closing line.
  await logged 'stopped container mcp '
  await logged 'stopped container pod-attached '
  echo '## second'
  docker inspect -f '{{.Id}} {{.State.StartedAt}}' shop-web-1
  agent second >second.out
  docker inspect -f '{{.Id}} {{.State.StartedAt}}' shop-web-1
  await logged 'stopped container saver '
  echo '## saver'
  docker logs saver
  docker inspect -f '{{range .Mounts}}{{.Source}}{{end}}' saver
  echo '## running'
  names docker
  names podman
  echo '## listing'
  berth ps --json
  echo '## logs'
  cat first.log first.out second.log second.out "$BERTH_HOME"/*/events.jsonl
}

"${1:-start_engine}"
