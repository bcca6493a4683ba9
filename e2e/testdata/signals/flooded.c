// Opens a file while a timer sends it 50,000 signals a second, and counts what is not as it should be.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

// A slow machine does nothing but handle the signals once the program is no longer traced.
static void count(int signal) {
  if (++caught % 64 == 0 && access("go", F_OK) == 0) ualarm(0, 0);
}

int main(int words, char **args) {
  int failed = 0, blocked = 0, late = 0;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count}, NULL);
  for (int i = 1; i <= 100; i++) late += raise(SIGALRM) || caught != i;

  ualarm(20, 20);
  while (caught < 200) {}
  if (words > 1) { // as a daemon
    while (close(creat("up", 0600)) < 0) {}
    while (close(open("go", O_RDONLY)) < 0) {}
  }
  for (int i = 0; i < 500; i++) {
    sigset_t mask;
    failed += close(open("a", O_RDONLY)) < 0;
    blocked += sigprocmask(SIG_BLOCK, NULL, &mask) || sigismember(&mask, SIGHUP);
  }
  printf("%d failed, %d blocked, %d late\n", failed, blocked, late);
}
