// Has a handler without SA_RESTART, and then needs to be free for a tracer of its own, or of any.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static void nothing(int signal) {}

static void handle(int signal) { sigaction(signal, &(struct sigaction){.sa_handler = nothing}, NULL); }

static void *idle(void *none) {
  for (;;) pause();
}

int main(int count, char **args) {
  if (strcmp(args[1], "runner") == 0) { // as doctest does, and then as Go's runtime does
    char line[256];
    handle(SIGILL);
    handle(SIGTERM);
    signal(SIGUSR1, nothing);
    usleep(10000);
    signal(SIGCHLD, nothing);
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
      if (strstr(line, "TracerPid")) puts(line);
    return 0;
  }
  handle(SIGCHLD);
  if (strcmp(args[1], "later") == 0)
    for (fclose(fopen("up", "w")); access("go", F_OK) != 0;) usleep(10000);
  if (strcmp(args[1], "leak") == 0 || strcmp(args[1], "later") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (int i = 0; i < 100; i++) args[0] = malloc(10);
    return 0;
  }
  if (strcmp(args[1], "new") == 0) {
    int failed = 0;
    for (int i = 0; i < 20; i++) {
      int child = fork();
      if (child == 0) idle(NULL);
      failed |= ptrace(PTRACE_SEIZE, child, 0, 0) | kill(child, SIGKILL);
    }
    return failed || puts("traced") < 0;
  }
  int status, attaches = strcmp(args[1], "stopped") == 0, child = fork();
  if (child == 0) _exit((attaches ? raise(SIGSTOP) : ptrace(PTRACE_TRACEME, 0, 0, 0)) || raise(SIGUSR1));
  while (waitpid(child, &status, WUNTRACED) < 0) {}
  usleep(20000); // by now it is at rest
  if (attaches ? ptrace(PTRACE_SEIZE, child, 0, 0) == 0 : WSTOPSIG(status) == SIGUSR1) puts("traced");
  return kill(child, SIGKILL);
}
