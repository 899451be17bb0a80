# Keeps a session's login environment in memory where no file system does, as on macOS.
#
#   environment.pl hold FOLDER AGENT_PID   serves standard input on FOLDER/environment until the agent or the socket goes
#   environment.pl get FOLDER              prints all of it, or nothing
use Socket;

my ($verb, $folder, $agent) = @ARGV;
# A relative name keeps the address short, however long the folder's path is.
chdir $folder or exit 1;
my $address = pack_sockaddr_un('environment');
socket(my $socket, AF_UNIX, SOCK_STREAM, 0) or exit 1;
undef $/;

if ($verb eq 'get') {
  $SIG{ALRM} = sub { exit 1 };
  alarm 2;
  connect($socket, $address) or exit 1;
  my $text = <$socket>;
  print $text if $text =~ s/\0\z//;
  exit 0;
}

my $text = <STDIN> . "\0";
umask 077;
bind($socket, $address) and listen($socket, 64) or exit 1;
close STDOUT;
$SIG{PIPE} = 'IGNORE';
while (-S 'environment' and kill 0, $agent) {
  vec(my $ready = '', fileno $socket, 1) = 1;
  next unless select($ready, undef, undef, 2) > 0 and accept(my $client, $socket);
  print $client $text;
  close $client;
}
