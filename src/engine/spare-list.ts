import { asksForMaster } from './ssh-master.js';

/** Recognises a process that serves more than the session that happened to start it. */
export interface SpareRule {
  /** What to call it in a report. */
  label: string;
  /** Against the process's name, its first word's base name and, under an interpreter, its script's. */
  name: RegExp;
  /** Must match the whole command line too. */
  args?: RegExp;
  /** Must hold too. It is for a program whose arguments a pattern can't tell apart. */
  accepts?(argv: readonly string[]): boolean;
  /** Must not match the whole command line. */
  unless?: RegExp;
}

// A browser that a program drives is the session's. Its helpers carry no such flag, so they follow their parent.
const DRIVEN_BROWSER =
  / --?(headless|remote-debugging-|marionette|enable-automation|juggler-pipe|temp-profile|type=|contentproc)| --?(user-data-dir|profile)[= ]"?(\/private)?(\/tmp\/|\/var\/tmp\/|\/var\/folders\/|\/dev\/shm\/|\S*[\\/](temp|tmp)[\\/])/i;

export const SPARE_LIST: readonly SpareRule[] = [
  // The client counts too: the server is forked from it, and on macOS keeps its name.
  { label: 'terminal multiplexer', name: /^(tmux(: .*)?|screen|zellij|dtach|abduco|mosh-server|wezterm-mux-server)$/i },
  { label: 'key agent', name: /^(ssh-agent|gpg-agent|dirmngr|keyboxd|scdaemon|gnome-keyring-daemon)$/ },
  { label: 'key agent', name: /^op$/, args: / daemon\b/ },
  // A master that has gone into the background takes this title.
  { label: 'ssh control master', name: /^ssh\b/, args: /^ssh: .*\[mux\]/ },
  { label: 'ssh control master', name: /^ssh$/, accepts: asksForMaster },
  // These run jobs for whoever asks, so a job may be the user's. pm2's daemon takes its title only once it has loaded.
  { label: 'process manager', name: /^PM2\b/, args: /^PM2 v\S+ God Daemon/ },
  { label: 'process manager', name: /^Daemon\.js$/, args: /[\\/]pm2[\\/]lib[\\/]Daemon\.js/ },
  { label: 'process manager', name: /^(supervisord|pueued|circusd|runsvdir|s6-svscan|immortaldir|tsp)$/ },
  { label: 'Gradle daemon', name: /^java$/, args: /GradleDaemon|KotlinCompileDaemon/ },
  { label: 'Maven daemon', name: /^java$/, args: /org\.mvndaemon\./ },
  { label: 'Bazel server', name: /^(bazel|blaze)\(.*\)$/ },
  { label: 'Bazel server', name: /^java$/, args: /A-server\.jar/ },
  { label: 'build cache', name: /^sccache$/, unless: / (\S*\/)?(rustc|cc|c\+\+|gcc|g\+\+|clang(\+\+)?)( |$)/ },
  { label: 'watchman', name: /^watchman$/ },
  { label: 'adb server', name: /^adb$/, args: /server\b/ },
  // Stopping one of these half way leaves lock files in the repository.
  { label: 'git housekeeping', name: /^git$/, args: /^\S+(?: -[cC] \S+| --\S+)* (gc|maintenance)\b/ },
  { label: 'git daemon', name: /^git(-.*)?$/, args: /(fsmonitor|credential-cache)--daemon/ },
  {
    label: 'virtual machine',
    name: /^(qemu-system-.*|qemu-kvm|VBox(Headless|SVC|XPCOMIPCD)|VirtualBox(VM)?|vmware-vmx|firecracker|vfkit|krunkit|limactl|colima|gvproxy|virtiofsd|libvirtd|virtqemud|emulator|OrbStack.*)$/,
  },
  {
    label: 'container host',
    name: /^(dockerd(-rootless.*)?|containerd(-shim.*)?|com\.docker\..*|Docker Desktop|docker-desktop|buildkitd|conmon|catatonit|rootlesskit|rootlessport|slirp4netns|pasta|aardvark-dns|fuse-overlayfs)$/,
  },
  { label: 'container host', name: /^podman$/, args: / (system service|machine start)\b|^podman$/ },
  { label: 'desktop service', name: /^(dbus-daemon|dbus-launch|xclip|xsel|wl-copy)$/ },
  {
    label: 'editor',
    name: /^(code(-insiders|-oss|-server)?|codium|cursor|windsurf|zed(-editor|itor)?|subl|sublime_(text|merge)|gvim|mvim|neovide|gedit|kate|gnome-text-editor|idea|pycharm|webstorm|goland|clion|rider|rubymine|phpstorm|rustrover|studio|notepad(\+\+)?|devenv)(64|\.sh)?$/i,
    unless: / --(type=|extensionTestsPath)/,
  },
  { label: 'editor', name: /^emacs(-.*)?$/i, unless: / --?(batch|script)\b/ },
  { label: 'editor', name: /^java$/, args: /com\.intellij\.idea\.Main/ },
  {
    label: 'desktop app',
    name: /^(xterm|kitty|alacritty|wezterm-gui|ghostty|foot|konsole|gnome-terminal.*|nautilus|dolphin|thunar|explorer|evince|okular|zathura|eog|loupe|feh|mpv|vlc|gimp.*|inkscape|soffice(\.bin)?|meld|gitk|slack|discord|obsidian|thunderbird|spotify|1password)$/i,
    unless: / --?(headless|type=|export-)/,
  },
  {
    label: 'browser',
    name: /^(google[- ]chrome.*|chrome|chromium(-browser)?|firefox(-esr|-bin)?|librewolf|brave([- ]browser)?|msedge|microsoft[- ]edge.*|opera|vivaldi(-bin)?|epiphany|safari)$/i,
    unless: DRIVEN_BROWSER,
  },
  {
    label: 'desktop app',
    name: /./,
    // An app may lie in subfolders, or like Simulator in Xcode's own Applications. Xcode's command-line tools lie in other
    // nested bundles, which this does not reach.
    args: /^(\/System|\/Users\/[^/]+)?\/Applications\/([^/]+(?<!\.app)\/){0,5}([^/]+\.app\/Contents\/(Developer\/)?Applications\/)?[^/]+\.app\/Contents\/MacOS\//,
    unless: DRIVEN_BROWSER,
  },
];

/** Names on the list that a project could as well give to a program of its own. */
export const EVERYDAY_WORDS: RegExp =
  /^(screen|emulator|firecracker|pasta|watchman|tsp|code|cursor|windsurf|zed|kate|idea|rider|studio|notepad|kitty|foot|nautilus|dolphin|explorer|evince|loupe|meld|slack|discord|obsidian|thunderbird|spotify|chrome|brave|opera|vivaldi|epiphany|safari)(64|\.sh)?$/i;

/** Variables that a multiplexer sets for its jobs. They still tell when the job has detached and the server has gone. */
export const MULTIPLEXER_VARIABLES: readonly string[] = ['TMUX', 'STY', 'ZELLIJ_SESSION_NAME'];
