// Opens a file while its child sends it signals without a pause, and counts what is not as it should be.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void count(int signal) { caught++; }

int main(void) {
  int failed = 0, blocked = 0, late = 0, target = getpid();
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count}, NULL);
  for (int i = 1; i <= 100; i++) late += raise(SIGUSR1) || caught != i;

  int sender = fork();
  if (sender == 0) {
    while (kill(target, SIGUSR1) == 0) {}
    return 0;
  }
  while (caught < 200) {}
  for (int i = 0; i < 300; i++) {
    sigset_t mask;
    failed += close(open("a", O_RDONLY)) < 0;
    blocked += sigprocmask(SIG_BLOCK, NULL, &mask) || sigismember(&mask, SIGHUP);
  }
  kill(sender, SIGKILL);
  printf("%d failed, %d blocked, %d late\n", failed, blocked, late);
}
