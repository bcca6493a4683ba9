// Has a handler without SA_RESTART, and does what the argument names.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int next;

static void count(int signal, siginfo_t *info, void *context) { next += info->si_value.sival_int == next; }

static void handle(void) {
  struct sigaction counting = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
  sigaction(SIGCHLD, &counting, NULL);
  sigaction(SIGRTMIN, &counting, NULL);
}

static void *idle(void *handles) {
  if (handles) handle();
  for (;;) pause();
}

static void *run(void *program) { exit(execlp(program, program, NULL)); }

int main(int count, char **args) {
  pthread_t thread;
  if (strcmp(args[1], "race") == 0) { // the last thread sets the handler just as the first runs a program
    for (long i = 16; i >= 0; i--) pthread_create(&thread, NULL, idle, i ? NULL : "");
    usleep(atoi(args[2]));
    run("true");
  }
  handle();
  if (strcmp(args[1], "exec") == 0) {
    pthread_create(&thread, NULL, run, "uname");
    idle(NULL);
  }
  sigset_t queued;
  sigemptyset(&queued);
  sigaddset(&queued, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &queued, NULL);
  for (int i = 0; i < 20; i++) sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
  sigprocmask(SIG_UNBLOCK, &queued, NULL);
  printf("%d in order\n", next);
}
